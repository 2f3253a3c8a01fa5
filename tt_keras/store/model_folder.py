"""A trained model on disk: its config, vocabulary and weights. Opening one needs no TensorFlow."""

import dataclasses
import pathlib

import numpy as np

from tt_keras import files, presets
from tt_keras.config import Config
from tt_keras.errors import InputError
from tt_keras.trees import Vocabulary

FORMAT_VERSION = 6
MANIFEST = "model.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.npz"


@dataclasses.dataclass(frozen=True)
class ModelFolder:
    """A model folder or a preset."""

    path: pathlib.Path
    config: Config
    vocabulary: Vocabulary

    @classmethod
    def open(cls, name: files.PathLike) -> "ModelFolder":
        """Opens a preset by its name, or else a folder. `./c` is a folder."""
        path = presets.folders().get(name) if isinstance(name, str) else None
        folder = cls.read(path or pathlib.Path(name))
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
        stored = files.read_versioned(path / MANIFEST, "model", FORMAT_VERSION)
        with files.located(path / MANIFEST):
            config = Config().updated(stored.get("config", {}))
        return cls(path, config, Vocabulary.load(path / VOCABULARY))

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

    def pack(self, path: files.PathLike) -> None:
        """Writes a copy for shipping: weights in float16, and no training state."""
        packed = dataclasses.replace(self, path=pathlib.Path(path))
        with np.load(self.weights, allow_pickle=False) as stored:
            arrays = {name: array.astype(np.float16) for name, array in stored.items()}
        packed.write()
        with files.replacing(packed.weights) as scratch, open(scratch, "wb") as file:
            np.savez_compressed(file, **arrays)
