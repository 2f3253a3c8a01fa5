"""A copy or a scan into an array, with no limit or with one that leaves no room for the end.

```
-    sscanf(line, "%s", word);
+    sscanf(line, "%63s", word);
```

The limit is the array's declared size, so only the runs that overflowed change. A scan then leaves
the rest for its next field, which is a fix. A copy would cut its text, and is a suggestion.
"""

import math
import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import capacity
from tt_keras.checkers.c.analysis.capacity import Shape, shape_of
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.rules.base import Diagnosis, PatternRule, Weight, about, each
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_CONVERSION = re.compile(r"%[-+ #0]*(\*|\d*)(?:\.(\*|\d*))?([hlLjzt]*)(.)")
# The most characters that a number can take, as an `int` and as a `long long`.
_DIGITS = {"d": (11, 20), "i": (11, 20), "u": (10, 20), "x": (8, 16), "X": (8, 16), "o": (11, 22)}
_OTHER_WIDTHS = {"%": 1, "c": 1, "p": 18}
_ANY_FLOAT = 24
_OVERFLOWING_SCAN = "the scan may store more than its array holds"
_SCANNED = re.compile(r"%(\*?)(\d*)(\[\^?\]?[^\]]*\]|[hlLjztm]*.)")


class Unbounded(PatternRule):
    """Its diagnoses list its repairs."""

    unproved_form = "whether a text that is cut short will do"

    def is_proved(self, found: Diagnosis) -> bool:
        return found.reason == _OVERFLOWING_SCAN

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        yield from _copies(function)
        yield from _scans(function)


def _copies(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Weighs each `sprintf` or `strcpy` into an array, by the most that it can write."""
    code = function.code
    for at, call in each(code, "call"):
        name = ex.callee(call)
        if name not in ("sprintf", "vsprintf", "strcpy") or len(call.children) < 3:
            continue
        target, *rest = call.children[1:]
        # `sprintf(a, "%s!", a)` happens to append, which `snprintf` does not.
        if shape_of(function, target, at) != Shape.ARRAY or any(
            ex.mentions(x, target) for x in rest
        ):
            continue
        if name == "strcpy" and code.nodes[code.parents[at]].label != "stmt":
            continue
        if verdict := _copy(function, at, target, [Tree('"%s"')] * (name == "strcpy") + rest):
            size = Tree("sizeof", [target])
            repairs: list[list[Tree | str]] = [[name.replace("sp", "snp"), target, size, *rest]]
            if name == "strcpy":
                limits = (size, Tree(ex.BINARY, [size, "-", capacity.ONE]))
                repairs = [["snprintf", target, size, '"%s"', *rest]]
                repairs += [
                    ["strncpy", target, *rest, n] for n in limits if _is_ended(function, at)
                ]
            yield about(code, at, Kind.UNBOUNDED, verdict, *(Tree("call", f) for f in repairs))


def _is_ended(function: FunctionAnalysis, at: int) -> bool:
    """`strncpy` may leave no terminator, so the function has to write one, or clear the array."""
    code, target = function.code, function.code.nodes[at].children[1]
    is_cleared = any(
        ex.callee(call) in ("memset", "bzero") and call.children[1:2] == (target,)
        for call in ex.calls(code.tree)
    )
    return is_cleared or any(target in (p, ex.outer(p)) for p, _ in ex.assignments(code.tree))


def _copy(
    function: FunctionAnalysis, at: int, target: Tree, given: list[Tree]
) -> tuple[Weight, str] | None:
    size, name = capacity.of(function, target, at), ex.text(target)
    longest = _longest(function, at, given[0], given[1:])
    room = function.scope.number(size) if size and longest < math.inf else None
    if room is not None and longest < room:
        return Weight.REFUTED, f"'{name}' has room for the longest text"
    earlier = (
        i for i, _ in function.code.each("if", "while") if i < function.code.statement_at(at)
    )
    is_measured = any(
        node == size or ex.callee(node) == "strlen" or ex.measured(node) in given
        for index in earlier
        for node in function.code.own_nodes(index)
    )
    # We do not know how large the numbers get, so only text counts against the array.
    has_numbers = any(found[-1] != "s" for found in _CONVERSION.findall(given[0].label))
    if is_measured or (longest < math.inf and (room is None or has_numbers)):
        return None
    return Weight.LIKELY, f"nothing keeps the text within '{name}'"


def _longest(function: FunctionAnalysis, at: int, pattern: Tree, values: list[Tree]) -> float:
    """Returns the most characters that a format can make."""
    if not ex.is_string(pattern):
        return math.inf
    total, rest = float(len(_CONVERSION.sub("", pattern.label)) - 2), iter(values)
    for width, precision, length, letter in _CONVERSION.findall(pattern.label):
        if "*" in (width, precision):
            return math.inf
        value = ex.NOTHING if letter == "%" else ex.bare(next(rest, ex.NOTHING))
        if letter == "s":
            most = float(precision) if precision else _longest_string(function, at, value)
        elif letter in _DIGITS:
            # A width shows how large the author knows the number to be.
            most = int(width or precision or _DIGITS[letter][length not in ("", "h", "hh")])
        else:
            most = _OTHER_WIDTHS.get(letter, _ANY_FLOAT)
        total += max(most, int(width or 0))
    return total


def _longest_string(function: FunctionAnalysis, at: int, value: Tree) -> float:
    if ex.is_string(value):
        return len(value.label) - 2
    if ex.is_a(value, ex.CHOICE):
        return max(_longest_string(function, at, ex.bare(part)) for part in value.children[2::2])
    if value.is_leaf and value.label.isupper():
        return len(function.scope.macro_text(value.label) or "")
    size = (
        capacity.of(function, value, at) if shape_of(function, value, at) == Shape.ARRAY else None
    )
    return ((size and function.scope.number(size)) or math.inf) - 1


def _has_a_default(function: FunctionAnalysis) -> bool:
    sizes = [
        word for _, node in each(function.code, "array") for word in node.children[-1].leaves()
    ]
    sources = function.scope.everywhere() if any(x.isupper() for x in sizes) else ()
    return any(
        re.search(rf"ifndef\s+{x}\b", y.text)
        for y in sources
        for x in sizes
        if x.isupper() and y.has(x)
    )


def _scans(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Gives each `%s` and `%[` of a scan the width that its array has room for."""
    code = function.code
    for at, call in each(code, "call"):
        first = {"scanf": 1, "fscanf": 2, "sscanf": 2}.get(ex.callee(call), len(call.children))
        if not (pattern := call.children[first:]) or not ex.is_string(pattern[0]):
            continue
        targets = iter(pattern[1:])

        def limited(found: re.Match[str], targets: Iterator[Tree] = targets, at: int = at) -> str:
            skip, width, rest = found.groups()
            target = ex.NOTHING if skip or rest == "%" else ex.bare(next(targets, ex.NOTHING))
            is_array = (
                rest[0] in "s["
                and shape_of(function, target, at) == Shape.ARRAY
                and function.type_of(target, at).count("[]") == 1
            )
            size = capacity.of(function, target, at) if is_array else None
            room = function.scope.number(size) if size else None
            return f"%{room - 1}{rest}" if room and (not width or int(width) >= room) else found[0]

        if (new := _SCANNED.sub(limited, pattern[0].label)) != pattern[0].label:
            verdict = (
                Weight.LIKELY,
                "the build may give its array another size"
                if _has_a_default(function)
                else _OVERFLOWING_SCAN,
            )
            yield about(code, code.children(at)[first], Kind.UNBOUNDED, verdict, Tree(new))
