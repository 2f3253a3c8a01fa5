"""What a front end may offer besides: evidence that a unit is flawed."""

from typing import NamedTuple, Protocol

from tt_keras.frontends.base import Patch, Unit
from tt_keras.text.changes import Rule
from tt_keras.trees import Tree


class Testimony(NamedTuple):
    """A repair, and the evidence for it.

    Attributes:
        rule: The kind of flaw.
        reason: What the code shows, as a clause.
        is_sure: Whether that leaves no doubt of the flaw.
        patch: The repair.
        tree: The repaired unit, with the text's own names.
        unproved: If the repair is only a suggestion, what completes "We cannot tell ...".
    """

    rule: Rule
    reason: str
    is_sure: bool
    patch: Patch
    tree: Tree
    unproved: str = ""


class Witness(Protocol):
    """The evidence in one document."""

    @property
    def asked_project(self) -> bool:
        """Whether anything about this document so far has depended on the files around it."""
        ...

    def clears(self, unit: Unit) -> bool:
        """Says that it will back no candidate for a unit. It may say False to save its own time."""
        ...

    def is_sure(self, unit: Unit) -> bool:
        """Says whether a unit is sure to have a flaw."""
        ...

    def backs(self, unit: Unit, corrected: Tree) -> Testimony | None:
        """Returns the evidence for a model's candidate, if it mends a flaw and adds none."""
        ...

    def unproved(self, unit: Unit, corrected: Tree) -> str:
        """Returns what makes a candidate only a suggestion, whatever its flaw."""
        ...

    def writes(self, unit: Unit) -> Testimony | None:
        """Repairs a unit's sure flaws by rule, as far as there are rules for them."""
        ...
