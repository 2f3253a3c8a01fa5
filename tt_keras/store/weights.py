"""Keeps variables in `.npz` files, by name and without pickle. No TensorFlow."""

import hashlib
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from tt_keras import files
from tt_keras.errors import InputError


def named_weights(model: Any) -> dict[str, Any]:
    """Names each weight by its path below a Keras model, such as `encoder/input/missing`."""
    prefix = f"{model.name}/"
    return {
        weight.path[weight.path.index(prefix) + len(prefix) :]: weight for weight in model.weights
    }


def write_arrays(path: files.PathLike, arrays: Mapping[str, Any]) -> None:
    """Writes named arrays or variables atomically."""
    values = {name: x.numpy() if hasattr(x, "numpy") else x for name, x in arrays.items()}
    with files.located(path), files.replacing(path) as scratch, open(scratch, "wb") as file:
        np.savez(file, **values)


def read_arrays(path: files.PathLike) -> dict[str, np.ndarray]:
    """Reads what `write_arrays` wrote."""
    with files.located(path), open(path, "rb") as file:
        try:
            with np.load(file, allow_pickle=False) as stored:
                return dict(stored)
        except (ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error):
            raise InputError("not a whole .npz file") from None


def digest(path: files.PathLike) -> str:
    """Returns a digest of a file's arrays, which unlike the file does not depend on the time."""
    found = hashlib.sha256()
    for name, array in sorted(read_arrays(path).items()):
        found.update(name.encode() + array.tobytes())
    return found.hexdigest()[:16]


def check_shapes(arrays: Mapping[str, np.ndarray], wanted: Mapping[str, Any]) -> None:
    """Refuses arrays that have not exactly these names and shapes."""
    shapes = [{name: tuple(x.shape) for name, x in side.items()} for side in (arrays, wanted)]
    if misfits := shapes[0].items() ^ shapes[1].items():
        raise InputError(f"'{min(misfits)[0]}' does not fit the model's config and vocabulary")


def assign(arrays: Mapping[str, np.ndarray], variables: Mapping[str, Any]) -> None:
    """Sets every variable, after `check_shapes`."""
    check_shapes(arrays, variables)
    for name, variable in variables.items():
        variable.assign(arrays[name].astype(variable.dtype))
