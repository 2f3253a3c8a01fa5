"""The candidates that come from a sentence's own words, without a model."""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence

from tt_keras.checkers.english import closed_classes as closed
from tt_keras.checkers.english import lexicon, usage
from tt_keras.checkers.english.rules import Change
from tt_keras.frontends.english.tokens import OPAQUE

# In logarithms of counts: a pair of words is unusual below the first, and an edit that only the
# pairs speak for must gain the second.
UNUSUAL, _MIN_GAIN = 1.7, 2.5
_OFTEN_MISSING = "the a an to of is be are".split()
_SOMETIMES_MISSING = _OFTEN_MISSING + "it that as in on for with and can been you by at".split()
_PART = re.compile(r"(?<![^-/])[A-Za-z][a-z]+(?![^-/])|[A-Z][a-z]{3,}")
_PHRASAL = re.compile("([a-z]{3,})(up|out|in|back|down|over)")
# A comma may be missing after an opening of at most so many words.
_OPENING = 3
_BEST_FITS = 2


def pair_counts(lower: Sequence[str], start: int, end: int, new: Sequence[str]) -> list[float]:
    """Returns `log_pair` along some words in lower case, put between a sentence's others."""
    run = [lower[start - 1] if start else "", *new, lower[end] if end < len(lower) else ""]
    return list(itertools.starmap(usage.load().log_pair, itertools.pairwise(run)))


def of_words(words: Sequence[str]) -> Iterator[Change]:
    """Yields what is worth a look in any sentence."""
    lower = [word.lower() for word in words]
    for place, word in enumerate(words):
        if word == OPAQUE or not word[0].isalpha():
            continue
        yield from _respellings(word, place)
        for end, meant in (*_mix_ups(lower, place), *_compounds(lower, place)):
            yield place, end, _cased(word, meant)
        name = usage.load().names.get(lower[place], word)
        if name != word and not word.isupper():
            yield place, place + 1, (name,)
        starts_small = lower[place] in closed.SMALL_WORDS and word[0].islower() and not place
        if starts_small or word == "i" or re.fullmatch("[A-Z]{2}[a-z]{3,}", word):
            yield place, place + 1, (word.capitalize(),)
        if _ends_an_opening(lower, place):
            yield place, place, (",",)


def for_a_word(words: Sequence[str], place: int) -> Iterator[Change]:
    """Yields more candidates for a word that the search would edit."""
    lower = [word.lower() for word in words]
    if not (words[place].isalpha() and lexicon.is_word(written := lower[place])):
        return
    others = [*lexicon.look_alikes(written), *_best_fits(lower, place, 1, lexicon.forms(written))]
    if written in closed.SMALL_WORDS:
        if place > 0:
            others.append("")
        others += _best_fits(lower, place, 1, _SOMETIMES_MISSING)
    yield from ((place, place + 1, _cased(words[place], meant)) for meant in others)


def sound_alikes(words: Sequence[str], place: int) -> list[Change]:
    """Returns the changes of a word into those that sound like it."""
    others = closed.SOUNDS_LIKE.get(words[place].lower(), ())
    return [(place, place + 1, _cased(words[place], meant)) for meant in others]


def for_a_gap(words: Sequence[str], place: int) -> Iterator[Change]:
    """Yields the small words that may be missing before a word."""
    fitting = _best_fits([word.lower() for word in words], place, 0, _SOMETIMES_MISSING)
    yield from ((place, place, (missing,)) for missing in fitting if place)


def _best_fits(lower: Sequence[str], place: int, length: int, words: Iterable[str]) -> list[str]:
    """Returns the words that go best between their neighbours, if they replace so many."""
    pairs = {x: pair_counts(lower, place, place + length, [x]) for x in words}
    fits = {x: sum(own) - lexicon.log_frequency(x) for x, own in pairs.items() if max(own)}
    return sorted(fits, key=lambda word: -fits[word])[:_BEST_FITS]


def _ends_an_opening(lower: Sequence[str], place: int) -> bool:
    """Says whether the words before a place mostly take a comma, as `for example` does."""
    if not 0 < place <= _OPENING or lower[-1] != "." or "," in lower[:_OPENING]:
        return False
    comma, plain = (pair_counts(lower, place, place, new)[0] for new in ([","], []))
    last = lower[place - 1]
    return comma > plain + UNUSUAL and last.isalpha() and last not in closed.SMALL_WORDS


def _compounds(lower: Sequence[str], place: int) -> Iterator[tuple[int, str]]:
    """Yields the end of some words, and how they are commonly closed up, hyphenated or parted."""
    found, word = usage.load(), lower[place]
    if len(parts := word.split("-")) == 2:
        own = found.counts.get(word, 0)
        if found.counts.get("".join(parts), 0) > 3 * own:
            yield place + 1, "".join(parts)
        if found.log_pair(*parts) > math.log1p(own) + UNUSUAL:
            yield place + 1, " ".join(parts)
    elif (match := _PHRASAL.fullmatch(word)) and found.log_pair(*match.groups()) > UNUSUAL:
        yield place + 1, " ".join(match.groups())
    for joint in ("", "-") if len(pair := lower[place : place + 2]) == 2 else ():
        if math.log1p(found.counts.get(joint.join(pair), 0)) > max(UNUSUAL, found.log_pair(*pair)):
            yield place + 2, joint.join(pair)


def _respellings(word: str, place: int) -> Iterator[Change]:
    """A word with hyphens or inner capitals is respelled part by part."""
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
        is_unusual = min(old) < UNUSUAL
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
        return [*habits, joined] if joined.isalpha() and lexicon.is_word(joined) else habits
    if not (written.isalpha() and lexicon.is_word(written)):
        return habits
    slips = lexicon.neighbours(written) if len(written) > 1 else []
    deletion = [""] if written in closed.SMALL_WORDS else []
    return [*habits, *lexicon.forms(written), *slips, *deletion]


def _cased(model: str, meant: str) -> tuple[str, ...]:
    if model.isupper() and len(model) > 1:
        return tuple(meant.upper().split())
    return tuple((meant[:1].upper() + meant[1:] if model[0].isupper() else meant).split())
