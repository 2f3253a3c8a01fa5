"""Adds an `#include` where a maintainer would."""

import re

from tt_keras.frontends.base import Note
from tt_keras.frontends.c import library
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines

_DIRECTIVE = re.compile(r"[ \t\ufeff]*#[ \t]*(\w+)[ \t]*(\S?)")
_COMMENTS = re.compile(r"(?:\s*(?:/\*.*?\*/|//[^\r\n]*))*", re.DOTALL)


def header_of(note: Note) -> str:
    """Returns the header that a note of the kind `include` asks for."""
    return note.message.rpartition("<")[2].removesuffix(">")


def is_needed(text: str, header: str) -> bool:
    """A file that calls a header's functions already gets it through another header."""
    called = re.findall(r"(?<![\w.>])(\w+)\(", text)
    return header not in map(library.HEADERS.get, called)


def adding(text: str, lines: Lines, header: str, before: int) -> Edit:
    """Returns the edit that includes a standard header, above a line.

    It follows the last standard header outside any `#if`, or else the last other one, or else the
    comments and defines at the top, which may select the library's features.
    """
    opening = _COMMENTS.match(text)
    places = {"": lines.number(opening.end()) if opening and opening[0] else 0}
    open_ifs: list[dict[str, int]] = []
    for number in range(1, before):
        if not (found := _DIRECTIVE.match(lines.text(number))):
            continue
        if found[1].startswith("if"):
            open_ifs.append(dict(places))
        elif found[1] == "endif" and open_ifs:
            outside = open_ifs.pop()
            places = outside | ({"": number} if places != outside else {})
        elif found[1] == "include" and "/*" not in lines.text(number).rpartition("*/")[2]:
            places[found[2]] = number
        elif (
            found[1] == "define"
            and found[2] == "_"
            and not lines.text(number).rstrip().endswith("\\")
        ):
            places[""] = number
    after = places.get("<") or max(places.values())
    start, end = lines.start(min(after + 1, before)), lines.line_end(0)
    return Edit(start, start, f"#include <{header}>{end}")
