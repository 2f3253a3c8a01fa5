"""What a corrector found in a text."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from tt_keras.accounts import Account
from tt_keras.frontends.base import Edit, Note, apply_edits
from tt_keras.frontends.changes import Rule
from tt_keras.trees import Tree


@dataclasses.dataclass(frozen=True)
class Repair:
    """One way of correcting a function or a sentence.

    Attributes:
        edits: In order, and at least one.
        notes: The includes that it needs.
        confidence: From 0 to 1.
        rule: The kind of repair.
        message: The rule's sentence, and what the first edit does.
        line: Where the first change is, from 1.
        column: The same, in characters.
        tree: The corrected tree, with the text's own names.
    """

    edits: list[Edit]
    notes: list[Note]
    confidence: float
    rule: Rule
    message: str
    line: int
    column: int
    tree: Tree


@dataclasses.dataclass(frozen=True)
class Finding:
    """A function or a sentence that the model would change.

    Attributes:
        name: The function's name, or `a sentence`.
        tree: Its tree as it stands, with the text's own names.
        repair: The repair that is proposed.
        alternatives: The others, likeliest first, if they were asked for.
        verdict: After `--verify`, `fixes a failure` or `still passes`.
    """

    name: str
    tree: Tree
    repair: Repair
    alternatives: list[Repair] = dataclasses.field(default_factory=list)
    verdict: str = ""

    def to_json(self) -> dict[str, Any]:
        """Returns what it says, without its edits and its trees."""
        said = {
            key: getattr(self.repair, key) for key in ("message", "line", "column", "confidence")
        }
        return {
            "rule": self.repair.rule.id,
            **said,
            "name": self.name,
            "verdict": self.verdict or None,
        }


@dataclasses.dataclass(frozen=True)
class Correction:
    """A corrected text.

    Attributes:
        text: The text with all edits made.
        edits: In order, without overlaps. The edits of one repair share its confidence.
        notes: The parts that were skipped, and the includes that the repairs need.
        findings: The same edits, by the function or sentence that they repair.
        doubtful: If asked for, the findings below the threshold. Their edits are not made.
        accounts: If warnings were given, what became of each. A repaired one belongs to the
            finding whose name is its `function`.
    """

    text: str
    edits: list[Edit]
    notes: list[Note]
    findings: list[Finding] = dataclasses.field(default_factory=list, compare=False)
    doubtful: list[Finding] = dataclasses.field(default_factory=list, compare=False)
    accounts: list[Account] = dataclasses.field(default_factory=list, compare=False)

    @classmethod
    def of(
        cls,
        original: str,
        findings: Iterable[Finding],
        notes: Iterable[Note] = (),
        doubtful: Iterable[Finding] = (),
    ) -> "Correction":
        """Makes the findings' repairs. Their own notes are added to `notes`."""
        findings = sorted(findings, key=lambda finding: finding.repair.edits[0].start)
        edits = [edit for finding in findings for edit in finding.repair.edits]
        notes = [*notes, *(note for finding in findings for note in finding.repair.notes)]
        return cls(apply_edits(original, edits), edits, sorted(notes), findings, list(doubtful))
