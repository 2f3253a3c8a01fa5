"""The paper's batches by size (section 5) for `fit`, in few enough shapes for a compiler."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import keras
import numpy as np

from tt_keras import files
from tt_keras.config import Config
from tt_keras.data import records
from tt_keras.data.features import (
    EDITS_KEY,
    SOURCE_KEYS,
    TARGET_KEYS,
    padding_value,
    source_features,
    target_features,
)
from tt_keras.data.folder import COPY_PREFIX, DataFolder
from tt_keras.errors import InputError
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.alignment import align
from tt_keras.trees.vocabulary import PAD_ID

Row = Mapping[str, Sequence[float] | np.ndarray]
Batch = tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]

_MULTIPLE = 8


class Shape(NamedTuple):
    """A batch's pairs, and the nodes and steps that each is padded to."""

    rows: int
    nodes: int
    steps: int


class SizedBatches(keras.utils.PyDataset):
    """Batches of `(inputs, actions, each step's weight)`, which are drawn anew in every epoch.

    A batch holds pairs of one range of sizes, and at most `training.batch_tokens` source nodes and
    as many steps, padding included. All the pairs are in memory.

    Args:
        rows: Each pair's features, as `data.features` makes them. One with a `rate` is drawn so
            often in an epoch, on average.
        config: The settings.
        max_shapes: More shapes need less padding, but each is compiled by itself.

    Attributes:
        shapes: Those in use, smallest first.
        pairs: How many an epoch has, on average.
    """

    def __init__(self, rows: Iterable[Row], config: Config, max_shapes: int = 4) -> None:
        super().__init__()
        self._settings = config.training
        self._rows: list[dict[str, np.ndarray]] = [
            {key: np.array(x, _type_of(key)) for key, x in row.items()} for row in rows
        ]
        self._rates = np.array([row.pop("rate", [1.0])[0] for row in self._rows], float)
        self.pairs = float(self._rates.sum())
        if not self.pairs:
            raise InputError("there are no pairs")
        if max_shapes < 1:
            raise InputError(f"max_shapes must be at least 1, not {max_shapes}")
        lengths = [[len(row[x[0]]) for x in (SOURCE_KEYS, TARGET_KEYS)] for row in self._rows]
        padded = -(-np.array(lengths) // _MULTIPLE) * _MULTIPLE
        limits = _limits(sizes := padded.max(1), max_shapes)
        self._ranges = [np.flatnonzero(limits.searchsorted(sizes) == n) for n in range(len(limits))]
        self.shapes = []
        for limit in limits.tolist():
            count = max(1, min(self._settings.batch_tokens // limit, len(self._rows)))
            self.shapes.append(Shape(count, *padded[sizes <= limit].max(0).tolist()))
        self._random = np.random.default_rng(self._settings.seed)
        self.on_epoch_end()

    @classmethod
    def from_pairs(
        cls,
        pairs: Iterable[tuple[Tree | str, Tree | str]],
        vocabulary: Vocabulary,
        config: Config,
        max_shapes: int = 4,
    ) -> Self:
        """Takes sources and targets, as trees or in bracket notation."""
        rows = []
        for number, pair in enumerate(pairs):
            with files.located(f"pair {number}"):
                trees = [Tree.from_brackets(x) if isinstance(x, str) else x for x in pair]
            source, target = map(vocabulary.split, trees)
            edits = align(source, target) if config.training.edit_weight != 1 else None
            steps = target_features(source, target, vocabulary, config.model.copy_actions, edits)
            rows.append(source_features(source, vocabulary) | steps)
        return cls(rows, config, max_shapes)

    @classmethod
    def from_folder(
        cls, path: files.PathLike, config: Config, split: str = "train", max_shapes: int = 4
    ) -> Self:
        """Takes the `train` or `valid` split of a folder that `tt-prepare` wrote."""
        data, prefix = DataFolder(path), COPY_PREFIX if config.model.copy_actions else ""
        if split not in ("train", "valid"):
            raise InputError(f"the split must be train or valid, not {split}")
        if config.training.edit_weight != 1 and not data.aligned:
            raise InputError(f"{path}: training.edit_weight needs data prepared with align=true")
        names = {key: key for key in (*SOURCE_KEYS, *(["rate"] if split == "train" else []))}
        names |= {key: prefix + key for key in (*TARGET_KEYS, EDITS_KEY)}
        stored = (row for shard in data.shards(split) for row in records.read_shard(shard))
        rows = ({key: row[name] for key, name in names.items()} for row in stored)
        with files.located(path):
            return cls(rows, config, max_shapes)

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: int) -> Batch:
        shape, numbers = self._batches[index]
        inputs = {}
        for key in (*SOURCE_KEYS, *TARGET_KEYS, EDITS_KEY):
            length = shape.nodes if key in SOURCE_KEYS else shape.steps
            inputs[key] = np.full((shape.rows, length), padding_value(key), np.int32)
            for line, number in zip(inputs[key], numbers, strict=False):
                line[: len(self._rows[number][key])] = self._rows[number][key]
        # `losses.step_weights` would do this on the device, and wait for the step before.
        actions, edits = inputs["target_actions"], inputs.pop(EDITS_KEY)
        weights = (actions != PAD_ID) * np.where(edits, self._settings.edit_weight, 1.0)
        weights[:, 0] *= self._settings.decision_weight
        return inputs, actions, weights.astype(np.float32)

    def on_epoch_end(self) -> None:
        batches = []
        for shape, own in zip(self.shapes, self._ranges, strict=True):
            order = self._random.permutation(own)
            totals = np.floor(np.cumsum(self._rates[order]) + self._random.random()).astype(int)
            drawn = self._random.permutation(np.repeat(order, np.diff(totals, prepend=0)))
            count = max(1, math.ceil(self._rates[own].sum() / shape.rows))
            batches += [(shape, numbers) for numbers in np.array_split(drawn, count)]
        # On TensorFlow, Keras takes a size to be fixed if the first two batches agree on it.
        self._batches = [batches[0], *batches[1:][-1:], *batches[1:-1]]


def _type_of(key: str) -> type:
    return np.float32 if key == "rate" else np.int32


def _limits(sizes: np.ndarray, count: int) -> np.ndarray:
    """Returns up to so many sizes to pad to. It drops, one by one, that which saves the least."""
    limits, counts = (list(x) for x in np.unique(sizes, return_counts=True))
    while len(limits) > count:
        cheapest = int(np.argmin(np.diff(limits) * counts[:-1]))
        counts[cheapest + 1] += counts[cheapest]
        del limits[cheapest], counts[cheapest]
    return np.array(limits)
