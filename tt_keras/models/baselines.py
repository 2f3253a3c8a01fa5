"""The paper's two sequence baselines (section 6.1).

They see no parent and no sibling. They read a tree's nodes in depth-first order and write the same
steps as the paper's decoder, so on `(sequence token token ...)` they are plain sequence models.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from tt_keras.config import ModelConfig
from tt_keras.layers import incremental
from tt_keras.layers.base import Tensor, build_all, final_norm, serializable
from tt_keras.layers.baselines.recurrent import Recurrence
from tt_keras.layers.baselines.sequence import SequenceDecoderLayer, SequenceEncoderLayer, sinusoids
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.incremental import ProjectedMemory
from tt_keras.layers.paper import Attention, TreeDecoderLayer, padding_bias, token_logits
from tt_keras.layers.source import Source
from tt_keras.models.base import Transducer
from tt_keras.trees import Vocabulary
from tt_keras.trees.vocabulary import PAD_ID


class SequenceCache(NamedTuple):
    """The decoder's past, with `batch * beams` as every tensor's first dimension.

    Attributes:
        latest: `[batch * beams, 1, d_model]`, the embedding of the last action.
        positions: `[batch * beams, 1]`, the number of steps taken.
        layers: What each layer keeps.
    """

    latest: Tensor
    positions: Tensor
    layers: tuple[Any, ...]

    def with_actions(self, embedded: Tensor) -> "SequenceCache":
        """Adds a step's actions, as `[batch, beams, d_model]` from `embed_actions`."""
        latest = ops.reshape(embedded, (-1, 1, embedded.shape[-1]))
        return self._replace(latest=latest, positions=self.positions + 1)


class TokenEncoder(keras.layers.Layer):
    """The embeddings and the dropout that an encoder of sequences starts with."""

    def __init__(self, vocabulary_size: int, options: ModelConfig, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.d_model, self.autocast, policy = options.d_model, False, self.dtype_policy
        initializer = keras.initializers.RandomNormal(stddev=self.d_model**-0.5)
        self.embedding = keras.layers.Embedding(
            vocabulary_size, self.d_model, initializer, dtype=policy, name="embedding"
        )
        self.word_dropout = Dropout(options.source_word_dropout, (None, None, 1), dtype=policy)
        self.dropout = Dropout(options.dropout, dtype=policy)

    def embed(self, tokens: Tensor) -> Tensor:
        return self.embedding(tokens) * self.d_model**0.5


class _SequenceModel(Transducer):
    _ENCODER: type[TokenEncoder]

    def __init__(
        self, vocabulary: Vocabulary, settings: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> None:
        names = {field.name for field in dataclasses.fields(ModelConfig)} & kwargs.keys()
        options = ModelConfig(**{name: kwargs.pop(name) for name in names})
        if options.copy_actions or options.tree_heads:
            raise ValueError("only a TreeTransformer has copy_actions and tree_heads")
        super().__init__(vocabulary, options, settings, **kwargs)
        policy = self.dtype_policy
        self.encoder = self._ENCODER(len(vocabulary), options, dtype=policy, name="encoder")
        self.target_dropout = Dropout(options.target_word_dropout, (None, None, 1), dtype=policy)
        self.dropout = Dropout(options.dropout, dtype=policy)

    def embed_actions(self, source: Source, actions: Tensor) -> Tensor:
        """Embeds `[batch, count]` actions."""
        return self.encoder.embed(actions)

    def _previous(self, inputs: Mapping[str, Tensor], training: bool | None) -> Tensor:
        """Embeds the action before each step. Padding's embedding comes before the first."""
        actions = ops.cast(inputs["target_actions"], "int32")
        shifted = ops.pad(actions, [[0, 0], [1, 0]], constant_values=PAD_ID)[:, :-1]
        return self.target_dropout(self.encoder.embed(shifted), training=training)

    def _first_cache(self, hypotheses: Tensor, layers: Sequence[Any]) -> SequenceCache:
        zeros = ops.zeros((hypotheses, 1), "int32")
        return SequenceCache(self.encoder.embed(zeros + PAD_ID), zeros, tuple(layers))


def _with_positions(states: Tensor, positions: Tensor | None = None) -> Tensor:
    positions = ops.arange(ops.shape(states)[1]) if positions is None else positions
    return states + ops.cast(sinusoids(positions, states.shape[-1]), states.dtype)


class _TransformerEncoder(TokenEncoder):
    def __init__(self, vocabulary_size: int, options: ModelConfig, **kwargs: Any) -> None:
        super().__init__(vocabulary_size, options, **kwargs)
        self.blocks = [
            SequenceEncoderLayer(
                **options.layer_arguments(), dtype=self.dtype_policy, name=f"layer_{i}"
            )
            for i in range(options.num_layers)
        ]
        self.norm = final_norm(options.norm_first, self.dtype_policy, "norm")

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None))
        build_all([*self.blocks, self.norm], self.d_model)

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        tokens = inputs["source_tokens"]
        bias = padding_bias(tokens)
        states = _with_positions(self.word_dropout(self.embed(tokens), training=training))
        states = self.dropout(states, training=training)
        for layer in self.blocks:
            states = layer(states, None, None, bias, training=training)
        return self.norm(states)


