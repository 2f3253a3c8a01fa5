"""A small trainable branch beside a frozen sublayer."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Shape, Tensor, serializable

# The learning rates that suit our own layers would soon drown the frozen states.
_SCALE = 0.2


@serializable
class Adapter(keras.layers.Layer):
    """Maps states through a narrow inner layer, to a change of them that is zero at first.

    This is the parallel adapter of He et al. (2022).

    Args:
        rank: The width of the inner layer.
    """

    def __init__(self, rank: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rank = rank

    def build(self, states_shape: Shape) -> None:
        width = states_shape[-1]
        self.down = self.add_weight(shape=(width, self.rank), name="down")
        self.up = self.add_weight(shape=(self.rank, width), initializer="zeros", name="up")

    def call(self, states: Tensor) -> Tensor:
        return ops.matmul(_SCALE * ops.relu(ops.matmul(states, self.down)), self.up)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rank": self.rank}
