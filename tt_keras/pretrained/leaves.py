"""Gives each word of a batch of trees its state in a pretrained encoder."""

import functools
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tt_keras import files
from tt_keras.config import ModelConfig
from tt_keras.data.forest import Tensor, expand
from tt_keras.data.tables import spellings_of
from tt_keras.errors import InputError
from tt_keras.pretrained import checkpoint
from tt_keras.pretrained.families import family_of
from tt_keras.pretrained.interface import Adapters
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.vocabulary import PAD_ID, PIECES

_IDS = tf.TensorSpec([None, None], tf.int32)


class Sentences(NamedTuple):
    """A batch's leaves as sentences of sub-words, laid end to end. All are int32.

    Attributes:
        ids: `[sub-words]`, with the marks at both ends of each sentence.
        rows: `[sub-words]`, each one's sentence.
        positions: `[sub-words]`, its place in that.
        owners: `[sub-words]`, its word, counted from 1, or 0 for a mark.
        words: `[batch, nodes]`, each node's word, or 0.
    """

    ids: Tensor
    rows: Tensor
    positions: Tensor
    owners: Tensor
    words: Tensor


class LeafEncoder(tf.Module):
    """Reads a tree's leaves as a sentence, with the encoder that `model.pretrained` names.

    Attributes:
        encoder: The `FrozenEncoder`.
        splitter: Its `Splitter`.
        make_splitter: Makes another one, as in another graph.
        files: Those of its checkpoint, the weights' last.
    """

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary, dtype: tf.DType) -> None:
        super().__init__(name="pretrained")
        found = checkpoint.load(config.pretrained)
        with files.located(config.pretrained):
            family = family_of(found)
            try:
                self.encoder = family.encoder(found, config.pretrained_layers, dtype)
                self.splitter = family.splitter(found)
            except KeyError as error:
                raise InputError(f"lacks {error}") from None
            if self.encoder.width != config.pretrained_width:
                raise InputError(f"needs model.pretrained_width={self.encoder.width}")
            if config.adapted_layers > self.encoder.num_layers:
                raise InputError(f"model.adapted_layers must be at most {self.encoder.num_layers}")
            if config.update_rank and self.encoder.inner_width != 4 * self.encoder.width:
                raise InputError("model.update_rank needs an intermediate_size of 4 * hidden_size")
        self.files = tuple(map(str, found.paths))
        self.make_splitter = functools.partial(family.splitter, found._replace(weights={}))
        self._first_parent_id = vocabulary.first_parent_id
        self._pieces_id = vocabulary.token_id(Tree(PIECES, []))
        with tf.init_scope():
            self._spellings = tf.constant(spellings_of(vocabulary))

    def __call__(
        self, tokens: Tensor, parents: Tensor, adapters: Adapters = (), updates: Adapters = ()
    ) -> Tensor:
        """Returns `[batch, nodes, width]` for a batch's `source_tokens` and `source_parents`.

        A word has the mean of its sub-words' states, and so has each node that spells it. Other
        nodes have zeros, and so have words past the encoder's limit.
        `adapters` and `updates` are the model's.
        """
        return self.encode(self.split(tokens, parents), adapters, updates)

    def encode(
        self, sentences: Sentences, adapters: Adapters = (), updates: Adapters = ()
    ) -> Tensor:
        """Does the second half of a call, which has no string ops."""
        states = self.encoder(sentences.ids, sentences.rows, sentences.positions, adapters, updates)
        # A negative segment is left out.
        owners = tf.where(sentences.owners > 0, sentences.owners, -1)
        means = tf.math.unsorted_segment_mean(states, owners, tf.reduce_max(sentences.words) + 1)
        return tf.gather(means, sentences.words)

    def split(self, tokens: Tensor, parents: Tensor) -> Sentences:
        """Does the first half."""
        is_leaf = (tokens != PAD_ID) & (tokens < self._first_parent_id)
        above = tf.gather(tokens, tf.maximum(parents, 0), batch_dims=1)
        is_spelled = tokens == self._pieces_id
        starts = is_spelled | (is_leaf & (above != self._pieces_id))
        # Word 0 stands for none.
        numbers = tf.reshape(
            tf.cumsum(tf.cast(tf.reshape(starts, [-1]), tf.int32)), tf.shape(tokens)
        )
        numbers = tf.where(is_leaf | is_spelled, numbers, 0)
        rows = tf.cast(tf.where(starts)[:, 0], tf.int32)
        parts = tf.where(is_leaf, tf.gather(self._spellings, tokens), "")
        words = tf.strings.unsorted_segment_join(parts, numbers, tf.size(rows) + 1)[1:]
        is_first = rows != tf.concat([[-1], rows], 0)[:-1]
        is_attached = tf.strings.regex_full_match(words, checkpoint.ATTACHED)
        spaces = tf.where(is_first | is_attached, "", " ")
        split, count = self.splitter(spaces + words), tf.shape(tokens)[0]

        owners = tf.cast(split.value_rowids(), tf.int32)
        totals = tf.math.unsorted_segment_sum(tf.ones_like(owners), tf.gather(rows, owners), count)
        lengths = tf.minimum(totals + 2, self.encoder.max_length)
        sentences, positions = expand(tf.zeros_like(lengths), lengths)
        is_word = (positions > 0) & (positions < tf.gather(lengths, sentences) - 1)
        places = tf.gather(tf.cumsum(totals, exclusive=True), sentences) + positions + 1
        places = tf.where(is_word, places, tf.minimum(positions, 1))
        ids = tf.gather(tf.concat([self.splitter.marks, split.values], 0), places)
        owners = tf.gather(tf.concat([[0, 0], owners + 1], 0), places)
        return Sentences(ids, sentences, positions, owners, numbers)


class CachedLeaves:
    """A `LeafEncoder` without adapters. It keeps each tree's states in float16, while it can."""

    def __init__(self, encoder: LeafEncoder, gigabytes: float) -> None:
        self._encode = tf.function(
            lambda *ids: encoder(*ids), [_IDS, _IDS], autograph=False
        ).get_concrete_function()
        self._encoder, self._room, self._lock = encoder, gigabytes * 1e9, threading.Lock()
        self._known: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}

    def __call__(self, batch: Mapping[str, Any]) -> np.ndarray:
        """Returns the states of a batch of NumPy arrays."""
        tokens, parents = batch["source_tokens"], batch["source_parents"]
        keys = [
            row[row != PAD_ID].tobytes() + up[row != PAD_ID].tobytes()
            for row, up in zip(tokens, parents, strict=True)
        ]
        found = list(map(self._known.get, keys))
        if missing := [row for row, entry in enumerate(found) if entry is None]:
            encoded = self._encode(tf.constant(tokens[missing]), tf.constant(parents[missing]))
            for row, states in zip(missing, tf.cast(encoded, tf.float16).numpy(), strict=True):
                nodes = np.flatnonzero(states.any(axis=1))
                found[row] = entry = nodes, states[nodes]
                with self._lock:
                    if self._room > entry[1].nbytes:
                        self._known[keys[row]], self._room = entry, self._room - entry[1].nbytes
        entries = list(filter(None, found))
        result = np.zeros((*tokens.shape, entries[0][1].shape[1]), np.float16)
        for own, (nodes, states) in zip(result, entries, strict=True):
            own[nodes] = states
        return result
