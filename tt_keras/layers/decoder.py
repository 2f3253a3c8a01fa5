"""The paper's decoder (section 3.2), which writes a tree depth-first.

Each class decodes a whole target at once for training, and one `step` at a time for the search.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from keras import ops

from tt_keras.config import ModelConfig
from tt_keras.layers.base import (
    Tensor,
    build_all,
    final_norm,
    mask_to_bias,
    serializable,
    with_mask,
)
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.source import Source
from tt_keras.layers.sublayer import Sublayer, TreeLayer
from tt_keras.layers.tree_convolution import TreeConvolution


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
class TreeDecoderLayer(TreeLayer):
    """Depth-first masked self-attention, attention to the encoder, then a tree convolution.

    It takes the arguments of `TreeEncoderLayer`.
    """

    # A language model (section 6.2.1) has none.
    cross_attention: Sublayer | None = None

    def _name_sublayers(self) -> None:
        sublayers = self._make_sublayers("self_attention", "cross_attention")
        self.self_attention, self.cross_attention, self.tree_convolution = sublayers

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
        steps = ops.arange(ops.shape(states)[1])
        depth_first = mask_to_bias(steps[None, :] <= steps[:, None])
        states = self.self_attention(states, bias=depth_first, training=training)
        if self.cross_attention:
            bias = with_mask(memory_bias, memory_mask)
            states = self.cross_attention(states, memory, bias, training=training)
        return self.tree_convolution(states, parents, siblings, training=training)

    def project_memory(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the encoder's keys and values, which every step and beam shares."""
        return self.cross_attention.block.project(memory) if self.cross_attention else (None, None)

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
        by_beam, by_row = (*ops.shape(states)[:2], self.d_model), (-1, 1, self.d_model)

        # Each hypothesis attends to its own steps.
        sublayer = self.self_attention
        inputs = ops.reshape(sublayer.block_inputs(states), by_row)
        key, value = sublayer.block.project(inputs)
        keys = ops.concatenate([cache.keys, key], axis=2)
        values = ops.concatenate([cache.values, value], axis=2)
        update = sublayer.block.attend(inputs, keys, values)
        states = sublayer.add_and_norm(states, ops.reshape(update, by_beam))

        # An input's hypotheses share its source.
        if self.cross_attention:
            sublayer = self.cross_attention
            inputs = sublayer.block_inputs(states)
            update = sublayer.block.attend(inputs, *projected_memory, memory_bias)
            states = sublayer.add_and_norm(states, update)

        # The parent and the left sibling are among the earlier steps.
        sublayer = self.tree_convolution
        inputs = ops.reshape(sublayer.block_inputs(states), by_row)
        history = ops.concatenate([cache.history, inputs], axis=1)
        update = sublayer.block(inputs, *_by_row(parents, siblings), history=history)
        states = sublayer.add_and_norm(states, ops.reshape(update, by_beam))
        return states, LayerCache(keys, values, history)


class DecoderCache(NamedTuple):
    """The decoder's past, with `batch * beams` as every tensor's first dimension.

    Attributes:
        embeddings: `[batch * beams, steps, d_model]`, of the actions taken.
        layers: One cache for each layer.
    """

    embeddings: Tensor
    layers: tuple[LayerCache, ...]

    def with_actions(self, embedded: Tensor) -> "DecoderCache":
        """Adds a step's actions, as `[batch, beams, d_model]` from `embed_actions`."""
        latest = ops.reshape(embedded, (-1, 1, embedded.shape[-1]))
        return self._replace(embeddings=ops.concatenate([self.embeddings, latest], axis=1))


class DecoderStack:
    """The input block and the decoder's layers. It is a `Part` of a model.

    The input block sees only the embeddings of a step's parent and left sibling, because the
    step's own node is what the model has to predict. In both methods, `informed` may add to that
    block's output.

    Args:
        options: The sizes and the rates.
        policy: The model's `dtype_policy`.
        layer_class: The kind of its layers.
    """

    def __init__(
        self, options: ModelConfig, policy: Any, layer_class: type[TreeDecoderLayer]
    ) -> None:
        self.d_model, d_ff, ff_dropout = options.d_model, options.d_ff, options.ff_dropout
        self.word_dropout = Dropout(options.target_word_dropout, (None, None, 1), dtype=policy)
        self.input_block = TreeConvolution(
            self.d_model, d_ff, ff_dropout, use_node=False, dtype=policy, name="decoder_input"
        )
        self.input_dropout = Dropout(options.dropout, dtype=policy)
        self.layers = [
            layer_class(**options.layer_arguments(), dtype=policy, name=f"decoder_{i}")
            for i in range(options.num_decoder_layers or options.num_layers)
        ]
        self.norm = final_norm(options.norm_first, policy, "decoder_norm")

    def __call__(
        self,
        embeddings: Tensor,
        parents: Tensor,
        siblings: Tensor,
        source: Source,
        informed: Callable[[Tensor], Tensor],
        training: bool | None,
    ) -> Tensor:
        """Returns `[batch, steps, d_model]`, given the embeddings of all steps."""
        embeddings = self.word_dropout(embeddings, training=training)
        states = self.input_block(embeddings, parents, siblings, training=training)
        states = self.input_dropout(informed(states), training=training)
        for layer in self.layers:
            states = layer(states, parents, siblings, source.memory, source.bias, training=training)
        return self.norm(states)

    def step(
        self,
        cache: DecoderCache,
        parents: Tensor,
        siblings: Tensor,
        source: Source,
        informed: Callable[[Tensor], Tensor],
        projected_memory: Sequence[tuple[Tensor, Tensor]],
    ) -> tuple[Tensor, DecoderCache]:
        """Returns `[batch, beams, d_model]` for the next step, and the grown cache."""
        states = self.input_block(cache.embeddings, *_by_row(parents, siblings))
        states, caches = informed(ops.reshape(states, (*ops.shape(parents), self.d_model))), []
        for layer, memory, past in zip(self.layers, projected_memory, cache.layers, strict=True):
            states, past = layer.step(states, parents, siblings, memory, source.bias, past)
            caches.append(past)
        return self.norm(states), cache._replace(layers=tuple(caches))

    def stored_layers(self) -> dict[str, Any]:
        return {
            "target_dropout": self.word_dropout,
            "decoder_input": self.input_block,
            "input_dropout": self.input_dropout,
            "decoder_layers": self.layers,
            "decoder_norm": self.norm,
        }

    def build(self, add_weight: Callable[..., Tensor]) -> None:
        build_all([self.input_block, *self.layers, self.norm], self.d_model)


def _by_row(*positions: Tensor) -> list[Tensor]:
    """Turns each `[batch, beams]` into `[batch * beams, 1]`."""
    return [ops.reshape(one, (-1, 1)) for one in positions]
