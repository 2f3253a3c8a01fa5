"""Puts the errors that learners and hurried writers make into correct sentences."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tt_keras.frontends.english.inflection import inflect

_PREPOSITIONS = "of in to for on with at from by about into as".split()
_CONFUSED = [
    group.split("/")
    for group in """their/there your/you then/than to/too affect/effect lose/loose weather/whether
    quite/quiet accept/except advice/advise live/life/leave who/which/that/what much/many few/little
    this/these that/those other/another/others some/any its/it their/its/his he/she it/they them/it
    say/tell make/do make/take lend/borrow good/well since/for were/where thing/think of/off
    choose/chose principal/principle peace/piece here/hear""".split()
]
_AGREEMENT = {"is": "are", "are": "is", "was": "were", "were": "was", "am": "is", "'s": "'re"}
_VERB_FORMS = {
    "VB": ["+THIRD", "+PAST", "+GERUND"],
    "VBG": ["+BASE", "+BASE", "+PARTICIPLE"],
    "VBN": ["+BASE", "+BASE", "+PAST", "+GERUND"],
    "VBD": ["+BASE", "+PARTICIPLE"],
}
# The chances of 0, 1, 2, ... errors in a sentence.
_ERROR_COUNTS = (0.25, 0.35, 0.23, 0.12, 0.05)


class _Place(NamedTuple):
    word: str
    tag: str
    previous_tag: str


# It returns what takes a word's place, or None if it has nothing to do there.
_Rule = Callable[[_Place, random.Random], list[str] | None]


def _article(at: _Place, rng: random.Random) -> list[str] | None:
    if (word := at.word.lower()) in ("a", "an", "the"):
        other = rng.choice({"a": ["the", "the", "an"], "an": ["the", "a"], "the": ["a"]}[word])
        return [] if rng.random() < 0.75 else [other]
    return None


def _extra_article(at: _Place, rng: random.Random) -> list[str] | None:
    starts_phrase = at.previous_tag in ("", "IN", "TO", "CC", ",") or at.previous_tag[:2] == "VB"
    if starts_phrase and at.tag in ("NN", "NNS", "JJ", "NNP"):
        word = at.word if at.tag == "NNP" else inflect("+LOWER", at.word)
        return ["the" if rng.random() < 0.8 else "a", word]
    return None


def _preposition(at: _Place, rng: random.Random) -> list[str] | None:
    if at.tag in ("IN", "TO") and at.word.lower() in _PREPOSITIONS:
        return [] if rng.random() < 0.35 else [rng.choice(_PREPOSITIONS[:10])]
    return None


def _extra_preposition(at: _Place, rng: random.Random) -> list[str] | None:
    if at.previous_tag[:2] in ("VB", "MD") and at.tag in ("DT", "PRP", "PRP$", "VB", "NN"):
        return ["to" if at.tag == "VB" else rng.choice(_PREPOSITIONS[:10]), at.word]
    return None


def _number(at: _Place, rng: random.Random) -> list[str] | None:
    # A missing plural is the commoner error.
    if at.tag == "NNS" or (at.tag == "NN" and rng.random() < 0.3):
        return [inflect("+SINGULAR" if at.tag == "NNS" else "+PLURAL", at.word)]
    return None


def _verb_form(at: _Place, rng: random.Random) -> list[str] | None:
    if at.word in ("is", "are", "be") and rng.random() < 0.5:
        return []
    return [inflect(rng.choice(_VERB_FORMS[at.tag]), at.word)] if at.tag in _VERB_FORMS else None


def _agreement(at: _Place, rng: random.Random) -> list[str] | None:
    if at.word in _AGREEMENT and at.tag.startswith("VB"):
        return [_AGREEMENT[at.word]]
    label = {"VBZ": "+BASE", "VBP": "+THIRD"}.get(at.tag)
    return [inflect(label, at.word)] if label else None


def _confusable(at: _Place, rng: random.Random) -> list[str] | None:
    if at.tag == "POS":
        return []
    others = [
        w for group in _CONFUSED if at.word.lower() in group for w in group if w != at.word.lower()
    ]
    return [rng.choice(others)] if others else None


def _spelling(at: _Place, rng: random.Random) -> list[str] | None:
    word = at.word
    if len(word) < 5 or not (word.isalpha() and word.islower()):
        return None
    n = rng.randrange(1, len(word) - 1)
    vowel = rng.choice("aeiou") if word[n] in "aeiou" else ""
    middles = word[n + 1], word[n] * 2 + word[n + 1], word[n + 1] + word[n], vowel + word[n + 1]
    return [word[:n] + rng.choice(middles) + word[n + 2 :]]


def _case(at: _Place, rng: random.Random) -> list[str] | None:
    if at.word[:1].isupper() and at.word[1:] == at.word[1:].lower():
        return [inflect("+LOWER", at.word)]
    return [inflect("+UPPER", at.word)] if at.tag == "NN" and rng.random() < 0.1 else None


def _punctuation(at: _Place, rng: random.Random) -> list[str] | None:
    if at.word == ",":
        return []
    starts_clause = at.word in ("that", "because", "and", "if") or at.tag in ("VBZ", "MD")
    return (
        [",", at.word]
        if starts_clause and at.previous_tag[:1].isalpha() and rng.random() < 0.2
        else None
    )


# Each kind of error, and its weight.
RULES: dict[str, tuple[_Rule, float]] = {
    "article": (_article, 14),
    "extra article": (_extra_article, 8),
    "preposition": (_preposition, 11),
    "extra preposition": (_extra_preposition, 3),
    "number": (_number, 15),
    "verb form": (_verb_form, 12),
    "agreement": (_agreement, 12),
    "confusable": (_confusable, 6),
    "spelling": (_spelling, 7),
    "case": (_case, 3),
    "punctuation": (_punctuation, 9),
}


def corrupt(
    words: Sequence[str],
    tags: Sequence[str],
    rng: random.Random,
    kinds: Sequence[str] = tuple(RULES),
) -> list[str]:
    """Returns a sentence with up to four errors of these kinds. A quarter get none."""
    places = list(map(_Place, words, tags, ["", *tags]))
    changed: dict[int, list[str]] = {}
    (wanted,) = rng.choices(range(len(_ERROR_COUNTS)), _ERROR_COUNTS)
    # A short sentence has room for fewer.
    wanted = min(wanted, 1 + len(words) // 6)
    for kind in rng.choices(kinds, [RULES[kind][1] for kind in kinds], k=3 * wanted):
        if len(changed) == wanted:
            break
        for number in rng.sample(range(len(words)), len(words)):
            found = None if number in changed else RULES[kind][0](places[number], rng)
            if found is not None and found != [words[number]]:
                changed[number] = found
                break
    result = [new for n, word in enumerate(words) for new in changed.get(n, [word])] or list(words)
    # Only an error of case may leave a sentence without its capital.
    if words[0][:1].isupper() and changed.get(0) != [inflect("+LOWER", words[0])]:
        result[0] = inflect("+UPPER", result[0])
    return result
