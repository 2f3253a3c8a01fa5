"""The Tree-Transformer: it learns to correct trees.

Importing this package is quick. TensorFlow is imported by the first name that needs it.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from tt_keras.errors import InputError
from tt_keras.trees import Tree, Vocabulary

if TYPE_CHECKING:
    from tt_keras import layers, models
    from tt_keras.config import load_config
    from tt_keras.corrector import Correction, Corrector
    from tt_keras.data.in_memory import make_dataset
    from tt_keras.data.tokenizer import TreeTokenizer
    from tt_keras.decoder import TreeDecoder
    from tt_keras.frontends.base import Edit
    from tt_keras.models import TreeTransformer
    from tt_keras.serving.saved_model import export

__version__ = "0.1.0"
__all__ = [
    "Correction",
    "Corrector",
    "Edit",
    "InputError",
    "Tree",
    "TreeDecoder",
    "TreeTokenizer",
    "TreeTransformer",
    "Vocabulary",
    "export",
    "layers",
    "load_config",
    "make_dataset",
    "models",
    "register",
]

_HOMES = {
    "Correction": "corrector",
    "Corrector": "corrector",
    "Edit": "frontends.base",
    "TreeDecoder": "decoder",
    "TreeTokenizer": "data.tokenizer",
    "TreeTransformer": "models",
    "export": "serving.saved_model",
    "load_config": "config",
    "make_dataset": "data.in_memory",
}


def register() -> None:
    """Makes our classes known to `keras.saving.load_model`. Importing Keras first does the same."""
    for home in ("models", "data.tokenizer", "training.schedule"):
        importlib.import_module(f"tt_keras.{home}")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"tt_keras.{_HOMES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"tt_keras.{name}")
    raise AttributeError(f"module 'tt_keras' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if "keras" in sys.modules:
    register()
