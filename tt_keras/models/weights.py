"""Keeps variables in `.npz` files, by name and without pickle."""

import zipfile
from collections.abc import Mapping

import keras
import numpy as np

from tt_keras import files
from tt_keras.errors import InputError


def named_weights(model: keras.Model) -> dict[str, keras.Variable]:
    """Names each weight by its path below the model, such as `encoder/input/missing`."""
    prefix = f"{model.name}/"
    return {
        weight.path[weight.path.index(prefix) + len(prefix) :]: weight for weight in model.weights
    }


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
