"""One model and its optimiser under a distribution strategy.

Every worker sees the same batches. A batch is dealt out into one part for each replica and round
of accumulation, and each part's loss is divided by the whole batch's weight. So the gradient does
not depend on how the work is spread. A single CPU replica works on several parts at once, which
keeps its cores busier than splitting each small op between them.
"""

import concurrent.futures
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tt_keras import models
from tt_keras.config import Config
from tt_keras.data.batches import Batch, divide, empty_part, in_few_shapes
from tt_keras.data.features import EDITS_KEY, SOURCE_KEYS, STATES_KEY, SUB_WORDS_KEY, TARGET_KEYS
from tt_keras.layers import dropout
from tt_keras.layers.base import Tensor
from tt_keras.pretrained.leaves import CachedLeaves
from tt_keras.store import weights
from tt_keras.system import parallel
from tt_keras.training import devices, losses, precision
from tt_keras.training.adam import Adam
from tt_keras.trees import Vocabulary
from tt_keras.trees.vocabulary import PAD_ID

_PART = {
    key: tf.TensorSpec([None, None], tf.int32) for key in (*SOURCE_KEYS, *TARGET_KEYS, EDITS_KEY)
}
_FIRST_LOSS_SCALE = 2.0**15
_STEPS_TO_DOUBLE_LOSS_SCALE = 1000


class Update(NamedTuple):
    """One step's mean loss, the weight of its actions, and its gradient's norm before clipping."""

    loss: float
    weight: float
    gradient_norm: float


