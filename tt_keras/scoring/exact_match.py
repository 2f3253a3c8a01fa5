"""Exact match, and how often correct inputs are edited."""

import collections
import statistics
from collections.abc import Sequence

from tt_keras.corpora.example import Example

Scores = dict[str, float | int | None]


def exact_match(examples: Sequence[Example], outputs: Sequence[str]) -> Scores:
    """Scores one bracketed output for each example. A share of nothing is None.

    Returns:
        `to_change`, the number of examples that need a change, and `exact_match`, the share of
        them whose output is one of their targets. `to_keep`, the number of the others, and
        `false_alarms`, the share of them whose output is no target. If the examples have
        families, both shares also come as `..._by_family`: the mean of the families' shares.
    """
    marks: dict[bool, dict[str, list[bool]]] = {False: {}, True: {}}
    for example, output in zip(examples, outputs, strict=True):
        marked = (output in example.targets) != example.is_correct
        marks[example.is_correct].setdefault(example.family, []).append(marked)
    scores: Scores = {}
    for count, share, families in [
        ("to_change", "exact_match", marks[False]),
        ("to_keep", "false_alarms", marks[True]),
    ]:
        totals = collections.Counter(mark for family in families.values() for mark in family)
        scores[count] = totals.total()
        scores[share] = totals[True] / totals.total() if families else None
        if any(example.family for example in examples):
            shares = [statistics.fmean(family) for family in families.values()]
            scores[f"{share}_by_family"] = statistics.fmean(shares) if shares else None
    return scores
