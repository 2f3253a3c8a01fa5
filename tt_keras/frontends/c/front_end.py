"""The front end for C and C++."""

import re
from collections.abc import Sequence

from tt_keras.frontends.base import Document, Part
from tt_keras.frontends.c import document, tokens
from tt_keras.frontends.c.slots import Slots
from tt_keras.frontends.interface import FrontEnd
from tt_keras.trees import Tree, Vocabulary

# The group keeps a string, whatever it holds.
_LAYOUT = re.compile(r'("(?:\\.|[^"\\\n])*")|/\*.*?(?:\*/|\Z)|//[^\r\n]*|\s+', re.DOTALL)
_INCLUDE = re.compile(r"#[ \t]*include\b.*\n")


class CFamily(FrontEnd):
    """What does not depend on the parser."""

    suffixes = document.SUFFIXES

    def essence(self, text: str) -> str:
        return _LAYOUT.sub(r"\1", text)

    def part_around(self, text: str, filename: str, start: int, end: int) -> Part | None:
        """By custom, only a definition at the top closes in the first column."""
        before, after = text.rfind("\n}", 0, start), text.find("\n}", max(0, end - 2))
        first = text.find("\n", before + 1, start) + 1 if before >= 0 else 0
        if after < 0 or (before >= 0 and not first):
            return None
        last = text.find("\n", after + 1) + 1 or len(text)
        return Part(first, last, "".join(_INCLUDE.findall(text, 0, first))) if end <= last else None


class C(CFamily):
    """C and C++ on tree-sitter, which needs no headers."""

    packages = ("tree-sitter", "tree-sitter-c", "tree-sitter-cpp")
    slots = Slots

    def read(self, text: str, vocabulary: Vocabulary, filename: str | None = None) -> Document:
        return document.read(text, vocabulary, filename, self.data.max_nodes)

    @staticmethod
    def tokens(tree: Tree) -> Sequence[object]:
        return tokens.lexer_tokens(tree)


FRONT_END = C
