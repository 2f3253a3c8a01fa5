"""Classes of words that occur in similar places, learned from plain text.

They let the tagger and the parser handle words that the treebanks lack.
"""

import collections
from collections.abc import Sequence

import numpy as np

SIZES = (40, 400)
_WORDS, _CONTEXTS, _DIMENSIONS, _ROUNDS = 25_000, 500, 60, 15


def learn(sentences: Sequence[Sequence[int]]) -> np.ndarray:
    """Returns a row for each common word, sorted: its hash, and its class at each of `SIZES`.

    A word's vector is its positive mutual information with the commonest words just before and just
    after it, reduced by SVD. The classes come from k-means on those.

    Args:
        sentences: Each as its words' hashes.
    """
    stream = [word for sentence in sentences for word in (*sentence, 0)]
    words = [word for word, n in collections.Counter(stream).most_common(_WORDS) if n > 2]
    if len(words) < max(SIZES):
        return np.zeros((0, 1 + len(SIZES)), np.uint32)
    ranks = {word: rank for rank, word in enumerate(words)}
    ids = np.array([ranks.get(word, -1) for word in stream])
    counts = np.zeros((len(words), 2 * _CONTEXTS), np.float32)
    for side, (own, other) in enumerate([(ids[1:], ids[:-1]), (ids[:-1], ids[1:])]):
        seen = (own >= 0) & (other >= 0) & (other < _CONTEXTS)
        np.add.at(counts, (own[seen], side * _CONTEXTS + other[seen]), 1)
    expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / counts.sum()
    vectors = _unit(np.log(np.maximum(counts / (expected + 1e-9), 1)) + np.log1p(counts) / 2)
    vectors = _unit(vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_DIMENSIONS:])
    table = np.stack([words, *(1 + _k_means(vectors, size) for size in SIZES)], axis=1)
    return table[table[:, 0].argsort()].astype(np.uint32)


def look_up(table: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Returns `[hashes, len(SIZES)]` classes, which are 0 for an unknown word."""
    padded = np.pad(table, [(0, 1), (0, 0)]).astype(np.int64)
    found = padded[table[:, 0].searchsorted(hashes)]
    return np.asarray(found[:, 1:] * (found[:, :1] == hashes[:, None]))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


def _k_means(vectors: np.ndarray, size: int) -> np.ndarray:
    """Starts from common words, which come first."""
    centres = vectors[np.linspace(0, min(len(vectors), 5 * max(SIZES)) - 1, size).astype(int)]
    for _ in range(_ROUNDS):
        classes = (vectors @ centres.T).argmax(axis=1)
        sums = np.zeros_like(centres)
        np.add.at(sums, classes, vectors)
        centres = _unit(sums)
    return np.asarray(classes)
