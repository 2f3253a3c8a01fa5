"""What an editor needs of each format: a place for a comment, and the paragraph around a change."""

import re
from collections.abc import Iterator

from tt_keras.frontends.base import Part
from tt_keras.frontends.english.markup import formats
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines

_BLANK_LINE = re.compile(r"\n[ \t]*\r?\n")
_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~|\$\$|---\s*$)")


def comments(text: str, filename: str, line: int, remark: str) -> Iterator[Edit]:
    """Yields an insertion that attaches a remark to a line, if the format has comments."""
    lines, suffix = Lines(text), formats.suffix_of(filename)
    # Spaces or a backslash at the end of a line may be a line break.
    end = lines.start(line) + len(lines.text(line).rstrip().rstrip("\\"))
    if suffix == ".rst":
        while line > 1 and lines.text(line - 1).strip():
            line -= 1
        start = lines.start(line)
        yield Edit(start, start, f"{lines.indent(start)}.. {remark}{lines.line_end(start) * 2}")
    elif suffix == ".tex":
        end = lines.start(line) + len(lines.text(line).rstrip())
        yield Edit(end, end, f" % {remark}")
    elif suffix in (".md", ".markdown"):
        yield Edit(end, end, f" <!-- {remark} -->")


def paragraph_around(text: str, filename: str, start: int, end: int) -> Part | None:
    """Returns the lines between two blank ones, unless they may be code or settings."""
    if formats.suffix_of(filename) not in formats.SUFFIXES - {".tex"}:
        return None
    first = max((match.end() for match in _BLANK_LINE.finditer(text, 0, start)), default=0)
    last = match.start() + 1 if (match := _BLANK_LINE.search(text, end)) else len(text)
    is_code = len(_FENCE.findall(text, 0, first)) % 2 or _FENCE.search(text, first, last)
    return None if is_code or text[first : first + 1].isspace() else Part(first, last)
