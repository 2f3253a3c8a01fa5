"""Pairs of trees in memory, as a dataset for `fit`."""

from collections.abc import Iterable

import tensorflow as tf

from tt_keras import files
from tt_keras.data.batches import Batch, to_dense
from tt_keras.data.features import SOURCE_KEYS, TARGET_KEYS, source_features, target_features
from tt_keras.errors import InputError
from tt_keras.trees import Tree, Vocabulary


def make_dataset(
    pairs: Iterable[tuple[Tree | str, Tree | str]],
    vocabulary: Vocabulary,
    copy_actions: bool,
    batch_size: int = 32,
    shuffle: bool = False,
) -> tf.data.Dataset:
    """Returns padded batches of `(TreeTransformer's inputs, the actions to predict)`.

    Args:
        pairs: Sources and targets, as trees or in bracket notation.
        vocabulary: The model's vocabulary.
        copy_actions: The model's option of that name.
        batch_size: The number of pairs in a batch.
        shuffle: Whether each pass has a new order.
    """
    rows = []
    for number, pair in enumerate(pairs):
        with files.located(f"pair {number}"):
            source, target = (Tree.from_brackets(x) if isinstance(x, str) else x for x in pair)
        source, target = vocabulary.split(source), vocabulary.split(target)
        targets = target_features(source, target, vocabulary, copy_actions)
        rows.append(source_features(source, vocabulary) | targets)
    if not rows:
        raise InputError("there are no pairs")
    ragged = {
        key: tf.RaggedTensor.from_row_lengths(
            [value for row in rows for value in row[key]], [len(row[key]) for row in rows]
        )
        for key in (*SOURCE_KEYS, *TARGET_KEYS)
        if copy_actions or key != "target_cursors"
    }

    def batch(numbers: tf.Tensor) -> tuple[Batch, tf.Tensor]:
        features = to_dense({key: tf.gather(column, numbers) for key, column in ragged.items()})
        return features, features["target_actions"]

    order = tf.data.Dataset.range(len(rows))
    return (order.shuffle(len(rows)) if shuffle else order).batch(batch_size).map(batch)
