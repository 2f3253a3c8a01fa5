"""An encoded batch of source trees, and the questions that the decoder asks about it."""

from typing import NamedTuple

import keras
from keras import ops

from tt_keras.layers.base import MASKED, Tensor
from tt_keras.trees import NO_NODE

_TINY = 1e-30


class Source(NamedTuple):
    """The encoder's output.

    Attributes:
        memory: `[batch, nodes, d_model]`, the encoder's states.
        bias: `[batch, 1, 1, nodes]`, which hides padding from attention.
        tokens: `[batch, nodes]`.
        parents: `[batch, nodes]`.
        right_siblings: `[batch, nodes]`.
        edit_odds: What the model's `Locator` returned, if it has one.
    """

    memory: Tensor
    bias: Tensor
    tokens: Tensor
    parents: Tensor
    right_siblings: Tensor
    edit_odds: Tensor = ()


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """Reads `[batch, count]` positions of `[batch, nodes]`. `NO_NODE` reads as `NO_NODE`."""
    found = ops.take_along_axis(table, ops.maximum(index, 0), axis=1)
    return ops.where(index < 0, NO_NODE, found)


def right_siblings(left_siblings: Tensor) -> Tensor:
    """Inverts `[batch, nodes]` left siblings."""
    positions = ops.arange(ops.shape(left_siblings)[1], dtype="int32")
    follows = left_siblings[:, None, :] == positions[:, None]
    return ops.max(ops.where(follows, positions, NO_NODE), axis=-1)


def ahead_of_cursor(source: Source, cursors: Tensor) -> Tensor:
    """Marks each of `[batch, steps]` cursors and its later siblings: `[batch, steps, nodes]`.

    Copying or opening one of these moves the cursor past it.
    """
    positions = ops.arange(ops.shape(source.parents)[1], dtype="int32")
    same_parent = source.parents[:, None, :] == look_up(source.parents, cursors)[..., None]
    cursors = cursors[..., None]
    return ops.logical_and(same_parent, ops.logical_and(cursors >= 0, positions >= cursors))


def favoured(source: Source, cursors: Tensor) -> Tensor:
    """Returns `[batch, steps, 2]`: each cursor, and its right sibling."""
    return ops.stack([cursors, look_up(source.right_siblings, cursors)], axis=-1)


def merge_leaf_copies(
    source: Source, is_leaf: Tensor, scores: Tensor, cursors: Tensor, size: int
) -> Tensor:
    """Counts copying a leaf as generating it, unless the copy would move the cursor.

    A variable occurs many times, and pointing at any of them should be equally right.

    Args:
        source: The encoded inputs.
        is_leaf: `[batch, nodes]`.
        scores: `[batch, steps, size + 2 * nodes]` log-probabilities.
        cursors: `[batch, steps]`.
        size: The vocabulary's size.
    """
    batch, steps = ops.shape(cursors)
    generated, pointed = _split(scores, size)
    copied, opened = ops.unstack(ops.reshape(pointed, (batch, steps, -1, 2)), 2, -1)
    merged = ops.logical_and(is_leaf[:, None, :], ops.logical_not(ahead_of_cursor(source, cursors)))
    mass = ops.transpose(ops.where(merged, ops.exp(copied), 0.0), (0, 2, 1))
    rows = ops.arange(batch, dtype="int32")[:, None] * size + source.tokens
    mass = ops.segment_sum(ops.reshape(mass, (-1, steps)), ops.reshape(rows, (-1,)), batch * size)
    mass = ops.transpose(ops.reshape(mass, (batch, size, steps)), (0, 2, 1))
    generated = ops.where(mass > _TINY, ops.log(ops.exp(generated) + mass + _TINY), generated)
    pointed = ops.stack([ops.where(merged, MASKED, copied), opened], axis=-1)
    return ops.concatenate([generated, ops.reshape(pointed, (batch, steps, -1))], axis=-1)


def _split(scores: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Cuts the last axis in two. In TensorFlow, the gradient of two slices would be far slower."""
    if keras.backend.backend() != "tensorflow":
        return scores[..., :size], scores[..., size:]
    import tensorflow as tf

    head, tail = tf.split(scores, [size, -1], axis=-1)
    return head, tail
