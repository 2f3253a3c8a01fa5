"""Scores files of tokenised sentences, by MaxMatch or by GLEU."""

import collections
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq

from tt_keras import files
from tt_keras.corpora import m2
from tt_keras.errors import InputError
from tt_keras.scoring import bootstrap, gleu, maxmatch

# A file of sentences, one a line, or a function that corrects tokenised sentences.
System = files.PathLike | Callable[[Sequence[Sequence[str]]], list[list[str]]]
_MAX_DESTROYED = 0.1


def score_m2(
    gold: files.PathLike,
    hypothesis: System,
    options: maxmatch.Options = maxmatch.OFFICIAL,
    intervals: bool = False,
    by_type: bool = False,
    warn: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Returns `precision`, `recall`, `f_score` and the counts behind them, and `false_alarms`.

    Args:
        gold: An M2 file.
        hypothesis: What to score.
        options: MaxMatch's options.
        intervals: Add 95% intervals, from resampling the sentences.
        by_type: Add the recall for each type of error. A wrong edit has no type, so no precision.
        warn: As for `check_whole`.
    """
    items = list(m2.read_m2(gold))
    sources, places = [item.tokens for item in items], [item.origin for item in items]
    outputs = _outputs(hypothesis, sources, files.display_name(gold), places)
    check_whole(sources, outputs, warn)
    judged = maxmatch.judge(items, outputs, options)
    total = maxmatch.Counts.total(one.counts for one in judged)
    figures: dict[str, Any] = {**total.scores(options.beta), **total._asdict()}
    figures |= false_alarms(items, outputs)
    if intervals:
        figures["intervals"] = bootstrap.intervals(
            np.array([one.counts for one in judged]),
            lambda sums: maxmatch.Counts(*sums.tolist()).scores(options.beta),
        )
    if by_type:
        marks = collections.defaultdict(list)
        for edit, made in (pair for one in judged for pair in one.edits):
            marks[edit.kind].append(made)
        figures["by_type"] = {
            kind: {"gold": len(made), "correct": sum(made), "recall": sum(made) / len(made)}
            for kind, made in sorted(marks.items(), key=lambda entry: (-len(entry[1]), entry[0]))
        }
    return figures


def is_destroyed(source: Sequence[str], output: Sequence[str]) -> bool:
    """Says whether an output shares less than half its tokens with its source."""
    return LCSseq.normalized_similarity(source, output) < 0.5


def check_whole(
    sources: Sequence[Sequence[str]], outputs: Sequence[Sequence[str]], warn: Callable[[str], None]
) -> None:
    """Warns if many outputs are destroyed.

    MaxMatch counts a long wrong stretch as one edit, and finds right edits in its rubble.
    """
    both = zip(sources, outputs, strict=True)
    destroyed = sum(is_destroyed(old, new) for old, new in both)
    if destroyed > _MAX_DESTROYED * len(sources):
        warn(
            f"{destroyed:,} of {len(sources):,} outputs keep less than half of their source. This "
            "score comes from destroyed sentences, and says little about corrections."
        )


def false_alarms(items: Sequence[m2.Annotated], outputs: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Counts the sentences that no annotator changed, and gives the share that the system did."""
    edited = [
        tuple(output) != item.tokens
        for item, output in zip(items, outputs, strict=True)
        if not any(item.annotators)
    ]
    share = sum(edited) / len(edited) if edited else None
    return {"correct_sentences": len(edited), "correct_sentences_edited": share}


def score_gleu(
    source: files.PathLike,
    references: Sequence[files.PathLike],
    hypothesis: System,
    intervals: bool = False,
    warn: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Returns `gleu`, and as a baseline `unchanged`: that of the source. Lines must correspond."""
    lines, name = m2.read_sentences(source), files.display_name(source)
    others = [(m2.read_sentences(p), files.display_name(p)) for p in references]
    # A source line is blank either in an aligned file, or by the way in which the file was saved.
    aligned = all(len(other) == len(lines) for other, _ in others)
    kept = [n for n, tokens in enumerate(lines) if tokens or aligned]
    sources, places = [lines[n] for n in kept], [f"{name}:{n + 1}" for n in kept]
    if not any(sources):
        raise InputError(f"{name}: holds no sentences")
    wanted = [m2.lined_up(*other, name, places) for other in others]
    outputs = _outputs(hypothesis, sources, name, places)
    check_whole(sources, outputs, warn)
    # A line that is blank everywhere must not shift the draws of references.
    rows = [row for row in zip(sources, outputs, *wanted, strict=True) if any(row)]
    sources, outputs, *wanted = map(list, zip(*rows, strict=True))
    counts, unchanged = (
        gleu.gleu_counts(sources, found, list(zip(*wanted, strict=True)))
        for found in (outputs, sources)
    )
    figures: dict[str, Any] = {
        "gleu": gleu.gleu(counts.sum(axis=0)),
        "unchanged": gleu.gleu(unchanged.sum(axis=0)),
    }
    if intervals:
        figures["intervals"] = bootstrap.intervals(counts, lambda sums: {"gleu": gleu.gleu(sums)})
    return figures


def _outputs(
    system: System, sources: Sequence[Sequence[str]], other: str, places: list[str]
) -> list[list[str]]:
    if callable(system):
        return system(sources)
    return m2.lined_up(m2.read_sentences(system), files.display_name(system), other, places)
