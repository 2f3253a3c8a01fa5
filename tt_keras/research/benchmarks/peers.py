"""Sequence Transformers of our sizes, with random weights. They need the `benchmark` extra."""

import functools
import pathlib
from collections.abc import Callable, Sequence
from typing import Any

import ctranslate2
import keras
import keras_hub
import numpy as np
import tensorflow as tf

from tt_keras.config import ModelConfig
from tt_keras.layers.base import Tensor

_IDS = tf.TensorSpec([None, None], tf.int32)


class HubTransformer(keras.layers.Layer):
    """keras-hub's encoder and decoder layers, with shared embeddings."""

    def __init__(self, config: ModelConfig, vocabulary_size: int) -> None:
        super().__init__()
        options = {"dropout": config.dropout, "normalize_first": config.norm_first}
        sizes, hub = (config.d_ff, config.num_heads), keras_hub.layers
        self.embedding = hub.ReversibleEmbedding(vocabulary_size, config.d_model)
        self.positions = hub.SinePositionEncoding()
        self.encoders = [
            hub.TransformerEncoder(*sizes, **options) for _ in range(config.num_layers)
        ]
        count = config.num_decoder_layers or config.num_layers
        self.decoders = [hub.TransformerDecoder(*sizes, **options) for _ in range(count)]
        self._heads = (config.num_heads, config.d_model // config.num_heads)
        self(tf.ones([1, 2], tf.int32), tf.ones([1, 2], tf.int32))

    def build(self, *_: Any) -> None:
        """The sublayers are built by their first call."""

    def call(self, source: Tensor, target: Tensor, training: bool = False) -> Tensor:
        memory, states = self._encode(source, training), self._embed(target)
        for layer in self.decoders:
            states = layer(states, memory, encoder_padding_mask=source > 0, training=training)
        return self.embedding(states, reverse=True)

    def training_step(self) -> Callable[[list[tuple[Tensor, Tensor]]], Tensor]:
        """Returns a traced step of Adam on a batch's groups of source and target ids."""
        optimizer = keras.optimizers.Adam(1e-4)
        optimizer.build(self.trainable_variables)

        def step(groups: list[tuple[Tensor, Tensor]]) -> Tensor:
            with tf.GradientTape() as tape:
                losses = []
                for source, target in groups:
                    logits = self(source, tf.roll(target, 1, 1), training=True)
                    found = tf.nn.sparse_softmax_cross_entropy_with_logits(target, logits)
                    losses.append(tf.boolean_mask(found, target > 0))
                loss = tf.reduce_mean(tf.concat(losses, 0))
            optimizer.apply(tape.gradient(loss, self.trainable_variables), self.trainable_variables)
            return loss

        @functools.cache
        def traced(count: int) -> Callable[..., Tensor]:
            return tf.function(step, [[(_IDS, _IDS)] * count], autograph=False)

        return lambda groups: traced(len(groups))(groups)

    def beam_sampler(self, beam_size: int) -> Callable[[Tensor, Tensor], Tensor]:
        """Returns a traced, cached search that fills a prompt's whole length."""
        sampler = keras_hub.samplers.BeamSampler(beam_size)

        def generate(source: Tensor, prompt: Tensor) -> Tensor:
            memory, crossed = self._encode(source, False), []
            for layer in self.decoders:
                attention = layer._cross_attention_layer
                projected = tf.stack(
                    [attention._key_dense(memory), attention._value_dense(memory)], 1
                )
                crossed.append(tf.repeat(projected, beam_size, 0))
            memory, real = (tf.repeat(x, beam_size, 0) for x in (memory, source > 0))

            def step(
                prompt: Tensor, caches: list[Tensor], index: Tensor
            ) -> tuple[Tensor, None, list[Tensor]]:
                states, grown = self._embed(tf.gather(prompt, [index - 1], axis=1), index - 1), []
                for layer, cache, cross in zip(self.decoders, caches, crossed, strict=True):
                    states, cache, _ = layer(
                        states,
                        memory,
                        encoder_padding_mask=real,
                        self_attention_cache=cache,
                        self_attention_cache_update_index=index - 1,
                        cross_attention_cache=cross,
                    )
                    grown.append(cache)
                return self.embedding(states, reverse=True)[:, 0], None, grown

            empty = tf.zeros([tf.shape(prompt)[0], 2, tf.shape(prompt)[1], *self._heads])
            return sampler(step, prompt, [empty] * len(self.decoders), index=1)

        return tf.function(generate, [_IDS, _IDS], autograph=False)

    def _embed(self, ids: Tensor, start: Tensor = 0) -> Tensor:
        states = self.embedding(ids)
        return states + self.positions(states, start_index=start)

    def _encode(self, source: Tensor, training: bool) -> Tensor:
        states = self._embed(source)
        for layer in self.encoders:
            states = layer(states, padding_mask=source > 0, training=training)
        return states


def ctranslate2_search(
    config: ModelConfig,
    vocabulary_size: int,
    beam_size: int,
    folder: pathlib.Path,
    threads: int,
    dtype: str = "float32",
) -> Callable[[Sequence[int], int], object]:
    """Returns a search that takes source lengths, and the one length of their outputs.

    As many calls as `threads` can run at once.
    """
    counts = config.num_layers, config.num_decoder_layers or config.num_layers
    spec = ctranslate2.specs.TransformerSpec.from_config(
        counts, config.num_heads, pre_norm=config.norm_first
    )
    rng, d = np.random.default_rng(0), config.d_model

    def fill(part: Any, *shape: int) -> None:
        part.weight = rng.normal(0, d**-0.5, shape).astype(np.float32)

    for part in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        fill(part, vocabulary_size, d)
    norms = [stack.layer_norm for stack in (spec.encoder, spec.decoder) if config.norm_first]
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        # Each attention's fused projections, in multiples of d_model.
        attentions = [(layer.self_attention, [3, 1])]
        if hasattr(layer, "attention"):
            attentions.append((layer.attention, [1, 2, 1]))
        for attention, widths in attentions:
            norms.append(attention.layer_norm)
            for linear, width in zip(attention.linear, widths, strict=True):
                fill(linear, width * d, d)
        fill(layer.ffn.linear_0, config.d_ff, d)
        fill(layer.ffn.linear_1, d, config.d_ff)
        norms.append(layer.ffn.layer_norm)
    for norm in norms:
        norm.gamma, norm.beta = np.ones(d, np.float32), np.zeros(d, np.float32)
    tokens = ["<unk>", "<s>", "</s>", *map(str, range(vocabulary_size - 3))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    # Like ours, it is much faster with a whole batch on each core than with its ops split.
    translator = ctranslate2.Translator(
        str(folder), compute_type=dtype, inter_threads=threads, intra_threads=1
    )

    def search(source_lengths: Sequence[int], length: int) -> object:
        sources = [[str(i % 100) for i in range(count)] for count in source_lengths]
        return translator.translate_batch(
            sources, beam_size=beam_size, min_decoding_length=length, max_decoding_length=length
        )

    return search
