"""Whether a variable is a pointer, an array or an object, by its declared type."""

import enum

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow.study import Study
from tt_keras.trees import Tree

_NUMBER_ENDINGS = ("_t", "_type")


class Shape(enum.Enum):
    """`OTHER` is a number, or a type that we cannot see."""

    POINTER, ARRAY, OBJECT, OTHER = range(4)


def shape_of(study: Study, variable: Tree, at: int) -> Shape:
    """Returns the shape that a parameter or a local variable has at a position."""
    code, kind = study.code, study.type_of(variable, at) if variable.is_leaf else ""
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
    return Shape.POINTER if study.symbols.is_pointer_type(kind) else Shape.OTHER