@serializable
class SequenceTransformer(_SequenceModel):
    """The Transformer of Vaswani et al., with sinusoidal positions and one embedding table.

    It takes the arguments of `TreeTransformer` by keyword, and has the same inputs and outputs.
    """

    ARCHITECTURE = "transformer"
    _ENCODER: type[TokenEncoder] = _TransformerEncoder
    DECODER_LAYER: type[TreeDecoderLayer] = SequenceDecoderLayer

    def __init__(self, vocabulary: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocabulary, **kwargs)
        options, policy = self.settings.model, self.dtype_policy
        self.decoder_layers = [
            self.DECODER_LAYER(**options.layer_arguments(), dtype=policy, name=f"decoder_{i}")
            for i in range(options.num_decoder_layers or options.num_layers)
        ]
        self.decoder_norm = final_norm(options.norm_first, policy, "decoder_norm")

    def build(self, input_shape: Any = None) -> None:
        if not self.encoder.built:
            self.encoder.build()
            build_all([*self.decoder_layers, self.decoder_norm], self.d_model)

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        source = self.encode(inputs, training)
        states = self.dropout(_with_positions(self._previous(inputs, training)), training=training)
        for layer in self.decoder_layers:
            states = layer(states, None, None, source.memory, source.bias, training=training)
        return ops.log_softmax(token_logits(self.decoder_norm(states), self.token_table()))

    def project_memory(self, source: Source) -> ProjectedMemory:
        """Does the part of `step` that depends on the source alone."""
        return incremental.project_memory(self.decoder_layers, source.memory)

    def empty_cache(self, hypotheses: Tensor) -> SequenceCache:
        """Returns the cache of `batch * beams` hypotheses before their first step."""
        return self._first_cache(
            hypotheses, incremental.empty_caches(self.decoder_layers, hypotheses)
        )

    def step(
        self,
        source: Source,
        projected_memory: ProjectedMemory,
        parents: Tensor,
        siblings: Tensor,
        cursors: Tensor,
        cache: SequenceCache,
        table: Tensor,
    ) -> tuple[Tensor, SequenceCache]:
        """Scores the next action of `[batch, beams]` hypotheses, as `Steps` explains."""
        states = _with_positions(cache.latest, cache.positions)
        states = ops.reshape(states, (*ops.shape(parents), self.d_model))
        layers = self.decoder_layers
        states, caches = incremental.step(
            layers, states, parents, siblings, projected_memory, source.bias, cache.layers
        )
        scores = ops.log_softmax(token_logits(self.decoder_norm(states), table))
        return scores, cache._replace(layers=caches)


def _recurrences(units: int, names: Sequence[str], policy: Any) -> list[Recurrence]:
    return [Recurrence(units, return_sequences=True, dtype=policy, name=name) for name in names]


