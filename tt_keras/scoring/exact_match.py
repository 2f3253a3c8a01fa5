"""Exact match, and how often correct inputs are edited."""

import collections
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from tt_keras.corpora.example import Example, rows_by_cwe
from tt_keras.scoring import bootstrap

Scores = dict[str, float | int | None]
# With no output, this example is a miss.
_DROPPED = Example("before", ("after",))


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


def exact_match_report(
    examples: Sequence[Example],
    candidates: Sequence[Sequence[str]],
    k: int = 1,
    intervals: bool = False,
    by_cwe: bool = False,
    by_kind: bool = False,
    dropped: int = 0,
) -> dict[str, Any]:
    """Returns `exact_match` for the first of each example's outputs, and more if asked.

    Args:
        examples: The examples.
        candidates: Each one's outputs, best first.
        k: If above 1, add `exact_match_at_K`, for which any of the first so many may be right.
        intervals: Add 95% intervals of the shares by function, from resampling by family.
        by_cwe: Add the counts and those shares for each CWE.
        by_kind: The same for each kind of correction.
        dropped: The pairs that made no example. Each counts as a miss among those to change.
    """
    examples, candidates = [*examples, *[_DROPPED] * dropped], [*candidates, *[()] * dropped]
    figures: dict[str, Any] = exact_match(examples, [[*found, ""][0] for found in candidates])
    rows = []
    for example, found in zip(examples, candidates, strict=True):
        first, any_of_k = (any(x in example.targets for x in found[:n]) for n in (1, k))
        rows.append([0, 0, 0, not first, 1] if example.is_correct else [first, any_of_k, 1, 0, 0])
    counts = np.array(rows, int).reshape(-1, 5)

    def shares(totals: np.ndarray, of_nothing: Any = 0.0) -> dict[str, Any]:
        first, any_of_k, to_change, alarms, to_keep = totals.tolist()
        found = {"exact_match": (first, to_change), "false_alarms": (alarms, to_keep)}
        found |= {f"exact_match_at_{k}": (any_of_k, to_change)} if k > 1 else {}
        return {
            name: part / whole if whole else of_nothing for name, (part, whole) in found.items()
        }

    figures |= shares(counts.sum(axis=0), None) | ({"dropped": dropped} if dropped else {})
    if intervals and examples:
        found_intervals = bootstrap.intervals(counts, shares, [e.family for e in examples])
        figures["intervals"] = {n: x for n, x in found_intervals.items() if figures[n] is not None}
    groups = {"by_cwe": rows_by_cwe(examples)} if by_cwe else {}
    for kind in sorted({kind for example in examples for kind in example.kinds} if by_kind else ()):
        chosen = [row for row, example in enumerate(examples) if kind in example.kinds]
        groups.setdefault("by_kind", {})[kind] = chosen
    for key, rows_of in groups.items():
        figures[key] = {
            name: {"inputs": len(chosen), **shares(counts[chosen].sum(axis=0), None)}
            for name, chosen in rows_of.items()
        }
    return figures
