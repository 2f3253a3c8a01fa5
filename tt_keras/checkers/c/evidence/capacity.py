"""How many elements an array or an allocation has, as far as its function shows."""

from tt_keras.checkers.c import exits, fragments, sizes
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.shapes import Shape, shape_of
from tt_keras.trees import NO_NODE, Tree

ONE = Tree("1")
_MAX_DEPTH = 4


def of(study: Study, array: Tree, at: int) -> Tree | None:
    """Returns the expression for the number of elements that an array has at a position."""
    code = study.code
    if shape_of(study, array, at) == Shape.ARRAY:
        node = code.nodes[fragments.declarator_of(code, array.label, at)]
        inner = next(n for n in node.walk() if ex.is_a(n, "array") and n.children[0] == array)
        if not inner.children[1:] and ex.is_a(node, "init") and ex.is_a(node.children[1], "list"):
            return Tree(str(len(node.children[1].children)))
        return ex.bare(inner.children[-1]) if inner.children[1:] else None
    value = latest_value(study, array, at)
    if value.label == "new_expression" and ex.is_a(value.children[-1], "new_declarator"):
        return ex.bare(value.children[-1].children[1])
    name, arguments = ex.callee(value).lower(), value.children[1:]
    if not name.endswith(("alloc", "alloca", "allocarray")):
        return None
    given = arguments[-2:] if name.endswith(("calloc", "array")) else arguments[-1:]
    factors = [ex.bare(factor) for size in given for factor in ex.terms(size, "*")]
    counts = [f for f in factors if sizes.measured(f) is None and f != ONE]
    return counts[0] if len(counts) == 1 else None


def latest_value(study: Study, place: Tree, at: int) -> Tree:
    """Returns what a place was last given before a position, or `NOTHING`."""
    source = exits.last_holder(study.code, at, place) if ex.is_place(place) else NO_NODE
    value = study.code.assigns(source, place) if source != NO_NODE else None
    return ex.bare(value or ex.NOTHING)


def number(study: Study, node: Tree, depth: int = 0) -> int | None:
    """Computes a constant from numbers, macros, sums and products."""
    node = ex.bare(node)
    if (value := ex.number(node)) is not None or depth > _MAX_DEPTH:
        return value
    if sides := ex.operands(node, "+", "-", "*"):
        a, b = (number(study, side, depth + 1) for side in sides)
        if a is None or b is None:
            return None
        return {"+": a + b, "-": a - b, "*": a * b}[node.children[1].label]
    body = study.symbols.macro(node.label) if node.is_leaf and node.label.isupper() else None
    meaning = fragments.expression(body) if body else None
    return number(study, meaning, depth + 1) if meaning else None


def plus_one(node: Tree) -> list[Tree]:
    """Returns both spellings of one more."""
    return [Tree(ex.BINARY, [node, "+", ONE]), Tree(ex.BINARY, [ONE, "+", node])]
