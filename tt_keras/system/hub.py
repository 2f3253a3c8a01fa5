"""Finds the files of a pretrained model, in a folder or on Hugging Face's hub."""

import pathlib
from collections.abc import Sequence
from typing import Any

from tt_keras.errors import InputError


def paths(name: str, wanted: Sequence[str], remedy: str) -> list[pathlib.Path]:
    """Returns the files' paths. Once they have been downloaded, that needs no network.

    Args:
        name: A folder, `owner/name` or `owner/name@revision`.
        wanted: The files' names.
        remedy: What an error tells the user to do, besides connecting.
    """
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
            f"{name}: no such folder, and it cannot be downloaded ({reason}). Run this again with "
            f"a network. Or {remedy}"
        ) from None


def damaged(path: pathlib.Path, cause: object) -> InputError:
    """Returns the error for a model's file that cannot be read, as after half a download."""
    return InputError(
        f"{path}: cannot read it ({cause}). Delete {path.resolve()}, and download it again."
    )
