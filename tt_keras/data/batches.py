"""Dense batches of similar trees under a token budget (section 5), in an order that can resume."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tt_keras.data.features import EDITS_KEY, SOURCE_KEYS, TARGET_KEYS, padding_value
from tt_keras.data.folder import COPY_PREFIX

Batch = dict[str, Any]

# So many shards are in memory, and shuffled together, at a time.
_WINDOW_SHARDS = 24
# Lengths are blurred by up to this factor before sorting, so that each pass forms other batches.
_JITTER = 1.1
# The targets of one group differ in length by less than this factor.
_TARGET_SPREAD = 1.15
# `[rows]`, in a batch of several groups: the number of each row's group.
GROUP_KEY = "group"


def to_dense(ragged: Mapping[str, Any]) -> Batch:
    """Pads `[batch, None]` ragged features to the longest tree."""
    return {key: rows.to_tensor(padding_value(key)) for key, rows in ragged.items()}


class _Window:
    """Some shards' records, as ragged arrays."""

    def __init__(self, shards: Sequence[str], copy_actions: bool) -> None:
        prefix = COPY_PREFIX if copy_actions else ""
        names = {k: k for k in SOURCE_KEYS} | {k: prefix + k for k in (*TARGET_KEYS, EDITS_KEY)}
        spec = {name: tf.io.RaggedFeature(tf.int64) for name in names.values()}
        spec["rate"] = tf.io.FixedLenFeature([], tf.float32)
        records = tf.data.TFRecordDataset(list(shards), "GZIP").batch(4096)
        parsed = [tf.io.parse_example(chunk, spec) for chunk in records]
        self.rates = np.concatenate([chunk["rate"] for chunk in parsed])
        self._columns = {}
        for key, name in names.items():
            values = np.concatenate(
                [chunk[name].values.numpy().astype(np.int32) for chunk in parsed]
            )
            lengths = np.concatenate([chunk[name].row_lengths() for chunk in parsed])
            self._columns[key] = values, np.cumsum(lengths) - lengths, lengths
        self._nodes, self._steps = (
            self._columns[keys[0]][2] for keys in (SOURCE_KEYS, TARGET_KEYS)
        )
        self.lengths = np.maximum(self._nodes, self._steps)

    def by_shape(self, rows: np.ndarray, jitter: np.ndarray, shift: float) -> np.ndarray:
        """Orders records by bands of target length, and within a band by source length."""
        bands = (np.log(self._steps[rows]) / np.log(_TARGET_SPREAD) + shift).astype(int)
        # Every other band runs backward, so that sources are alike where two bands meet.
        directions = 1 - 2 * (np.unique(bands, return_inverse=True)[1] % 2)
        return rows[np.lexsort([directions * self._nodes[rows] * jitter, bands])]

    def cut(self, rows: np.ndarray, batch_tokens: int) -> list[np.ndarray]:
        """Cuts a list of records into batches. A tree past the budget is a batch by itself."""
        starts, longest = [0], 0
        for place, length in enumerate(self.lengths[rows].tolist()):
            longest = max(longest, length)
            if longest * (place + 1 - starts[-1]) > batch_tokens and place > starts[-1]:
                starts.append(place)
                longest = length
        return np.split(rows, starts[1:]) if len(rows) else []

    def batch(self, *groups: np.ndarray) -> Batch:
        rows, batch = np.concatenate(groups), {}
        if len(groups) > 1:
            batch[GROUP_KEY] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        for key, (values, starts, lengths) in self._columns.items():
            steps = np.arange(lengths[rows].max())
            found = values.take(starts[rows, None] + steps, mode="clip")
            batch[key] = np.where(steps < lengths[rows, None], found, padding_value(key))
        return batch


def each_once(shards: Sequence[str], copy_actions: bool, batch_tokens: int) -> Iterator[Batch]:
    """Yields every record once, whatever its rate."""
    for start in range(0, len(shards), _WINDOW_SHARDS):
        window = _Window(shards[start : start + _WINDOW_SHARDS], copy_actions)
        order = window.by_shape(np.arange(len(window.rates)), np.ones(1), 0.0)
        yield from map(window.batch, window.cut(order, batch_tokens))


