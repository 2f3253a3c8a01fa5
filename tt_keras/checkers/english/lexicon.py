"""Which words there are, how common each is, and which others a writer may have meant."""

import functools
import itertools
import math
import re
import string

import lemminflect
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from tt_keras.checkers.english import dialects, usage
from tt_keras.checkers.english.closed_classes import SMALL_WORDS
from tt_keras.frontends.english import spelling

# The words in SymSpell's corpus.
_GENERAL_SIZE = 5.4e11
_MIN_SOURCES = 3
# In occurrences for each million words.
_COMMON = 2.0
_MAX_LETTERS, _MIN_STEM, _MAX_LOOK_ALIKES = 30, 4, 8
_cached = functools.lru_cache(maxsize=100_000)


@_cached
def is_word(word: str) -> bool:
    """Says whether a dictionary has a word in lower case, or several sources use it uncorrected."""
    found = usage.load()
    corrected = sum(found.habits.get(word, {}).values())
    is_used = found.sources.get(word, 0) >= _MIN_SOURCES and found.counts[word] > 4 * corrected
    # LemmInflect also knows misspellings such as `occured`, so one of our sources must agree.
    is_listed = word in spelling.counts() or (word in found.counts and spelling.is_known(word))
    american = dialects.with_z(word)
    is_british = dialects.is_listed(word) or (american != word and is_word(american))
    return is_used or is_listed or is_british or word in SMALL_WORDS


def is_near(written: str, meant: str) -> bool:
    """Says whether fingers or ears could turn one word into the other.

    A rare word is often two letters from a common one, but then its consonants differ.
    """
    if OSA.distance(written, meant) < 2 or meant in usage.load().habits.get(written, ()):
        return True
    is_shortened = Indel.distance(written, meant) == abs(len(written) - len(meant))
    return (
        is_shortened
        or set(written) == set(meant)
        or Indel.distance(*map(_sound, (written, meant))) < 2
    )


def sounds_like(written: str, meant: str) -> bool:
    """Says whether two words have the same consonants to the ear, like `awful` and `aweful`."""
    return _sound(written) == _sound(meant)


def _sound(word: str) -> str:
    single = re.sub(r"(.)\1+", r"\1", re.sub("[ckqz]", "s", word.replace("ph", "f")))
    return re.sub("[aeiouy]", "", single)


@_cached
def frequency(word: str) -> float:
    """Returns how often a word in lower case occurs in a million."""
    own = usage.load().counts.get(word, 0) / _own_size()
    return 1e6 * (0.3 * spelling.counts().get(word, 0) / _GENERAL_SIZE + 0.7 * own)


def log_frequency(word: str) -> float:
    """Returns about 0 for an unknown word, and 16 for the commonest."""
    return math.log1p(100 * frequency(word))


def likelihood(written: str, meant: str) -> float:
    """Scores how easily one word, or two, would come out as another. It is a logarithm."""
    found, whole = usage.load(), meant.replace(" ", "")
    common = min(map(log_frequency, meant.split())) - 4 * meant.count(" ")
    common += found.log_pair(*meant.split()) / 2 if " " in meant else 0
    habit = 3 * math.log1p(found.habits.get(written, {}).get(meant, 0))
    slips = math.log1p(found.slips.get(usage.slip(written, whole), 0))
    distance = max(1, OSA.distance(written, whole))
    # Leaving out a syllable is hardly more than one slip.
    is_one_gap = usage.slip(written, whole).startswith(">")
    cost = 6 + 1.5 * (distance - 1) if is_one_gap else 6 * distance
    if written[0] != meant[0]:
        cost += 2
    same_letters = 2 if set(written) == set(whole) else 0
    return 0.7 * common + habit + slips - cost + same_letters


