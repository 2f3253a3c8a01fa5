"""Transformer layers with a tree convolution in the place of the feed-forward sublayer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
from keras import ops

from tt_keras.layers.attention import Attention
from tt_keras.layers.base import (
    Normalization,
    Shape,
    Tensor,
    build_all,
    mask_to_bias,
    serializable,
    with_mask,
)
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.tree_convolution import TreeConvolution


class _TreeLayer(keras.layers.Layer):
    """The sublayers and the residual connections that both kinds of layer have."""

    _SUBLAYERS: tuple[str, ...]
    _BLOCK: type[keras.layers.Layer] = TreeConvolution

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
        self.dropout, self.attention_dropout, self.ff_dropout = (
            dropout,
            attention_dropout,
            ff_dropout,
        )
        self.norm_first = norm_first
        self.supports_masking = True
        # Mixed precision must round neither a bias nor positions that come as floats.
        self.autocast = False
        policy = self.dtype_policy
        self.attentions = [
            Attention(d_model, num_heads, attention_dropout, dtype=policy, name=name)
            for name in self._SUBLAYERS[:-1]
        ]
        self.convolution = self._BLOCK(d_model, d_ff, ff_dropout, dtype=policy, name="convolution")
        self.norms = [
            Normalization(epsilon=1e-5, dtype=policy, name=f"{name}_norm")
            for name in self._SUBLAYERS
        ]
        self.residual_dropout = Dropout(dropout, dtype=policy)

    def build(self, states_shape: Shape) -> None:
        build_all([*self.attentions, self.convolution, *self.norms], self.d_model)

    def _residual(
        self,
        number: int,
        states: Tensor,
        sublayer: Callable[[Tensor], Tensor],
        training: bool | None,
    ) -> Tensor:
        norm, states = self.norms[number], ops.cast(states, self.compute_dtype)
        update = sublayer(norm(states) if self.norm_first else states)
        states = states + self.residual_dropout(update, training=training)
        return states if self.norm_first else norm(states)

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        return states_shape

    def get_config(self) -> dict[str, Any]:
        names = "d_model d_ff num_heads dropout attention_dropout ff_dropout norm_first".split()
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


@serializable
class TreeEncoderLayer(_TreeLayer):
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

    _SUBLAYERS = ("self_attention", "convolution")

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
        bias = with_mask(bias, states_mask)

        def attend(inputs: Tensor) -> Tensor:
            return self.attentions[0](inputs, bias=bias, training=training)

        def convolve(inputs: Tensor) -> Tensor:
            return self.convolution(inputs, parents, siblings, training=training)

        return self._residual(1, self._residual(0, states, attend, training), convolve, training)


class LayerCache(NamedTuple):
    """What one decoder layer keeps of the steps so far, for each of `batch * beams` hypotheses.

    Attributes:
        keys: `[batch * beams, heads, steps, d_model / heads]`, for self-attention.
        values: The same shape.
        history: `[batch * beams, steps, d_model]`, the convolution's inputs.
    """

    keys: Tensor
    values: Tensor
    history: Tensor


@serializable
class TreeDecoderLayer(_TreeLayer):
    """Depth-first masked self-attention, attention to the encoder, then a tree convolution.

    It takes the arguments of `TreeEncoderLayer`.
    """

    _SUBLAYERS: tuple[str, ...] = ("self_attention", "cross_attention", "convolution")

    def call(
        self,
        states: Tensor,
        parents: Tensor,
        siblings: Tensor,
        memory: Tensor,
        memory_bias: Tensor | None = None,
        training: bool | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        """Decodes all steps, `[batch, steps, d_model]`, at once. None sees a later one.

        A Keras mask on `memory`, or a `memory_bias`, hides the source's padding.
        """
        memory_bias = with_mask(memory_bias, memory_mask)
        steps = ops.arange(ops.shape(states)[1])
        causal = mask_to_bias(steps[None, :] <= steps[:, None])
        sublayers = {
            "self_attention": lambda x: self.attentions[0](x, bias=causal, training=training),
            "cross_attention": lambda x: self.attentions[1](
                x, memory, memory_bias, training=training
            ),
            "convolution": lambda x: self.convolution(x, parents, siblings, training=training),
        }
        for number, name in enumerate(self._SUBLAYERS):
            states = self._residual(number, states, sublayers[name], training)
        return states

    def project_memory(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the encoder's keys and values, which every step and beam shares."""
        return self.attentions[1].project(memory) if self.attentions[1:] else (None, None)

    def empty_cache(self, hypotheses: Tensor) -> LayerCache:
        """Returns the cache before the first step."""
        shape = (hypotheses, self.num_heads, 0, self.d_model // self.num_heads)
        keys = ops.zeros(shape, self.compute_dtype)
        return LayerCache(keys, keys, ops.zeros((hypotheses, 0, self.d_model), self.compute_dtype))

    def step(
        self,
        states: Tensor,
        parents: Tensor,
        siblings: Tensor,
        projected_memory: tuple[Tensor, Tensor],
        memory_bias: Tensor,
        cache: LayerCache,
    ) -> tuple[Tensor, LayerCache]:
        """Decodes one step, of `[batch, beams, d_model]` states and `[batch, beams]` positions."""
        keys, values, history = cache
        shape = (*ops.shape(states)[:2], self.d_model)

        def attend_to_steps(inputs: Tensor) -> Tensor:
            nonlocal keys, values
            inputs = ops.reshape(inputs, (-1, 1, self.d_model))
            key, value = self.attentions[0].project(inputs)
            keys, values = ops.concatenate([keys, key], 2), ops.concatenate([values, value], 2)
            return ops.reshape(self.attentions[0].attend(inputs, keys, values), shape)

        def attend_to_memory(inputs: Tensor) -> Tensor:
            return self.attentions[1].attend(inputs, *projected_memory, memory_bias)

        def convolve(inputs: Tensor) -> Tensor:
            nonlocal history
            inputs = ops.reshape(inputs, (-1, 1, self.d_model))
            history = ops.concatenate([history, inputs], 1)
            relatives = ops.reshape(parents, (-1, 1)), ops.reshape(siblings, (-1, 1))
            return ops.reshape(self.convolution(inputs, *relatives, history=history), shape)

        sublayers = {
            "self_attention": attend_to_steps,
            "cross_attention": attend_to_memory,
            "convolution": convolve,
        }
        for number, name in enumerate(self._SUBLAYERS):
            states = self._residual(number, states, sublayers[name], False)
        return states, LayerCache(keys, values, history)
