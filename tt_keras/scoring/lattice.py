"""All cheapest alignments of two token lists, as one graph (Dahlmeier and Ng, 2012)."""

import collections
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tt_keras.errors import InputError

MAX_VERTICES = 1_000_000
MAX_TOKENS = 10_000

# How many source tokens, and how many output tokens, lie behind.
Vertex = tuple[int, int]
_Distance = Callable[[int, int], int]


class Arc(NamedTuple):
    """An insertion, a deletion, a substitution or, with `keeps`, an unchanged token."""

    start: Vertex
    keeps: bool


def lattice(source: Sequence[str], output: Sequence[str]) -> dict[Vertex, list[Arc]]:
    """Maps each vertex, in order, to the arcs that lead to it.

    An alignment counts if it is cheapest with substitutions at the price of one insertion, or at
    the price of two.

    Raises:
        InputError: The lists are past `MAX_TOKENS`, or so unlike that they pass `MAX_VERTICES`.
    """
    if max(len(source), len(output)) > MAX_TOKENS:
        raise InputError(f"past the limit of {MAX_TOKENS:,} tokens")
    places: dict[str, int] = collections.defaultdict(int)
    for place, token in enumerate(output):
        places[token] |= 1 << place
    matches = [places[token] for token in source]
    arcs: dict[Vertex, list[Arc]] = {}
    for price, measure in [(1, _levenshtein), (2, _without_substitutions)]:
        distance = measure(matches, len(output))
        pending = [(len(source), len(output))]
        seen = set(pending)
        while pending:
            i, j = vertex = pending.pop()
            here, found = distance(i, j), arcs.setdefault(vertex, [])
            keeps = bool(i and j) and source[i - 1] == output[j - 1]
            for a, b, cost in [(i - 1, j - 1, 0 if keeps else price), (i - 1, j, 1), (i, j - 1, 1)]:
                if a >= 0 and b >= 0 and distance(a, b) + cost == here:
                    if (arc := Arc((a, b), not cost)) not in found:
                        found.append(arc)
                    if arc.start not in seen:
                        seen.add(arc.start)
                        pending.append(arc.start)
            if len(arcs) > MAX_VERTICES:
                raise InputError(f"too unlike its source: past {MAX_VERTICES:,} aligned places")
    return dict(sorted(arcs.items()))


# Both tables keep a row as the bits of an integer, so that only the lattice's cells cost time.


def _levenshtein(matches: Sequence[int], width: int) -> _Distance:
    """Myers (1999): each row is the places where the distance rises, and where it falls."""
    full = (1 << width) - 1
    rows = [(full, 0)]
    for match in matches:
        rises, falls = rows[-1]
        level = (((match & rises) + rises) ^ rises) | match | falls
        above = (falls | ~(level | rises)) << 1 | 1
        below = (rises & level) << 1
        rows.append(((below | ~(level | above)) & full, above & level & full))

    def distance(i: int, j: int) -> int:
        (rises, falls), before = rows[i], (1 << j) - 1
        return i + (rises & before).bit_count() - (falls & before).bit_count()

    return distance


def _without_substitutions(matches: Sequence[int], width: int) -> _Distance:
    """Crochemore et al. (2001): a row has a 0 wherever the longest common subsequence grows."""
    full = (1 << width) - 1
    rows = [full]
    for match in matches:
        row = rows[-1]
        rows.append(((row + (row & match)) | (row & ~match)) & full)
    return lambda i, j: i - j + 2 * (rows[i] & (1 << j) - 1).bit_count()
