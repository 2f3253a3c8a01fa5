"""Puts the errors that learners and hurried writers make into correct sentences."""

import random
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tt_keras.frontends.english.inflection import inflect, label_for

# What is written in the place of each preposition, with the likelier ones repeated.
_PREPOSITIONS = {
    right: wrong.split()
    for right, wrong in {
        "of": "for for in in to on about from with",
        "in": "on on on at at of of to for into with during",
        "to": "for for for in in with on at of into",
        "for": "to to to of of in on with during since",
        "on": "in in in in at to of for about with",
        "with": "to to by in of for on",
        "at": "in in in on on to",
        "from": "of of in by to at",
        "by": "with with from in of",
        "about": "of of on for to with",
        "into": "in in to",
        "as": "like for to",
        "than": "that to",
        "among": "between in",
        "during": "in for while",
    }.items()
}
_CONFUSED = [
    group.replace("+", " ").split("/")
    for group in """their/there/they+'re your/you+'re your/you its/it+'s whose/who+'s to/too
    affect/effect affects/effects lose/loose weather/whether quite/quiet accept/except advice/advise
    live/life lives/lifes live/leave who/which which/what that/what much/many few/little fewer/less
    this/these that/those this/it other/another other/others its/it its/their their/his they/it
    them/it their/they say/tell said/told make/do made/did lend/borrow good/well were/where
    thing/think of/off choose/chose principal/principle peace/piece here/hear know/now from/form
    though/thought through/though believe/belief people/peoples a+lot/alot I/me we/us no/not
    because/because+of themselves/themself then/than passed/past breath/breathe
    do+n't/does+n't do+n't/dont does+n't/doesnt did+n't/didnt ca+n't/cant I+'m/im""".split()
]
_CONFUSED_PAIRS = {word.lower() for group in _CONFUSED for word in group if " " in word}
_UNCOUNTABLE = frozenset(
    """advice equipment evidence feedback furniture homework information knowledge luggage money
    music pollution progress research software stuff traffic work""".split()
)
_ARTICLES = {"a": ["the", "the", "an"], "an": ["the", "a", "a"], "the": ["a"]}
# The misspellings that people make again and again. The encoder knows some of them as words.
_SLIPS = [
    slip.split("/")
    for slip in r"""ie/ei ei/ie ([a-z])\1/\1 (?<=[aeiou])([clmprst])(?=[aeiou])/\1\1
    (?<=..)an(?=[ct])/en (?<=..)en(?=[ct])/an (?<=..)[ai](?=ble|te)/e (?<=..)i(?=ble|te)/a
    ar(?=at)/er ely$/ly l$/ll (?<=[nr])e(?=d$|st)/ nm/m""".split()
]
_AGREEMENT = {"is": "are", "are": "is", "was": "were", "were": "was", "am": "is", "'s": "'re"}
_VERB_FORMS = {
    "VB": ["+THIRD", "+PAST", "+GERUND"],
    "VBG": ["+BASE", "+BASE", "+PARTICIPLE"],
    "VBN": ["+BASE", "+BASE", "+PAST", "+GERUND"],
    "VBD": ["+BASE", "+PARTICIPLE"],
}
_CLEAN_SHARE = 0.2
# Any other sentence has one error, and for each word one more with one of these chances.
_ERROR_RATES = (0.0, 0.05, 0.1, 0.15)
MAX_ERRORS = 8


class _Place(NamedTuple):
    word: str
    tag: str
    previous_tag: str
    next_tag: str


# It returns what takes a word's place, or None if it has nothing to do there.
_Rule = Callable[[_Place, random.Random], list[str] | None]


def _article(at: _Place, rng: random.Random) -> list[str] | None:
    if (word := at.word.lower()) in _ARTICLES:
        # A wrong `the` for `a`, or the reverse, seldom shows within one sentence.
        dropped = rng.random() < (0.93 if word == "the" else 0.7)
        return [] if dropped else [rng.choice(_ARTICLES[word])]
    return None


def _a_or_an(at: _Place, rng: random.Random) -> list[str] | None:
    if at.word.lower() == "an":
        return [at.word[0]]
    return ["an"] if at.word == "a" and rng.random() < 0.15 else None


