"""An assignment as a condition, where a comparison is meant.

```
-    if (count = 0)
+    if (count == 0)
```

It is a fix if the condition would otherwise always have the same outcome.
"""

from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis.capacity import Shape, shape_of
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.rules.base import Diagnosis, PatternRule, Weight, about
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree


class Assignment(PatternRule):
    """Its diagnoses list its repairs."""

    unproved_form = "whether the assignment is meant"

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        yield from _assignments(function)


def _assignments(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Weighs each `if (x = y)`. Double brackets say that it is meant, and are no sign."""
    for at, node in function.code.each("if", "while"):
        if ex.is_a(condition := node.children[0], "assign"):
            place, value = condition.children
            if verdict := _assignment(function, at, place, ex.bare(value)):
                fix = Tree(ex.BINARY, [place, "==", value])
                yield about(function.code, at + 1, Kind.ASSIGNMENT, verdict, fix)


def _assignment(
    function: FunctionAnalysis, at: int, place: Tree, value: Tree
) -> tuple[Weight, str] | None:
    code, name = function.code, ex.text(place)
    is_fixed = value.is_leaf and value.label.endswith(("'", '"'))
    if (
        is_fixed
        or function.scope.number(value) is not None
        or ex.addressed(value)
        or value.label == "sizeof"
    ):
        return Weight.SURE, "the condition would always have the same outcome"
    mentions = (i for i in code.statements if i < at and code.mentions(i, place))
    has_value = not place.is_leaf or place.label in code.parameters
    has_value |= any(code.nodes[i].label != "declare" or code.assigns(i, place) for i in mentions)
    if not has_value:
        return Weight.REFUTED, f"'{name}' has no value to compare, so the assignment is meant"
    node = code.nodes[at]
    is_used = ex.mentions(node.children[1], place)
    if any(ex.calls(value)):
        return (Weight.REFUTED, f"the branch uses the new value of '{name}'") if is_used else None
    is_pointer = shape_of(function, place, at) == Shape.POINTER
    if node.label == "while" or ex.mentions(value, place) or (is_used and is_pointer):
        return None
    is_flags = ex.operands(value, "&", "-", "%")
    return None if is_flags and is_used else (Weight.LIKELY, f"the test overwrites '{name}'")
