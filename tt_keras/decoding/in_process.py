"""Runs the search in this process."""

from collections.abc import Callable, Mapping

import tensorflow as tf

from tt_keras.config import Config
from tt_keras.decoding.interface import Searchable
from tt_keras.decoding.pipeline import Pipeline
from tt_keras.layers.base import Tensor
from tt_keras.trees import results

SEARCH_INPUTS = [
    tf.TensorSpec([None], tf.string, "trees"),
    tf.TensorSpec([None], tf.float32, "min_confidence"),
    tf.TensorSpec([None], tf.float32, "min_listed"),
]
SearchFunction = Callable[..., Mapping[str, Tensor]]


def search_with(model: Searchable, config: Config | None = None) -> results.Search:
    """Returns the search with a model's current weights, and with its own settings or these."""
    return results.as_search(search_function(Pipeline(model, config)))


def search_function(pipeline: Pipeline) -> SearchFunction:
    """Returns `pipeline.search` as a function of `SEARCH_INPUTS`, which is traced only once."""

    def search(trees: Tensor, min_confidence: Tensor, min_listed: Tensor) -> dict[str, Tensor]:
        return pipeline.search(trees, min_confidence, min_listed)._asdict()

    return tf.function(search, SEARCH_INPUTS, autograph=False)
