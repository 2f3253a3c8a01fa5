"""Finds the checker that goes with a front end. Each is imported at its first use."""

import importlib

from tt_keras.checkers.interface import Checker
from tt_keras.checkers.preferences import Preferences
from tt_keras.config import DataConfig
from tt_keras.frontends import registry as front_ends

_FOLDERS = {"c": "c", "clang": "c", "english": "english", "english_words": "english"}


def lookup(front_end: str | DataConfig, preferences: Preferences | None = None) -> Checker:
    """Returns the checker for a front end's name, or for the one that a config names."""
    preferences = preferences or Preferences()
    language = front_ends.lookup(front_end, preferences.comments)
    if folder := _FOLDERS.get(language.data.front_end):
        module = importlib.import_module(f"tt_keras.checkers.{folder}.checker")
        return module.CHECKER(language, preferences)
    return Checker(language, preferences)
