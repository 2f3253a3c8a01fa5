"""Mines a git repository for small changes to functions, and splits them by time.

It reads the latest `--max_commits` commits of the current branch, without merges. A fix is a change
of at most 40 tokens to a function that keeps its signature, in a commit that changes at most five
files of code and three functions. A change that was taken back is left out, and so is its revert.
The fixed function and two of its neighbours count as correct. Of the commits with a fix, the oldest
80% are for training, the next 10% for validation, and the latest 10% for the test.

A name stays in the trees if `--vocabulary` knows it. Without that flag, or with
`--grow_vocabulary`, it also stays if ten training functions use it or two fixes bring it in. A
function is used in the first split that has it. A fix that needs an unknown name is left out of
training, and counts as a miss in the other splits.
"""

import collections
import io
import itertools
import os
import random
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from tt_keras import files
from tt_keras.config import DataConfig
from tt_keras.corpora import functions
from tt_keras.corpora.functions import Pair
from tt_keras.errors import InputError
from tt_keras.frontends.interface import has_suffix
from tt_keras.system import git, parallel

# A commit that touches more is a feature or a refactoring, whose changes depend on one another.
MAX_FILES, MAX_FUNCTIONS = 5, 3
MAX_FILE_BYTES = 1_000_000
_UNCHANGED_PER_FIX, _COMMITS_PER_JOB = 2, 25


class Commit(NamedTuple):
    """A commit's time, its short name, and each changed file's path, old blob and new blob."""

    time: int
    name: str
    changes: list[tuple[str, str, str]]


def read(
    repository: files.PathLike, data: DataConfig, grep: str | None = None, max_commits: int = 10_000
) -> list[Pair]:
    """Returns the fixes on the current branch, and correct functions from the same commits.

    Of the commits that hold a fix, the oldest 80% are `train`, and the latest 10% are `test`.

    Args:
        repository: A repository, or a folder in one, to read only the files below that.
        data: The settings, with the language.
        grep: A regular expression that a commit's message must match, in any case.
        max_commits: How many of the latest commits to look at.
    """
    commits = list(log(repository, functions.front_end(data).suffixes, grep, max_commits))
    # Commits of the same second stay in their order, which the log gives backwards.
    commits.reverse()
    commits.sort(key=lambda commit: commit.time)
    jobs = [
        (repository, data, commits[start : start + _COMMITS_PER_JOB])
        for start in range(0, len(commits), _COMMITS_PER_JOB)
    ]
    mined = parallel.ordered_map(_mine, jobs, "reading commits")
    found = _without_reverts(list(itertools.chain.from_iterable(mined)))
    if not found:
        cause = "--grep too narrow" if grep else "the clone shallow"
        raise InputError(
            f"{repository}: no small change to a function in the {len(commits):,} commits that "
            f"change its code. Is {cause}, or is --config for another language?"
        )
    splits = splits_by_time([pairs[0].family for pairs in found])
    return [pair._replace(split=splits[pair.family]) for pairs in found for pair in pairs]


def _without_reverts(commits: Sequence[list[Pair]]) -> list[list[Pair]]:
    """Where a change was taken back, neither version is known to be right."""
    made = {
        (x.source, x.targets[0]) for pairs in commits for x in pairs if x.source != x.targets[0]
    }
    undone = {(old, new) for old, new in made if (new, old) in made}
    undone |= {(old, old) for old, _ in undone}
    kept = ([x for x in pairs if (x.source, x.targets[0]) not in undone] for pairs in commits)
    return [pairs for pairs in kept if any(x.source != x.targets[0] for x in pairs)]


def splits_by_time(commits: Sequence[str]) -> dict[str, str]:
    """Maps commits, oldest first, to their splits: a tenth each of the latest are held out."""
    distinct = dict.fromkeys(commits)
    held_out = len(distinct) // 10
    splits = ["train"] * (len(distinct) - 2 * held_out) + ["valid"] * held_out + ["test"] * held_out
    return dict(zip(distinct, splits, strict=True))


def log(
    repository: files.PathLike,
    suffixes: Set[str],
    grep: str | None,
    limit: int,
    max_files: int = MAX_FILES,
) -> Iterator[Commit]:
    """Yields the latest commits that change up to `max_files` files with these extensions."""
    options = ["--no-merges", "--no-renames", "--no-abbrev", "--no-show-signature", "--raw", "-z"]
    options += ["--format=%ct %H", "--full-history", f"--max-count={limit}"]
    options += ["--extended-regexp", "--regexp-ignore-case", f"--grep={grep}"] if grep else []
    fields = iter(git.ask(repository, "log", *options, "HEAD", "--", ".").split(b"\0")[:-1])
    commits: list[Commit] = []
    sizes: collections.Counter[str] = collections.Counter()
    for field in fields:
        words = field.decode().split()
        if not words[0].startswith(":"):
            commits.append(Commit(int(words[0]), words[1][:12], []))
            continue
        path = os.fsdecode(next(fields))
        if has_suffix(path, suffixes):
            sizes[commits[-1].name] += 1
            if words[4] == "M" and words[1].startswith("100"):
                commits[-1].changes.append((path, words[2], words[3]))
    return (commit for commit in commits if commit.changes and sizes[commit.name] <= max_files)


def _mine(job: tuple[files.PathLike, DataConfig, Sequence[Commit]]) -> list[list[Pair]]:
    repository, data, commits = job
    texts = texts_of(repository, {b for c in commits for _, *blobs in c.changes for b in blobs})
    return [_pairs(commit, texts, data) for commit in commits]


def texts_of(repository: files.PathLike, blobs: Set[str]) -> dict[str, str]:
    """Reads blobs, and leaves out those that are missing, binary or too large."""

    def ask(mode: str, names: Set[str]) -> io.BytesIO:
        wanted = "".join(f"{name}\n" for name in names).encode()
        return io.BytesIO(git.ask(repository, "cat-file", mode, stdin=wanted))

    listed = (line.decode().split() for line in ask("--batch-check", blobs))
    small = {row[0] for row in listed if row[1] == "blob" and int(row[2]) <= MAX_FILE_BYTES}
    stream, texts = ask("--batch", small), {}
    for header in stream:
        name, _, size = header.decode().split()
        try:
            texts[name] = files.decode(stream.read(int(size) + 1)[:-1])[0]
        except InputError:
            continue
    return texts


def messages_of(repository: files.PathLike, commits: Sequence[str]) -> list[str]:
    """Returns the message of each of some distinct commits."""
    options = "--no-walk=unsorted", "--no-show-signature", "--format=%B", "-z"
    printed = git.ask(repository, "log", *options, *commits, "--")
    return printed.decode(errors="replace").split("\0")[:-1]


def _pairs(commit: Commit, texts: dict[str, str], data: DataConfig) -> list[Pair]:
    pairs, count, rng = [], 0, random.Random(commit.name)
    may_become = functions.front_end(data).may_become
    for path, old, new in commit.changes:
        if old not in texts or new not in texts:
            continue
        changed, same = functions.compare(data, texts[old], texts[new], path)
        count += len(changed)
        if count > MAX_FUNCTIONS:
            return []
        for before, after in changed:
            if may_become(before.raw, after.raw) and functions.is_small(before.raw, after.raw):
                correct = [after, *rng.sample(same, min(len(same), _UNCHANGED_PER_FIX))]
                pairs += [
                    Pair("", a.raw, (b.raw,), f"{commit.name}:{path}:{a.line}", commit.name)
                    for a, b in [(before, after), *zip(correct, correct, strict=True)]
                ]
    return pairs
