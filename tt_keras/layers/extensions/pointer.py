"""Scores the copy actions."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Projection, Shape, Tensor, mask_to_bias, serializable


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
        self.supports_masking = True
        self.autocast = False
        self.query = Projection(2 * d_model, dtype=self.dtype_policy, name="query")
        self.bonus = Projection(4, dtype=self.dtype_policy, name="bonus")

    def build(self, states_shape: Shape) -> None:
        self.query.build((None, self.d_model))
        self.bonus.build((None, self.d_model))

    def call(
        self, states: Tensor, memory: Tensor, favoured: Tensor, memory_mask: Tensor | None = None
    ) -> Tensor:
        """Points at the source.

        Args:
            states: `[batch, steps, d_model]`.
            memory: `[batch, nodes, d_model]`.
            favoured: `[batch, steps, 2]`, the cursor and its right sibling, or -1.
            memory_mask: `[batch, nodes]`, which Keras fills in. A masked node cannot be chosen.

        Returns:
            `[batch, steps, nodes, 2]`, in float32.
        """
        batch, steps = ops.shape(states)[:2]
        queries = ops.reshape(self.query(states), (batch, 2 * steps, self.d_model))
        memory = ops.cast(memory, queries.dtype)
        # A search has few queries, so it is cheaper to transpose those and the result.
        logits = ops.matmul(memory, ops.transpose(queries * self.d_model**-0.5, (0, 2, 1)))
        logits = ops.reshape(ops.transpose(logits, (0, 2, 1)), (batch, steps, 2, -1))
        nodes = ops.arange(ops.shape(memory)[1], dtype="int32")
        places = ops.unstack(ops.cast(favoured, "int32"), 2, axis=-1)
        bonuses = ops.unstack(ops.reshape(self.bonus(states), (batch, steps, 2, 2, 1)), 2, axis=2)
        for place, bonus in zip(places, bonuses, strict=True):
            logits = logits + ops.cast(place[:, :, None, None] == nodes, logits.dtype) * bonus
        logits = ops.stack(ops.unstack(logits, 2, axis=2), axis=-1)
        logits = ops.cast(logits, "float32")
        return (
            logits if memory_mask is None else logits + mask_to_bias(memory_mask)[:, None, :, None]
        )

    def compute_output_spec(
        self, states: Tensor, memory: Tensor, *args: Any, **kwargs: Any
    ) -> Tensor:
        return keras.KerasTensor((*states.shape[:2], memory.shape[1], 2), "float32")

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "d_model": self.d_model}
