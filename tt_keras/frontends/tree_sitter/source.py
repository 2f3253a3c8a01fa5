"""A text as tree-sitter reads it, and the way from its nodes back to characters."""

import re

import numpy as np
import tree_sitter

from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.text.lines import Lines
from tt_keras.text.splicing import Span

# A smaller definition is converted even if it is past the limit, since its file learns from it.
_NAMES_OF_A_GIANT = 20_000
_NAMES = ("identifier", "number_literal", "integer")


def as_parsed(text: str) -> bytes:
    """The grammars know no lone carriage return, so a line feed takes its place."""
    return re.sub(r"\r(?!\n)", "\n", text).encode(errors="surrogatepass")


def first_error(node: tree_sitter.Node) -> tree_sitter.Node:
    """Finds the innermost node of the first syntax error."""
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node


def outweighs(node: tree_sitter.Node, max_nodes: int) -> bool:
    """Says quickly whether a definition is far past a limit. Each of its names would be a node."""
    most = max(max_nodes, _NAMES_OF_A_GIANT)
    if node.descendant_count <= most:
        return False
    cursor, names = node.walk(), 0
    for _ in range(node.descendant_count - 1):
        if not cursor.goto_first_child():
            while not cursor.goto_next_sibling() and cursor.goto_parent():
                pass
        names += cursor.node is not None and cursor.node.type.endswith(_NAMES)
        if names > most:
            return True
    return False


class Source:
    """A file's text.

    Attributes:
        text: The text.
        lines: Its lines.
        data: The bytes to parse.
    """

    def __init__(self, text: str) -> None:
        self.text, self.lines, self.data = text, Lines(text), as_parsed(text)
        # The bytes that continue a character, which is all that the two kinds of offset differ by.
        self._continuations = np.flatnonzero(np.frombuffer(self.data, np.uint8) & 0xC0 == 0x80)

    def offset(self, byte: int) -> int:
        """Turns an offset in bytes into one in characters."""
        return byte - int(self._continuations.searchsorted(byte))

    def line(self, node: tree_sitter.Node) -> int:
        """Returns a node's first line."""
        return self.lines.number(self.offset(node.start_byte))

    def span(self, token: tree_sitter.Node) -> Span:
        """Returns where a token is, without the white space at its ends."""
        start, text = self.offset(token.start_byte), text_of(token)
        return Span(start + len(text) - len(text.lstrip()), start + len(text.rstrip()))
