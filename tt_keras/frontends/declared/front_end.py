"""What a declared language gives the rest of the package."""

import functools
from collections.abc import Iterator

from tt_keras.config import DataConfig
from tt_keras.frontends.base import Document
from tt_keras.frontends.declared import broken, document, language
from tt_keras.frontends.declared.file import File
from tt_keras.frontends.declared.slots import Slots
from tt_keras.frontends.interface import FrontEnd, without_spaces
from tt_keras.trees import Tree, Vocabulary


class Declared(FrontEnd):
    """The language that a config's `data` section declares, such as Python."""

    def __init__(self, data: DataConfig, reads_comments: bool = False) -> None:
        super().__init__(data, reads_comments)
        self._language = language.of(data)
        self.suffixes = self._language.suffixes
        self.packages = ("tree-sitter", f"tree-sitter-{data.grammar}")
        self.slots = functools.partial(Slots, self._language.fixed)

    def read(self, text: str, vocabulary: Vocabulary, filename: str | None = None) -> Document:
        return document.read(self._language, text, vocabulary, self.data.max_nodes)

    def may_become(self, old: Tree, new: Tree) -> bool:
        return self._language.may_become(old, new)

    def syntax_fixes(self, old: str, new: str) -> Iterator[tuple[Tree, Tree]]:
        if (before := File(self._language, old)).root.has_error:
            after = File(self._language, new)
            for unit in broken.stretches(before, lambda _: True):
                if repaired := unit.repaired_in(after):
                    yield unit.raw, repaired

    def essence(self, text: str) -> str:
        return without_spaces(self._language.without_comments(text))


FRONT_END = Declared
