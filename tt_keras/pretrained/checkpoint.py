"""Finds and reads a RoBERTa checkpoint in Hugging Face's layout. No TensorFlow."""

import json
import pathlib
from typing import Any, NamedTuple

import numpy as np

from tt_keras import files
from tt_keras.errors import InputError

FILES = ("config.json", "vocab.json", "merges.txt", "model.safetensors")


class Checkpoint(NamedTuple):
    """A checkpoint's contents.

    Attributes:
        config: Its `config.json`.
        token_ids: Each sub-word's id.
        merges: The sub-word that each merge makes, first merge first.
        weights: By name, without the `roberta.` in front.
    """

    config: dict[str, Any]
    token_ids: dict[str, int]
    merges: list[str]
    weights: dict[str, np.ndarray]


def load(name: str) -> Checkpoint:
    """Reads a folder, or a model from the hub such as `owner/name` or `owner/name@revision`.

    A model that has been downloaded once needs no network again.
    """
    import safetensors.numpy

    paths = _paths(name)
    try:
        config, token_ids = (json.loads(files.read_text(path)) for path in paths[:2])
        kind = config.get("model_type"), config.get("hidden_act", "gelu")
    except (json.JSONDecodeError, AttributeError):
        raise InputError(f"{name}: config.json or vocab.json is not a JSON object") from None
    if kind != ("roberta", "gelu"):
        raise InputError(f"{name}: expected a RoBERTa model, not {kind[0]}")
    lines = (line for line in files.read_lines(paths[2]) if not line.startswith("#version"))
    merges = [line.replace(" ", "") for line in lines if line.strip()]
    try:
        with files.located(paths[3]):
            stored = safetensors.numpy.load_file(paths[3])
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputError(f"{paths[3]}: cannot read it: {error}") from None
    weights = {
        key.removeprefix("roberta."): x.astype(np.float32, copy=False) for key, x in stored.items()
    }
    return Checkpoint(config, token_ids, merges, weights)


def _paths(name: str) -> list[pathlib.Path]:
    if (folder := pathlib.Path(name).expanduser()).is_dir():
        return [folder / file for file in FILES]
    import huggingface_hub

    repository, _, revision = name.partition("@")

    def fetch(offline: bool) -> list[pathlib.Path]:
        options: dict[str, Any] = {"revision": revision or None, "local_files_only": offline}
        return [
            pathlib.Path(huggingface_hub.hf_hub_download(repository, f, **options)) for f in FILES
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
            f"{name}: no such folder, and it cannot be downloaded ({reason}). Put its "
            f"{', '.join(FILES)} into a folder, and give --set=pretrained=FOLDER."
        ) from None
