"""Finds where the JavaScript in MDX ends. As in MDX itself, that is where it first parses."""

import itertools
import re
from collections.abc import Callable

import tree_sitter
import tree_sitter_javascript

from tt_keras.errors import InputError
from tt_keras.text.lines import Lines

_LANGUAGE = tree_sitter.Language(tree_sitter_javascript.language())
_BRACE = re.compile(r"\}")
_BLANK_LINE = re.compile(r"(?=(?:\r\n|\r(?!\n)|\n)[ \t]*[\r\n])|\Z")
# JavaScript takes these for white space, but the grammar does not.
_SPACES = str.maketrans("\r\u00a0", "\n ")
_MAX_TRIES = 1000


def expression_end(text: str, start: int) -> int:
    """Returns the end of the braces that open at `start`, or raises `InputError`."""
    return _end(text, start, _BRACE, lambda code: f"<a>{code}</a>")


def statements_end(text: str, start: int) -> int:
    """The same for the `import` or `export` there, which a blank line ends."""
    return _end(text, start, _BLANK_LINE, lambda code: code)


def _end(text: str, start: int, ends: re.Pattern[str], as_program: Callable[[str], str]) -> int:
    parser = tree_sitter.Parser(_LANGUAGE)
    for end in itertools.islice(ends.finditer(text, start), _MAX_TRIES):
        program = as_program(text[start : end.end()].translate(_SPACES)).encode(errors="replace")
        if not parser.parse(program).root_node.has_error:
            return end.end()
    raise InputError(f"the JavaScript in line {Lines(text).number(start)} does not parse")
