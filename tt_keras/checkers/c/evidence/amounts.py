"""Evidence about a number of bytes that is not that of the object."""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, sizes
from tt_keras.checkers.c.evidence import capacity
from tt_keras.checkers.c.evidence.sign import Sign, Weight, about, each
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.shapes import Shape, shape_of
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_ON_BYTES = frozenset("memset memcpy memmove memcmp bzero explicit_bzero".split())
_WIDE = re.compile(r"\b(short|int|long|float|double|struct|size_t|wchar_t|u?int(16|32|64)_t)\b|\*")


def pointer_sizes(study: Study) -> Iterator[Sign]:
    """Finds each size of a pointer that stands for the size of what it points to."""
    code = study.code
    for at, node in each(code, "sizeof", "sizeof_expression"):
        what = sizes.measured(node) or ex.NOTHING
        call = next((i for i in code.above(at) if ex.is_a(code.nodes[i], "call")), None)
        if call is None or not (pointer := _misjudged(study, call, what)):
            continue
        kind = study.type_of(pointer, at) if pointer.is_leaf else ""
        if kind.endswith(("void *", "* *")):
            continue
        # A member's type is not in sight, and it may point to pointers.
        is_sure = kind or any(_has_member(n, pointer) for n in code.nodes)
        verdict = (Weight.SURE if is_sure else Weight.LIKELY, f"'{ex.text(pointer)}' is a pointer")
        fixes = list(_element_sizes(study, pointer, at))
        if ex.is_a(what, "type_descriptor"):
            rest = what.children[:-1]
            fixes.append(Tree("sizeof", rest if len(rest) == 1 else [Tree(what.label, rest)]))
        yield about(code, at, Kind.SIZE, verdict, *fixes)


def _misjudged(study: Study, at: int, what: Tree) -> Tree | None:
    """Returns the pointer whose object a call is about, if `what` is that pointer or its type."""
    code, call = study.code, study.code.nodes[at]
    name, arguments = ex.callee(call), [ex.bare(argument) for argument in call.children[1:]]
    if name in _ON_BYTES:
        if what not in arguments or what in map(ex.addressed, arguments):
            return None
        is_set = any(place == what for place, _ in ex.assignments(code.tree) if not place.is_leaf)
        return what if is_set or shape_of(study, what, at) == Shape.POINTER else None
    if "alloc" not in name.lower() or (place := _receiver(code, at)) is None:
        return None
    if not ex.is_a(what, "type_descriptor"):
        return place if what == place else None
    outer = code.nodes[code.parents[at]]
    is_cast = ex.is_a(outer, "cast") and outer.children[0] == what
    is_its_type = is_cast or study.type_of(place, at).split() == what.leaves()
    return place if is_its_type and what.children[-1].label == "*" else None


def _receiver(code: Code, call: int) -> Tree | None:
    """Returns the place that is given a call's result."""
    outer = next(i for i in code.above(call) if code.nodes[i].label not in ("cast", "paren"))
    pair = ex.assignment(code.nodes[outer])
    return pair[0] if pair and ex.is_place(pair[0]) else None


def _has_member(node: Tree, pointer: Tree) -> bool:
    return ex.is_a(node, ex.MEMBER) and ex.dereferenced(node) == pointer


def _element_sizes(study: Study, pointer: Tree, at: int) -> Iterator[Tree]:
    yield Tree("sizeof", [Tree(ex.POINTER, ["*", pointer])])
    yield Tree("sizeof_expression", ["sizeof", Tree(ex.POINTER, ["*", pointer])])
    yield Tree("sizeof", [Tree("index", [pointer, ex.ZERO])])
    kind = study.type_of(pointer, at) if pointer.is_leaf else ""
    if kind.endswith("*") and (named := fragments.expression(f"sizeof({kind[:-1]})")):
        yield named


def allocations(study: Study) -> Iterator[Sign]:
    """Finds each allocation that lacks room for a terminator, or that counts elements as bytes."""
    code = study.code
    for at, call in each(code, "call"):
        is_by_bytes = ex.callee(call).lower().endswith(("malloc", "realloc", "alloca"))
        if not is_by_bytes or not call.children[1:] or (place := _receiver(code, at)) is None:
            continue
        size, last, name = call.children[-1], code.children(at)[-1], ex.text(place)
        if _lacks_terminator(study, at, place, size):
            verdict = Weight.SURE, f"'{name}' has no room for the end of its string"
            yield about(code, last, Kind.BOUNDS, verdict, *capacity.plus_one(size))
        elif _counts_elements(study, at, place, size):
            factor = Tree("paren", [size]) if ex.operands(size, "+", "-") else size
            orders = ([factor, Tree("*"), unit] for unit in _element_sizes(study, place, at))
            fixes = [Tree(ex.BINARY, parts[::way]) for parts in orders for way in (1, -1)]
            verdict = Weight.SURE, f"the elements of '{name}' are larger than a byte"
            yield about(code, last, Kind.SIZE, verdict, *fixes)


def _lacks_terminator(study: Study, at: int, place: Tree, size: Tree) -> bool:
    code = study.code
    length = size if ex.callee(size) else capacity.latest_value(study, size, at)
    changes = (changed for i in code.statements for changed, _ in code.stores(i))
    if sum(changed == size for changed in changes) > 1:
        return False
    text = length.children[1:] if ex.callee(length) == "strlen" else (ex.NOTHING,)
    copy, end = Tree("call", ["strcpy", place, *text]), Tree("index", [place, size])
    later = (i for i in range(at, len(code.nodes)) if code.nodes[i] in (copy, end))
    return any(
        not ex.addressed(code.nodes[code.parents[i]])
        and capacity.latest_value(study, place, code.statement_at(i)) == code.nodes[at]
        for i in later
    )


def _counts_elements(study: Study, at: int, place: Tree, size: Tree) -> bool:
    """Says whether a loop fills as many wide elements as the allocation has bytes."""
    kind = study.type_of(place, at) if place.is_leaf else ""
    if not _WIDE.search(kind.removesuffix("*")):
        return False
    for index, loop in study.code.each("for"):
        for sides in filter(None, (ex.operands(part, "<") for part in loop.children)):
            element = Tree("index", [place, sides[0]])
            if index > at and ex.bare(sides[1]) == ex.bare(size) and ex.mentions(loop, element):
                return True
    return False
