"""A trainable change to a frozen kernel."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Shape, Tensor, serializable

# The learning rates that suit our own layers are several times too high for a pretrained one.
_SCALE = 0.25


@serializable
class LowRankUpdate(keras.layers.Layer):
    """Maps a kernel's inputs to a change of its outputs, which is linear and zero at first.

    This is the low-rank adaptation of Hu et al. (2022).

    Args:
        rank: The rank of the change.
        units: The width of the kernel's outputs.
    """

    def __init__(self, rank: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rank, self.units = rank, units

    def build(self, states_shape: Shape) -> None:
        self.down = self.add_weight(shape=(states_shape[-1], self.rank), name="down")
        self.up = self.add_weight(shape=(self.rank, self.units), initializer="zeros", name="up")

    def call(self, states: Tensor) -> Tensor:
        return ops.matmul(_SCALE * ops.matmul(states, self.down), self.up)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rank": self.rank, "units": self.units}
