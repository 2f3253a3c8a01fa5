"""Text in, edits out."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tt_keras import files, presets
from tt_keras.analysis import logs
from tt_keras.analysis.analyzers import choose
from tt_keras.decoder import TreeDecoder
from tt_keras.decoding.results import NO_SCORE, Decoded, Hypothesis
from tt_keras.errors import InputError
from tt_keras.findings import Correction
from tt_keras.frontends import registry
from tt_keras.frontends.base import Document, Note, Unit
from tt_keras.frontends.c import window
from tt_keras.frontends.c.symbols import Symbols
from tt_keras.frontends.clang.build import Build
from tt_keras.frontends.diagnostic import Diagnostic
from tt_keras.frontends.testimony import Witness
from tt_keras.mending.run import Mended, Run
from tt_keras.repairs import MIN_WITH_EVIDENCE, SURE, Repairs, only_changed
from tt_keras.trees import Tree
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

    A model of C that was not trained to read warnings leaves those to the `c_warnings` preset, and
    one that was leaves code without a warning to the `c` preset.

    Args:
        decoder: The model.
        build: Include paths and defines, for a model with the Clang front end.
        tokenized: For English: each line is one sentence, with spaces between its tokens.

    Attributes:
        suffixes: The extensions of the files that it is for.
    """

    def __init__(
        self, decoder: TreeDecoder, build: Build | None = None, tokenized: bool = False
    ) -> None:
        self.decoder, self.front_end = decoder, decoder.config.data.front_end
        self._read = registry.reader(decoder.config.data, build, tokenized)
        self._language = registry.find(decoder.config.data)
        self.suffixes = self._language.suffixes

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
            filename: Its extension tells C from C++. Without one, the text does.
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
        project: Symbols | None = None,
    ) -> list[Correction]:
        """Like `correct` for each text, but faster.

        Args:
            texts: As for `correct`.
            filenames: The same.
            min_confidence: The same.
            listing: `others` adds each finding's alternatives. `all` adds the doubtful findings
                too, which is several times slower.
            earlier: Another version of each text. The parts that it has too are left alone.
            project: The macros, types and functions around the texts, for `decoding.evidence`.
                `mending.placing.project_of` reads them. Without it, each text stands alone.
        """
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise TypeError("expected text as str. tt_keras.files.decode turns bytes into text.")
        if any(len(text) > MAX_TEXT_LENGTH for text in texts):
            raise InputError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        if window.reads_warnings(self.decoder.vocabulary):
            given = texts, filenames, min_confidence, listing, earlier, project
            return self._unwarned.correct_all(*given)
        if min_confidence is None:
            min_confidence = self.decoder.config.decoding.min_confidence
        names, olds = filenames or [None] * len(texts), earlier or [""] * len(texts)
        documents = [self._document(*given) for given in zip(texts, names, olds, strict=True)]
        trees = [unit.tree for document in documents for unit in document.units]
        results = dict(zip(trees, self._decode(trees, min_confidence), strict=True))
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
            analyzers: Any of `gcc`, `clang-tidy` and `cppcheck`, or `auto` for those installed.
            build: Include paths, defines and `compile_commands.json`.
            seconds: The time for one analyzer on one file.
        """
        chosen = choose([analyzers] if isinstance(analyzers, str) else analyzers)
        run = Run.over(paths, self._warning_reader)
        run.analyze(chosen, build or Build(), seconds, list(map(str, paths)))
        return run.finish()

    @functools.cached_property
    def _unwarned(self) -> "Corrector":
        return Corrector.load("c")

    @functools.cached_property
    def _warning_reader(self) -> TreeDecoder:
        if self.front_end not in ("c", "clang"):
            raise InputError("only a model of C repairs warnings")
        if window.reads_warnings(self.decoder.vocabulary):
            return self.decoder
        return TreeDecoder.load(presets.FOR_WARNINGS)

    def _document(self, text: str, filename: str | None, earlier: str) -> Document:
        document = self._read(text, self.decoder.vocabulary, filename)
        if not earlier:
            return document
        old = self._read(earlier, self.decoder.vocabulary, filename)
        return only_changed(document, text, old, earlier)

    def _evidence(
        self,
        document: Document,
        project: Symbols | None,
        results: Mapping[Tree, Decoded],
        min_confidence: float,
    ) -> _Evidence | None:
        if not (self.decoder.config.decoding.evidence and self._language.witness):
            return None
        witness = self._language.witness(document, project)
        read = (unit for unit in document.units if results[unit.tree].status == Status.OK)
        return _Evidence(
            witness, [u for u in read if min_confidence <= SURE and witness.is_sure(u)]
        )

    def _decode(self, trees: list[Tree], min_confidence: float) -> list[Decoded]:
        """Takes `decoding.passes` over the trees. Each later pass's edit goes first in its list."""
        results = self._one_pass(trees, min_confidence)
        reread, tokens = self._language.reread, self._language.tokens
        inputs, latest = trees, results
        rows: Sequence[int] = range(len(trees))
        if reread is None or self.decoder.config.decoding.passes == 1:
            return results
        for _ in range(self.decoder.config.decoding.passes - 1):
            rows = [
                row
                for row, x, found in zip(rows, inputs, latest, strict=True)
                if found.text != str(x)
            ]
            inputs = reread([results[row].hypotheses[0].tree for row in rows])
            latest = self._one_pass(inputs, min_confidence)
            for row, tree, found in zip(rows, inputs, latest, strict=True):
                if found.text != str(tree):
                    status, earlier = results[row]
                    confidence = min(earlier[0].confidence, found.hypotheses[0].confidence)
                    best = dataclasses.replace(
                        found.hypotheses[0], confidence=confidence, origins=()
                    )
                    results[row] = Decoded(status, [best, *earlier])
        # A later pass can take back what an earlier one did.
        for row, (tree, (status, listed)) in enumerate(zip(trees, results, strict=True)):
            if status == Status.OK and tokens(listed[0].tree) == tokens(tree):
                results[row] = Decoded(status, [])
        return results

    def _one_pass(self, trees: list[Tree], min_confidence: float) -> list[Decoded]:
        results, respell = self._searched(trees, min_confidence), self._language.respell
        if not (respell and self.decoder.config.decoding.respell):
            return results
        for row, (tree, (status, listed)) in enumerate(zip(trees, results, strict=True)):
            if status == Status.OK and listed and (fixed := respell(tree, listed[0].tree)):
                confidence = 1.0 if listed[0].text == str(tree) else listed[0].confidence
                best = Hypothesis(str(fixed), NO_SCORE, confidence)
                results[row] = Decoded(status, [best, *listed])
        return results

    def _searched(self, trees: list[Tree], min_confidence: float) -> list[Decoded]:
        settings, vote = self.decoder.config.decoding, self._language.vote
        if not (vote and settings.vote):
            return self.decoder.decode(trees, min_confidence, progress=True)
        # No change has a greater share than editing at all, so that threshold loses no votes.
        search_all = settings.absolute_confidence or settings.is_calibrated
        results = self.decoder.decode(trees, min_confidence, search_all, progress=True)
        for row, (tree, (status, listed)) in enumerate(zip(trees, results, strict=True)):
            if status == Status.OK:
                ballots = [(found.tree, found.score) for found in listed]
                voted, share = vote(tree, ballots, min_confidence) or (tree, 1.0)
                results[row] = Decoded(status, [Hypothesis(str(voted), NO_SCORE, share)])
        return results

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
        repairs, notes = Repairs(text, self._language.rule_for), list(document.notes)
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
