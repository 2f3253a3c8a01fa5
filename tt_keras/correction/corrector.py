"""Text in, edits out."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tt_keras import files
from tt_keras.correction import preset_choice
from tt_keras.correction.analysis import logs
from tt_keras.correction.analysis.analyzers import choose
from tt_keras.correction.findings import Correction
from tt_keras.correction.mending.run import Mended, Run
from tt_keras.correction.repairs import MIN_WITH_EVIDENCE, SURE, Repairs, changed_part
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.frontends.base import Document, Note, Unit
from tt_keras.frontends.evidence import Witness
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.system.build import Build
from tt_keras.text.diagnostic import Diagnostic
from tt_keras.trees import Tree
from tt_keras.trees.results import Decoded
from tt_keras.trees.status import Status

MAX_TEXT_LENGTH = 5_000_000
Listing = Literal["best", "others", "all"]


class _Evidence(NamedTuple):
    """A document's witness, and the units that it is sure are flawed."""

    witness: Witness
    flawed: list[Unit]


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

    Attributes:
        front_end: The name of its front end.
        language: That front end.
        suffixes: The extensions of the files that it is for.
    """

    def __init__(
        self, decoder: TreeDecoder, build: Build | None = None, tokenized: bool = False
    ) -> None:
        self.decoder, self.front_end = decoder, decoder.config.data.front_end
        self._read = registry.reader(decoder.config.data, build, tokenized)
        self.language = registry.lookup(decoder.config.data)
        self.suffixes = self.language.suffixes
        self._reads_warnings = self.language.reads_warnings(decoder.vocabulary)

    @classmethod
    def load(
        cls,
        model: files.PathLike,
        overrides: Iterable[str] = (),
        build: Build | None = None,
        tokenized: bool = False,
    ) -> "Corrector":
        """Opens a preset, a model folder or an export, with settings such as `beam_size=12`."""
        return cls(TreeDecoder.load(model, overrides), build, tokenized)

    @classmethod
    def connect(cls, url: str, **options: Any) -> "Corrector":
        """Uses an export on TF Serving, as in `connect("http://localhost:8501/v1/models/c")`.

        This needs no TensorFlow. The options are `timeout` in seconds, `retries` and `batch_size`.
        """
        return cls(TreeDecoder.connect(url, **options))

    def correct(
        self, text: str, filename: str | None = None, min_confidence: float | None = None
    ) -> Correction:
        """Corrects one text.

        Args:
            text: At most `MAX_TEXT_LENGTH` characters.
            filename: Its extension may tell the front end which dialect the text is in.
            min_confidence: The threshold for an edit, in the place of the model's own.
        """
        return self.correct_all([text], [filename], min_confidence)[0]

    def correct_all(
        self,
        texts: Sequence[str],
        filenames: Sequence[str | None] | None = None,
        min_confidence: float | None = None,
        listing: Listing = "best",
        earlier: Sequence[str] | None = None,
        project: Any = None,
    ) -> list[Correction]:
        """Like `correct` for each text, but faster.

        Args:
            texts: As for `correct`.
            filenames: The same.
            min_confidence: The same.
            listing: `others` adds each finding's alternatives. `all` adds the doubtful findings
                too, which is several times slower.
            earlier: Another version of each text. The parts that it has too are left alone.
            project: What `language.project` has read around the texts, for `decoding.evidence`.
                Without it, each text stands alone.
        """
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise TypeError("expected text as str. tt_keras.files.decode turns bytes into text.")
        if any(len(text) > MAX_TEXT_LENGTH for text in texts):
            raise InputError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        if self._reads_warnings:
            given = texts, filenames, min_confidence, listing, earlier, project
            return self._unwarned.correct_all(*given)
        if min_confidence is None:
            min_confidence = self.decoder.config.decoding.min_confidence
        names, olds = filenames or [None] * len(texts), earlier or [""] * len(texts)
        documents = [self._document(*given) for given in zip(texts, names, olds, strict=True)]
        trees = [unit.tree for document in documents for unit in document.units]
        proposed = self.language.propose(self.decoder, trees, min_confidence)
        results = dict(zip(trees, proposed, strict=True))
        evidence = [self._evidence(found, project, results, min_confidence) for found in documents]
        if min_confidence > MIN_WITH_EVIDENCE:
            flawed = [unit.tree for found in evidence if found for unit in found.flawed]
            deeper = zip(flawed, self.decoder.decode(flawed, MIN_WITH_EVIDENCE), strict=True)
            results.update((tree, found) for tree, found in deeper if found.status == Status.OK)
        wanted = [
            tree
            for tree, result in results.items()
            if listing != "best" and (listing == "all" or result.text != str(tree))
        ]
        listed = self.decoder.decode(wanted, min_confidence, search_all=True, progress=True)
        others = dict(zip(wanted, listed, strict=True))
        return [
            self._correction(text, document, its, results, others, min_confidence, listing)
            for text, document, its in zip(texts, documents, evidence, strict=True)
        ]

    def repair_warnings(
        self, warnings: str | Iterable[Diagnostic], paths: Sequence[files.PathLike] = (".",)
    ) -> Mended:
        """Repairs what a log reports, in memory: no file is changed.

        Args:
            warnings: The text of a log or of a SARIF file, or what `analysis.logs` made of one.
            paths: The files and folders in which to repair.
        """
        run = Run.over(paths, self._warning_reader)
        run.report(logs.parse(warnings) if isinstance(warnings, str) else warnings)
        return run.finish()

    def analyze(
        self,
        paths: Sequence[files.PathLike],
        analyzers: Sequence[str] = ("auto",),
        build: Build | None = None,
        seconds: float = 300,
    ) -> Mended:
        """Runs analyzers, repairs what they report, and runs them again. No file is changed.

        Args:
            paths: Files and folders.
            analyzers: Names from `analysis.analyzers.NAMES`, or `auto` for those installed.
            build: Include paths, defines and `compile_commands.json`.
            seconds: The time for one analyzer on one file.
        """
        chosen = choose([analyzers] if isinstance(analyzers, str) else analyzers)
        run = Run.over(paths, self._warning_reader)
        run.analyze(chosen, build or Build(), seconds, list(map(str, paths)))
        return run.finish()

    @functools.cached_property
    def _unwarned(self) -> "Corrector":
        return Corrector.load(preset_choice.for_language(self.language, reads_warnings=False).name)

    @functools.cached_property
    def _warning_reader(self) -> TreeDecoder:
        if self._reads_warnings:
            return self.decoder
        return TreeDecoder.load(preset_choice.for_language(self.language, reads_warnings=True).name)

    def _document(self, text: str, filename: str | None, earlier: str) -> Document:
        document = self._read(text, self.decoder.vocabulary, filename)
        if not earlier:
            return document
        old = self._read(earlier, self.decoder.vocabulary, filename)
        return changed_part(document, text, old, earlier, self.language.essence)

    def _evidence(
        self,
        document: Document,
        project: Any,
        results: Mapping[Tree, Decoded],
        min_confidence: float,
    ) -> _Evidence | None:
        wanted = self.decoder.config.decoding.evidence
        if not (wanted and (witness := self.language.witness(document, project))):
            return None
        read = (unit for unit in document.units if results[unit.tree].status == Status.OK)
        return _Evidence(
            witness, [u for u in read if min_confidence <= SURE and witness.is_sure(u)]
        )

    def _correction(
        self,
        text: str,
        document: Document,
        evidence: _Evidence | None,
        results: Mapping[Tree, Decoded],
        others: Mapping[Tree, Decoded],
        min_confidence: float,
        listing: Listing,
    ) -> Correction:
        """Takes each unit's best candidate that is confident enough, and that can stand there."""
        repairs, notes = Repairs(text, self.language.rule_for), list(document.notes)
        findings, doubtful = [], []
        for unit in document.units:
            status, candidates = results[unit.tree]
            if status != Status.OK:
                reason = self.decoder.explain(str(unit.tree), status)
                notes.append(Note(unit.line, "skipped", f"skipped {unit.name}: {reason}"))
                continue
            if evidence:
                is_flawed = unit in evidence.flawed
                made = repairs.evident(
                    unit, candidates, min_confidence, evidence.witness, is_flawed
                )
            else:
                made = repairs.accepted(
                    unit, (c for c in candidates if c.confidence >= min_confidence)
                )
            best = list(itertools.islice(made, 1))
            more = others[unit.tree].hypotheses if unit.tree in others else []
            if finding := repairs.finding(unit, [*best, *repairs.accepted(unit, more)]):
                if best:
                    findings.append(finding)
                elif listing == "all":
                    doubtful.append(finding)
        return Correction.of(text, findings, repairs.audible(notes), doubtful)
