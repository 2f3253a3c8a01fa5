"""Decides which repairs to keep, by running a command before and after each."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

from tt_keras.findings import Correction, Finding, Repair
from tt_keras.frontends.base import Note
from tt_keras.reports import FileReport
from tt_keras.verify.scratch import Scratch

FIXES, PASSES = "fixes a failure", "still passes"
_LAST_LINES = 5


def verified(
    reports: Sequence[FileReport],
    scratch: Scratch,
    count: int,
    floor: float = 0.0,
    tell: Callable[[str], None] = lambda _: None,
) -> list[FileReport]:
    """Returns the reports with only the repairs that the command accepts.

    While the command fails, the `count` likeliest repairs of all are tried, doubtful ones too, and
    then the findings together. Where it passes, a finding is kept if it still does. Each trial
    includes the repairs kept before it.

    Args:
        reports: From a corrector that listed all its candidates.
        scratch: The project and its command.
        count: The most repairs to try against a failure.
        floor: No repair below this confidence is tried.
        tell: Gets a line on each failure of the original.
    """
    trials = _Trials(reports, scratch, tell)
    candidates = [
        (file, finding, repair)
        for file, report in enumerate(reports)
        for finding in (*report.correction.findings, *report.correction.doubtful)
        for repair in (finding.repair, *finding.alternatives)
        if repair.confidence >= floor
    ]
    candidates.sort(key=lambda candidate: -candidate[2].confidence)
    # Even a run on the original takes time, so files without a finding are limited too.
    quiet = [file for file, *_ in candidates if not reports[file].correction.findings]
    beyond = set(list(dict.fromkeys(quiet))[count:])
    needed = (c for c in candidates if c[0] not in beyond and not trials.passes(c[0]))
    for file, finding, repair in itertools.islice(needed, count):
        trials.attempt([(file, _choosing(finding, repair, FIXES))])
    found = [(file, f) for file, report in enumerate(reports) for f in report.correction.findings]
    # A failure may have several causes: in one file, or in all.
    for group in [*([file] for file in dict(found)), list(dict(found))]:
        failing = [(file, f) for file, f in found if file in group and not trials.passes(file)]
        together = [(file, _choosing(f, f.repair, FIXES)) for file, f in failing]
        if together and not trials.attempt(together):
            trials.mark_needless(together)
    for file, finding in found:
        if trials.is_repaired(file, finding):
            continue
        if not trials.passes(file):
            trials.drop(file, finding, "unverified", "the command fails with it and without it")
        elif problem := trials.attempt([(file, _choosing(finding, finding.repair, PASSES))]):
            trials.drop(file, finding, "dropped", f"with it, the command {problem}")
    return trials.results()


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
        self._dropped: list[list[Note]] = [[] for _ in reports]
        # The command's problem with each file's name, for each set of repairs that it has seen.
        self._seen: dict[object, str] = {}
        self._told: set[str] = set()
        for report in reports:
            if report.correction.findings or report.correction.doubtful:
                scratch.write(report.path, report.original)

    def passes(self, file: int) -> bool:
        return not self._problem(file, self._kept)

    def is_repaired(self, file: int, finding: Finding) -> bool:
        return any(kept.tree is finding.tree for kept in self._kept[file])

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

    def _repeats(self, touched: Sequence[int], state: Sequence[Sequence[Finding]]) -> bool:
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
        self._dropped[file].append(Note(finding.repair.line, kind, message))

    def results(self) -> list[FileReport]:
        results = []
        for report, kept, dropped in zip(self._reports, self._kept, self._dropped, strict=True):
            notes = [note for note in report.correction.notes if note.kind != "include"]
            correction = Correction.of(report.text, kept, notes + dropped)
            results.append(dataclasses.replace(report, correction=correction))
        return results

    def _write(self, touched: Sequence[int], state: Sequence[Sequence[Finding]]) -> None:
        for file in touched:
            report = self._reports[file]
            text = Correction.of(report.text, state[file]).text
            self._scratch.write(report.path, report.encoding.encode(text))

    def _problem(self, file: int, state: Sequence[Sequence[Finding]], again: bool = False) -> str:
        repairs = frozenset(
            (row, *f.repair.edits) for row, findings in enumerate(state) for f in findings
        )
        if again or (file, repairs) not in self._seen:
            path = self._reports[file].path
            outcome = self._scratch.run(path)
            self._seen[file, repairs] = outcome.problem
            if outcome.problem and state is self._kept and path not in self._told:
                self._told.add(path)
                self._tell(f"{path}: before any repair of it, the command {outcome.problem}")
                for line in outcome.output.decode(errors="replace").splitlines()[-_LAST_LINES:]:
                    self._tell(f"  | {line[:200]}")
        return self._seen[file, repairs]
