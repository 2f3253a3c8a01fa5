"""How much of a held-out split has a near twin in the training split.

Two trees are near if the sets of their labels' 1-, 2- and 3-grams have a Jaccard similarity of 0.9
or more. At most 2,000 sources are compared with 12,000, so for a larger corpus the figure is a
lower bound.
"""

import itertools
from collections.abc import Iterable

from tt_keras.scoring.neighbours import NeighbourIndex

NEAR = 0.9
# Only the first so many are compared, which keeps the time and the memory bounded.
MAX_TRAINING_SOURCES = 12_000
_MAX_HELD_OUT_SOURCES = 2000


def near_shares(train: Iterable[str], held_out: Iterable[Iterable[str]]) -> list[float]:
    """Returns the share of each list of bracketed trees that is `NEAR` a training source."""
    index, shares = NeighbourIndex(list(itertools.islice(train, MAX_TRAINING_SOURCES))), []
    for sources in held_out:
        found = [
            index.nearest(s)[1] >= NEAR for s in itertools.islice(sources, _MAX_HELD_OUT_SOURCES)
        ]
        shares.append(sum(found) / max(1, len(found)))
    return shares
