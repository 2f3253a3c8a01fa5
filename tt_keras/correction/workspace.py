"""Gives each file its project's settings, and the corrector that goes with them."""

import functools
import os
from collections.abc import Callable
from typing import NamedTuple

from tt_keras import files
from tt_keras.correction import preset_choice, settings
from tt_keras.correction.corrector import Corrector
from tt_keras.correction.settings import Settings
from tt_keras.frontends import registry
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.system.build import Build
from tt_keras.system.selection import Selection


class Choice(NamedTuple):
    """A model's name, or None for that of a server, and the settings to use it with."""

    model: str | None
    settings: Settings


class Workspace:
    """Loads each model once, however many projects use it.

    Args:
        open_model: Opens a model by its name.
        note: Takes a line for the user.
        is_trusted: Whether any project may name a model or a command.
        adjust: Applies the user's flags to a project's settings.
        build: As for `Corrector`.
        tokenized: The same.
    """

    def __init__(
        self,
        open_model: Callable[[str | None], TreeDecoder],
        note: Callable[[str], None],
        is_trusted: bool = False,
        adjust: Callable[[Settings], Settings] = lambda found: found,
        build: Build | None = None,
        tokenized: bool = False,
    ) -> None:
        self.decoder, self._note = functools.cache(open_model), functools.cache(note)
        self._is_trusted, self._adjust = is_trusted, adjust
        self._build, self._tokenized = build, tokenized
        self._settings_in = functools.cache(self._find)
        self.corrector = functools.lru_cache(maxsize=32)(self._corrector)

    def settings_for(self, path: str) -> Settings:
        """Returns a file's settings. Those of standard input are the current folder's."""
        return self._settings_in(os.path.dirname(os.path.abspath(path)))

    def forget(self) -> None:
        """Has all settings read again."""
        self._settings_in.cache_clear()

    def excludes(self, path: str) -> bool:
        """Says whether a file's settings leave it out, or name it as one of our own files."""
        found = self.settings_for(path)
        own = (name for name in (found.baseline, found.words_file) if name)
        if os.path.realpath(path) in map(os.path.realpath, own):
            return True
        return path != files.STDIN and _selection(found.exclude).excludes(path, str(found.folder))

    def model_for(self, path: str, is_named: bool = True) -> str | None:
        """Names the model that reads a file. Unless it `is_named`, prose must be asked for."""
        found = self.settings_for(path)
        for name in found.models:
            if self.corrector(Choice(name, found)).language.is_for(path):
                return name
        preset = preset_choice.preset_for(path)
        return (
            preset.name
            if preset and (is_named or found.prose or preset.front_end.is_code)
            else None
        )

    def comments_model(self, path: str) -> str | None:
        """Names the model that reads a source file's comments, if the settings ask for that."""
        found = self.settings_for(path)
        for name in (*found.models, preset_choice.for_prose().name) if found.comments else ():
            data = self.decoder(name).config.data
            language = registry.lookup(data, reads_comments=True)
            if not language.is_code and language.is_for(path):
                return None if registry.lookup(data).is_for(path) else name
        return None

    def warning_reader(self, found: Settings) -> Corrector:
        """Returns a project's own model that reads warnings, or else the preset that does."""
        names = (*found.models, preset_choice.for_language(None, reads_warnings=True).name)
        correctors = (self.corrector(Choice(name, found)) for name in names)
        return next(corrector for corrector in correctors if corrector.reads_warnings)

    def _find(self, folder: str) -> Settings:
        found = settings.find(folder, self._is_trusted)
        if found.withheld:
            self._note(
                f"{found.folder}: its {' and '.join(found.withheld)} setting is passed over. If "
                f"you trust this project, give --trust, or list it in {settings.trusted_list()}."
            )
        return self._adjust(found)

    def _corrector(self, choice: Choice) -> Corrector:
        decoder = self.decoder(choice.model)
        preferences = choice.settings.preferences(decoder.config.data.front_end)
        # Given with analyzers, a build is for them.
        build = None if choice.settings.analyzers else self._build
        return Corrector(decoder, build, self._tokenized, preferences)


@functools.lru_cache(maxsize=32)
def _selection(patterns: tuple[str, ...]) -> Selection:
    return Selection(patterns, from_here=False)
