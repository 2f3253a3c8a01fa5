"""Puts fluent writers' errors into correct sentences, as the histories of documents show them.

Such a sentence seldom has more than one, and it is mostly a small word too many or too few, or an
ending. Words that are none are left to the speller, and so are not made here.
"""

import collections
import functools
import random
from collections.abc import Sequence

from tt_keras.checkers.english import usage
from tt_keras.checkers.english.closed_classes import MARKS, SMALL_WORDS
from tt_keras.checkers.english.corpora import noise
from tt_keras.frontends.english import spelling

_CLEAN_SHARE, _HABIT_SHARE = 0.25, 0.55
# The kinds of `noise` that fluent writers make too. One that is listed twice is twice as likely.
_KINDS = ("agreement", "number", "verb form", "confusable", *["a or an"] * 2, "word class")
# Writers differ on commas, so a commit that moves one says little.
_MARK_WEIGHT = 0.15

_Error = tuple[int, int, list[str]]


def corrupt(words: Sequence[str], tags: Sequence[str], rng: random.Random) -> list[str]:
    """Returns a sentence with one error, or for a quarter of the calls with none."""
    if rng.random() < _CLEAN_SHARE:
        return list(words)
    if rng.random() >= _HABIT_SHARE or not (errors := _errors(words, rng)):
        return noise.with_errors(words, tags, rng, _KINDS, 1)
    ((start, end, written),) = rng.choices(*zip(*errors, strict=True))
    found = [*words[:start], *written, *words[end:]] or list(words)
    if words[0][:1].isupper():
        found[0] = found[0][:1].upper() + found[0][1:]
    return found


def _errors(words: Sequence[str], rng: random.Random) -> list[tuple[_Error, float]]:
    """Lists the habits that fit, each with its chance at that place."""
    lower, counts, errors = [word.lower() for word in words], usage.load().counts, []
    for start in range(len(words)):
        for end in range(start + 1, min(start + 2, len(words)) + 1):
            # A rare word would otherwise be certain to go wrong.
            seen = min(counts.get(word, 0) for word in lower[start:end]) + 3000
            fitting = _by_meaning().get(" ".join(lower[start:end]), {})
            errors += [((start, end, x.split()), count / seen) for x, count in fitting.items()]
    # A word too many is a doubled one, or a second thought beside another small word.
    extra = _by_meaning().get("", {})
    small = [place for place, word in enumerate(lower) if place and word in SMALL_WORDS]
    share = sum(extra.values()) / sum(counts.get(word, 0) for word in SMALL_WORDS)
    for place in small:
        (other,) = rng.choices(list(extra), list(extra.values()))
        at = place + rng.randrange(2)
        errors.append(((at, at, rng.choice([words[place], other, other]).split()), share))
    return errors


@functools.cache
def _by_meaning() -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = collections.defaultdict(dict)
    for written, meanings in usage.load().habits.items():
        if all(x in SMALL_WORDS | MARKS or spelling.is_known(x) for x in written.split()):
            for meant, count in meanings.items():
                has_mark = MARKS.intersection([*written.split(), *meant.split()])
                found[meant][written] = count * (_MARK_WEIGHT if has_mark else 1)
    return dict(found)
