"""Runs graphs the way TF Serving does: in a `Session`, not eagerly."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  The server has these ops linked in.

from tt_keras import files
from tt_keras.inference.native import NativeError


class SessionModel:
    """One version of an export.

    Attributes:
        signatures: Its `SignatureDef`s by name.
    """

    def __init__(self, path: files.PathLike) -> None:
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        with self._session.graph.as_default():
            graph = tf.compat.v1.saved_model.load(self._session, ["serve"], os.fspath(path))
        self.signatures = graph.signature_def

    def run(self, signature: str, **inputs: Any) -> dict[str, Any]:
        """Returns a signature's outputs as arrays."""
        names = self.signatures[signature]
        feeds = {names.inputs[key].name: value for key, value in inputs.items()}
        return dict(self._session.run({key: x.name for key, x in names.outputs.items()}, feeds))


class GraphSession:
    """Like `NativeSession`, on Python's TensorFlow."""

    def __init__(self, graph_def: bytes, options: bytes) -> None:
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString(graph_def), name="")
        config = tf.compat.v1.ConfigProto.FromString(options)
        self._session = tf.compat.v1.Session(graph=graph, config=config)

    def run(
        self, fetches: Sequence[str], feeds: Mapping[str, np.ndarray], targets: Sequence[str] = ()
    ) -> list[np.ndarray]:
        """Runs some ops, and returns some tensors."""
        try:
            return list(self._session.run([list(fetches), list(targets)], dict(feeds))[0])
        except tf.errors.OpError as error:
            raise NativeError(error.message) from None