def _extra_article(at: _Place, rng: random.Random) -> list[str] | None:
    starts_phrase = at.previous_tag in ("", "IN", "TO", "CC", ",") or at.previous_tag[:2] == "VB"
    if starts_phrase and at.tag in ("NN", "NNS", "JJ", "NNP"):
        word = at.word if at.tag == "NNP" else inflect("+LOWER", at.word)
        return ["the" if rng.random() < 0.8 else "a", word]
    return None


def _preposition(at: _Place, rng: random.Random) -> list[str] | None:
    if at.tag not in ("IN", "TO") or (word := at.word.lower()) not in _PREPOSITIONS:
        return None
    if at.next_tag == "VB":
        return [] if rng.random() < 0.8 else ["for"]
    dropped = rng.random() < (0.4 if at.previous_tag[:2] == "VB" else 0.15)
    return [] if dropped else [rng.choice(_PREPOSITIONS[word])]


def _extra_preposition(at: _Place, rng: random.Random) -> list[str] | None:
    if at.previous_tag[:2] in ("VB", "MD") and at.tag in ("DT", "PRP", "PRP$", "VB", "NN", "NNS"):
        extra = "to" if at.tag == "VB" else rng.choice("to to about of on with for in".split())
        return [extra, at.word]
    return None


def _number(at: _Place, rng: random.Random) -> list[str] | None:
    if at.word in _UNCOUNTABLE and at.tag == "NN":
        return [at.word + ("es" if at.word.endswith(("s", "ch")) else "s")]
    # A missing plural is the commoner error.
    if at.tag == "NNS" or (at.tag == "NN" and rng.random() < 0.2):
        return [inflect("+SINGULAR" if at.tag == "NNS" else "+PLURAL", at.word)]
    return None


def _verb_form(at: _Place, rng: random.Random) -> list[str] | None:
    return [inflect(rng.choice(_VERB_FORMS[at.tag]), at.word)] if at.tag in _VERB_FORMS else None


def _auxiliary(at: _Place, rng: random.Random) -> list[str] | None:
    if at.word in ("is", "are", "be", "been", "was"):
        return []
    if at.word in ("have", "has") and at.next_tag == "VBN":
        return [rng.choice(["is" if at.word == "has" else "are", "had"])]
    extra = {"VBZ": "is", "VBP": "are", "VBD": "was", "VB": "be"}.get(at.tag)
    if extra and at.word not in _AGREEMENT and rng.random() < 0.4:
        return [extra, inflect(rng.choice(["+BASE", "+BASE", "+PARTICIPLE"]), at.word)]
    return None


def _word_class(at: _Place, rng: random.Random) -> list[str] | None:
    labels = {"JJ": ["+ADVERB", "+NOUN", "+NOUN"], "RB": ["+ADJECTIVE"], "NN": ["+ADJECTIVE"]}
    if at.tag not in labels:
        return None
    wrong = inflect(rng.choice(labels[at.tag]), at.word)
    return [wrong] if label_for(wrong, at.word, is_verb=False) else None


def _redundancy(at: _Place, rng: random.Random) -> list[str] | None:
    if at.tag == "JJR" and at.word.endswith("er"):
        return ["more", at.word]
    if at.tag in ("VBZ", "MD") and at.previous_tag == "NN" and rng.random() < 0.3:
        return ["it", at.word]
    if at.word == "it" and at.next_tag == "VBZ":
        return []
    is_doubled = at.tag in ("DT", "IN", "TO", "CC") and at.word.islower() and rng.random() < 0.05
    return [at.word] * 2 if is_doubled else None


def _agreement(at: _Place, rng: random.Random) -> list[str] | None:
    if at.word in _AGREEMENT and at.tag.startswith("VB"):
        return [_AGREEMENT[at.word]]
    label = {"VBZ": "+BASE", "VBP": "+THIRD"}.get(at.tag)
    return [inflect(label, at.word)] if label else None


def _confusable(at: _Place, rng: random.Random) -> list[str] | None:
    if at.tag == "POS":
        return []
    word = at.word if at.word.split()[0] == "I" else at.word.lower()
    others = [other for group in _CONFUSED if word in group for other in group if other != word]
    return rng.choice(others).split() if others else None


