"""The plain Transformer's layers: ours, with a feed-forward sublayer for the tree convolution."""

from typing import Any

import keras
import numpy as np
from keras import ops

from tt_keras.layers.base import Projection, Shape, Tensor
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.paper import TreeDecoderLayer, TreeEncoderLayer


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """Returns the positional encoding of Vaswani et al., with one more axis than `positions`."""
    columns = np.arange(width)
    rates = (10_000.0 ** -(columns // 2 * 2 / width)).astype(np.float32)
    # A cosine is a sine that is a quarter turn ahead.
    phases = (columns % 2 * np.pi / 2).astype(np.float32)
    return ops.sin(ops.cast(positions, "float32")[..., None] * rates + phases)


class FeedForward(keras.layers.Layer):
    """Computes `relu(x W_1 + b_1) W_2 + b_2`. It is called like a `TreeConvolution`."""

    def __init__(self, d_model: int, d_ff: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.inner = Projection(d_ff, activation="relu", dtype=self.dtype_policy, name="inner")
        self.inner_dropout = Dropout(dropout, dtype=self.dtype_policy)
        self.outer = Projection(d_model, dtype=self.dtype_policy, name="outer")

    def build(self, states_shape: Shape) -> None:
        self.inner.build(states_shape)
        self.outer.build((None, self.inner.units))

    def call(
        self,
        states: Tensor,
        parents: Tensor | None = None,
        siblings: Tensor | None = None,
        history: Tensor | None = None,
        training: bool | None = None,
    ) -> Tensor:
        return self.outer(self.inner_dropout(self.inner(states), training=training))


class SequenceEncoderLayer(TreeEncoderLayer):
    """Self-attention, then a feed-forward sublayer. It ignores parents and siblings."""

    BLOCK = FeedForward


class SequenceDecoderLayer(TreeDecoderLayer):
    """The same for the decoder."""

    BLOCK = FeedForward
