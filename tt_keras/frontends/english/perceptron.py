"""An averaged perceptron over hashed features, in NumPy."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

_HASH_BITS = 23
# A hash's row is that of its block of hashes, plus a byte. That takes a quarter of the room.
_BLOCK_BITS = 7
_BATCH = 128
_MIN_COUNT = 2
# A step also updates if the right class wins by less than this.
_MARGIN = 20


class Templates:
    """Combines named atoms, such as words and tags, into features.

    Args:
        text: The templates, with spaces between them and `+` between the atoms of one.
    """

    def __init__(self, text: str) -> None:
        self._templates = [template.split("+") for template in text.split()]
        self._names = sorted({name for template in self._templates for name in template})
        width = max(map(len, self._templates))
        self._columns = np.array(
            [[self._names.index(name) for name in (t * width)[:width]] for t in self._templates]
        )
        # Arithmetic, unlike a random generator, cannot change with NumPy's version.
        counters = np.arange(1, self._columns.size + 1, dtype=np.uint64)
        self._factors = _mixed(counters).reshape(self._columns.shape) | np.uint64(1)

    def features(self, atoms: Mapping[str, np.ndarray]) -> np.ndarray:
        """Turns each atom's `[rows]` integers into `[rows, templates]` hashes."""
        values = _mixed(
            np.stack([atoms[name] for name in self._names], 1).astype(np.uint64) + np.uint64(7)
        )
        sums = (values[:, self._columns] * self._factors).sum(axis=2)
        return (sums >> np.uint64(64 - _HASH_BITS)).astype(np.int32)


def _mixed(values: np.ndarray) -> np.ndarray:
    for factor in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        values = values * np.uint64(factor)
        values ^= values >> np.uint64(32)
    return values


class Perceptron:
    """Scores classes.

    Args:
        hashes: The sorted features that have weights.
        weights: `[hashes, classes]`, in int8.
    """

    def __init__(self, hashes: np.ndarray, weights: np.ndarray) -> None:
        self._hashes, self._weights = hashes, np.pad(weights, [(1, 0), (0, 0)])
        blocks = np.arange(0, 2**_HASH_BITS, 2**_BLOCK_BITS)
        self._starts = np.searchsorted(hashes, blocks).astype(np.int32)
        self._offsets = np.zeros(2**_HASH_BITS, np.uint8)
        self._offsets[hashes] = np.arange(1, len(hashes) + 1) - self._starts[hashes >> _BLOCK_BITS]

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Returns `[rows, classes]` for `[rows, templates]` features."""
        offsets = self._offsets[features]
        rows = np.where(offsets, self._starts[features >> _BLOCK_BITS] + offsets, 0)
        return np.asarray(self._weights[rows].sum(axis=1, dtype=np.int16))

    @classmethod
    def train(
        cls,
        features: np.ndarray,
        answers: np.ndarray,
        classes: int,
        passes: Iterable[np.ndarray],
        max_weights: int,
    ) -> "Perceptron":
        """Learns from the rows that each pass lists, and keeps the largest weights."""
        hashes = np.flatnonzero(np.bincount(features.ravel()) >= _MIN_COUNT)
        rows_of = _rows_of(hashes)
        weights = np.zeros((len(hashes) + 1, classes), np.int16)
        # Each update times its step. From that and the last weights, their mean follows.
        timed, step = np.zeros(weights.shape, np.float32), 1
        for order in passes:
            for start in range(0, len(order), _BATCH):
                chosen = order[start : start + _BATCH]
                rows, right = rows_of[features[chosen]], answers[chosen]
                scores = weights[rows].sum(axis=1, dtype=np.int16)
                scores[np.arange(len(right)), right] -= _MARGIN
                guesses = scores.argmax(axis=1)
                wrong = guesses != right
                for found, sign in [(right, 1), (guesses, -1)]:
                    places = (rows[wrong].astype(np.int64) * classes + found[wrong, None]).ravel()
                    np.add.at(weights.ravel(), places, np.int16(sign))
                    np.add.at(timed.ravel(), places, np.float32(sign * step))
                weights[0], step = 0, step + 1
        timed /= -step
        timed += weights
        mean = timed[1:]
        sizes = np.sort(np.abs(mean[mean != 0]))
        if not len(sizes):
            return cls(hashes[:0], np.zeros((0, classes), np.int8))
        mean[np.abs(mean) < sizes[-min(max_weights, len(sizes))]] = 0
        used = mean.any(axis=1)
        scale = min(2.0, 127 / sizes[-1])
        return cls(hashes[used], np.rint(mean[used] * scale).astype(np.int8))

    def to_arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """Returns the weights in a sparse form that compresses well."""
        weights = self._weights[1:]
        return {
            f"{prefix}/gaps": np.diff(self._hashes, prepend=0).astype(np.uint32),
            f"{prefix}/counts": np.count_nonzero(weights, axis=1).astype(np.uint8),
            f"{prefix}/classes": np.nonzero(weights)[1].astype(np.uint8),
            f"{prefix}/values": weights[weights != 0],
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], prefix: str, classes: Sequence[str]
    ) -> "Perceptron":
        """Reads what `to_arrays` returned."""
        counts = arrays[f"{prefix}/counts"]
        weights = np.zeros((len(counts), len(classes)), np.int8)
        rows = np.repeat(np.arange(len(counts)), counts)
        weights[rows, arrays[f"{prefix}/classes"]] = arrays[f"{prefix}/values"]
        return cls(np.cumsum(arrays[f"{prefix}/gaps"]), weights)


def _rows_of(hashes: np.ndarray) -> np.ndarray:
    """Maps every hash to its row, counted from 1, or to the row of zeros."""
    rows = np.zeros(2**_HASH_BITS, np.int32)
    rows[hashes] = np.arange(1, len(hashes) + 1)
    return rows
