"""The paper's way into the decoder and out of it: one embedding table."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Tensor, mask_to_bias
from tt_keras.layers.source import Source
from tt_keras.trees.vocabulary import PAD_ID


def token_logits(embedding: keras.layers.Embedding, states: Tensor) -> Tensor:
    """Scores the vocabulary for `[batch, steps, d_model]`, in float32. Padding is ruled out."""
    size, d_model = embedding.input_dim, embedding.output_dim
    table = ops.transpose(ops.cast(embedding.embeddings, states.dtype))
    logits = ops.matmul(ops.reshape(states, (-1, d_model)), table)
    logits = ops.reshape(logits, (*ops.shape(states)[:2], size))
    return ops.cast(logits, "float32") + mask_to_bias(ops.arange(size) != PAD_ID)


class TokenHead:
    """Embeds the decoder's actions, and scores the next one. It is a `Part` of a model.

    Here every action is a token. A subclass may offer other actions, and for those it gets the
    source, and the `[batch, steps]` cursors that say how far each step has come in the source.

    Args:
        encoder: It owns the table.
    """

    def __init__(self, encoder: Any) -> None:
        self.encoder = encoder

    def embed(self, actions: Tensor, source: Source) -> Tensor:
        """Returns `[batch, steps, d_model]`."""
        return self.encoder.embed(actions)

    def log_probabilities(self, states: Tensor, source: Source, cursors: Tensor) -> Tensor:
        """Returns `[batch, steps, actions]`, in float32."""
        return ops.log_softmax(token_logits(self.encoder.embedding, states))

    def studied(self, source: Source) -> Source:
        """Adds to an encoded source what every step will need of it."""
        return source

    def informed(self, states: Tensor, source: Source, cursors: Tensor) -> Tensor:
        """Adds to the decoder's input."""
        return states

    def stored_layers(self) -> dict[str, Any]:
        return {}

    def build(self, add_weight: Callable[..., Tensor]) -> None:
        """It has no weights of its own."""
