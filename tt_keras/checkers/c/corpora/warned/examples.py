"""Turns projects and their histories into marked trees, each with its repair."""

import collections
import contextlib
import os
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from tt_keras import files
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.analysis.state import TooComplex
from tt_keras.checkers.c.corpora import faults, projects
from tt_keras.checkers.c.corpora.faults.base import WarnedFault
from tt_keras.checkers.c.corpora.warned import fixes, mining
from tt_keras.checkers.c.rules import null
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.window import Window
from tt_keras.corpora.example import Example
from tt_keras.errors import InputError
from tt_keras.frontends.c import document
from tt_keras.system import parallel
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Vocabulary

_FILES_PER_JOB, _MAX_FUNCTION_NODES, _MAX_WINDOW_NODES = 25, 2500, 330
_MAX_HELD_OUT_PER_KIND = 150
# Some projects hold a copy of a project that is kept for testing.
_COPIES = re.compile(
    r"(?i)/(libfabric|c-ares|jansson|libyaml|expat|libxml2?|hiredis|lldp)[^/]*/|/cjson"
)


def injected(
    folders: Mapping[str, str], vocabulary: Vocabulary, on_error: Callable[[InputError], None]
) -> Iterator[tuple[str, Example]]:
    """Injects flaws into the projects below a folder for each split."""
    listed = [f for f in projects.list_files(folders, on_error) if not _COPIES.search(f.name)]
    jobs = [
        (listed[n : n + _FILES_PER_JOB], vocabulary) for n in range(0, len(listed), _FILES_PER_JOB)
    ]
    seen: set[int] = set()
    held_out = collections.Counter[tuple[str, str]]()
    for found, errors in parallel.ordered_map(_inject_into, jobs, "injecting flaws"):
        for error in errors:
            on_error(error)
        for split, example in found:
            held_out[split, example.family] += split != "train"
            if (
                hash(example.source) not in seen
                and held_out[split, example.family] <= _MAX_HELD_OUT_PER_KIND
            ):
                seen.add(hash(example.source))
                yield split, example


def _inject_into(
    job: tuple[Sequence[projects.File], Vocabulary],
) -> tuple[list[tuple[str, Example]], list[InputError]]:
    (listed, vocabulary), found, errors = job, [], []
    for file in listed:
        try:
            functions = document.read(text := projects.text_of(file), vocabulary, file.path).units
        except InputError as error:
            errors.append(error)
            continue
        codes = {
            f.line: Code(f.raw)
            for f in functions
            if isinstance(f, document.Function) and f.raw.size <= _MAX_FUNCTION_NODES
        }
        scope = Scope.of(text)
        for line, code in codes.items():
            rng = random.Random(f"{file.name}:{line}")
            for name, fault in faults.warned(code, rng):
                if example := _example(
                    _hinted(fault, scope), vocabulary, name, f"{file.name}:{line}"
                ):
                    found.append((file.split, example))
    return found, errors


def _hinted(fault: WarnedFault, scope: Scope) -> WarnedFault:
    """Tells the model how the file gives up, as the rule does when it asks."""
    if fault.flaw.kind != Kind.NULL or not fault.flaw.subject:
        return fault
    with contextlib.suppress(TooComplex):
        return fault._replace(
            flaw=null.hinted(FunctionAnalysis(fault.code.tree, scope), fault.flaw, {})
        )
    return fault


def _example(fault: WarnedFault, vocabulary: Vocabulary, kind: str, origin: str) -> Example | None:
    """Leaves out a repair that nothing in the window foretells, such as one with a new message."""
    window = Window(fault.code, fault.flaw, vocabulary.has_leaf)
    target = window.target(fault.fixed) if window.tree.size <= _MAX_WINDOW_NODES else None
    if target is None or target == window.tree:
        return None
    if any(leaf.endswith('"') and leaf not in ('"%s"', '""') for leaf in target.leaves()):
        return None
    return Example(str(window.tree), (str(target),), kind, origin, (kind,))


def mined(folders: Mapping[str, str], vocabulary: Vocabulary) -> Iterator[tuple[str, Example]]:
    """Reads the real fixes of the repositories inside a folder for each split."""
    jobs = [
        (split, path, vocabulary)
        for split, folder in folders.items()
        for path in repositories(folder)
    ]
    seen: set[str] = set()
    for found in parallel.ordered_map(_mine, jobs, "reading histories"):
        for split, example in found:
            if example.source not in seen:
                seen.add(example.source)
                yield split, example


def repositories(folder: str) -> list[str]:
    """Lists the folders inside a folder."""
    with files.located(folder):
        return sorted(entry.path for entry in os.scandir(folder) if entry.is_dir())


def real_faults(
    repository: str, vocabulary: Vocabulary
) -> Iterator[tuple[mining.Change, WarnedFault]]:
    """Yields each change of a history whose flaw can be told."""
    for change in mining.changes(repository):
        versions = [
            document.read(text, vocabulary, change.path).units
            for text in (change.before, change.after)
        ]
        old, new = (
            Code(u[-1].raw) if u and isinstance(u[-1], document.Function) else None
            for u in versions
        )
        if old and new and (flaw := fixes.flaw_of(old, new, change.message)):
            yield change, WarnedFault(old, flaw, new.tree)


def _mine(job: tuple[str, str, Vocabulary]) -> list[tuple[str, Example]]:
    split, repository, vocabulary = job
    project = os.path.basename(repository)
    made = (
        _example(
            _hinted(fault, Scope.of(change.before)),
            vocabulary,
            fault.flaw.kind.value,
            f"{project}:{change.commit}:{change.path}",
        )
        for change, fault in real_faults(repository, vocabulary)
        if not _COPIES.search(change.path)
    )
    return [(split, example) for example in made if example]
