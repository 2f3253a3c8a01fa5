"""Describes a candidate in numbers, for the judge."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA, Indel

from tt_keras.checkers.english import closed_classes as closed
from tt_keras.checkers.english import lexicon, respelling, rules, usage
from tt_keras.checkers.english.judging.candidates import EditMarginals
from tt_keras.checkers.english.judging.lexical import pair_counts
from tt_keras.checkers.english.rules import Change
from tt_keras.frontends.english import spelling
from tt_keras.frontends.english.tokens import OPAQUE

_QUOTES = frozenset("\"'")
_MODALS = frozenset("will would can could shall should may might must".split())


def plain(
    words: Sequence[str],
    shares: Mapping[Change, float],
    kinds: Mapping[Change, str],
    edit_probability: float,
    marginals: EditMarginals,
) -> np.ndarray:
    """Returns a row for each of `kinds`, from what needs no language model.

    Args:
        words: The sentence.
        shares: Each candidate's share of the search's list.
        kinds: The candidates to describe, each with its rule.
        edit_probability: The model's probability of editing the sentence at all.
        marginals: Where it would edit it.
    """
    lower = [word.lower() for word in words]
    unknown = sum(word.isalpha() and not lexicon.is_word(word) for word in lower)
    sentence = [
        _logit(edit_probability),
        math.log(len(words)),
        words[-1] in (".", "?", "!"),
        words[0][0].islower(),
        words.count(OPAQUE) / len(words),
        unknown / len(words),
        sum(word[0].isupper() for word in words[1:]) / len(words),
    ]
    cores = {change: rules.core(words, change) for change in kinds}
    ease = {change: _ease(*core) for change, core in cores.items()}
    rows = []
    for change, kind in kinds.items():
        rivals = [x for x in kinds if x[:2] == change[:2] and x != change]
        share, elsewhere = shares[change], (shares[x] for x in shares if x[:2] != change[:2])
        search = [
            share > 0,
            _logit(share),
            share * edit_probability,
            sum(shares[x] for x in rivals),
        ]
        lead = ease[change] - max((ease[x] for x in rivals), default=ease[change] - 6)
        ranks = [max(elsewhere, default=0), ease[change], min(max(lead, -6), 6)]
        own = [*_written(words, change, *cores[change]), *_context(words, lower, change)]
        own += [*(kind == x for x in rules.RULES), *_place(words, change, marginals)]
        rows.append([*sentence, *search, *ranks, *own, *_misspelling(*cores[change])])
    return np.array(rows, np.float32)


def of_scores(changes: Sequence[Change], scores: Sequence[Any]) -> np.ndarray:
    """Returns a row for each of a sentence's candidates, from the language model's `Score`."""
    rows = []
    for change, (gain, old, new) in zip(changes, scores, strict=True):
        near = (
            other[0]
            for (start, end, words), other in zip(changes, scores, strict=True)
            if (start, end, words) != change and start <= change[1] + 1 and change[0] <= end + 1
        )
        lead = gain - max(near, default=gain - 8)
        rows.append([gain, math.tanh(gain / 4), math.tanh(lead / 4), old, new, gain - new + old])
    return np.clip(np.array(rows, np.float32), -25, 25)


def _place(words: Sequence[str], change: Change, marginals: EditMarginals) -> list[float]:
    start, end, new = change
    here = max(marginals.words[start:end], default=marginals.gaps[start])
    around = sum(marginals.words[max(0, start - 1) : end + 1]) + sum(
        marginals.gaps[start : end + 1]
    )
    written, meant = " ".join(words[start:end]), " ".join(new)
    marked = max(marginals.marks[start:end], default=0)
    alikes = lexicon.look_alikes(written.lower()) if marked else []
    return [
        _logit(here),
        _logit(around),
        _logit(marked),
        marked / (1 + alikes.index(meant.lower())) if meant.lower() in alikes else 0,
        bool(re.search("[a-z][A-Z]", written)),
        meant.count("-") - written.count("-"),
        meant == ",",
        meant.lower() in closed.SOUNDS_LIKE.get(written.lower(), ()),
    ]


def _ease(old: Sequence[str], new: Sequence[str]) -> float:
    is_word = len(old) == 1 and 0 < len(new) < 3
    return max(-15.0, lexicon.likelihood(old[0], " ".join(new))) if is_word else -15.0


def _written(
    words: Sequence[str], change: Change, old: Sequence[str], new: Sequence[str]
) -> list[float]:
    found = usage.load()
    written, meant, first = " ".join(old), " ".join(new), "".join(words[change[0] : change[1]][:1])
    habit = found.habits.get(written, {}).get(meant, 0)
    # How often the right form is written, and how often the wrong one stands uncorrected.
    counts = [min((found.counts.get(x, 0) for x in side), default=0) for side in (old, new)]
    parts = written.replace("/", "-").replace(" ", "-").split("-")
    return [
        not old,
        not new,
        len(old) + len(new) > 2,
        math.log1p(habit),
        math.log((habit + 0.1) / ((counts[0] if old else counts[1]) + 2)),
        math.log1p(found.slips.get(usage.slip(written, meant), 0)) if old and new else 0.0,
        min(OSA.distance(written, meant), 4),
        min(len(written), 14),
        written[:1] == meant[:1],
        written.startswith(meant) or written.endswith(meant),
        meant.startswith(written),
        set(written) == set(meant),
        Indel.distance(written, meant) == len(meant) - len(written),
        respelling.without_slip(written) == meant != written,
        min(map(lexicon.log_frequency, parts)),
        min(map(lexicon.log_frequency, meant.replace("-", " ").split()), default=0),
        *map(math.log1p, counts),
        all(map(spelling.is_known, parts)),
        _is_built(written),
        len(parts) > 1,
        first[:1].isupper() and change[0] > 0,
        first.isupper() and len(first) > 1,
        meant in found.names,
        {*old, *new} == {"a", "an"},
        {*old, *new} <= closed.SMALL_WORDS,
        not closed.PRONOUNS.isdisjoint([*old, *new]),
        not _MODALS.isdisjoint([*old, *new]),
        written.endswith("ed") != meant.endswith("ed"),
        "the" in old,
        "the" in new,
    ]


def _misspelling(old: Sequence[str], new: Sequence[str]) -> list[float]:
    """The language model has read common misspellings, and minds them little. These signs do."""
    written, meant = " ".join(old), " ".join(new)
    if not written.isalpha() or lexicon.is_word(written):
        return [0] * 5
    is_by_ear = len(written) > 4 and len(new) == 1 and lexicon.sounds_like(written, meant)
    closed_up = re.sub("[ -]", "", meant)
    return [
        1,
        is_by_ear,
        is_by_ear * lexicon.log_frequency(meant) / 4,
        "'" in meant and written == closed_up.replace("'", ""),
        meant in usage.load().habits.get(written, ()) and written != closed_up,
    ]


def _is_built(word: str) -> bool:
    """Says whether a word may be coined from known ones, as `unmapped` and `keystore` are."""
    prefixes = "un re de pre sub non multi mis over auto inter".split()
    stems = [word.removeprefix(prefix) for prefix in prefixes]
    for ending in "s ed ing able er ly ness ize less".split():
        stems += [stem := word.removesuffix(ending), f"{stem}e"] if word.endswith(ending) else []
    halves = ((word[:place], word[place:]) for place in range(3, len(word) - 2))
    is_compound = any(min(map(lexicon.frequency, pair)) > 3 for pair in halves)
    return is_compound or any(x != word and len(x) > 3 and lexicon.is_word(x) for x in stems)


def _context(words: Sequence[str], lower: Sequence[str], change: Change) -> list[float]:
    start, end, new = change
    before, after = words[start - 1] if start else "", "".join(words[end : end + 1])
    old_pairs = pair_counts(lower, start, end, lower[start:end])
    new_pairs = pair_counts(lower, start, end, [word.lower() for word in new])
    return [
        *(value for pairs in (old_pairs, new_pairs) for value in (pairs[0], pairs[-1], min(pairs))),
        lexicon.log_frequency(before.lower()),
        lexicon.log_frequency(after.lower()),
        start == 0,
        before == OPAQUE,
        after == OPAQUE,
        before[:1].isupper() and start > 1,
        after[:1].isupper(),
        before in _QUOTES or after in _QUOTES,
        not (before[-1:].isalnum() or after[:1].isalnum()),
        start < end and lower.count(lower[start]) > 1,
        bool(new) and new[0].lower() in lower,
    ]


def _logit(probability: float) -> float:
    probability = min(max(probability, 0.003), 0.997)
    return math.log(probability / (1 - probability))
