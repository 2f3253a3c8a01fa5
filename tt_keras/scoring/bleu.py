"""Corpus BLEU by sacrebleu, over tokens that are taken as they are."""

import itertools
from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics.bleu import BLEU

from tt_keras import files
from tt_keras.corpora import pairs
from tt_keras.errors import InputError


def corpus_bleu(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Scores lines of tokens, each against its own references. The result is from 0 to 1."""
    # sacrebleu takes None where a line has fewer references than another.
    columns: list[Any] = list(itertools.zip_longest(*references))
    return min(1.0, BLEU(tokenize="none", force=True).corpus_score(outputs, columns).score / 100)


def score_files(
    gold: files.PathLike, hypothesis: files.PathLike, source: files.PathLike | None = None
) -> dict[str, float]:
    """Scores files whose lines correspond, by BLEU and by the lines that have the right tokens."""
    answers, outputs = pairs.read_token_lines(gold, hypothesis)
    if not answers:
        raise InputError(f"{files.display_name(gold)}: holds no lines")
    figures = {
        "lines": len(answers),
        "exact_match": sum(a == b for a, b in zip(answers, outputs, strict=True)) / len(answers),
        "bleu": corpus_bleu(outputs, [[answer] for answer in answers]),
    }
    if source:
        answers, sources = pairs.read_token_lines(gold, source)
        figures["bleu_unchanged"] = corpus_bleu(sources, [[answer] for answer in answers])
    return figures
