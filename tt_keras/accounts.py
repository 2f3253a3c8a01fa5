"""What became of each warning."""

import dataclasses
import enum
from typing import Any

from tt_keras.frontends.diagnostic import Diagnostic


class Outcome(enum.StrEnum):
    """The four ends that a warning can come to."""

    RECHECKED = "rechecked"  # Repaired, and the analyzer no longer reports it.
    REPAIRED = "repaired"  # Repaired, but no analyzer was asked again.
    DECLINED = "declined"
    UNHANDLED = "unhandled"


@dataclasses.dataclass(frozen=True)
class Account:
    """A warning and its outcome.

    Attributes:
        warning: The warning.
        outcome: What became of it.
        reason: Why it was declined, or else what its repair does, as a clause in lower case.
        function: The function that holds it, if one does.
        author: What wrote the repair: `model`, `rule`, or `model and rule`.
    """

    warning: Diagnostic
    outcome: Outcome
    reason: str = ""
    function: str = ""
    author: str = ""

    @property
    def is_repaired(self) -> bool:
        """Whether the corrected text is rid of it."""
        return self.outcome in (Outcome.RECHECKED, Outcome.REPAIRED)

    def to_json(self) -> dict[str, Any]:
        """Returns it without the warning's related places."""
        said = "path line column kind subject message tool check".split()
        return {
            **{key: getattr(self.warning, key) for key in said},
            "outcome": self.outcome,
            "reason": self.reason,
            "function": self.function or None,
            "author": self.author or None,
        }
