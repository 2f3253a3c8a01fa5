"""Trains the `english` preset further under `fit`, with JAX on one GPU, and packs the result.

Usage: KERAS_BACKEND=jax python recipes/english_fit.py ROWS START OUTPUT < STAGES

ROWS is where `english_rows.py` writes, and START a preset or a model folder. Each line of STAGES is
NAME FROM MINUTES RATE PAIRS SHARE. It starts from the earlier stage FROM, or from `start`, lets its
learning rate fall from RATE to 0, takes SHARE of its rows from the file PAIRS of the corpus and the
rest from synthetic errors, and ends in OUTPUT/NAME. The variable PRETRAINED may name a folder with
the encoder.
"""

import collections
import os
import pathlib
import pickle
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
from english_encoder import WithEncoder
from english_rows import KEYS, SHAPES, Rows
from keras import ops

from tt_keras import models
from tt_keras.data.features import padding_value
from tt_keras.layers.base import Tensor
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.training import fitting, losses

UPDATE_RANK, WARMUP_STEPS, STEPS_AN_EPOCH = 48, 150, 50
# Memory is reserved for so many rows of a shape, and used only as they come.
_MAX_ROWS = 5_000_000
_FALSE_ALARMS = 0.05


class Pool:
    """The rows of one shape. It deals the new ones first, and then any."""

    def __init__(self) -> None:
        self.size, self._dealt, self._random = 0, 0, np.random.default_rng(0)
        self._arrays: Rows = {}

    def add(self, rows: Rows) -> None:
        end = min(_MAX_ROWS, self.size + len(rows[KEYS[0]]))
        order = self._random.permutation(len(rows[KEYS[0]]))[: end - self.size]
        for key, array in rows.items():
            if key not in self._arrays:
                self._arrays[key] = np.empty((_MAX_ROWS, array.shape[1]), array.dtype)
            self._arrays[key][self.size : end] = array[order]
        self.size = end

    def deal(self, count: int) -> Rows:
        start, self._dealt = self._dealt, min(self.size, self._dealt + count)
        old = self._random.integers(self.size, size=count - (self._dealt - start))
        numbers = np.concatenate([np.arange(start, self._dealt), old])
        return {key: array[numbers].astype(np.int32) for key, array in self._arrays.items()}


class Batches(keras.utils.PyDataset):
    """Mixes people's rows with the synthetic ones, for which it keeps watching a folder.

    Attributes:
        pairs: The name of the people's rows.
        share: Their share of a batch.
    """

    def __init__(self, folder: pathlib.Path) -> None:
        super().__init__()
        self.pairs, self.share, self._random = "real", 0.0, np.random.default_rng(0)
        self.pools = collections.defaultdict[str, list[Pool]](lambda: [Pool() for _ in SHAPES])
        self._folder, self._read = folder, set[pathlib.Path]()
        while not all(pool.size for pool in self.pools["synthetic"]):
            self._look()
        threading.Thread(target=self._watch, daemon=True).start()

    def _look(self) -> None:
        for path in sorted(set(self._folder.glob("*.rows")) - self._read):
            self._read.add(path)
            if "valid" not in (kind := path.name.split(".")[0]):
                for pool, rows in zip(
                    self.pools[kind], pickle.loads(path.read_bytes()), strict=True
                ):
                    pool.add(rows)
        time.sleep(1)

    def _watch(self) -> None:
        while True:
            self._look()

    def __len__(self) -> int:
        return STEPS_AN_EPOCH

    def __getitem__(self, index: int) -> tuple[Rows, np.ndarray, np.ndarray]:
        sizes = np.array(
            [x.size / y.rows for x, y in zip(self.pools[self.pairs], SHAPES, strict=True)]
        )
        # The first batches have every shape, so that all are compiled before the clock starts.
        n = index if index < len(SHAPES) else self._random.choice(len(SHAPES), p=sizes / sum(sizes))
        count = self._random.binomial(SHAPES[n].rows, self.share)
        real, synthetic = (self.pools[kind][n] for kind in (self.pairs, "synthetic"))
        parts = real.deal(count), synthetic.deal(SHAPES[n].rows - count)
        inputs = {key: np.concatenate([part[key] for part in parts]) for key in KEYS}
        actions = inputs["target_actions"]
        return inputs, actions, (actions > 0).astype(np.float32)


