"""The Tree-Transformer (section 3), with copy actions and tree-aware heads as options."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from tt_keras import layers
from tt_keras.config import ModelConfig
from tt_keras.layers.adapter import Adapter
from tt_keras.layers.base import (
    Projection,
    Tensor,
    build_all,
    final_norm,
    mask_to_bias,
    serializable,
)
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.locator import Locator
from tt_keras.layers.transformer import LayerCache
from tt_keras.layers.tree_convolution import gather_nodes, gather_relatives
from tt_keras.models.base import Transducer
from tt_keras.models.source import Source, favoured, look_up, merge_leaf_copies
from tt_keras.trees import Vocabulary
from tt_keras.trees.vocabulary import PAD_ID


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
class TreeTransformer(Transducer):
    """Maps a source tree, and the steps so far, to log-probabilities of each next action.

    Without `norm_first`, `copy_actions` and `tree_heads`, this is the paper's model. The input is
    a dict of `[batch, length]` integers, as `tt_keras.make_dataset` gives it. The output is
    `[batch, steps, actions]` in float32, with actions numbered as in `Vocabulary`, and a Keras mask
    that hides padded steps.

    Args:
        vocabulary: The labels that the model knows.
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
        settings: Sections of a config besides `model`, such as `{"decoding": {"beam_size": 4}}`.
        pretrained: A RoBERTa model's name on Hugging Face, or its folder. The input then needs
            `source_states`, which `tt-train` and the search get from `pretrained.leaves`.
        pretrained_layers: How many of its layers to use, or 0 for all.
        pretrained_width: The width of its states.
        adapted_layers: How many of the last of those layers get adapters, which are our weights.
        adapter_rank: The inner width of an adapter.
        namesakes: Link the source's leaves that have the same label, such as a variable's uses.
        locator: With `copy_actions`: let one node's odds of an edit open the whole path to it.

    Attributes:
        encoder: The `TreeEncoder`, which can be used by itself.
        adapters: Two for each adapted layer. `call` leaves them to `pretrained.leaves`.
    """

    ARCHITECTURE = "tree_transformer"
    _DECODER_LAYER: type[layers.TreeDecoderLayer] = layers.TreeDecoderLayer

    def __init__(
        self,
        vocabulary: Vocabulary,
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
        settings: Mapping[str, Any] | None = None,
        pretrained: str = "",
        pretrained_layers: int = 0,
        pretrained_width: int = 768,
        adapted_layers: int = 0,
        adapter_rank: int = 64,
        namesakes: bool = False,
        locator: bool = False,
        **kwargs: Any,
    ) -> None:
        rates = (dropout, attention_dropout, ff_dropout)
        options = ModelConfig(
            num_layers, num_decoder_layers, d_model, d_ff, num_heads, *rates,
            source_word_dropout, target_word_dropout, norm_first, copy_actions, tree_heads,
            pretrained=pretrained, pretrained_layers=pretrained_layers,
            pretrained_width=pretrained_width, adapted_layers=adapted_layers,
            adapter_rank=adapter_rank, namesakes=namesakes, locator=locator,
        )  # fmt: skip
        super().__init__(vocabulary, options, settings, **kwargs)
        if locator and not copy_actions:
            raise ValueError("locator needs copy_actions=True")

        policy, sizes = self.dtype_policy, (d_model, d_ff, num_heads, *rates)
        self.encoder = self._make_encoder(options)
        if adapted_layers:
            self.adapters = [
                Adapter(adapter_rank, dtype=policy, name=f"adapter_{i}")
                for i in range(2 * adapted_layers)
            ]
        self.target_dropout = Dropout(target_word_dropout, (None, None, 1), dtype=policy)
        self.decoder_input = layers.TreeConvolution(
            d_model, d_ff, ff_dropout, use_node=False, dtype=policy, name="decoder_input"
        )
        self.input_dropout = Dropout(dropout, dtype=policy)
        self.decoder_layers = [
            self._DECODER_LAYER(*sizes, norm_first, dtype=policy, name=f"decoder_{i}")
            for i in range(num_decoder_layers or num_layers)
        ]
        self.decoder_norm = final_norm(norm_first, policy, "decoder_norm")
        if copy_actions:
            self.pointer = layers.Pointer(d_model, dtype=policy, name="pointer")
            self.copied_input = Projection(d_model, dtype=policy, name="copied_input")
            self.cursor_input = Projection(d_model, dtype=policy, name="cursor_input")
        self.locator = Locator(d_model, dtype=policy, name="locator") if locator else None

    def _make_encoder(self, options: ModelConfig) -> keras.layers.Layer:
        return layers.TreeEncoder(
            self.vocabulary_size, self.first_parent_id, options.num_layers, options.d_model,
            options.d_ff, options.num_heads, options.dropout, options.attention_dropout,
            options.ff_dropout, options.source_word_dropout, options.norm_first, options.tree_heads,
            options.pretrained_width if options.pretrained else 0, options.namesakes,
            dtype=self.dtype_policy, name="encoder",
        )  # fmt: skip

    def build(self, input_shape: Any = None) -> None:
        if self.encoder.built:
            return
        self.encoder.build()
        build_all(self.adapters, self.settings.model.pretrained_width)
        build_all([self.decoder_input, *self.decoder_layers, self.decoder_norm], self.d_model)
        if self.copy_actions:
            build_all([self.pointer, self.copied_input], self.d_model)
            build_all([self.cursor_input], 2 * self.d_model)
            self.missing_cursor, self.copy_kinds = (
                self.add_weight(shape=(2, self.d_model), initializer="random_normal", name=name)
                for name in ("missing_cursor", "copy_kinds")
            )
        if self.locator:
            build_all([self.locator], self.d_model)

    def encode(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Source:
        """Encodes `source_tokens`, `source_parents` and `source_siblings`."""
        source = super().encode(inputs, training)
        if not self.locator:
            return source
        odds = self.locator(source.memory, source.parents, source.tokens != PAD_ID)
        return source._replace(edit_odds=odds)

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        if self.copy_actions and "target_cursors" not in inputs:
            raise ValueError("this model copies, so its data must be made with copy_actions=True")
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

    def embed_actions(self, source: Source, actions: Tensor) -> Tensor:
        """Embeds `[batch, count]` actions.

        A copied or opened node is its label, its encoder state, and which of the two it was.
        """
        if not self.copy_actions:
            return self.encoder.embed(actions)
        points = actions >= self.vocabulary_size
        offsets = ops.maximum(actions - self.vocabulary_size, 0)
        labels = self.encoder.embed(
            ops.where(points, look_up(source.tokens, offsets // 2), actions)
        )
        copied = self.copied_input(gather_nodes(source.memory, offsets // 2))
        copied += ops.take(ops.cast(self.copy_kinds, copied.dtype), offsets % 2, axis=0)
        return labels + copied * ops.cast(points, copied.dtype)[..., None]

    def _add_cursor(self, source: Source, states: Tensor, cursors: Tensor) -> Tensor:
        if not self.copy_actions:
            return states
        found = gather_relatives(source.memory, favoured(source, cursors), self.missing_cursor)
        return states + self.cursor_input(found)

    def _log_probabilities(self, source: Source, states: Tensor, cursors: Tensor) -> Tensor:
        states = self.decoder_norm(states)
        batch, steps = ops.shape(states)[:2]
        logits = self.token_logits(states)
        if not self.copy_actions:
            return ops.log_softmax(logits)
        pointed = self.pointer(states, source.memory, favoured(source, cursors))
        if self.locator:
            pointed += self.locator.opening(states, source.edit_odds, cursors)
        possible = ops.stack([source.tokens != PAD_ID, source.tokens >= self.first_parent_id], -1)
        pointed = ops.reshape(pointed + mask_to_bias(possible)[:, None], (batch, steps, -1))
        scores = ops.log_softmax(ops.concatenate([logits, pointed], axis=-1))
        is_leaf = self.encoder.is_leaf(source.tokens)
        return merge_leaf_copies(source, is_leaf, scores, cursors, self.vocabulary_size)
