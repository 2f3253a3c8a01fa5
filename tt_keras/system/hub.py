"""Finds the files of a model, in a folder or on Hugging Face's hub.

Each load of `hf://owner/name` asks the Hub, and without a network takes the last download.
`hf://owner/name@revision` pins a branch, a tag or a commit, and a whole commit hash needs no
network once it is downloaded. `HF_TOKEN`, `HF_HUB_OFFLINE`, `HF_HOME` and `HF_ENDPOINT` apply.
"""

import pathlib
import re
from collections.abc import Sequence
from typing import Any

from tt_keras.errors import InputError

SCHEME = "hf://"
_HANDLE = re.compile(rf"{SCHEME}([\w.-]+/[\w.-]+)(?:@(.+))?")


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
        raise InputError(
            f"{name}: no such folder, and it cannot be downloaded ({_reason(error)}). Run this "
            f"again with a network. Or {remedy}"
        ) from None


def snapshot(handle: str, wanted: Sequence[str]) -> pathlib.Path:
    """Returns a folder with some files of `hf://owner/name` or `hf://owner/name@revision`.

    They are all of one commit: the latest, or without a network the last that was downloaded.
    """
    if not (named := _HANDLE.fullmatch(handle)):
        raise InputError(f"{handle}: expected hf://owner/name or hf://owner/name@revision")
    import huggingface_hub
    from huggingface_hub import errors

    repository, revision = named.groups()
    try:
        for name in wanted:
            path = huggingface_hub.hf_hub_download(repository, name, revision=revision)
            # The cache has a folder for each commit, by its hash.
            revision = pathlib.Path(path).parent.name
        return pathlib.Path(path).parent
    except errors.RepositoryNotFoundError:
        problem = "no such repository, or it is private or gated and HF_TOKEN gives no access"
    except errors.RevisionNotFoundError:
        problem = "no such revision"
    except Exception as error:
        problem = f"cannot be downloaded ({_reason(error)}). Run this again with a network."
        # The error for a file that is only not in the cache is a subclass.
        if isinstance(error, errors.EntryNotFoundError) and not isinstance(
            error, errors.LocalEntryNotFoundError
        ):
            problem = f"not a tt-keras model, since it has no {name}"
    raise InputError(f"{handle}: {problem}")


def _reason(error: Exception) -> str:
    first_line = (str(error).strip().splitlines() or [type(error).__name__])[0]
    return first_line.split(". ")[0][:200]


def damaged(path: pathlib.Path, cause: object) -> InputError:
    """Returns the error for a model's file that cannot be read, as after half a download."""
    return InputError(
        f"{path}: cannot read it ({cause}). Delete {path.resolve()}, and download it again."
    )
