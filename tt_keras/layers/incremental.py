"""Runs the decoder's layers one step at a time, for the search, and keeps each layer's past."""

from collections.abc import Sequence
from typing import NamedTuple

from keras import ops

from tt_keras.layers.base import Tensor
from tt_keras.layers.paper import TreeDecoderLayer

# For each layer, the keys and the values of the encoder's states.
ProjectedMemory = Sequence[tuple[Tensor, Tensor]]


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


def project_memory(layers: Sequence[TreeDecoderLayer], memory: Tensor) -> ProjectedMemory:
    """Projects the encoder's `[batch, nodes, d_model]`, which every step and beam shares."""
    return [
        layer.cross_attention.block.project(memory) if layer.cross_attention else (None, None)
        for layer in layers
    ]


def empty_caches(layers: Sequence[TreeDecoderLayer], hypotheses: Tensor) -> tuple[LayerCache, ...]:
    """Returns each layer's cache before the first step."""
    caches = []
    for layer in layers:
        width, heads, dtype = layer.d_model, layer.num_heads, layer.compute_dtype
        keys = ops.zeros((hypotheses, heads, 0, width // heads), dtype)
        caches.append(LayerCache(keys, keys, ops.zeros((hypotheses, 0, width), dtype)))
    return tuple(caches)


def step(
    layers: Sequence[TreeDecoderLayer],
    states: Tensor,
    parents: Tensor,
    siblings: Tensor,
    projected_memory: ProjectedMemory,
    memory_bias: Tensor,
    caches: Sequence[LayerCache],
) -> tuple[Tensor, tuple[LayerCache, ...]]:
    """Computes for one more step what calling each of `layers` in turn computes for them all.

    Args:
        layers: The decoder's.
        states: `[batch, beams, d_model]`, the first layer's input at this step.
        parents: `[batch, beams]`, the step that made the parent, or -1.
        siblings: `[batch, beams]`, the step that made the left sibling, or -1.
        projected_memory: What `project_memory` returned.
        memory_bias: `[batch, 1, 1, nodes]`, which hides the source's padding.
        caches: Those of the earlier steps.

    Returns:
        The last layer's `[batch, beams, d_model]`, and the grown caches.
    """
    by_beam, by_row = ops.shape(states), (-1, 1, states.shape[-1])
    relatives, grown = one_per_row(parents, siblings), []
    for layer, memory, cache in zip(layers, projected_memory, caches, strict=True):
        # Each hypothesis attends to its own steps.
        sublayer = layer.self_attention
        inputs = ops.reshape(sublayer.block_inputs(states), by_row)
        key, value = sublayer.block.project(inputs)
        keys = ops.concatenate([cache.keys, key], axis=2)
        values = ops.concatenate([cache.values, value], axis=2)
        update = sublayer.block.attend(inputs, keys, values)
        states = sublayer.add_and_norm(states, ops.reshape(update, by_beam))

        # An input's hypotheses share its source.
        if layer.cross_attention:
            sublayer = layer.cross_attention
            update = sublayer.block.attend(sublayer.block_inputs(states), *memory, memory_bias)
            states = sublayer.add_and_norm(states, update)

        # The parent and the left sibling are among the earlier steps.
        sublayer = layer.tree_convolution
        inputs = ops.reshape(sublayer.block_inputs(states), by_row)
        history = ops.concatenate([cache.history, inputs], axis=1)
        update = sublayer.block(inputs, *relatives, history=history)
        states = sublayer.add_and_norm(states, ops.reshape(update, by_beam))
        grown.append(LayerCache(keys, values, history))
    return states, tuple(grown)


def one_per_row(*positions: Tensor) -> list[Tensor]:
    """Turns each `[batch, beams]` into `[batch * beams, 1]`."""
    return [ops.reshape(one, (-1, 1)) for one in positions]
