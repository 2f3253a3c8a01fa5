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
    words, top = source.leaves(), max(score for _, score in listed)
    ballots = [set(_changes(words, inflection.words_of(tree))) for tree, _ in listed]
    weights = [math.exp(score - top) for _, score in listed]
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
    for start, end, new in sorted(made, reverse=True):
        words[start:end] = new
    return projection.project(source, words), support[made[-1]] / sum(weights)


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    """Splits each run of changed words, so that a change does not depend on its neighbours."""
    for start, end, words in rewriting.changes(old, new):
        # The words pair off from the right, unless the first two look like forms of one word.
        while start < end and words:
            if old[start][:2].lower() == words[0][:2].lower():
                yield start, start + 1, (words.pop(0),)
                start += 1
            else:
                yield end - 1, end, (words.pop(),)
                end -= 1
        if start < end or words:
            yield start, end, tuple(words)
