"""The text in a function's body that its tree does not show, which a repair must leave alone."""

import bisect
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c.parsing import lexing
from tt_keras.frontends.c.parsing.conditionals import DEPTH, role
from tt_keras.frontends.c.parsing.masks import Kind, Mask
from tt_keras.frontends.tree_sitter.source import Source
from tt_keras.text.splicing import Span, Token
from tt_keras.trees import NO_NODE

_COMMENT = re.compile(rf"({lexing.LITERAL})|{lexing.COMMENT}", re.DOTALL)
_ENDS_DECLARATOR = frozenset(";,=)[")


class Piece(NamedTuple):
    """A stretch of hidden text.

    Attributes:
        text: The text.
        span: Where it is.
        token: The number of the token that it is, or else of the next one.
        is_token: Whether it is a leaf of the tree.
    """

    text: str
    span: Span
    token: int
    is_token: bool


def pieces(source: Source, masks: Sequence[Mask], spans: Sequence[Span]) -> list[Piece]:
    """Finds the hidden text among the tokens at `spans`."""
    found = []
    for mask in (mask for mask in masks if mask.hides):
        span = Span(source.offset(mask.start), source.offset(mask.end))
        token = bisect.bisect_left(spans, span.start, key=lambda other: other.start)
        found.append(Piece(source.text[span.start : span.end], span, token, mask.kind is Kind.CODE))
    return found


def text_of(hidden: Sequence[Piece]) -> str:
    """Joins pieces, each on a line of its own and without its comments."""
    return "\n".join(_COMMENT.sub(lambda m: m[1] or " ", piece.text).strip() for piece in hidden)


def widened(spans: Sequence[Span], words: Sequence[str], hidden: Sequence[Piece]) -> list[Span]:
    """Joins hidden text to the token that it belongs with, so that new code goes around both."""
    wide = list(spans)
    for piece in hidden:
        before, after = piece.token - 1, piece.token
        if piece.is_token or (piece.text[0] == "#" and not _ends_branch(piece)):
            continue
        if piece.text[0] == "#" or words[after] in _ENDS_DECLARATOR:
            wide[before] = Span(wide[before].start, piece.span.end)
        else:
            wide[after] = Span(min(wide[after].start, piece.span.start), wide[after].end)
    return wide


def _ends_branch(piece: Piece) -> bool:
    return role(piece.text) in ("el", "endif")


def check(
    words: Sequence[str], old: Sequence[Piece], tokens: Sequence[Token], new: Sequence[Piece]
) -> None:
    """Makes sure that a repair keeps all hidden text, and keeps it with the code that it is for.

    Args:
        words: The tokens before the repair.
        old: The pieces among them.
        tokens: The tokens after the repair.
        new: The pieces among those.

    Raises:
        Rejected: It does not.
    """
    if [piece.text.split() for piece in old] != [piece.text.split() for piece in new]:
        raise Rejected("it changes code that a macro or a directive hides")
    new_words = [token.text for token in tokens]
    old_depths, new_depths = (
        [0, *itertools.accumulate(DEPTH.get(word, 0) for word in side)]
        for side in (words, new_words)
    )
    for was, now in zip(old, new, strict=True):
        if was.is_token:
            continue
        keeps_left = tokens[now.token - 1].origin == was.token - 1
        keeps_right = tokens[now.token].origin == was.token
        if was.text[0] != "#":
            is_kept = keeps_left if words[was.token] in _ENDS_DECLARATOR else keeps_right
        else:
            is_free = _is_boundary(words, was.token) and _is_boundary(new_words, now.token)
            is_kept = (
                (is_free or (keeps_left and keeps_right))
                and old_depths[was.token] == new_depths[now.token]
                and not _crosses(tokens, was.token, now.token)
            )
        if not is_kept:
            raise Rejected("it parts a macro or a directive from the code that it is for")


def _crosses(tokens: Sequence[Token], old_place: int, new_place: int) -> bool:
    """Says whether a token has moved from one side of a place to the other. A copy has not."""
    before, after = ({t.origin for t in side} for side in (tokens[:new_place], tokens[new_place:]))
    return any(origin >= old_place for origin in before - after) or any(
        NO_NODE < origin < old_place for origin in after - before
    )


def _is_boundary(words: Sequence[str], token: int) -> bool:
    return words[token - 1] in (";", "{", "}") and words[token] != "else"