class Scored(WithEncoder):
    """Predicts two losses for each row: that of its target, and that of making no edit."""

    def predict_step(self, state: Any, data: Rows) -> tuple[Tensor, Any]:
        scores, others = super().predict_step(state, data)
        whole = ops.sum(losses.step_losses(scores, data["target_actions"]), 1)
        return ops.stack([whole, -scores[:, 0, self.model.vocabulary_size]], 1), others


def validate(model: Scored, folder: pathlib.Path) -> None:
    """Prints the loss a sentence, and how many are mended where 5% of the correct ones are not."""
    for name in sorted({path.name.split(".")[0] for path in folder.glob("valid*.rows")}):
        parts = [pickle.loads(path.read_bytes())[0] for path in folder.glob(f"{name}.*.rows")]
        rows = {key: np.concatenate([part[key] for part in parts]).astype(np.int32) for key in KEYS}
        is_flawed, size = rows["target_actions"][:, 1] > 0, SHAPES[-1].rows
        filling = [(0, -len(is_flawed) % size), (0, 0)]
        rows = {k: np.pad(x, filling, constant_values=padding_value(k)) for k, x in rows.items()}
        loss, doubt = model.predict(rows, size, verbose=0)[: len(is_flawed)].T
        is_doubted = doubt > np.quantile(doubt[~is_flawed], 1 - _FALSE_ALARMS)
        is_mended = is_doubted & (np.exp(-loss) > -np.expm1(-doubt) / 2)
        print(
            f"  {name}: loss {loss[is_flawed].mean():.3f} with errors and "
            f"{loss[~is_flawed].mean():.3f} without, {is_doubted[is_flawed].mean():.1%} doubted, "
            f"{is_mended[is_flawed].mean():.1%} mended"
        )


def widened(start: ModelFolder, precision: str) -> Any:
    """Returns the model with updates of a higher rank, which at first change nothing."""
    config = start.config.updated({"model": {"update_rank": UPDATE_RANK}})
    model = models.build(config, start.vocabulary, dtype=precision)
    arrays = {name: np.array(array) for name, array in model.plain_weights().items()}
    for name, old in weights.read_arrays(start.weights).items():
        arrays[name][tuple(map(slice, old.shape))] = old
    weights.assign(arrays, weights.named_weights(model))
    return model


def main(
    rows: pathlib.Path, start: ModelFolder, output: pathlib.Path, stages: Iterable[str]
) -> None:
    keras.utils.set_random_seed(0)
    inner = widened(start, os.environ.get("PRECISION", "mixed_bfloat16"))
    model = Scored(inner, os.environ.get("PRETRAINED", start.config.model.pretrained))
    model.compile(**fitting.compile_arguments(start.config, learning_rate=0.0))
    batches, ends = Batches(rows), {"start": inner.get_weights()}
    validate(model, rows)
    for name, origin, length, peak, batches.pairs, share in map(str.split, stages):
        minutes, rate, batches.share = float(length), float(peak), float(share)
        inner.set_weights(ends[origin])
        model.optimizer.iterations.assign(0)
        limit = fitting.TimeLimit(lambda n, top=rate: top * min(1, n / WARMUP_STEPS), minutes, 0.8)
        found = model.fit(batches, epochs=10**6, callbacks=[limit], verbose=0, shuffle=False)
        curve, made = found.history["loss"], sum(x.size for x in batches.pools["synthetic"])
        print(f"{name}: {len(curve) * STEPS_AN_EPOCH:,} steps, with {made:,} synthetic rows so far")
        print("  training loss:", *(f"{x:.4f}" for x in curve[:: len(curve) // 12 + 1]))
        ends[name] = inner.get_weights()
        with tempfile.TemporaryDirectory() as scratch:
            inner.save_to_preset(scratch)
            ModelFolder.open(scratch).pack(output / name)
        validate(model, rows)


if __name__ == "__main__":
    rows, start, output = sys.argv[1:]
    main(pathlib.Path(rows), ModelFolder.open(start), pathlib.Path(output), sys.stdin)
