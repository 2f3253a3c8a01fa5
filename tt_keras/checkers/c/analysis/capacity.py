"""Whether a variable is a pointer or an array, and how many elements it has."""

import enum

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.trees import NO_NODE, Tree

ONE = Tree("1")
_NUMBER_ENDINGS = ("_t", "_type")


class Shape(enum.Enum):
    """`OTHER` is a number, or a type that we cannot see."""

    POINTER, ARRAY, OBJECT, OTHER = range(4)


def shape_of(function: FunctionAnalysis, variable: Tree, at: int) -> Shape:
    """Returns the shape that a parameter or a local variable has at a position."""
    code, kind = function.code, function.type_of(variable, at) if variable.is_leaf else ""
    if kind.endswith("[]"):
        is_parameter = code.declaration_of(variable.label, at) < code.body
        return Shape.POINTER if is_parameter else Shape.ARRAY
    if not kind or kind.endswith("*"):
        return Shape.POINTER if kind else Shape.OTHER
    words = kind.split()
    is_class = ("::" in words or "<" in words) and not kind.endswith(_NUMBER_ENDINGS)
    member = (variable, Tree("."))
    has_members = any(ex.is_a(n, ex.MEMBER) and n.children[:2] == member for n in code.nodes)
    if is_class or has_members or "struct" in words or "union" in words:
        return Shape.OBJECT
    return Shape.POINTER if function.scope.is_pointer(kind) else Shape.OTHER


def of(function: FunctionAnalysis, array: Tree, at: int) -> Tree | None:
    """Returns the expression for the number of elements that an array has at a position."""
    code = function.code
    if shape_of(function, array, at) == Shape.ARRAY:
        node = code.nodes[fragments.declarator_of(code, array.label, at)]
        inner = next(n for n in node.walk() if ex.is_a(n, "array") and n.children[0] == array)
        if not inner.children[1:] and ex.is_a(node, "init") and ex.is_a(node.children[1], "list"):
            return Tree(str(len(node.children[1].children)))
        return ex.bare(inner.children[-1]) if inner.children[1:] else None
    value = latest_value(function, array, at)
    if value.label == "new_expression" and ex.is_a(value.children[-1], "new_declarator"):
        return ex.bare(value.children[-1].children[1])
    name, arguments = ex.callee(value).lower(), value.children[1:]
    if not name.endswith(("alloc", "alloca", "allocarray")):
        return None
    given = arguments[-2:] if name.endswith(("calloc", "array")) else arguments[-1:]
    factors = [ex.bare(factor) for size in given for factor in ex.terms(size, "*")]
    counts = [f for f in factors if ex.measured(f) is None and f != ONE]
    return counts[0] if len(counts) == 1 else None


def latest_value(function: FunctionAnalysis, place: Tree, at: int) -> Tree:
    """Returns what a place was last given before a position, or `NOTHING`."""
    source = function.code.last_holder(at, place) if ex.is_place(place) else NO_NODE
    value = function.code.assigns(source, place) if source != NO_NODE else None
    return ex.bare(value or ex.NOTHING)


def plus_one(node: Tree) -> list[Tree]:
    """Returns both spellings of one more."""
    return [Tree(ex.BINARY, [node, "+", ONE]), Tree(ex.BINARY, [ONE, "+", node])]
