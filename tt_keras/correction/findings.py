"""What a corrector found in a text."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tt_keras.correction.accounts import Account
from tt_keras.frontends.base import Note
from tt_keras.text.changes import Rule
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.text.lines import Lines
from tt_keras.trees import Tree

_MIN_CHOICE = 0.02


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
    """

    edits: list[Edit]
    notes: list[Note]
    confidence: float
    rule: Rule
    message: str
    line: int
    column: int
    tree: Tree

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
        tree: Its tree as it stands, with the text's own names.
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
        accounts: Iterable[Account] = (),
    ) -> "Correction":
        """Makes the findings' repairs. Their own notes are added to `notes`.

        An edit that several findings carry, such as an added include, is made once.
        """
        # The last edit lies in the function, which the first need not.
        findings = sorted(findings, key=lambda finding: finding.repair.edits[-1].start)
        edits = _merged(findings)
        notes = [*notes, *(note for finding in findings for note in finding.repair.notes)]
        text = apply_edits(original, edits)
        return cls(text, edits, sorted(notes), findings, list(doubtful), list(accounts))

    def only(self, original: str, keeps: Callable[[Finding | Account], bool]) -> "Correction":
        """Leaves out some warnings and findings. A repair of warnings stays if one of them does."""
        findings = [
            finding
            for finding in self.findings
            if (any(map(keeps, own)) if (own := self.accounts_for(finding)) else keeps(finding))
        ]
        needed = [note for finding in self.findings for note in finding.repair.notes]
        notes = [note for note in self.notes if note not in needed]
        return self.of(original, findings, notes, self.doubtful, filter(keeps, self.accounts))

    def plus(self, original: str, other: "Correction") -> "Correction":
        """Adds another model's findings in the same text, except where their edits overlap."""
        apart = [
            finding
            for finding in other.findings
            if not any(
                a.start <= b.end and b.start <= a.end
                for a in finding.repair.edits
                for b in self.edits
            )
        ]
        joined = self.of(original, [*self.findings, *apart], (), self.doubtful, self.accounts)
        return dataclasses.replace(joined, notes=sorted({*self.notes, *other.notes}))

    def finding_for(self, account: Account) -> Finding | None:
        """Returns the finding that repairs a warning, or None if the warning remains.

        Of several functions with its name, that is the one whose lines hold the warning, or if
        their lines are not known, the one whose repair is nearest.
        """
        line = account.warning.line
        return min(
            (f for f in self.findings if account.is_repaired and f.name == account.function),
            key=lambda finding: (line not in finding.lines, abs(finding.repair.line - line)),
            default=None,
        )

    def accounts_for(self, finding: Finding) -> list[Account]:
        """Returns the accounts of the warnings that one of the findings repairs."""
        named = (account for account in self.accounts if account.function == finding.name)
        return [account for account in named if self.finding_for(account) is finding]


def _merged(findings: Sequence[Finding]) -> list[Edit]:
    """Returns the findings' edits in the text's order, without those that an earlier one makes."""
    edits: list[Edit] = []
    made: set[tuple[int, int, str]] = set()
    for finding in findings:
        own = finding.repair.edits
        edits += [edit for edit in own if (edit.start, edit.end, edit.replacement) not in made]
        made.update((edit.start, edit.end, edit.replacement) for edit in own)
    return sorted(edits, key=lambda edit: (edit.start, edit.end))
