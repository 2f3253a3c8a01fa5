"""An index that goes one too far, or a block without room for the end of its string.

```
-    for (i = 0; i <= count; i++)
+    for (i = 0; i < count; i++)
```

It is a fix if the declared or allocated size shows that the last element does not exist.
"""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import capacity
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.rules import size
from tt_keras.checkers.c.rules.base import Diagnosis, PatternRule, Weight, about, each
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_COUNT = re.compile(
    r"(?i)count|cnt|num|len|si?ze?$|size|argc|nitems|nelem|entries|total|used|^n[a-z_]*$|_n$|^nb?_"
)
_LAST = re.compile(r"(?i)last|max|end|top|high|deg|order|depth|level|idx|index")
_ARRAY_SIZE = re.compile(r"(?i)(array_?(size|len\w*|count)|n_?(items|elem\w*)|countof)$")


class Bounds(PatternRule):
    """Its diagnoses list its repairs."""

    unproved_form = "which bound is right"

    def needs_the_project(self, code: Code) -> bool:
        has_array = any(node.children[-1].label.isupper() for _, node in each(code, "array"))
        return has_array and any(
            ex.operands(x, "<=") for _, loop in code.each("for") for x in loop.children
        )

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        yield from _loops(function)
        yield from _ends(function)
        yield from (x for x in size.allocations(function) if x.flaw.kind == Kind.BOUNDS)


def _loops(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Weighs each `for (i = 0; i <= n; i++)` whose body uses `a[i]`."""
    code = function.code
    for at, loop in code.each("for"):
        for index in code.children(at):
            sides = ex.operands(code.nodes[index], "<=")
            if sides and (verdict := _loop(function, at, sides[0], ex.bare(sides[1]))):
                fix = Tree(ex.BINARY, [sides[0], "<", sides[1]])
                if verdict[0] == Weight.SURE and not _surely_overruns(function, at, *sides):
                    verdict = Weight.LIKELY, verdict[1]
                if verdict[0] != Weight.LIKELY or _counts_from_zero(loop, sides[0]):
                    yield about(code, index, Kind.BOUNDS, verdict, fix)


def _surely_overruns(function: FunctionAnalysis, at: int, counter: Tree, bound: Tree) -> bool:
    """The last round must make the access, and the bound must still be the array's size."""
    code, body = function.code, function.code.nodes[at].children[-1]
    conditions = (x.children[0] for x in body.walk() if x.label in ("if", ex.CHOICE) and x.children)
    is_indirect = any(ex.mentions(x, counter) and "index" not in str(x) for x in conditions) or any(
        map(ex.addressed, body.walk())
    )
    made = min(
        (
            i
            for i, x in enumerate(code.nodes[:at])
            if ex.sounds_like_allocator(ex.callee(x)) and ex.mentions(x, ex.bare(bound))
        ),
        default=at,
    )
    stores = (
        place for i in code.statements if made < i < code.end(at) for place, _ in code.stores(i)
    )
    return (
        _counts_from_zero(code.nodes[at], counter)
        and not is_indirect
        and not any(ex.mentions(bound, x) for x in stores)
    )


def _counts_from_zero(loop: Tree, counter: Tree) -> bool:
    return (counter, ex.ZERO) in ex.assignments(loop.children[0])


def _loop(
    function: FunctionAnalysis, at: int, counter: Tree, bound: Tree
) -> tuple[Weight, str] | None:
    body = function.code.nodes[at].children[-1]
    indexed = (n for n in body.walk() if ex.is_a(n, "index") and n.children[1:] == (counter,))
    arrays = list(dict.fromkeys(ex.bare(node.children[0]) for node in indexed))
    comparisons = (ex.operands(node, "<", ">=", "==", "!=", ">") for node in body.walk())
    if not arrays or any(sides and {*sides} >= {counter, bound} for sides in comparisons):
        return None
    fits = [_fits(function, array, bound, at) for array in arrays]
    if False in fits:
        name = ex.text(arrays[fits.index(False)])
        return Weight.SURE, f"'{name}' has no element at {ex.text(bound)}"
    if all(fits):
        return Weight.REFUTED, f"'{ex.text(arrays[0])}' has room for the last round"
    if any(fits) or not _is_count(function, bound, at):
        return None
    return Weight.LIKELY, f"'{ex.text(bound)}' is a count, and the loop starts at 0"


def _fits(function: FunctionAnalysis, array: Tree, bound: Tree, at: int) -> bool | None:
    """Says whether `array[bound]` exists, if the function shows that."""
    measure = (ex.operands(bound, "/") or [bound])[0]
    is_counted = _ARRAY_SIZE.search(ex.callee(bound)) and bound.children[1:] == (array,)
    if is_counted or ex.measured(ex.bare(measure)) == array:
        return False
    value = bound if ex.callee(bound) else capacity.latest_value(function, bound, at)
    if ex.callee(value) in ("strlen", "wcslen") and value.children[1:] == (array,):
        return True
    if (length := capacity.of(function, array, at)) is None:
        return None
    if length == bound or length in capacity.plus_one(bound):
        return length != bound
    room, last = function.scope.number(length), function.scope.number(bound)
    return None if room is None or last is None or last > room else last < room


def _is_count(function: FunctionAnalysis, bound: Tree, at: int) -> bool:
    """Says whether a bound is a number of elements, and not the last index or a string's length."""
    code, value = function.code, capacity.latest_value(function, bound, at)
    has_spare = any(node in code.nodes for node in capacity.plus_one(bound))
    is_indexed = any(node.children[1:] == (bound,) for _, node in each(code, "index"))
    is_last = ex.operands(value, "-") or ex.operands(bound, "-")
    if has_spare or is_indexed or is_last or "strlen" in (ex.callee(value), ex.callee(bound)):
        return False
    headers = (ex.operands(part, "<") for _, loop in code.each("for") for part in loop.children)
    if any(sides and ex.bare(sides[1]) == bound for sides in headers):
        return True
    name = "size" if ex.measured(bound) else ex.callee(bound) or bound.leaves()[-1]
    return bool(_COUNT.search(name)) and not _LAST.search(name)


def _ends(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Finds each `a[sizeof(a)]`, unless only its address is taken."""
    code = function.code
    for at, node in each(code, "index"):
        array, index = node.children[0], node.children[-1]
        if (
            ex.measured(index) == array
            and function.type_of(array, at).endswith("char []")
            and array.label not in code.parameters
            and not ex.addressed(code.nodes[code.parents[at]])
        ):
            verdict = Weight.SURE, f"'{ex.text(array)}' ends before that index"
            fix = Tree("index", [array, Tree(ex.BINARY, [index, "-", capacity.ONE])])
            yield about(code, at, Kind.BOUNDS, verdict, fix)
