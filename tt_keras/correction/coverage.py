"""What a run has looked at, so that silence about the rest is not taken for a clean result."""

import dataclasses
import functools
import itertools
import os
import pathlib
from collections.abc import Container, Iterable, Iterator, Sequence

from tt_keras.correction.repairing.placing import endings
from tt_keras.text.diagnostic import Diagnostic

# The sources of findings, besides each analyzer and each tool's log.
CODE, PROSE = "code", "prose"
# Two files of one name are versions of one another if they share so many of their words.
_MIN_SHARED = 0.6


@dataclasses.dataclass
class Coverage:
    """What has been looked for in one file.

    Attributes:
        sources: What has read all of it.
        analyzers: Those that its settings name.
        silenced: The rules that are off for it.
    """

    sources: set[str]
    analyzers: frozenset[str]
    silenced: frozenset[str]


def source_of(warning: Diagnostic, analyzers: Container[str]) -> str:
    """A tool's log is not the same source as that tool run by us, which may ask for less."""
    return warning.tool if warning.tool in analyzers else f"log:{warning.tool}".removesuffix(":")


def other_copies(
    logged: Iterable[str], paths: Sequence[str], warned: Container[str]
) -> Iterator[tuple[str, str]]:
    """Finds the files in a log that are another checkout's copies of ours.

    Args:
        logged: The log's files that are not among `paths`.
        paths: The files to check.
        warned: Those of them that the log does name.

    Yields:
        A logged path, and ours.
    """
    by_ending: dict[tuple[str, ...], list[str]] = {}
    for path in (path for path in paths if path not in warned):
        for ending in endings(pathlib.PurePath(path).parts):
            by_ending.setdefault(ending, []).append(path)
    words = functools.cache(lambda path: set(pathlib.Path(path).read_bytes().split()))
    for other in filter(os.path.isfile, dict.fromkeys(logged)):
        shared = endings(pathlib.PurePath(other).parts)
        namesakes = (path for ending in shared for path in by_ending.get(ending, ()))
        twins = (path for path in namesakes if _are_alike(words(other), words(path)))
        yield from ((other, own) for own in itertools.islice(twins, 1))


def _are_alike(one: set[bytes], other: set[bytes]) -> bool:
    return len(one & other) >= _MIN_SHARED * len(one | other)
