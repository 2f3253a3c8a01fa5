"""Finds and reads a checkpoint in Hugging Face's layout. No TensorFlow."""

import json
import os
import pathlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.system import hub

# Those of a model with byte-pair encoding. One with WordPiece has `vocab.txt` for the middle two.
FILES = ("config.json", "vocab.json", "merges.txt", "model.safetensors")
# An encoder learned from text in which no space comes before these.
ATTACHED = r"(?i)[.,;:!?)%]+|n't|'(s|m|re|ve|ll|d)"
_WITH_WORD_PIECES = ("bert",)
_BYTES_AT_A_TIME, _ROWS_AT_A_TIME = 15_000_000, 512


class Checkpoint(NamedTuple):
    """A checkpoint's contents.

    Attributes:
        config: Its `config.json`.
        token_ids: Each sub-word's id.
        merges: With byte-pair encoding, the sub-word that each merge makes, first merge first.
        weights: By name, without the `model_type` in front.
        paths: The files that these came from, the weights' last.
    """

    config: dict[str, Any]
    token_ids: dict[str, int]
    merges: list[str]
    weights: dict[str, np.ndarray]
    paths: Sequence[pathlib.Path]


def load(name: str) -> Checkpoint:
    """Reads a folder, or a model from the hub such as `owner/name` or `owner/name@revision`.

    A model that has been downloaded once needs no network again.
    """
    (settings,) = _paths(name, FILES[:1])
    config, merges = _read_object(settings), []
    if config.get("model_type") in _WITH_WORD_PIECES:
        tokens, stored = paths = _paths(name, ["vocab.txt", FILES[-1]])
        token_ids = {token: number for number, token in enumerate(files.read_lines(tokens))}
    else:
        tokens, pairs, stored = paths = _paths(name, FILES[1:])
        lines = (line for line in files.read_lines(pairs) if not line.startswith("#version"))
        token_ids, merges = _read_object(tokens), [x.replace(" ", "") for x in lines if x.strip()]
    weights = {key: array for some in weights_in(stored) for key, array in some.items()}
    return Checkpoint(config, token_ids, merges, weights, [settings, *paths])


def place(name: str) -> str:
    """Returns a folder's full path, or a name on the hub as it is."""
    folder = pathlib.Path(name).expanduser()
    return str(folder.resolve()) if name and folder.is_dir() else name


def stamps_of(paths: Iterable[files.PathLike]) -> dict[str, list[int]]:
    """Maps each file's full path to its size and its time, which show when it has changed."""
    found = {os.path.abspath(path): os.stat(path) for path in paths}
    return {path: [status.st_size, status.st_mtime_ns] for path, status in found.items()}


def _read_object(path: pathlib.Path) -> dict[str, Any]:
    try:
        found = json.loads(files.read_text(path))
    except json.JSONDecodeError:
        found = None
    if not isinstance(found, dict):
        raise InputError(f"{path}: not a JSON object")
    return found


def weights_in(
    path: files.PathLike, wanted: Mapping[str, str] | None = None
) -> Iterator[dict[str, np.ndarray]]:
    """Yields a file's weights, some tens of megabytes at a time.

    They are all in float32, or else those that `wanted` maps to a type.
    """
    import ml_dtypes  # noqa: F401  It gives NumPy bfloat16.
    import safetensors

    try:
        with files.located(path), safetensors.safe_open(path, "numpy") as stored:
            # The embeddings come first. They are the largest, and briefly take twice their room.
            keys = sorted(stored.keys(), reverse=True)
        while keys:
            some, size = {}, 0
            # Closing the file gives back the pages that have been read.
            with files.located(path), safetensors.safe_open(path, "numpy") as stored:
                while keys and size < _BYTES_AT_A_TIME:
                    if (name := _plain_name(key := keys.pop())) in (wanted or [name]):
                        some[name] = _converted(stored, key, wanted[name] if wanted else "float32")
                        size += some[name].nbytes
            yield some
    except (safetensors.SafetensorError, TypeError) as error:
        raise hub.damaged(pathlib.Path(path), error) from None


def _converted(stored: Any, key: str, dtype: str) -> np.ndarray:
    """Reads a table some rows at a time, so that it is never in memory in both types."""
    table = stored.get_slice(key)
    if len(shape := table.get_shape()) != 2:
        return np.asarray(stored.get_tensor(key), dtype)
    found = np.empty(shape, dtype)
    for start in range(0, shape[0], _ROWS_AT_A_TIME):
        rows = slice(start, min(shape[0], start + _ROWS_AT_A_TIME))
        found[rows] = table[rows]
    return found


def _plain_name(key: str) -> str:
    # The first BERT checkpoints have other names for a norm's weights.
    key = key.replace(".gamma", ".weight").replace(".beta", ".bias")
    return re.sub(r"^\w+\.(?=(embeddings|encoder|pooler)\.)", "", key)


def _paths(name: str, wanted: Sequence[str]) -> list[pathlib.Path]:
    remedy = (
        "put its config.json, model.safetensors, and vocab.json with merges.txt or else vocab.txt, "
        "into a folder, and give --set=pretrained=FOLDER."
    )
    return hub.paths(name, wanted, remedy)
