"""Decides which repairs to keep, by running a command before and after each."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

from tt_keras.checkers.findings import FIXES, PASSES, REMOVES, Finding, Repair
from tt_keras.correction.findings import Correction
from tt_keras.correction.reports import FileReport
from tt_keras.correction.verify.output import Run
from tt_keras.correction.verify.scratch import Scratch
from tt_keras.frontends.base import Note
from tt_keras.text.lines import LINE_END, Lines

_State = Sequence[Sequence[Finding]]


def verified(
    reports: Sequence[FileReport],
    scratch: Scratch,
    count: int,
    floor: float = 0.0,
    tell: Callable[[str], None] = lambda _: None,
    every_file: bool = False,
) -> list[FileReport]:
    """Returns the reports with only the repairs that the command accepts.

    While the command fails, the `count` likeliest repairs of all are tried, doubtful ones too, and
    then the findings together. If it fails even so, a repair is kept that removes one of its
    warnings and adds none. Where it passes, a finding is kept if it still does. Each trial
    includes the repairs kept before it.

    A suggestion becomes a fix if the command fails without it. Any other that is not to be applied
    is tried by itself, so that the command's last word is about the text that the user gets.

    A file that the command fails on in the end gets an `unverified` note.
    The warnings that a dropped finding would have repaired count as declined.

    Args:
        reports: From a corrector that listed all its candidates.
        scratch: The project and its command.
        count: The most repairs to try against a failure, and files without a finding to run on.
        floor: No repair below this confidence is tried.
        tell: Gets a line on each failure of the original.
        every_file: In the end, run the command on all files without a finding, however many.
    """
    trials = _Trials(reports, scratch, tell)
    candidates = [
        (file, finding, repair)
        for file, report in enumerate(reports)
        for finding in (*report.correction.findings, *report.correction.doubtful)
        for repair in _choices(finding, report.correction)
        if repair.confidence >= floor
    ]
    candidates.sort(key=lambda candidate: -candidate[2].confidence)
    # Even a run on the original takes time, so files without a finding are limited too.
    warned = [file for file, report in enumerate(reports) if report.correction.accounts]
    ranked = dict.fromkeys([*(file for file, *_ in candidates), *warned, *range(len(reports))])
    quiet = [file for file in ranked if not reports[file].correction.findings]
    beyond = set(quiet[count:] if scratch.takes_name else ())
    needed = (c for c in candidates if c[0] not in beyond and not trials.passes(c[0]))
    tried = []
    for file, finding, repair in itertools.islice(needed, count):
        trials.attempt([(file, _choosing(finding, repair, FIXES))])
        tried.append((file, finding, repair))
    found = [(file, f) for file, report in enumerate(reports) for f in report.correction.findings]
    # A failure may have several causes: in one file, or in all.
    for group in [*([file] for file in dict(found)), list(dict(found))]:
        failing = [(file, f) for file, f in found if file in group and not trials.passes(file)]
        together = [(file, _choosing(f, f.repair, FIXES)) for file, f in failing]
        if together and not trials.attempt(together):
            trials.mark_needless(together)
    for file, finding, repair in [*((file, f, f.repair) for file, f in found), *tried]:
        trials.improve(file, finding, repair)
    trials.set_suggestions_aside()
    for file, finding in sorted(found, key=lambda pair: not pair[1].is_fix):
        if trials.is_repaired(file, finding):
            continue
        if not trials.passes(file):
            trials.drop(file, finding, "unverified", "the command fails with it and without it")
        elif problem := trials.attempt([(file, _choosing(finding, finding.repair, PASSES))]):
            trials.drop(file, finding, "dropped", f"with it, the command {problem}")
        trials.set_suggestions_aside()
    trials.note_failures([file for file in range(len(reports)) if every_file or file not in beyond])
    return trials.results()


def _choices(finding: Finding, correction: Correction) -> list[Repair]:
    """A warning's result describes one repair, so such a finding has no alternatives."""
    return [finding.repair, *(() if correction.results_for(finding) else finding.alternatives)]


def _choosing(finding: Finding, repair: Repair, verdict: str) -> Finding:
    others = [other for other in (finding.repair, *finding.alternatives) if other is not repair]
    return dataclasses.replace(finding, repair=repair, alternatives=others, verdict=verdict)