@_cached
def meanings(written: str, count: int = 3) -> list[str]:
    """Returns what a misspelling in lower case may stand for, likeliest first.

    Each is a word, or two with a space between them.
    """
    if len(written) > _MAX_LETTERS:
        return []
    limit = 1 + (len(written) > 4) + (len(written) > 7)
    near = process.extract(
        written, _of_length(len(written), limit), scorer=OSA.distance, score_cutoff=limit, limit=99
    )
    found = {word for word, *_ in near} | {spelling.respell(written)}
    found = {word for word in found if is_near(written, word)}
    halves = ((written[:place], written[place:]) for place in range(1, len(written)))
    found |= {
        " ".join(pair)
        for pair in halves
        if usage.load().log_pair(*pair) and all(map(is_word, pair))
    }
    found |= {meant for meant in usage.load().habits.get(written, ()) if 0 < len(meant.split()) < 3}
    # `thinked` and `trys` are wrong forms of their verbs.
    stems = (written[:-1], written[:-2], written[:-3]) if written.endswith("ed") else ()
    irregular = sorted({x for stem in stems for x in _inflections(stem, "VBD", "VBN")})
    ranked = sorted(found - {written}, key=lambda meant: (-likelihood(written, meant), meant))
    best = [
        x for x in ranked[:count] if likelihood(written, x) > likelihood(written, ranked[0]) - 5
    ]
    if written.endswith("ys") and is_word(with_ies := f"{written[:-2]}ies"):
        irregular.append(with_ies)
    return list(dict.fromkeys([*best, *irregular[:2]]))


@_cached
def neighbours(word: str) -> list[str]:
    """Returns the common words that one slip of a finger turns into this one."""
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    found = {a + b[1:] for a, b in cuts} | {a + b[1:2] + b[:1] + b[2:] for a, b in cuts}
    found |= {a + x + b[skip:] for a, b in cuts for x in string.ascii_lowercase for skip in (0, 1)}
    return sorted(other for other in (found - {word}) & _common() if len(other) > 1)


@_cached
def look_alikes(word: str) -> list[str]:
    """Returns the common words that a writer may put for this one, or mean by it, likeliest first.

    They are a slip or two of a finger away, or have its stem. Its own `forms` are left out.
    """
    if not (word.isalpha() and 1 < len(word) <= _MAX_LETTERS):
        return []
    found, stem = set(neighbours(word)), word[: max(_MIN_STEM, len(word) - 3)]
    for other in _common_by_initial().get(word[0], ()) if len(word) >= _MIN_STEM else ():
        has_stem = other.startswith(stem) and len(other) <= len(word) + 4
        is_close = len(word) > _MIN_STEM and OSA.distance(word, other, score_cutoff=2) <= 2
        if has_stem or (is_close and is_near(word, other)):
            found.add(other)
    others = (x for x in found - {word, *forms(word)} if x in SMALL_WORDS or len(x) > 2)
    others = (x for x in others if is_word(x) and not dialects.are_variants(word, x))
    return sorted(others, key=lambda other: (-likelihood(word, other), other))[:_MAX_LOOK_ALIKES]


@_cached
def forms(word: str) -> list[str]:
    """Returns the other forms of a verb or a noun in lower case."""
    found = {
        form
        for part, lemmas in lemminflect.getAllLemmas(word).items()
        if part in ("VERB", "NOUN")
        for forms_of_tag in lemminflect.getAllInflections(lemmas[0], part).values()
        for form in forms_of_tag[:1]
    }
    return sorted(form for form in found - {word} if form.isalpha() and frequency(form))


@_cached
def is_past(word: str) -> bool:
    """Says whether a word in lower case is a verb's past tense, and not its plain form too."""
    lemmas = lemminflect.getAllLemmas(word).get("VERB", ())
    pasts = (form for x in lemmas for form in lemminflect.getAllInflections(x).get("VBD", ()))
    return word not in lemmas and word in pasts


def _inflections(lemma: str, *tags: str) -> list[str]:
    found = lemminflect.getAllInflections(lemma) if len(lemma) > 1 else {}
    return [form for tag in tags for form in found.get(tag, ())[:1] if not form.endswith("ed")]


@functools.cache
def _own_size() -> int:
    return sum(usage.load().counts.values())


@functools.cache
def _words() -> list[str]:
    others = (word for word in usage.load().counts if word not in spelling.counts())
    return sorted(filter(str.isalpha, [*spelling.counts(), *filter(is_word, others)]))


@functools.cache
def _of_length(length: int, limit: int) -> list[str]:
    return [word for word in _words() if abs(len(word) - length) <= limit]


@functools.cache
def _common() -> frozenset[str]:
    least = _COMMON * _own_size() / 1e6
    return frozenset(
        x for x, count in usage.load().counts.items() if count >= least and x.isalpha()
    )


@functools.cache
def _common_by_initial() -> dict[str, list[str]]:
    return {x: list(words) for x, words in itertools.groupby(sorted(_common()), lambda x: x[0])}
