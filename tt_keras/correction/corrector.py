"""Text in, edits out."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from tt_keras import files
from tt_keras.checkers import registry as checkers
from tt_keras.checkers.interface import Listing, Project, Request
from tt_keras.checkers.preferences import Preferences
from tt_keras.correction import preset_choice
from tt_keras.correction.analysis import logs
from tt_keras.correction.analysis.analyzers import choose
from tt_keras.correction.batch import Batch, Source
from tt_keras.correction.findings import Correction
from tt_keras.correction.remembering import Memory
from tt_keras.correction.repairing.run import RepairResult, Run, Setup
from tt_keras.errors import InputError
from tt_keras.frontends.base import Document
from tt_keras.inference import caches
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.system.background import Background
from tt_keras.system.build import Build
from tt_keras.text.diagnostic import Diagnostic
from tt_keras.trees import Tree

MAX_TEXT_LENGTH = 5_000_000


class Corrector:
    """Corrects text with a model and its front end.

    ```python
    result = Corrector.load("c").correct(source)
    ```

    A model that was not trained to read warnings leaves those to the preset of its language that
    was. A model that was leaves text without a warning to the other preset.

    Args:
        decoder: The model.
        build: Include paths and defines, for a front end that reads headers.
        tokenized: For prose: each line is one sentence, with spaces between its tokens.
        preferences: The rules to silence, a threshold, a writer's words and dialect, and whether
            suggestions are applied.

    Attributes:
        front_end: The name of its front end.
        language: That front end.
        checker: What chooses among the model's candidates.
        suffixes: The extensions of the files that it is for.
        reads_warnings: Whether its model was trained to read warnings.
    """

    def __init__(
        self,
        decoder: TreeDecoder,
        build: Build | None = None,
        tokenized: bool = False,
        preferences: Preferences | None = None,
    ) -> None:
        self.decoder, self.front_end = decoder, decoder.config.data.front_end
        self.checker = checkers.lookup(decoder.config.data, preferences)
        self.language, self._read = self.checker.language, self.checker.reader(build, tokenized)
        self.suffixes = self.language.suffixes
        self._tokenized = tokenized
        self.reads_warnings = self.checker.reads_warnings(decoder.vocabulary)

    @classmethod
    def load(
        cls,
        model: files.PathLike,
        overrides: Iterable[str] = (),
        build: Build | None = None,
        tokenized: bool = False,
        preferences: Preferences | None = None,
    ) -> "Corrector":
        """Opens a preset, a model folder or an export, with settings such as `beam_size=12`."""
        return cls(TreeDecoder.load(model, overrides), build, tokenized, preferences)

    @classmethod
    def connect(cls, url: str, **options: Any) -> "Corrector":
        """Uses an export on TF Serving, as in `connect("http://localhost:8501/v1/models/c")`.

        This needs no TensorFlow. The options are `timeout` in seconds, `retries` and `batch_size`.
        """
        return cls(TreeDecoder.connect(url, **options))

    def correct(
        self,
        text: str,
        filename: str | None = None,
        min_confidence: float | None = None,
        suggestions: bool | None = None,
    ) -> Correction:
        """Corrects one text.

        Args:
            text: At most `MAX_TEXT_LENGTH` characters.
            filename: Its extension may tell the front end which dialect the text is in.
            min_confidence: The threshold for an edit, in the place of the model's own. In English,
                every edit that reaches it is a fix.
            suggestions: Whether to apply the suggestions too, if not as the preferences say.
        """
        return self.correct_all([text], [filename], min_confidence, suggestions=suggestions)[0]

    def read(self, text: str, filename: str | None = None) -> Document:
        """Returns the functions or sentences of a text, as the model would be given them."""
        return self._read(text, self.decoder.vocabulary, filename)

    def trees(self, text: str, filename: str | None = None) -> list[Tree]:
        """Returns only their trees, which `generate`, `TreeDecoder` and an export take."""
        return [unit.tree for unit in self.read(text, filename).units]

    def correct_all(
        self,
        texts: Sequence[str],
        filenames: Sequence[str | None] | None = None,
        min_confidence: float | None = None,
        listing: Listing = "best",
        earlier: Sequence[str] | None = None,
        project: Project | None = None,
        suggestions: bool | None = None,
    ) -> list[Correction]:
        """Like `correct` for each text, but faster.

        Args:
            texts: As for `correct`.
            filenames: The same.
            min_confidence: The same.
            listing: `others` adds each finding's alternatives. `all` adds the doubtful findings
                too, which is several times slower.
            earlier: Another version of each text. The parts that it has too are left alone.
            project: What `checker.project` has read around the texts, for `decoding.evidence`.
                Without it, each text stands alone.
            suggestions: As for `correct`.
        """
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise TypeError("expected text as str. tt_keras.files.decode turns bytes into text.")
        names, olds = filenames or [None] * len(texts), earlier or [""] * len(texts)
        names = [name and os.fspath(name) for name in names]
        sources = [Source(*given) for given in zip(texts, names, olds, strict=True)]
        (corrections,) = self.correct_batches(
            [sources], min_confidence, listing, project, suggestions
        )
        return corrections

    def correct_batches(
        self,
        batches: Iterable[Sequence[Source]],
        min_confidence: float | None = None,
        listing: Listing = "best",
        project: Project | None = None,
        suggestions: bool | None = None,
    ) -> Iterator[list[Correction]]:
        """Like `correct_all` for each batch. It parses the next one while the model runs."""
        applies = self._applies(suggestions)
        if self.reads_warnings:
            yield from self._unwarned.correct_batches(
                batches, min_confidence, listing, project, applies
            )
            return
        if min_confidence is None:
            min_confidence = self.checker.preferences.min_confidence
        own = self.decoder.config.decoding
        thresholds = own.min_confidence, own.fix_confidence
        if min_confidence is not None:
            thresholds = min_confidence, 0.0
        memory = self._memory(thresholds, listing)
        request = Request(self.decoder, *thresholds, listing, project)
        parsed = (
            Batch(_within_limit(x), self.read, self.checker, request, memory) for x in batches
        )
        with Background() as background:
            waiting: list[tuple[Batch, Callable[[], None]]] = []

            def oldest() -> list[Correction]:
                batch, wait = waiting.pop(0)
                wait()
                return batch.finish(applies)

            # Other processes screen the next batch while this one is prepared.
            for batch in _one_ahead(parsed):
                batch.prepare()
                # Loading TensorFlow mutes standard error, so nothing else may run meanwhile.
                overlaps = waiting and self.decoder.is_loaded
                waiting.append(
                    (batch, background.start(batch.propose) if overlaps else batch.propose)
                )
                if len(waiting) > 1:
                    yield oldest()
            if waiting:
                yield oldest()

    def repair_warnings(
        self,
        warnings: str | Iterable[Diagnostic],
        paths: Sequence[files.PathLike] = (".",),
        suggestions: bool | None = None,
    ) -> RepairResult:
        """Repairs what a log reports, in memory: no file is changed.

        Args:
            warnings: The text of a log or of a SARIF file, or what `analysis.logs` made of one.
            paths: The files and folders in which to repair.
            suggestions: As for `correct`.
        """
        run = Run.over(paths, self._warning_reader)
        errors: list[str] = []
        run.report(
            logs.parse(warnings, fail=errors.append) if isinstance(warnings, str) else warnings
        )
        result = run.finish(self._applies(suggestions))
        result.errors += errors
        return result

    def analyze(
        self,
        paths: Sequence[files.PathLike],
        analyzers: Sequence[str] = ("auto",),
        build: Build | None = None,
        seconds: float = 300,
        suggestions: bool | None = None,
    ) -> RepairResult:
        """Runs analyzers, repairs what they report, and runs them again. No file is changed.

        Args:
            paths: Files and folders.
            analyzers: Names from `analysis.analyzers.NAMES`, or `auto` for those installed.
            build: Include paths, defines and `compile_commands.json`.
            seconds: The time for one analyzer on one file.
            suggestions: As for `correct`.
        """
        chosen = choose([analyzers] if isinstance(analyzers, str) else analyzers)
        run = Run.over(paths, self._warning_reader)
        setup = Setup(tuple(chosen), build or Build())
        run.analyze(lambda _: setup, seconds)
        return run.finish(self._applies(suggestions))

    def _applies(self, suggestions: bool | None) -> bool:
        return self.checker.preferences.suggestions if suggestions is None else suggestions

    @functools.cached_property
    def _unwarned(self) -> "Corrector":
        name = preset_choice.for_language(self.language, reads_warnings=False).name
        return Corrector(
            TreeDecoder.load(name, cache=self.decoder.cache), preferences=self.checker.preferences
        )

    @functools.cached_property
    def _warning_reader(self) -> TreeDecoder:
        if self.reads_warnings:
            return self.decoder
        return TreeDecoder.load(preset_choice.for_language(self.language, reads_warnings=True).name)

    def _memory(self, thresholds: tuple[float, float], listing: Listing) -> Memory | None:
        # A front end that reads headers depends on files that we do not know.
        if not self.decoder.cache or self.language.option == "build":
            return None
        settings = self.decoder.config.to_dict(), self._tokenized, thresholds, listing
        versions = list(map(caches.version_of, self.language.packages))
        preferences = self.checker.preferences._replace(suggestions=False)
        wishes = [sorted(x) if isinstance(x, frozenset) else x for x in preferences]
        named = self.decoder.fingerprint, self.checker.digest(self.decoder.config.decoding)
        return Memory(self.decoder.cache, *named, *settings, versions, wishes)


def _one_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Yields each batch only once the next has been made."""
    waiting = list(itertools.islice(batches, 1))
    for batch in batches:
        yield waiting.pop()
        waiting.append(batch)
    yield from waiting


def _within_limit(sources: Sequence[Source]) -> Sequence[Source]:
    if any(len(source.text) > MAX_TEXT_LENGTH for source in sources):
        raise InputError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    return sources
