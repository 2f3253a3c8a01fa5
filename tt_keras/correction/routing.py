"""Sends each file to what checks it: a model, analyzers, or a model of prose for its comments."""

import dataclasses
import functools
import os
import pathlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

from tt_keras import files, presets
from tt_keras.checkers.interface import Listing
from tt_keras.checkers.warnings import WarningChecker
from tt_keras.correction import coverage, inputs, preset_choice
from tt_keras.correction.analysis import analyzers
from tt_keras.correction.corrector import Corrector
from tt_keras.correction.coverage import Coverage
from tt_keras.correction.outcomes import WarningResult
from tt_keras.correction.repairing.run import RepairResult, Run, Setup
from tt_keras.correction.reports import FileReport
from tt_keras.correction.settings import Settings
from tt_keras.correction.workspace import Choice, Workspace
from tt_keras.errors import InputError
from tt_keras.system import git
from tt_keras.text.diagnostic import Diagnostic

# A log may name any file, so all its files are repaired in one run.
_LOGS = "logs"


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
        is_partial: Whether a flag leaves out some files of the named folders.
        warnings: Those of the logs, if the user has asked for repairs of warnings.
        unplaced: After a run, the results of the warnings whose file was not read.
        coverage: After a run, what has been looked for in each file.
        unanalyzed: After a run, the files on which an analyzer failed.
        gaps: A line on anything else that was asked for, and that was not looked at.
    """

    workspace: Workspace
    fail: inputs.Tell
    is_forced: bool = False
    model: str | None = None
    listing: Listing = "best"
    since: git.Since | None = None
    unread: IO[bytes] | None = None
    seconds: float = 300
    is_partial: bool = False
    warnings: Sequence[Diagnostic] | None = None
    unplaced: list[WarningResult] = dataclasses.field(default_factory=list)
    coverage: dict[str, Coverage] = dataclasses.field(default_factory=dict)
    unanalyzed: set[str] = dataclasses.field(default_factory=set)
    gaps: list[str] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        self._analyzers = functools.cache(analyzers.choose)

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
        workspace, groups = self.workspace, dict[object, list[str]]()
        commented = [] if self.is_forced else list(filter(workspace.comments_model, paths))
        of_comments = {x.path: x for x in self._corrected(commented, self._comments_choice)}
        for path in (x for x in paths if x not in commented or workspace.model_for(x)):
            groups.setdefault(self._run_of(path), []).append(path)
        if self.warnings:
            groups.setdefault(_LOGS, [])
        for run, group in groups.items():
            for report in (
                self.repaired(group, named) if run else self._corrected(group, self._choice)
            ):
                other = of_comments.pop(report.path, None)
                yield _joined(report, other) if other and other.text == report.text else report
        yield from of_comments.values()

    def repaired(self, paths: Sequence[str], named: Sequence[str]) -> list[FileReport]:
        """Repairs the logs' warnings, and those of the analyzers in each file's settings."""
        settings_for = self.workspace.settings_for
        reader = self.warning_reader(settings_for(paths[0] if paths else files.STDIN))
        for path in (path for path in paths if not os.path.isfile(path)):
            self.fail(f"{path}: No such file or directory")
        paths = list(filter(os.path.isfile, paths))
        include = dict.fromkeys(folder for path in paths for folder in settings_for(path).include)
        run = Run(
            paths,
            reader.decoder,
            project=reader.checker.project(paths, list(include)),
            silenced=lambda path: settings_for(path).silenced,
            codec_for=self.codec_for,
            on_failure=lambda path: dict(settings_for(path).on_failure),
        )
        setup = functools.cache(lambda own: Setup(tuple(self._analyzers(own.analyzers)), own.build))
        run.analyze(lambda path: setup(settings_for(path)), self.seconds)
        run.report(self.warnings or ())
        result = run.finish()
        for error in result.errors:
            self.fail(error)
        if result.unanalyzed and not result.analyzed:
            self.fail("no file could be analyzed")
        self._take_stock(result, paths, named, run.checker)
        return [
            FileReport(path, text, encoding, correction.with_suggestions(text))
            if settings_for(path).suggestions
            else FileReport(path, text, encoding, correction)
            for path, text, encoding, correction in result.files
        ]

    def _take_stock(
        self,
        result: RepairResult,
        paths: Sequence[str],
        named: Sequence[str],
        checker: WarningChecker,
    ) -> None:
        self.unplaced += result.unplaced
        self.unanalyzed |= result.unanalyzed
        warned = {file.path: file.correction.accounts for file in result.files}
        for path in paths:
            covered = self._coverage_of(path)
            if checker.is_source(path):
                # A log does not say which files were built, except where it has a warning.
                own = (result.warning for result in warned.get(path, ()))
                covered.sources.update(coverage.source_of(x, covered.analyzers) for x in own)
                covered.sources -= covered.analyzers
                covered.sources.update(result.readers.get(path, ()))
            # What is reported in a header depends on the files that include it.
            elif not self.is_partial and _holds(named, self.workspace.settings_for(path).folder):
                covered.sources |= covered.analyzers
        logged = {warning.path for warning in self.warnings or ()}
        elsewhere = (x.warning.path for x in result.unplaced if x.warning.path in logged)
        for other, own_path in coverage.other_copies(
            elsewhere, paths, list(filter(warned.get, warned))
        ):
            self.gaps.append(
                f"{own_path}: not checked, since the log is about {other}, which is another copy. "
                "Run tt-correct there, or give it this copy's log."
            )

    def _coverage_of(self, path: str) -> Coverage:
        if path not in self.coverage:
            found = self.workspace.settings_for(path)
            chosen = self._analyzers(found.analyzers) if self._run_of(path) else ()
            self.coverage[path] = Coverage(set(), frozenset(x.name for x in chosen), found.silenced)
        return self.coverage[path]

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

    def _run_of(self, path: str) -> object:
        """Returns what tells a file's run over warnings from others, or None if it has none."""
        found, is_asked = self.workspace.settings_for(path), self.warnings is not None
        if path == files.STDIN or not (is_asked or (found.analyzers and not self.is_forced)):
            return None
        reader = self.warning_reader(found)
        has_no_model = is_asked and (self.is_forced or not self.workspace.model_for(path))
        if not (reader.language.is_for(path) or has_no_model):
            return None
        return _LOGS if self.warnings else reader.decoder

    def _corrected(
        self, paths: Sequence[str], choose: Callable[[str], Choice]
    ) -> Iterator[FileReport]:
        given = self.listing, self.since, self.unread, self.codec_for
        job = inputs.Job(choose, self.workspace.corrector, *given)
        for report in inputs.correct_files(paths, job, self.fail):
            is_code = self.workspace.corrector(choose(report.path)).language.is_code
            self._coverage_of(report.path).sources.add(coverage.CODE if is_code else coverage.PROSE)
            yield report

    def codec_for(self, path: str) -> str:
        """Returns the encoding that a file's settings name, if any."""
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


def _holds(named: Iterable[str], folder: pathlib.Path) -> bool:
    return any(folder.resolve().is_relative_to(os.path.realpath(name)) for name in named)


def _joined(report: FileReport, other: FileReport) -> FileReport:
    return dataclasses.replace(
        report, correction=report.correction.plus(report.text, other.correction)
    )