class Trainer:
    """Takes training steps, validates, and hands over its state.

    Attributes:
        model: The model.
        step: The number of steps so far.
    """

    def __init__(
        self, config: Config, vocabulary: Vocabulary, strategy: tf.distribute.Strategy
    ) -> None:
        self._config, self._strategy = config.training, strategy
        with strategy.scope():
            self.model = models.build(config, vocabulary, dtype=config.training.dtype_policy)
        self.step = 0
        self._loss_scale = (
            _FIRST_LOSS_SCALE if config.training.precision == "mixed_float16" else 1.0
        )
        self._weights = dict(sorted(weights.named_weights(self.model).items()))
        self._sizes = [math.prod(weight.shape) for weight in self._weights.values()]
        with tf.device(strategy.extended.worker_devices[0]):
            self._adam = Adam(self._flatten(self.arrays(weights_only=True)))
        on_cpu = devices.is_on_cpu(strategy)
        # oneDNN compiles its kernels of bfloat16 for each shape.
        self._pads = on_cpu and config.training.precision == precision.BFLOAT16
        on_one_cpu = on_cpu and strategy.num_replicas_in_sync == 1
        self._threads = min(parallel.count_cores(), self._config.batch_groups) if on_one_cpu else 1

        self._adapted, self._leaves, spec = None, None, dict(_PART)
        if config.model.adapted_layers:
            with strategy.scope():
                self._adapted = self.model.load_pretrained()
        elif config.model.pretrained:
            # Without adapters a sentence's states never change, so they are worth keeping.
            self._leaves = CachedLeaves(self.model.load_pretrained(), self._config.cache_gigabytes)
            spec[STATES_KEY] = tf.TensorSpec(
                [None, None, config.model.pretrained_width], tf.float16
            )
        parts, scalar = [spec] * strategy.num_replicas_in_sync, tf.TensorSpec([])
        self.functions = {
            name: tf.function(function, signature, autograph=False)
            for name, function, signature in [
                ("gradient", self._gradient, [parts, tf.TensorSpec([2], tf.int64), scalar]),
                ("apply", self._apply, [tf.TensorSpec([sum(self._sizes)]), scalar, scalar]),
                ("count", self._count, [parts]),
            ]
        }

    def gradient(self, batch: Batch) -> tuple[Update, Tensor]:
        """Returns the gradient of a batch's mean loss, as one vector, without clipping."""
        config = self._config
        weight = float(np.sum(self._step_weights(batch)))
        factor = tf.constant(self._loss_scale / max(weight, 1e-30), tf.float32)
        rounds = [
            (parts, tf.constant([config.seed << 32 | self.step, first], tf.int64), factor)
            for first, parts in self._rounds(batch)
        ]
        # The last rounds have the longest targets, so they start first.
        total = functools.reduce(tf.add, self._run("gradient", reversed(rounds)))
        vector, loss = total[:-1], total[-1]
        if self._loss_scale != 1:
            vector /= self._loss_scale
        return Update(float(loss) / max(weight, 1e-30), weight, _norm(vector)), vector

    def clip(self, vector: Tensor, norm: float) -> Tensor:
        """Shortens a gradient to `training.clip_norm`, if that is set."""
        return (
            vector * (self._config.clip_norm / norm)
            if 0 < self._config.clip_norm < norm
            else vector
        )

    def train_step(self, batch: Batch, learning_rate: float) -> Update:
        """Updates the weights, unless the loss or the gradient is not finite."""
        update, vector = self.gradient(batch)
        # In float16 an overflow only means that the loss was scaled up too far.
        while (
            math.isfinite(update.loss)
            and not math.isfinite(update.gradient_norm)
            and self._loss_scale > 1
        ):
            self._loss_scale /= 2
            update, vector = self.gradient(batch)
        if math.isfinite(update.loss + update.gradient_norm):
            self.step += 1
            scalars = (tf.constant(x, tf.float32) for x in (learning_rate, self.step))
            self.functions["apply"](self.clip(vector, update.gradient_norm), *scalars)
            if (
                self._config.precision == "mixed_float16"
                and self.step % _STEPS_TO_DOUBLE_LOSS_SCALE == 0
            ):
                self._loss_scale *= 2
        return update

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """Returns the plain loss a step and a tree, and the shares of steps and trees predicted."""
        rounds = ((parts,) for batch in batches for _, parts in self._rounds(batch))
        totals = np.sum(list(self._run("count", rounds)), axis=0)
        loss, right_steps, steps, right_trees, trees = totals.tolist()
        shares = {"steps_right": right_steps / steps, "trees_right": right_trees / trees}
        return {"loss": loss / steps, "tree_loss": loss / trees, **shares, "examples": round(trees)}

    def arrays(self, weights_only: bool = False) -> dict[str, np.ndarray]:
        """Returns the weights by name, and with a prefix, the optimiser's state."""
        arrays = {name: weight.numpy() for name, weight in self._weights.items()}
        if weights_only:
            return arrays
        for kind, moment in self._adam.moments.items():
            parts = np.split(moment.numpy(), np.cumsum(self._sizes)[:-1])
            for (name, weight), part in zip(self._weights.items(), parts, strict=True):
                arrays[f"optimizer/{kind}/{name}"] = part.reshape(weight.shape)
        return arrays | {
            "optimizer/step": np.array(self.step),
            "optimizer/loss_scale": np.array(self._loss_scale),
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Takes what `arrays` returned, with or without the optimiser's state."""
        weights.assign(
            {k: v for k, v in arrays.items() if not k.startswith("optimizer/")}, self._weights
        )
        self._adam.weights.assign(self._flatten(arrays))
        if "optimizer/step" in arrays:
            for kind, moment in self._adam.moments.items():
                moment.assign(self._flatten(arrays, f"optimizer/{kind}/"))
            self.step = int(arrays["optimizer/step"])
            if self._config.precision == "mixed_float16":
                self._loss_scale = float(arrays["optimizer/loss_scale"])

    def _flatten(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> np.ndarray:
        return np.concatenate(
            [arrays[prefix + name].ravel() for name in self._weights], dtype=np.float32
        )

    def _rounds(self, batch: Batch) -> list[tuple[int, list[Batch]]]:
        """Returns each round's parts, one for each replica, with the number of the first."""
        replicas = self._strategy.num_replicas_in_sync
        parts = divide(batch, replicas, self._config.accumulation_steps)
        parts = list(map(in_few_shapes, parts)) if self._pads else parts
        parts += [empty_part(batch)] * (-len(parts) % replicas)
        return [
            (start, parts[start : start + replicas]) for start in range(0, len(parts), replicas)
        ]

    def _run(self, name: str, rounds: Iterable[Sequence[Any]]) -> Iterator[Any]:
        """Calls one of `functions` with each round's arguments, and yields the results in order."""
        function = self.functions[name]

        def call(parts: list[Batch], *others: Any) -> Any:
            if self._leaves:
                parts = [part | {STATES_KEY: self._leaves(part)} for part in parts]
            return function(parts, *others)

        if self._threads == 1:
            yield from itertools.starmap(call, rounds)
            return
        # Tracing belongs in the thread that made the strategy.
        if not function.experimental_get_tracing_count():
            function.get_concrete_function()
        rounds = iter(rounds)
        with concurrent.futures.ThreadPoolExecutor(self._threads) as pool:
            while some := list(itertools.islice(rounds, 4 * self._threads)):
                yield from pool.map(lambda arguments: call(*arguments), some)

    def _step_weights(self, batch: Batch) -> Tensor:
        factors = self._config.edit_weight, self._config.decision_weight
        return losses.step_weights(batch["target_actions"], batch[EDITS_KEY], *factors)

    def _summed(self, work: Callable[[Batch, Tensor], Tensor], parts: list[Batch]) -> Tensor:
        """Runs `work(part, the replica's number)` on every replica, and adds up the results."""
        strategy = self._strategy
        numbers = strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(context.replica_id_in_sync_group, tf.int64)
        )
        if self._adapted:
            # A GPU has no string ops, and would wait for the CPU in the middle of its step.
            with tf.device("CPU:0"):
                split = self._adapted.split
                parts = [
                    x | {SUB_WORDS_KEY: split(x["source_tokens"], x["source_parents"])}
                    for x in parts
                ]
        own = tf.nest.map_structure(
            lambda *values: strategy.experimental_distribute_values_from_function(
                lambda context: values[context.replica_id_in_sync_group]
            ),
            *parts,
        )
        # Without this, `run` would put the whole model through AutoGraph.
        results = strategy.run(tf.autograph.experimental.do_not_convert(work), args=(own, numbers))
        # By default the sum would go to the CPU, and from there back to Adam.
        with tf.device(strategy.extended.worker_devices[0]):
            return strategy.reduce("SUM", results, axis=None)

    def _gradient(self, parts: list[Batch], seed: Tensor, factor: Tensor) -> Tensor:
        """Returns the gradient and then the loss, as one vector."""

        def work(batch: Batch, replica: Tensor) -> Tensor:
            variables = [weight.value for weight in self._weights.values()]
            with tf.GradientTape() as tape, dropout.masks_from(_masks(seed[0], seed[1] + replica)):
                scores = self.model(batch, training=True)
                step_losses = losses.step_losses(
                    scores, batch["target_actions"], self._config.label_smoothing
                )
                loss = tf.reduce_sum(step_losses * self._step_weights(batch))
            gradients = tape.gradient(loss, variables, factor, tf.UnconnectedGradients.ZERO)
            # One vector makes one exchange between the replicas.
            return tf.concat([*(tf.reshape(g, [-1]) for g in gradients), [loss]], 0)

        return self._summed(work, parts)

    def _apply(self, gradient: Tensor, learning_rate: Tensor, step: Tensor) -> None:
        self._adam.apply(gradient, learning_rate, step)
        parts = tf.split(self._adam.weights, self._sizes)
        with self._strategy.scope():
            for weight, part in zip(self._weights.values(), parts, strict=True):
                weight.value.assign(tf.reshape(part, weight.shape))

    def _count(self, parts: list[Batch]) -> Tensor:
        def work(batch: Batch, _: Tensor) -> Tensor:
            actions, scores = batch["target_actions"], self.model(batch, training=False)
            real, right = actions != PAD_ID, tf.argmax(scores, -1, tf.int32) == actions
            whole = tf.reduce_all(right | ~real, 1) & real[:, 0]
            counted = [losses.step_losses(scores, actions), right & real, real, whole, real[:, 0]]
            return tf.stack([tf.reduce_sum(tf.cast(x, tf.float64)) for x in counted])

        return self._summed(work, parts)


def _norm(vector: Tensor) -> float:
    return math.sqrt(2 * float(tf.nn.l2_loss(vector)))


def _masks(step_seed: Tensor, part: Tensor) -> dropout.MaskSource:
    """Returns dropout masks that depend only on the seed, the step, the part and the call."""
    calls = itertools.count()

    def mask(shape: Tensor, rate: float) -> Tensor:
        # Each random word makes two draws, which halves the generator's work.
        size, seed = tf.reduce_prod(shape), tf.stack([step_seed, part * 2**20 + next(calls)])
        words = tf.random.stateless_uniform([(size + 1) // 2], seed, None, None, tf.uint32)
        draws = tf.reshape(tf.bitcast(words, tf.int16), [-1])[:size]
        return tf.reshape(draws >= min(round(rate * 2**16) - 2**15, 2**15 - 1), shape)

    return mask
