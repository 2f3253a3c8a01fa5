"""The parent-sibling tree convolution block (section 3.1)."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Projection, Shape, Tensor, serializable
from tt_keras.layers.dropout import Dropout
from tt_keras.trees import NO_NODE


def gather_nodes(states: Tensor, index: Tensor) -> Tensor:
    """Looks up `[batch, count]` positions in `[batch, nodes, width]`, for a whole batch at once."""
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        return tf.gather(states, index, batch_dims=1)
    return ops.take_along_axis(states, index[..., None], axis=1)


def gather_relatives(states: Tensor, index: Tensor, missing: Tensor) -> Tensor:
    """Looks up several relatives of each node in one gather, and puts them side by side.

    Args:
        states: `[batch, nodes, width]`.
        index: `[batch, count, relatives]`, positions in `states`, or `NO_NODE`.
        missing: `[relatives, width]`, the stand-in for each kind of absent relative.

    Returns:
        `[batch, count, relatives * width]`.
    """
    relatives, width = missing.shape
    batch, count = ops.shape(index)[:2]
    stand_ins = ops.broadcast_to(ops.cast(missing, states.dtype), (batch, relatives, width))
    rows = ops.where(index == NO_NODE, ops.arange(relatives, dtype="int32"), index + relatives)
    table = ops.concatenate([stand_ins, states], axis=1)
    found = gather_nodes(table, ops.reshape(rows, (batch, count * relatives)))
    return ops.reshape(found, (batch, count, relatives * width))


@serializable
class TreeConvolution(keras.layers.Layer):
    """Computes `relu(x_t W_t + x_p W_p + x_s W_s + b) W_2 + b_2` for every node.

    `x_p` is the parent's state and `x_s` the left sibling's. Where a node has none, a learned
    vector stands in.

    >>> states = keras.random.normal((1, 3, 8))  # The tree (a b c).
    >>> parents, siblings = ops.array([[-1, 0, 0]]), ops.array([[-1, -1, 1]])
    >>> tuple(TreeConvolution(d_model=8, d_ff=16)(states, parents, siblings).shape)
    (1, 3, 8)

    Args:
        d_model: The width of the output.
        d_ff: The width of the inner layer.
        dropout: The rate after the non-linearity.
        use_node: False leaves out `x_t`, as the decoder's input block must.
    """

    def __init__(
        self, d_model: int, d_ff: int, dropout: float = 0.0, use_node: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.d_model, self.d_ff, self.dropout, self.use_node = d_model, d_ff, dropout, use_node
        self.supports_masking = True
        # Mixed precision must not round positions that come as floats.
        self.autocast = False
        # Its kernel is W_t, W_p and W_s, stacked.
        self.inner = Projection(d_ff, activation="relu", dtype=self.dtype_policy, name="inner")
        self.inner_dropout = Dropout(dropout, dtype=self.dtype_policy)
        self.outer = Projection(d_model, dtype=self.dtype_policy, name="outer")

    def build(self, states_shape: Shape) -> None:
        width = states_shape[-1]
        assert width is not None
        self.missing = self.add_weight(
            shape=(2, width), initializer="random_normal", name="missing"
        )
        self.inner.build((None, (2 + self.use_node) * width))
        self.outer.build((None, self.d_ff))

    def call(
        self,
        states: Tensor,
        parents: Tensor,
        siblings: Tensor,
        history: Tensor | None = None,
        training: bool | None = None,
    ) -> Tensor:
        """Convolves a batch of trees.

        Args:
            states: `[batch, nodes, width]`.
            parents: `[batch, nodes]`, each parent's position, or -1.
            siblings: `[batch, nodes]`, each left sibling's position, or -1.
            history: The states that the positions refer to, if not `states`.
            training: Whether to apply dropout.

        Returns:
            `[batch, nodes, d_model]`.
        """
        # `fit` under a distribution strategy traces integer inputs as floats.
        index = ops.stack([ops.cast(parents, "int32"), ops.cast(siblings, "int32")], axis=-1)
        states = ops.cast(states, self.compute_dtype)
        inputs = gather_relatives(states if history is None else history, index, self.missing)
        if self.use_node:
            inputs = ops.concatenate([states, inputs], axis=-1)
        return self.outer(self.inner_dropout(self.inner(inputs), training=training))

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        return (*states_shape[:-1], self.d_model)

    def get_config(self) -> dict[str, Any]:
        names = ("d_model", "d_ff", "dropout", "use_node")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
