"""Lines and columns, whichever line ends a text has."""

import bisect
import functools
import re

LINE_END = re.compile(r"\r\n?|\n")
_INDENT = re.compile(r"[ \t]*")


class Lines:
    """Answers questions about the character offsets of one text."""

    def __init__(self, text: str) -> None:
        self._text = text

    @functools.cached_property
    def _starts(self) -> list[int]:
        return [0, *map(re.Match.end, LINE_END.finditer(self._text))]

    def number(self, offset: int) -> int:
        """Returns the line, counted from 1."""
        return bisect.bisect_right(self._starts, offset)

    def column(self, offset: int) -> int:
        """Returns the column in characters, counted from 1."""
        return offset - self._starts[self.number(offset) - 1] + 1

    def start(self, number: int) -> int:
        """Returns where a line starts. Past the last line, that is the end of the text."""
        return self._starts[number - 1] if number <= len(self._starts) else len(self._text)

    def text(self, number: int) -> str:
        """Returns a line, with its end."""
        return self._text[self.start(number) : self.start(number + 1)]

    def indent(self, offset: int) -> str:
        """Returns the white space that the line starts with."""
        match = _INDENT.match(self._text, self._starts[self.number(offset) - 1])
        return match[0] if match else ""

    def line_end(self, offset: int) -> str:
        """Returns how this line ends, or else how the first one does."""
        match = LINE_END.search(self._text, offset) or LINE_END.search(self._text)
        return match[0] if match else "\n"
