"""Splits prose into tokens and sentences, in the manner of the CoNLL-2014 data.

Hyphenated words stay whole, and clitics stand apart: `well-known`, `do n't`, `dog 's`.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# What a model sees in the place of code, a link or the like. No edit may touch it.
OPAQUE = "<opaque>"
CLITICS = frozenset("n't 's 'm 're 've 'll 'd".split())

_ESCAPED = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_SPELLINGS = _ESCAPED | {"``": '"', "''": '"', "`": "'", "\u2026": "..."}
_STRAIGHT = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u201e\u2011", "'''\"\"\"-")
_TITLES = "Mr Mrs Ms Dr Prof St Mt Jr Sr Gen Col Lt Sgt Rev Gov Sen Rep Fig Figs Eq No vs cf approx"
_ABBREVIATIONS = "etc al Inc Ltd Co Corp Jan Feb Aug Sept Oct Nov Dec"
_LETTERS = r"(?:[^\W_]|[\u0300-\u036f\u00ad])+"
_TOKEN = re.compile(
    rf"""(?:[A-Za-z]\.){{2,}}
    | (?:{"|".join(_TITLES.replace(" No ", " ").split())}|[A-HJ-Z])\.(?=\s+\S) | No\.(?=\s*\d)
    | (?:{"|".join(_ABBREVIATIONS.split())})\.(?=\s*[,;:)]|\s+[a-z\d])
    | {_LETTERS}(?:(?:[-'&/]|(?<=\d)[.,:](?=\d)){_LETTERS})*(?:[\u00b0\u2122\u00ae]\w*)?
    | '(?:s|m|re|ve|ll|d)\b | \.{{2,}} | -{{2,}} | \S""",
    re.VERBOSE,
)
_CLITIC = re.compile(r"(?<=\w)(?:n't|'(?:s|m|re|ve|ll|d))$|(?<=^can)not$", re.IGNORECASE)
_CLOSERS = frozenset("\"')]}")


class Token(NamedTuple):
    """A token in its `normal_form`, and where it stands in the text, in characters."""

    text: str
    start: int
    end: int


def normal_form(token: str) -> str:
    """Gives quotes, brackets and accents one spelling, whichever corpus or editor they are from."""
    return unicodedata.normalize("NFC", _SPELLINGS.get(token, token).translate(_STRAIGHT))


def tokenize(text: str, offset: int = 0) -> list[Token]:
    """Returns a text's tokens. Emoji and other pictures are none: they count as white space."""
    tokens = []
    for match in _TOKEN.finditer(text.translate(_STRAIGHT)):
        word, start = match[0], offset + match.start()
        if len(word) == 1 and unicodedata.category(word) in ("So", "Sk", "Cf", "Mn", "Me", "Cc"):
            continue
        cut = clitic.start() if (clitic := _CLITIC.search(word)) else 0
        for first, last in [(0, cut), (cut, len(word))][not cut :]:
            tokens.append(Token(normal_form(word[first:last]), start + first, start + last))
    return tokens


def words(text: str) -> list[str]:
    """Returns only the tokens' texts."""
    return [token.text for token in tokenize(text)]


def sentences(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Cuts a paragraph after each full stop, question mark or exclamation mark that ends one."""
    start, ending = 0, ""
    for number, token in enumerate(tokens):
        attached = number > 0 and tokens[number - 1].end == token.start
        # After a quoted question or an ellipsis, a sentence often goes on in lower case.
        goes_on = token.text[0] in ",;:" or (ending != "." and token.text[0].islower())
        if ending and not attached and not goes_on:
            yield tokens[start:number]
            start = number
        if token.text in (".", "?", "!", "..."):
            ending = token.text
        elif not (attached and token.text in _CLOSERS):
            ending = ""
    if start < len(tokens):
        yield tokens[start:]
