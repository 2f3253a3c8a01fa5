"""The Keras models."""

from typing import Any

from tt_keras import files
from tt_keras.config import Config
from tt_keras.model_folder import ModelFolder
from tt_keras.models.base import Transducer
from tt_keras.models.baselines import SequenceLSTM, SequenceTransformer
from tt_keras.models.tree_transformer import TreeTransformer
from tt_keras.trees import Vocabulary

__all__ = ["SequenceLSTM", "SequenceTransformer", "Transducer", "TreeTransformer", "build", "load"]

_CLASSES: dict[str, type[Transducer]] = {
    kind.ARCHITECTURE: kind for kind in (TreeTransformer, SequenceTransformer, SequenceLSTM)
}


def build(config: Config, vocabulary: Vocabulary, **kwargs: Any) -> Transducer:
    """Builds the model that `model.architecture` names, with fresh weights."""
    return _CLASSES[config.model.architecture].from_settings(config, vocabulary, **kwargs)


def load(name: files.PathLike | ModelFolder, **kwargs: Any) -> Transducer:
    """Loads a preset or a model folder of any architecture."""
    folder = name if isinstance(name, ModelFolder) else ModelFolder.open(name)
    return _CLASSES[folder.config.model.architecture].from_preset(folder, **kwargs)
