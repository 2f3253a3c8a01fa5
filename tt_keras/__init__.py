"""The Tree-Transformer: it learns to correct trees.

Importing this package is quick. TensorFlow is imported by the first name that needs it.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from tt_keras.errors import InputError
from tt_keras.system.backend import require_tensorflow
from tt_keras.trees import Tree, Vocabulary
from tt_keras.version import VERSION

if TYPE_CHECKING:
    from tt_keras import layers, models
    from tt_keras.config import load_config
    from tt_keras.correction.corrector import Correction, Corrector
    from tt_keras.data.in_memory import make_dataset
    from tt_keras.exporting.saved_model import export
    from tt_keras.inference.decoder import TreeDecoder
    from tt_keras.layers.tokenizer import TreeTokenizer
    from tt_keras.models import TreeTransformer
    from tt_keras.text.edits import Edit

__version__ = VERSION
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
    "Correction": "correction.findings",
    "Corrector": "correction.corrector",
    "Edit": "text.edits",
    "TreeDecoder": "inference.decoder",
    "TreeTokenizer": "layers.tokenizer",
    "TreeTransformer": "models",
    "export": "exporting.saved_model",
    "load_config": "config",
    "make_dataset": "data.in_memory",
}


def register() -> None:
    """Makes our classes known to `keras.saving.load_model`. Importing Keras first does the same."""
    for home in ("models", "layers.tokenizer", "training.schedule", "training.losses"):
        importlib.import_module(f"tt_keras.{home}")


def __getattr__(name: str) -> Any:
    if name in ("export", "make_dataset"):
        require_tensorflow(f"tt_keras.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"tt_keras.{_HOMES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"tt_keras.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if "keras" in sys.modules:
    register()
