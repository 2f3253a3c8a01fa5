"""Two small networks that turn a candidate's features into the odds that it is right.

The first needs no language model. It screens all candidates, and decides alone if there is none.
"""

import functools
import importlib.resources
import io
import itertools
import zipfile
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tt_keras import files
from tt_keras.errors import InputError

SHIPPED, FILE, FORMAT_VERSION = "shipped", "judge.npz", 3


class Network(NamedTuple):
    """One hidden layer, and a direct path beside it."""

    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    direct: np.ndarray
    bias: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Returns each row's log-odds."""
        hidden = np.maximum(rows @ self.inner + self.inner_bias, 0)
        return np.asarray(hidden @ self.outer + rows @ self.direct + self.bias)


class Judge(NamedTuple):
    """The two networks.

    Attributes:
        plain: It reads `features.plain`.
        informed: It reads `features.of_scores` after those, and adds to the first one's result.
    """

    plain: Network
    informed: Network

    def to_bytes(self) -> bytes:
        """Returns what `load` reads."""
        arrays = (np.asarray(x, np.float32) for x in itertools.chain(*self))
        np.savez_compressed(stored := io.BytesIO(), *arrays, version=FORMAT_VERSION)
        return stored.getvalue()


def read_bytes(name: str) -> bytes:
    """Returns the content of `SHIPPED`, or of a file."""
    if name == SHIPPED:
        return (importlib.resources.files("tt_keras.checkers.english") / FILE).read_bytes()
    return files.read_bytes(name)


def load(name: str) -> Judge:
    """Opens `SHIPPED`, or a file that `tt-fit-judge` wrote."""
    try:
        return _parsed(read_bytes(name))
    except (ValueError, KeyError, IndexError, EOFError, zipfile.BadZipFile):
        raise InputError(
            f"{name}: not a judge of version {FORMAT_VERSION}. Make one with tt-fit-judge."
        ) from None


@functools.lru_cache(maxsize=4)
def _parsed(content: bytes) -> Judge:
    stored, size = np.load(io.BytesIO(content), allow_pickle=False), len(Network._fields)
    if stored["version"] != FORMAT_VERSION:
        raise ValueError
    arrays: Sequence[np.ndarray] = [stored[f"arr_{number}"] for number in range(2 * size)]
    return Judge(Network(*arrays[:size]), Network(*arrays[size:]))
