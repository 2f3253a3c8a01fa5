"""Confidence intervals, by resampling whole groups of examples."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

RESAMPLES = 1000


def intervals(
    counts: np.ndarray,
    score: Callable[[np.ndarray], Mapping[str, float]],
    groups: Sequence[str] | None = None,
) -> dict[str, list[float]]:
    """Returns the 95% percentile interval of each figure. The resampling is seeded.

    Args:
        counts: A row for each example.
        score: Turns a sum of rows into figures.
        groups: Each example's family. Related examples stand or fall together, so counting them one
            by one would make the intervals too narrow. An example without one is its own.
    """
    keys = [group or str(number) for number, group in enumerate(groups or [""] * len(counts))]
    names, owners = np.unique(keys, return_inverse=True)
    sums = np.zeros((len(names), *counts.shape[1:]))
    np.add.at(sums, owners, counts)
    rng, chances = np.random.default_rng(0), np.full(len(names), 1 / len(names))
    found = [
        score(np.tensordot(rng.multinomial(len(names), chances), sums, 1)) for _ in range(RESAMPLES)
    ]
    return {
        name: np.percentile([figures[name] for figures in found], [2.5, 97.5]).tolist()
        for name in found[0]
    }
