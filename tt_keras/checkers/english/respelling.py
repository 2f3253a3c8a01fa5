"""The misspellings that are safe to correct without a model."""

import re

import lemminflect

from tt_keras.frontends.english.spelling import counts, respell, undoubled

# The count in the list that about 20,000 words reach.
_COMMON = 1_200_000


def without_slip(word: str) -> str:
    """Respells a word only where that is safe without its sentence, as for `recieve` or `seperate`.

    Other unknown words are more often names, jargon or coinages than errors.
    """
    if not re.fullmatch("[a-z]{6,}", word) or (meant := respell(word)) == word:
        return word
    is_american = meant == re.sub("(?<=[aeiou])l(?=(ed|ers?|ing|ors?|ous)$)", "ll", word)
    if is_american or counts().get(meant, 0) < _COMMON or _outline(meant) != _outline(word):
        return word
    # `thinked` is a wrong form of its verb, and no slip for `thanked`.
    stems = (word[:-1], word[:-2], undoubled(word[:-2])) if word.endswith("ed") else ()
    pasts = [form for stem in stems for form in lemminflect.getAllInflections(stem).get("VBD", ())]
    return meant if meant in pasts or not pasts else word


def _outline(word: str) -> str:
    """Hides `ie` for `ei`, doubled letters, and `a`, `e` and `i` inside a word."""
    single = undoubled(word.replace("ie", "ei"))
    return single[:2] + re.sub("[aei]", "a", single[2:-1]) + single[-1]
