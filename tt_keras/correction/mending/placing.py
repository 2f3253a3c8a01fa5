"""Finds the file that a warning is about among those that may be changed."""

import dataclasses
import os
import pathlib
from collections.abc import Iterator, Sequence

from tt_keras.text.diagnostic import Diagnostic, Place, Role

_MAX_CALLERS = 4


class Places:
    """The files that may be changed.

    Args:
        paths: Their names.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self._real = {os.path.realpath(path): path for path in paths}
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(os.path.basename(path), []).append(path)

    def find(self, logged: str) -> str | None:
        """Returns the file that a log's path means.

        A path that leads nowhere, as from another machine, means the one file that ends like it.
        """
        if os.path.exists(logged):
            return self._real.get(os.path.realpath(logged))
        parts = [
            part for part in logged.replace("\\", "/").split("/") if part not in ("", ".", "..")
        ]
        found = {}
        for path in self._by_name.get(parts[-1] if parts else "", []):
            full, own = (
                pathlib.Path(path).resolve().parts,
                pathlib.PurePath(os.path.relpath(path)).parts,
            )
            if full[-len(parts) :] == tuple(parts) or tuple(parts[-len(own) :]) == own:
                found[path] = min(len(own), len(parts))
        longest = [path for path, length in found.items() if length == max(found.values())]
        return longest[0] if len(longest) == 1 else None

    def count_named(self, logged: str) -> int:
        """Counts the files with the same last name as a log's path."""
        return len(self._by_name.get(os.path.basename(logged), []))

    def resolved(self, warning: Diagnostic) -> Diagnostic:
        """Names a warning's files as they are named here, where they are among these."""
        related = tuple(p._replace(path=self.find(p.path) or p.path) for p in warning.related)
        return dataclasses.replace(
            warning, path=self.find(warning.path) or warning.path, related=related
        )

    def __contains__(self, path: object) -> bool:
        return path in self._by_name.get(os.path.basename(str(path)), [])


def sightings(warning: Diagnostic, is_passed_in: bool) -> Iterator[Diagnostic]:
    """Yields the places at which a warning might be repaired, the most fitting first.

    A sanitizer's innermost frame may be a wrapper. And a null pointer that is passed in from
    another function's allocation is best tested there.
    """

    def at(place: Place, related: tuple[Place, ...]) -> Diagnostic:
        return Diagnostic(*place[:3], warning.kind, check=warning.check, related=related)

    origins = [place for place in warning.related if place.role == Role.ACQUIRED]
    callers = [place for place in warning.related if place.role == Role.CALLER]
    yield from (at(place, (place,)) for place in origins if is_passed_in)
    yield warning
    yield from (at(place, warning.related) for place in callers[:_MAX_CALLERS])