class _Trials:
    """The copy always holds the files as they were read, with the repairs kept so far."""

    def __init__(
        self, reports: Sequence[FileReport], scratch: Scratch, tell: Callable[[str], None]
    ) -> None:
        self._reports, self._scratch, self._tell = reports, scratch, tell
        self._kept: list[list[Finding]] = [[] for _ in reports]
        # The suggestions that the command accepts, and that the user has not asked for.
        self._aside: list[list[Finding]] = [[] for _ in reports]
        self._notes: list[list[Note]] = [[] for _ in reports]
        self._dropped: list[list[tuple[Finding, str]]] = [[] for _ in reports]
        # The command's run with each file's name, for each set of repairs that it has seen.
        self._seen: dict[object, Run] = {}
        self._told: set[int | None] = set()
        for report in reports:
            if report.correction.findings or report.correction.doubtful:
                scratch.write(report.path, report.original)

    def passes(self, file: int) -> bool:
        run = self._run(file, self._kept)
        if run.problem and self._subject(file) not in self._told:
            self._told.add(self._subject(file))
            when = "with its repairs" if self._kept[file] else "before any repair of it"
            self._tell(f"{self._reports[file].path}: {when}, the command {run.problem}")
            for line in run.excerpt:
                self._tell(f"  | {line}")
        return not run.problem

    def is_repaired(self, file: int, finding: Finding) -> bool:
        return any(
            repair is finding.repair
            for kept in (*self._kept[file], *self._aside[file])
            for repair in (kept.repair, *kept.alternatives)
        )

    def set_suggestions_aside(self) -> None:
        """Takes the suggestions that will not be applied out of the copy.

        One without which the command then fails goes back in, as a fix.
        """
        for file, report in enumerate(self._reports):
            unasked = [] if report.correction.applies_suggestions else self._kept[file]
            for finding in [finding for finding in unasked if not finding.is_fix]:
                passed = not self._problem(file, self._kept)
                self._kept[file] = [other for other in self._kept[file] if other is not finding]
                self._write([file], self._kept)
                is_needed = passed and self._problem(file, self._kept)
                if not is_needed or self.attempt(
                    [(file, _choosing(finding, finding.repair, FIXES))]
                ):
                    self._aside[file].append(finding)

    def attempt(self, findings: Sequence[tuple[int, Finding]]) -> str:
        """Keeps some repairs if the command passes with them, or else says what went wrong."""
        state, touched = [list(kept) for kept in self._kept], list(dict(findings))
        for file, finding in findings:
            if not self.is_repaired(file, finding):
                state[file].append(finding)
        self._write(touched, state)
        problem = next(filter(None, (self._problem(file, state) for file in touched)), "")
        if not problem and findings[0][1].verdict == FIXES and not self._repeats(touched, state):
            problem = "gave two answers for the same code"
            self._tell(f"{self._reports[touched[0]].path}: the command {problem}")
        self._kept = self._kept if problem else state
        self._write(touched, self._kept)
        return problem

    def improve(self, file: int, finding: Finding, repair: Repair) -> None:
        """Where the command fails with warnings, keeps a repair that leaves fewer, or none."""
        if self.is_repaired(file, finding) or self.passes(file):
            return
        if not (before := self._run(file, self._kept)).warnings:
            return
        path, state = self._reports[file].path, [list(kept) for kept in self._kept]
        state[file].append(_choosing(finding, repair, REMOVES))
        self._write([file], state)
        after = self._run(file, state)
        if not after.problem:
            self.attempt([(file, _choosing(finding, repair, FIXES))])
        elif after.improves_on(before, [path]):
            # As for a fix, a stale build or a flaky test must not get the repair its credit.
            self._write([file], self._kept)
            before = self._run(file, self._kept, again=True)
            self._write([file], state)
            if self._run(file, state, again=True).improves_on(before, [path]):
                self._kept = state
            else:
                self._tell(f"{path}: the command gave two answers for the same code")
        self._write([file], self._kept)

    def _repeats(self, touched: Sequence[int], state: _State) -> bool:
        """Says whether the command fails again without some repairs, and passes again with them.

        A build that timed out and was continued, or a flaky test, would else credit any repair.
        """
        for version, fails in ((self._kept, True), (state, False)):
            self._write(touched, version)
            if bool(self._problem(touched[0], version, again=True)) != fails:
                if fails:
                    self._seen.clear()
                return False
        return True

    def mark_needless(self, group: Sequence[tuple[int, Finding]]) -> None:
        """Of repairs that fixed a failure together, finds those that it is fixed without."""
        touched = list(dict(group))
        for file, finding in group:
            state = [[other for other in kept if other is not finding] for kept in self._kept]
            self._write([file], state)
            if state != self._kept and not any(self._problem(other, state) for other in touched):
                self._kept[file] = [*state[file], dataclasses.replace(finding, verdict=PASSES)]
            self._write([file], self._kept)

    def drop(self, file: int, finding: Finding, kind: str, reason: str) -> None:
        message = f"dropped the repair of {finding.name}: {reason}"
        self._notes[file].append(Note(finding.repair.line, kind, message))
        self._dropped[file].append((finding, f"--verify dropped its repair: {reason}"))

    def note(self, file: int, line: int, message: str) -> None:
        """Marks a file as unverified, unless a dropped repair has done so."""
        if all(note.kind != "unverified" for note in self._notes[file]):
            self._notes[file].append(Note(line, "unverified", message))

    def note_failures(self, files: Sequence[int]) -> None:
        """Marks those of some files that the command fails on, with all the repairs kept."""
        failing = {file: self._run(file, self._kept) for file in files if not self.passes(file)}
        own = {file: run.warnings_in(self._reports[file].path) for file, run in failing.items()}
        # A command that takes no name has one failure, which need not be told of every file.
        blamed = [file for file in failing if self._scratch.takes_name or own[file]]
        for file in blamed or list(failing)[:1]:
            line, message = 1, f"in the end, the command {failing[file].problem}"
            if own[file]:
                line = _line_before(self._reports[file], self._kept[file], own[file][0].line)
                message += f": {own[file][0].message}"
            self.note(file, line, message)

    def results(self) -> list[FileReport]:
        reports = []
        for file, report in enumerate(self._reports):
            old, reasons = report.correction, {id(f): why for f, why in self._dropped[file]}
            notes = [note for note in old.notes if note.kind != "include"] + self._notes[file]
            results = [
                result.declined(why)
                if (why := reasons.get(id(old.finding_for(result))))
                else result
                for result in old.accounts
            ]
            correction = Correction.of(
                report.text,
                [*self._kept[file], *self._aside[file]],
                notes,
                results=results,
                suggestions=old.applies_suggestions,
            )
            reports.append(dataclasses.replace(report, correction=correction))
        return reports

    def _write(self, touched: Sequence[int], state: _State) -> None:
        for file in touched:
            report = self._reports[file]
            text = Correction.of(report.text, state[file], suggestions=True).text
            self._scratch.write(report.path, report.encoding.encode(text))

    def _subject(self, file: int) -> int | None:
        """One run answers for every file if the command takes no name."""
        return file if self._scratch.takes_name else None

    def _problem(self, file: int, state: _State, again: bool = False) -> str:
        return self._run(file, state, again).problem

    def _run(self, file: int, state: _State, again: bool = False) -> Run:
        repairs = frozenset(
            (row, *f.repair.edits) for row, findings in enumerate(state) for f in findings
        )
        key = self._subject(file), repairs
        if again or key not in self._seen:
            outcome = self._scratch.run(self._reports[file].path)
            self._seen[key] = Run.of(outcome, self._scratch.folder, self._scratch.is_verbose)
        return self._seen[key]


def _line_before(report: FileReport, findings: Sequence[Finding], line: int) -> int:
    """Finds a line of the repaired text in the original, which is what notes count in."""
    lines, shift = Lines(report.text), 0
    for edit in Correction.of(report.text, findings, suggestions=True).edits:
        first, last = lines.number(edit.start), lines.number(edit.end)
        added = len(LINE_END.findall(edit.replacement))
        if line <= first + shift + added - bool(added):
            return max(1, min(line - shift, first))
        shift += added - (last - first)
    return max(1, line - shift)
