"""A Clang tree as tokens, and as source."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tt_keras.frontends.clang.vocabulary import GRAMMAR, SPELLED
from tt_keras.frontends.tree_sitter.grammar import Part
from tt_keras.trees import Tree

_INDENT = "    "
_NO_SPACE_BEFORE = frozenset(", ; ) ] [ . -> ::".split())
_NO_SPACE_AFTER = frozenset("( [ . -> ::".split())
_OPERATOR_CHARACTERS = re.compile(r"[-+*/%&|^<>=!:.#]{2}|\w{2}")


class Printed(NamedTuple):
    """A token, whether a space goes before it, and its depth in braces if it starts a line."""

    node: Tree
    spaced: bool
    level: int | None


def lay_out(function: Tree) -> Iterator[Printed]:
    """Yields the tokens of any tree. A node with the wrong number of parts gives only those."""
    # `None` marks a line end.
    stack: list[tuple[Tree, bool] | None] = [(function, False)]
    level, new_line, last = 0, False, ""
    while stack:
        if (entry := stack.pop()) is None:
            new_line = True
            continue
        node, spaced = entry
        if node.is_leaf or node.label in SPELLED:
            text = node.label
            level = max(0, level - (text == "}"))
            tight = text in _NO_SPACE_BEFORE or last in _NO_SPACE_AFTER
            # Tokens such as `-` and `-` must not run together.
            spaced = (spaced and not tight) or bool(
                _OPERATOR_CHARACTERS.match(last[-1:] + text[:1])
            )
            yield Printed(node, spaced, level if new_line else None)
            level, new_line, last = level + (text == "{"), False, text
            continue
        parts = GRAMMAR.parts(node) or [Part(n, True) for n in range(len(node.children))]
        inner: list[tuple[Tree, bool] | None] = []
        for number, (item, own_space) in enumerate(parts):
            child = node.children[item] if isinstance(item, int) else Tree(item)
            follows_loose_token = inner and inner[-1] and inner[-1][0].is_leaf and number > 1
            if (
                node.label == "COMPOUND_STMT"
                and number
                and not (follows_loose_token and child.label != "}")
            ):
                inner.append(None)
            inner.append((child, own_space if number else spaced))
        stack += ([None, *inner, None] if node.label == "DIRECTIVE" else inner)[::-1]


def lexer_tokens(function: Tree) -> list[Tree]:
    """Returns a leaf for each token, and a spelled one as its subtree."""
    return [token.node for token in lay_out(function)]


def print_source(function: Tree) -> str:
    """Prints a tree whose slots have been restored."""
    parts = []
    for node, spaced, level in lay_out(function):
        if level is not None:
            parts.append("\n" + _INDENT * level)
        elif spaced:
            parts.append(" ")
        parts.append(node.label)
    return "".join(parts)
