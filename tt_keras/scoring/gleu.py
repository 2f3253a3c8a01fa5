"""GLEU (Napoles et al., 2016): BLEU with a penalty for n-grams that should have been changed."""

import collections
import random
from collections.abc import Sequence

import numpy as np

_ORDERS = 4
_DRAWS = 500

Tokens = Sequence[str]


def gleu_counts(
    sources: Sequence[Tokens], outputs: Sequence[Tokens], references: Sequence[Sequence[Tokens]]
) -> np.ndarray:
    """Returns `[sentences, draws, 10]` counts, whose sum over sentences `gleu` turns into a score.

    Each draw takes one of each sentence's references. The draws are those of the published figures.
    """
    most = max(map(len, references), default=1)
    table = np.zeros((len(sources), most, 2 + 2 * _ORDERS), np.int32)
    for row, source, output, choices in zip(table, sources, outputs, references, strict=True):
        row[: len(choices)] = [_counts(source, output, reference) for reference in choices]
    generators = [random.Random(101 * draw) for draw in range(_DRAWS if most > 1 else 1)]
    drawn = [[int(g.random() * len(choices)) for g in generators] for choices in references]
    return table[np.arange(len(sources))[:, None], drawn]


def gleu(totals: np.ndarray) -> float:
    """Returns the mean score, from 0 to 1, of `[draws, 10]` summed counts."""
    usable = totals[(totals > 0).all(axis=1)].astype(float)
    brevity = np.minimum(0, 1 - usable[:, 1] / usable[:, 0])
    precision = np.log(usable[:, 2::2] / usable[:, 3::2]).mean(axis=1)
    return float(np.exp(brevity + precision).sum() / len(totals))


def _counts(source: Tokens, output: Tokens, reference: Tokens) -> list[int]:
    counts = [len(output), len(reference)]
    for order in range(1, _ORDERS + 1):
        old, new, wanted = (_grams(tokens, order) for tokens in (source, output, reference))
        stale = sum(min(count, old[gram]) for gram, count in new.items() if gram not in wanted)
        counts += [max(0, (new & wanted).total() - stale), new.total()]
    return counts


def _grams(tokens: Tokens, order: int) -> collections.Counter[tuple[str, ...]]:
    return collections.Counter(zip(*(tokens[i:] for i in range(order)), strict=False))
