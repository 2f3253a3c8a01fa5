"""Judges each change to a sentence by itself, across the search's whole list.

A sentence with one sure error and one doubtful one has no likely correction as a whole, but all of
its likely corrections agree on the sure one.
"""

import collections
import math
from collections.abc import Iterator, Sequence

from tt_keras.frontends.english import inflection, projection, rewriting
from tt_keras.trees import Tree

_Change = tuple[int, int, tuple[str, ...]]


def ballots_of(
    words: Sequence[str], listed: Sequence[tuple[Tree, float]]
) -> list[tuple[set[_Change], float]]:
    """Returns each tree's changes to a sentence, and its share of the list's probability."""
    top = max(score for _, score in listed)
    weights = [math.exp(score - top) for _, score in listed]
    changes = (set(_changes(words, inflection.words_of(tree))) for tree, _ in listed)
    return [(own, weight / sum(weights)) for own, weight in zip(changes, weights, strict=True)]


def vote(
    source: Tree, listed: Sequence[tuple[Tree, float]], threshold: float
) -> tuple[Tree, float] | None:
    """Makes each change that has enough of the list's probability behind it.

    Args:
        source: The sentence's tree.
        listed: Its corrections and the source itself, each with its log-probability.
        threshold: The least share. Below a half, rivals can both reach it, so a change is made
            only if some correction has it together with each stronger one.

    Returns:
        The corrected tree and the least share among its changes, or None if there is none.
    """
    words = source.leaves()
    ballots, weights = zip(*ballots_of(words, listed), strict=True)
    support: dict[_Change, float] = collections.defaultdict(float)
    for ballot, weight in zip(ballots, weights, strict=True):
        for change in sorted(ballot):
            support[change] += weight
    made: list[_Change] = []
    for change in sorted(support, key=lambda change: -support[change]):
        fits = all(any({change, other} <= ballot for ballot in ballots) for other in made)
        if fits and support[change] >= threshold * sum(weights):
            made.append(change)
    if not made:
        return None
    corrected = projection.project(source, rewriting.applied(words, made))
    return corrected, support[made[-1]] / sum(weights)


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    """Splits each run of changed words into the parts that make sense without the others."""
    for start, end, words in rewriting.changes(old, new):
        while start < end and words and _are_alike(old[start], words[0]):
            yield start, start + 1, (words.pop(0),)
            start += 1
        while start < end and words and _are_alike(old[end - 1], words[-1]):
            yield end - 1, end, (words.pop(),)
            end -= 1
        if end - start == len(words):
            yield from ((place, place + 1, (word,)) for place, word in enumerate(words, start))
        else:
            # If two words become one, the loss of either must not gather votes by itself.
            yield start, end, tuple(words)


def _are_alike(old: str, new: str) -> bool:
    """Guesses whether two words are forms of one."""
    return old[:2].lower() == new[:2].lower()
