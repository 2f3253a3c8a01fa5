"""One file's warnings: which function each belongs to, and the correction that they add up to."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable, Sequence

from tt_keras import files
from tt_keras.checkers.findings import Finding, Repair
from tt_keras.checkers.warnings import (
    REPAIRED_TOO,
    Declined,
    FileRepair,
    FunctionRepair,
    Rewrite,
    Task,
)
from tt_keras.correction.findings import Correction
from tt_keras.correction.outcomes import Outcome, WarningResult
from tt_keras.frontends.base import Note, Unit
from tt_keras.text import changes
from tt_keras.text.diagnostic import Diagnostic, Role
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.text.lines import Lines
from tt_keras.text.silencing import Silence


class WarnedFile:
    """A file that has warnings. It is parsed at the first of them that could be repaired.

    Args:
        path: Its name.
        text: Its text.
        encoding: How it is stored.
        open_repair: Given its name and its text, returns what its language makes of it.

    Attributes:
        functions: Its functions that have tasks, by their first line.
        settled: The results of its warnings that have no task.
        notes: What else there is to say of it.
        is_suggesting: Whether its fixes are settled, so that only suggestions can change.
    """

    def __init__(
        self,
        path: str,
        text: str,
        encoding: files.Encoding,
        open_repair: Callable[[str, str], FileRepair],
    ) -> None:
        self.path, self.text, self.encoding, self._open = path, text, encoding, open_repair
        self.functions: dict[int, FunctionRepair] = {}
        self.settled: list[WarningResult] = []
        self.notes: list[Note] = []
        self.is_suggesting = False
        # For each warning that is gone, whether that takes the suggestions.
        self._rechecked: dict[Diagnostic, bool] = {}
        self.lines = Lines(text)
        self._silence = Silence(text, self.lines)

    @functools.cached_property
    def _repair(self) -> FileRepair:
        return self._open(self.path, self.text)

    def function_at(self, line: int) -> Unit | None:
        """Returns the function that holds a line, if it parses."""
        return self._repair.function_at(line)

    def take(self, warning: Diagnostic, seen: Diagnostic) -> None:
        """Makes a task of a warning that is `seen` at a place in this file.

        Raises:
            Declined: With the reason.
        """
        function = self._checked(seen)
        work = self.functions.get(function.line) or self._repair.start(function)
        work.tasks.append(work.task_for(warning, seen))
        self.functions[function.line] = work

    def _checked(self, seen: Diagnostic) -> Unit:
        functions, notes = self._repair.document
        actual, quoted = (
            re.sub(r"[^!-~]|<U\+\w+>|<\w\w>", "", text)
            for text in (self.lines.text(seen.line), seen.quoted)
        )
        if self.lines.start(seen.line) >= len(self.text):
            raise Declined("it is stale: the file has no such line")
        if quoted and quoted.strip(".") not in actual:
            raise Declined("it is stale: the line has changed since the log was written")
        if (function := self.function_at(seen.line)) is None:
            start = max((f.line for f in functions if f.line <= seen.line), default=0)
            skipped = [note for note in notes if start <= note.line <= seen.line]
            if not skipped and re.match(r"\s*[A-Z_][A-Z_\d]*\s*\(", self.lines.text(seen.line)):
                raise Declined("we cannot tell, because a macro writes the function that it is in")
            raise Declined(
                skipped[-1].message if skipped else "its line is in no function, so it may be stale"
            )
        # A macro may have given the function the name that the log knows.
        if (
            seen.function not in ("", function.name)
            and any(f.name == seen.function for f in functions)
            and not quoted
        ):
            raise Declined(f"it is stale: its line is in {function.name}, not in {seen.function}")
        return function

    def silences(self, warning: Diagnostic) -> bool:
        """Says whether a comment on a warning's line, or on its function's first, silences it."""
        function = self.function_at(warning.line) if "tt-correct" in self.text else None
        return self._silence.covers(
            [warning.line, *([function.line] if function else [])], warning.kind
        )

    def settle(self, result: WarningResult) -> None:
        """Keeps the result of a warning in this file that has no task."""
        function = self.function_at(result.warning.line)
        name = function.name if function else result.warning.function
        self.settled.append(dataclasses.replace(result, function=name))

    def skip(self, reason: str) -> bool:
        """Notes that an analyzer has not read it, and says whether the user wants to know."""
        if self._silence.covers([1], "skipped"):
            return False
        self.notes.append(Note(1, "skipped", f"skipped: {reason}"))
        return True

    @property
    def function_names(self) -> list[str]:
        """Those of its functions. One that does not parse has the empty string."""
        functions, notes = self._repair.document
        return [*(function.name for function in functions), *("" for _ in notes)]

    def is_passed_in(self, warning: Diagnostic) -> bool:
        """Says whether a warning is about a parameter, whose value another function acquired."""
        function = self.function_at(warning.line)
        origins = [place for place in warning.related if place.role == Role.ACQUIRED]
        if function is None or not self._repair.has_parameter(function, warning.subject):
            return False
        return all(p.path != self.path or self.function_at(p.line) is not function for p in origins)

    def tasks(self) -> Iterable[tuple[FunctionRepair, Task]]:
        """Lists the tasks, each with its function."""
        return [(work, task) for work in self.functions.values() for task in work.tasks]

    @property
    def has_new_repairs(self) -> bool:
        """Whether it has a fix, or once those are settled, a suggestion."""
        rewrites = (
            m.suggestions if self.is_suggesting else m.fixes for m in self.functions.values()
        )
        return any(rewrite.patch.edits for rewrite in rewrites)

    def start_suggesting(self) -> bool:
        """Settles the fixes, and says whether they leave a task that may get a suggestion."""
        for _, task in self.tasks():
            is_repaired = task.repairs or self._repaired_with(task.warning)
            task.is_suggested = bool(task.unproved and not task.refusal and not is_repaired)
        self.is_suggesting = True
        return any(task.is_suggested for _, task in self.tasks())

    def confirm(self, gone: Iterable[Diagnostic]) -> None:
        """Takes note of the warnings that the analyzers no longer report with the repairs."""
        for warning in gone:
            self._rechecked.setdefault(warning, self.is_suggesting)

    def correction(self, suggestions: bool) -> Correction:
        """Returns the repairs as they stand now, and the result of every warning."""
        results = list(self.settled)
        for work, task in self.tasks():
            result = WarningResult(task.warning, Outcome.DECLINED, task.reason, work.function.name)
            results.append(self._repaired(result, task) if task.repairs else result)
        results = [self._with_side_effects(result) for result in results]
        results.sort(key=lambda result: (result.warning.line, result.warning.column))
        rewrites = [
            (work, rewrite, [t for t in work.tasks if t.repairs and t.is_suggested == late])
            for _, work in sorted(self.functions.items())
            for rewrite, late in ((work.fixes, False), (work.suggestions, True))
            if rewrite.patch.edits
        ]
        findings = [self._finding(*given, rewrites[0][0].function.line) for given in rewrites]
        return Correction.of(self.text, findings, self.notes, (), results, suggestions)

    def _repaired(self, result: WarningResult, task: Task) -> WarningResult:
        outcome = Outcome.RECHECKED if result.warning in self._rechecked else Outcome.REPAIRED
        unproved = task.unproved if task.is_suggested else ""
        return dataclasses.replace(
            result,
            outcome=outcome,
            author=task.author,
            unproved=unproved,
            setting=unproved and task.setting,
        )

    def _with_side_effects(self, result: WarningResult) -> WarningResult:
        """A repair may also rid its function of a warning that we had declined."""
        if result.is_repaired or result.is_silenced:
            return result
        if not (found := self._repaired_with(result.warning)):
            return result
        also = dataclasses.replace(result, reason=REPAIRED_TOO, function=found[0].function.name)
        return self._repaired(also, found[1])

    def _repaired_with(self, warning: Diagnostic) -> tuple[FunctionRepair, Task] | None:
        """Returns a repaired task in the function of a warning that is no longer reported."""
        if warning not in self._rechecked or warning.path != self.path:
            return None
        tasks = ((m, t) for m, t in self.tasks() if t.repairs and warning.line in m.lines)
        return next(((m, t) for m, t in tasks if t.is_suggested == self._rechecked[warning]), None)

    def old_line(self, edits: list[Edit], line: int) -> int:
        """Returns the line of this text from which a line of the edited one stems."""
        offset, shift = Lines(apply_edits(self.text, edits)).start(line), 0
        for edit in edits:
            if offset < edit.start + shift + len(edit.replacement):
                return self.lines.number(min(edit.start, offset - shift))
            shift += len(edit.replacement) - (edit.end - edit.start)
        return self.lines.number(offset - shift)

    def _finding(
        self, work: FunctionRepair, rewrite: Rewrite, tasks: Sequence[Task], first_line: int
    ) -> Finding:
        (edits, notes), confidence = rewrite.patch, round(rewrite.confidence, 4)
        kind = tasks[0].warning.kind
        unproved = ", or ".join(dict.fromkeys(t.unproved for t in tasks if t.is_suggested))
        rule, start = self._repair.rule(kind), changes.core(self.text, edits[0]).start
        message = f"{rule.text} {changes.in_words(self.text, edits)}"
        imports = self._repair.imports(notes, first_line)
        rated = [dataclasses.replace(edit, confidence=confidence) for edit in (*imports, *edits)]
        repair = Repair(
            rated,
            [],
            confidence,
            rule,
            message,
            self.lines.number(start),
            self.lines.column(start),
            rewrite.after,
            unproved,
        )
        return Finding(work.function.name, rewrite.before, repair, lines=work.lines)
