"""The search's n-best list, as the changes that each of its trees makes to a sentence."""

import collections
import math
from collections.abc import Iterator, Sequence

from tt_keras.checkers.english.rules import Change
from tt_keras.frontends.english import inflection, rewriting
from tt_keras.trees import Tree

# Each tree's changes, and its share of the list's probability.
NBest = list[tuple[set[Change], float]]


def edits_of(words: Sequence[str], listed: Sequence[tuple[Tree, float]]) -> NBest:
    """Compares some trees, each with its log-probability, to a sentence."""
    top = max(score for _, score in listed)
    weights = [math.exp(score - top) for _, score in listed]
    changes = (set(_changes(words, inflection.words_of(tree))) for tree, _ in listed)
    return [(own, weight / sum(weights)) for own, weight in zip(changes, weights, strict=True)]


def support(listed: NBest) -> dict[Change, float]:
    """Maps each change to the share of the list that makes it."""
    shares = collections.defaultdict[Change, float](float)
    for changes, share in listed:
        for change in sorted(changes):
            shares[change] += share
    return dict(shares)


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[Change]:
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
