"""What became of each warning."""

import dataclasses
import enum
from collections.abc import Iterable
from typing import Any

from tt_keras.text.diagnostic import Diagnostic

SILENCED, TURNED_OFF = "a comment silences it", "its rule is turned off"


class Outcome(enum.StrEnum):
    """The ends that a warning can come to."""

    RECHECKED = "rechecked"  # Repaired, and the analyzer no longer reports it.
    REPAIRED = "repaired"  # Repaired, but no analyzer was asked again.
    SUGGESTED = "suggested"  # Its repair is a suggestion, and has not been applied.
    DECLINED = "declined"
    UNHANDLED = "unhandled"

    @property
    def words(self) -> str:
        """How a report for people puts it."""
        return _WORDS[self]


_WORDS = {
    Outcome.RECHECKED: "repaired and rechecked",
    Outcome.REPAIRED: "repaired but not rechecked",
    Outcome.SUGGESTED: "suggested",
    Outcome.DECLINED: "declined",
    Outcome.UNHANDLED: "not handled",
}


@dataclasses.dataclass(frozen=True)
class WarningResult:
    """A warning and its outcome.

    Attributes:
        warning: The warning.
        outcome: What became of it.
        reason: Why it was declined, or else what its repair does, as a clause in lower case.
        function: The function that holds it, if one does.
        author: What wrote the repair: `model`, `rule`, or `model and rule`.
        unproved: What the flow check could not establish about the repair, if anything.
        setting: The key of `on_failure` that would make its suggestion a fix, if there is one.
        if_applied: While the outcome is `SUGGESTED`, the one that applying the repair gives.
    """

    warning: Diagnostic
    outcome: Outcome
    reason: str = ""
    function: str = ""
    author: str = ""
    unproved: str = ""
    if_applied: Outcome | None = None
    setting: str = ""

    @property
    def is_repaired(self) -> bool:
        """Whether the corrected text is rid of it."""
        return self.outcome in (Outcome.RECHECKED, Outcome.REPAIRED)

    @property
    def has_repair(self) -> bool:
        """Whether a finding repairs it, applied or not."""
        return self.is_repaired or self.outcome == Outcome.SUGGESTED

    @property
    def is_silenced(self) -> bool:
        """Whether the user does not want to hear of it."""
        return self.reason in (SILENCED, TURNED_OFF)

    def declined(self, reason: str) -> "WarningResult":
        """Returns the result of the same warning once its repair has been taken back."""
        return WarningResult(self.warning, Outcome.DECLINED, reason, self.function)

    def with_repair(self, is_applied: bool) -> "WarningResult":
        """Returns the result of the same warning once its repair is applied, or is held back."""
        outcome = self.if_applied or self.outcome
        if is_applied:
            return dataclasses.replace(self, outcome=outcome, if_applied=None)
        return dataclasses.replace(self, outcome=Outcome.SUGGESTED, if_applied=outcome)

    def to_json(self) -> dict[str, Any]:
        """Returns it without the warning's related places."""
        said = "path line column kind subject message tool check".split()
        return {
            **{key: getattr(self.warning, key) for key in said},
            "outcome": self.outcome,
            "reason": self.reason,
            "unproved": self.unproved or None,
            "function": self.function or None,
            "author": self.author or None,
        }


def author_of(results: Iterable[WarningResult]) -> str:
    """Says what wrote some repairs, taken together: `model`, `rule`, or `model and rule`."""
    authors = {name for result in results for name in result.author.split(" and ") if name}
    return " and ".join(sorted(authors))
