"""What English gives the rest of the package."""

import functools
import pathlib
import re

from tt_keras.frontends.base import Document
from tt_keras.frontends.english import document, inflection, passes
from tt_keras.frontends.interface import Decoder, FrontEnd
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.results import Decoded

_NOT_PROSE = re.compile(
    r"(?i)(CMake(Lists|Cache)|compile_flags|conanfile|robots|.*(requirements|constraints).*)\.txt"
)


class English(FrontEnd):
    """Sentences as constituency trees."""

    suffixes = document.SUFFIXES
    is_code = False
    packages = ("markdown-it-py", "lemminflect", "symspellpy")
    option = "tokenized"
    _flat = False

    def read(
        self,
        text: str,
        vocabulary: Vocabulary,
        filename: str | None = None,
        tokenized: bool = False,
    ) -> Document:
        return document.read(text, vocabulary, filename, tokenized, self._flat)

    def is_for(self, path: str) -> bool:
        return super().is_for(path) and not is_build_file(path)

    @staticmethod
    def tokens(tree: Tree) -> list[str]:
        return inflection.words_of(tree)

    def propose(self, decoder: Decoder, trees: list[Tree], min_confidence: float) -> list[Decoded]:
        reread = functools.partial(document.reread, flat=self._flat)
        return passes.corrected(decoder, trees, min_confidence, reread)


def is_build_file(path: str) -> bool:
    """Says whether a `.txt` file's name shows that it holds no prose."""
    return bool(_NOT_PROSE.fullmatch(pathlib.PurePath(path).name))


FRONT_END = English
