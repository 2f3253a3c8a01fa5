"""What English gives the rest of the package."""

import functools
import hashlib
import pathlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tt_keras.config import DecodingConfig
from tt_keras.frontends.base import Advice, Document, Part
from tt_keras.frontends.english import document, inflection, passes, rules
from tt_keras.frontends.english.judging import case, judge, review
from tt_keras.frontends.english.markup import editing, formats
from tt_keras.frontends.interface import Decoder, FrontEnd
from tt_keras.text.edits import Edit
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.results import Decoded

_NOT_PROSE = re.compile(
    r"(?i)(CMake(Lists|Cache)|compile_flags|conanfile|robots|.*(requirements|constraints).*)\.txt"
)


class English(FrontEnd):
    """Sentences as constituency trees."""

    suffixes = document.SUFFIXES
    is_code = False
    packages = tuple(
        """breame docutils lemminflect markdown-it-py mdit-py-plugins pygments pylatexenc
        symspellpy""".split()
    )
    rules = tuple(rules.RULES.values())
    option = "tokenized"
    _flat = False

    def read(
        self,
        text: str,
        vocabulary: Vocabulary,
        filename: str | None = None,
        tokenized: bool = False,
    ) -> Document:
        return document.read(text, vocabulary, filename, tokenized, self._flat, self.preferences)

    def is_for(self, path: str) -> bool:
        is_source = self.preferences.comments and formats.has_comments(path)
        return is_source or (super().is_for(path) and not is_build_file(path))

    @staticmethod
    def tokens(tree: Tree) -> list[str]:
        return inflection.words_of(tree)

    def propose(self, decoder: Decoder, trees: list[Tree], min_confidence: float) -> list[Decoded]:
        if decoder.config.decoding.judge:
            return decoder.decode(trees, case.MIN_DOUBT, progress=True)
        reread = functools.partial(document.reread, flat=self._flat)
        return passes.corrected(decoder, trees, min_confidence, reread)

    def comments(self, text: str, filename: str, line: int, remark: str) -> Iterator[Edit]:
        return editing.comments(text, filename, line, remark)

    def part_around(self, text: str, filename: str, start: int, end: int) -> Part | None:
        return editing.paragraph_around(text, filename, start, end)

    def gives_advice(self, settings: DecodingConfig) -> bool:
        return bool(settings.judge)

    def advise(
        self,
        decoder: Decoder,
        documents: Sequence[Sequence[tuple[Any, Decoded]]],
        min_confidence: float,
        doubtful: bool,
        fix_confidence: float,
    ) -> list[list[list[Advice]]]:
        parse = functools.partial(document.trees_of, flat=self._flat)
        return review.review(decoder, documents, min_confidence, doubtful, parse, fix_confidence)

    def digest(self, settings: DecodingConfig) -> str:
        return settings.judge and hashlib.sha256(judge.read_bytes(settings.judge)).hexdigest()


def is_build_file(path: str) -> bool:
    """Says whether a `.txt` file's name shows that it holds no prose."""
    return bool(_NOT_PROSE.fullmatch(pathlib.PurePath(path).name))


FRONT_END = English
