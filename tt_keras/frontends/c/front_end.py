"""What C and C++ give the rest of the package."""

import re
from collections.abc import Sequence

from tt_keras import files
from tt_keras.frontends.base import Document, Part
from tt_keras.frontends.c import document, rules, tokens, window
from tt_keras.frontends.c.mending.file import FileMender
from tt_keras.frontends.c.slots import Slots
from tt_keras.frontends.c.symbols import Symbols
from tt_keras.frontends.c.symbols.project import project_of
from tt_keras.frontends.c.witness import Witness
from tt_keras.frontends.interface import FrontEnd
from tt_keras.text import changes
from tt_keras.trees import Tree, Vocabulary

# The group keeps a string, whatever it holds.
_LAYOUT = re.compile(r'("(?:\\.|[^"\\\n])*")|/\*.*?(?:\*/|\Z)|//[^\r\n]*|\s+', re.DOTALL)
_INCLUDE = re.compile(r"#[ \t]*include\b.*\n")


class CFamily(FrontEnd):
    """What does not depend on the parser."""

    suffixes = document.SUFFIXES
    rules = tuple(rules.RULES)

    def essence(self, text: str) -> str:
        return _LAYOUT.sub(r"\1", text)

    def rule_for(self, change: changes.Change) -> changes.Rule:
        return rules.rule_for(change)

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

    def project(self, paths: Sequence[str], more: Sequence[files.PathLike] = ()) -> Symbols:
        return project_of(paths, more)

    def witness(self, document: Document, project: Symbols | None) -> Witness:
        return Witness(document, project)

    def reads_warnings(self, vocabulary: Vocabulary) -> bool:
        return window.reads_warnings(vocabulary)

    def is_analyzed(self, path: str) -> bool:
        return not path.lower().endswith(document.HEADER_SUFFIXES)

    def mender(self, path: str, text: str, project: Symbols) -> FileMender:
        return FileMender(path, text, project)


FRONT_END = C
