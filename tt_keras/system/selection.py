"""Chooses the files in a folder."""

import os
import pathlib
from collections.abc import Callable, Iterator, Sequence

import pathspec

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.system import git

# The programs with which a build system tries the compiler are no part of the project.
_PROBES = ("CMakeFiles", "meson-private")


class Selection:
    """Leaves out what git ignores, and what some patterns name.

    Args:
        excluded: Patterns in the syntax of `.gitignore`. They count from a folder that is walked.
        from_here: Whether they count from the current folder too.
    """

    def __init__(self, excluded: Sequence[str] = (), from_here: bool = True) -> None:
        self._from_here, self._has_patterns = from_here, bool(excluded)
        try:
            self._excluded = pathspec.GitIgnoreSpec.from_lines(map(_anchored, excluded))
            self._outside = pathspec.GitIgnoreSpec.from_lines(
                os.path.abspath(pattern) for pattern in excluded if pattern.startswith(("/", "../"))
            )
        except ValueError as error:
            raise InputError(f"--exclude: {error}") from None

    def excludes(self, path: str, *tops: str) -> bool:
        """Says whether a pattern names a path, which may lie in folders that are walked."""
        if not self._has_patterns:
            return False
        full, ending = _absolute(path), "/" if os.path.isdir(path) else ""
        # For a path elsewhere, the folder that holds both stands in for the current one.
        here = os.path.commonpath([os.getcwd(), full])
        if here != os.getcwd() and self._outside.match_file(full.as_posix() + ending):
            return True
        return any(
            self._excluded.match_file(full.relative_to(base).as_posix() + ending)
            for base in map(_absolute, (here, *tops) if self._from_here else tops)
            if base in full.parents
        )

    def walk(self, top: str, on_error: Callable[[InputError], None]) -> Iterator[str]:
        """Like `files.walk`, without what is ignored or excluded."""
        ignored = git.ignored_in(top)

        def keeps(path: str) -> bool:
            if os.path.basename(path) in _PROBES:
                return False
            if os.path.normpath(path) in ignored or self.excludes(path, top):
                return False
            if os.path.exists(os.path.join(path, ".git")):
                ignored.update(git.ignored_in(path))
            return True

        return files.walk(top, on_error, keeps)


def _absolute(path: str) -> pathlib.Path:
    return pathlib.Path(os.path.abspath(path))


def _anchored(pattern: str) -> str:
    """Makes a pattern of a path that starts with the current folder."""
    for here in ("./", os.path.join(os.getcwd(), "")):
        if pattern.startswith(here):
            return "/" + pattern.removeprefix(here)
    return pattern
