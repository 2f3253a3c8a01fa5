"""Finds the most similar of many trees."""

import collections
from collections.abc import Sequence

import numpy as np

from tt_keras.trees import Tree


class NeighbourIndex:
    """Ranks trees by the Jaccard similarity of their sets of label 1-, 2- and 3-grams.

    The n-grams run over the nodes in depth-first order.

    Args:
        texts: At least one tree, in the form that `Tree.to_brackets` writes.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        holders = collections.defaultdict(list)
        self._sizes = np.zeros(len(texts))
        for number, text in enumerate(texts):
            grams = _grams(text)
            self._sizes[number] = len(grams)
            for gram in grams:
                holders[gram].append(number)
        self._holders = {gram: np.array(numbers, np.int32) for gram, numbers in holders.items()}

    def nearest(self, tree: Tree | str) -> tuple[int, float]:
        """Returns the position of the first most similar tree, and the similarity, from 0 to 1."""
        grams = _grams(str(tree))
        found = [self._holders[gram] for gram in grams if gram in self._holders]
        if not found:
            return 0, 0.0
        shared = np.bincount(np.concatenate(found), minlength=len(self._sizes))
        similarities = shared / (self._sizes + len(grams) - shared)
        best = int(similarities.argmax())
        return best, float(similarities[best])


def _grams(text: str) -> set[tuple[str, ...]]:
    # An escaped label holds no space, so this splits between nodes without parsing.
    labels = [token.rstrip(")") for token in text.split(" ")]
    return {gram for n in (1, 2, 3) for gram in zip(*(labels[i:] for i in range(n)), strict=False)}
