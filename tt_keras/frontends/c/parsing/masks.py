"""What the parser is shown in the place of text that it cannot read.

A mask is as long as the text under it, so every node keeps its place in the file.
"""

import enum
from collections.abc import Iterable
from typing import NamedTuple

from tt_keras.frontends.c.parsing.lexing import Code


class Kind(enum.Enum):
    """How a mask changes the tree."""

    BLANK = "The text is in no token."
    LEAF = "The text is one token, such as a type or an operator, in which nothing happens."
    CODE = "The text is one token, although it may use variables or hold statements."
    END = "A white-space character stands for a semicolon, which is in no token."


class Mask(NamedTuple):
    """A range of bytes, and how it is shown."""

    start: int
    end: int
    kind: Kind

    @property
    def hides(self) -> bool:
        """Whether the tree says less than the text."""
        return self.kind in (Kind.BLANK, Kind.CODE)

    @property
    def shown(self) -> bytes:
        """What the parser reads."""
        return {Kind.BLANK: b" ", Kind.END: b";"}.get(self.kind, b"_") * (self.end - self.start)


def over(code: Code, start: int, end: int, kind: Kind) -> Mask:
    """Masks a range of lexemes."""
    return Mask(code.lexemes[start].start, code.lexemes[end - 1].end, kind)


def outermost(masks: Iterable[Mask]) -> list[Mask]:
    """Sorts masks, and merges each into any that covers its start."""
    kept: list[Mask] = []
    for mask in sorted(masks, key=lambda mask: (mask.start, -mask.end)):
        if not kept or mask.start >= kept[-1].end:
            kept.append(mask)
        elif mask.hides and kept[-1].kind is Kind.LEAF:
            kept[-1] = kept[-1]._replace(kind=Kind.CODE)
    return kept
