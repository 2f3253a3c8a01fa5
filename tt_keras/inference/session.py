"""Runs an export the way TF Serving does: in a `Session`, not eagerly."""

import os
from typing import Any

import tensorflow as tf
import tensorflow_text  # noqa: F401  The server has these ops linked in.

from tt_keras import files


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
