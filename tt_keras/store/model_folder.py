"""A trained model on disk: its config, vocabulary and weights. Opening one needs no TensorFlow."""

import dataclasses
import pathlib
from collections.abc import Mapping

import numpy as np

from tt_keras import files, presets
from tt_keras.config import Config
from tt_keras.errors import InputError
from tt_keras.store import model_card
from tt_keras.system import hub
from tt_keras.trees import Vocabulary

FORMAT_VERSION = 6
MANIFEST = "model.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.npz"


def locate(name: files.PathLike) -> pathlib.Path:
    """Returns the folder of a preset or of `hf://owner/name`. Any other name is a path."""
    if not isinstance(name, str):
        return pathlib.Path(name)
    if name.startswith(hub.SCHEME):
        return hub.snapshot(name, (MANIFEST, VOCABULARY, WEIGHTS))
    return presets.folders().get(name, pathlib.Path(name))


def describe_presets(architecture: str) -> dict[str, dict[str, str]]:
    """Maps each preset of an architecture to its `description` and its `front_end`."""
    configs = {name: (path, _read_config(path)) for name, path in presets.folders().items()}
    return {
        name: {"description": model_card.summary(path), "front_end": config.data.front_end}
        for name, (path, config) in configs.items()
        if config.model.architecture == architecture
    }


def _read_config(path: pathlib.Path) -> Config:
    stored = files.read_versioned(path / MANIFEST, "model", FORMAT_VERSION)
    with files.located(path / MANIFEST):
        return Config().updated(stored.get("config", {}))


@dataclasses.dataclass(frozen=True)
class ModelFolder:
    """A model folder or a preset."""

    path: pathlib.Path
    config: Config
    vocabulary: Vocabulary

    @classmethod
    def open(cls, name: files.PathLike) -> "ModelFolder":
        """Opens a preset by its name, `hf://owner/name`, or else a folder. `./c` is a folder."""
        folder = cls.read(locate(name))
        if not folder.weights.is_file():
            raise InputError(
                f"{name}: no weights yet, because training has not reached a checkpoint"
            )
        return folder

    @classmethod
    def read(cls, path: pathlib.Path) -> "ModelFolder":
        """Reads a folder's config and vocabulary."""
        if not (path / MANIFEST).is_file():
            names = ", ".join(presets.folders())
            raise InputError(f"{path}: not a model folder, and not a preset ({names})")
        return cls(path, _read_config(path), Vocabulary.load(path / VOCABULARY))

    @property
    def weights(self) -> pathlib.Path:
        """The file of weights."""
        return self.path / WEIGHTS

    def write(self) -> None:
        """Writes the config and the vocabulary."""
        with files.located(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        self.vocabulary.save(self.path / VOCABULARY)
        content = {"config": self.config.to_stored()}
        files.write_versioned(self.path / MANIFEST, "model", self.config.format_version, content)

    def write_card(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Describes the model with these weights in a `README.md`, unless someone else has."""
        count = sum(array.size for array in arrays.values())
        model_card.write(self.path, self.config, len(self.vocabulary), count)

    def pack(self, path: files.PathLike) -> None:
        """Writes a copy for shipping: weights in float16, a card, and no training state."""
        packed = dataclasses.replace(self, path=pathlib.Path(path))
        with np.load(self.weights, allow_pickle=False) as stored:
            arrays = {name: array.astype(np.float16) for name, array in stored.items()}
        packed.write()
        packed.write_card(arrays)
        with files.replacing(packed.weights) as scratch, open(scratch, "wb") as file:
            np.savez_compressed(file, **arrays)
