"""Says in one line that something needs TensorFlow, before it fails deep in a library."""

import importlib.util
import sys

from tt_keras.errors import InputError


def require_tensorflow(what: str) -> None:
    """Refuses to go on if TensorFlow is not installed."""
    if not (sys.modules.get("tensorflow") or importlib.util.find_spec("tensorflow")):
        raise InputError(f"{what} needs TensorFlow, which is not installed")


def require_tensorflow_backend(what: str) -> None:
    """Also refuses to go on if Keras runs on another backend."""
    require_tensorflow(what)
    backend = importlib.import_module("keras").backend.backend()
    if backend != "tensorflow":
        raise InputError(
            f"{what} needs the TensorFlow backend, but Keras runs on {backend}. Use the model's "
            "folder in a process with KERAS_BACKEND=tensorflow."
        )
