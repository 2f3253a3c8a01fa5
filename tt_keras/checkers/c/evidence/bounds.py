"""Evidence about an index that goes one too far."""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import sizes
from tt_keras.checkers.c.evidence import capacity
from tt_keras.checkers.c.evidence.sign import Sign, Weight, about, each
from tt_keras.checkers.c.flow.study import Study
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_COUNT = re.compile(
    r"(?i)count|cnt|num|len|si?ze?$|size|argc|nitems|nelem|entries|total|used|^n[a-z_]*$|_n$|^nb?_"
)
_LAST = re.compile(r"(?i)last|max|end|top|high|deg|order|depth|level|idx|index")
_ARRAY_SIZE = re.compile(r"(?i)(array_?(size|len\w*|count)|n_?(items|elem\w*)|countof)$")


def loops(study: Study) -> Iterator[Sign]:
    """Weighs each `for (i = 0; i <= n; i++)` whose body uses `a[i]`."""
    code = study.code
    for at, loop in code.each("for"):
        for index in code.children(at):
            sides = ex.operands(code.nodes[index], "<=")
            if sides and (verdict := _loop(study, at, sides[0], ex.bare(sides[1]))):
                fix = Tree(ex.BINARY, [sides[0], "<", sides[1]])
                if verdict[0] != Weight.LIKELY or _counts_from_zero(loop, sides[0]):
                    yield about(code, index, Kind.BOUNDS, verdict, fix)


def _counts_from_zero(loop: Tree, counter: Tree) -> bool:
    return (counter, ex.ZERO) in ex.assignments(loop.children[0])


def _loop(study: Study, at: int, counter: Tree, bound: Tree) -> tuple[Weight, str] | None:
    body = study.code.nodes[at].children[-1]
    indexed = (n for n in body.walk() if ex.is_a(n, "index") and n.children[1:] == (counter,))
    arrays = list(dict.fromkeys(ex.bare(node.children[0]) for node in indexed))
    comparisons = (ex.operands(node, "<", ">=", "==", "!=", ">") for node in body.walk())
    if not arrays or any(sides and {*sides} >= {counter, bound} for sides in comparisons):
        return None
    fits = [_fits(study, array, bound, at) for array in arrays]
    if False in fits:
        name = ex.text(arrays[fits.index(False)])
        return Weight.SURE, f"'{name}' has no element at {ex.text(bound)}"
    if all(fits):
        return Weight.REFUTED, f"'{ex.text(arrays[0])}' has room for the last round"
    if any(fits) or not _is_count(study, bound, at):
        return None
    return Weight.LIKELY, f"'{ex.text(bound)}' is a count, and the loop starts at 0"


def _fits(study: Study, array: Tree, bound: Tree, at: int) -> bool | None:
    """Says whether `array[bound]` exists, if the function shows that."""
    measure = (ex.operands(bound, "/") or [bound])[0]
    is_counted = _ARRAY_SIZE.search(ex.callee(bound)) and bound.children[1:] == (array,)
    if is_counted or sizes.measured(ex.bare(measure)) == array:
        return False
    value = bound if ex.callee(bound) else capacity.latest_value(study, bound, at)
    if ex.callee(value) in ("strlen", "wcslen") and value.children[1:] == (array,):
        return True
    if (size := capacity.of(study, array, at)) is None:
        return None
    if size == bound or size in capacity.plus_one(bound):
        return size != bound
    room, last = capacity.number(study, size), capacity.number(study, bound)
    return None if room is None or last is None or last > room else last < room


def _is_count(study: Study, bound: Tree, at: int) -> bool:
    """Says whether a bound is a number of elements, and not the last index or a string's length."""
    code, value = study.code, capacity.latest_value(study, bound, at)
    has_spare = any(node in code.nodes for node in capacity.plus_one(bound))
    is_indexed = any(node.children[1:] == (bound,) for _, node in each(code, "index"))
    is_last = ex.operands(value, "-") or ex.operands(bound, "-")
    if has_spare or is_indexed or is_last or "strlen" in (ex.callee(value), ex.callee(bound)):
        return False
    headers = (ex.operands(part, "<") for _, loop in code.each("for") for part in loop.children)
    if any(sides and ex.bare(sides[1]) == bound for sides in headers):
        return True
    name = "size" if sizes.measured(bound) else ex.callee(bound) or bound.leaves()[-1]
    return bool(_COUNT.search(name)) and not _LAST.search(name)


def ends(study: Study) -> Iterator[Sign]:
    """Finds each `a[sizeof(a)]`, unless only its address is taken."""
    code = study.code
    for at, node in each(code, "index"):
        array, index = node.children[0], node.children[-1]
        if sizes.measured(index) == array and not ex.addressed(code.nodes[code.parents[at]]):
            verdict = Weight.SURE, f"'{ex.text(array)}' ends before that index"
            fix = Tree("index", [array, Tree(ex.BINARY, [index, "-", capacity.ONE])])
            yield about(code, at, Kind.BOUNDS, verdict, fix)
