"""The hunks of a unified diff. Only the lines that edits touch are compared."""

import bisect
import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tt_keras.text.edits import Edit, apply_edits

# A patch tool knows no line end but the line feed.
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class _Known(difflib.SequenceMatcher[str]):
    """Groups changes that have been found already. Finding them takes quadratic time."""

    def __init__(self, steps: list[Any]) -> None:
        super().__init__()
        self._steps = steps

    def get_opcodes(self) -> list[Any]:
        return self._steps


def hunks(text: str, edits: Sequence[Edit]) -> Iterator[str]:
    """Yields the lines after a diff's header, for edits that are in order and do not overlap."""
    old, new = _LINE.findall(text), _LINE.findall(apply_edits(text, edits))
    for group in _Known(_steps(old, new, edits)).get_grouped_opcodes():
        (_, start, _, first, _), (_, _, end, _, last) = group[0], group[-1]
        yield f"@@ -{_span(start, end)} +{_span(first, last)} @@\n"
        for kind, start, end, first, last in group:
            lines = [(" " if kind == "equal" else "-") + line for line in old[start:end]]
            lines += [] if kind == "equal" else ["+" + line for line in new[first:last]]
            for line in lines:
                yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _steps(old: list[str], new: list[str], edits: Sequence[Edit]) -> list[Any]:
    """Returns what `SequenceMatcher.get_opcodes` would."""
    steps: list[Any] = []

    def add(kind: str, end: int, last: int) -> None:
        start, first = (steps[-1][2], steps[-1][4]) if steps else (0, 0)
        if steps and kind == steps[-1][0] == "equal":
            _, start, _, first, _ = steps.pop()
        if (start, first) != (end, last):
            steps.append((kind, start, end, first, last))

    for start, end, first, last in _touched(old, new, edits):
        add("equal", start, first)
        matcher = difflib.SequenceMatcher(None, old[start:end], new[first:last])
        for kind, _, stop, _, other in matcher.get_opcodes():
            add(kind, start + stop, first + other)
    add("equal", len(old), len(new))
    return steps


def _touched(old: list[str], new: list[str], edits: Sequence[Edit]) -> list[list[int]]:
    """Returns each run of old lines that edits touch, with its run of new lines."""
    before, after = (list(itertools.accumulate(map(len, lines))) for lines in (old, new))

    def run(ends: list[int], start: int, end: int) -> list[int]:
        # The last line need not have an end, so a place after it is still on it.
        last = max(len(ends) - 1, 0)
        return [min(bisect.bisect(ends, start), last), min(bisect.bisect(ends, end) + 1, len(ends))]

    runs: list[list[int]] = []
    shift = 0
    for edit in edits:
        start = edit.start + shift
        shift += len(edit.replacement) - (edit.end - edit.start)
        found = run(before, edit.start, edit.end) + run(after, start, edit.end + shift)
        # Unchanged lines before the run are as many on both sides.
        done, made = (runs[-1][1], runs[-1][3]) if runs else (0, 0)
        gap = min(found[0] - done, found[2] - made)
        if runs and gap <= 0:
            runs[-1][1::2] = found[1::2]
        else:
            runs.append([done + gap, found[1], made + gap, found[3]])
    return runs


def _span(start: int, end: int) -> str:
    """An empty span names the line before it."""
    return str(start + 1) if end - start == 1 else f"{start + (end > start)},{end - start}"
