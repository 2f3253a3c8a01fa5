"""The speed of training, and of the tree convolution."""

import importlib.util
import itertools
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tt_keras import layers
from tt_keras.benchmarks.measuring import Row, best_matmul_rate, side_by_side, training_flops
from tt_keras.config import Config
from tt_keras.data.batches import Batch, BatchStream
from tt_keras.data.folder import DataFolder
from tt_keras.training import devices
from tt_keras.training.trainer import Trainer


def _batches(config: Config, data: DataFolder, count: int) -> list[Batch]:
    stream = BatchStream(
        data.shards("train"), config.model.copy_actions, config.training.batch_tokens, [0]
    )
    return list(itertools.islice(stream, count))


def steps(name: str, config: Config, data: DataFolder, count: int, repeats: int) -> list[Row]:
    """Times whole training steps on real batches, beside NumPy's matmul and keras-hub."""
    batches, size = _batches(config, data, count), len(data.vocabulary)
    trainer = Trainer(config, data.vocabulary, devices.mirrored())
    works: list[Callable[[], object]] = [
        lambda: [trainer.train_step(batch, 1e-4) for batch in batches]
    ]
    if importlib.util.find_spec("keras_hub"):
        from tt_keras.benchmarks.peers import HubTransformer

        step = HubTransformer(config.model, size).training_step()
        # The peer has no copy actions, so their ids are folded into its vocabulary.
        pairs = [(b["source_tokens"], np.minimum(b["target_actions"], size - 1)) for b in batches]
        works.append(lambda: [float(step(*pair)) for pair in pairs])
    ours, *theirs = side_by_side(repeats, *works)
    flops = training_flops(config.model, size, batches)
    rate = best_matmul_rate(repeats)
    rows = [
        Row(f"Training, {name}", "NumPy's best matmul", "GFLOP/s", flops / ours / 1e9, rate / 1e9)
    ]
    for seconds in theirs:
        extra = flops / training_flops(config.model, size, batches, tree=False)
        peer = f"keras-hub's Transformer, times our {extra:.2f}-fold FLOPs"
        rows.append(Row(f"A step, {name}", peer, "s", ours / count, seconds * extra / count))
    for key, side in [("source_tokens", "sources"), ("target_actions", "targets")]:
        places = sum(batch[key].size for batch in batches)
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
