"""C projects as functions to leave alone, and as injected faults to undo."""

import collections
import os
import pathlib
import random
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.c.corpora import faults
from tt_keras.checkers.c.corpora.faults import rewrites
from tt_keras.config import DataConfig
from tt_keras.corpora import functions
from tt_keras.corpora.example import split_of
from tt_keras.corpora.functions import Pair
from tt_keras.errors import InputError
from tt_keras.system import parallel
from tt_keras.system.selection import Selection

# A name that fewer projects use is one project's own.
MIN_PROJECTS = 3
MAX_HELD_OUT_PER_KIND = 200
_MAX_FILE_BYTES, _FILES_PER_JOB = 1_000_000, 20
_TRAINING_FAULTS_PER_KIND = 2
# Of a kind's rate, 0 would keep its share of the faults, and 1 would make all kinds equal.
_KIND_BALANCE, _MAX_RATE = 0.7, 10.0
# A longer function is drawn less often, in proportion: it costs more, and holds one fault too.
_SHORT_NODES = 100
# Tests hold flaws on purpose, and a bundled library would cross the splits.
LEFT_OUT = "test*/ *test/ regress/ fuzz*/ vendor/ deps/ third_party/ test*.c *test.c".split()
COPYLEFT = re.compile(r"General\s+Public\s+Licen[cs]e|SPDX-License-Identifier:\s*[AL]?GPL")


class File(NamedTuple):
    """A project's file: where it lies, and its name from its split's folder."""

    split: str
    project: str
    path: str
    name: str


def read(
    folders: Mapping[str, str],
    data: DataConfig,
    on_error: Callable[[InputError], None],
) -> list[Pair]:
    """Reads the `.c` files below a folder for each split. Each folder inside that is a project.

    With `train` alone, the files are split 80/10/10 by the hash of their names. The trees stay
    `Packed`, which is all that `functions.examples` needs.
    """
    listed = list_files(folders, on_error)
    jobs = [(listed[n : n + _FILES_PER_JOB], data) for n in range(0, len(listed), _FILES_PER_JOB)]
    pairs: list[Pair] = []
    for found, errors in parallel.ordered_map(_read_files, jobs, "reading projects"):
        pairs += found
        for error in errors:
            on_error(error)
    return [*_rated([pair for pair in pairs if pair.split == "train"]), *_held_out(pairs, data)]


def list_files(folders: Mapping[str, str], on_error: Callable[[InputError], None]) -> list[File]:
    """Lists the files that `read` reads."""
    listed = []
    for split, folder in folders.items():
        if not os.path.isdir(folder):
            raise InputError(f"{folder}: not a folder")
        paths = [
            path
            for path in Selection(LEFT_OUT, from_here=False).walk(folder, on_error)
            if path[-2:] == ".c"
        ]
        if not paths:
            raise InputError(f"{folder}: holds no .c file outside tests and bundled libraries")
        for path in paths:
            name = pathlib.PurePath(os.path.relpath(path, folder))
            own = split if len(folders) > 1 else split_of(name.as_posix())
            listed.append(
                File(own, name.parent.parts[0] if name.parent.parts else "", path, str(name))
            )
    return listed


def text_of(file: File) -> str:
    """Reads a file, and refuses one that is too large or under the GPL."""
    with files.located(file.path):
        if os.path.getsize(file.path) > _MAX_FILE_BYTES:
            raise InputError(f"larger than the limit of {_MAX_FILE_BYTES:,} bytes")
    if COPYLEFT.search(text := files.read_text(file.path)):
        raise InputError(f"{file.path}: names the GPL")
    return text


def _read_files(job: tuple[list[File], DataConfig]) -> tuple[list[Pair], list[InputError]]:
    pairs: list[Pair] = []
    errors = []
    for file in job[0]:
        try:
            pairs += map(Pair.packed, _pairs(file, text_of(file), job[1]))
        except InputError as error:
            errors.append(error)
    return pairs, errors


def _pairs(file: File, text: str, data: DataConfig) -> Iterator[Pair]:
    is_training = file.split == "train"
    for function in functions.in_text(data, text, file.path):
        tree, origin = function.raw, f"{file.name}:{function.line}"
        rng = random.Random(f"{file.name}:{function.name}")
        if is_training and tree.size > data.max_nodes:
            continue
        yield Pair(file.split, tree, (tree,), origin, file.project, group=file.project)
        for kind, found in faults.inject(tree).items():
            count = min(len(found), _TRAINING_FAULTS_PER_KIND if is_training else 1)
            for fault in rng.sample(found, count):
                targets = (tree,) if is_training else (tree, *fault.other_fixes)
                yield Pair(file.split, fault.tree, targets, origin, kind, kind, file.project)
        for kind, other in rewrites.rewritten(tree, rng).items() if is_training else ():
            if found := faults.inject(other).get(kind, []):
                place, flawed = f"{origin} ({kind})", rng.choice(found).tree
                yield Pair(file.split, other, (other,), place, file.project, group=file.project)
                yield Pair(file.split, flawed, (other,), place, kind, kind, file.project)


def _rated(pairs: list[Pair]) -> Iterator[Pair]:
    """Half of the draws are faults. A quarter are those functions as they were, to tell apart."""
    brevity = [min(1.0, _SHORT_NODES / pair.source.size) for pair in pairs]
    sizes: collections.defaultdict[str, float] = collections.defaultdict(float)
    for pair, weight in zip(pairs, brevity, strict=True):
        sizes[pair.kind] += weight
    correct = sizes.pop("", 1.0)
    mean = sum(sizes.values()) / max(1, len(sizes))
    rates = {kind: min(_MAX_RATE, (mean / size) ** _KIND_BALANCE) for kind, size in sizes.items()}
    draws: collections.defaultdict[str, float] = collections.defaultdict(float)
    for pair, weight in zip(pairs, brevity, strict=True):
        draws[pair.origin] += weight * rates.get(pair.kind, 0.0)
    even = sum(draws.values()) / correct or 1.0
    for pair, weight in zip(pairs, brevity, strict=True):
        rate = weight * rates[pair.kind] if pair.kind else (weight * even + draws[pair.origin]) / 2
        yield pair._replace(rate=round(rate, 6))


def _held_out(pairs: list[Pair], data: DataConfig) -> Iterator[Pair]:
    """A function past the limit is never edited, so it would flatter the false alarms."""
    kinds: dict[tuple[str, str], list[Pair]] = collections.defaultdict(list)
    for pair in (pair for pair in pairs if pair.split != "train"):
        if pair.kind:
            kinds[pair.split, pair.kind].append(pair)
        elif pair.source.size <= data.max_nodes:
            yield pair
    for found in kinds.values():
        yield from random.Random(0).sample(found, min(len(found), MAX_HELD_OUT_PER_KIND))
