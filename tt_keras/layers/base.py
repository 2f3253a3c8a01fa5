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
        outputs = ops.matmul(ops.reshape(inputs, (-1, inputs.shape[-1])), self.kernel)
        # With the bias next to the product, oneDNN would compile a fused kernel for each new shape.
        outputs = ops.reshape(outputs, (*ops.shape(inputs)[:-1], self.units))
        return self.activation(outputs if self.bias is None else ops.add(outputs, self.bias))


@serializable
class Normalization(keras.layers.LayerNormalization):
    """`LayerNormalization` over the last axis, in fewer passes over the states."""

    def call(self, inputs: Tensor) -> Tensor:
        states = ops.cast(inputs, "float32")
        # On torch, `-=` would overwrite the input.
        states = states - ops.mean(states, axis=-1, keepdims=True)
        variance = ops.mean(ops.square(states), axis=-1, keepdims=True)
        states = states * ops.rsqrt(variance + self.epsilon)
        return ops.cast(ops.add(states * self.gamma, self.beta), self.compute_dtype)


def build_all(layers: Sequence[Any], width: int) -> None:
    """Builds layers for `[batch, nodes, width]` states."""
    for layer in layers:
        layer.build((None, None, width))


def gather_nodes(states: Tensor, index: Tensor) -> Tensor:
    """Looks up `[batch, count]` positions in `[batch, nodes, width]`, for a whole batch at once."""
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        return tf.gather(states, index, batch_dims=1)
    return ops.take_along_axis(states, index[..., None], axis=1)


def mask_to_bias(allowed: Tensor) -> Tensor:
    """Turns a boolean mask into float32 that is added to logits."""
    return ops.where(allowed, 0.0, MASKED)


def with_mask(bias: Tensor | None, mask: Tensor | None) -> Tensor | None:
    """Adds a Keras mask over the `[batch, nodes]` keys to an attention bias."""
    if mask is None:
        return bias
    hidden = mask_to_bias(mask)[:, None, None, :]
    return hidden if bias is None else ops.cast(bias, "float32") + hidden


def without_mask(states: Tensor) -> Tensor:
    """Drops the Keras mask of `[batch, nodes, width]`, which would repeat a bias in every layer."""
    return ops.reshape(states, ops.shape(states))


def final_norm(norm_first: bool, policy: Any, name: str) -> keras.layers.Layer:
    """Returns what ends a stack of layers. Only one that normalises first needs a last norm."""
    if norm_first:
        return Normalization(epsilon=1e-5, dtype=policy, name=name)
    return keras.layers.Identity(dtype=policy, name=name)
