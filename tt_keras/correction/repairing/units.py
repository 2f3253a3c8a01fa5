"""Chooses the files that an analyzer is given, so that every function is looked at."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.system import git
from tt_keras.system.selection import Selection

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*[<"]([^>"\r\n]+)[>"]')
_MAX_INCLUDERS = 3


class _Includes:
    """Which of some headers each file includes, directly or through the others."""

    def __init__(self, headers: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in map(os.path.realpath, headers):
            self._by_name.setdefault(os.path.basename(path), []).append(path)
        self._direct = functools.cache(lambda path: list(self._read(path)))

    def of(self, path: str) -> set[str]:
        found, waiting = set[str](), [os.path.realpath(path)]
        while waiting:
            waiting += (new := set(self._direct(waiting.pop())) - found)
            found |= new
        return found

    def _read(self, path: str) -> Iterator[str]:
        """A name means the file beside the one that has it, or else those that end like it."""
        for name in map(os.fsdecode, _INCLUDE.findall(_bytes_of(path))):
            beside = os.path.realpath(os.path.join(os.path.dirname(path), name))
            ending = os.sep + os.path.normpath(name).lstrip("./")
            for header in self._by_name.get(os.path.basename(name), ()):
                if header == beside if os.path.isfile(beside) else header.endswith(ending):
                    yield header


def translation_units(
    paths: Sequence[str],
    is_ours: Callable[[str], bool],
    is_source: Callable[[str], bool],
    functions_of: Callable[[str], Sequence[str]],
) -> dict[str, str]:
    """Maps each file to analyze to the one among `paths` that it is analyzed for.

    A header's functions are analyzed through sources that include it, which may lie elsewhere in
    its repository. A header that none includes is analyzed by itself.

    Args:
        paths: The files to check.
        is_ours: Says whether a file is in their language.
        is_source: Says whether it is compiled by itself.
        functions_of: Names the functions in one of `paths`.
    """
    found = {path: path for path in paths if is_source(path)}
    headers = [path for path in paths if path not in found and functions_of(path)]
    own = _Includes(path for path in paths if path not in found)
    reached = {path: own.of(path) for path in found} if headers else {}

    @functools.cache
    def around(top: str) -> dict[str, set[str]]:
        listed = list(filter(is_ours, Selection().walk(top, lambda _: None)))
        includes = _Includes(path for path in listed if not is_source(path))
        return {path: includes.of(path) for path in listed if is_source(path)}

    for header in headers:
        real, names = os.path.realpath(header), list(map(os.fsencode, functions_of(header)))

        def calls_it(path: str, names: Sequence[bytes] = names) -> bool:
            return any(map(_bytes_of(path).__contains__, names))

        near = [path for path, included in reached.items() if real in included]
        if any(map(calls_it, near)):
            continue
        top = os.path.relpath(git.root_of(real) or os.path.dirname(real))
        far = [os.path.normpath(x) for x, included in around(top).items() if real in included]
        # gcc passes over an inline function that is not called.
        chosen = list(filter(calls_it, far))[:_MAX_INCLUDERS] or (
            [] if near else far[:1] or [header]
        )
        found |= {path: header for path in chosen if path not in found}
    return found


def _bytes_of(path: str) -> bytes:
    """The analyzer will say why it cannot read a file."""
    try:
        return files.read_bytes(path)
    except InputError:
        return b""
