"""What a run has looked at, so that silence about the rest is not taken for a clean result."""

import dataclasses
import filecmp
import os
import pathlib
from collections.abc import Container, Iterable, Iterator, Sequence

from tt_keras.system import git
from tt_keras.text.diagnostic import Diagnostic

# The sources of findings, besides each analyzer and each tool's log.
CODE, PROSE = "code", "prose"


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
        for own in by_name.get(os.path.basename(other), ()):
            is_same = filecmp.cmp(other, own, shallow=False)
            if is_same or (not warned and _has_its_place_elsewhere(other, own)):
                yield other, own
                break


def _has_its_place_elsewhere(other: str, own: str) -> bool:
    full, own_full = pathlib.Path(other).resolve(), pathlib.Path(own).resolve()
    top = git.root_of(own_full) or pathlib.Path.cwd()
    top = top if own_full.is_relative_to(top) else own_full.parent
    is_outside = not full.is_relative_to(top) or git.root_of(full) != git.root_of(own_full)
    tail = own_full.relative_to(top).parts
    return is_outside and full.parts[-len(tail) :] == tail
