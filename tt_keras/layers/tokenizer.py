"""A Keras layer that turns bracketed trees into the encoder's inputs."""

from collections.abc import Mapping
from typing import Any

import keras

from tt_keras.data.features import SOURCE_KEYS
from tt_keras.layers.base import Tensor, serializable
from tt_keras.system.backend import require_tensorflow
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.status import Status


@serializable
class TreeTokenizer(keras.layers.Layer):
    """Reads `[batch]` strings into the padded `[batch, nodes]` features of `TreeEncoder`.

    One string gives `[nodes]` features. The layer is all TensorFlow ops, so it works in
    `Dataset.map` and in a SavedModel. A string that is not a tree raises an error that quotes it.

    Args:
        vocabulary: The vocabulary. Labels that it lacks are spelled out.
        max_bytes: The limit on a string.
    """

    def __init__(self, vocabulary: Vocabulary, max_bytes: int = 100_000, **kwargs: Any) -> None:
        require_tensorflow("TreeTokenizer")
        # Importing this module must not need TensorFlow, which other backends lack.
        from tt_keras.data.tables import VocabularyTables

        super().__init__(**kwargs)
        self.vocabulary, self.max_bytes = vocabulary, max_bytes
        self.tables = VocabularyTables(vocabulary)
        self.supports_jit = False
        self._convert_input_args, self._allow_non_tensor_positional_args = False, True

    def build(self, input_shape: Any = None) -> None:
        """The layer has no weights."""

    def call(self, inputs: Any) -> dict[str, Tensor]:
        import tensorflow as tf

        from tt_keras.data.notation import read_brackets
        from tt_keras.data.tables import source_batch

        inputs = tf.nest.map_structure(lambda x: str(x) if isinstance(x, Tree) else x, inputs)
        inputs = tf.convert_to_tensor(inputs, tf.string)
        texts = tf.reshape(inputs, [-1])
        forest, status = read_brackets(texts, self.max_bytes)
        bad = status != Status.OK.value
        reasons = tf.boolean_mask(status + ": " + tf.strings.substr(texts, 0, 200), bad)
        with tf.control_dependencies([tf.Assert(tf.size(reasons) == 0, ["not a tree:", reasons])]):
            features = source_batch(self.tables.split(forest), tf.size(texts))
        return {key: x[0] for key, x in features.items()} if inputs.shape.rank == 0 else features

    def compute_output_spec(self, inputs: Tensor) -> dict[str, Tensor]:
        return {key: keras.KerasTensor((*inputs.shape[:1], None), "int32") for key in SOURCE_KEYS}

    def get_config(self) -> dict[str, Any]:
        ours = {"vocabulary": self.vocabulary.get_config(), "max_bytes": self.max_bytes}
        return {**super().get_config(), **ours}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "TreeTokenizer":
        return cls(**{**config, "vocabulary": Vocabulary.from_config(config["vocabulary"])})
