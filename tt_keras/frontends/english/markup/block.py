"""A stretch of prose, in any format."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tt_keras.frontends.english.tokens import Token

Kind = Literal["paragraph", "item", "heading", "cell", "comment"]


class Block(NamedTuple):
    """A paragraph or the like.

    Attributes:
        tokens: Its tokens.
        kind: What it is. Only a paragraph is expected to be in whole sentences.
        rules: For a heading, where each line that must be as long as it ends.
        room: How much longer the heading can get before those lines must grow.
    """

    tokens: Sequence[Token]
    kind: Kind = "paragraph"
    rules: Sequence[int] = ()
    room: int = 0
