"""From warnings, or from analyzers that give them, to repaired files."""

import dataclasses
import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.checkers import registry
from tt_keras.checkers.warnings import Declined, FunctionRepair, WarningChecker, Writer
from tt_keras.correction import preset_choice
from tt_keras.correction.analysis.analyzers import Analysis, Analyzer
from tt_keras.correction.findings import Correction
from tt_keras.correction.outcomes import SILENCED, TURNED_OFF, Outcome, WarningResult
from tt_keras.correction.repairing import placing, recheck, units
from tt_keras.correction.repairing.analyzing import analyzed
from tt_keras.correction.repairing.file import WarnedFile
from tt_keras.errors import InputError
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.system.build import Build
from tt_keras.system.selection import Selection
from tt_keras.text.diagnostic import NOWHERE, Diagnostic, Kind

MAX_FILE_BYTES = 5_000_000


class RepairedFile(NamedTuple):
    """A file as it was read, and its correction, which holds the result of each of its warnings."""

    path: str
    text: str
    encoding: files.Encoding
    correction: Correction


@dataclasses.dataclass
class RepairResult:
    """What came of a list of warnings. No file has been changed.

    Attributes:
        files: Those with a warning or a note.
        unplaced: The results of the warnings about other files.
        errors: A line on each file that could not be used.
        readers: For each file that analyzers have read to its end, their names.
        unanalyzed: The files on which an analyzer failed. A note of each says why.
    """

    files: list[RepairedFile]
    unplaced: list[WarningResult]
    errors: list[str]
    readers: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    unanalyzed: set[str] = dataclasses.field(default_factory=set)

    @property
    def analyzed(self) -> int:
        """How many files an analyzer has read to their end."""
        return len(self.readers)

    @property
    def accounts(self) -> list[WarningResult]:
        """What became of every warning."""
        return [*(a for file in self.files for a in file.correction.accounts), *self.unplaced]


class Setup(NamedTuple):
    """The analyzers that read a file, and how it is compiled."""

    analyzers: tuple[Analyzer, ...]
    build: Build


