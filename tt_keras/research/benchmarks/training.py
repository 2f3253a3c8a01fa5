"""The speed of training, and of the tree convolution."""

import importlib.util
import itertools
import statistics
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tt_keras import layers
from tt_keras.config import Config
from tt_keras.data.batches import Batch, BatchStream, divide
from tt_keras.data.folder import DataFolder
from tt_keras.research.benchmarks.measuring import (
    Row,
    best_matmul_rate,
    side_by_side,
    training_flops,
)
from tt_keras.training import devices, precision
from tt_keras.training.trainer import Trainer


def _batches(config: Config, data: DataFolder, count: int) -> list[Batch]:
    tokens, groups = config.training.batch_tokens, config.training.batch_groups
    stream = BatchStream(data.shards("train"), config.model.copy_actions, tokens, [0], groups)
    return list(itertools.islice(stream, count))


def _in_turns(
    step: Callable[[Batch], object], batches: list[Batch], count: int
) -> Callable[[], object]:
    pending = iter(batches)
    return lambda: [step(batch) for batch in itertools.islice(pending, count)]


def steps(name: str, config: Config, data: DataFolder, count: int, repeats: int) -> list[Row]:
    """Times whole training steps on real batches, beside NumPy's matmul and keras-hub.

    No batch comes twice: as in a real run, kernels are not compiled for its shape yet.
    """
    batches, size = _batches(config, data, count * (repeats + 1)), len(data.vocabulary)
    config = precision.settled(config, None)
    name = f"{name} in {config.training.precision.removeprefix('mixed_')}"
    trainer = Trainer(config, data.vocabulary, devices.mirrored())
    works = [_in_turns(lambda batch: trainer.train_step(batch, 1e-4), batches, count)]
    if importlib.util.find_spec("keras_hub"):
        from tt_keras.research.benchmarks.peers import HubTransformer

        step = HubTransformer(config.model, size).training_step()

        def peer_step(batch: Batch) -> float:
            parts = divide(batch, 1)
            # The peer has no copy actions, so their ids are folded into its vocabulary.
            pairs = [(p["source_tokens"], np.minimum(p["target_actions"], size - 1)) for p in parts]
            return float(step(pairs))

        works.append(_in_turns(peer_step, batches, count))
    rate = best_matmul_rate(repeats)
    ours, *theirs = side_by_side(repeats, *works, summary=statistics.fmean)
    batches = batches[count:]
    flops = training_flops(config.model, size, batches) / repeats
    # A busy moment must not lower the bar.
    rate = max(rate, best_matmul_rate(repeats))
    rows = [
        Row(f"Training, {name}", "NumPy's best matmul", "GFLOP/s", flops / ours / 1e9, rate / 1e9)
    ]
    for seconds in theirs:
        extra = flops * repeats / training_flops(config.model, size, batches, tree=False)
        peer = f"keras-hub's Transformer, times our {extra:.2f}-fold FLOPs"
        rows.append(Row(f"A step, {name}", peer, "s", ours / count, seconds * extra / count))
    for key, side in [("source_tokens", "sources"), ("target_actions", "targets")]:
        places = sum(part[key].size for batch in batches for part in divide(batch, 1))
        real = sum(int(np.count_nonzero(batch[key])) for batch in batches)
        rows.append(
            Row(f"Padding in {side}, {name}", "all places", "places", places - real, places)
        )
    return rows


def gather(config: Config, data: DataFolder, repeats: int) -> list[Row]:
    """Times a tree convolution beside a recurrence, which finishes each node before the next."""
    (batch,), model = _batches(config, data, 1), config.model
    parents, siblings = (tf.constant(batch[f"source_{key}"]) for key in ("parents", "siblings"))
    states = tf.random.normal([*parents.shape, model.d_model])
    block = layers.TreeConvolution(model.d_model, model.d_ff)
    block.build(states.shape)

    def recurrence(rows: Sequence[slice]) -> Callable[[], object]:
        def walk(states: tf.Tensor, parents: tf.Tensor, siblings: tf.Tensor) -> tf.Tensor:
            def visit(node: tf.Tensor, done: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                own, *relatives = (x[:, node, None] for x in (states, parents, siblings))
                return node + 1, tf.concat([done, block(own, *relatives, history=done)], 1)

            shapes = [tf.TensorShape([]), tf.TensorShape([None, None, model.d_model])]
            return tf.while_loop(
                lambda node, _: node < states.shape[1], visit, [0, states[:, :0]], shapes
            )[1]

        traced = tf.function(walk, autograph=False)
        return lambda: [traced(states[row], parents[row], siblings[row]).numpy() for row in rows]

    batched = tf.function(lambda *inputs: block(*inputs), autograph=False)
    single = [slice(row, row + 1) for row in range(len(parents))]
    ours, *theirs = side_by_side(
        repeats,
        lambda: batched(states, parents, siblings).numpy(),
        recurrence(single),
        recurrence([slice(None)]),
    )
    count = int(tf.size(parents))
    peers = ["a recurrence, tree by tree", "a recurrence, all trees in step"]
    return [
        Row("The batched gather", peer, "nodes/s", count / ours, count / seconds)
        for peer, seconds in zip(peers, theirs, strict=True)
    ]
