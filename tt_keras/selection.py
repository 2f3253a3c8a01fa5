"""Chooses the files in a folder, as git would."""

import os
import pathlib
from collections.abc import Callable, Iterable, Iterator, Sequence

import pathspec

from tt_keras import files, git
from tt_keras.errors import InputError

_Ignores = list[tuple[pathlib.Path, pathspec.GitIgnoreSpec]]


class Selection:
    """Leaves out what `.gitignore` files and a user's own patterns name.

    Args:
        excluded: Patterns in the syntax of `.gitignore`. They count from the current folder, and
            from a folder that is walked.
    """

    def __init__(self, excluded: Sequence[str] = ()) -> None:
        patterns = [
            pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in excluded
        ]
        try:
            self._excluded = pathspec.GitIgnoreSpec.from_lines(patterns)
        except ValueError as error:
            raise InputError(f"--exclude: {error}") from None

    def excludes(self, path: str, top: str = ".") -> bool:
        """Says whether one of the user's patterns names a path."""
        full = _absolute(path)
        bases = [base for base in map(_absolute, (".", top)) if base in full.parents]
        ending = "/" * os.path.isdir(path)
        return any(
            self._excluded.match_file(full.relative_to(base).as_posix() + ending)
            for base in bases or [pathlib.Path(full.anchor)]
        )

    def walk(self, top: str, on_error: Callable[[InputError], None]) -> Iterator[str]:
        """Like `files.walk`, without what is ignored or excluded.

        In a folder that is itself ignored, only its own `.gitignore` files count.
        """
        start = _absolute(top)
        root = git.root_of(start) or start
        above = _read(root, ".git/info/exclude")
        for folder in reversed(start.parents[: len(start.parts) - len(root.parts)]):
            above += _read(folder)
        on_the_way = [start, *start.parents][: len(start.parts) - len(root.parts)]
        if any(_is_ignored(folder, above) for folder in on_the_way):
            above = []
        found = {start: above + _read(start)}

        def keeps(path: str) -> bool:
            full = _absolute(path)
            if _is_ignored(full, found[full.parent]) or self.excludes(path, top):
                return False
            if os.path.isdir(path):
                found[full] = found[full.parent] + _read(full)
            return True

        return files.walk(top, on_error, keeps)


def _absolute(path: str) -> pathlib.Path:
    return pathlib.Path(os.path.abspath(path))


def _read(folder: pathlib.Path, name: str = ".gitignore") -> _Ignores:
    try:
        lines = files.read_lines(folder / name)
    except InputError:
        return []
    return [(folder, pathspec.GitIgnoreSpec.from_lines(_valid(lines)))]


def _valid(lines: Iterable[str]) -> Iterator[str]:
    """git passes over a pattern that it cannot read."""
    for line in lines:
        try:
            pathspec.GitIgnoreSpec.from_lines([line])
        except ValueError:
            continue
        yield line


def _is_ignored(path: pathlib.Path, ignores: _Ignores) -> bool:
    """The nearest file with a matching pattern decides."""
    ending = "/" * os.path.isdir(path)
    for folder, spec in reversed(ignores):
        if folder in path.parents:
            verdict = spec.check_file(path.relative_to(folder).as_posix() + ending).include
            if verdict is not None:
                return verdict
    return False
