"""Follows the versions of an export, as TF Serving does."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from tt_keras.errors import InputError

Model = TypeVar("Model")


class Latest(Generic[Model]):
    """Holds the latest version that could be loaded. A request keeps the one that it started with.

    Args:
        load: Loads the latest version, ready to answer.
        version: Returns what tells that from the others, quickly.
        note: Takes a line for the log.
    """

    def __init__(
        self, load: Callable[[], Model], version: Callable[[], object], note: Callable[[str], None]
    ) -> None:
        self._load, self._version, self._note = load, version, note
        self._loaded, self._failure = version(), ""
        self._model = load()

    def __call__(self) -> Model:
        """Returns the model."""
        return self._model

    def poll(self) -> None:
        """Loads another version if there is one. One that fails is tried again the next time."""
        try:
            if (version := self._version()) != self._loaded:
                self._model, self._loaded = self._load(), version
                self._note("switched to another version of the model")
            self._failure = ""
        except (InputError, OSError) as error:
            if str(error) != self._failure:
                self._note(f"{error} (still serving the earlier version)")
            self._failure = str(error)

    def watch(self, seconds: float, stop: threading.Event) -> None:
        """Polls until it is told to stop."""
        while not stop.wait(seconds):
            self.poll()
