"""Scores the copy actions."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Projection, Shape, Tensor, serializable


@serializable
class Pointer(keras.layers.Layer):
    """Gives every source node two logits: to copy its subtree, and to open it.

    Pointing at the cursor, or at the cursor's right sibling, gets a learned bonus.

    Args:
        d_model: The width of the decoder's and the encoder's states.
    """

    def __init__(self, d_model: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.d_model = d_model
        self.query = Projection(2 * d_model, dtype=self.dtype_policy, name="query")
        self.bonus = Projection(4, dtype=self.dtype_policy, name="bonus")

    def build(self, states_shape: Shape) -> None:
        self.query.build((None, self.d_model))
        self.bonus.build((None, self.d_model))

    def call(self, states: Tensor, memory: Tensor, favoured: Tensor) -> Tensor:
        """Points at the source.

        Args:
            states: `[batch, steps, d_model]`.
            memory: `[batch, nodes, d_model]`.
            favoured: `[batch, steps, 2]`, the cursor and its right sibling, or -1.

        Returns:
            `[batch, steps, nodes, 2]`.
        """
        batch, steps = ops.shape(states)[:2]
        queries = ops.reshape(self.query(states), (batch, steps, 2, self.d_model))
        logits = ops.einsum("btkd,bnd->btnk", queries * self.d_model**-0.5, memory)
        nodes = ops.arange(ops.shape(memory)[1], dtype="int32")
        places = ops.cast(
            ops.cast(favoured, "int32")[:, :, None, :] == nodes[:, None], logits.dtype
        )
        return logits + ops.matmul(places, ops.reshape(self.bonus(states), (batch, steps, 2, 2)))

    def compute_output_shape(self, states_shape: Shape, memory_shape: Shape) -> Shape:
        return (*states_shape[:2], memory_shape[1], 2)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "d_model": self.d_model}
