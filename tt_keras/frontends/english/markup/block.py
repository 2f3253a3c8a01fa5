"""A stretch of prose, in any format."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from tt_keras.frontends.english.tokens import Token

Kind = Literal["paragraph", "item", "heading", "cell", "comment"]
# An `anchor` is a heading whose words are its address. It is `linked` if its document uses that.
Role = Literal["", "anchor", "linked", "quotation"]


class Source(NamedTuple):
    """Where a block is written, and what returns all but the prose of such a text."""

    start: int
    end: int
    markup_of: Callable[[str], object]


class Block(NamedTuple):
    """A paragraph or the like.

    Attributes:
        tokens: Its tokens.
        kind: What it is. Only a paragraph is expected to be in whole sentences.
        role: What else depends on its exact words.
        source: If given, an edit must leave its markup as it is.
        rules: For a heading, where each line that must be as long as it ends.
        room: How much longer the heading can get before those lines must grow.
    """

    tokens: Sequence[Token]
    kind: Kind = "paragraph"
    role: Role = ""
    source: Source | None = None
    rules: Sequence[int] = ()
    room: int = 0
