"""Finds the file that a relative path in a log means."""

import itertools
import os
import re
from collections.abc import Sequence

from tt_keras.correction.analysis import spelling

_MOVE = re.compile(
    r"(?:make|ninja|samu)(?:\.exe)?(?:\[\d+\])?: (Entering|Leaving) directory "
    r"[`'\"\u2018](.*)['\"\u2019]"
)
# Ninja never says that it leaves, and a log may be cut.
_MOST_ENTERED = 64


class Folders:
    """The folders that a build may be in, at one line of its log.

    Args:
        bases: Where the build may have started, the likeliest first.
    """

    def __init__(self, bases: Sequence[str]) -> None:
        self._bases = list(dict.fromkeys(bases))
        self._entered: list[str] = []

    def follow(self, line: str) -> bool:
        """Takes note if a line says that make or Ninja changed folder, and says whether it did."""
        if " directory " not in line or not (move := _MOVE.search(line)):
            return False
        if move[1] == "Entering":
            self._entered = [move[2], *self._entered][:_MOST_ENTERED]
        elif move[2] in self._entered:
            self._entered.remove(move[2])
        return True

    def candidates(self) -> list[str]:
        """Returns the folders, the likeliest first. Under `make -j`, several are open at once."""
        entered = [os.path.join(base, folder) for folder in self._entered for base in self._bases]
        return list(dict.fromkeys([*entered, *self._bases]))


def locate(path: str, folders: Sequence[str], line: int = 0, quoted: str = "") -> tuple[str, str]:
    """Returns the normalised path of a file, and the folder from which it was found.

    A folder that has the file is preferred, and among several, one where `line` reads `quoted`.
    """
    joined = [(os.path.normpath(os.path.join(folder, path)), folder) for folder in folders]
    # A log from Windows has the bytes of its code page, where the name here is in UTF-8.
    tried = [*joined, *((spelling.legible(name), folder) for name, folder in joined)]
    tried = list(dict.fromkeys(tried))
    found = [pair for pair in tried if os.path.isfile(pair[0])]
    if quoted and len({os.path.abspath(name) for name, _ in found}) > 1:
        found.sort(key=lambda pair: not _reads(pair[0], line, quoted))
    return (found or tried)[0]


def _reads(path: str, line: int, quoted: str) -> bool:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return next(itertools.islice(file, line - 1, None), "").split() == quoted.split()
    except OSError:
        return False
