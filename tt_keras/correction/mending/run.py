"""From warnings, or from analyzers that give them, to repaired files."""

import dataclasses
import functools
import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.correction import preset_choice
from tt_keras.correction.accounts import SILENCED, TURNED_OFF, Account, Outcome
from tt_keras.correction.analysis.analyzers import Analysis, Analyzer
from tt_keras.correction.findings import Correction
from tt_keras.correction.mending import placing, recheck
from tt_keras.correction.mending.analyzing import analyzed
from tt_keras.correction.mending.file import WarnedFile
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.frontends.base import Note
from tt_keras.frontends.interface import FrontEnd
from tt_keras.frontends.mending import Asking, Declined, Writers
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.system.build import Build
from tt_keras.system.selection import Selection
from tt_keras.text.diagnostic import NOWHERE, Diagnostic, Kind
from tt_keras.trees import Tree
from tt_keras.trees.results import Hypothesis
from tt_keras.trees.status import Status

MAX_FILE_BYTES = 5_000_000


class MendedFile(NamedTuple):
    """A file as it was read, and its correction, which holds an account of each of its warnings."""

    path: str
    text: str
    encoding: files.Encoding
    correction: Correction


@dataclasses.dataclass
class Mended:
    """What came of a list of warnings. No file has been changed.

    Attributes:
        files: Those with a warning or a note.
        unplaced: The accounts of the warnings about other files.
        errors: A line on each file that could not be used.
        analyzed: How many files an analyzer has read to their end.
    """

    files: list[MendedFile]
    unplaced: list[Account]
    errors: list[str]
    analyzed: int = 0

    @property
    def accounts(self) -> list[Account]:
        """What became of every warning."""
        return [*(a for file in self.files for a in file.correction.accounts), *self.unplaced]


