"""What a corrector found in a text."""

import dataclasses
import enum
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


@dataclasses.dataclass(frozen=True)
class Correction:
    """A corrected text.

    Attributes:
        text: The text with `edits` made.
        edits: Those of the fixes, and if `applies_suggestions`, of the suggestions too. They are in
            order, without overlaps. The edits of one repair share its confidence.
        notes: The parts that were skipped, and the includes that the edits need.
        findings: The fixes and the suggestions. Any choice of them can be applied together.
        doubtful: If asked for, the findings below the threshold. Their edits are not made.
        accounts: If warnings were given, what became of each. One with a repair belongs to a
            finding whose name is its `function`.
        applies_suggestions: Whether the user has asked for that.
    """

    text: str
    edits: list[Edit]
    notes: list[Note]
    findings: list[Finding] = dataclasses.field(default_factory=list, compare=False)
    doubtful: list[Finding] = dataclasses.field(default_factory=list, compare=False)
    accounts: list[Account] = dataclasses.field(default_factory=list, compare=False)
    applies_suggestions: bool = dataclasses.field(default=False, compare=False)

    @classmethod
    def of(
        cls,
        original: str,
        findings: Iterable[Finding],
        notes: Iterable[Note] = (),
        doubtful: Iterable[Finding] = (),
        accounts: Iterable[Account] = (),
        suggestions: bool = False,
    ) -> "Correction":
        """Applies the fixes among some findings, or with `suggestions`, all of them.

        Their own notes are added to `notes`. An edit that several findings carry, such as an added
        include, is made once.
        """
        # The last edit lies in the function, which the first need not.
        findings = sorted(findings, key=lambda finding: finding.repair.edits[-1].start)
        applied = [finding for finding in findings if suggestions or finding.is_fix]
        edits = merged_edits(applied)
        notes = [*notes, *(note for finding in applied for note in finding.repair.notes)]
        accounts = [
            account.with_repair(suggestions or finding.is_fix)
            if (finding := _finding_for(account, findings))
            else account
            for account in accounts
        ]
        text = apply_edits(original, edits)
        return cls(text, edits, sorted(notes), findings, list(doubtful), accounts, suggestions)

    @property
    def suggestions(self) -> list[Finding]:
        """The findings that `text` does not include."""
        return [x for x in self.findings if not (self.applies_suggestions or x.is_fix)]

    def with_suggestions(self, original: str) -> "Correction":
        """Applies the suggestions too."""
        return self.of(original, self.findings, self._own_notes, self.doubtful, self.accounts, True)

    def only(
        self, original: str, keeps: Callable[[Finding | Account | Note], bool]
    ) -> "Correction":
        """Leaves out some warnings, findings and notes. A repair stays with any of its warnings."""
        findings = [
            finding
            for finding in self.findings
            if (any(map(keeps, own)) if (own := self.accounts_for(finding)) else keeps(finding))
        ]
        notes, accounts = filter(keeps, self._own_notes), filter(keeps, self.accounts)
        return self.of(original, findings, notes, self.doubtful, accounts, self.applies_suggestions)

    def plus(self, original: str, other: "Correction") -> "Correction":
        """Adds another model's findings in the same text, except where their edits overlap."""
        apart = [
            finding
            for finding in other.findings
            if not any(finding.repair.touches(own.repair) for own in self.findings)
        ]
        notes = {*self._own_notes, *other._own_notes}
        given = notes, self.doubtful, self.accounts, self.applies_suggestions
        return self.of(original, [*self.findings, *apart], *given)

    @property
    def _own_notes(self) -> list[Note]:
        """The notes that belong to no repair."""
        needed = [note for finding in self.findings for note in finding.repair.notes]
        return [note for note in self.notes if note not in needed]

    def finding_for(self, account: Account) -> Finding | None:
        """Returns the finding that repairs a warning, applied or not, or None if there is none."""
        return _finding_for(account, self.findings)

    def accounts_for(self, finding: Finding) -> list[Account]:
        """Returns the accounts of the warnings that one of the findings repairs."""
        named = (account for account in self.accounts if account.function == finding.name)
        return [account for account in named if self.finding_for(account) is finding]


def _finding_for(account: Account, findings: Sequence[Finding]) -> Finding | None:
    """Of several functions with one name, takes that which holds the warning, or the nearest."""
    line, place = account.warning.line, (account.function, bool(account.unproved))
    return min(
        (f for f in findings if account.has_repair and (f.name, bool(f.repair.unproved)) == place),
        key=lambda finding: (line not in finding.lines, abs(finding.repair.line - line)),
        default=None,
    )


def merged_edits(findings: Sequence[Finding]) -> list[Edit]:
    """Returns the findings' edits in the text's order, without those that an earlier one makes."""
    edits: list[Edit] = []
    made: set[tuple[int, int, str]] = set()
    for finding in findings:
        own = finding.repair.edits
        edits += [edit for edit in own if (edit.start, edit.end, edit.replacement) not in made]
        made.update((edit.start, edit.end, edit.replacement) for edit in own)
    return sorted(edits, key=lambda edit: (edit.start, edit.end))
