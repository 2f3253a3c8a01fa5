"""What a declared language gives the rest of the package."""

import functools

from tt_keras.config import DataConfig
from tt_keras.frontends.base import Document, Preferences
from tt_keras.frontends.declared import document, language
from tt_keras.frontends.declared.slots import Slots
from tt_keras.frontends.interface import FrontEnd, without_spaces
from tt_keras.trees import Vocabulary


class Declared(FrontEnd):
    """The language that a config's `data` section declares, such as Python."""

    def __init__(self, data: DataConfig, preferences: Preferences | None = None) -> None:
        super().__init__(data, preferences)
        self._language = language.of(data)
        self.suffixes = self._language.suffixes
        self.packages = ("tree-sitter", f"tree-sitter-{data.grammar}")
        self.slots = functools.partial(Slots, self._language.fixed)

    def read(self, text: str, vocabulary: Vocabulary, filename: str | None = None) -> Document:
        return document.read(self._language, text, vocabulary, filename, self.data.max_nodes)

    def essence(self, text: str) -> str:
        return without_spaces(self._language.without_comments(text))


FRONT_END = Declared
