"""Builds a model from a config, and keeps variables in `.npz` files, by name and without pickle."""

import dataclasses
import zipfile
from collections.abc import Mapping

import keras
import numpy as np

from tt_keras import files
from tt_keras.config import ModelConfig
from tt_keras.errors import InputError
from tt_keras.model_folder import ModelFolder
from tt_keras.models.tree_transformer import TreeTransformer
from tt_keras.trees import Vocabulary

_MODEL_NAME = "model"


def build_model(config: ModelConfig, vocabulary: Vocabulary) -> TreeTransformer:
    """Returns a model with fresh weights."""
    options = dataclasses.asdict(config)
    model = TreeTransformer(
        len(vocabulary), vocabulary.first_parent_id, **options, name=_MODEL_NAME
    )
    model.build()
    return model


def load_model(folder: ModelFolder) -> TreeTransformer:
    """Returns a folder's trained model."""
    model = build_model(folder.config.model, folder.vocabulary)
    load_arrays(folder.weights, named_weights(model))
    return model


def named_weights(model: keras.Model) -> dict[str, keras.Variable]:
    """Names each weight by its path below the model, such as `encoder_0/convolution/missing`."""
    return {weight.path.partition("/")[2]: weight for weight in model.weights}


def save_arrays(path: files.PathLike, variables: Mapping[str, keras.Variable]) -> None:
    """Writes the variables' values atomically."""
    arrays = {name: keras.ops.convert_to_numpy(variable) for name, variable in variables.items()}
    with files.located(path), files.replacing(path) as scratch, open(scratch, "wb") as file:
        np.savez(file, **arrays)


def load_arrays(path: files.PathLike, variables: Mapping[str, keras.Variable]) -> None:
    """Sets every variable from a file, which must hold exactly these names and shapes."""
    with files.located(path):
        try:
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
        except (ValueError, EOFError, zipfile.BadZipFile):
            raise InputError("not a whole .npz file") from None
        for name in sorted({*arrays, *variables}):
            if (
                name not in arrays
                or name not in variables
                or arrays[name].shape != variables[name].shape
            ):
                raise InputError(f"'{name}' does not fit the model's config and vocabulary")
    for name, variable in variables.items():
        variable.assign(arrays[name].astype(variable.dtype))
