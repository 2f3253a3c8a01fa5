"""What a checker finds in a function or a sentence."""

import dataclasses
import enum
import itertools
from typing import Any

from tt_keras.frontends.base import Note
from tt_keras.text.changes import Rule
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.trees import Tree

_MIN_CHOICE = 0.02
# The verdicts of `--verify`.
FIXES, REMOVES, PASSES = "fixes a failure", "removes a warning", "still passes"


class Applicability(enum.StrEnum):
    """Whether a repair is safe to apply unread."""

    FIX = "fix"
    SUGGESTION = "suggestion"


@dataclasses.dataclass(frozen=True)
class Repair:
    """One way of correcting a function or a sentence.

    Attributes:
        edits: In order, and at least one. The first may add includes above the function.
        notes: The includes that it needs.
        confidence: From 0 to 1.
        rule: The kind of repair.
        message: The rule's sentence, and what the first edit does.
        line: Where the first change is, from 1. An added include does not count.
        column: The same, in characters.
        tree: The corrected tree, with the text's own names.
        unproved: If it is only a suggestion, what completes "We cannot tell ...".
    """

    edits: list[Edit]
    notes: list[Note]
    confidence: float
    rule: Rule
    message: str
    line: int
    column: int
    tree: Tree
    unproved: str = ""

    def touches(self, other: "Repair") -> bool:
        """Says whether the two edit the same place, so that only one can be applied."""
        return any(a.start <= b.end and b.start <= a.end for a in self.edits for b in other.edits)

    def parted(self, lines: Lines) -> tuple[list[Edit], list[Edit]]:
        """Returns the edits that add includes above the function, and those of the function."""
        place = lines.start(self.line) + self.column - 1
        includes = list(itertools.takewhile(lambda edit: edit.end < place, self.edits[:-1]))
        return includes, self.edits[len(includes) :]


@dataclasses.dataclass(frozen=True)
class Finding:
    """A function or a sentence that the model would change.

    Attributes:
        name: The function's name, or `a sentence`.
        tree: Its tree as it stands, with the text's own names. For a suggestion that repairs
            warnings, that includes the function's fixes.
        repair: The repair that is proposed.
        alternatives: The others, likeliest first, if they were asked for.
        verdict: After `--verify`, `fixes a failure`, `removes a warning` or `still passes`.
        lines: The function's lines, if known. They tell apart functions of the same name.
        context: For a unit without a name of its own, the words that tell it from the others.
    """

    name: str
    tree: Tree
    repair: Repair
    alternatives: list[Repair] = dataclasses.field(default_factory=list)
    verdict: str = ""
    lines: range = range(0)
    context: str = ""

    @property
    def applicability(self) -> Applicability:
        """A suggestion becomes a fix if the user's own command passes only with it."""
        is_safe = not self.repair.unproved or self.verdict == FIXES
        return Applicability.FIX if is_safe else Applicability.SUGGESTION

    @property
    def is_fix(self) -> bool:
        """Whether it is safe to apply unread."""
        return self.applicability == Applicability.FIX

    @property
    def choices(self) -> list[Repair]:
        """The repair, and the likely alternatives that have its rule or that edit its place."""
        best, place = self.repair, self.repair.edits[-1]

        def is_rival(other: Repair) -> bool:
            return other.rule.id == best.rule.id or any(
                edit.start <= place.end and place.start <= edit.end for edit in other.edits
            )

        likely = (other for other in self.alternatives if other.confidence >= _MIN_CHOICE)
        return [best, *filter(is_rival, likely)]

    def to_json(self) -> dict[str, Any]:
        """Returns what it says, without its edits and its trees."""
        said = {
            key: getattr(self.repair, key) for key in ("message", "line", "column", "confidence")
        }
        return {
            "rule": self.repair.rule.id,
            **said,
            "name": self.name,
            "applicability": self.applicability,
            "unproved": None if self.is_fix else self.repair.unproved,
            "verdict": self.verdict or None,
        }
