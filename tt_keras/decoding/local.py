"""Runs a model folder in this process."""

from collections.abc import Sequence

import tensorflow as tf

from tt_keras.decoding import results
from tt_keras.decoding.pipeline import Pipeline
from tt_keras.model_folder import ModelFolder
from tt_keras.models import weights


def load_pipeline(folder: ModelFolder) -> Pipeline:
    """Builds a folder's model, and the pipeline around it."""
    config = folder.config
    return Pipeline(
        weights.load_model(folder), folder.vocabulary, config.decoding, config.data.max_nodes
    )


class LocalSearch:
    """A pipeline that is traced once, at its first use."""

    def __init__(self, pipeline: Pipeline) -> None:
        specs = [tf.TensorSpec([None], tf.string), tf.TensorSpec([]), tf.TensorSpec([], tf.bool)]
        self._function = tf.function(pipeline.__call__, specs, autograph=False)

    def __call__(
        self, texts: Sequence[str], min_confidence: float, search_all: bool
    ) -> list[results.Decoded]:
        encoded = tf.constant([text.encode(errors="surrogatepass") for text in texts], tf.string)
        ranked = self._function(
            encoded, tf.constant(min_confidence, tf.float32), tf.constant(search_all)
        )
        return results.from_columns({key: x.numpy() for key, x in ranked._asdict().items()})
