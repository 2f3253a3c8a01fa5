"""Lets a layer that reads a dict of padded features read `tf.RaggedTensor`s too."""

import sys
from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from tt_keras.data.features import padding_value
from tt_keras.layers.base import Tensor
from tt_keras.trees.vocabulary import PAD_ID


def to_padded(feature: Tensor, filler: int = 0) -> Tensor:
    """Pads a ragged tensor to its longest row, and returns anything else as it is."""
    # Without TensorFlow in the process, nothing can be ragged.
    tf = sys.modules.get("tensorflow")
    return feature.to_tensor(filler) if tf and isinstance(feature, tf.RaggedTensor) else feature


def padded(features: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Pads each feature with its own filler: -1 for positions, and otherwise 0."""
    return {key: to_padded(feature, padding_value(key)) for key, feature in features.items()}


def padding_mask(ids: Tensor) -> Tensor:
    """Marks the real places of the padded batch."""
    # In the functional API a mask has its own ops, which get the model's inputs as they came.
    return ops.not_equal(ops.convert_to_tensor(ids, ragged=False), PAD_ID)


class TakesRagged(keras.layers.Layer):
    """Pads its inputs before Keras sees them, so that `call` gets a padded batch."""

    def __call__(self, inputs: Any, *others: Any, **options: Any) -> Any:
        features = padded(inputs) if isinstance(inputs, Mapping) else inputs
        return super().__call__(features, *others, **options)
