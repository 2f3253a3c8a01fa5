"""A text with its findings, and with those that are applied."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

from tt_keras.checkers.findings import Finding
from tt_keras.correction.outcomes import WarningResult
from tt_keras.frontends.base import Note
from tt_keras.text.edits import Edit, apply_edits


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
    accounts: list[WarningResult] = dataclasses.field(default_factory=list, compare=False)
    applies_suggestions: bool = dataclasses.field(default=False, compare=False)

    @classmethod
    def of(
        cls,
        original: str,
        findings: Iterable[Finding],
        notes: Iterable[Note] = (),
        doubtful: Iterable[Finding] = (),
        results: Iterable[WarningResult] = (),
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
        results = [
            result.with_repair(suggestions or finding.is_fix)
            if (finding := _finding_for(result, findings))
            else result
            for result in results
        ]
        text = apply_edits(original, edits)
        return cls(text, edits, sorted(notes), findings, list(doubtful), results, suggestions)

    @property
    def suggestions(self) -> list[Finding]:
        """The findings that `text` does not include."""
        return [x for x in self.findings if not (self.applies_suggestions or x.is_fix)]

    def with_suggestions(self, original: str) -> "Correction":
        """Applies the suggestions too."""
        return self.of(original, self.findings, self._own_notes, self.doubtful, self.accounts, True)

    def only(
        self, original: str, keeps: Callable[[Finding | WarningResult | Note], bool]
    ) -> "Correction":
        """Leaves out some warnings, findings and notes. A repair stays with any of its warnings."""
        findings = [
            finding
            for finding in self.findings
            if (any(map(keeps, own)) if (own := self.results_for(finding)) else keeps(finding))
        ]
        notes, results = filter(keeps, self._own_notes), filter(keeps, self.accounts)
        return self.of(original, findings, notes, self.doubtful, results, self.applies_suggestions)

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

    def finding_for(self, result: WarningResult) -> Finding | None:
        """Returns the finding that repairs a warning, applied or not, or None if there is none."""
        return _finding_for(result, self.findings)

    def results_for(self, finding: Finding) -> list[WarningResult]:
        """Returns the results of the warnings that one of the findings repairs."""
        named = (result for result in self.accounts if result.function == finding.name)
        return [result for result in named if self.finding_for(result) is finding]


def _finding_for(result: WarningResult, findings: Sequence[Finding]) -> Finding | None:
    """Of several functions with one name, takes that which holds the warning, or the nearest."""
    line, place = result.warning.line, (result.function, bool(result.unproved))
    return min(
        (f for f in findings if result.has_repair and (f.name, bool(f.repair.unproved)) == place),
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
