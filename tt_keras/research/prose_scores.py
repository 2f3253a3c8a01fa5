"""Runs a model of prose on tokenised sentences, and scores it against an M2 file."""

from collections.abc import Sequence
from typing import Any

from tt_keras.corpora.m2 import Annotated
from tt_keras.correction.corrector import Corrector
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.scoring import maxmatch
from tt_keras.scoring.sentences import false_alarms


def correct_tokens(decoder: TreeDecoder, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """Corrects tokenised sentences, as `tt-correct --tokenized` does."""
    text = "".join(" ".join(sentence) + "\n" for sentence in sentences)
    lines = Corrector(decoder, tokenized=True).correct(text).text.split("\n")
    return [line.split() for line in lines[:-1]]


def score(decoder: TreeDecoder, gold: Sequence[Annotated]) -> dict[str, float]:
    """Returns MaxMatch's `precision`, `recall` and `f_score`."""
    return _maxmatch(gold, correct_tokens(decoder, [item.tokens for item in gold]))


def score_with_alarms(decoder: TreeDecoder, gold: Sequence[Annotated]) -> dict[str, Any]:
    """Adds `false_alarms`. MaxMatch alone can flatter a model that garbles every sentence."""
    outputs = correct_tokens(decoder, [item.tokens for item in gold])
    return _maxmatch(gold, outputs) | false_alarms(gold, outputs)


def _maxmatch(gold: Sequence[Annotated], outputs: Sequence[Sequence[str]]) -> dict[str, float]:
    return maxmatch.Counts.total(one.counts for one in maxmatch.judge(gold, outputs)).scores()
