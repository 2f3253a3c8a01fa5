"""Puts errors of every kind that we can make into a sentence, as a fluent writer or a learner."""

import random

from tt_keras.checkers.english.corpora import noise, slips, technical_noise
from tt_keras.checkers.english.corpora.habits import Error, Habits, Words
from tt_keras.frontends.english import rewriting

# The weights of 0, 1, 2 and 3 errors.
_FLUENT, _ADDED_TO_A_LEARNERS = (22, 41, 25, 12), (60, 32, 8, 0)
_SOURCES = {"habits": 42, "rules": 24, "technical": 19, "slips": 15}


def corrupt(
    words: Words, tags: Words, rng: random.Random, habits: Habits, is_learner: bool
) -> list[str]:
    """Returns a sentence with errors, or now and then with none."""
    errors: list[Error] = []
    if is_learner:
        errors += rewriting.changes(words, noise.corrupt(words, tags, rng))
        if not errors:
            return list(words)
    (count,) = rng.choices(range(4), _ADDED_TO_A_LEARNERS if is_learner else _FLUENT)
    for source in rng.choices(list(_SOURCES), list(_SOURCES.values()), k=count):
        for new in _errors(source, words, tags, rng, habits):
            if all(new[1] < start or end < new[0] for start, end, _ in errors):
                errors.append(new)
    found = rewriting.applied(words, errors) or list(words)
    if words[0][:1].isupper() and found[0].lower() != words[0].lower():
        found[0] = found[0][:1].upper() + found[0][1:]
    return found


def _errors(
    source: str, words: Words, tags: Words, rng: random.Random, habits: Habits
) -> list[Error]:
    if source == "habits" and (fitting := habits.errors(words)):
        return rng.choices(*zip(*fitting, strict=True))
    if source == "technical" and (found := technical_noise.error(words, tags, rng)):
        return [found]
    if source == "slips":
        return list(rewriting.changes(words, slips.corrupt(words, tags, rng)))
    return list(rewriting.changes(words, noise.with_errors(words, tags, rng, list(noise.RULES), 1)))
