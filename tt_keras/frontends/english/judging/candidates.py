"""The edits that a sentence might need: the search's, and those that its words suggest."""

import collections
import functools
import itertools
import re
from collections.abc import Iterator, Sequence

from tt_keras.frontends.english import closed_classes as closed
from tt_keras.frontends.english import lexicon, usage, voting
from tt_keras.frontends.english.rewriting import applied
from tt_keras.frontends.english.rules import Change
from tt_keras.frontends.english.tokens import OPAQUE
from tt_keras.trees.results import Hypothesis

# In logarithms of counts: a pair of words is unusual below the first, and an edit that only the
# pairs speak for must gain the second.
_UNUSUAL, _MIN_GAIN = 1.7, 2.5
_OFTEN_MISSING = "the a an to of is be are".split()
_PART = re.compile(r"(?<![^-/])[A-Za-z][a-z]+(?![^-/])")
_MAX_WORDS = 3

Ballots = list[tuple[set[Change], float]]


def ballots_of(words: Sequence[str], listed: Sequence[Hypothesis]) -> Ballots:
    """Returns the changes of each tree that the search has listed, and its share."""
    ballots = voting.ballots_of(words, [(found.tree, found.score) for found in listed])
    return [(_with_capital(words, _whole(words, own)), share) for own, share in ballots]


def _whole(words: Sequence[str], changes: set[Change]) -> set[Change]:
    """Joins the changes to the two parts of a contraction, as from `Its` to `It 's`."""
    found: list[Change] = []
    for start, end, new in sorted(changes):
        is_clitic = any(x.startswith(("'", "n't")) for x in (*words[start:end][:1], *new[:1]))
        if found and found[-1][1] == start and is_clitic:
            start, _, earlier = found.pop()
            new = earlier + new
        found.append((start, end, new))
    return set(found)


def _with_capital(words: Sequence[str], changes: set[Change]) -> set[Change]:
    """Joins a change at the start with the capital that it moves, since neither stands alone."""
    first, second, *_ = [*sorted(changes), None, None]
    if not (first and second and first[0] == 0 and first[1] == second[0]):
        return changes
    if " ".join(words[second[0] : second[1]]).lower() != " ".join(second[2]).lower():
        return changes
    return changes - {first, second} | {(0, second[1], first[2] + second[2])}


def gather(words: Sequence[str], ballots: Ballots) -> dict[Change, float]:
    """Maps each candidate to its share of the search's list, which is 0 if that lacks it."""
    shares = dict.fromkeys(_suggested(words), 0.0)
    for changes, share in ballots:
        for change in sorted(changes):
            shares[change] = shares.get(change, 0.0) + share
    distinct: dict[tuple[str, ...], Change] = {}
    found = collections.defaultdict[Change, float](float)
    for change, share in shares.items():
        if max(change[1] - change[0], len(change[2])) <= _MAX_WORDS:
            found[distinct.setdefault(tuple(applied(words, [change])), change)] += share
    found.pop(distinct.get(tuple(words), (0, 0, ())), None)
    return dict(found)


def pair_counts(lower: Sequence[str], start: int, end: int, new: Sequence[str]) -> list[float]:
    """Returns `log_pair` along some words in lower case, put between a sentence's others."""
    run = [lower[start - 1] if start else "", *new, lower[end] if end < len(lower) else ""]
    return list(itertools.starmap(usage.load().log_pair, itertools.pairwise(run)))


def _suggested(words: Sequence[str]) -> Iterator[Change]:
    lower = [word.lower() for word in words]
    for place, word in enumerate(words):
        if word == OPAQUE or not word[0].isalpha():
            continue
        yield from _respellings(word, place)
        for end, meant in _mix_ups(lower, place):
            yield place, end, _cased(word, meant)
        name = usage.load().names.get(lower[place], word)
        if name != word and not word.isupper():
            yield place, place + 1, (name,)
        if (lower[place] in closed.SMALL_WORDS and word[0].islower() and not place) or word == "i":
            yield place, place + 1, (word.capitalize(),)


def _respellings(word: str, place: int) -> Iterator[Change]:
    """A word with hyphens is respelled part by part."""
    for part in _PART.finditer(word):
        if len(part[0]) > 2 and not lexicon.is_word(written := part[0].lower()):
            for meant in lexicon.meanings(written):
                name = usage.load().names.get(meant, "") if part[0][0].isupper() else ""
                new = word[: part.start()] + (name or " ".join(_cased(part[0], meant)))
                yield place, place + 1, tuple((new + word[part.end() :]).split())


def _mix_ups(lower: Sequence[str], place: int) -> Iterator[tuple[int, str]]:
    """Yields the end of some real words that start at a place, and what they may stand for."""
    word, following = lower[place], "".join(lower[place + 1 : place + 2])
    for length in (1, 2):
        if place and lower[place : place + length] == lower[place - length : place]:
            yield place + length, ""
    if word in ("a", "an") and following[:1].isalnum():
        is_expected = (following[0] in "aeiou") == (word == "an")
        if not is_expected or following[0] in "hu8" or following.startswith(("eu", "one")):
            yield place + 1, "a" if word == "an" else "an"
    for end in range(place + 1, min(place + 2, len(lower)) + 1):
        written = " ".join(lower[place:end])
        old = pair_counts(lower, place, end, lower[place:end])
        is_unusual = min(old) < _UNUSUAL
        weak = _weak_reasons(written) if is_unusual else ()
        for meant in dict.fromkeys([*closed.SOUNDS_LIKE.get(written, ()), *weak]):
            new = pair_counts(lower, place, end, meant.split())
            gain = min(new) - min(old) + (new[0] + new[-1] - old[0] - old[-1]) / 2
            # A small word has a strong pair with most words, so its pairs must speak up.
            is_alike = meant in closed.SOUNDS_LIKE.get(written, ())
            least = _MIN_GAIN if not is_alike else 0 if word in closed.PREPOSITIONS else -1.5
            if gain > least and (meant or place):
                yield end, meant
    if place and lower[place - 1] != OPAQUE and not usage.load().log_pair(lower[place - 1], word):
        for missing in _OFTEN_MISSING:
            if min(pair_counts(lower, place, place, [missing])) > _MIN_GAIN:
                yield place, missing


@functools.lru_cache(maxsize=100_000)
def _weak_reasons(written: str) -> list[str]:
    """Lists what else some words may stand for, if their neighbours agree."""
    habits = [x for x, count in usage.load().habits.get(written, {}).items() if count > 1]
    if " " in written:
        joined = written.replace(" ", "")
        return habits + [joined] * (joined.isalpha() and lexicon.is_word(joined))
    if not (written.isalpha() and lexicon.is_word(written)):
        return habits
    slips = lexicon.neighbours(written) if len(written) > 1 else []
    return [*habits, *lexicon.forms(written), *slips, *[""] * (written in closed.SMALL_WORDS)]


def _cased(model: str, meant: str) -> tuple[str, ...]:
    if model.isupper() and len(model) > 1:
        return tuple(meant.upper().split())
    return tuple((meant[:1].upper() + meant[1:] if model[0].isupper() else meant).split())
