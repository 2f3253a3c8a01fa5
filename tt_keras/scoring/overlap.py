"""How much of a held-out split the training split already holds."""

from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.scoring.neighbours import NeighbourIndex

NEAR = 0.9
# Larger splits are sampled evenly, so that the report stays quick.
_MAX_QUERIES = 2000
_MAX_INDEXED = 100_000


class Overlap(NamedTuple):
    """Shares of the held-out sources.

    Attributes:
        equal: Those that are also training sources.
        near: Those whose similarity to a training source is at least `NEAR`.
    """

    equal: float
    near: float


def overlaps(train: Sequence[str], held_out: Sequence[Sequence[str]]) -> list[Overlap]:
    """Compares each held-out list of bracketed sources with the training sources."""
    index, known = NeighbourIndex(_sample(train, _MAX_INDEXED)), set(train)
    results = []
    for sources in held_out:
        queries = _sample(sources, _MAX_QUERIES)
        equal = sum(source in known for source in sources)
        near = sum(source in known or index.nearest(source)[1] >= NEAR for source in queries)
        results.append(Overlap(equal / max(1, len(sources)), near / max(1, len(queries))))
    return results


def _sample(items: Sequence[str], limit: int) -> Sequence[str]:
    return items[:: len(items) // (limit + 1) + 1]
