"""C as a flat list of lexemes, for the code that the grammar cannot read.

Texts here have one character for each byte, so that offsets are those of tree-sitter's nodes.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras.frontends.c import syntax

COMMENT = r"/\*.*?(?:\*/|\Z)|//(?:\\\r?\n|[^\n])*"
LITERAL = r""""(?:\\\r\n|\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
DIRECTIVE = rf"\#(?:\\\r?\n|{COMMENT}|{LITERAL}|[^\r\n])*+"
_LEXEME = re.compile(
    rf"{COMMENT}|\\\r?\n|({DIRECTIVE}|(?:L|u8?|U)?(?:{LITERAL})|\.?\d(?:[eEpP][-+]|[\w.])*"
    r"|[\w$\x80-\xff]+|\.\.\.|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S)",
    re.DOTALL | re.ASCII,
)
_WORD = re.compile(r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
_LIKE_A_MACRO = re.compile(r"[A-Z][A-Z0-9_]+|_\w+|[A-Z][A-Z0-9]+_\w+")
_CACHED_WORDS = 4096
_CLOSES = {")": "(", "]": "[", "}": "{"}

TAGS = frozenset("struct union enum".split())
TYPES = TAGS | set("void char short int long float double signed unsigned _Bool bool".split())
SPECIFIERS = TYPES | set(
    """const volatile restrict static extern register auto inline typedef _Thread_local _Atomic
    _Noreturn""".split()
)
STATEMENTS = frozenset(
    "if else while do for switch case default goto break continue return".split()
)
KEYWORDS = (syntax.KEYWORDS - syntax.CPP_KEYWORDS - {"defined"}) | SPECIFIERS


class Lexeme(NamedTuple):
    """A token, or a whole directive."""

    text: str
    start: int
    end: int


def lex(text: str, start: int, end: int) -> list[Lexeme]:
    """Splits a part of a text, and leaves out its comments."""
    return [Lexeme(m[1], *m.span()) for m in _LEXEME.finditer(text, start, end) if m[1]]


@functools.lru_cache(_CACHED_WORDS)
def is_word(token: str) -> bool:
    """Says whether a token is an identifier or a keyword."""
    return bool(_WORD.fullmatch(token))


@functools.lru_cache(_CACHED_WORDS)
def is_name(token: str) -> bool:
    """Says whether a token is an identifier."""
    return token not in KEYWORDS and is_word(token)


@functools.lru_cache(_CACHED_WORDS)
def is_macro(token: str) -> bool:
    """Says whether a name is spelled as macros usually are."""
    return token not in KEYWORDS and bool(_LIKE_A_MACRO.fullmatch(token))


class Code:
    """Lexemes without directives. `code[i]` is one's text, and is empty beyond either end.

    Attributes:
        text: The text that they come from.
        lexemes: The lexemes.
    """

    def __init__(self, text: str, lexemes: Sequence[Lexeme]) -> None:
        self.text, self.lexemes = text, lexemes
        self._texts = {index: lexeme.text for index, lexeme in enumerate(lexemes)}
        self._partners: dict[int, int] = {}
        opened: list[int] = []
        for index, lexeme in enumerate(lexemes):
            if lexeme.text in ("(", "[", "{"):
                opened.append(index)
            elif opened and _CLOSES.get(lexeme.text) == lexemes[opened[-1]].text:
                self._partners[opened.pop()] = index

    def __len__(self) -> int:
        return len(self.lexemes)

    def __getitem__(self, index: int) -> str:
        return self._texts.get(index, "")

    def after(self, index: int) -> int:
        """Steps over one lexeme, or over all that it opens."""
        return self._partners.get(index, index) + 1

    def after_call(self, index: int) -> int:
        """Steps over a name, and over its arguments if it has any."""
        return self.after(index + 1) if self[index + 1] == "(" else index + 1

    def outermost(self, start: int, end: int) -> Iterator[int]:
        """Yields the indices in a range, apart from those inside its brackets."""
        while start < end:
            yield start
            start = self.after(start)

    def arguments(self, bracket: int) -> list[tuple[int, int]]:
        """Returns the ranges between the commas in a pair of brackets."""
        end = self.after(bracket) - 1
        commas = [i for i in self.outermost(bracket + 1, end) if self[i] == ","]
        return [(a + 1, b) for a, b in zip([bracket, *commas], [*commas, end], strict=True)]

    def gap(self, index: int) -> str:
        """Returns the text between a lexeme and the one before it."""
        if not 0 < index < len(self.lexemes):
            return ""
        return self.text[self.lexemes[index - 1].end : self.lexemes[index].start]

    def starts_line(self, index: int) -> bool:
        """Says whether a line ends before a lexeme."""
        return "\n" in self.gap(index)

    def indent(self, index: int) -> int:
        """Returns the column, from 0, of a lexeme that starts a line."""
        return len(self.gap(index).rpartition("\n")[2].expandtabs())
