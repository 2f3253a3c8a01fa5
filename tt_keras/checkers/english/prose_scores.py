"""Runs a model of prose on tokenised sentences, and scores it against annotated edits."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from tt_keras.checkers import registry
from tt_keras.checkers.english import rules
from tt_keras.checkers.english.corpora import readers
from tt_keras.checkers.interface import Decoder, Request, Text
from tt_keras.corpora.m2 import Annotated, read_m2
from tt_keras.corpora.pairs import OnError
from tt_keras.errors import InputError
from tt_keras.frontends.english import rewriting
from tt_keras.frontends.english.rewriting import applied
from tt_keras.scoring import bootstrap, maxmatch
from tt_keras.scoring.sentences import false_alarms, is_destroyed
from tt_keras.text.edits import apply_edits


def gold_kind(path: str) -> str:
    """Names a file of right answers `aesw` or `m2`, by its extension."""
    return "aesw" if path.lower().removesuffix(".gz").endswith(".xml") else "m2"


def read_gold(path: str, on_error: OnError) -> list[Annotated]:
    """Reads an M2 file, or AESW's XML. There, each run of changed tokens is one edit."""
    if gold_kind(path) == "m2":
        return list(read_m2(path))
    gold = [
        Annotated(tuple(source), [maxmatch.edits_between(source, target)], origin)
        for source, (target,), origin in readers.read_aesw(path, on_error)
        if source
    ]
    if not gold:
        raise InputError(f"{path}: holds no sentences")
    return gold


def correct_tokens(decoder: Decoder, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """Corrects tokenised sentences, as `tt-correct --tokenized --suggestions` does."""
    text = "".join(" ".join(sentence) + "\n" for sentence in sentences)
    config = decoder.config
    checker = registry.lookup(config.data)
    document = checker.reader(tokenized=True)(text, decoder.vocabulary, None)
    request = Request(decoder, config.decoding.min_confidence, 0.0, "best", None)
    review = checker.review([Text(text, document)], request)
    review.prepare()
    review.propose()
    edits = (edit for finding in review.results()[0].findings for edit in finding.repair.edits)
    lines = apply_edits(text, sorted(edits, key=lambda edit: (edit.start, edit.end))).split("\n")
    return [line.split() for line in lines[:-1]]


def with_rules(source: Sequence[str], output: Sequence[str], kept: Container[str]) -> list[str]:
    """Keeps only an output's changes of some rules, as `--ignore_rules` with the others does.

    It has no tree, so it names a word's change as a noun's if it could also be a verb's.
    """
    changes = ((start, end, tuple(new)) for start, end, new in rewriting.changes(source, output))
    return applied(source, [x for x in changes if rules.kind_of(source, x, frozenset()) in kept])


def score_whole(gold: Sequence[Annotated], outputs: Sequence[Sequence[str]]) -> dict[str, float]:
    """Returns MaxMatch's scores, where a destroyed output counts as no correction."""
    both = zip((item.tokens for item in gold), outputs, strict=True)
    return _maxmatch(gold, [old if is_destroyed(old, new) else new for old, new in both])


def with_intervals(gold: Sequence[Annotated], outputs: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Returns the scores of corrected sentences, their 95% `intervals`, and `false_alarms`."""
    counts = _counts(gold, outputs)
    intervals = {"intervals": bootstrap.intervals(counts, _scores)}
    return _scores(counts.sum(axis=0)) | false_alarms(gold, outputs) | intervals


def gain(
    gold: Sequence[Annotated], before: Sequence[Sequence[str]], after: Sequence[Sequence[str]]
) -> dict[str, Any]:
    """Returns the `gain` in F0.5, and a 95% `gain_interval` from the same resamples of both."""

    def difference(sums: np.ndarray) -> dict[str, float]:
        return {"gain": _scores(sums[1])["f_score"] - _scores(sums[0])["f_score"]}

    counts = np.stack([_counts(gold, before), _counts(gold, after)], axis=1)
    interval = bootstrap.intervals(counts, difference)["gain"]
    return difference(counts.sum(axis=0)) | {"gain_interval": interval}


def _counts(gold: Sequence[Annotated], outputs: Sequence[Sequence[str]]) -> np.ndarray:
    return np.array([one.counts for one in maxmatch.judge(gold, outputs)])


def _scores(sums: np.ndarray) -> dict[str, float]:
    return maxmatch.Counts(*sums.tolist()).scores()


def _maxmatch(gold: Sequence[Annotated], outputs: Sequence[Sequence[str]]) -> dict[str, float]:
    return maxmatch.Counts.total(one.counts for one in maxmatch.judge(gold, outputs)).scores()
