"""A case that runs on into the next one by mistake.

```
     case SMALL: price = 100;
+        break;
     case LARGE: price = 180;
```

A `break` changes runs that work today, so it is always a suggestion.
"""

import itertools
import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules.base import Diagnosis, PatternRule, Weight, about
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_JUMPS = re.compile(r"\b(return|goto|break|continue)\b")
_BREAK = Tree("break", [])
_SOUNDS_FINAL = re.compile(r"(?i)usage|help|unreach|not_?reached|assert|fall_?thr")


class Fallthrough(PatternRule):
    """Its diagnoses list its repairs."""

    unproved_form = "whether the case is meant to fall through"

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        yield from _fallthroughs(function)

    def obligations(self, change: Change, flaw: Flaw) -> str:
        return super().obligations(change, flaw) or self.unproved_form


def _fallthroughs(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Weighs each case that does some work, and runs on into the next one."""
    code = function.code
    for at, _ in code.each("switch"):
        cases = [i for i in code.children(code.children(at)[-1]) if _work(code.nodes[i])]
        falling = [
            (case, following)
            for case, following in itertools.pairwise(cases)
            if _work(code.nodes[case])[-1].label == "stmt"
            and _work(code.nodes[following]) != [_BREAK]
            and not _may_leave(function, _work(code.nodes[case])[-1])
        ]
        closed = sum(statements.leaves_its_list(_work(code.nodes[i])[-1]) for i in cases)
        for case, following in falling:
            is_odd = len(falling) == 1 and closed > 0
            if verdict := _fallthrough(code, case, following, is_odd, closed):
                yield about(code, case, Kind.FALLTHROUGH, verdict, *_closed(code.nodes[case]))


def _fallthrough(
    code: Code, case: int, following: int, is_odd: bool, closed: int
) -> tuple[Weight, str] | None:
    inside = (i for i in code.statements if code.holds(case, i))
    stores = [store for i in inside for store in code.stores(i)]
    written = {place for place, _ in stores}
    set_outright = {place for place, node in stores if ex.assignment(node)}
    chooser = code.nodes[code.parents[code.parents[case]]].children[0]
    # A case that changes what is switched on turns itself into the next one.
    if any(ex.mentions(chooser, place) for place in written):
        is_odd = is_odd and not written.isdisjoint(
            p for p, _ in ex.assignments(code.nodes[following])
        )
    for statement in _work(code.nodes[following]):
        pair = ex.assignment(ex.expression_of(statement))
        read = [place for place in written if ex.mentions(pair[1] if pair else statement, place)]
        if read:
            return Weight.REFUTED, f"the next case builds on '{ex.text(min(read, key=str))}'"
        if pair and pair[0] in set_outright and is_odd:
            return Weight.SURE, f"the next case overwrites '{ex.text(pair[0])}'"
    return (Weight.LIKELY, "every other case ends in a jump") if is_odd and closed > 1 else None


def _work(case: Tree) -> list[Tree]:
    """Returns a case's statements, without the braces around them."""
    if not (ex.is_a(case, "case") or ex.is_a(case, "default")):
        return []
    parts = case.children[case.label == "case" :]
    return [inner for part in parts for inner in statements.contents(part)]


def _may_leave(function: FunctionAnalysis, last: Tree) -> bool:
    """A macro may hide a jump, or say that the case falls through."""
    value, scope = ex.expression_of(last), function.scope
    name = ex.callee(value)
    if not name:
        return value.is_leaf and value != ex.NOTHING
    is_unknown = name == "__attribute__" or (name.isupper() and not scope.macros(name))
    is_final = _SOUNDS_FINAL.search(name) or function.ends_the_program(last)
    return bool(is_unknown or is_final) or any(_JUMPS.search(x.body) for x in scope.macros(name))


def _closed(case: Tree) -> Iterator[Tree]:
    yield Tree(case.label, [*case.children, _BREAK])
    if ex.is_a(last := case.children[-1], "block"):
        yield Tree(case.label, [*case.children[:-1], Tree("block", [*last.children, _BREAK])])
