"""Chooses a preset by what it reads. Its name does not matter."""

import functools
import pathlib
from collections.abc import Iterator
from typing import NamedTuple

from tt_keras import presets
from tt_keras.checkers import registry
from tt_keras.checkers.interface import Checker
from tt_keras.errors import InputError
from tt_keras.frontends.interface import FrontEnd
from tt_keras.store.model_folder import ModelFolder
from tt_keras.text.changes import OTHER, Rule


class Preset(NamedTuple):
    """A preset's name, its checker, and whether it was trained to read warnings."""

    name: str
    checker: Checker
    reads_warnings: bool

    @property
    def front_end(self) -> FrontEnd:
        """Its language."""
        return self.checker.language


def for_file(path: str) -> str | None:
    """Names the preset that corrects a file with this name."""
    return preset.name if (preset := preset_for(path)) else None


def preset_for(path: str) -> Preset | None:
    """Returns that preset."""
    return next((preset for preset in _listed(False) if preset.front_end.is_for(path)), None)


def for_prose() -> Preset:
    """Returns the preset that corrects prose."""
    return next(preset for preset in _listed(False) if not preset.front_end.is_code)


def rules() -> dict[str, Rule]:
    """Returns every rule that a preset's findings can have, by its id."""
    listed = (rule for preset in _listed(False) for rule in preset.checker.rules)
    return {rule.id: rule for rule in sorted({*listed, OTHER})}


def for_language(language: FrontEnd | None, reads_warnings: bool) -> Preset:
    """Returns the preset for the same files as a front end, or for None the first one."""
    for preset in _listed(reads_warnings):
        if language is None or preset.front_end.suffixes & language.suffixes:
            return preset
    work = "repairs warnings" if reads_warnings else "corrects without a warning"
    raise InputError(f"no preset {work} in this model's language")


def _listed(reads_warnings: bool) -> Iterator[Preset]:
    opened = (_opened(name, path) for name, path in presets.folders().items())
    return (preset for preset in opened if preset and preset.reads_warnings == reads_warnings)


@functools.cache
def _opened(name: str, path: pathlib.Path) -> Preset | None:
    folder = ModelFolder.read(path)
    if folder.config.data.front_end == "none":
        return None
    checker = registry.lookup(folder.config.data)
    return Preset(name, checker, checker.reads_warnings(folder.vocabulary))
