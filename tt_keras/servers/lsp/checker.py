"""Checks an editor's texts, which need not be what their files hold."""

import dataclasses
import functools
import os
from collections.abc import Container, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.interface import Listing, Project
from tt_keras.correction import ignoring
from tt_keras.correction.baseline import Baseline
from tt_keras.correction.corrector import MAX_TEXT_LENGTH, Corrector
from tt_keras.correction.findings import Correction
from tt_keras.correction.repairing.run import Run
from tt_keras.correction.routing import Router
from tt_keras.correction.workspace import Choice, Workspace
from tt_keras.errors import InputError
from tt_keras.servers.lsp import marks
from tt_keras.servers.lsp.marks import Mark
from tt_keras.text.diagnostic import Diagnostic
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.trees import Tree

_FILES_AT_A_TIME = 8


class Glance(NamedTuple):
    """The marks between two places of a text. Their fixes must not be used."""

    start: int
    end: int
    marks: list[Mark]


class Checker:
    """Keeps the models loaded. Each method takes a file's path in full, and may take long."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._baseline = functools.cache(Baseline)
        self._project = functools.lru_cache(_FILES_AT_A_TIME)(_project_of)

    def forget(self) -> None:
        """Has settings, baselines and the projects' other files read again."""
        self.workspace.forget()
        self._baseline.cache_clear()
        self._project.cache_clear()

    def correctors(self, path: str) -> list[Corrector]:
        """Returns that of a file's own language, and that of its comments, if it has them."""
        if self.workspace.excludes(path):
            return []
        names = self.workspace.model_for(path), self.workspace.comments_model(path)
        found = self.workspace.settings_for(path)
        return [self.workspace.corrector(Choice(name, found)) for name in names if name]

    def is_ready(self, path: str) -> bool:
        """Says whether a file's models are in memory."""
        return all(corrector.decoder.is_loaded for corrector in self.correctors(path))

    def load(self, path: str) -> None:
        """Puts them there, so that no keystroke has to wait for that."""
        for corrector in self.correctors(path):
            corrector.decoder.decode([Tree("", ["a"])])

    def check(self, path: str, text: str) -> list[Mark]:
        """Checks a whole text. A function or a sentence that was seen before is not decoded."""
        if (correctors := self.correctors(path)) and len(text) > MAX_TEXT_LENGTH:
            raise InputError(f"{path}: longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        return [mark for one in correctors for mark in self._marks(one, path, text, "others")]

    def glance(self, path: str, text: str, change: Edit) -> Glance | None:
        """Checks only the part around a change that has been made, if it can stand alone."""
        correctors, end = self.correctors(path), change.start + len(change.replacement)
        if not correctors or len(text) > MAX_TEXT_LENGTH or "ignore-file" in text:
            return None
        if not (part := correctors[0].language.part_around(text, path, change.start, end)):
            return None
        alone = part.preamble + text[part.start : part.end]
        found = (mark for one in correctors for mark in self._marks(one, path, alone, "best"))
        # This puts the text before the part in the place of the preamble.
        back = Edit(0, len(part.preamble), text[: part.start])
        inside = (mark for mark in found if mark.start >= len(part.preamble))
        return Glance(part.start, part.end, [mark.after(back) for mark in inside])

    def has_analyzers(self, path: str) -> bool:
        """Says whether a file's settings name analyzers that read it."""
        return bool(self.workspace.settings_for(path).analyzers) and self._reads_warnings(path)

    def analyze(self, path: str, text: str) -> list[Mark]:
        """Runs them, if the file holds this text, and repairs what they report."""
        errors: list[object] = []
        router = Router(self.workspace, errors.append)
        reports = router.repaired([path], [path])
        notes = [note for report in reports for note in report.correction.notes]
        if errors:
            raise InputError(f"{path}: {next((x.message for x in notes), errors[0])}")
        found = []
        for report in reports:
            new = self._new(path, report.text, report.correction, router.coverage[path].analyzers)
            own = marks.of(report.text, new, True)
            # An editor drops a byte order mark, and the file may have changed meanwhile.
            found += marks.moved(own, marks.difference(report.text, text))
        return found

    def repair(self, path: str, text: str, warnings: Sequence[Diagnostic]) -> list[Mark]:
        """Repairs another program's warnings about a text."""
        if not self._reads_warnings(path) or len(text) > MAX_TEXT_LENGTH:
            return []
        reader = self.workspace.warning_reader(found := self.workspace.settings_for(path))
        project, stated = (
            self._project(reader, path) or reader.checker.project([]),
            dict(found.on_failure),
        )
        run = Run(
            [path], reader.decoder, project=project, texts={path: text}, on_failure=lambda _: stated
        )
        run.report(warnings)
        result = run.finish(reader.checker.preferences.suggestions)
        marked = (marks.of(text, file.correction, True) for file in result.files)
        return [mark for own in marked for mark in own if mark.fixes]

    def can_ignore(self, path: str, text: str) -> bool:
        """Says whether a file's format has comments."""
        own = self.correctors(path)[:1]
        return any(next(x.language.comments(text, path, 1, ""), None) for x in own)

    def ignore(self, path: str, text: str, mark: Mark) -> Edit:
        """Returns the comment that silences a mark."""
        line = Lines(text).number(mark.start)
        for corrector in self.correctors(path)[:1]:
            if edit := ignoring.comment_for(corrector, text, path, line, [mark.rule]):
                return edit
        raise InputError("no comment can stand here. A baseline can silence this finding.")

    def accept(self, path: str, word: str) -> None:
        """Adds a word to the list of a file's project."""
        listed = self.workspace.settings_for(path).words_file
        text, encoding = files.decode(files.read_bytes(listed) if os.path.exists(listed) else b"")
        end = Lines(text).line_end(0)
        opening = "" if text[-1:] in "\r\n" else end
        files.rewrite(listed, encoding.encode(f"{text}{opening}{word}{end}"))
        self.forget()

    def _reads_warnings(self, path: str) -> bool:
        if not any(corrector.language.is_code for corrector in self.correctors(path)):
            return False
        reader = self.workspace.warning_reader(self.workspace.settings_for(path))
        return reader.language.is_for(path)

    def _marks(self, corrector: Corrector, path: str, text: str, listing: Listing) -> list[Mark]:
        project = self._project(corrector, path)
        (correction,) = corrector.correct_all([text], [path], listing=listing, project=project)
        correction = self._new(path, text, dataclasses.replace(correction, notes=[]))
        return list(marks.of(text, correction, corrector.language.is_code))

    def _new(
        self, path: str, text: str, correction: Correction, analyzers: Container[str] = ()
    ) -> Correction:
        if not (name := self.workspace.settings_for(path).baseline):
            return correction
        return self._baseline(name).without_known(path, text, correction, analyzers)


def _project_of(corrector: Corrector, path: str) -> Project | None:
    return corrector.checker.project([path]) if os.path.isfile(path) else None
