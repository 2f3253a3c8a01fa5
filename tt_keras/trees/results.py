"""A search's results as Python objects. No TensorFlow."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tt_keras.trees import Tree
from tt_keras.trees.status import Status

# The score of a tree that the model did not rate. It is finite, so that JSON can hold it.
NO_SCORE = -1e9


@dataclasses.dataclass(frozen=True)
class Hypothesis:
    """One output.

    Attributes:
        text: The tree in bracket notation.
        score: The log-probability of its likeliest action sequence.
        confidence: From 0 to 1. For a correction model, `docs/how-it-works.md` defines it.
        origins: For each node in depth-first order, its position in the source, or -1 if it is new.
    """

    text: str
    score: float
    confidence: float
    origins: tuple[int, ...] = ()

    @functools.cached_property
    def tree(self) -> Tree:
        """The tree."""
        return Tree.from_brackets(self.text)


class Decoded(NamedTuple):
    """What a model made of one input.

    Attributes:
        status: `ok`, or why the model's output was not used.
        hypotheses: Distinct trees, with the answer first. If the status is not `ok`, a correction
            model's answer is the input as it came, and another model may have none.
    """

    status: Status
    hypotheses: list[Hypothesis]

    @property
    def text(self) -> str:
        """The answer in bracket notation, or the empty string."""
        return self.hypotheses[0].text if self.hypotheses else ""

    def to_json(self, n_best: int) -> dict[str, Any]:
        """Returns the status, and the first so many hypotheses."""
        best = self.hypotheses[:n_best]
        listed = [{"tree": x.text, "score": x.score, "confidence": x.confidence} for x in best]
        return {"status": self.status, "hypotheses": listed}


# Takes bracketed trees, the threshold for an edit, and the confidence below which an edit need not
# be listed.
Search = Callable[[Sequence[str], float, float], list[Decoded]]


def as_search(function: Callable[..., Mapping[str, Any]]) -> Search:
    """Wraps a function like an export's `search` signature for Python's types."""

    def search(texts: Sequence[str], min_confidence: float, min_listed: float) -> list[Decoded]:
        found = function(
            trees=np.array([text.encode(errors="surrogatepass") for text in texts], object),
            min_confidence=np.full(len(texts), min_confidence, np.float32),
            min_listed=np.full(len(texts), min_listed, np.float32),
        )
        return from_columns({key: np.asarray(column) for key, column in found.items()})

    return search


def from_columns(columns: Mapping[str, Any]) -> list[Decoded]:
    """Reads the pipeline's outputs, as arrays or as lists from JSON."""
    results = []
    lists = (columns[key] for key in ("trees", "scores", "confidences", "origins"))
    for status, *row in zip(columns["status"], *lists, strict=True):
        hypotheses = [
            Hypothesis(
                _text(tree), float(score), float(confidence), tuple(map(int, origins.split()))
            )
            for tree, score, confidence, origins in zip(*row, strict=True)
            if tree
        ]
        results.append(Decoded(Status(_text(status)), hypotheses))
    return results


def _text(value: bytes | str) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value
