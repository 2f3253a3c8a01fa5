"""Attaches a pretrained encoder to a model. Training, `call` and the search all come this way."""

import threading
from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from tt_keras.config import ModelConfig
from tt_keras.data.features import STATES_KEY, SUB_WORDS_KEY
from tt_keras.layers.base import Tensor, build_all
from tt_keras.layers.extensions.adapter import Adapter
from tt_keras.layers.extensions.low_rank import LowRankUpdate
from tt_keras.trees import Vocabulary

# The inputs and the outputs of each kernel in a layer, in multiples of the encoder's width.
KERNELS = ((1, 1), (1, 1), (1, 1), (1, 1), (1, 4), (4, 1))


class PretrainedPart:
    """A frozen encoder, and our adapters and updates in its last layers.

    The encoder is no weight of the model's, and is read at its first use. So a model can be
    built, saved and loaded without it.

    Args:
        options: They name the encoder.
        vocabulary: The model's.
        policy: The model's `dtype_policy`.
    """

    def __init__(self, options: ModelConfig, vocabulary: Vocabulary, policy: Any) -> None:
        self._options, self._vocabulary, self._dtype = options, vocabulary, policy.compute_dtype
        self._leaves: Any = None
        self._lock = threading.Lock()
        self.adapters = [
            Adapter(options.adapter_rank, dtype=policy, name=f"adapter_{i}")
            for i in range(2 * options.adapted_layers)
        ]
        self._kernels = KERNELS * options.adapted_layers if options.update_rank else ()
        self.updates = [
            LowRankUpdate(
                options.update_rank, x * options.pretrained_width, dtype=policy, name=f"update_{i}"
            )
            for i, (_, x) in enumerate(self._kernels)
        ]

    def load(self, options: ModelConfig | None = None, dtype: str = "") -> Any:
        """Returns the `LeafEncoder`. It takes the arguments of a model's `load_pretrained`."""
        if keras.backend.backend() != "tensorflow":
            raise ValueError(f"without the TensorFlow backend, this model needs {STATES_KEY}")
        import tensorflow as tf

        from tt_keras.pretrained.leaves import LeafEncoder

        with self._lock:
            if options and options.pretrained != self._options.pretrained:
                self._options, self._leaves = options, None
            if dtype and dtype != self._dtype:
                self._dtype, self._leaves = dtype, None
            if self._leaves is None:
                # The first use may come while a function is being traced.
                with tf.init_scope():
                    given = self._options, self._vocabulary, tf.as_dtype(self._dtype)
                    self._leaves = LeafEncoder(*given)
            return self._leaves

    def states(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Returns `[batch, nodes, width]`: the inputs' own `source_states`, if they have any."""
        if STATES_KEY in inputs:
            return inputs[STATES_KEY]
        if SUB_WORDS_KEY in inputs:
            return self.load().encode(inputs[SUB_WORDS_KEY], self.adapters, self.updates)
        ids = (ops.cast(inputs[key], "int32") for key in ("source_tokens", "source_parents"))
        return self.load()(*ids, self.adapters, self.updates)

    def build(self) -> None:
        """Makes the weights of the adapters and the updates."""
        width = self._options.pretrained_width
        build_all(self.adapters, width)
        for update, (inputs, _) in zip(self.updates, self._kernels, strict=True):
            build_all([update], inputs * width)
