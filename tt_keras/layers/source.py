"""An encoded batch of source trees, and the questions that the decoder asks about it."""

from typing import NamedTuple

from keras import ops

from tt_keras.layers.base import Tensor
from tt_keras.trees import NO_NODE


class Source(NamedTuple):
    """The encoder's output.

    Attributes:
        memory: `[batch, nodes, d_model]`, the encoder's states.
        bias: `[batch, 1, 1, nodes]`, which hides padding from attention.
        tokens: `[batch, nodes]`.
        parents: `[batch, nodes]`.
        right_siblings: `[batch, nodes]`.
        edit_odds: What the model's `Locator` returned, if it has one.
        last_namesakes: With copy actions, `[batch, nodes]`: the last node that has the same token.
    """

    memory: Tensor
    bias: Tensor
    tokens: Tensor
    parents: Tensor
    right_siblings: Tensor
    edit_odds: Tensor = ()
    last_namesakes: Tensor = ()


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """Reads `[batch, count]` positions of `[batch, nodes]`. `NO_NODE` reads as `NO_NODE`."""
    found = ops.take_along_axis(table, ops.maximum(index, 0), axis=1)
    return ops.where(index < 0, NO_NODE, found)


def right_siblings(left_siblings: Tensor) -> Tensor:
    """Inverts `[batch, nodes]` left siblings."""
    positions = ops.arange(ops.shape(left_siblings)[1], dtype="int32")
    follows = left_siblings[:, None, :] == positions[:, None]
    return ops.max(ops.where(follows, positions, NO_NODE), axis=-1)
