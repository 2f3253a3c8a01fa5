"""What English gives the rest of the package."""

import pathlib
import re
from collections.abc import Callable, Iterator, Sequence

from tt_keras.frontends.base import Document, Part
from tt_keras.frontends.english import document, inflection
from tt_keras.frontends.english.markup import editing, formats
from tt_keras.frontends.interface import FrontEnd
from tt_keras.text.edits import Edit
from tt_keras.trees import Tree, Vocabulary

_NOT_PROSE = re.compile(
    r"(?i)(CMake(Lists|Cache)|compile_flags|conanfile|robots|.*(requirements|constraints).*)\.txt"
)


class English(FrontEnd):
    """Sentences as constituency trees."""

    suffixes = formats.SUFFIXES
    is_code = False
    packages = tuple(
        """breame docutils lemminflect markdown-it-py mdit-py-plugins pygments pylatexenc
        symspellpy tree-sitter tree-sitter-javascript tree-sitter-python""".split()
    )
    option = "tokenized"
    is_flat = False

    def read(
        self,
        text: str,
        vocabulary: Vocabulary,
        filename: str | None = None,
        tokenized: bool = False,
        skips: Callable[[Sequence[str]], bool] | None = None,
    ) -> Document:
        return document.read(text, filename, tokenized, self.is_flat, self.reads_comments, skips)

    def is_for(self, path: str) -> bool:
        is_source = self.reads_comments and formats.has_comments(path)
        return is_source or (super().is_for(path) and not is_build_file(path))

    @staticmethod
    def tokens(tree: Tree) -> list[str]:
        return inflection.words_of(tree)

    def comments(self, text: str, filename: str, line: int, remark: str) -> Iterator[Edit]:
        return editing.comments(text, filename, line, remark)

    def part_around(self, text: str, filename: str, start: int, end: int) -> Part | None:
        return editing.paragraph_around(text, filename, start, end)


def is_build_file(path: str) -> bool:
    """Says whether a `.txt` file's name shows that it holds no prose."""
    return bool(_NOT_PROSE.fullmatch(pathlib.PurePath(path).name))


FRONT_END = English
