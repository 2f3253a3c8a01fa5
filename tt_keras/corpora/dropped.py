"""The pairs of a corpus that make no example. A score must still count those of the test set."""

import collections
from collections.abc import Callable
from typing import NamedTuple

from tt_keras.errors import InputError


class DroppedPair(NamedTuple):
    """Why a pair was dropped, and the text of its two sides if that could be read."""

    reason: str
    before: str = ""
    after: str = ""


class Dropped(InputError):
    """What a reader reports for such a pair. Any other error is about something that is no pair."""

    def __init__(self, message: object, pair: DroppedPair) -> None:
        super().__init__(str(message))
        self.pair = pair

    @classmethod
    def at(cls, place: str, reason: str, before: str = "", after: str = "") -> "Dropped":
        """Returns one whose message is its place and its reason."""
        return cls(f"{place}: {reason}", DroppedPair(reason, before, after))


class Tally:
    """Totals the dropped pairs.

    Attributes:
        reasons: For each split, or for the `input` before it is split, the count of each reason.
        of_test: The dropped pairs of the test split.
    """

    def __init__(self) -> None:
        self.reasons = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
        self.of_test: list[DroppedPair] = []

    def add(self, split: str, pair: DroppedPair) -> None:
        """Counts one pair."""
        self.reasons[split][pair.reason] += 1
        if split == "test":
            self.of_test.append(pair)

    def counting(
        self, split: str, report: Callable[[InputError], None]
    ) -> Callable[[InputError], None]:
        """Returns a reader's `on_error` for a split, which passes each error on to `report`."""

        def on_error(error: InputError) -> None:
            if isinstance(error, Dropped):
                self.add(split, error.pair)
            report(error)

        return on_error
