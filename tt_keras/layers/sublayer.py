"""What the encoder's and the decoder's layers share: sublayers inside residual connections."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.attention import Attention
from tt_keras.layers.base import Normalization, Shape, Tensor, build_all
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.tree_convolution import TreeConvolution


class Sublayer:
    """Computes `norm(x + dropout(block(x)))`, or with `norm_first`, `x + dropout(block(norm(x)))`.

    It owns no weights: its three layers belong to the `TreeLayer` that made it.
    """

    def __init__(
        self, block: keras.layers.Layer, norm: Normalization, dropout: Dropout, norm_first: bool
    ) -> None:
        self.block, self.norm, self.dropout, self.norm_first = block, norm, dropout, norm_first

    def __call__(
        self, states: Tensor, *others: Tensor, training: bool | None, **named: Tensor
    ) -> Tensor:
        """Applies it to `[batch, nodes, d_model]`. The other arguments are the block's."""
        update = self.block(self.block_inputs(states), *others, training=training, **named)
        return self.add_and_norm(states, update, training)

    def block_inputs(self, states: Tensor) -> Tensor:
        """Does what comes before the block."""
        states = ops.cast(states, self.norm.compute_dtype)
        return self.norm(states) if self.norm_first else states

    def add_and_norm(self, states: Tensor, update: Tensor, training: bool | None = False) -> Tensor:
        """Does what comes after the block, whose output is `update`."""
        states = ops.cast(states, self.norm.compute_dtype) + self.dropout(update, training=training)
        return states if self.norm_first else self.norm(states)


class TreeLayer(keras.layers.Layer):
    """The sizes and the weights of a layer. `TreeEncoderLayer` explains the arguments.

    Attributes:
        BLOCK: What stands where the Transformer has its feed-forward network.
    """

    BLOCK: type[keras.layers.Layer] = TreeConvolution

    def __init__(
        self,
        d_model: int,
        d_ff: int,
        num_heads: int,
        dropout: float = 0.0,
        attention_dropout: float = 0.0,
        ff_dropout: float = 0.0,
        norm_first: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.d_model, self.d_ff, self.num_heads = d_model, d_ff, num_heads
        self.dropout, self.attention_dropout = dropout, attention_dropout
        self.ff_dropout, self.norm_first = ff_dropout, norm_first
        self.supports_masking = True
        # Mixed precision must round neither a bias nor positions that come as floats.
        self.autocast = False
        self._name_sublayers()

    def _name_sublayers(self) -> None:
        raise NotImplementedError

    def _make_sublayers(self, *attention_names: str) -> list[Sublayer]:
        """Returns a sublayer for each attention, and then one for the `BLOCK`."""
        d_model, policy = self.d_model, self.dtype_policy
        # A `.keras` file finds each weight by these four attributes, so they keep their names.
        self.attentions = [
            Attention(d_model, self.num_heads, self.attention_dropout, dtype=policy, name=name)
            for name in attention_names
        ]
        self.convolution = self.BLOCK(
            d_model, self.d_ff, self.ff_dropout, dtype=policy, name="convolution"
        )
        blocks = [*self.attentions, self.convolution]
        self.norms = [
            Normalization(epsilon=1e-5, dtype=policy, name=f"{block.name}_norm") for block in blocks
        ]
        self.residual_dropout = Dropout(self.dropout, dtype=policy)
        return [
            Sublayer(block, norm, self.residual_dropout, self.norm_first)
            for block, norm in zip(blocks, self.norms, strict=True)
        ]

    def build(self, states_shape: Shape) -> None:
        build_all([*self.attentions, self.convolution, *self.norms], self.d_model)

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        return states_shape

    def get_config(self) -> dict[str, Any]:
        names = "d_model d_ff num_heads dropout attention_dropout ff_dropout norm_first".split()
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