class _LSTMEncoder(TokenEncoder):
    def __init__(self, vocabulary_size: int, options: ModelConfig, **kwargs: Any) -> None:
        super().__init__(vocabulary_size, options, **kwargs)
        policy, half = self.dtype_policy, self.d_model // 2
        (self.forward_layer,) = _recurrences(self.d_model - half, ["forward"], policy)
        (self.backward_layer,) = _recurrences(half, ["backward"], policy)
        names = [f"layer_{i}" for i in range(1, options.num_layers)]
        self.blocks = _recurrences(self.d_model, names, policy)
        self.norm = final_norm(True, policy, "norm")

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None))
        build_all([self.forward_layer, self.backward_layer, *self.blocks, self.norm], self.d_model)

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        tokens = inputs["source_tokens"]
        lengths = ops.sum(ops.cast(tokens != PAD_ID, "int32"), axis=1)
        states = self.word_dropout(self.embed(tokens), training=training)
        both = self.forward_layer.run(states), self.backward_layer.run_backward(states, lengths)
        states = states + self.dropout(ops.concatenate(both, axis=-1), training=training)
        for layer in self.blocks:
            states = states + self.dropout(layer.run(states), training=training)
        return self.norm(states)


@serializable
class SequenceLSTM(_SequenceModel):
    """Two residual stacks of LSTM layers, with attention.

    The encoder's first layer reads in both directions. The decoder attends after its first layer
    and after its last, and each stack ends with a layer norm. It takes the arguments of
    `TreeTransformer` by keyword, but has no use for `d_ff`, `ff_dropout` and `norm_first`.
    """

    ARCHITECTURE = "lstm"
    _ENCODER = _LSTMEncoder

    def __init__(self, vocabulary: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocabulary, **kwargs)
        options, policy = self.settings.model, self.dtype_policy
        count = options.num_decoder_layers or options.num_layers
        self.decoder_layers = _recurrences(
            self.d_model, [f"decoder_{i}" for i in range(count)], policy
        )
        self._attending = tuple(sorted({0, count - 1}))
        sizes = self.d_model, options.num_heads, options.attention_dropout
        self.attentions = [
            Attention(*sizes, dtype=policy, name=f"attention_{i}") for i in self._attending
        ]
        self.decoder_norm = final_norm(True, policy, "decoder_norm")

    def build(self, input_shape: Any = None) -> None:
        if not self.encoder.built:
            self.encoder.build()
            build_all([*self.decoder_layers, *self.attentions, self.decoder_norm], self.d_model)

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        source, states = self.encode(inputs, training), self._previous(inputs, training)
        memories = self.project_memory(source)
        for number, layer in enumerate(self.decoder_layers):
            states = states + self.dropout(layer.run(states), training=training)
            states = self._attend(number, states, source, memories, training)
        return ops.log_softmax(token_logits(self.decoder_norm(states), self.token_table()))

    def project_memory(self, source: Source) -> ProjectedMemory:
        """Does the part of `step` that depends on the source alone."""
        return [attention.project(source.memory) for attention in self.attentions]

    def empty_cache(self, hypotheses: Tensor) -> SequenceCache:
        """Returns the cache of `batch * beams` hypotheses before their first step."""
        zeros = ops.zeros((hypotheses, 2, self.d_model), self.compute_dtype)
        return self._first_cache(hypotheses, [zeros] * len(self.decoder_layers))

    def step(
        self,
        source: Source,
        projected_memory: ProjectedMemory,
        parents: Tensor,
        siblings: Tensor,
        cursors: Tensor,
        cache: SequenceCache,
        table: Tensor,
    ) -> tuple[Tensor, SequenceCache]:
        """Scores the next action of `[batch, beams]` hypotheses, as `Steps` explains."""
        shape = (*ops.shape(parents), self.d_model)
        states, caches = ops.reshape(cache.latest, shape), []
        for number, (layer, past) in enumerate(zip(self.decoder_layers, cache.layers, strict=True)):
            outputs, past = layer.step(ops.reshape(states, (-1, self.d_model)), past)
            states = self._attend(
                number, states + ops.reshape(outputs, shape), source, projected_memory
            )
            caches.append(past)
        scores = ops.log_softmax(token_logits(self.decoder_norm(states), table))
        return scores, cache._replace(layers=tuple(caches))

    def _attend(
        self,
        number: int,
        states: Tensor,
        source: Source,
        memories: ProjectedMemory,
        training: bool | None = None,
    ) -> Tensor:
        if number not in self._attending:
            return states
        place = self._attending.index(number)
        found = self.attentions[place].attend(states, *memories[place], source.bias, training)
        return states + self.dropout(found, training=training)
