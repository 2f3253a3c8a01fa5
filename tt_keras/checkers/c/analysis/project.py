"""The C files around those that are checked, and which of them define each name."""

import contextlib
import functools
import hashlib
import itertools
import os
import pathlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from tt_keras import files
from tt_keras.checkers.c.analysis.index import Source
from tt_keras.errors import InputError
from tt_keras.system import git
from tt_keras.system.selection import Selection

MAX_PROJECT_BYTES = 50_000_000
_MAX_SOURCE_BYTES = 2_000_000


class Project:
    """The repository around some files, or else their own folders, and `more` folders.

    The files nearest to the first are read first, up to `MAX_PROJECT_BYTES`, when first needed.
    """

    def __init__(self, paths: Sequence[str] = (), more: Sequence[files.PathLike] = ()) -> None:
        self._paths = paths
        self._unlisted, self._listed = _sources(paths, more), list[str]()
        self._tables: dict[str, dict[str, list[Source]]] = {}

    @functools.cached_property
    def sources(self) -> dict[str, Source]:
        """Its files, by their text. Reading once keeps the digest true while they are rewritten."""
        return {text: Source(text, os.path.basename(path)) for path, text in self._read()}

    @functools.cached_property
    def digest(self) -> str:
        """Changes with any of its files."""
        found = hashlib.sha256()
        for text in self.sources:
            found.update(f"{len(text)} {text}".encode(errors="surrogatepass"))
        return found.hexdigest()

    @classmethod
    def of(cls, texts: Mapping[str, str]) -> "Project":
        """Returns the project that some texts make, given by their files' names."""
        project = cls()
        project.sources = {text: Source(text, os.path.basename(x)) for x, text in texts.items()}
        return project

    def table(
        self, title: str, names: Callable[[Source], Iterable[str]]
    ) -> dict[str, list[Source]]:
        """Maps each of the names that some files have to those files. `title` keys the result."""
        if title not in self._tables:
            self._tables[title] = {}
            for source in self.sources.values():
                for name in names(source):
                    self._tables[title].setdefault(name, []).append(source)
        return self._tables[title]

    def _all(self) -> Iterator[str]:
        """Yields its files. A large project is walked only as far as the caller goes."""
        yield from self._listed
        for path in self._unlisted:
            self._listed.append(path)
            yield path

    def _read(self) -> Iterator[tuple[str, str]]:
        first, total = os.path.realpath(self._paths[0]) if self._paths else "", 0
        for path in sorted(
            self._all(), key=lambda p: (-len(os.path.commonpath([first or p, p])), p)
        ):
            if (size := _size(path)) <= _MAX_SOURCE_BYTES:
                total += size
                with contextlib.suppress(InputError):
                    yield path, files.read_text(path)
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
