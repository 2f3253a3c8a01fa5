"""What decides which of a model's candidates become findings.

`Checker` itself takes each unit's likeliest candidate at the threshold. A language that knows
better has `checkers/NAME/checker.py`, with a subclass as its `CHECKER`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from tt_keras import files
from tt_keras.checkers.findings import Finding, Repair
from tt_keras.checkers.preferences import Preferences
from tt_keras.checkers.repairs import Repairs
from tt_keras.config import Config, DecodingConfig
from tt_keras.frontends.base import Document, Note, Patch, Rejected, Unit
from tt_keras.frontends.interface import FrontEnd, Reader
from tt_keras.system.build import Build
from tt_keras.text import changes
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.results import Decoded, Hypothesis
from tt_keras.trees.status import Status

# `others` adds each finding's alternatives, and `all` adds the findings below the threshold too.
Listing = Literal["best", "others", "all"]


class Cache(Protocol):
    """Keeps JSON values between runs."""

    def get(self, keys: Sequence[str]) -> dict[str, Any]: ...

    def put(self, entries: Mapping[str, Any]) -> None: ...


class Decoder(Protocol):
    """A model, as `TreeDecoder` offers it."""

    config: Config
    vocabulary: Vocabulary

    @property
    def cache(self) -> Cache | None: ...

    def decode(
        self,
        trees: Iterable[Tree | str],
        min_confidence: float | None = None,
        search_all: bool = False,
        progress: bool = False,
    ) -> list[Decoded]: ...

    def explain(self, text: str, status: Status) -> str: ...


class Project(Protocol):
    """What a checker has read around some files."""

    @property
    def digest(self) -> str:
        """Changes with any file that it reads."""
        ...


class Request(NamedTuple):
    """How to check texts. `Corrector.correct_all` and the config explain each field."""

    decoder: Decoder
    min_confidence: float
    fix_confidence: float
    listing: Listing
    project: Project | None


class Text(NamedTuple):
    """A text, and the parts of it to check."""

    content: str
    document: Document


class Result(NamedTuple):
    """What a checker has found in a text.

    Attributes:
        findings: The fixes and the suggestions.
        doubtful: If asked for, the findings below the threshold.
        notes: The parts that were skipped.
        used_project: Whether any of it depends on the files around the text.
    """

    findings: list[Finding]
    doubtful: list[Finding]
    notes: list[Note]
    used_project: bool = False


class Checker:
    """The checker of a language without one of its own. Every edit is a fix.

    Args:
        language: Its front end.
        preferences: The user's.

    Attributes:
        rules: Those that its findings can have, besides `other`.
    """

    rules: Sequence[changes.Rule] = ()

    def __init__(self, language: FrontEnd, preferences: Preferences | None = None) -> None:
        self.language, self.preferences = language, preferences or Preferences()

    def reader(self, build: Build | None = None, tokenized: bool = False) -> Reader:
        """Returns what finds the units to check in a text."""
        return self.language.reader(build, tokenized)

    def review(self, texts: Sequence[Text], request: Request) -> "Review":
        """Starts on a batch of texts."""
        return Review(self, texts, request)

    def patch(self, unit: Unit, corrected: Tree) -> Patch:
        """Returns the edits that make a candidate, or raises `Rejected`."""
        return unit.patch(corrected)

    def rule_for(self, change: changes.Change) -> changes.Rule:
        """Names the kind of a repair."""
        return changes.OTHER

    def digest(self, settings: DecodingConfig) -> str:
        """Returns what changes with any file that the settings name, to outdate cached findings."""
        return ""

    def project(self, paths: Sequence[str], more: Sequence[files.PathLike] = ()) -> Project | None:
        """Returns what the files around some paths, and in `more` folders, say about them."""
        return None

    def reads_warnings(self, vocabulary: Vocabulary) -> bool:
        """Says whether the model with this vocabulary was trained on trees with warnings.

        If so, this is a `warnings.WarningChecker`.
        """
        return False


class Review:
    """A batch of texts on its way to findings. Call `prepare`, `propose` and then `results`.

    They are apart so that other processes, and the model, can work while the next batch is parsed.
    """

    def __init__(self, checker: Checker, texts: Sequence[Text], request: Request) -> None:
        self.checker, self.texts, self.request = checker, texts, request
        self.proposed: dict[Tree, Decoded] = {}

    @property
    def units(self) -> list[Unit]:
        """Those that the model is to read."""
        return [unit for text in self.texts for unit in text.document.units]

    @property
    def trees(self) -> list[Tree]:
        """Their trees."""
        return [unit.tree for unit in self.units]

    def prepare(self) -> None:
        """Waits for what it has started elsewhere, and settles which `units` the model reads."""

    def propose(self) -> None:
        """Runs the model on `trees`. Only this may be called in another thread."""
        found = self.request.decoder.decode(self.trees, self.request.min_confidence, progress=True)
        self.proposed = dict(zip(self.trees, found, strict=True))

    def results(self) -> list[Result]:
        """Returns what is found in each text."""
        rivals, results = self.rivals(), []
        for text in self.texts:
            repairs, result = self.repairs(text), Result([], [], list(text.document.notes))
            for unit in text.document.units:
                status, candidates = self.proposed[unit.tree]
                if status != Status.OK:
                    result.notes.append(self.skipped(unit, status))
                    continue
                confident = (x for x in candidates if x.confidence >= self.request.min_confidence)
                best = next(self.accepted(repairs, unit, confident), None)
                others = self.accepted(repairs, unit, rivals.get(unit.tree, ()))
                self.add(result, repairs, unit, best, others)
            results.append(result._replace(notes=repairs.audible(result.notes)))
        return results

    def rivals(self) -> dict[Tree, Sequence[Hypothesis]]:
        """Returns the whole list of candidates for each tree whose alternatives are wanted."""
        decoder, min_confidence, _, listing, _ = self.request
        wanted = [
            tree
            for tree, found in self.proposed.items()
            if listing == "all" or (listing == "others" and found.text != str(tree))
        ]
        listed = decoder.decode(wanted, min_confidence, search_all=True, progress=True)
        return {tree: found.hypotheses for tree, found in zip(wanted, listed, strict=True)}

    def repairs(self, text: Text) -> Repairs:
        """Returns what words a text's repairs and findings."""
        checker = self.checker
        silenced = checker.preferences.silenced
        return Repairs(text.content, checker.language, checker.rule_for, silenced)

    def accepted(
        self, repairs: Repairs, unit: Unit, candidates: Iterable[Hypothesis]
    ) -> Iterator[Repair]:
        """Yields the candidates that differ from the unit, and that can stand in its text."""
        for candidate in (found for found in candidates if found.tree != unit.tree):
            try:
                patch = self.checker.patch(unit, candidate.tree)
            except Rejected:
                continue
            yield repairs.repair(patch, unit.shown(candidate.tree), candidate.confidence)

    def add(
        self,
        result: Result,
        repairs: Repairs,
        unit: Unit,
        best: Repair | None,
        others: Iterable[Repair],
    ) -> None:
        """Adds a unit's finding. Without a `best` repair it is doubtful."""
        if best and (finding := repairs.finding(unit, [best, *others])):
            result.findings.append(finding)
        elif not best and self.request.listing == "all":
            result.doubtful.extend(filter(None, [repairs.finding(unit, others)]))

    def skipped(self, unit: Unit, status: Status) -> Note:
        """Returns the note on a unit that the model could not take."""
        reason = self.request.decoder.explain(str(unit.tree), status)
        return Note(unit.line, "skipped", f"skipped {unit.name}: {reason}")
