"""Reads the project around some files into a table of symbols."""

import os
import pathlib
from collections.abc import Iterator, Sequence

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.frontends.c.symbols import Symbols
from tt_keras.system import git
from tt_keras.system.selection import Selection

MAX_PROJECT_BYTES = 50_000_000
_MAX_SOURCE_BYTES = 2_000_000


def project_of(paths: Sequence[str], more: Sequence[files.PathLike] = ()) -> Symbols:
    """Returns the symbols of the repository around some files, or else of their own folders.

    Those nearest to the first file are read first, up to `MAX_PROJECT_BYTES`.
    """

    def texts() -> Iterator[str]:
        found = {os.path.realpath(path) for path in paths}
        folders = {os.path.dirname(path) for path in found}
        roots = {git.root_of(folder) for folder in folders}
        for top in (*filter(None, roots), *more):
            found.update(map(os.path.realpath, Selection().walk(os.fspath(top), lambda _: None)))
        for folder in folders if None in roots else ():
            found.update(map(str, pathlib.Path(folder).glob("*.[ch]")))
        first, total = os.path.realpath(paths[0]) if paths else "", 0
        sources = (path for path in found if path.endswith((".c", ".h")))
        for path in sorted(sources, key=lambda p: (-len(os.path.commonpath([first or p, p])), p)):
            try:
                if (size := os.path.getsize(path)) <= _MAX_SOURCE_BYTES:
                    total += size
                    yield files.read_text(path)
            except (InputError, OSError):
                continue
            if total > MAX_PROJECT_BYTES:
                return

    return Symbols(texts)
