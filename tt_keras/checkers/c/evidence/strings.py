"""Evidence about data that is used as a format, and about a copy without a limit."""

import math
import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import sizes
from tt_keras.checkers.c.evidence import capacity
from tt_keras.checkers.c.evidence.sign import Sign, Weight, about, each
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.shapes import Shape, shape_of
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_TRANSLATES = re.compile(r"_|N_|\w*gettext")
_NAMED_A_FORMAT = re.compile(r"(?i)fmt|format|templ")
_CONVERSION = re.compile(r"%[-+ #0]*(\*|\d*)(?:\.(\*|\d*))?([hlLjzt]*)(.)")
# The most characters that a number can take, as an `int` and as a `long long`.
_DIGITS = {"d": (11, 20), "i": (11, 20), "u": (10, 20), "x": (8, 16), "X": (8, 16), "o": (11, 22)}
_OTHER_WIDTHS = {"%": 1, "c": 1, "p": 18}
_ANY_FLOAT = 24


def formats(study: Study) -> Iterator[Sign]:
    """Weighs each call like `printf(x)`, which has nothing after its format."""
    code = study.code
    for at, call in each(code, "call"):
        if library.FORMATS.get(ex.callee(call)) != len(call.children) - 2:
            continue
        *head, data = call.children
        if not ex.is_string(data) and (verdict := _format(study, ex.bare(data))):
            yield about(code, at, Kind.FORMAT, verdict, Tree("call", [*head, '"%s"', data]))


def _format(study: Study, data: Tree) -> tuple[Weight, str] | None:
    code, name = study.code, ex.text(data)
    if _is_constant(study, data):
        return Weight.REFUTED, f"the format '{name}' is a constant"
    is_global = ex.is_place(data) and ex.root(data) not in code.declarations
    if is_global or any("%%" in node.label for node in code.nodes):
        return None
    is_sure = ex.is_place(data) and not _NAMED_A_FORMAT.search(name)
    return Weight.SURE if is_sure else Weight.LIKELY, f"'{name}' is no constant"


def _is_constant(study: Study, data: Tree) -> bool:
    """Says whether a string is spelled out in the program, perhaps through a variable."""
    code = study.code
    if ex.is_a(data, ex.CHOICE):
        return all(_is_constant(study, ex.bare(part)) for part in data.children[2::2])
    if not (data.is_leaf and data.label in code.declarations):
        return _is_spelled_out(study, data)
    values = [ex.bare(value) for place, value in ex.assignments(code.tree) if place == data]
    users = (call for call in ex.calls(code.tree) if data in map(ex.bare, call.children[1:]))
    may_be_filled = "const" not in study.type_of(data, code.declarations[data.label][0]) and any(
        library.FORMATS.get(ex.callee(call)) != len(call.children) - 2 or call.children[-1] != data
        for call in users
    )
    is_own = data.label not in code.parameters and not may_be_filled
    options = [o for v in values for o in (v.children[2::2] if ex.is_a(v, ex.CHOICE) else [v])]
    return is_own and bool(options) and all(_is_spelled_out(study, o) for o in options)


def _is_spelled_out(study: Study, data: Tree) -> bool:
    name = ex.callee(data) or (data.label if data.is_leaf else "")
    if ex.is_string(data) or ex.is_a(data, "concatenated_string"):
        return True
    if _TRANSLATES.fullmatch(ex.callee(data)):
        return any(map(ex.is_string, data.walk()))
    if not name or name in study.code.declarations:
        return False
    body = study.symbols.macro(name)
    return name.isupper() if body is None else '"' in body or body.isupper()


def copies(study: Study) -> Iterator[Sign]:
    """Weighs each `sprintf` or `strcpy` into an array, by the most that it can write."""
    code = study.code
    for at, call in each(code, "call"):
        name = ex.callee(call)
        if name not in ("sprintf", "vsprintf", "strcpy") or len(call.children) < 3:
            continue
        target, *rest = call.children[1:]
        if shape_of(study, target, at) != Shape.ARRAY:
            continue
        if verdict := _copy(study, at, target, [Tree('"%s"')] * (name == "strcpy") + rest):
            size = Tree("sizeof", [target])
            fixes: list[list[Tree | str]] = [[name.replace("sp", "snp"), target, size, *rest]]
            if name == "strcpy":
                limits = (size, Tree(ex.BINARY, [size, "-", capacity.ONE]))
                fixes = [["snprintf", target, size, '"%s"', *rest]]
                fixes += [["strncpy", target, *rest, n] for n in limits if _is_ended(study, at)]
            yield about(code, at, Kind.UNBOUNDED, verdict, *(Tree("call", f) for f in fixes))


def _is_ended(study: Study, at: int) -> bool:
    """`strncpy` may leave no terminator, so the function has to write one, or clear the array."""
    code, target = study.code, study.code.nodes[at].children[1]
    is_cleared = any(
        ex.callee(call) in ("memset", "bzero") and call.children[1:2] == (target,)
        for call in ex.calls(code.tree)
    )
    return is_cleared or any(target in (p, ex.outer(p)) for p, _ in ex.assignments(code.tree))


def _copy(study: Study, at: int, target: Tree, given: list[Tree]) -> tuple[Weight, str] | None:
    size, name = capacity.of(study, target, at), ex.text(target)
    longest = _longest(study, at, given[0], given[1:])
    room = capacity.number(study, size) if size and longest < math.inf else None
    if room is not None and longest < room:
        return Weight.REFUTED, f"'{name}' has room for the longest text"
    earlier = (i for i, _ in study.code.each("if", "while") if i < study.code.statement_at(at))
    is_measured = any(
        node == size or ex.callee(node) == "strlen" or sizes.measured(node) in given
        for index in earlier
        for node in study.code.own_nodes(index)
    )
    # We do not know how large the numbers get, so only text counts against the array.
    has_numbers = any(found[-1] != "s" for found in _CONVERSION.findall(given[0].label))
    if is_measured or (longest < math.inf and (room is None or has_numbers)):
        return None
    return Weight.LIKELY, f"nothing keeps the text within '{name}'"


def _longest(study: Study, at: int, pattern: Tree, values: list[Tree]) -> float:
    """Returns the most characters that a format can make."""
    if not ex.is_string(pattern):
        return math.inf
    total, rest = float(len(_CONVERSION.sub("", pattern.label)) - 2), iter(values)
    for width, precision, length, letter in _CONVERSION.findall(pattern.label):
        if "*" in (width, precision):
            return math.inf
        value = ex.NOTHING if letter == "%" else ex.bare(next(rest, ex.NOTHING))
        if letter == "s":
            most = float(precision) if precision else _longest_string(study, at, value)
        elif letter in _DIGITS:
            # A width shows how large the author knows the number to be.
            most = int(width or precision or _DIGITS[letter][length not in ("", "h", "hh")])
        else:
            most = _OTHER_WIDTHS.get(letter, _ANY_FLOAT)
        total += max(most, int(width or 0))
    return total


def _longest_string(study: Study, at: int, value: Tree) -> float:
    if ex.is_string(value):
        return len(value.label) - 2
    if ex.is_a(value, ex.CHOICE):
        return max(_longest_string(study, at, ex.bare(part)) for part in value.children[2::2])
    if value.is_leaf and value.label.isupper():
        return len(study.symbols.macro(value.label) or "")
    size = capacity.of(study, value, at) if shape_of(study, value, at) == Shape.ARRAY else None
    return ((size and capacity.number(study, size)) or math.inf) - 1
