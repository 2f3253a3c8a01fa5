"""What the paper's front end for C and C++ gives the rest of the package."""

from collections.abc import Sequence

from tt_keras.frontends.base import Document
from tt_keras.frontends.c.front_end import CFamily
from tt_keras.frontends.clang import document, printing
from tt_keras.system.build import Build
from tt_keras.trees import Tree, Vocabulary


class Clang(CFamily):
    """C and C++ through libclang, which reads their headers."""

    option = "build"

    def read(
        self,
        text: str,
        vocabulary: Vocabulary,
        filename: str | None = None,
        build: Build | None = None,
    ) -> Document:
        return document.read(text, filename, build)

    @staticmethod
    def tokens(tree: Tree) -> Sequence[object]:
        return printing.lexer_tokens(tree)


FRONT_END = Clang