class Run:
    """One run over some files. Add warnings with `report` and `analyze`, and then `finish`.

    Args:
        paths: The files that may be changed.
        decoder: A model that reads warnings, or None to use the rules alone.
        rules: Whether rules may write and complete repairs.
        project: What `Checker.project` returns, if not that of the repository around the files.
        silenced: Returns the rules that are off for a file.
        texts: What some of the files hold, in the place of what is stored.
        codec_for: Returns a file's encoding, or nothing if the user has named none.
        on_failure: Returns a file's setting of that name.
    """

    def __init__(
        self,
        paths: Sequence[str],
        decoder: TreeDecoder | None,
        rules: bool = True,
        project: Any = None,
        silenced: Callable[[str], Container[str]] = lambda _: (),
        texts: Mapping[str, str] | None = None,
        codec_for: Callable[[str], str] = lambda _: "",
        on_failure: Callable[[str], Mapping[str, str]] = lambda _: {},
    ) -> None:
        self._silenced, self._texts, self._codec_for = silenced, texts or {}, codec_for
        self._paths, self._places = paths, placing.Places(paths)
        self.checker, self._writer = _checker_of(decoder), Writer(decoder, rules)
        project = project or self.checker.project(paths)
        self._open = lambda path, text: self.checker.open(path, text, project, on_failure(path))
        self._files: dict[str, WarnedFile | None] = {}
        self._seen: set[tuple[object, ...]] = set()
        self._result = RepairResult([], [], [])
        # For each analyzed file: the analyzers that read it to its end, and what they reported.
        self._setups: dict[str, Setup] = {}
        self._reported: dict[str, list[Diagnostic]] = {}
        self._seconds = 0.0

    @classmethod
    def over(cls, named: Sequence[files.PathLike], decoder: TreeDecoder | None) -> "Run":
        """Starts a run over some files, and over the code in some folders."""
        if isinstance(named, str | os.PathLike):
            raise TypeError("expected a list of paths")
        paths: list[str] = []
        errors: list[InputError] = []
        is_wanted = _checker_of(decoder).language.is_for
        for name in map(str, named):
            if not os.path.exists(name):
                raise InputError(f"{name}: No such file or directory")
            inside = Selection().walk(name, errors.append) if os.path.isdir(name) else ()
            paths += [*filter(is_wanted, inside)] + ([name] if os.path.isfile(name) else [])
        run = cls(list({os.path.realpath(path): path for path in paths}.values()), decoder)
        run._result.errors += map(str, errors)
        return run

    def report(self, warnings: Iterable[Diagnostic]) -> None:
        """Adds warnings. One that has been added before is passed over."""
        self._places.survey(warnings := list(warnings))
        for warning in map(self._places.resolved, warnings):
            key = warning.path, warning.line, warning.column, warning.check, warning.message
            if key not in self._seen:
                self._seen.add(key)
                self._place(warning)

    def analyze(self, setup_for: Callable[[str], Setup], seconds: float) -> None:
        """Runs analyzers on all cores, and adds their warnings.

        Args:
            setup_for: Returns a file's analyzers, if it has any, and its build.
            seconds: The time for one program on one file.
        """
        self._seconds, found, checker = seconds, list[Diagnostic](), self.checker
        wanted = [path for path in self._paths if setup_for(path).analyzers]
        chosen = units.translation_units(
            wanted, checker.language.is_for, checker.is_source, self._functions_of
        )
        setups = {unit: _able(setup_for(path), unit) for unit, path in chosen.items()}
        for (unit, analyzer), (warnings, problem) in self._analyses(setups, {}, "analyzing"):
            path, build = chosen[unit], setups[unit].build
            if problem and build.lists(unit) is False:
                problem = f"the compilation database does not list {unit}, and {problem}"
            if problem and (not (file := self._file(path)) or file.skip(problem)):
                self._result.unanalyzed.add(path)
            elif not problem and unit != path:
                found += (warning for warning in warnings if warning.path in self._places)
            elif not problem:
                readers = self._setups[path].analyzers if path in self._setups else ()
                self._setups[path] = Setup((*readers, analyzer), build)
                self._reported.setdefault(path, []).extend(warnings)
                found += warnings
        self._result.readers = {p: [x.name for x in s.analyzers] for p, s in self._setups.items()}
        self.report(found)

    def finish(self, suggestions: bool = False) -> RepairResult:
        """Repairs the warnings, and has the analyzers confirm the repairs of theirs.

        The fixes are confirmed by themselves, since they may be applied without the suggestions.
        """
        warned = [file for file in self._files.values() if file]
        self._repair(warned, lambda function: function.start_fixes())
        left = [file for file in warned if file.start_suggesting()]
        self._repair(left, lambda function: function.start_suggestions())
        done = (RepairedFile(f.path, f.text, f.encoding, f.correction(suggestions)) for f in warned)
        self._result.files = sorted(
            (f for f in done if f.correction.accounts or f.correction.notes), key=lambda f: f.path
        )
        return self._result

    def _repair(self, pending: list[WarnedFile], start: Callable[[FunctionRepair], None]) -> None:
        for round_ in range(recheck.ROUNDS + 1):
            functions = [function for file in pending for function in file.functions.values()]
            for function in functions:
                start(function)
            self._writer.write(functions)
            pending = [f for f in pending if f.path in self._setups and f.has_new_repairs]
            setups = {file.path: self._setups[file.path] for file in pending}
            data = {f.path: f.encoding.encode(f.correction(suggestions=True).text) for f in pending}
            results: dict[str, list[Analysis]] = {path: [] for path in setups}
            for (path, _), analysis in self._analyses(setups, data, "rechecking"):
                results[path].append(analysis)
            pending = [
                f
                for f in pending
                if not recheck.confirms(f, self._reported[f.path], results[f.path], round_)
            ]

    def _analyses(
        self, setups: Mapping[str, Setup], data: Mapping[str, bytes], what: str
    ) -> Iterator[tuple[tuple[str, Analyzer], Analysis]]:
        """Analyzes each file, or the data in its place."""
        for build in {id(setup.build): setup.build for setup in setups.values()}.values():
            jobs = [
                (analyzer, path, data.get(path))
                for path, setup in setups.items()
                if setup.build is build
                for analyzer in setup.analyzers
            ]
            for (analyzer, path, _), (warnings, problem) in zip(
                jobs, analyzed(jobs, build, self._seconds, what), strict=True
            ):
                yield (path, analyzer), Analysis([*map(self._places.resolved, warnings)], problem)

    def _functions_of(self, path: str) -> list[str]:
        return file.function_names if (file := self._file(path)) else []

    def _place(self, warning: Diagnostic) -> None:
        home, reasons = self._file(warning.path), list[str]()
        if home and home.silences(warning):
            return home.settle(WarningResult(warning, Outcome.DECLINED, SILENCED))
        if home and warning.kind in self._silenced(home.path):
            return home.settle(WarningResult(warning, Outcome.DECLINED, TURNED_OFF))
        is_passed_in = home is not None and warning.kind == Kind.NULL and home.is_passed_in(warning)
        for seen in placing.sightings(warning, is_passed_in) if warning.kind != Kind.OTHER else ():
            try:
                if file := self._file(seen.path):
                    return file.take(warning, seen)
            except Declined as declined:
                reasons.insert(0 if seen is warning else len(reasons), str(declined))
        result = WarningResult(warning, Outcome.UNHANDLED, "", warning.function)
        if warning.kind != Kind.OTHER:
            result = result.declined(reasons[0] if reasons else self._why_unread(warning.path))
        return home.settle(result) if home else self._result.unplaced.append(result)

    def _why_unread(self, path: str) -> str:
        if path == NOWHERE:
            return "its stack shows no source: try -g, and ASAN_OPTIONS=fast_unwind_on_malloc=0"
        if path in self._places:
            return "its file cannot be read"
        if not os.path.exists(path) and self._places.count_named(path) > 1:
            return "its file's name fits several files here, so name just one folder"
        is_there = os.path.exists(path)
        return "its file is not among the named ones" if is_there else "its file was not found"

    def _file(self, path: str) -> WarnedFile | None:
        if path not in self._files and path in self._texts:
            text = self._texts[path]
            self._files[path] = WarnedFile(path, text, files.Encoding(), self._open)
        elif path not in self._files and path in self._places:
            self._files[path] = None
            try:
                with files.located(path), files.opened(path) as stream:
                    if len(data := stream.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
                        raise InputError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
                    decoded = files.decode(data, self._codec_for(path))
                    self._files[path] = WarnedFile(path, *decoded, self._open)
            except InputError as error:
                self._result.errors.append(str(error))
        return self._files.get(path)


def _able(setup: Setup, path: str) -> Setup:
    """Leaves out the analyzers of other languages. If that is all, they will say so themselves."""
    able = tuple(analyzer for analyzer in setup.analyzers if analyzer.reads(path, setup.build))
    return Setup(able or setup.analyzers, setup.build)


def _checker_of(decoder: TreeDecoder | None) -> WarningChecker:
    preset = None if decoder else preset_choice.for_language(None, reads_warnings=True)
    checker = preset.checker if preset else decoder and registry.lookup(decoder.config.data)
    if not isinstance(checker, WarningChecker):
        raise InputError("this model's language has no checker that repairs warnings")
    return checker