def _spelling(at: _Place, rng: random.Random) -> list[str] | None:
    word = at.word
    if len(word) < 4 or not (word.isalpha() and word.islower()):
        return None
    n = rng.randrange(1, len(word) - 1)
    vowel = rng.choice("aeiou") if word[n] in "aeiou" else ""
    middles = word[n + 1], word[n] * 2 + word[n + 1], word[n + 1] + word[n], vowel + word[n + 1]
    wrong = word[:n] + rng.choice(middles) + word[n + 2 :]
    # No model could learn to undo the others from so few.
    return [wrong] if inflect("+SPELL", wrong) == word else None


def _common_misspelling(at: _Place, rng: random.Random) -> list[str] | None:
    if len(at.word) < 5 or not (at.word.isalpha() and at.word.islower()):
        return None
    pattern, slip = rng.choice(_SLIPS)
    wrong = re.sub(pattern, slip, at.word, count=1)
    return [wrong] if inflect("+SPELL", wrong) == at.word else None


def _case(at: _Place, rng: random.Random) -> list[str] | None:
    if at.tag and at.word[:1].isupper() and at.word[1:] == at.word[1:].lower():
        return [inflect("+LOWER", at.word)] if at.next_tag != "NNP" else None
    return [inflect("+UPPER", at.word)] if at.tag == "NN" and rng.random() < 0.03 else None


def _punctuation(at: _Place, rng: random.Random) -> list[str] | None:
    # Writers differ on a comma before a conjunction.
    if at.word == "," and at.next_tag != "CC":
        return []
    starts_clause = at.word in ("that", "because", "if") or at.tag in ("VBZ", "MD")
    return (
        [",", at.word]
        if starts_clause and at.previous_tag[:1].isalpha() and rng.random() < 0.2
        else None
    )


# Each kind of error, and its weight.
RULES: dict[str, tuple[_Rule, float]] = {
    "article": (_article, 14),
    "a or an": (_a_or_an, 4),
    "extra article": (_extra_article, 9),
    "preposition": (_preposition, 10),
    "extra preposition": (_extra_preposition, 4),
    "number": (_number, 14),
    "verb form": (_verb_form, 11),
    "auxiliary": (_auxiliary, 5),
    "agreement": (_agreement, 12),
    "word class": (_word_class, 4),
    "confusable": (_confusable, 8),
    "redundancy": (_redundancy, 2),
    "spelling": (_spelling, 4),
    "common misspelling": (_common_misspelling, 6),
    "case": (_case, 2),
    "punctuation": (_punctuation, 5),
}


def corrupt(
    words: Sequence[str],
    tags: Sequence[str],
    rng: random.Random,
    kinds: Sequence[str] = tuple(RULES),
) -> list[str]:
    """Returns a sentence with up to `MAX_ERRORS` errors of these kinds. A fifth get none."""
    rate = rng.choice(_ERROR_RATES)
    wanted = min(MAX_ERRORS, 1 + sum(rng.random() < rate for _ in words))
    return with_errors(words, tags, rng, kinds, wanted if rng.random() >= _CLEAN_SHARE else 0)


def with_errors(
    words: Sequence[str], tags: Sequence[str], rng: random.Random, kinds: Sequence[str], wanted: int
) -> list[str]:
    """Returns a sentence with so many errors of these kinds, if it has places for them."""
    places = _places(words, tags)
    changed: dict[int, list[str]] = {}
    for kind in rng.choices(kinds, [RULES[kind][1] for kind in kinds], k=3 * wanted):
        if len(changed) == wanted:
            break
        for number in rng.sample(range(len(places)), len(places)):
            found = None if number in changed else RULES[kind][0](places[number], rng)
            if found is not None and found != [places[number].word]:
                changed[number] = found
                break
    result = [new for n, at in enumerate(places) for new in changed.get(n, at.word.split(" "))]
    result = result or list(words)
    # Only an error of case may leave a sentence without its capital.
    if words[0][:1].isupper() and changed.get(0) != [inflect("+LOWER", words[0])]:
        result[0] = inflect("+UPPER", result[0])
    return result


def _places(words: Sequence[str], tags: Sequence[str]) -> list[_Place]:
    """Each word is a place, and so are two words that are mistaken for one, as `it 's` is."""
    places: list[_Place] = []
    for at in map(_Place, words, tags, ["", *tags], [*tags[1:], ""]):
        pair = f"{places[-1].word} {at.word}" if places else ""
        if pair.lower() in _CONFUSED_PAIRS:
            places[-1] = places[-1]._replace(word=pair, tag="", next_tag=at.next_tag)
        else:
            places.append(at)
    return places
