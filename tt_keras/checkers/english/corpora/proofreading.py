"""Mines whole proofreading commits, and small edits whose message does not call them corrections.

That finds several times as many pairs as `corrections` does. More of them are matters of taste, so
they are for training, and not for a judge or a score.
"""

import collections
import re
import textwrap
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from tt_keras.checkers.english import closed_classes as closed
from tt_keras.checkers.english.corpora import corrections, documents
from tt_keras.checkers.english.corpora.readers import Pair
from tt_keras.corpora import history
from tt_keras.frontends.english import rewriting
from tt_keras.frontends.english.markup import formats

GREP = (
    f"{corrections.GREP}|wording|english|copy.?edit|editorial|commas?\\b|hyphen|sentence|mistake"
    "|(missing|extra|duplicated?|repeated) (word|article)|tweak|minor|polish|\\bedits\\b"
    "|\\bnits?\\b|readability|small fix|fix(ed)? doc|doc(s|umentation)? fix"
    "|^update [^ ]+\\.(mdx?|rst)$"
)
_MAX_FILES, _COMMITS_AT_A_TIME = 40, 50
# Paragraphs that are less alike, in per cent, have been rewritten.
_MIN_LIKENESS = 85
# One change that a commit makes more often is a new name or a new house style.
_MAX_REPEATS = 4
# To add, drop or swap one of these changes what a sentence says.
_MEANINGFUL = closed.NEGATIONS | set(
    "and or but if when also will would can could shall should may might must ca wo we you".split()
)


def read(repository: str, max_commits: int = 10_000) -> list[Pair]:
    """Returns distinct corrections. One that was taken back is left out."""
    commits = list(history.log(repository, formats.SUFFIXES, GREP, max_commits, _MAX_FILES))
    found = {}
    for start in range(0, len(commits), _COMMITS_AT_A_TIME):
        some = commits[start : start + _COMMITS_AT_A_TIME]
        blobs = {blob for commit in some for _, *both in commit.changes for blob in both}
        texts = history.texts_of(repository, blobs)
        for pair in (pair for commit in some for pair in _of_commit(commit, texts)):
            found[tuple(pair.source), tuple(pair.targets[0])] = pair
    return [pair for (old, new), pair in found.items() if (new, old) not in found]


def _of_commit(commit: history.Commit, texts: dict[str, str]) -> list[Pair]:
    pairs = [
        Pair(old, [new], f"{commit.name}:{path}")
        for path, before, after in commit.changes
        if before in texts and after in texts
        for old, new in _corrected(texts[before], texts[after], path)
    ]
    swaps = [_swaps(pair.source, pair.targets[0]) for pair in pairs]
    counts = collections.Counter(swap for own in swaps for swap in own)

    def is_a_mend(swap: frozenset[str]) -> bool:
        is_grammar = swap <= closed.SMALL_WORDS | {","}
        return swap.isdisjoint(_MEANINGFUL) and (is_grammar or counts[swap] <= _MAX_REPEATS)

    return [pair for pair, own in zip(pairs, swaps, strict=True) if all(map(is_a_mend, own))]


def _swaps(old: Sequence[str], new: Sequence[str]) -> list[frozenset[str]]:
    """Returns the words on both sides of each change."""
    return [
        frozenset([*old[start:end], *words]) for start, end, words in rewriting.changes(old, new)
    ]


def _corrected(before: str, after: str, path: str) -> Iterator[tuple[list[str], list[str]]]:
    for first, second in _counterparts(*(re.split(r"\n\s*\n", text) for text in (before, after))):
        if first.split() != second.split() and fuzz.ratio(first, second) >= _MIN_LIKENESS:
            sides = (documents.sentences(textwrap.dedent(x), path) for x in (first, second))
            for old, new in _counterparts(*([" ".join(x) for x in side] for side in sides)):
                if corrections.is_correction(old.split(), new.split()):
                    yield old.split(), new.split()


def _counterparts(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs each item that was replaced with the one in its place."""
    edits = Levenshtein.editops(old, new)
    return ((old[x.src_pos], new[x.dest_pos]) for x in edits if x.tag == "replace")
