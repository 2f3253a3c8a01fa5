"""The paper's way into the decoder and out of it: one embedding table."""

from collections.abc import Callable
from typing import Any

from keras import ops

from tt_keras.layers.base import Tensor
from tt_keras.layers.source import Source


class TokenHead:
    """Embeds the decoder's actions, and scores the next one. It is a `Part` of a model.

    Here every action is a token. A subclass may offer other actions, and for those it gets the
    source, and the `[batch, steps]` cursors that say how far each step has come in the source.

    Args:
        encoder: It owns the table.
        token_logits: Scores the vocabulary by that table, as `Transducer.token_logits` does.
    """

    def __init__(self, encoder: Any, token_logits: Callable[[Tensor], Tensor]) -> None:
        self.encoder, self.token_logits = encoder, token_logits

    def embed(self, actions: Tensor, source: Source) -> Tensor:
        """Returns `[batch, steps, d_model]`."""
        return self.encoder.embed(actions)

    def log_probabilities(self, states: Tensor, source: Source, cursors: Tensor) -> Tensor:
        """Returns `[batch, steps, actions]`, in float32."""
        return ops.log_softmax(self.token_logits(states))

    def informed(self, states: Tensor, source: Source, cursors: Tensor) -> Tensor:
        """Adds to the decoder's input."""
        return states

    def stored_layers(self) -> dict[str, Any]:
        return {}

    def build(self, add_weight: Callable[..., Tensor]) -> None:
        """It has no weights of its own."""