class Run:
    """One run over some files. Add warnings with `report` and `analyze`, and then `finish`.

    Args:
        paths: The files that may be changed.
        decoder: A model that reads warnings, or None to use the rules alone.
        rules: Whether rules may write and complete repairs.
        project: What `FrontEnd.project` returns, if not that of the repository around the files.
        silenced: Returns the rules that are off for a file.
        texts: What some of the files hold, in the place of what is stored.
        codec: The files' encoding, if the user has named one.
    """

    def __init__(
        self,
        paths: Sequence[str],
        decoder: TreeDecoder | None,
        rules: bool = True,
        project: Any = None,
        silenced: Callable[[str], Container[str]] = lambda _: (),
        texts: Mapping[str, str] | None = None,
        codec: str = "",
    ) -> None:
        self._silenced, self._texts, self._codec = silenced, texts or {}, codec
        self._paths, self._places, self._decoder = paths, placing.Places(paths), decoder
        self._language = _language_of(decoder)
        project = project or self._language.project(paths)
        self._open_mender = functools.partial(self._language.mender, project=project)
        floor = decoder.config.decoding.min_confidence if decoder else 0.0
        self._writers = Writers(decoder.vocabulary.has_leaf if decoder else None, floor, rules)
        self._files: dict[str, WarnedFile | None] = {}
        self._seen: set[tuple[object, ...]] = set()
        self._answers: dict[Tree, Sequence[Hypothesis]] = {}
        self._result = Mended([], [], [])
        # For each analyzed file: the analyzers that read it, and what they reported.
        self._baseline: dict[str, tuple[list[Analyzer], list[Diagnostic]]] = {}
        self._build, self._seconds = Build(), 0.0

    @classmethod
    def over(cls, named: Sequence[files.PathLike], decoder: TreeDecoder | None) -> "Run":
        """Starts a run over some files, and over the code in some folders."""
        if isinstance(named, str | os.PathLike):
            raise TypeError("expected a list of paths")
        paths: list[str] = []
        errors: list[InputError] = []
        for name in map(str, named):
            if not os.path.exists(name):
                raise InputError(f"{name}: No such file or directory")
            inside = Selection().walk(name, errors.append) if os.path.isdir(name) else ()
            paths += [*filter(_language_of(decoder).is_for, inside)] + [name] * os.path.isfile(name)
        run = cls(list({os.path.realpath(path): path for path in paths}.values()), decoder)
        run._result.errors += map(str, errors)
        return run

    def report(self, warnings: Iterable[Diagnostic]) -> None:
        """Adds warnings. One that has been added before is passed over."""
        for warning in map(self._places.resolved, warnings):
            key = warning.path, warning.line, warning.column, warning.check, warning.message
            if key not in self._seen:
                self._seen.add(key)
                self._place(warning)

    def analyze(
        self, analyzers: Sequence[Analyzer], build: Build, seconds: float, named: Sequence[str] = ()
    ) -> None:
        """Runs analyzers on all cores, and adds their warnings.

        Args:
            analyzers: The programs.
            build: How the files are compiled.
            seconds: The time for one program on one file.
            named: The files to analyze even if they are headers, or not in the build's database.
        """
        self._build, self._seconds = build, seconds
        units = [
            p
            for p in self._paths
            if p in named or (self._language.is_analyzed(p) and build.lists(p) is not False)
        ]
        jobs = [(analyzer, path, None) for path in units for analyzer in analyzers]
        found = []
        for (analyzer, path, _), (warnings, problem) in zip(
            jobs, analyzed(jobs, self._build, self._seconds, "analyzing"), strict=True
        ):
            if not problem:
                readers, known = self._baseline.setdefault(path, ([], []))
                readers.append(analyzer)
                known += map(self._places.resolved, warnings)
                found += warnings
            elif file := self._file(path):
                file.notes.append(Note(1, "skipped", f"skipped: {problem}"))
        self._result.analyzed = len(self._baseline)
        self.report(found)

    def finish(self) -> Mended:
        """Repairs the warnings, and has the analyzers confirm the repairs of theirs."""
        warned = [file for file in self._files.values() if file]
        pending = warned
        for round_ in range(recheck.ROUNDS + 1):
            self._drive([m.mend(self._writers) for file in pending for m in file.mendings.values()])
            texts = {
                f.path: c.text
                for f in pending
                if f.path in self._baseline and (c := f.correction()).edits
            }
            pending = [file for file in pending if file.path in texts]
            jobs = [
                (analyzer, f.path, f.encoding.encode(texts[f.path]))
                for f in pending
                for analyzer in self._baseline[f.path][0]
            ]
            results: dict[str, list[Analysis]] = {path: [] for path in texts}
            for (_, path, _), (warnings, problem) in zip(
                jobs, analyzed(jobs, self._build, self._seconds, "rechecking"), strict=True
            ):
                results[path].append(Analysis(list(map(self._places.resolved, warnings)), problem))
            pending = [
                f
                for f in pending
                if not recheck.confirms(f, self._baseline[f.path][1], results[f.path], round_)
            ]
        done = (MendedFile(f.path, f.text, f.encoding, f.correction()) for f in warned)
        self._result.files = sorted(
            (f for f in done if f.correction.accounts or f.correction.notes), key=lambda f: f.path
        )
        return self._result

    def _place(self, warning: Diagnostic) -> None:
        home, reasons = self._file(warning.path), list[str]()
        if home and home.silences(warning):
            return home.settled.append(Account(warning, Outcome.DECLINED, SILENCED))
        if home and warning.kind in self._silenced(home.path):
            return home.settled.append(Account(warning, Outcome.DECLINED, TURNED_OFF))
        is_passed_in = home is not None and warning.kind == Kind.NULL and home.is_passed_in(warning)
        for seen in placing.sightings(warning, is_passed_in) if warning.kind != Kind.OTHER else ():
            try:
                if file := self._file(seen.path):
                    return file.take(warning, seen)
            except Declined as declined:
                reasons.insert(0 if seen is warning else len(reasons), str(declined))
        account = Account(warning, Outcome.UNHANDLED, "", warning.function)
        if warning.kind != Kind.OTHER:
            account = account.declined(reasons[0] if reasons else self._why_unread(warning.path))
        (home.settled if home else self._result.unplaced).append(account)
        return None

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
            self._files[path] = WarnedFile(path, text, files.Encoding(), self._open_mender)
        elif path not in self._files and path in self._places:
            self._files[path] = None
            try:
                with files.located(path), files.opened(path) as stream:
                    if len(data := stream.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
                        raise InputError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
                    decoded = files.decode(data, self._codec)
                    self._files[path] = WarnedFile(path, *decoded, self._open_mender)
            except InputError as error:
                self._result.errors.append(str(error))
        return self._files.get(path)

    def _drive(self, mendings: list[Asking]) -> None:
        """Takes every function one question further at a time, so that the model gets batches."""
        questions = {m: question for m in mendings if (question := next(m, None))}
        while questions and self._decoder:
            fresh = [
                tree for tree in dict.fromkeys(questions.values()) if tree not in self._answers
            ]
            for tree, (status, found) in zip(
                fresh, self._decoder.decode(fresh, 0.0, True, True), strict=True
            ):
                self._answers[tree] = [h for h in found if status == Status.OK and h.tree != tree]
            asked, questions = questions, {}
            for mending, question in asked.items():
                try:
                    questions[mending] = mending.send(self._answers[question])
                except StopIteration:
                    continue


def _language_of(decoder: TreeDecoder | None) -> FrontEnd:
    if decoder:
        return registry.lookup(decoder.config.data)
    return preset_choice.for_language(None, reads_warnings=True).front_end
