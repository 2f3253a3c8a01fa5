"""Goes through findings with the user, as `git add -p` goes through changes."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.findings import Finding
from tt_keras.correction import ignoring
from tt_keras.correction.corrector import Corrector
from tt_keras.correction.findings import Correction
from tt_keras.correction.reports import terminal
from tt_keras.correction.reports.file import FileReport
from tt_keras.errors import InputError
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.trees.drawing import visible

_HELP = {
    "y": "make this edit",
    "n": "leave it",
    "c": "show another candidate",
    "i": "ignore it for good, with a comment",
    "q": "quit, and keep the edits that were accepted",
}


class Console(NamedTuple):
    """`ask` shows a prompt and returns a line, or raises `EOFError`. `show` prints some lines."""

    ask: Callable[[str], str]
    show: Callable[[str], None]
    coloured: bool = False


class Review:
    """One file's review. Each answer is stored at once, so stopping at any time loses nothing.

    Attributes:
        accepted: How many repairs have been made.
    """

    def __init__(self, report: FileReport, corrector: Corrector, console: Console) -> None:
        self._report, self._corrector, self._console = report, corrector, console
        self._edits: list[Edit] = []
        self._stored, self.accepted = report.original, 0

    def run(self) -> bool:
        """Asks about each finding, and says whether the user wants to go on to other files."""
        findings = self._report.correction.findings
        return all(self._settle(x, f"({n}/{len(findings)})") for n, x in enumerate(findings, 1))

    def _settle(self, finding: Finding, count: str) -> bool:
        keys = [key for key in _HELP if key != "c" or finding.choices[1:]]
        for repair in itertools.cycle(finding.choices):
            self._show(finding, candidate := dataclasses.replace(finding, repair=repair))
            what = "edit" if candidate.is_fix else "suggested edit"
            prompt = f"{count} Make this {what} [{','.join(keys)},?]? "
            while (answer := self._answer(prompt)) != "c" or "c" not in keys:
                if answer in ("n", "q"):
                    return answer == "n"
                if answer not in keys:
                    self._console.show("".join(f"{key} - {_HELP[key]}\n" for key in keys))
                elif self._store(repair.edits if answer == "y" else self._comment(finding)):
                    self.accepted += answer == "y"
                    return True
        raise AssertionError

    def _answer(self, prompt: str) -> str:
        try:
            return self._console.ask(prompt).strip().lower()[:1]
        except EOFError:
            return "q"

    def _show(self, finding: Finding, candidate: Finding) -> None:
        report = self._report
        results = report.correction.results_for(finding)
        alone = dataclasses.replace(
            report, correction=Correction.of(report.text, [candidate], (), (), results, True)
        )
        said = "".join(f"{visible(line)}\n" for line in terminal.finding_lines(alone))
        self._console.show(terminal.for_the_eye(alone, self._console.coloured).decode() + said)

    def _comment(self, finding: Finding) -> list[Edit]:
        report, line, rules = self._report, finding.repair.line, [finding.repair.rule.id]
        if results := report.correction.results_for(finding):
            places = {result.warning.line for result in results}
            line = min(places) if len(places) == 1 else finding.lines.start or line
            rules = [result.warning.kind for result in results]
        if edit := ignoring.comment_for(self._corrector, report.text, report.path, line, rules):
            return [edit]
        self._console.show("No comment can stand here. --update_baseline can silence it.\n")
        return []

    def _store(self, edits: Sequence[Edit]) -> bool:
        report = self._report
        # An include that two repairs need is added once.
        made = {(edit.start, edit.end, edit.replacement) for edit in self._edits}
        new = [edit for edit in edits if (edit.start, edit.end, edit.replacement) not in made]
        if any(a.start < b.end and b.start < a.end for a in new for b in self._edits):
            self._console.show("That overlaps an edit that has been made.\n")
            return False
        if not edits:
            return False
        if files.read_bytes(report.path) != self._stored:
            raise InputError(f"{report.path}: changed during the review, so left as it is now")
        self._edits = sorted([*self._edits, *new], key=lambda edit: (edit.start, edit.end))
        self._stored = report.encoding.encode(apply_edits(report.text, self._edits))
        files.rewrite(report.path, self._stored)
        return True
