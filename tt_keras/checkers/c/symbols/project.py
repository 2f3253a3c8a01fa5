"""Reads the project around some files into a table of symbols."""

import contextlib
import functools
import itertools
import os
import pathlib
from collections.abc import Iterable, Iterator, Sequence

from tt_keras import files
from tt_keras.checkers.c.symbols import Symbols
from tt_keras.errors import InputError
from tt_keras.system import git
from tt_keras.system.selection import Selection

MAX_PROJECT_BYTES = 50_000_000
_MAX_SOURCE_BYTES = 2_000_000
# About so many bytes of a project are read while a model loads, and while it reads one byte.
_READ_WHILE_LOADING, _READ_PER_BYTE = 3_000_000, 40


def project_of(paths: Sequence[str], more: Sequence[files.PathLike] = ()) -> Symbols:
    """Returns the symbols of the repository around some files, or else of their own folders.

    Those nearest to the first file are read first, up to `MAX_PROJECT_BYTES`.
    """
    return _Project(paths, more)


class _Project(Symbols):
    def __init__(self, paths: Sequence[str], more: Sequence[files.PathLike]) -> None:
        self._paths = paths
        self._unlisted, self._listed = _sources(paths, more), list[str]()
        # Reading once keeps the digest true to the table, even while files are being rewritten.
        super().__init__(functools.cache(lambda: list(self._read())))

    @functools.cached_property
    def is_quick_to_read(self) -> bool:
        most = _READ_WHILE_LOADING + _READ_PER_BYTE * sum(map(_size, self._paths))
        return all(total <= most for total in itertools.accumulate(map(_size, self._all())))

    def _all(self) -> Iterator[str]:
        """Yields its files. A large project is walked only as far as the caller goes."""
        yield from self._listed
        for path in self._unlisted:
            self._listed.append(path)
            yield path

    def _read(self) -> Iterator[str]:
        first, total = os.path.realpath(self._paths[0]) if self._paths else "", 0
        for path in sorted(
            self._all(), key=lambda p: (-len(os.path.commonpath([first or p, p])), p)
        ):
            if (size := _size(path)) <= _MAX_SOURCE_BYTES:
                total += size
                with contextlib.suppress(InputError):
                    yield files.read_text(path)
            if total > MAX_PROJECT_BYTES:
                return


def _sources(paths: Sequence[str], more: Sequence[files.PathLike]) -> Iterator[str]:
    """Yields the real path of each of a project's C files, once."""
    own = list(map(os.path.realpath, paths))
    folders = {os.path.dirname(path) for path in own}
    roots = {git.root_of(folder) for folder in folders}
    places: list[Iterable[str]] = [own]
    for top in (*filter(None, roots), *more):
        # A walk follows no link, so below a real path all paths are real.
        places.append(Selection().walk(os.path.realpath(top), lambda _: None))
    places += (map(str, pathlib.Path(x).glob("*.[ch]")) for x in folders if None in roots)
    seen = set()
    for path in itertools.chain.from_iterable(places):
        if path.endswith((".c", ".h")) and path not in seen:
            seen.add(path)
            yield path


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
