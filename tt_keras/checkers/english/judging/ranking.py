"""Scores the candidates of some documents' sentences, and chooses among them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tt_keras.checkers.english.judging.candidate_set import CandidateSet, informed_rows
from tt_keras.checkers.english.judging.judge import Judge
from tt_keras.checkers.english.rules import Change
from tt_keras.checkers.interface import Cache

# The language model is asked about so many of a sentence's candidates, from this probability on.
MAX_ASKED, MIN_ASKED = 8, 0.03
# A sentence is in doubt only if one of them is this likely.
MIN_DOUBT = 0.07
# Among many errors, it is asked about some less likely ones too. The second network has seen none
# below those, and would trust the language model too much there.
MAX_ASKING_SHIFT = 1.0
# It is not asked if the first network is this sure, and there is no other candidate.
_SURE = 0.97
_MAX_ALTERNATIVES, _MIN_ALTERNATIVE = 3, 0.02

# What the errors around a sentence add to the log-odds of each rule's candidates.
Shifts = Mapping[str, float]


class ScoredEdit(NamedTuple):
    """A change, and what the judge makes of it.

    Attributes:
        change: The change.
        rule: Its rule's id.
        confidence: The probability that it is right.
        alternatives: Its rivals for the same place.
        confidence_alone: The same probability, if the errors around its sentence do not count.
    """

    change: Change
    rule: str
    confidence: float
    alternatives: Sequence["ScoredEdit"] = ()
    confidence_alone: float = 1.0


def worth_asking(probabilities: np.ndarray) -> list[int]:
    """Returns the candidates that the first network does not dismiss."""
    if probabilities.max(initial=0) < MIN_DOUBT:
        return []
    likeliest = np.argsort(-probabilities, kind="stable")[:MAX_ASKED]
    return [number for number in likeliest.tolist() if probabilities[number] >= MIN_ASKED]


def scored(
    sentences: Sequence[CandidateSet],
    shifts: Sequence[Shifts],
    judge: Judge,
    model: str,
    cache: Cache | None,
) -> list[list[ScoredEdit]]:
    """Lists each sentence's candidates that have a chance, likeliest first.

    Args:
        sentences: Their candidates.
        shifts: Their `priors.shifts`.
        judge: The judge.
        model: A language model's name, or nothing.
        cache: Where its scores are kept.
    """
    plain = [judge.plain(x.rows) if x.changes else np.zeros(0) for x in sentences]
    added = [
        np.array([own[sentence.kinds[change]] for change in sentence.changes])
        for sentence, own in zip(sentences, shifts, strict=True)
    ]
    # All of a sentence's candidates move together here, so that they keep their order.
    listed = [
        worth_asking(sigmoid(logits + min(own.max(initial=0), MAX_ASKING_SHIFT)))
        for logits, own in zip(plain, added, strict=True)
    ]
    open_ = [n for n, own in enumerate(listed) if model and _is_open(plain[n][own])]
    rows = informed_rows([(sentences[n], listed[n]) for n in open_], model, cache)
    informed = {n: judge.informed(own) for n, own in zip(open_, rows, strict=True)}
    found = []
    for n, (candidates, logits, numbers) in enumerate(zip(sentences, plain, listed, strict=True)):
        final = logits[numbers] + informed.get(n, 0.0)
        shifted = _normalized(candidates, numbers, final + added[n][numbers])
        # By itself, the sentence lists only the first few, and may never reach the language model.
        own = worth_asking(sigmoid(logits))
        alone = _normalized(
            candidates, own, final[: len(own)] if _is_open(logits[own]) else logits[own]
        )
        edits = []
        for change, confidence in shifted.items():
            least = alone.get(change, 0.0)
            rule = candidates.kinds[change]
            edits.append(ScoredEdit(change, rule, max(confidence, least), (), least))
        found.append(sorted(edits, key=lambda edit: -edit.confidence))
    return found


def _is_open(logits: np.ndarray) -> bool:
    return bool((sigmoid(logits) < _SURE).any())


def _normalized(
    candidates: CandidateSet, numbers: Sequence[int], logits: np.ndarray
) -> dict[Change, float]:
    """At most one candidate for a place is right, so those for one place share their odds."""
    odds = {
        candidates.changes[n]: p / (1 - p) for n, p in zip(numbers, sigmoid(logits), strict=True)
    }
    return {
        change: float(own / (1 + sum(its for x, its in odds.items() if x[:2] == change[:2])))
        for change, own in odds.items()
    }


def chosen(
    candidates: CandidateSet, edits: Sequence[ScoredEdit], threshold: float
) -> list[ScoredEdit]:
    """Returns the likeliest edits that reach a threshold, and that go together.

    Where a verb and its subject could each be changed, the verb is, since that keeps the meaning.
    """
    made: list[ScoredEdit] = []
    likely = [edit for edit in edits if edit.confidence >= threshold]
    verbs = {edit.change[0] for edit in likely if edit.rule in ("agreement", "verb-form")}
    for edit in (x for x in likely if not (x.rule == "noun-number" and x.change[1] in verbs)):
        if all(candidates.go_together(edit.change, other.change) for other in made):
            rivals = (x for x in edits if x.change[:2] == edit.change[:2] and x != edit)
            others = [x for x in rivals if x.confidence >= _MIN_ALTERNATIVE][:_MAX_ALTERNATIVES]
            made.append(edit._replace(alternatives=others))
    return made


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Turns log-odds into probabilities, none of which is quite 1."""
    return np.asarray(1 / (1 + np.exp(-np.clip(logits.astype(float), -12, 9))))
