"""The fingerprint by which GitHub follows an alert from one commit to the next."""

import collections
import re

import numpy as np

_LENGTH, _BASE, _END = 100, 37, 0xFFFF


def line_hashes(text: str) -> list[str]:
    """Returns each line's `primaryLocationLineHash`, as GitHub's own action computes it.

    That is a polynomial in the 100 UTF-16 units from the line's start, without spaces and tabs,
    and then how many lines so far have had the same one.
    """
    plain = re.sub(r"[ \t]", "", re.sub(r"\r\n?", "\n", text))
    units = np.frombuffer(plain.encode("utf-16-le", "surrogatepass"), "<u2")
    padded = np.concatenate([units, [_END], np.zeros(_LENGTH)]).astype(np.uint64)
    starts = np.concatenate([[0], np.flatnonzero(units == ord("\n")) + 1])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(_LENGTH):
        hashes = hashes * np.uint64(_BASE) + padded[starts + offset]
    seen, found = collections.Counter[int](), []
    for value in hashes.tolist():
        seen[value] += 1
        found.append(f"{value:x}:{seen[value]}")
    return found
