"""Scores trees by their tokens: MaxMatch with each target as an annotator, and exact match."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tt_keras import files
from tt_keras.corpora.example import Example, rows_by_cwe
from tt_keras.corpora.m2 import Annotated
from tt_keras.scoring import bootstrap, maxmatch

# Turns a tree in bracket notation into tokens.
Tokenize = Callable[[str], list[str]]

# Juliet's fixes of this kind change the input and leave the sink as it is.
_HARMLESS_SOURCE = "goodG2B"


class TokenScores:
    """Judges one output, in bracket notation, for each example.

    Attributes:
        examples: The examples.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        outputs: Sequence[str],
        tokenize: Tokenize,
        options: maxmatch.Options = maxmatch.OFFICIAL,
    ) -> None:
        self.examples, self._options = examples, options
        self._outputs = [tokenize(output) if output else [] for output in outputs]
        self._items, self._hits = [], []
        for example, output in zip(examples, self._outputs, strict=True):
            source, *targets = map(tokenize, (example.source, *example.targets))
            with files.located(example.origin):
                annotators = [maxmatch.edits_between(source, target) for target in targets]
            self._items.append(Annotated(tuple(source), annotators, example.origin))
            self._hits.append([target == output for target in targets])
        self._counts = self._judge({n: range(len(e.targets)) for n, e in enumerate(examples)})

    def overall(self, intervals: bool = False) -> dict[str, Any]:
        """Returns the figures, if asked with 95% intervals from resampling by family."""
        figures: dict[str, Any] = self._summary(self._counts)
        if intervals:
            families = [example.family for example in self.examples]
            figures["intervals"] = bootstrap.intervals(self._counts, self._figures, families)
        return figures

    def by_cwe(self) -> dict[str, dict[str, float]]:
        """Returns the figures for each CWE among the examples' tags."""
        return {
            cwe: self._summary(self._counts[rows])
            for cwe, rows in rows_by_cwe(self.examples).items()
        }

    def by_kind(self) -> dict[str, dict[str, float]]:
        """Parts the functions whose only fixes are `goodG2B` from those that have another.

        For the latter, only those other fixes count as right.
        """
        groups: dict[str, dict[int, Sequence[int]]] = {"other fixes": {}, "only goodG2B": {}}
        for number, example in enumerate(self.examples):
            if others := [n for n, kind in enumerate(example.kinds) if kind != _HARMLESS_SOURCE]:
                groups["other fixes"][number] = others
            elif example.kinds:
                groups["only goodG2B"][number] = range(len(example.kinds))
        return {name: self._summary(self._judge(group)) for name, group in groups.items() if group}

    def _judge(self, chosen: dict[int, Sequence[int]]) -> np.ndarray:
        """Counts edits and exact matches for some examples, against some of each one's targets."""
        items = [
            self._items[n]._replace(annotators=[self._items[n].annotators[t] for t in targets])
            for n, targets in chosen.items()
        ]
        judged = maxmatch.judge(items, [self._outputs[n] for n in chosen], self._options)
        rows = []
        for (number, targets), one in zip(chosen.items(), judged, strict=True):
            to_change = not self.examples[number].is_correct
            matched = to_change and any(self._hits[number][t] for t in targets)
            rows.append([*one.counts, matched, to_change])
        return np.array(rows)

    def _figures(self, totals: np.ndarray) -> dict[str, float]:
        *edits, matched, to_change = totals.tolist()
        scores = maxmatch.Counts(*edits).scores(self._options.beta)
        return scores | {"exact_match": matched / max(1, to_change)}

    def _summary(self, counts: np.ndarray) -> dict[str, float]:
        return {"inputs": len(counts), **self._figures(counts.sum(axis=0))}
