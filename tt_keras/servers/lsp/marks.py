"""Findings as an editor shows them, and how they follow the text while it is edited."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from tt_keras.checkers.findings import Finding, Repair
from tt_keras.correction.findings import Correction
from tt_keras.correction.reports import terminal
from tt_keras.text import changes
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines

_WORD = re.compile(r"\w+(?:['\u2019]\w+)*|\S")
_MAX_FIXES = 4


class Fix(NamedTuple):
    """One repair, what a menu calls it, and whether an editor may apply it unasked."""

    title: str
    edits: Sequence[Edit]
    is_automatic: bool = True


@dataclasses.dataclass(frozen=True)
class Mark:
    """A finding or a warning.

    Attributes:
        start: Where its underline starts, in characters.
        end: Where that ends.
        rule: Its rule's id.
        message: One line.
        fixes: The best first. A warning may have none.
        scope: It no longer holds once the text between these places has changed.
        name: That of its function.
    """

    start: int
    end: int
    rule: str
    message: str
    fixes: Sequence[Fix] = ()
    scope: tuple[int, int] = (0, 0)
    name: str = ""

    def after(self, edit: Edit) -> "Mark":
        """Moves it along with an edit of the text that lies outside its scope."""

        def to(place: int) -> int:
            if place < edit.end:
                return place
            return place + len(edit.replacement) - edit.end + edit.start

        fixes = [
            fix._replace(edits=[Edit(to(x.start), to(x.end), x.replacement) for x in fix.edits])
            for fix in self.fixes
        ]
        scope = to(self.scope[0]), to(self.scope[1])
        return Mark(to(self.start), to(self.end), self.rule, self.message, fixes, scope, self.name)


def difference(old: str, new: str) -> Edit:
    """Returns the one edit that covers all that has changed."""
    start = Prefix.similarity(old, new)
    same = Postfix.similarity(old[start:], new[start:])
    return Edit(start, len(old) - same, new[start : len(new) - same])


def moved(marks: Iterable[Mark], edit: Edit) -> list[Mark]:
    """Returns the marks that an edit leaves untouched, at their new places."""

    def is_touched(mark: Mark) -> bool:
        spans = [mark.scope, *((x.start, x.end) for fix in mark.fixes for x in fix.edits)]
        return any(start <= edit.end and edit.start <= end for start, end in spans)

    if edit.start == edit.end and not edit.replacement:
        return list(marks)
    return [mark.after(edit) for mark in marks if not is_touched(mark)]


def of(text: str, correction: Correction, is_code: bool) -> Iterator[Mark]:
    """Yields a mark for each warning, and for each finding that repairs none."""
    lines = Lines(text)
    for result in (result for result in correction.accounts if not result.is_silenced):
        warning, finding = result.warning, correction.finding_for(result)
        span = _line_span(lines, warning.line)
        own = finding.lines if finding else ()
        scope = (lines.start(own[0]), lines.start(own[-1] + 1) - 1) if own else span
        message = warning.message + (warning.check and f" [{warning.check}]")
        fixes = _fixes(finding, correction) if finding else ()
        yield Mark(*span, warning.kind.value, message, fixes, scope, result.function)
    for finding in (x for x in correction.findings if not correction.results_for(x)):
        repair = finding.repair
        span = _line_span(lines, repair.line) if is_code else _words_span(text, lines, repair)
        message, fixes = repair.message, _fixes(finding, correction)
        if not finding.is_fix:
            message += f" This is a suggestion: {terminal.doubt(repair.unproved)}."
        yield Mark(*span, repair.rule.id, message, fixes, span, finding.name)


def best_edits(marks: Iterable[Mark]) -> list[Edit]:
    """Returns the first fix of each mark, if it is automatic and overlaps no earlier one."""
    made: dict[Edit, None] = {}
    for mark in (mark for mark in marks if mark.fixes and mark.fixes[0].is_automatic):
        # Two repairs may need the same include, and two warnings may have the same repair.
        own = (Edit(x.start, x.end, x.replacement) for x in mark.fixes[0].edits)
        new = [edit for edit in own if edit not in made]
        if not any(a.start < b.end and b.start < a.end for a in new for b in made):
            made |= dict.fromkeys(new)
    return sorted(made, key=lambda edit: (edit.start, edit.end))


def _fixes(finding: Finding, correction: Correction) -> list[Fix]:
    found = []
    for repair in finding.choices[:_MAX_FIXES]:
        title = repair.message.removeprefix(repair.rule.text).strip()
        title = f"Suggestion: {title}" if repair.unproved else title
        found.append(
            Fix(title, repair.edits, correction.applies_suggestions or not repair.unproved)
        )
    return found


def _line_span(lines: Lines, number: int) -> tuple[int, int]:
    start, line = lines.start(number), lines.text(number).rstrip()
    return start + len(line) - len(line.lstrip()), start + len(line)


def _words_span(text: str, lines: Lines, repair: Repair) -> tuple[int, int]:
    """An insertion has no words of its own, so it takes the next one, or else the last."""
    edit = changes.core(text, repair.edits[0])
    words = [x.span() for x in _WORD.finditer(text, *_line_span(lines, lines.number(edit.start)))]
    inside = [x for x in words if x[0] < edit.end and edit.start < x[1]]
    near = inside or [x for x in words if x[1] > edit.start][:1] or words[-1:]
    return (near[0][0], near[-1][1]) if near else (edit.start, edit.end)
