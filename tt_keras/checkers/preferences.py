"""What a user asks of a checker."""

from typing import NamedTuple

DIALECTS = ("american", "british")


class Preferences(NamedTuple):
    """What a user wants of any model.

    Attributes:
        silenced: The rules whose findings are left out.
        words: In prose, these are right, in any case.
        dialect: One of `DIALECTS`, to respell the other's words. Otherwise both are right.
        comments: Whether a model of prose reads the comments of source files.
        min_confidence: The threshold for an edit, if not the model's own.
        suggestions: Whether suggestions are applied, as fixes are.
    """

    silenced: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    dialect: str = ""
    comments: bool = False
    min_confidence: float | None = None
    suggestions: bool = False
