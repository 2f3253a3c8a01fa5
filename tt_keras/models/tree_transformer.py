"""The Tree-Transformer (section 3), with copy actions and tree-aware heads as options."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from tt_keras import layers
from tt_keras.layers.base import MASKED, Projection, Tensor, mask_to_bias, serializable
from tt_keras.layers.transformer import LayerCache
from tt_keras.layers.tree_convolution import gather_nodes, gather_relatives
from tt_keras.layers.tree_heads import NUM_TREE_HEADS
from tt_keras.models.source import Source, ahead_of_cursor, look_up, right_siblings
from tt_keras.trees.vocabulary import PAD_ID

_TINY = 1e-30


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


@serializable
class TreeTransformer(keras.Model):
    """Maps a source tree, and the steps so far, to log-probabilities of each next action.

    With the last three options off, this is the paper's model. The inputs are a dict of
    `[batch, length]` integers, as `tt_keras.data.features` makes them. The output is
    `[batch, steps, actions]`, with actions numbered as in `Vocabulary`.

    Args:
        vocabulary_size: `len(vocabulary)`.
        first_parent_id: `vocabulary.first_parent_id`. Lower ids are leaves.
        num_layers: The encoder's layers.
        num_decoder_layers: The decoder's layers, or 0 for as many as the encoder has.
        d_model: The width of the states.
        d_ff: The width of each tree convolution's inner layer.
        num_heads: The number of attention heads.
        dropout: The rate on each sublayer's output.
        attention_dropout: The rate on attention weights.
        ff_dropout: The rate on each tree convolution's inner layer.
        source_word_dropout: The rate at which whole source embeddings are dropped.
        target_word_dropout: The same for the target.
        norm_first: Normalise before each sublayer, which allows a higher learning rate.
        copy_actions: Let the decoder copy and open source nodes.
        tree_heads: Bias three of the encoder's heads by the tree's shape.
    """

    def __init__(
        self,
        vocabulary_size: int,
        first_parent_id: int,
        num_layers: int = 6,
        num_decoder_layers: int = 0,
        d_model: int = 512,
        d_ff: int = 2048,
        num_heads: int = 8,
        dropout: float = 0.3,
        attention_dropout: float = 0.1,
        ff_dropout: float = 0.3,
        source_word_dropout: float = 0.2,
        target_word_dropout: float = 0.1,
        norm_first: bool = False,
        copy_actions: bool = False,
        tree_heads: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if tree_heads and num_heads < NUM_TREE_HEADS:
            raise ValueError(f"tree_heads needs {NUM_TREE_HEADS} heads, but num_heads={num_heads}")
        self.vocabulary_size, self.first_parent_id = vocabulary_size, first_parent_id
        self.num_layers, self.num_decoder_layers = num_layers, num_decoder_layers
        self.d_model, self.d_ff, self.num_heads = d_model, d_ff, num_heads
        self.dropout, self.attention_dropout, self.ff_dropout = (
            dropout,
            attention_dropout,
            ff_dropout,
        )
        self.source_word_dropout, self.target_word_dropout = (
            source_word_dropout,
            target_word_dropout,
        )
        self.norm_first, self.copy_actions, self.tree_heads = norm_first, copy_actions, tree_heads

        policy = self.dtype_policy
        sizes = (d_model, d_ff, num_heads, dropout, attention_dropout, ff_dropout, norm_first)
        initializer = keras.initializers.RandomNormal(stddev=d_model**-0.5)
        self.embedding = keras.layers.Embedding(
            vocabulary_size, d_model, initializer, dtype=policy, name="embedding"
        )
        self.source_dropout, self.target_dropout = (
            keras.layers.Dropout(rate, noise_shape=(None, None, 1), dtype=policy)
            for rate in (source_word_dropout, target_word_dropout)
        )
        self.input_dropout = keras.layers.Dropout(dropout, dtype=policy)
        self.encoder_input, self.decoder_input = (
            layers.TreeConvolution(d_model, d_ff, ff_dropout, use_node, dtype=policy, name=name)
            for name, use_node in [("encoder_input", True), ("decoder_input", False)]
        )
        self.encoder_layers = [
            layers.TreeEncoderLayer(*sizes, dtype=policy, name=f"encoder_{i}")
            for i in range(num_layers)
        ]
        self.decoder_layers = [
            layers.TreeDecoderLayer(*sizes, dtype=policy, name=f"decoder_{i}")
            for i in range(num_decoder_layers or num_layers)
        ]
        self.encoder_norm, self.decoder_norm = (
            keras.layers.LayerNormalization(epsilon=1e-5, dtype=policy, name=name)
            if norm_first
            else keras.layers.Identity(dtype=policy, name=name)
            for name in ("encoder_norm", "decoder_norm")
        )
        if copy_actions:
            self.pointer = layers.Pointer(d_model, dtype=policy, name="pointer")
            self.copied_input = Projection(d_model, dtype=policy, name="copied_input")
            self.cursor_input = Projection(d_model, dtype=policy, name="cursor_input")

    def build(self, input_shape: Any = None) -> None:
        shape = (None, None, self.d_model)
        self.embedding.build((None, None))
        blocks = [self.encoder_input, self.decoder_input, self.encoder_norm, self.decoder_norm]
        for layer in (*blocks, *self.encoder_layers, *self.decoder_layers):
            layer.build(shape)
        if self.copy_actions:
            self.pointer.build(shape)
            self.copied_input.build(shape)
            self.cursor_input.build((None, None, 2 * self.d_model))
            self.missing_cursor, self.copy_kinds = (
                self.add_weight(shape=(2, self.d_model), initializer="random_normal", name=name)
                for name in ("missing_cursor", "copy_kinds")
            )

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        source = self.encode(inputs, training)
        actions, parents, siblings = (
            ops.cast(inputs[f"target_{key}"], "int32") for key in ("actions", "parents", "siblings")
        )
        cursors = ops.cast(inputs["target_cursors"], "int32") if self.copy_actions else None
        embeddings = self.target_dropout(self.embed_actions(source, actions), training=training)
        states = self.decoder_input(embeddings, parents, siblings, training=training)
        states = self.input_dropout(self._add_cursor(source, states, cursors), training=training)
        for layer in self.decoder_layers:
            states = layer(states, parents, siblings, source.memory, source.bias, training=training)
        return self._log_probabilities(source, states, cursors)

    def encode(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Source:
        """Encodes `source_tokens`, `source_parents` and `source_siblings`."""
        tokens, parents, siblings = (
            ops.cast(inputs[f"source_{key}"], "int32") for key in ("tokens", "parents", "siblings")
        )
        bias = padding = mask_to_bias(tokens != PAD_ID)[:, None, None, :]
        if self.tree_heads:
            bias = padding + layers.tree_head_bias(parents, self._is_leaf(tokens), self.num_heads)
        states = self.source_dropout(self._embed(tokens), training=training)
        states = self.encoder_input(states, parents, siblings, training=training)
        states = self.input_dropout(states, training=training)
        for layer in self.encoder_layers:
            states = layer(states, parents, siblings, bias, training=training)
        return Source(self.encoder_norm(states), padding, tokens, parents, right_siblings(siblings))

    def project_memory(self, source: Source) -> list[tuple[Tensor, Tensor]]:
        """Does the part of `step` that depends on the source alone."""
        return [layer.project_memory(source.memory) for layer in self.decoder_layers]

    def empty_cache(self, hypotheses: Tensor) -> DecoderCache:
        """Returns the cache of `batch * beams` hypotheses before their first step."""
        caches = tuple(layer.empty_cache(hypotheses) for layer in self.decoder_layers)
        return DecoderCache(caches[0].history, caches)

    def step(
        self,
        source: Source,
        projected_memory: Sequence[tuple[Tensor, Tensor]],
        parents: Tensor,
        siblings: Tensor,
        cursors: Tensor,
        cache: DecoderCache,
    ) -> tuple[Tensor, DecoderCache]:
        """Scores the next action of `[batch, beams]` hypotheses.

        Returns:
            Log-probabilities, `[batch, beams, actions]`, and the grown cache, which still lacks
            the chosen actions: see `DecoderCache.with_actions`.
        """
        relatives = ops.reshape(parents, (-1, 1)), ops.reshape(siblings, (-1, 1))
        states = self.decoder_input(cache.embeddings, *relatives)
        states = ops.reshape(states, (*ops.shape(parents), self.d_model))
        states, caches = self._add_cursor(source, states, cursors), []
        for layer, memory, past in zip(
            self.decoder_layers, projected_memory, cache.layers, strict=True
        ):
            states, past = layer.step(states, parents, siblings, memory, source.bias, past)
            caches.append(past)
        return self._log_probabilities(source, states, cursors), cache._replace(
            layers=tuple(caches)
        )

    def _is_leaf(self, tokens: Tensor) -> Tensor:
        return ops.logical_and(tokens != PAD_ID, tokens < self.first_parent_id)

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.embedding(tokens) * self.d_model**0.5

    def embed_actions(self, source: Source, actions: Tensor) -> Tensor:
        """Embeds `[batch, count]` actions.

        A copied or opened node is its label, its encoder state, and which of the two it was.
        """
        if not self.copy_actions:
            return self._embed(actions)
        points = actions >= self.vocabulary_size
        offsets = ops.maximum(actions - self.vocabulary_size, 0)
        labels = self._embed(ops.where(points, look_up(source.tokens, offsets // 2), actions))
        copied = self.copied_input(gather_nodes(source.memory, offsets // 2))
        copied += ops.take(self.copy_kinds, offsets % 2, axis=0)
        return labels + copied * ops.cast(points, copied.dtype)[..., None]

    def _add_cursor(self, source: Source, states: Tensor, cursors: Tensor) -> Tensor:
        if not self.copy_actions:
            return states
        found = gather_relatives(source.memory, _favoured(source, cursors), self.missing_cursor)
        return states + self.cursor_input(found)

    def _log_probabilities(self, source: Source, states: Tensor, cursors: Tensor) -> Tensor:
        states = self.decoder_norm(states)
        batch, steps = ops.shape(states)[:2]
        table = ops.transpose(ops.cast(self.embedding.embeddings, states.dtype))
        logits = ops.matmul(ops.reshape(states, (-1, self.d_model)), table)
        logits = ops.cast(ops.reshape(logits, (batch, steps, self.vocabulary_size)), "float32")
        logits += mask_to_bias(ops.arange(self.vocabulary_size) != PAD_ID)
        if not self.copy_actions:
            return ops.log_softmax(logits)
        pointed = ops.cast(
            self.pointer(states, source.memory, _favoured(source, cursors)), "float32"
        )
        possible = ops.stack([source.tokens != PAD_ID, source.tokens >= self.first_parent_id], -1)
        pointed = ops.reshape(pointed + mask_to_bias(possible)[:, None], (batch, steps, -1))
        return self._merge_leaf_copies(
            source, ops.log_softmax(ops.concatenate([logits, pointed], axis=-1)), cursors
        )

    def _merge_leaf_copies(self, source: Source, scores: Tensor, cursors: Tensor) -> Tensor:
        """Counts copying a leaf as generating it, unless the copy would move the cursor.

        A variable occurs many times, and pointing at any of them should be equally right.
        """
        size, (batch, steps) = self.vocabulary_size, ops.shape(cursors)
        generated = scores[..., :size]
        copied, opened = ops.unstack(ops.reshape(scores[..., size:], (batch, steps, -1, 2)), 2, -1)
        elsewhere = ops.logical_not(ahead_of_cursor(source, cursors))
        merged = ops.logical_and(self._is_leaf(source.tokens)[:, None, :], elsewhere)
        mass = ops.transpose(ops.where(merged, ops.exp(copied), 0.0), (0, 2, 1))
        rows = ops.arange(batch, dtype="int32")[:, None] * size + source.tokens
        mass = ops.segment_sum(
            ops.reshape(mass, (-1, steps)), ops.reshape(rows, (-1,)), batch * size
        )
        mass = ops.transpose(ops.reshape(mass, (batch, size, steps)), (0, 2, 1))
        generated = ops.where(mass > _TINY, ops.log(ops.exp(generated) + mass + _TINY), generated)
        pointed = ops.stack([ops.where(merged, MASKED, copied), opened], axis=-1)
        return ops.concatenate([generated, ops.reshape(pointed, (batch, steps, -1))], axis=-1)

    def get_config(self) -> dict[str, Any]:
        names = """vocabulary_size first_parent_id num_layers num_decoder_layers d_model d_ff
            num_heads dropout attention_dropout ff_dropout source_word_dropout target_word_dropout
            norm_first copy_actions tree_heads""".split()
        base = keras.layers.Layer.get_config(self)
        return {**base, **{name: getattr(self, name) for name in names}}


def _favoured(source: Source, cursors: Tensor) -> Tensor:
    return ops.stack([cursors, look_up(source.right_siblings, cursors)], axis=-1)
