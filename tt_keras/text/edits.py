"""Replacements in a text."""

import dataclasses
from collections.abc import Iterable


@dataclasses.dataclass(frozen=True)
class Edit:
    """Replaces `text[start:end]`. Offsets count the characters of the original text, from 0."""

    start: int
    end: int
    replacement: str
    confidence: float = 1.0


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Makes edits that are in order and do not overlap."""
    parts, done = [], 0
    for edit in edits:
        parts += [text[done : edit.start], edit.replacement]
        done = edit.end
    return "".join([*parts, text[done:]])
