"""Finds the word that a misspelling stands for, in SymSpell's list of English words."""

import collections
import functools
import importlib.resources
import re

import lemminflect
from rapidfuzz import process
from rapidfuzz.distance import OSA

_WORDS = "frequency_dictionary_en_82_765.txt"
# Two slips in a shorter word leave too little of it.
_LONG_WORD = 7
_CONTRACTION = re.compile(
    "(do|does|did|is|are|was|were|has|have|had|could|would|should)(n)(t)"
    "|(you|they)()(re|ve|ll)|(that|there|what)()(s)"
)


def respell(word: str) -> str:
    """Returns the nearest word with the same initial, or the word itself if it is a known one.

    A contraction that lacks its apostrophe becomes two tokens, with a space between them.
    """
    lower = word.lower()
    if match := _CONTRACTION.fullmatch(lower):
        stem, before, after = (part for part in match.groups() if part is not None)
        return f"{word[: len(stem)]} {before}'{after}"
    if not re.fullmatch("[A-Za-z][a-z]{2,30}", word) or is_known(lower):
        return word
    limit, listed = 1 + (len(word) >= _LONG_WORD), _by_initial()[lower[0]]
    found = process.extract(lower, listed, scorer=OSA.distance, score_cutoff=limit, limit=None)
    ranked = ((slips, _unlikeliness(lower, x), -counts()[x], x) for x, slips, _ in found)
    return word[0] + min(ranked)[-1][1:] if found else word


def is_known(word: str) -> bool:
    """SymSpell's list lacks some American spellings, which LemmInflect has."""
    return word in counts() or bool(lemminflect.getAllLemmas(word))


def _unlikeliness(written: str, meant: str) -> int:
    """Writers mostly swap or double letters. Next they leave one out, or mistake a vowel."""
    if sorted(written) == sorted(meant) or undoubled(written) == undoubled(meant):
        return 0
    consonants = {undoubled(re.sub("[aeiouy]", "", word)) for word in (written, meant)}
    return 1 if len(consonants) == 1 or len(written) < len(meant) else 2


def undoubled(word: str) -> str:
    """Writes each run of one letter as that letter."""
    return re.sub(r"(.)\1+", r"\1", word)


@functools.cache
def counts() -> dict[str, int]:
    """Returns how often each word of SymSpell's list occurs in its corpus."""
    fields = (importlib.resources.files("symspellpy") / _WORDS).read_text("utf-8-sig").split()
    return dict(zip(fields[::2], map(int, fields[1::2]), strict=True))


@functools.cache
def _by_initial() -> dict[str, list[str]]:
    found = collections.defaultdict(list)
    for word in filter(str.isalpha, counts()):
        found[word[0]].append(word)
    return found
