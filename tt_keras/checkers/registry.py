"""Finds the checker that goes with a front end. Each is imported at its first use."""

import importlib

from tt_keras.checkers.interface import Checker
from tt_keras.config import DataConfig
from tt_keras.frontends import registry as front_ends
from tt_keras.frontends.base import Preferences

_FOLDERS = {"c": "c", "clang": "c", "english": "english", "english_words": "english"}


def lookup(front_end: str | DataConfig, preferences: Preferences | None = None) -> Checker:
    """Returns the checker for a front end's name, or for the one that a config names."""
    language = front_ends.lookup(front_end, preferences)
    if folder := _FOLDERS.get(language.data.front_end):
        return importlib.import_module(f"tt_keras.checkers.{folder}.checker").CHECKER(language)
    return Checker(language)
