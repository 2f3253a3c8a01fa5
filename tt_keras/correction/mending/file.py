"""One file's warnings: which function each belongs to, and the correction that they add up to."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable

from tt_keras import files
from tt_keras.correction.accounts import Account, Outcome
from tt_keras.correction.findings import Correction, Finding, Repair
from tt_keras.frontends.base import Note, Unit
from tt_keras.frontends.mending import MENDED_TOO, Declined, Mender, Mending, Task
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
        open_mender: Given its name and its text, returns what its language makes of it.

    Attributes:
        mendings: Its functions that have tasks, by their first line.
        settled: The accounts of its warnings that have no task.
        notes: What else there is to say of it.
        rechecked: The warnings that an analyzer no longer reports with the repairs.
    """

    def __init__(
        self,
        path: str,
        text: str,
        encoding: files.Encoding,
        open_mender: Callable[[str, str], Mender],
    ) -> None:
        self.path, self.text, self.encoding, self._open = path, text, encoding, open_mender
        self.mendings: dict[int, Mending] = {}
        self.settled: list[Account] = []
        self.notes: list[Note] = []
        self.rechecked: set[Diagnostic] = set()
        self.lines = Lines(text)
        self._silence = Silence(text, self.lines)

    @functools.cached_property
    def _mender(self) -> Mender:
        return self._open(self.path, self.text)

    def function_at(self, line: int) -> Unit | None:
        """Returns the function that holds a line, if it parses."""
        return self._mender.function_at(line)

    def take(self, warning: Diagnostic, seen: Diagnostic) -> None:
        """Makes a task of a warning that is `seen` at a place in this file.

        Raises:
            Declined: With the reason.
        """
        function = self._checked(seen)
        mending = self.mendings.get(function.line) or self._mender.mending(function)
        mending.tasks.append(mending.task_for(warning, seen))
        self.mendings[function.line] = mending

    def _checked(self, seen: Diagnostic) -> Unit:
        functions, notes = self._mender.document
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

    def is_passed_in(self, warning: Diagnostic) -> bool:
        """Says whether a warning is about a parameter, whose value another function acquired."""
        function = self.function_at(warning.line)
        origins = [place for place in warning.related if place.role == Role.ACQUIRED]
        if function is None or not self._mender.has_parameter(function, warning.subject):
            return False
        return all(p.path != self.path or self.function_at(p.line) is not function for p in origins)

    def tasks(self) -> Iterable[tuple[Mending, Task]]:
        """Lists the tasks, each with its function."""
        return [(mending, task) for mending in self.mendings.values() for task in mending.tasks]

    def correction(self) -> Correction:
        """Returns the repairs as they stand now, and an account of every warning."""
        accounts = list(self.settled)
        for mending, task in self.tasks():
            outcome = Outcome.RECHECKED if task.warning in self.rechecked else Outcome.REPAIRED
            outcome = outcome if task.repairs else Outcome.DECLINED
            accounts.append(
                Account(task.warning, outcome, task.reason, mending.function.name, task.author)
            )
        accounts = [self._with_side_effects(account) for account in accounts]
        accounts.sort(key=lambda account: (account.warning.line, account.warning.column))
        mended = [m for _, m in sorted(self.mendings.items()) if m.patch.edits]
        findings = [self._finding(mending, mended[0].function.line) for mending in mended]
        return Correction.of(self.text, findings, self.notes, accounts=accounts)

    def _with_side_effects(self, account: Account) -> Account:
        """A repair may also rid its function of a warning that we had declined."""
        warning = account.warning
        if account.is_repaired or warning not in self.rechecked or warning.path != self.path:
            return account
        tasks = ((m, t) for m, t in self.tasks() if t.repairs and warning.line in m.lines)
        found = (
            Account(warning, Outcome.RECHECKED, MENDED_TOO, m.function.name, t.author)
            for m, t in tasks
        )
        return next(found, account)

    def old_line(self, edits: list[Edit], line: int) -> int:
        """Returns the line of this text from which a line of the edited one stems."""
        offset, shift = Lines(apply_edits(self.text, edits)).start(line), 0
        for edit in edits:
            if offset < edit.start + shift + len(edit.replacement):
                return self.lines.number(min(edit.start, offset - shift))
            shift += len(edit.replacement) - (edit.end - edit.start)
        return self.lines.number(offset - shift)

    def _finding(self, mending: Mending, first_line: int) -> Finding:
        (edits, notes), confidence = mending.patch, round(mending.confidence, 4)
        kind = next(task.warning.kind for task in mending.tasks if task.repairs)
        rule, start = self._mender.rule(kind), changes.core(self.text, edits[0]).start
        message = f"{rule.text} {changes.in_words(self.text, edits)}"
        imports = self._mender.imports(notes, first_line)
        rated = [dataclasses.replace(edit, confidence=confidence) for edit in (*imports, *edits)]
        repair = Repair(
            rated,
            [],
            confidence,
            rule,
            message,
            self.lines.number(start),
            self.lines.column(start),
            mending.tree,
        )
        return Finding(mending.function.name, mending.original, repair, lines=mending.lines)
