"""Finds the file that a warning is about among those that may be changed."""

import collections
import dataclasses
import functools
import os
import pathlib
from collections.abc import Iterable, Iterator, Sequence

from tt_keras.correction.analysis.spelling import legible
from tt_keras.text.diagnostic import Diagnostic, Place, Role

Parts = tuple[str, ...]
_MAX_CALLERS = 4
# What lies below a folder of such a name belongs to another project.
_DEPENDENCIES = frozenset(
    """deps _deps dependencies third_party third-party thirdparty 3rdparty vendor vendored extern
    external externals subprojects node_modules site-packages .conan .conan2 vcpkg vcpkg_installed
    sysroot""".split()
)
_SYSTEM = (("usr", "include"), ("usr", "lib"), ("usr", "local", "include"), ("nix", "store"))


class Places:
    """The files that may be changed.

    A path that leads nowhere, as from another machine, means the one file here that ends like it.
    What comes before that ending is a root: where this folder lay on that machine.

    Args:
        paths: Their names.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self._real = {os.path.realpath(path): path for path in paths}
        self._paths = frozenset(paths)
        # Each file's path from here, and the folder that this starts in.
        self._own: dict[str, tuple[Parts, Parts]] = {}
        self._by_own: dict[Parts, list[str]] = {}
        self._by_ending: dict[Parts, list[str]] = {}
        for path in dict.fromkeys(paths):
            full = _parts(os.path.realpath(path))
            own = pathlib.PurePath(legible(os.path.relpath(path))).parts
            self._own[path] = own, full[: -len(own)]
            self._by_own.setdefault(own, []).append(path)
            for ending in endings(full):
                self._by_ending.setdefault(ending, []).append(path)
        self._names = collections.Counter(legible(os.path.basename(path)) for path in paths)
        self._match = functools.cache(self._longest_match)
        self._found_under: dict[Parts, set[str]] = collections.defaultdict(set)
        self._outdone: set[Parts] = set()

    def survey(self, warnings: Iterable[Diagnostic]) -> None:
        """Learns from all of a log's paths where the project lay, before any is looked up.

        Of the roots on one machine, the one that explains the most files wins, and then the
        outermost. So beside `/ci/app/main.c`, the path `/ci/zlib/t.c` is not our `t.c`.
        """
        for logged in {path for w in warnings for path in (w.path, *(p.path for p in w.related))}:
            if not os.path.exists(logged) and (match := self._match(logged)) and match[1]:
                self._found_under[match[1]].add(match[0])
        here = _parts(os.getcwd())[-1:]
        ranks = {r: (len(found), r[-1:] == here, -len(r)) for r, found in self._found_under.items()}
        # Only the first folder tells one machine's paths from another's.
        best: dict[str, tuple[int, ...]] = {}
        for root, rank in ranks.items():
            best[root[0]] = max(rank, best.get(root[0], rank))
        winners = collections.Counter(r[0] for r, rank in ranks.items() if rank == best[r[0]])
        self._outdone = {r for r, rank in ranks.items() if rank < best[r[0]] or winners[r[0]] > 1}

    def find(self, logged: str) -> str | None:
        """Returns the file that a log's path means."""
        if os.path.exists(logged):
            return self._real.get(os.path.realpath(logged))
        match = self._match(logged)
        return match[0] if match and match[1] not in self._outdone else None

    def _longest_match(self, logged: str) -> tuple[str, Parts] | None:
        """Returns the one file that shares the longest ending with a path, and the root."""
        parts, found = _parts(logged), dict[str, tuple[int, Parts]]()
        for own in endings(parts):
            for path in self._by_own.get(own, ()):
                if not _is_a_dependency(root := parts[: -len(own)], self._own[path][1]):
                    found[path] = len(own), root
        for path in self._by_ending.get(parts, ()):
            found[path] = min(len(self._own[path][0]), len(parts)), ()
        most = max((length for length, _ in found.values()), default=0)
        longest = [(path, root) for path, (length, root) in found.items() if length == most]
        return longest[0] if len(longest) == 1 else None

    def count_named(self, logged: str) -> int:
        """Counts the files with the same last name as a log's path."""
        return self._names[legible(os.path.basename(logged))]

    def resolved(self, warning: Diagnostic) -> Diagnostic:
        """Names a warning's files as they are named here, where they are among these."""
        related = tuple(p._replace(path=self.find(p.path) or p.path) for p in warning.related)
        return dataclasses.replace(
            warning, path=self.find(warning.path) or warning.path, related=related
        )

    def __contains__(self, path: object) -> bool:
        return path in self._paths


def _parts(path: str) -> Parts:
    names = legible(path).replace("\\", "/").split("/")
    return tuple(name for name in names if name not in ("", ".", ".."))


def endings(parts: Parts) -> Iterator[Parts]:
    """Yields a path's last parts, the longest first."""
    return (parts[start:] for start in range(len(parts)))


def _is_a_dependency(root: Parts, here: Parts) -> bool:
    """A project that is itself another's dependency keeps the name of its folder."""
    is_marked = not _DEPENDENCIES.isdisjoint(map(str.lower, root))
    is_installed = any(root[: len(start)] == start for start in _SYSTEM)
    return (is_marked or is_installed) and root[-1:] != here[-1:]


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
