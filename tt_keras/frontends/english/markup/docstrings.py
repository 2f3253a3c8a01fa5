"""Tells Python's docstrings from its other strings, through tree-sitter."""

import re

import tree_sitter
import tree_sitter_python

_LANGUAGE = tree_sitter.Language(tree_sitter_python.language())
# Nothing can use the value of a string that is a statement by itself.
_STATEMENTS = tree_sitter.Query(_LANGUAGE, "(expression_statement . (string) @string .)")
_OPENER = re.compile(rb"""[rRuU]?("{3}|'{3})""")


def starts(text: str) -> set[int]:
    """Returns where the three quotes that open each docstring stand."""
    # One byte for each character, so that offsets agree.
    code = re.sub(r"[^\0-\x7f]", "x", text).encode()
    root = tree_sitter.Parser(_LANGUAGE).parse(code).root_node
    strings = tree_sitter.QueryCursor(_STATEMENTS).captures(root).get("string", [])
    return {found.start(1) for x in strings if (found := _OPENER.match(code, x.start_byte))}
