"""Reads shards into dense batches of similar trees, under a token budget (section 5)."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tt_keras.data.features import EDITS_KEY, SOURCE_KEYS, TARGET_KEYS, padding_value
from tt_keras.data.folder import COPY_PREFIX

Batch = dict[str, Any]

_SHUFFLE_BUFFER = 20_000
_BUCKET_GROWTH = 1.12


def to_dense(ragged: Mapping[str, Any]) -> Batch:
    """Pads `[batch, None]` ragged features to the longest tree."""
    return {key: rows.to_tensor(padding_value(key)) for key, rows in ragged.items()}


def read_batches(
    shards: Sequence[str], copy_actions: bool, batch_tokens: int, seed: int | None = None
) -> tf.data.Dataset:
    """Reads batches of at most `batch_tokens` source nodes and as many steps, padding included.

    A tree that is larger than that is a batch by itself.

    Args:
        shards: Files written by `prepare`.
        copy_actions: Whether targets are copy actions, or the paper's tokens.
        batch_tokens: The budget.
        seed: For training: shuffle, draw each record at its rate, and repeat for ever. Without a
            seed, each record comes once.
    """
    prefix = COPY_PREFIX if copy_actions else ""
    stored = {key: key for key in SOURCE_KEYS} | {k: prefix + k for k in (*TARGET_KEYS, EDITS_KEY)}
    lists = tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)

    def parse(record: Any) -> Batch:
        parsed = tf.io.parse_single_example(record, dict.fromkeys(stored.values(), lists))
        return {key: tf.cast(parsed[name], tf.int32) for key, name in stored.items()}

    records = tf.data.TFRecordDataset(list(shards), "GZIP") if seed is None else _draw(shards, seed)
    limits = _bucket_limits(batch_tokens)
    batch_sizes = tf.constant([batch_tokens // limit for limit in limits] + [1], tf.int64)

    def bucket(example: Batch) -> Any:
        length = tf.maximum(tf.size(example["source_tokens"]), tf.size(example["target_actions"]))
        return tf.searchsorted(limits, [length], out_type=tf.int64)[0]

    def size(key: Any) -> Any:
        return batch_sizes[key]

    batches = records.map(parse).group_by_window(
        bucket, lambda key, window: window.ragged_batch(size(key)), window_size_func=size
    )
    return batches.map(to_dense).prefetch(4)


def _draw(shards: Sequence[str], seed: int) -> tf.data.Dataset:
    names = tf.data.Dataset.from_tensor_slices(list(shards)).shuffle(len(shards), seed).repeat()
    records = names.interleave(
        lambda name: tf.data.TFRecordDataset(name, "GZIP"), min(len(shards), 8)
    )

    def repeats(record: Any, noise: Any) -> tf.data.Dataset:
        spec = {"rate": tf.io.FixedLenFeature([], tf.float32)}
        rate = tf.io.parse_single_example(record, spec)["rate"]
        count = tf.cast(rate + tf.cast(noise % 65536, tf.float32) / 65536, tf.int64)
        return tf.data.Dataset.from_tensors(record).repeat(count)

    drawn = tf.data.Dataset.zip(records, tf.data.Dataset.random(seed)).flat_map(repeats)
    return drawn.shuffle(_SHUFFLE_BUFFER, seed)


def _bucket_limits(batch_tokens: int) -> list[int]:
    """Returns each bucket's greatest length."""
    limits = [min(8, batch_tokens)]
    while limits[-1] < batch_tokens:
        limits.append(min(batch_tokens, max(limits[-1] + 1, int(limits[-1] * _BUCKET_GROWTH))))
    return limits
