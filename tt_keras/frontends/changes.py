"""What a repair does to a text's tokens, and the rule that it is reported under."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.frontends.base import Edit
from tt_keras.frontends.lines import Lines

_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\w+|[-+<>=!]=|->|\+\+|--|&&|\|\||\S')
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


def in_words(text: str, edits: Sequence[Edit]) -> str:
    """Says what the first edit does, and how many follow."""
    before, after = text[edits[0].start : edits[0].end].split(), edits[0].replacement.split()
    # An edit can span a comment that it keeps.
    for end in (0, -1):
        while before and after and before[end] == after[end]:
            del before[end], after[end]
    old, new = _quoted(" ".join(before)), _quoted(" ".join(after))
    if old and new:
        first = f"Replace {old} with {new}"
    else:
        first = f"Remove {old}" if old else f"Add {new}" if new else "Change the spacing"
    more = len(edits) - 1
    return f"{first}, and make {more} more edit{'s' * (more > 1)}." if more else f"{first}."


def _quoted(line: str) -> str:
    return line and f"`{line[:_MAX_QUOTED]}{'...' * (len(line) > _MAX_QUOTED)}`"


def general_rule(_: Change) -> Rule:
    """The rule for a language that has none of its own."""
    return OTHER
