"""Puts slips of the hand into correct sentences: a look-alike, or a small word lost or left over.

They follow no habit, so each is rare, but together they are a large share of writers' errors.
"""

import random
from collections.abc import Sequence

from tt_keras.checkers.english import closed_classes as closed
from tt_keras.checkers.english import lexicon

_CLEAN_SHARE = 0.15
# A word that is left over from an earlier wording often stands again within so many words.
_REACH = 3
# Without one of these, a sentence is mostly still right.
_OPTIONAL = closed.ARTICLES | closed.NEGATIONS | set("also then so will can 's 'll".split())
_LEFT_OVER = "the a to is it of be that in and for are you as with on we if this by will".split()

_Error = tuple[int, int, list[str]]


def corrupt(words: Sequence[str], tags: Sequence[str], rng: random.Random) -> list[str]:
    """Returns a sentence with one slip, or now and then with none."""
    (kind,) = rng.choices([_look_alike, _small_look_alike, _lost, _left_over], [8, 4, 4, 4])
    if rng.random() < _CLEAN_SHARE or not (errors := kind(words, rng)):
        return list(words)
    start, end, written = rng.choice(errors)
    return [*words[:start], *written, *words[end:]]


def _look_alike(words: Sequence[str], rng: random.Random, small: bool = False) -> list[_Error]:
    places = [n for n, x in enumerate(words) if (x.lower() in closed.SMALL_WORDS) == small]
    for place in rng.sample(places, len(places)):
        word = words[place]
        if word[1:].islower() and (others := lexicon.look_alikes(word.lower())):
            (other,) = rng.choices(others, [1 / rank for rank in range(2, len(others) + 2)])
            return [(place, place + 1, [other if word.islower() else other.capitalize()])]
    return []


def _small_look_alike(words: Sequence[str], rng: random.Random) -> list[_Error]:
    return _look_alike(words, rng, small=True)


def _lost(words: Sequence[str], _: random.Random) -> list[_Error]:
    needed = closed.SMALL_WORDS - _OPTIONAL
    return [(n, n + 1, []) for n, word in enumerate(words) if n and word in needed]


def _left_over(words: Sequence[str], rng: random.Random) -> list[_Error]:
    errors: list[_Error] = []
    for place in range(1, len(words)):
        near = words[max(0, place - _REACH) : place + _REACH]
        own = [word for word in near if word.isalpha() and word in closed.SMALL_WORDS]
        if own and words[place][0].isalpha() and words[place] != "n't":
            errors.append((place, place, [rng.choice(rng.choice([own, _LEFT_OVER]))]))
    return errors
