"""What an export says about itself, and how to find one. No TensorFlow."""

import json
import pathlib
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.config import Config
from tt_keras.errors import InputError
from tt_keras.trees import Vocabulary

FORMAT_VERSION = 6
FILE = pathlib.Path("assets.extra", "tt_keras.json")
_GRAPH = "saved_model.pb"


class Description(NamedTuple):
    """What a client needs besides the search. `config.data.front_end` names the front end."""

    config: Config
    vocabulary: Vocabulary

    def to_json(self) -> str:
        """Writes the description, with its format and version."""
        content = {"config": self.config.to_stored(), "vocabulary": self.vocabulary.get_config()}
        named = {"format": "tt-keras export", "version": self.config.format_version}
        return json.dumps({**named, "front_end": self.config.data.front_end, **content})

    @classmethod
    def from_json(cls, text: Any) -> "Description":
        """Reads what `to_json` wrote."""
        try:
            stored = json.loads(text)
            files.check_version(stored, "export", FORMAT_VERSION)
            config = Config().updated(stored["config"])
            return cls(config, Vocabulary.from_config(stored["vocabulary"]))
        except (json.JSONDecodeError, AttributeError, KeyError, TypeError):
            raise InputError("not the description of a tt-keras export") from None


def versions(base: pathlib.Path) -> dict[int, pathlib.Path]:
    """Maps the number of each version below a folder to its path."""
    found = base.iterdir() if base.is_dir() else ()
    return {int(path.name): path for path in found if path.name.isascii() and path.name.isdigit()}


def find_export(path: pathlib.Path) -> pathlib.Path | None:
    """Returns the folder itself if it is a SavedModel, or else its latest version, if any."""
    latest_first = [version for _, version in sorted(versions(path).items(), reverse=True)]
    return next((found for found in [path, *latest_first] if (found / _GRAPH).is_file()), None)


def read_description(export: pathlib.Path) -> Description:
    """Reads the description beside a SavedModel."""
    if not (export / FILE).is_file():
        raise InputError(f"{export}: a SavedModel, but not one that tt-export wrote")
    text = files.read_text(export / FILE)
    with files.located(export / FILE):
        return Description.from_json(text)
