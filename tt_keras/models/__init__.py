"""The Keras models."""

from typing import Any

from tt_keras import files
from tt_keras.config import Config
from tt_keras.models.base import Transducer
from tt_keras.models.baselines import SequenceLSTM, SequenceTransformer
from tt_keras.models.ensemble import Ensemble
from tt_keras.models.language_model import SequenceLanguageModel, TreeLanguageModel
from tt_keras.models.tree_transformer import TreeTransformer
from tt_keras.store.model_folder import ModelFolder
from tt_keras.trees import Vocabulary

__all__ = [
    "Ensemble",
    "SequenceLSTM",
    "SequenceLanguageModel",
    "SequenceTransformer",
    "TreeLanguageModel",
    "TreeTransformer",
    "build",
    "load",
]

_CLASSES: dict[str, type[Transducer]] = {
    kind.ARCHITECTURE: kind
    for kind in (
        TreeTransformer,
        SequenceTransformer,
        SequenceLSTM,
        TreeLanguageModel,
        SequenceLanguageModel,
    )
}


def build(config: Config, vocabulary: Vocabulary, **kwargs: Any) -> Transducer:
    """Builds the model that `model.architecture` names, with fresh weights."""
    return _class_for(config).from_settings(config, vocabulary, **kwargs)


def load(name: files.PathLike | ModelFolder, **kwargs: Any) -> Transducer:
    """Loads a preset or a model folder of any architecture."""
    folder = name if isinstance(name, ModelFolder) else ModelFolder.open(name)
    return _class_for(folder.config).from_preset(folder, **kwargs)


def _class_for(config: Config) -> type[Transducer]:
    return Ensemble if config.model.fused else _CLASSES[config.model.architecture]
