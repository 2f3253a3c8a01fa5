"""Finds and reads a checkpoint in Hugging Face's layout. No TensorFlow."""

import json
import pathlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tt_keras import files
from tt_keras.errors import InputError

# Those of a model with byte-pair encoding. One with WordPiece has `vocab.txt` for the middle two.
FILES = ("config.json", "vocab.json", "merges.txt", "model.safetensors")
_WITH_WORD_PIECES = ("bert",)


class Checkpoint(NamedTuple):
    """A checkpoint's contents.

    Attributes:
        config: Its `config.json`.
        token_ids: Each sub-word's id.
        merges: With byte-pair encoding, the sub-word that each merge makes, first merge first.
        weights: By name, without the `model_type` in front.
    """

    config: dict[str, Any]
    token_ids: dict[str, int]
    merges: list[str]
    weights: dict[str, np.ndarray]


def load(name: str) -> Checkpoint:
    """Reads a folder, or a model from the hub such as `owner/name` or `owner/name@revision`.

    A model that has been downloaded once needs no network again.
    """
    config, merges = _read_object(*_paths(name, FILES[:1])), []
    if (kind := config.get("model_type")) in _WITH_WORD_PIECES:
        tokens, weights = _paths(name, ["vocab.txt", FILES[-1]])
        token_ids = {token: number for number, token in enumerate(files.read_lines(tokens))}
    else:
        tokens, pairs, weights = _paths(name, FILES[1:])
        lines = (line for line in files.read_lines(pairs) if not line.startswith("#version"))
        token_ids, merges = _read_object(tokens), [x.replace(" ", "") for x in lines if x.strip()]
    return Checkpoint(config, token_ids, merges, _read_weights(weights, f"{kind}."))


def _read_object(path: pathlib.Path) -> dict[str, Any]:
    try:
        found = json.loads(files.read_text(path))
    except json.JSONDecodeError:
        found = None
    if not isinstance(found, dict):
        raise InputError(f"{path}: not a JSON object")
    return found


def _read_weights(path: pathlib.Path, prefix: str) -> dict[str, np.ndarray]:
    import safetensors.numpy

    try:
        with files.located(path):
            stored = safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputError(f"{path}: cannot read it: {error}") from None
    # The first BERT checkpoints have other names for a norm's weights.
    names = (key.replace(".gamma", ".weight").replace(".beta", ".bias") for key in stored)
    return {
        name.removeprefix(prefix): array.astype(np.float32, copy=False)
        for name, array in zip(names, stored.values(), strict=True)
    }


def _paths(name: str, wanted: Sequence[str]) -> list[pathlib.Path]:
    if (folder := pathlib.Path(name).expanduser()).is_dir():
        return [folder / file for file in wanted]
    import huggingface_hub

    repository, _, revision = name.partition("@")

    def fetch(offline: bool) -> list[pathlib.Path]:
        options: dict[str, Any] = {"revision": revision or None, "local_files_only": offline}
        return [
            pathlib.Path(huggingface_hub.hf_hub_download(repository, f, **options)) for f in wanted
        ]

    try:
        try:
            return fetch(offline=True)
        except OSError:
            return fetch(offline=False)
    # Its errors are those of whichever HTTP library its release uses.
    except Exception as error:
        first_line = (str(error).strip().splitlines() or [type(error).__name__])[0]
        reason = first_line.split(". ")[0][:200]
        raise InputError(
            f"{name}: no such folder, and it cannot be downloaded ({reason}). Put its config.json, "
            "model.safetensors, and vocab.json with merges.txt or else vocab.txt, into a folder, "
            "and give --set=pretrained=FOLDER."
        ) from None
