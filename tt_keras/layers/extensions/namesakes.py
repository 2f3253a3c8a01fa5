"""Links between the leaves that have one label, such as the uses of a variable."""

from typing import Any, NamedTuple

import keras
from keras import ops

from tt_keras.layers.base import Normalization, Projection, Shape, Tensor, build_all, serializable
from tt_keras.layers.paper import gather_relatives
from tt_keras.trees import NO_NODE


class Namesakes(NamedTuple):
    """Each leaf's links to the other leaves with its label. A parent has none.

    Attributes:
        nearest: `[batch, nodes, 2]`, the previous and the next one, or `NO_NODE`.
        shares: `[batch, nodes, nodes]`, the weights of a mean over them all.
    """

    nearest: Tensor
    shares: Tensor


def find_namesakes(tokens: Tensor, is_leaf: Tensor) -> Namesakes:
    """Links `[batch, nodes]` tokens, which are in depth-first order."""
    count = ops.shape(tokens)[1]
    positions = ops.arange(count, dtype="int32")
    query, key = positions[:, None], positions[None, :]
    same = ops.logical_and(tokens[:, :, None] == tokens[:, None, :], is_leaf[:, :, None])
    previous = ops.max(ops.where(ops.logical_and(same, key < query), key, NO_NODE), axis=-1)
    following = ops.min(ops.where(ops.logical_and(same, key > query), key, count), axis=-1)
    nearest = ops.stack([previous, ops.where(following == count, NO_NODE, following)], axis=-1)
    others = ops.cast(ops.logical_and(same, key != query), "float32")
    return Namesakes(nearest, others / ops.maximum(ops.sum(others, -1, keepdims=True), 1.0))


@serializable
class NamesakeLinks(keras.layers.Layer):
    """Adds to each state what its previous namesake, its next one and the mean of them all say.

    With fresh weights it adds nothing.

    Args:
        d_model: The width of the states.
    """

    def __init__(self, d_model: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.d_model = d_model
        self.supports_masking = True
        # Mixed precision must not round positions that come as floats.
        self.autocast = False
        policy = self.dtype_policy
        self.norm = Normalization(epsilon=1e-5, dtype=policy, name="norm")
        self.merge = Projection(d_model, kernel_initializer="zeros", dtype=policy, name="merge")

    def build(self, states_shape: Shape) -> None:
        self.missing = self.add_weight(
            shape=(2, self.d_model), initializer="random_normal", name="missing"
        )
        build_all([self.norm], self.d_model)
        build_all([self.merge], 3 * self.d_model)

    def call(self, states: Tensor, nearest: Tensor, shares: Tensor) -> Tensor:
        """Takes `[batch, nodes, d_model]`, and the two parts of `Namesakes`."""
        normal = self.norm(states)
        near = gather_relatives(normal, ops.cast(nearest, "int32"), self.missing)
        mean = ops.matmul(ops.cast(shares, normal.dtype), normal)
        return ops.cast(states, normal.dtype) + self.merge(ops.concatenate([near, mean], axis=-1))

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        return states_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "d_model": self.d_model}
