"""What a model of C does without a warning: to correct projects, and to faults put into them."""

import collections
import pathlib
import random
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.c.analysis.project import Project
from tt_keras.checkers.c.corpora import faults
from tt_keras.checkers.c.corpora.projects import LEFT_OUT
from tt_keras.checkers.findings import Finding
from tt_keras.correction.corrector import Corrector
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import document, syntax
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.system.selection import Selection
from tt_keras.text.edits import apply_edits
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.results import Decoded

FAULTS_PER_KIND = 60
_FILES_AT_ONCE = 32
_NO_NAMES = Vocabulary([], [])


class Case(NamedTuple):
    """A file before and after one function got a fault, and that function's right forms."""

    kind: str
    path: str
    original: str
    flawed: str
    fixes: tuple[Tree, ...]


def table(folder: pathlib.Path, corrector: Corrector, count: int | None) -> Iterator[str]:
    """Yields a Markdown table's lines, with the demand for evidence and without.

    Args:
        folder: It holds the projects, all of whose functions are taken to be correct.
        corrector: A model of C.
        count: The most faults of each kind, or None for `FAULTS_PER_KIND`.
    """
    if corrector.front_end != "c":
        raise InputError("this suite needs a model whose data.front_end is c")
    texts, limit = sources(folder), corrector.decoder.config.data.max_nodes
    units = (
        document.read(text, corrector.decoder.vocabulary, p).units for p, text in texts.items()
    )
    if not (functions := sum(unit.tree.size <= limit for found in units for unit in found)):
        raise InputError(f"{folder}: holds no function of C or C++")
    drawn, project = cases(folder, count or FAULTS_PER_KIND, limit), Project(list(texts))
    both = with_and_without(corrector.decoder)
    edited = [len(list(findings(one, texts, project))) for one in both]
    scores = [undone(one, drawn, project) for one in both]

    yield "| Measure | Of | With evidence | Without |"
    yield "|---|---|---|---|"
    yield _row("Functions edited", functions, [f"{n} ({n / functions:.2%})" for n in edited])
    if not (kinds := collections.Counter(case.kind for case in drawn)):
        return
    by_function = [f"{score.total() / len(drawn):.1%}" for score in scores]
    by_kind = [statistics.mean(score[kind] / n for kind, n in kinds.items()) for score in scores]
    yield _row("Faults undone, by function", len(drawn), by_function)
    yield _row("Faults undone, by kind", len(kinds), [f"{share:.1%}" for share in by_kind])
    for kind, total in kinds.items():
        yield _row(kind, total, [f"{score[kind] / total:.1%}" for score in scores])


def _row(name: str, total: int, cells: Sequence[str]) -> str:
    return f"| {name} | {total:,} | {' | '.join(cells)} |"


def with_and_without(decoder: TreeDecoder) -> list[Corrector]:
    """Returns a model with the demand for evidence, and without. The two share their searches."""
    known: dict[tuple[str, float], Decoded] = {}

    def search(trees: Sequence[str], min_confidence: float, _: float) -> list[Decoded]:
        new = [(tree, min_confidence) for tree in trees if (tree, min_confidence) not in known]
        known.update(zip(new, decoder.decode([t for t, _ in new], min_confidence), strict=True))
        return [known[tree, min_confidence] for tree in trees]

    configs = (decoder.config.updated({"decoding": {"evidence": on}}) for on in (True, False))
    return [Corrector(TreeDecoder(c, decoder.vocabulary, lambda: search)) for c in configs]


def findings(
    corrector: Corrector, texts: Mapping[str, str], project: Project
) -> Iterator[tuple[str, Finding]]:
    """Yields what a corrector would edit in some files, after each file's path."""
    paths = list(texts)
    for start in range(0, len(paths), _FILES_AT_ONCE):
        batch = paths[start : start + _FILES_AT_ONCE]
        found = corrector.correct_all([texts[path] for path in batch], batch, project=project)
        yield from ((p, f) for p, one in zip(batch, found, strict=True) for f in one.findings)


def undone(
    corrector: Corrector, drawn: Sequence[Case], project: Project
) -> collections.Counter[str]:
    """Counts by kind the faults that are undone exactly, apart from braces and brackets."""
    counts = collections.Counter[str]()
    for start in range(0, len(drawn), _FILES_AT_ONCE):
        batch = drawn[start : start + _FILES_AT_ONCE]
        _, paths, originals, flawed, _ = zip(*batch, strict=True)
        found = corrector.correct_all(flawed, paths, earlier=originals, project=project)
        for case, correction in zip(batch, found, strict=True):
            right = {syntax.without_grouping(tree) for tree in case.fixes}
            made = {syntax.without_grouping(f.repair.tree) for f in correction.findings}
            counts[case.kind] += bool(right & made)
    return counts


def sources(folder: pathlib.Path, left_out: Sequence[str] = ()) -> dict[str, str]:
    """Maps the C and C++ files below a folder to their texts."""
    found = {}
    for path in Selection(left_out, from_here=False).walk(str(folder), lambda _: None):
        try:
            if registry.reads("c", path):
                found[path] = files.read_text(path)
        except InputError:
            continue
    return found


def cases(folder: pathlib.Path, count: int, max_nodes: int) -> list[Case]:
    """Draws up to `count` faults of each kind, and at most one of a kind from a function."""
    drawn = collections.defaultdict(list)
    for path, text in sources(folder, LEFT_OUT).items():
        for function in document.read(text, _NO_NAMES, path).units if path[-2:] == ".c" else ():
            assert isinstance(function, document.Function)
            rng = random.Random(f"{pathlib.Path(path).name}:{function.name}")
            fits = function.raw.size <= max_nodes
            for kind, found in faults.inject(function.raw).items() if fits else ():
                drawn[kind].append((path, function, rng.choice(found)))
    chosen = []
    for kind in faults.KINDS:
        random.Random(0).shuffle(drawn[kind])
        own: list[Case] = []
        for path, function, fault in drawn[kind]:
            if len(own) == count:
                break
            try:
                flawed = apply_edits(function.file.text, function.rewrite(fault.tree).edits)
            except Rejected:
                continue
            fixes = (function.raw, *fault.other_fixes)
            own.append(Case(kind, path, function.file.text, flawed, fixes))
        chosen += own
    return chosen
