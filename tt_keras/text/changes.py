"""What a repair does to a text's tokens, and the rule that it is reported under."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines

_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\w+|[-+<>=!]=|->|\+\+|--|&&|\|\||\S')
_WORD = re.compile(r"\S+")
_MAX_QUOTED = 60


class Rule(NamedTuple):
    """A kind of repair: an id that stays the same between releases, and one sentence."""

    id: str
    text: str


OTHER = Rule("other", "The model would write this differently.")


class Change(NamedTuple):
    """A repair as tokens.

    Attributes:
        removed: Those that the text loses.
        added: Those that it gains.
        moved: Those that an edit takes out and an edit puts back.
        context: Those on the lines where the edits start.
    """

    removed: collections.Counter[str]
    added: collections.Counter[str]
    moved: collections.Counter[str]
    context: set[str]

    @classmethod
    def of(cls, text: str, lines: Lines, edits: Sequence[Edit]) -> "Change":
        """Compares what the edits take out of a text with what they put in."""
        old = collections.Counter(t for e in edits for t in tokens(text[e.start : e.end]))
        new = collections.Counter(t for e in edits for t in tokens(e.replacement))
        context = {t for e in edits for t in tokens(lines.text(lines.number(e.start)))}
        return cls(old - new, new - old, old & new, context)


def tokens(text: str) -> list[str]:
    """Splits text roughly, in any language."""
    return _TOKEN.findall(text)


def core(text: str, edit: Edit) -> Edit:
    """Narrows an edit to the words that differ, for people to read. It can span kept comments."""
    before, after = list(_WORD.finditer(text, edit.start, edit.end)), edit.replacement.split()
    start = edit.start
    while before and after and before[0][0] == after[0]:
        start, after = before.pop(0).end(), after[1:]
    while before and after and before[-1][0] == after[-1]:
        del before[-1], after[-1]
    start, end = (before[0].start(), before[-1].end()) if before else (start, start)
    return Edit(start, end, " ".join(after))


def in_words(text: str, edits: Sequence[Edit]) -> str:
    """Says what the first edit does, and how many follow."""
    edit = core(text, edits[0])
    old, new = _quoted(" ".join(text[edit.start : edit.end].split())), _quoted(edit.replacement)
    if old and new:
        first = f"Replace {old} with {new}"
    else:
        first = f"Remove {old}" if old else f"Add {new}" if new else "Change the spacing"
    more = len(edits) - 1
    noun = "edits" if more > 1 else "edit"
    return f"{first}, and make {more} more {noun}." if more else f"{first}."


def _quoted(line: str) -> str:
    if len(line) > _MAX_QUOTED:
        return f"`{line[:_MAX_QUOTED]}...`"
    return line and f"`{line}`"
