"""What a run has looked at, so that silence about the rest is not taken for a clean result."""

import dataclasses
import itertools
import os
import pathlib
from collections.abc import Container, Iterable, Iterator, Sequence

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
    by_name: dict[str, list[str]] = {}
    for path in (path for path in paths if path not in warned):
        by_name.setdefault(os.path.basename(path), []).append(path)
    for other in filter(os.path.isfile, dict.fromkeys(logged)):
        twins = (x for x in by_name.get(os.path.basename(other), ()) if _are_alike(other, x))
        yield from ((other, own) for own in itertools.islice(twins, 1))


def _are_alike(*paths: str) -> bool:
    one, other = (set(pathlib.Path(path).read_bytes().split()) for path in paths)
    return len(one & other) >= _MIN_SHARED * len(one | other)
