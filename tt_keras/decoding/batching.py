"""Cuts a request into batches of similar trees, inside the graph."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tt_keras.data.features import SOURCE_KEYS
from tt_keras.data.forest import Forest, expand
from tt_keras.data.tables import source_batch
from tt_keras.decoding.interface import Searchable
from tt_keras.layers.base import MASKED, Tensor
from tt_keras.layers.source import Source
from tt_keras.trees import NO_NODE
from tt_keras.trees.vocabulary import PAD_ID

# The most nodes, padding included. Each step of a search has a fixed cost, so its batches are
# large. The encoder takes them in parts, which have less padding and stay in the CPU's caches.
_BATCH_NODES, _PART_NODES = 6000, 1500
_BATCH_TREES = 128
_PADDING = Source(0.0, MASKED, PAD_ID, NO_NODE, NO_NODE, 0.0, 0)


def in_batches(
    forest: Forest,
    count: Tensor,
    work: Callable[[Forest, Tensor], Any],
    unread: Any,
    max_nodes: int = _BATCH_NODES,
) -> Any:
    """Calls `work(trees, their rows)` on batches of similar trees, and puts the results in order.

    `unread` holds the result of each of the `count` rows that has no tree.
    """
    sizes = forest.sizes(count)
    starts, order = tf.cumsum(sizes, exclusive=True), tf.argsort(sizes, direction="DESCENDING")
    readable = tf.math.count_nonzero(sizes, dtype=tf.int32)

    def one_batch(done: Tensor, results: Any) -> tuple[Tensor, Any]:
        length = tf.clip_by_value(max_nodes // tf.gather(sizes, order[done]), 1, _BATCH_TREES)
        rows = order[done : tf.minimum(done + length, readable)]
        numbers, nodes = expand(tf.gather(starts, rows), tf.gather(sizes, rows))
        found = work(forest.take(nodes)._replace(rows=numbers), rows)
        return done + length, tf.nest.map_structure(
            lambda old, new: tf.tensor_scatter_nd_update(old, rows[:, None], new), results, found
        )

    # Batches must not overlap, or memory would grow with the request.
    return tf.while_loop(
        lambda done, _: done < readable, one_batch, (0, unread), parallel_iterations=1
    )[1]


def encoded(model: Searchable, forest: Forest, count: Tensor) -> Source:
    """Encodes `count` split trees, a part at a time."""
    encode = tf.function(
        lambda batch: model.encode(batch, training=False), autograph=False
    ).get_concrete_function(dict.fromkeys(SOURCE_KEYS, tf.TensorSpec([None, None], tf.int32)))
    nodes, outline = tf.reduce_max(forest.sizes(count)), encode.structured_outputs

    def widened(like: Tensor, rows: Tensor) -> Tensor:
        return tf.stack([rows, *(size or nodes for size in like.shape[1:])])

    def padded(part: Forest, rows: Tensor) -> Source:
        def pad(x: Tensor, like: Tensor, value: float) -> Tensor:
            missing = widened(like, tf.size(rows)) - tf.shape(x)
            return tf.pad(x, tf.stack([missing * 0, missing], 1), constant_values=value)

        columns = zip(encode(source_batch(part, tf.size(rows))), outline, _PADDING, strict=True)
        return Source._make(pad(x, *how) if tf.is_tensor(x) else x for x, *how in columns)

    empty = tf.nest.map_structure(lambda x: tf.zeros(widened(x, count), x.dtype), outline)
    return in_batches(forest, count, padded, empty, _PART_NODES)
