"""Sends each file to what checks it: a model, analyzers, or a model of prose for its comments."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

from tt_keras import files, presets
from tt_keras.correction import inputs, preset_choice
from tt_keras.correction.accounts import Account
from tt_keras.correction.analysis import analyzers
from tt_keras.correction.batch import Listing
from tt_keras.correction.corrector import Corrector
from tt_keras.correction.findings import Finding
from tt_keras.correction.mending.run import Run
from tt_keras.correction.repairs import changed_part
from tt_keras.correction.reports import FileReport
from tt_keras.correction.settings import Settings
from tt_keras.correction.workspace import Choice, Workspace
from tt_keras.errors import InputError
from tt_keras.system import git
from tt_keras.text.diagnostic import Diagnostic


@dataclasses.dataclass
class Router:
    """One run of checks.

    Attributes:
        workspace: The settings and the models.
        fail: Takes the error of a file that cannot be used.
        is_forced: Whether `model` reads every file, whatever its name.
        model: That model's name, or None for a server's.
        listing: As for `inputs.Job`.
        since: The same.
        unread: The same.
        seconds: The time for one analyzer on one file.
        unplaced: After a run, the accounts of the warnings whose file was not read.
    """

    workspace: Workspace
    fail: inputs.Tell
    is_forced: bool = False
    model: str | None = None
    listing: Listing = "best"
    since: git.Since | None = None
    unread: IO[bytes] | None = None
    seconds: float = 300
    unplaced: list[Account] = dataclasses.field(default_factory=list)

    def corrector_for(self, path: str) -> Corrector:
        """Returns the corrector of a file that has been checked."""
        return self.workspace.corrector(self._choice(path, is_last_resort=True))

    def wants(self, path: str, is_named: bool = False) -> bool:
        """Says whether anything reads a file that was found in a folder, or named by a hook."""
        if self.is_forced:
            return self.corrector_for(path).language.is_for(path)
        return bool(self.workspace.model_for(path, is_named) or self.workspace.comments_model(path))

    def reports(self, paths: Sequence[str], named: Sequence[str]) -> Iterator[FileReport]:
        """Checks files as their settings say."""
        workspace, groups = self.workspace, dict[Settings | None, list[str]]()
        commented = [] if self.is_forced else list(filter(workspace.comments_model, paths))
        of_comments = {x.path: x for x in self._corrected(commented, self._comments_choice)}
        for path in (x for x in paths if x not in commented or workspace.model_for(x)):
            found = workspace.settings_for(path)
            groups.setdefault(found if self._is_analyzed(path, found) else None, []).append(path)
        for own, group in groups.items():
            for report in (
                self.mended(group, named) if own else self._corrected(group, self._choice)
            ):
                other = of_comments.pop(report.path, None)
                yield _joined(report, other) if other and other.text == report.text else report
        yield from of_comments.values()

    def mended(
        self, paths: Sequence[str], named: Sequence[str], warnings: Iterable[Diagnostic] = ()
    ) -> list[FileReport]:
        """Repairs warnings, and those of the analyzers in the first file's settings."""
        found = self.workspace.settings_for(paths[0] if paths else files.STDIN)
        chosen, reader = analyzers.choose(found.analyzers), self.warning_reader(found)
        for path in (path for path in paths if not os.path.isfile(path)):
            self.fail(f"{path}: No such file or directory")
        paths = list(filter(os.path.isfile, paths))
        project = reader.language.project(paths, found.include)

        def silenced(path: str) -> frozenset[str]:
            return self.workspace.settings_for(path).silenced

        run = Run(paths, reader.decoder, True, project, silenced, codec=found.encoding)
        if chosen:
            run.analyze(chosen, found.build, self.seconds, named)
        run.report(warnings)
        mended = run.finish()
        for error in mended.errors:
            self.fail(error)
        if chosen and paths and not mended.analyzed:
            self.fail("no file could be analyzed")
        self.unplaced += mended.unplaced
        return [self._changed(FileReport(*file), reader) for file in mended.files]

    def warning_reader(self, found: Settings) -> Corrector:
        """Opens the model for warnings. A preset that reads none hands over to one that does."""
        if not self.is_forced:
            return self.workspace.warning_reader(found)
        own = self.workspace.corrector(Choice(self.model, found))
        if own.reads_warnings:
            return own
        preset = preset_choice.for_language(own.language, reads_warnings=True).name
        if self.model not in presets.folders():
            raise InputError(
                f"{self.model or 'the server'}: this model was not trained to read warnings. "
                f"Leave it out, or fine-tune {preset}."
            )
        return self.workspace.corrector(Choice(preset, found))

    def _is_analyzed(self, path: str, found: Settings) -> bool:
        if not found.analyzers or self.is_forced or path == files.STDIN:
            return False
        return self.warning_reader(found).language.is_for(path)

    def _corrected(
        self, paths: Sequence[str], choose: Callable[[str], Choice]
    ) -> Iterator[FileReport]:
        given = self.listing, self.since, self.unread, self._codec_for
        job = inputs.Job(choose, self.workspace.corrector, *given)
        return inputs.correct_files(paths, job, self.fail)

    def _codec_for(self, path: str) -> str:
        return self.workspace.settings_for(path).encoding

    def _choice(self, path: str, is_last_resort: bool = False) -> Choice:
        model = self.model if self.is_forced else self.workspace.model_for(path)
        if not (model or self.is_forced) and is_last_resort:
            return self._comments_choice(path)
        if not (model or self.is_forced) and (path == files.STDIN or os.path.exists(path)):
            name = files.display_name(path)
            raise InputError(f"{name}: no preset goes with this name. Give --model.")
        return Choice(model, self.workspace.settings_for(path))

    def _comments_choice(self, path: str) -> Choice:
        return Choice(self.workspace.comments_model(path), self.workspace.settings_for(path))

    def _changed(self, report: FileReport, reader: Corrector) -> FileReport:
        """With `since`, leaves out the warnings in the functions that have not changed."""
        if not (
            earlier := inputs.earlier_text(report.path, self.since, self._codec_for(report.path))
        ):
            return report
        now, then = (reader.read(text, report.path) for text in (report.text, earlier))
        changed = changed_part(now, report.text, then, earlier, reader.language.essence).units
        same = {unit.name for unit in now.units} - {unit.name for unit in changed}

        def keeps(subject: Finding | Account) -> bool:
            return (subject.name if isinstance(subject, Finding) else subject.function) not in same

        return dataclasses.replace(report, correction=report.correction.only(report.text, keeps))


def _joined(report: FileReport, other: FileReport) -> FileReport:
    return dataclasses.replace(
        report, correction=report.correction.plus(report.text, other.correction)
    )
