"""Injects flaws into projects that build, and repairs those that a real analyzer reports."""

import collections
import dataclasses
import difflib
import json
import os
import pathlib
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.corpora import faults, projects
from tt_keras.checkers.c.corpora.faults import one_line
from tt_keras.checkers.c.corpora.faults.base import WarnedFault
from tt_keras.checkers.c.statements import Code
from tt_keras.correction.analysis.analyzers import Analysis, Analyzer
from tt_keras.correction.outcomes import WarningResult
from tt_keras.correction.repairing.analyzing import analyzed
from tt_keras.correction.repairing.run import Run, Setup
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import document
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.research.benchmarks.real_fixes import plain
from tt_keras.scoring.tables import markdown
from tt_keras.system.build import Build
from tt_keras.system.selection import Selection
from tt_keras.text.diagnostic import Diagnostic, Kind
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.trees import Tree, Vocabulary

DATABASE = "compile_commands.json"
# More flaws in one file would hide one another from an analyzer that follows calls.
_FLAWS_PER_FILE = 25
# gcc takes minutes for a larger file.
_MAX_BYTES = 60_000
_LEFT_OUT = Selection(projects.LEFT_OUT, from_here=False)


class Injected(NamedTuple):
    """A flaw, and its function as it was: in text, and as the trees that count as the same."""

    path: str
    function: str
    injector: str
    text: str
    originals: tuple[Tree, ...]


class Result(NamedTuple):
    """What a system made of a reported flaw. `difference` compares a repair with the original."""

    flaw: Injected
    warning_results: list[WarningResult]
    is_original: bool
    difference: str

    @property
    def is_repaired(self) -> bool:
        """Whether every warning that the flaw caused is gone."""
        return all(outcome.is_repaired for outcome in self.warning_results)


@dataclasses.dataclass(frozen=True)
class _Remembering(Analyzer):
    """Spares each system after the first the runs on texts that have been analyzed before."""

    known: dict[tuple[str, bytes], Analysis] = dataclasses.field(default_factory=dict)

    def run(
        self, path: str, build: Build, data: bytes | None = None, seconds: float = 300
    ) -> Analysis:
        if (key := (path, data or files.read_bytes(path))) not in self.known:
            self.known[key] = super().run(path, build, data, seconds)
        return self.known[key]


def _functions(text: str) -> dict[str, document.Function]:
    units = document.read(text, Vocabulary([], []), "a.c").units
    counts = collections.Counter(unit.name for unit in units)
    return {u.name: u for u in units if isinstance(u, document.Function) and counts[u.name] == 1}


def _text_of(function: document.Function) -> str:
    return function.file.text[function.spans[0].start : function.spans[-1].end]


def _inject(path: str, seed: str) -> list[Injected]:
    """Rewrites a file with at most one flaw in each of some functions."""
    text, encoding = files.decode(files.read_bytes(path))
    rng, found, edits = random.Random(seed), list[Injected](), list[Edit]()
    functions = list(_functions(text).values())
    for function in rng.sample(functions, len(functions)):
        drawn = list(faults.warned(Code(function.raw), rng))
        # These kinds are injected into a rewritten function, which is not the project's own.
        drawn = [
            (name, fault)
            for name, fault in drawn
            if name not in one_line.KINDS or fault.fixed == function.raw
        ]
        if drawn and len(found) < _FLAWS_PER_FILE:
            name, fault = rng.choice(drawn)
            if patch := _written(function, fault):
                edits += patch
                found.append(
                    Injected(
                        path, function.name, name, _text_of(function), (function.raw, fault.fixed)
                    )
                )
    files.write_bytes(
        path, encoding.encode(apply_edits(text, sorted(edits, key=lambda edit: edit.start)))
    )
    return found


def _written(function: document.Function, fault: WarnedFault) -> list[Edit]:
    try:
        return function.rewrite(fault.code.tree).edits
    except Rejected:
        return []


def _by_function(path: str, warnings: Sequence[Diagnostic]) -> dict[str, list[Diagnostic]]:
    found = collections.defaultdict[str, list[Diagnostic]](list)
    for name, function in _functions(files.read_text(path)).items():
        last = function.file.lines.number(function.spans[-1].start)
        found[name] += [
            w
            for w in warnings
            if w.path == path and function.line <= w.line <= last and w.kind != Kind.OTHER
        ]
    return found