class BatchStream:
    """Shuffled batches for ever, which draw each record at its rate.

    A batch has at most `batch_tokens` source nodes and as many steps, padding included. The order
    depends on nothing but the arguments.

    With several `groups`, each has its share of the tokens and holds pairs of one shape, so that it
    needs little padding once `divide` has taken it out. A batch has a group from each range of
    target lengths: none holds only the one-step targets of correct inputs.

    Attributes:
        position: The number of windows finished, and of batches taken from the next. Set it to go
            on from there.
    """

    def __init__(
        self,
        shards: Sequence[str],
        copy_actions: bool,
        batch_tokens: int,
        seed: Sequence[int],
        groups: int = 1,
    ) -> None:
        self._shards, self._copy_actions = shards, copy_actions
        self._batch_tokens, self._seed, self._groups = batch_tokens, seed, groups
        self._loaded: tuple[list[str], _Window] | None = None
        self._planned: tuple[int, _Window, list[list[np.ndarray]]] | None = None
        self.position = (0, 0)

    def __iter__(self) -> Iterator[Batch]:
        return self

    def __next__(self) -> Batch:
        first, taken = self.position
        for number in itertools.count(first):
            if self._planned is None or self._planned[0] != number:
                self._planned = None
                self._planned = (number, *self._plan(number))
            _, window, batches = self._planned
            if taken < len(batches):
                break
            taken = 0
        self.position = (number, taken + 1)
        return window.batch(*batches[taken])

    def _plan(self, number: int) -> tuple[_Window, list[list[np.ndarray]]]:
        count = math.ceil(len(self._shards) / _WINDOW_SHARDS)
        epoch, part = divmod(number, count)
        order = np.random.default_rng([*self._seed, 0, epoch]).permutation(len(self._shards))
        shards = sorted(self._shards[i] for i in order[part::count])
        if self._loaded is None or self._loaded[0] != shards:
            self._loaded = None
            self._loaded = shards, _Window(shards, self._copy_actions)
        window, rng = self._loaded[1], np.random.default_rng([*self._seed, 1, number])
        draws = (window.rates + rng.random(len(window.rates))).astype(int)
        rows = np.repeat(np.arange(len(draws)), draws)
        jitter = rng.uniform(1, _JITTER, len(rows))
        if self._groups == 1:
            rows = rows[np.argsort(window.lengths[rows] * jitter)]
        else:
            rows = window.by_shape(rows, jitter, rng.random())
        groups = window.cut(rows, self._batch_tokens // self._groups)
        ranges = map(rng.permutation, np.array_split(np.arange(len(groups)), self._groups))
        return window, [
            [groups[i] for i in numbers if i is not None]
            for numbers in itertools.zip_longest(*ranges)
        ]


class Mixture:
    """Takes batches from several streams in turn, so that their counts keep to the weights."""

    def __init__(self, streams: Sequence[BatchStream], weights: Sequence[float]) -> None:
        self._streams, self._weights = streams, np.array(weights, float)
        self._counts = np.zeros(len(streams), int)

    def __next__(self) -> Batch:
        chosen = int(np.argmin((self._counts + 0.5) / self._weights))
        self._counts[chosen] += 1
        return next(self._streams[chosen])

    @property
    def position(self) -> list[list[int]]:
        """Each stream's count and position. Set it to go on from there."""
        return [[int(n), *s.position] for n, s in zip(self._counts, self._streams, strict=True)]

    @position.setter
    def position(self, position: Sequence[Sequence[int]]) -> None:
        for number, (stream, row) in enumerate(zip(self._streams, position, strict=True)):
            self._counts[number], stream.position = row[0], (row[1], row[2])


def divide(batch: Batch, count: int, rounds: int = 1) -> list[Batch]:
    """Deals a batch's rows out into `count` parts or more, and each of those into `rounds`.

    A part lies within one group, and is trimmed to its own longest tree. None is empty.
    """
    numbers = np.asarray(batch.get(GROUP_KEY, np.zeros(len(batch[SOURCE_KEYS[0]]))))
    groups = [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
    shares = math.ceil(count / len(groups)) * rounds
    dealt = [group[first::shares] for group in groups for first in range(shares)]
    return [_part(batch, rows) for rows in dealt if len(rows)]


def empty_part(batch: Batch) -> Batch:
    """Returns one row of padding, for a replica that has nothing to do."""
    return {k: np.full((1, 1), padding_value(k), np.int32) for k in batch if k != GROUP_KEY}


def in_few_shapes(part: Batch) -> Batch:
    """Pads a part's rows, nodes and steps, so that a run meets some hundred shapes in all.

    That adds about 5% to the nodes, and 20% to the steps, which are far fewer.
    """
    rows, nodes = part[SOURCE_KEYS[0]].shape
    steps = part[TARGET_KEYS[0]].shape[1]
    rows, nodes, steps = _rounded(rows, 3, 1), _rounded(nodes, 4, 8), _rounded(steps, 2, 4)
    padded = {}
    for key, column in part.items():
        more = np.subtract((rows, nodes if key in SOURCE_KEYS else steps), column.shape)
        padded[key] = np.pad(column, [(0, x) for x in more], constant_values=padding_value(key))
    return padded


def _rounded(size: int, bits: int, multiple: int) -> int:
    """Rounds up to so many significant bits, and to a multiple of a power of two."""
    unit = max(multiple, 1 << max(0, size.bit_length() - bits))
    return math.ceil(size / unit) * unit


def _part(batch: Batch, rows: np.ndarray) -> Batch:
    part = {key: np.asarray(column)[rows] for key, column in batch.items() if key != GROUP_KEY}
    nodes, steps = (
        np.count_nonzero(part[keys[0]], axis=1).max() for keys in (SOURCE_KEYS, TARGET_KEYS)
    )
    return {
        key: column[:, : nodes if key in SOURCE_KEYS else steps].astype(np.int32)
        for key, column in part.items()
    }
