"""The front ends by name, and the preset for each kind of file."""

import pathlib
from collections.abc import Callable

from tt_keras.frontends.base import Document
from tt_keras.frontends.c import document as c
from tt_keras.trees import Vocabulary

# Each takes a text, the model's vocabulary, and the file's name if there is one.
READERS: dict[str, Callable[[str, Vocabulary, str | None], Document]] = {"c": c.read}
SUFFIXES = {"c": c.SUFFIXES}


def front_end_for(path: str) -> str | None:
    """Names the front end, and so the preset, that goes with a file's extension."""
    suffix = pathlib.PurePath(path).suffix
    return next((name for name, known in SUFFIXES.items() if suffix.lower() in known), None)
