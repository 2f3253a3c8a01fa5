"""Runs the search in this process."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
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
    return as_search(search_function(Pipeline(model, config)))


def search_function(pipeline: Pipeline) -> SearchFunction:
    """Returns `pipeline.search` as a function of `SEARCH_INPUTS`, which is traced only once."""

    def search(trees: Tensor, min_confidence: Tensor, min_listed: Tensor) -> dict[str, Tensor]:
        return pipeline.search(trees, min_confidence, min_listed)._asdict()

    return tf.function(search, SEARCH_INPUTS, autograph=False)


def as_search(function: SearchFunction) -> results.Search:
    """Wraps such a function, or an export's `search` signature, for Python's types."""

    def search(
        texts: Sequence[str], min_confidence: float, min_listed: float
    ) -> list[results.Decoded]:
        found = function(
            trees=np.array([text.encode(errors="surrogatepass") for text in texts], object),
            min_confidence=np.full(len(texts), min_confidence, np.float32),
            min_listed=np.full(len(texts), min_listed, np.float32),
        )
        return results.from_columns({key: np.asarray(column) for key, column in found.items()})

    return search
