"""What the layers share."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

Tensor = Any
Shape = Sequence[int | None]

# Added to a logit to rule it out. Being finite, it keeps a fully masked row free of NaNs.
MASKED = -1e9

serializable = keras.saving.register_keras_serializable(package="tt_keras")


@serializable
class Projection(keras.layers.Dense):
    """A `Dense` that multiplies two matrices.

    On a batch of sequences, `Dense` computes one kernel gradient for each sequence and then sums
    them, which is much slower.
    """

    def call(self, inputs: Tensor, training: bool | None = None) -> Tensor:
        outputs = super().call(ops.reshape(inputs, (-1, inputs.shape[-1])), training=training)
        return ops.reshape(outputs, (*ops.shape(inputs)[:-1], self.units))


def mask_to_bias(allowed: Tensor) -> Tensor:
    """Turns a boolean mask into float32 that is added to logits."""
    return ops.where(allowed, 0.0, MASKED)
