"""The figures that papers on repair give: of the likeliest edits, however unsure the model is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tt_keras.corpora.dropped import DroppedPair
from tt_keras.corpora.example import Example
from tt_keras.scoring import bootstrap
from tt_keras.scoring.bleu import corpus_bleu
from tt_keras.scoring.trees import Tokenize


class Ranking(NamedTuple):
    """Each example's outputs, best first, from a system that lists at most `depth` of them."""

    outputs: Sequence[Sequence[str]]
    depth: int


def report(
    examples: Sequence[Example],
    ranking: Ranking,
    places: Sequence[int],
    tokenize: Tokenize,
    dropped: Sequence[DroppedPair] = (),
    intervals: bool = False,
) -> dict[str, Any]:
    """Scores the examples that need a change. A dropped pair is one that is left as it is.

    Returns:
        `top_N` for each of the `places`: the share with a target among the first N outputs that
        are not the source, or None if the ranking is not that deep. `bleu` is that of the first of
        them, and `bleu_unchanged` that of the sources. With no such example, there are no figures.
    """
    cases = [
        (example, [tree for tree in outputs if tree != example.source])
        for example, outputs in zip(examples, ranking.outputs, strict=True)
        if not example.is_correct
    ]
    if not (cases or dropped):
        return {}
    known = [n for n in places if n <= ranking.depth]
    rows = [[*(any(x in e.targets for x in edits[:n]) for n in known), 1] for e, edits in cases]
    counts = np.array(rows + [[0] * len(known) + [1] for _ in dropped], int)

    def shares(totals: np.ndarray) -> dict[str, float]:
        return {f"top_{n}": float(totals[i] / totals[-1]) for i, n in enumerate(known)}

    figures: dict[str, Any] = {f"top_{n}": None for n in places} | shares(counts.sum(axis=0))
    figures |= _bleu(cases, tokenize, dropped)
    if intervals:
        families = [example.family for example, _ in cases] + [""] * len(dropped)
        figures["intervals"] = bootstrap.intervals(counts, shares, families)
    return figures


def _bleu(
    cases: Sequence[tuple[Example, Sequence[str]]],
    tokenize: Tokenize,
    dropped: Sequence[DroppedPair],
) -> dict[str, float | None]:
    def line(tree: str) -> str:
        return " ".join(tokenize(tree)) if tree else ""

    references = [list(map(line, e.targets)) for e, _ in cases] + [[x.after] for x in dropped]
    left = [pair.before for pair in dropped]
    firsts = [line(edits[0] if edits else example.source) for example, edits in cases] + left
    sources = [line(example.source) for example, _ in cases] + left
    unchanged = corpus_bleu(sources, references) if any(sources) else None
    return {"bleu": corpus_bleu(firsts, references), "bleu_unchanged": unchanged}
