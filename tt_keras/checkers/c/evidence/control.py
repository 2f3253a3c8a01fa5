"""Evidence about an assignment as a condition, and about a case without a `break`."""

import itertools
import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.evidence import unseen
from tt_keras.checkers.c.evidence.sign import Sign, Weight, about
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.shapes import Shape, shape_of
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_BREAK = Tree("break", [])
_SOUNDS_FINAL = re.compile(r"(?i)usage|help|unreach|not_?reached|assert|fall_?thr")


def assignments(study: Study) -> Iterator[Sign]:
    """Weighs each `if (x = y)`. Double brackets say that it is meant, and are no sign."""
    for at, node in study.code.each("if", "while"):
        if ex.is_a(condition := node.children[0], "assign"):
            place, value = condition.children
            if verdict := _assignment(study, at, place, ex.bare(value)):
                fix = Tree(ex.BINARY, [place, "==", value])
                yield about(study.code, at + 1, Kind.ASSIGNMENT, verdict, fix)


def _assignment(study: Study, at: int, place: Tree, value: Tree) -> tuple[Weight, str] | None:
    code, name = study.code, ex.text(place)
    is_fixed = value.is_leaf and value.label.endswith(("'", '"'))
    if is_fixed or ex.is_constant(value) or ex.addressed(value) or value.label == "sizeof":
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
    is_pointer = shape_of(study, place, at) == Shape.POINTER
    if node.label == "while" or ex.mentions(value, place) or (is_used and is_pointer):
        return None
    is_flags = ex.operands(value, "&", "-", "%")
    return None if is_flags and is_used else (Weight.LIKELY, f"the test overwrites '{name}'")


def fallthroughs(study: Study) -> Iterator[Sign]:
    """Weighs each case that does some work, and runs on into the next one."""
    code = study.code
    for at, _ in code.each("switch"):
        cases = [i for i in code.children(code.children(at)[-1]) if _work(code.nodes[i])]
        falling = [
            (case, following)
            for case, following in itertools.pairwise(cases)
            if _work(code.nodes[case])[-1].label == "stmt"
            and _work(code.nodes[following]) != [_BREAK]
            and not _may_leave(study, _work(code.nodes[case])[-1])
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


def _may_leave(study: Study, last: Tree) -> bool:
    """A macro may hide a jump, or say that the case falls through."""
    value, symbols = ex.expression_of(last), study.symbols
    name = ex.callee(value)
    if not name:
        return value.is_leaf and value != ex.NOTHING
    is_unknown = name == "__attribute__" or (name.isupper() and symbols.macro(name) is None)
    is_final = _SOUNDS_FINAL.search(name) or symbols.never_returns(name)
    return bool(is_unknown or is_final) or unseen.may_jump(symbols, value)


def _closed(case: Tree) -> Iterator[Tree]:
    yield Tree(case.label, [*case.children, _BREAK])
    if ex.is_a(last := case.children[-1], "block"):
        yield Tree(case.label, [*case.children[:-1], Tree("block", [*last.children, _BREAK])])