def results(
    project: pathlib.Path,
    analyzers: Sequence[Analyzer],
    systems: dict[str, TreeDecoder | None],
    seed: int = 0,
    seconds: float = 30,
) -> Iterator[tuple[str, Result]]:
    """Works on a copy of a project, and yields each system's result for each reported flaw.

    A flaw counts as reported if its function had no warning before, and has one with it.
    """
    analyzers = [_Remembering(**vars(analyzer)) for analyzer in analyzers]
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(
            project, pathlib.Path(scratch).resolve() / project.name, symlinks=True
        )
        database = files.read_text(copy / DATABASE).replace(str(project.resolve()), str(copy))
        (copy / DATABASE).write_text(database, encoding="utf-8")
        # The project is the repository around a file.
        (copy / ".git").mkdir(exist_ok=True)
        build = Build(compile_commands=copy)
        listed = {
            str(pathlib.Path(e["directory"], e["file"]).resolve()) for e in json.loads(database)
        }
        paths = [
            p
            for p in sorted(listed)
            if p.endswith(".c")
            and os.path.isfile(p)
            and os.path.getsize(p) <= _MAX_BYTES
            and p.startswith(str(copy))
            and not _LEFT_OUT.excludes(p, str(copy))
        ]
        jobs = [(analyzer, path, None) for path in paths for analyzer in analyzers]
        before = collections.defaultdict[str, list[Diagnostic]](list)
        for (_, path, _), analysis in zip(
            jobs, analyzed(jobs, build, seconds, "analyzing"), strict=True
        ):
            before[path] += analysis.warnings
        warned = {path: _by_function(path, before[path]) for path in paths}
        flaws = [
            f
            for path in paths
            for f in _inject(path, f"{seed}:{pathlib.Path(path).relative_to(copy)}")
            if not warned[path][f.function]
        ]
        for system, decoder in systems.items():
            run = Run(sorted({flaw.path for flaw in flaws}), decoder)
            run.analyze(lambda _: Setup(tuple(analyzers), build), seconds)
            for file in run.finish(suggestions=True).files:
                warning_results = {outcome.warning: outcome for outcome in file.correction.accounts}
                reported, repaired = (
                    _by_function(file.path, list(warning_results)),
                    _functions(file.correction.text),
                )
                for flaw in (f for f in flaws if f.path == file.path and reported[f.function]):
                    new = repaired[flaw.function]
                    lines = difflib.unified_diff(
                        flaw.text.splitlines(), _text_of(new).splitlines(), lineterm="", n=6
                    )
                    is_original = _same(new.raw) in map(_same, flaw.originals)
                    named = flaw._replace(
                        path=f"{project.name}/{pathlib.Path(flaw.path).relative_to(copy)}"
                    )
                    yield (
                        system,
                        Result(
                            named,
                            [warning_results[w] for w in reported[flaw.function]],
                            is_original,
                            "\n".join(list(lines)[2:]),
                        ),
                    )


def _same(function: Tree) -> Tree:
    """Also ignores the order of neighbouring releases."""

    def rewrite(node: Tree) -> Tree:
        parts, start = list(node.children), 0
        for end in range(len(parts) + 1) if ex.is_a(node, "block") else ():
            if end == len(parts) or not ex.released(ex.expression_of(parts[end])):
                names = [ex.root(ex.released(ex.expression_of(p)) or p) for p in parts[start:end]]
                if len(set(names)) == len(names):
                    parts[start:end] = sorted(parts[start:end], key=str)
                start = end + 1
        return node if node.is_leaf else Tree(node.label, parts)

    return plain(function.transform(rewrite))


def to_read(found: Sequence[tuple[str, Result]]) -> Iterator[str]:
    """Yields each repair that is not the original code, as a diff against that."""
    for system, result in found:
        if result.is_repaired and not result.is_original:
            flaw = result.flaw
            yield f"{system}: {flaw.path}: {flaw.function}: {flaw.injector}\n{result.difference}\n"


def table(found: Sequence[tuple[str, Result]]) -> Iterator[str]:
    """Yields a table of each system's repairs by injector, and how many restore the original."""
    systems = list(dict(found))
    sizes = collections.Counter(
        result.flaw.injector for system, result in found if system == systems[0]
    )

    def cells(system: str, injector: str) -> list[str]:
        own = [r for s, r in found if s == system and injector in (r.flaw.injector, "All")]
        repaired = [result for result in own if result.is_repaired]
        return [
            f"{len(repaired)} ({len(repaired) / max(1, len(own)):.0%})",
            str(sum(r.is_original for r in repaired)),
        ]

    rows = [
        [name, str(size), *(cell for system in systems for cell in cells(system, name))]
        for name, size in [*sizes.most_common(), ("All", sizes.total())]
    ]
    yield from markdown(
        ["Flaw", "Reported", *(t for s in systems for t in (f"{s}: repaired", "As it was"))], rows
    )
