"""The paper's encoder (section 3.2), from token ids to one state for each node."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
from keras import ops

from tt_keras.data.features import SOURCE_KEYS
from tt_keras.layers.base import (
    Shape,
    Tensor,
    build_all,
    final_norm,
    mask_to_bias,
    serializable,
    with_mask,
)
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.sublayer import TreeLayer
from tt_keras.layers.tree_convolution import TreeConvolution
from tt_keras.trees.vocabulary import PAD_ID


@serializable
class TreeEncoderLayer(TreeLayer):
    """Self-attention, then a tree convolution.

    Args:
        d_model: The width of the states.
        d_ff: The width of the convolution's inner layer.
        num_heads: The number of attention heads.
        dropout: The rate on each sublayer's output, before the residual.
        attention_dropout: The rate on attention weights.
        ff_dropout: The rate on the convolution's inner layer.
        norm_first: Normalise each sublayer's input. The paper normalises after the residual.
    """

    def _name_sublayers(self) -> None:
        self.self_attention, self.tree_convolution = self._make_sublayers("self_attention")

    def call(
        self,
        states: Tensor,
        parents: Tensor,
        siblings: Tensor,
        bias: Tensor | None = None,
        training: bool | None = None,
        states_mask: Tensor | None = None,
    ) -> Tensor:
        """Encodes `[batch, nodes, d_model]`. A Keras mask or a `bias` hides padding."""
        states = self.self_attention(states, bias=with_mask(bias, states_mask), training=training)
        return self.tree_convolution(states, parents, siblings, training=training)


class EncoderStack(keras.layers.Layer):
    """An embedding, the input block, and `num_layers` of `TreeEncoderLayer`.

    There is no positional encoding: the input block tells each node its parent and left sibling.
    Its subclass `TreeEncoder` explains the arguments, and overrides the three steps of `call`.
    """

    def __init__(
        self,
        vocabulary_size: int,
        first_parent_id: int,
        num_layers: int,
        d_model: int,
        d_ff: int,
        num_heads: int,
        dropout: float = 0.0,
        attention_dropout: float = 0.0,
        ff_dropout: float = 0.0,
        word_dropout: float = 0.0,
        norm_first: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size, self.first_parent_id = vocabulary_size, first_parent_id
        self.num_layers, self.num_heads = num_layers, num_heads
        self.d_model, self.d_ff, self.norm_first = d_model, d_ff, norm_first
        self.dropout, self.attention_dropout = dropout, attention_dropout
        self.ff_dropout, self.word_dropout = ff_dropout, word_dropout
        # Under mixed precision, ids that come as floats would be rounded.
        self.autocast = False

        policy = self.dtype_policy
        sizes = (d_model, d_ff, num_heads, dropout, attention_dropout, ff_dropout, norm_first)
        initializer = keras.initializers.RandomNormal(stddev=d_model**-0.5)
        self.embedding = keras.layers.Embedding(
            vocabulary_size, d_model, initializer, dtype=policy, name="embedding"
        )
        self.embedding_dropout = Dropout(word_dropout, (None, None, 1), dtype=policy)
        self.input_block = TreeConvolution(d_model, d_ff, ff_dropout, dtype=policy, name="input")
        self.input_dropout = Dropout(dropout, dtype=policy)
        self.blocks = [
            TreeEncoderLayer(*sizes, dtype=policy, name=f"layer_{i}") for i in range(num_layers)
        ]
        self.norm = final_norm(norm_first, policy, "norm")

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None))
        build_all([self.input_block, *self.blocks, self.norm], self.d_model)

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        tokens, parents, siblings = (ops.cast(inputs[key], "int32") for key in SOURCE_KEYS)
        bias = self._attention_bias(tokens, parents)
        states = self._embeddings(tokens, inputs, training)
        states = self.input_block(states, parents, siblings, training=training)
        states = self.input_dropout(states, training=training)
        for layer in self._stack(tokens):
            states = layer(states, parents, siblings, bias, training=training)
        return self.norm(states)

    def _attention_bias(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """Every node attends to every other, and none to padding."""
        return mask_to_bias(tokens != PAD_ID)[:, None, None, :]

    def _embeddings(
        self, tokens: Tensor, inputs: Mapping[str, Tensor], training: bool | None
    ) -> Tensor:
        return self.embedding_dropout(self.embed(tokens), training=training)

    def _stack(self, tokens: Tensor) -> Sequence[Callable[..., Tensor]]:
        return self.blocks

    def embed(self, tokens: Tensor) -> Tensor:
        """Returns the tokens' scaled embeddings."""
        return self.embedding(tokens) * self.d_model**0.5

    def is_leaf(self, tokens: Tensor) -> Tensor:
        """Marks the tokens that are leaves."""
        return ops.logical_and(tokens != PAD_ID, tokens < self.first_parent_id)

    def compute_mask(self, inputs: Mapping[str, Tensor], previous_mask: Any = None) -> Tensor:
        return ops.not_equal(inputs["source_tokens"], PAD_ID)

    def compute_output_shape(self, inputs_shape: Mapping[str, Shape]) -> Shape:
        return (*inputs_shape["source_tokens"], self.d_model)

    def get_config(self) -> dict[str, Any]:
        names = """vocabulary_size first_parent_id num_layers d_model d_ff num_heads dropout
            attention_dropout ff_dropout word_dropout norm_first""".split()
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
