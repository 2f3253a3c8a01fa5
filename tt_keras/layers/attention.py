"""Multi-head attention whose keys and values can be kept between decoding steps."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Projection, Shape, Tensor, serializable, with_mask
from tt_keras.layers.dropout import Dropout


@serializable
class Attention(keras.layers.Layer):
    """Scaled dot-product attention, with a bias in the place of a mask.

    Args:
        d_model: The width of the inputs and the output.
        num_heads: The number of heads, each of width `d_model / num_heads`.
        dropout: The rate on the attention weights.
    """

    def __init__(self, d_model: int, num_heads: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if d_model % num_heads:
            raise ValueError(f"d_model={d_model} is not a multiple of num_heads={num_heads}")
        self.d_model, self.num_heads, self.dropout = d_model, num_heads, dropout
        self.supports_masking = True
        # In float16 a bias of `MASKED` would be infinite.
        self.autocast = False
        self.query, self.key, self.value, self.merge = (
            Projection(d_model, use_bias=False, dtype=self.dtype_policy, name=name)
            for name in ("query", "key", "value", "merge")
        )
        self.weight_dropout = Dropout(dropout, dtype=self.dtype_policy)

    def build(self, states_shape: Shape) -> None:
        for projection in (self.query, self.key, self.value, self.merge):
            projection.build((None, self.d_model))

    def call(
        self,
        states: Tensor,
        memory: Tensor | None = None,
        bias: Tensor | None = None,
        training: bool | None = None,
        states_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        mask: Tensor | None = None,
        return_attention_scores: bool = False,
    ) -> Tensor:
        """Lets `[batch, queries, d_model]` attend to `memory`, or to itself.

        `bias` is added to the logits, and broadcasts to `[batch, heads, queries, nodes]`. Keras
        fills in the masks, and masked nodes get no attention. With `return_attention_scores`, it
        also returns the weights before dropout, in that shape, as Keras's own layer does.
        """
        # Keras calls the mask `mask` when `states` is the only tensor.
        states_mask = mask if states_mask is None else states_mask
        bias = with_mask(bias, states_mask if memory is None else memory_mask)
        keys, values = self.project(states if memory is None else memory)
        outputs, scores = self._attended(states, keys, values, bias, training)
        return (outputs, scores) if return_attention_scores else outputs

    def project(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Returns keys and values, each `[batch, heads, nodes, d_model / heads]`."""
        return self._split_heads(self.key(memory)), self._split_heads(self.value(memory))

    def attend(
        self,
        states: Tensor,
        keys: Tensor,
        values: Tensor,
        bias: Tensor | None = None,
        training: bool | None = None,
    ) -> Tensor:
        """Like `call`, with the result of `project`."""
        return self._attended(states, keys, values, bias, training)[0]

    def _attended(
        self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor, training: bool | None
    ) -> tuple[Tensor, Tensor]:
        queries = self._split_heads(self.query(states) * (self.d_model // self.num_heads) ** -0.5)
        logits = ops.cast(ops.einsum("bhqd,bhnd->bhqn", queries, keys), "float32")
        if bias is not None:
            logits = logits + ops.cast(bias, "float32")
        # Inside a loop, TensorFlow's optimiser would lose the rank, and warn of it.
        logits = ops.reshape(logits, ops.shape(logits))
        scores = ops.cast(ops.softmax(logits), values.dtype)
        weights = self.weight_dropout(scores, training=training)
        mixed = ops.transpose(ops.einsum("bhqn,bhnd->bhqd", weights, values), (0, 2, 1, 3))
        return self.merge(ops.reshape(mixed, (*ops.shape(states)[:2], self.d_model))), scores

    def _split_heads(self, states: Tensor) -> Tensor:
        shape = (*ops.shape(states)[:2], self.num_heads, self.d_model // self.num_heads)
        return ops.transpose(ops.reshape(states, shape), (0, 2, 1, 3))

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        return states_shape

    def compute_output_spec(
        self, states: Tensor, memory: Tensor = None, *_: Any, **options: Any
    ) -> Tensor:
        outputs = keras.KerasTensor(states.shape, self.compute_dtype)
        nodes = (states if memory is None else memory).shape[1]
        shape = states.shape[0], self.num_heads, states.shape[1], nodes
        scores = keras.KerasTensor(shape, self.compute_dtype)
        return (outputs, scores) if options.get("return_attention_scores") else outputs

    def get_config(self) -> dict[str, Any]:
        names = ("d_model", "num_heads", "dropout")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
