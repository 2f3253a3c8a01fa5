"""The errors of manuals that `noise` lacks: hyphens, commas, typing, and non-native phrasing."""

import random
import string
from collections.abc import Callable, Sequence

from tt_keras.checkers.english import lexicon
from tt_keras.checkers.english.corpora.habits import Error, Words
from tt_keras.frontends.english.tokens import OPAQUE

_PARTICLES = frozenset("up out in back down over off".split())
_ENABLING = frozenset("allow allows allowing enable enables permits requires".split())
_OPENING = 4
_KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")

# It takes the words, their tags and a place, and returns the error there or None.
_Rule = Callable[[Words, Words, int, random.Random], Error | None]


def error(words: Words, tags: Words, rng: random.Random) -> Error | None:
    """Returns one error, if the sentence has a place for any of a few kinds."""
    for rule in rng.choices(list(_RULES), list(_RULES.values()), k=3):
        for place in rng.sample(range(len(words) - 1), len(words) - 1):
            if found := rule(words, tags, place, rng):
                return found
    return None


def _lost_hyphen(words: Words, tags: Words, at: int, _: random.Random) -> Error | None:
    parts = words[at].split("-")
    is_modifier = tags[at + 1].startswith(("NN", "JJ")) or words[at + 1] == OPAQUE
    fits = len(parts) == 2 and is_modifier and _are_words([x.lower() for x in parts])
    return (at, at + 1, parts) if fits else None


def _phrasal_verb(words: Words, tags: Words, at: int, rng: random.Random) -> Error | None:
    """`set up` is written as its noun, `setup`."""
    pair = words[at : at + 2]
    fits = tags[at] == "VB" and pair[1] in _PARTICLES and lexicon.is_word("".join(pair).lower())
    return (at, at + 2, [rng.choice(["", "", "-"]).join(pair)]) if fits else None


def _extra_hyphen(words: Words, tags: Words, at: int, _: random.Random) -> Error | None:
    pair = words[at : at + 2]
    fits = (tags[at], tags[at + 1]) in (("RB", "VBN"), ("RB", "JJ"), ("JJ", "NN"), ("VBN", "IN"))
    return (at, at + 2, ["-".join(pair)]) if fits and _are_words(pair) else None


def _space(words: Words, _: Words, at: int, rng: random.Random) -> Error | None:
    word = words[at]
    halves = ([word[:cut], word[cut:]] for cut in range(2, len(word) - 2))
    if common := [x for x in halves if _are_words(x) and min(map(lexicon.frequency, x)) > 4]:
        return at, at + 1, rng.choice(common)
    is_joined = rng.random() < 0.05 and _are_words(words[at : at + 2])
    return (at, at + 2, [word + words[at + 1]]) if is_joined else None


def _opening_comma(words: Words, tags: Words, at: int, _: random.Random) -> Error | None:
    """That after `However`, `For example` or a whole clause with `If`."""
    is_opening = tags[0] in ("IN", "WRB", "TO") or (tags[0] == "RB" and at <= _OPENING)
    return (at, at + 1, []) if is_opening and words[at] == "," not in words[:at] else None


def _extra_comma(words: Words, tags: Words, at: int, _: random.Random) -> Error | None:
    follows_verb = at > 0 and tags[at - 1].startswith("VB")
    fits = follows_verb and words[at] in ("that", "if", "whether", "how", "what", "which", "to")
    return (at, at, [","]) if fits else None


def _lost_object(words: Words, _: Words, at: int, __: random.Random) -> Error | None:
    """`allows you to run` becomes `allows to run`."""
    fits = at > 0 and words[at - 1] in _ENABLING and list(words[at : at + 2]) == ["you", "to"]
    return (at, at + 1, []) if fits else None


def _article_of_code(words: Words, tags: Words, at: int, _: random.Random) -> Error | None:
    """Code takes an article if a noun follows it, and mostly none otherwise."""
    if words[at + 1] != OPAQUE or at + 2 == len(words):
        return None
    if tags[at + 2] == "NN":
        return (at, at + 1, []) if words[at] in ("the", "a", "an") else None
    return (at + 1, at + 1, ["the"]) if tags[at] == "IN" and words[at + 2] in ".," else None


def _apostrophe(words: Words, tags: Words, at: int, _: random.Random) -> Error | None:
    word = words[at]
    if words[at + 1] in ("'s", "n't", "'re", "'ll") and word.isalpha():
        return at, at + 2, [word + words[at + 1].replace("'", "")]
    is_plural = tags[at] == "NNS" and word.endswith("s") and word.isalpha() and len(word) > 2
    return (at, at + 1, [word[:-1], "'s"]) if is_plural else None


def _order(words: Words, tags: Words, at: int, _: random.Random) -> Error | None:
    pair = words[at : at + 2]
    fits = tags[at] in ("MD", "TO", "DT", "PRP", "IN") and _are_words(pair) and len(set(pair)) > 1
    return (at, at + 2, [pair[1], pair[0]]) if fits else None


def _repeat(words: Words, _: Words, at: int, rng: random.Random) -> Error | None:
    run = words[at : at + rng.choice([1, 1, 2])]
    return (at, at, list(run)) if _are_words(run) and len(run[0]) < rng.choice([4, 5, 9]) else None


def _typing(words: Words, _: Words, at: int, rng: random.Random) -> Error | None:
    word = words[at]
    if not (
        len(word) > rng.choice([2, 4, 6]) and word[1:].islower() and _are_words([word.lower()])
    ):
        return None
    n = rng.randrange(word[0].isupper(), len(word))
    row = next((x for x in _KEYS if word[n] in x), string.ascii_lowercase)
    near = rng.choice(row[max(0, row.find(word[n]) - 1) :][:3])
    before, own, after = word[:n], word[n], word[n + 1 :]
    rests = [after, after, own * 2 + after, near + after, own + near + after]
    wrong = before + rng.choice([*rests, after[:1] + own + after[1:]])
    return (at, at + 1, [wrong]) if wrong != word else None


def _are_words(words: Sequence[str]) -> bool:
    return all(word.isalpha() and word.islower() and lexicon.is_word(word) for word in words)


_RULES: dict[_Rule, float] = {
    _lost_hyphen: 12,
    _phrasal_verb: 10,
    _extra_hyphen: 1,
    _space: 3,
    _opening_comma: 14,
    _extra_comma: 4,
    _lost_object: 10,
    _article_of_code: 12,
    _apostrophe: 4,
    _order: 2,
    _repeat: 4,
    _typing: 14,
}
