"""Finds the bodies of giant functions, which the parser would spend seconds on."""

import re
from collections.abc import Iterator

import numpy as np

_MIN_BYTES, _MIN_STATEMENTS = 500_000, 20_000
_CLOSES = re.compile(rb"\n\}")
_INNER_FUNCTION_OR_BRANCH = re.compile(rb"\n(?:[ \t]*#[ \t]*(?:if|el|endif)|\{)")


def bodies(data: bytes) -> Iterator[tuple[int, int]]:
    """Yields what lies between each one's braces. Where in doubt, it leaves that to the parser.

    By custom, only a definition at the top closes in the first column.
    """
    start = 0
    for closing in _CLOSES.finditer(data) if len(data) > _MIN_BYTES else ():
        end = closing.start()
        if end - start > _MIN_BYTES and (opening := _opening(data, start, end)):
            body = data[opening:end]
            is_giant = len(body) > _MIN_BYTES and body.count(b";") > _MIN_STATEMENTS
            if is_giant and not _INNER_FUNCTION_OR_BRANCH.search(body):
                yield opening, end
        start = closing.end()


def _opening(data: bytes, start: int, end: int) -> int:
    """Returns the place behind the one brace that a range leaves open, if a `)` comes before it."""
    codes = np.frombuffer(data, np.uint8)[start:end]
    braces = np.flatnonzero((codes == ord("{")) | (codes == ord("}")))
    depths = np.cumsum(np.where(codes[braces] == ord("{"), 1, -1))
    if not len(depths) or depths[-1] != 1 or depths.min() < 0:
        return 0
    place = start + int(braces[np.flatnonzero(np.r_[0, depths] == 0)[-1]]) + 1
    return place if data[start : place - 1].rstrip().endswith(b")") else 0
