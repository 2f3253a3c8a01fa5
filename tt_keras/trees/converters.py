"""Describes other libraries' trees for `Tree.from_nested`."""

import ast
from collections.abc import Iterable
from typing import Any, NamedTuple


class _Field(NamedTuple):
    name: str
    values: list[Any]


def describe_nltk(node: Any) -> tuple[str, Iterable[Any] | None]:
    """Reads an `nltk.Tree` through its methods, so nltk need not be installed."""
    if isinstance(node, list):
        return str(node.label()), node  # type: ignore[attr-defined]
    if isinstance(node, tuple) and len(node) == 2:
        return str(node[1]), [str(node[0])]
    return str(node), None


def describe_ast(node: Any) -> tuple[str, Iterable[Any] | None]:
    """A node is its class over one parent for each field that holds something.

    A node without fields, such as `Add`, is a leaf. So are a name, and a constant's `repr`.
    """
    if isinstance(node, _Field):
        return node
    if not isinstance(node, ast.AST):
        return str(node), None
    if isinstance(node, ast.Constant | ast.MatchSingleton):
        return type(node).__name__, [repr(node.value)]
    fields = [
        _Field(name, value if isinstance(value, list) else [value])
        for name, value in ast.iter_fields(node)
        if value is not None and value != []
    ]
    return type(node).__name__, fields if node._fields else None
