r"""The lexical level of bracket notation: tokens and escapes.

In a label, `\(`, `\)` and `\\` stand for the character itself; `\s`, `\t`, `\n` and `\r` for a
space, tab, line feed and carriage return; and `\e` for nothing, which spells the empty label.
Before any other character a backslash is an ordinary character, so `1\/2` reads and prints as is.
"""

import functools
import re

TOKEN = re.compile(r"[()]|(?:[^ \t\n\r()\\]+|\\[()\\]?)+")

_MEANINGS = {"(": "(", ")": ")", "\\": "\\", "s": " ", "t": "\t", "n": "\n", "r": "\r", "e": ""}
_SPELLINGS = {meaning: "\\" + letter for letter, meaning in _MEANINGS.items()}
_ESCAPE = re.compile(r"\\([()\\stnre])")
_NEEDS_ESCAPE = re.compile(r"[() \t\n\r]|\\(?=[()\\stnre \t\n\r]|\Z)|\A\Z")


@functools.lru_cache(maxsize=65536)
def escape(label: str) -> str:
    """Spells a label as one token."""
    return _NEEDS_ESCAPE.sub(lambda match: _SPELLINGS[match[0]], label)


def unescape(token: str) -> str:
    """Reads the label that a token spells."""
    return _ESCAPE.sub(lambda match: _MEANINGS[match[1]], token) if "\\" in token else token
