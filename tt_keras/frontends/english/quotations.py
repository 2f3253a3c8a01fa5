"""Finds the words between quotation marks."""

from collections.abc import Sequence

from tt_keras.frontends.english.tokens import Token

_CLOSER = {'"': '"', "'": "'", "\u00ab": "\u00bb"}


def quoted(text: str, tokens: Sequence[Token]) -> set[Token]:
    """Returns a paragraph's tokens that follow an opening mark, up to and with the closing one.

    A double mark that stays open quotes the rest. A single one is then an apostrophe.
    """
    found: set[Token] = set()
    opened: dict[str, int] = {}
    for number, (mark, start, end) in enumerate(tokens):
        before, after = text[max(0, start - 1) : start], text[end : end + 1]
        if mark in opened and not after.isalnum():
            found.update(tokens[opened.pop(mark) + 1 : number + 1])
        elif mark in _CLOSER and not before.isalnum() and (after.strip() or mark == "\u00ab"):
            opened.setdefault(_CLOSER[mark], number)
    for mark in opened.keys() - {"'"}:
        found.update(tokens[opened[mark] + 1 :])
    return found
