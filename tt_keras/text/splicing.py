"""Turns a corrected list of tokens into edits that leave the rest of the text as it is.

A gap is the text between two tokens: white space and comments. Tokens that stay in order are
anchors. Between two anchors the old gaps are reused wherever they fit, so comments survive.
"""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.text.edits import Edit
from tt_keras.text.lines import LINE_END
from tt_keras.trees import NO_NODE


class Span(NamedTuple):
    """Where a token is, in characters."""

    start: int
    end: int


class Token(NamedTuple):
    """A token of the corrected text.

    Attributes:
        text: The token.
        origin: The number of the old token that it is, or `NO_NODE`.
        spaced: Whether new code has a space before it.
        indent: The indentation of the line that it starts in new code, or None if it starts none.
        shift: The old and the new indentation of the statement around it.
    """

    text: str
    origin: int
    spaced: bool
    indent: str | None
    shift: tuple[str, str]


def shifted(line: str, shift: tuple[str, str]) -> str:
    """Changes a line's indentation from `shift[0]` to `shift[1]`."""
    return shift[1] + line.removeprefix(shift[0]) if line.startswith(shift[0]) else line


def splice(text: str, spans: Sequence[Span], tokens: Sequence[Token], line_end: str) -> list[Edit]:
    """Returns the edits that turn the tokens at `spans` into `tokens`.

    Both lists must start with the same token, and end with the same token.
    """
    gaps = _Gaps(text, spans, line_end)
    edits: list[Edit] = []
    for left, right in itertools.pairwise(anchors(tokens, len(spans))):
        run = tokens[left : right + 1]
        between = gaps.between(run)
        parts = [gap + token.text for gap, token in zip(between, run[1:-1], strict=False)]
        start, end = spans[run[0].origin].end, spans[run[-1].origin].start
        if (new := "".join([*parts, between[-1]])) == text[start:end]:
            continue
        # Edits that no line end separates read better as one.
        if edits and not LINE_END.search(text, edits[-1].end, start):
            last = edits.pop()
            start, new = last.start, last.replacement + text[last.end : start] + new
        edits.append(Edit(start, end, new))
    return [_trimmed(text, edit) for edit in edits]


def anchors(tokens: Sequence[Token], old_count: int) -> list[int]:
    """Finds the most tokens whose origins rise: the longest increasing subsequence."""
    tails: list[int] = []
    previous: dict[int, int] = {}
    for number, token in enumerate(tokens[1:-1], 1):
        if 0 < token.origin < old_count - 1:
            length = bisect.bisect_left(tails, token.origin, key=lambda tail: tokens[tail].origin)
            if length == len(tails) or tokens[tails[length]].origin > token.origin:
                previous[number] = tails[length - 1] if length else 0
                tails[length : length + 1] = [number]
    found = [len(tokens) - 1, tails[-1] if tails else 0]
    while found[-1]:
        found.append(previous[found[-1]])
    return found[::-1]


def _trimmed(text: str, edit: Edit) -> Edit:
    """Leaves out the white space that an edit keeps at either end."""
    old, new = text[edit.start : edit.end], edit.replacement

    def shared(a: str, b: str) -> int:
        pairs = zip(a, b, strict=False)
        return len(list(itertools.takewhile(lambda p: p[0] == p[1] and p[0].isspace(), pairs)))

    head = shared(old, new)
    tail = shared(old[head:][::-1], new[head:][::-1])
    return Edit(edit.start + head, edit.end - tail, new[head : len(new) - tail])


class _Gaps:
    def __init__(self, text: str, spans: Sequence[Span], line_end: str) -> None:
        self._text, self._spans, self._line_end = text, spans, line_end

    def between(self, run: Sequence[Token]) -> list[str]:
        """Returns the gap before each of `run[1:]`. The first and the last token are anchors."""
        first, last = run[1], run[-1]
        after, before = self._before(run[0].origin + 1), self._before(last.origin)
        deleted = last.origin > run[0].origin + 1
        if len(run) == 2:
            gaps = [self._joined(after, before, last) if deleted else self._moved(after, last)]
        else:
            head, tail = (after, before) if deleted else _divided(after, first, last)
            if first.text == "{" and first.indent is None and head and not head.strip():
                head = None
            # The spaces around what was deleted do not suit a new bracket or comma.
            if first.text in (",", ")") and not first.spaced and head == " ":
                head = None
            if run[-2].text == "(" and not last.spaced and tail == " ":
                tail = None
            gaps = [self._fitted(head, first)]
            for previous, token in itertools.pairwise(run[1:-1]):
                copied = token.origin == previous.origin + 1 and previous.origin != NO_NODE
                gaps.append(
                    self._moved(self._before(token.origin), token)
                    if copied
                    else self._fitted(None, token)
                )
            gaps.append(self._fitted(tail, last))
        return [
            " " if not gap and _would_fuse(previous, token) else gap
            for gap, (previous, token) in zip(gaps, itertools.pairwise(run), strict=True)
        ]

    def _before(self, token: int) -> str:
        return self._text[self._spans[token - 1].end : self._spans[token].start]

    def _moved(self, gap: str, token: Token) -> str:
        """Re-indents the lines that start in an old gap, except the blank ones."""
        ends, lines = LINE_END.findall(gap), LINE_END.split(gap)
        parts = [lines[0]]
        for number, (end, line) in enumerate(zip(ends, lines[1:], strict=True), 1):
            keep = number < len(ends) and not line.strip()
            parts += [end, line if keep else shifted(line, token.shift)]
        return "".join(parts)

    def _fitted(self, gap: str | None, token: Token) -> str:
        """Makes an old gap, or a new one, suit the token that now follows it."""
        if token.indent is None:
            if gap is None:
                return " " if token.spaced else ""
            return self._moved(gap, token)
        gap = self._moved(gap or "", token)
        last_line = LINE_END.split(gap)[-1]
        if last_line == gap or last_line.strip():
            return gap.rstrip(" \t") + self._line_end + token.indent
        return gap.removesuffix(last_line) + token.indent

    def _joined(self, after: str, before: str, token: Token) -> str:
        """Closes the hole that deleted tokens leave, and keeps the comments on both sides of it."""
        if token.indent is None or not LINE_END.search(before):
            both = after + before
            return self._fitted(both if both.strip() else None, token)
        rest_of_line = LINE_END.split(before)[0]
        if rest_of_line.strip():
            return self._fitted(after + before.lstrip(" \t"), token)
        return self._fitted(_without_open_line(after) + before.removeprefix(rest_of_line), token)


def _without_open_line(gap: str) -> str:
    """Drops the line end and the indentation that a gap ends in."""
    gap = gap.rstrip(" \t")
    return gap.removesuffix("\n").removesuffix("\r")


def _divided(gap: str, first: Token, last: Token) -> tuple[str | None, str | None]:
    """Shares one gap between the two ends of an insertion."""
    line_end = LINE_END.search(gap)
    if line_end is None:
        return (gap if gap.strip() else None), None
    if last.indent is None:
        return gap, None
    head = gap[: line_end.start()]
    if first.indent is None or head.count("/*") > head.count("*/"):
        return None, gap
    return head, gap[line_end.start() :]


def _would_fuse(left: Token, right: Token) -> bool:
    if right.origin == left.origin + 1 and left.origin != NO_NODE:
        return False
    pair = left.text[-1:] + right.text[:1]
    is_one_word = len(pair) == 2 and pair.replace("_", "a").isalnum()
    return is_one_word or pair in ("++", "--", "&&", "/*", "//")
