"""What is never changed, however sure a model is."""

import collections
import functools
import re
from collections.abc import Sequence

from tt_keras.checkers.english import closed_classes as closed
from tt_keras.checkers.english import lexicon, rules, usage
from tt_keras.checkers.preferences import Preferences
from tt_keras.frontends.english.markup.block import Kind
from tt_keras.frontends.english.tokens import OPAQUE

# A heading or a label leaves out what a sentence needs, and has its own capitals and punctuation.
_IN_FRAGMENTS = ("spelling", "dialect", "repeated-word", "confused-word", "agreement")
# A document that has a word so often means it.
_MIN_USES = 3
_FOREIGN_SHARE, _ENGLISH_SHARE = 0.3, 0.2
# Other languages have these too.
_SHARED = frozenset("a an as in is no on or so to was will do me also per of".split())
# Which of these is right often depends on an earlier sentence, which no model here sees.
_REFERRING = ({"it", "them"}, {"it", "they"})
_ENDS = (".", "?", "!")


def is_foreign(words: Sequence[str]) -> bool:
    """Says whether so many words are unknown, and so few are small ones, that it is no English."""
    plain = [word.lower() for word in words if word.isalpha()]
    unknown = sum(not lexicon.is_word(x) and x not in usage.load().habits for x in plain)
    small = sum(word in closed.SMALL_WORDS and word not in _SHARED for word in plain)
    return unknown >= max(2, _FOREIGN_SHARE * len(plain)) and small < _ENGLISH_SHARE * len(plain)


class EditFilter:
    """Knows what a document's writer is free to do.

    Args:
        text: The whole document, with its code.
        preferences: The writer's.
    """

    def __init__(self, text: str = "", preferences: Preferences | None = None) -> None:
        self._text, self.preferences = text, preferences or Preferences()
        self._accepted = {word.lower() for word in self.preferences.words}

    def is_wanted(self, words: Sequence[str], change: rules.Change, rule: str) -> bool:
        """Says whether a change, of one of `rules.RULES`, goes with the writer's preferences."""
        is_silenced = rule in self.preferences.silenced
        return not is_silenced and self._accepted.isdisjoint(_touched(words, change))

    def allows(self, words: Sequence[str], kind: Kind, change: rules.Change, rule: str) -> bool:
        """Says whether it is wanted, and may be made in this kind of block."""
        (start, end, _), (old, new) = change, rules.core(words, change)
        if not self.is_wanted(words, change, rule):
            return False
        if OPAQUE in (*old, *new) or _is_negated(old) != _is_negated(new):
            return False
        if {*old, *new} in closed.CONTRACTIONS and len(old) == len(new):
            return False
        if not closed.NEGATIVE_PRONOUNS.isdisjoint({*old} - {*new}):
            return False
        if self._loses_a_name(words, change, rule):
            return False
        is_a_or_an = {*old, *new} == {"a", "an"}
        if "an" in (*old, *new) and (words[end : end + 1] == [OPAQUE]):
            return False
        is_whole = kind not in ("heading", "cell") and (kind == "paragraph" or words[-1] in _ENDS)
        is_whole &= not _has_a_key(words)
        if not (is_whole or rule in _IN_FRAGMENTS or is_a_or_an):
            return False
        match rule:
            case "dialect":
                return False
            case "spelling":
                written, meant = "".join(old), "".join(new)
                is_likely = lexicon.is_near(written, meant) or meant in lexicon.meanings(written)
                return is_likely and not any(map(self._is_jargon, _touched(words, change)))
            case "confused-word" if self._is_a_term(old, new) or _ends_open(words, change):
                return False
            case "word-choice" if _persons(old) - _persons(new) or {*old, *new} in _REFERRING:
                return False
            case "punctuation":
                return end < len(words) and ":" not in old
            case "capitalization" if start == 0:
                return kind == "paragraph" and _needs_a_capital(words)
            case "agreement" if self.preferences.dialect != "american":
                return closed.COLLECTIVES.isdisjoint(map(str.lower, words[:start][-1:])) or (
                    "".join(old).endswith("s")
                )
        # Whatever a list item, a key or a tool's name starts with, it goes on starting so.
        return start > 0 or words[0][0].isupper() or not "".join(change[2])[:1].isupper()

    def _is_jargon(self, word: str) -> bool:
        is_unknown = not lexicon.is_word(word) and word not in usage.load().habits
        return is_unknown and self._uses[word] >= _MIN_USES

    def _is_a_term(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """A slip of the finger does not recur, though one of the ear does, as in `loose`."""
        written, meant = " ".join(old), " ".join(new)
        sound_alike = meant in closed.SOUNDS_LIKE.get(written, ())
        is_slip = not sound_alike and closed.SMALL_WORDS.isdisjoint([written, meant])
        return is_slip and self._uses[written] >= _MIN_USES

    def _loses_a_name(self, words: Sequence[str], change: rules.Change, rule: str) -> bool:
        """A name keeps its capital, and one such as `Through` is no preposition."""
        start, end, new = change
        if start == 0 and words[0] in self._names and words[0].lower() in new:
            return True
        replaced = (word.capitalize() for word in words[start:end] if word not in new)
        return rule == "preposition" and not self._names.isdisjoint(replaced)

    @functools.cached_property
    def _names(self) -> set[str]:
        """Inside a sentence, only a name has a capital. A small word must follow an article."""
        found = re.findall(r"\b([A-Z]?[a-z]+),? (?=([A-Z][a-z]+))", self._text)
        return {
            word
            for before, word in found
            if before.lower() in closed.ARTICLES or word.lower() not in closed.SMALL_WORDS
        }

    @functools.cached_property
    def _uses(self) -> collections.Counter[str]:
        return collections.Counter(re.findall("[a-z]+", self._text.lower()))


def _touched(words: Sequence[str], change: rules.Change) -> set[str]:
    """Returns the words that a change alters, and those parts of them that it does."""
    old, new = (
        {x for word in side for x in (word, *re.split("[-/]", word))}
        for side in (words[change[0] : change[1]], change[2])
    )
    return {word.lower() for word in old - new}


def _is_negated(words: Sequence[str]) -> bool:
    """`dont` is negated too."""
    return any(
        x in closed.NEGATIONS or x.removesuffix("nt") in closed.AUXILIARIES - {x} for x in words
    )


def _persons(words: Sequence[str]) -> set[int]:
    return {n for n, forms in enumerate(closed.PERSONS) if not forms.isdisjoint(words)}


def _ends_open(words: Sequence[str], change: rules.Change) -> bool:
    """Without a full stop, the language model expects more words, and so likes `to` for `too`."""
    last = "".join(change[2][-1:]).lower()
    return change[1] == len(words) and last in closed.PREPOSITIONS | closed.ARTICLES


def _needs_a_capital(words: Sequence[str]) -> bool:
    return words[0] in closed.SMALL_WORDS and words[-1] in _ENDS and ":" not in words[:4]


def _has_a_key(words: Sequence[str]) -> bool:
    """What follows `timeout:` is a label's value, and no sentence."""
    return ":" in words[1:3] and not words[0][0].isupper()
