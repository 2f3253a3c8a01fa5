"""Mines a repository's documents for the corrections that people made to them."""

import difflib
import itertools
import re
import textwrap
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import OSA

from tt_keras.checkers.english.closed_classes import MARKS, SMALL_WORDS
from tt_keras.checkers.english.corpora import documents
from tt_keras.checkers.english.corpora.readers import Pair
from tt_keras.corpora import history
from tt_keras.errors import InputError
from tt_keras.frontends.english import inflection, rewriting
from tt_keras.frontends.english.markup import formats
from tt_keras.system import parallel

GREP = "typo|gramma|spell|proofread|punctuation"
# A sentence with more changes, or longer ones, has been reworded.
MAX_CHANGES, MAX_WORDS = 3, 2
_MAX_PARAGRAPHS, _COMMITS_PER_JOB = 50, 50
_WORD = re.compile(r"[A-Za-z'-]+")


def read(repository: str, grep: str | None = None, max_commits: int = 10_000) -> list[Pair]:
    """Returns distinct corrections, oldest first. One that was taken back is left out.

    Args:
        repository: A repository, or a folder in one.
        grep: What a commit's message must match, if not `GREP`.
        max_commits: How many of the latest such commits to look at.
    """
    commits = list(history.log(repository, formats.SUFFIXES, grep or GREP, max_commits))[::-1]
    starts = range(0, len(commits), _COMMITS_PER_JOB)
    jobs = [(repository, commits[start : start + _COMMITS_PER_JOB]) for start in starts]
    mined = itertools.chain.from_iterable(parallel.ordered_map(_mine, jobs, "reading commits"))
    found = {(tuple(pair.source), tuple(pair.targets[0])): pair for pair in mined}
    if not found:
        raise InputError(
            f"{repository}: no correction of a sentence in the {len(commits):,} commits to its "
            f"documents whose message matches '{grep or GREP}'. Is the clone shallow?"
        )
    return [pair for (old, new), pair in found.items() if (new, old) not in found]


def is_correction(old: Sequence[str], new: Sequence[str]) -> bool:
    """Says whether a sentence has only had its spelling, grammar or punctuation changed."""
    changes = list(rewriting.changes(old, new))
    return 0 < len(changes) <= MAX_CHANGES and all(_is_small(old, *change) for change in changes)


def _is_small(words: Sequence[str], start: int, end: int, written: Sequence[str]) -> bool:
    old, new = ([word.lower() for word in side] for side in (words[start:end], written))
    if max(len(old), len(new)) > MAX_WORDS:
        return False
    if set(old + new) <= SMALL_WORDS | MARKS:
        return True
    if not all(map(_WORD.fullmatch, old + new)):
        return False
    if not (old and new):
        return bool(old) and old[0] in map(str.lower, [*words[:start][-1:], *words[end : end + 1]])
    before, after = "".join(old), "".join(new)
    is_near = OSA.distance(before, after) <= 1 + (len(after) > 3) + (len(after) > 8)
    return is_near or bool(inflection.label_for(before, after, is_verb=False))


def _mine(job: tuple[str, Sequence[history.Commit]]) -> list[Pair]:
    repository, commits = job
    blobs = {blob for commit in commits for _, *both in commit.changes for blob in both}
    texts = history.texts_of(repository, blobs)
    return [
        Pair(old, [new], f"{commit.name}:{path}")
        for commit in commits
        for path, before, after in commit.changes
        if before in texts and after in texts
        for old, new in _corrected(texts[before], texts[after], path)
    ]


def _corrected(before: str, after: str, path: str) -> Iterator[tuple[list[str], list[str]]]:
    """Only the paragraphs that differ are parsed, each by itself."""
    parts = [dict.fromkeys(re.split(r"\n\s*\n", text)) for text in (before, after)]
    changed = [[x for x in own if x not in other] for own, other in (parts, parts[::-1])]
    if max(map(len, changed)) > _MAX_PARAGRAPHS:
        return
    old, new = (
        [tuple(words) for x in side for words in documents.sentences(textwrap.dedent(x), path)]
        for side in changed
    )
    for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind == "replace" and end - start == last - first:
            pairs = zip(old[start:end], new[first:last], strict=True)
            yield from ((list(a), list(b)) for a, b in pairs if is_correction(a, b))
