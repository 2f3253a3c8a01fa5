"""Dropout whose masks a trainer can take over."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence

import keras
from keras import ops

from tt_keras.layers.base import Tensor, serializable

# Takes a shape and a rate, and says for each element whether it is kept.
MaskSource = Callable[[Sequence[Tensor], float], Tensor]

# A distribution strategy traces each replica in a thread of its own.
_current = threading.local()


@contextlib.contextmanager
def masks_from(source: MaskSource) -> Iterator[None]:
    """Inside this, our layers' dropout takes its masks from `source`.

    Keras's own generator gives every replica the same mask, and a checkpoint does not restore it.
    """
    _current.source = source
    try:
        yield
    finally:
        _current.source = None


@serializable
class Dropout(keras.layers.Dropout):
    """Keras's `Dropout`, except inside `masks_from`."""

    def call(self, inputs: Tensor, training: bool | None = False) -> Tensor:
        source = getattr(_current, "source", None)
        if source is None or not training or not self.rate:
            return super().call(inputs, training)
        shape = ops.shape(inputs)
        shape = [
            fixed or size
            for fixed, size in zip(self.noise_shape or [0] * len(shape), shape, strict=True)
        ]
        return inputs * (ops.cast(source(shape, self.rate), inputs.dtype) * (1 / (1 - self.rate)))
