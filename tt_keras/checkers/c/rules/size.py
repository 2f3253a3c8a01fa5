"""A number of bytes that is not that of the object.

```
-    gain = calloc(n, sizeof(float *));
+    gain = calloc(n, sizeof(float));
```

It is a fix if the declared type shows which size is meant.
"""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments
from tt_keras.checkers.c.analysis import capacity
from tt_keras.checkers.c.analysis.capacity import Shape, shape_of
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.rules.base import Diagnosis, PatternRule, Weight, about, each
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_ON_BYTES = frozenset("memset memcpy memmove memcmp bzero explicit_bzero".split())
_WIDE = re.compile(r"\b(short|int|long|float|double|struct|size_t|wchar_t|u?int(16|32|64)_t)\b|\*")


class Size(PatternRule):
    """Its diagnoses list its repairs."""

    unproved_form = "which size is right"

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        yield from _pointer_sizes(function)
        yield from allocations(function)


def _pointer_sizes(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Finds each size of a pointer that stands for the size of what it points to."""
    code = function.code
    for at, node in each(code, "sizeof", "sizeof_expression"):
        what = ex.measured(node) or ex.NOTHING
        call = next((i for i in code.above(at) if ex.is_a(code.nodes[i], "call")), None)
        if call is None or not (pointer := _misjudged(function, call, what)):
            continue
        kind = function.type_of(pointer, at)
        if kind.endswith(("void *", "char *", "* *", "[]")):
            continue
        is_sure = _shows_its_element(function, call, pointer)
        verdict = (Weight.SURE if is_sure else Weight.LIKELY, f"'{ex.text(pointer)}' is a pointer")
        repairs = list(_element_sizes(function, pointer, at))
        if ex.is_a(what, "type_descriptor"):
            rest = what.children[:-1]
            repairs.insert(0, Tree("sizeof", rest if len(rest) == 1 else [Tree(what.label, rest)]))
        yield about(code, at, Kind.SIZE, verdict, *repairs)


def _shows_its_element(function: FunctionAnalysis, at: int, pointer: Tree) -> bool:
    """Text may be counted in pointers on purpose, and a copy has a second object to fit."""
    code, scope, call = function.code, function.scope, function.code.nodes[at]
    element = scope.resolved(function.type_of(pointer, at)).removesuffix(" *")
    is_struct = bool(scope.members(element)) or any(_has_member(n, pointer) for n in code.nodes)
    if ex.callee(call) in _ON_BYTES:
        return is_struct and not ex.callee(call).endswith(("cpy", "move", "cmp"))
    is_sum = any(ex.operands(node, "+") for node in call.walk())
    return not is_sum and (is_struct or (scope.is_number(element) and "char" not in element))


def _misjudged(function: FunctionAnalysis, at: int, what: Tree) -> Tree | None:
    """Returns the pointer whose object a call is about, if `what` is that pointer or its type."""
    code, call = function.code, function.code.nodes[at]
    name, arguments = ex.callee(call), [ex.bare(argument) for argument in call.children[1:]]
    if name in _ON_BYTES:
        if what not in arguments or what in map(ex.addressed, arguments):
            return None
        is_set = any(place == what for place, _ in ex.assignments(code.tree) if not place.is_leaf)
        return what if is_set or shape_of(function, what, at) == Shape.POINTER else None
    if "alloc" not in name.lower() or (place := _receiver(code, at)) is None:
        return None
    if not ex.is_a(what, "type_descriptor"):
        is_its_type = what.label == function.type_of(place, at) and function.scope.is_pointer(
            what.label
        )
        return place if what == place or is_its_type else None
    outer = code.nodes[code.parents[at]]
    is_cast = ex.is_a(outer, "cast") and outer.children[0] == what
    is_its_type = is_cast or function.type_of(place, at).split() == what.leaves()
    return place if is_its_type and what.children[-1].label == "*" else None


def _receiver(code: Code, call: int) -> Tree | None:
    """Returns the place that is given a call's result."""
    outer = next(i for i in code.above(call) if code.nodes[i].label not in ("cast", "paren"))
    pair = ex.assignment(code.nodes[outer])
    return pair[0] if pair and ex.is_place(pair[0]) else None


def _has_member(node: Tree, pointer: Tree) -> bool:
    return ex.is_a(node, ex.MEMBER) and ex.dereferenced(node) == pointer


def _element_sizes(function: FunctionAnalysis, pointer: Tree, at: int) -> Iterator[Tree]:
    yield Tree("sizeof", [Tree(ex.POINTER, ["*", pointer])])
    yield Tree("sizeof_expression", ["sizeof", Tree(ex.POINTER, ["*", pointer])])
    yield Tree("sizeof", [Tree("index", [pointer, ex.ZERO])])
    kind = function.type_of(pointer, at) if pointer.is_leaf else ""
    if kind.endswith("*") and (named := fragments.expression(f"sizeof({kind[:-1]})")):
        yield named


def allocations(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Finds each allocation that lacks room for a terminator, or that counts elements as bytes."""
    code = function.code
    for at, call in each(code, "call"):
        is_by_bytes = ex.callee(call).lower().endswith(("malloc", "realloc", "alloca"))
        if not is_by_bytes or not call.children[1:] or (place := _receiver(code, at)) is None:
            continue
        size, last, name = call.children[-1], code.children(at)[-1], ex.text(place)
        if _lacks_terminator(function, at, place, size):
            verdict = Weight.SURE, f"'{name}' has no room for the end of its string"
            yield about(code, last, Kind.BOUNDS, verdict, *capacity.plus_one(size))
        elif _counts_elements(function, at, place, size):
            factor = Tree("paren", [size]) if ex.operands(size, "+", "-") else size
            orders = ([factor, Tree("*"), unit] for unit in _element_sizes(function, place, at))
            repairs = [Tree(ex.BINARY, parts[::way]) for parts in orders for way in (1, -1)]
            verdict = Weight.SURE, f"the elements of '{name}' are larger than a byte"
            yield about(code, last, Kind.SIZE, verdict, *repairs)


def _lacks_terminator(function: FunctionAnalysis, at: int, place: Tree, size: Tree) -> bool:
    code = function.code
    length = size if ex.callee(size) else capacity.latest_value(function, size, at)
    changes = (changed for i in code.statements for changed, _ in code.stores(i))
    if sum(changed == size for changed in changes) > 1:
        return False
    text = length.children[1:] if ex.callee(length) == "strlen" else (ex.NOTHING,)
    copy, end = Tree("call", ["strcpy", place, *text]), Tree("index", [place, size])
    later = (i for i in range(at, len(code.nodes)) if code.nodes[i] in (copy, end))
    return any(
        not ex.addressed(code.nodes[code.parents[i]])
        and capacity.latest_value(function, place, code.statement_at(i)) == code.nodes[at]
        for i in later
    )


def _counts_elements(function: FunctionAnalysis, at: int, place: Tree, size: Tree) -> bool:
    """Says whether a loop fills as many wide elements as the allocation has bytes."""
    kind = function.type_of(place, at) if place.is_leaf else ""
    if not _WIDE.search(kind.removesuffix("*")):
        return False
    for index, loop in function.code.each("for"):
        for sides in filter(None, (ex.operands(part, "<") for part in loop.children)):
            element = Tree("index", [place, sides[0]])
            if index > at and ex.bare(sides[1]) == ex.bare(size) and ex.mentions(loop, element):
                return True
    return False
