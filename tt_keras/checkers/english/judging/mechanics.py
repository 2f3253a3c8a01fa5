"""Suggests the commas, full stops and capitals that custom asks for.

The judge learns from what writers go back to correct. They leave most of these as they are, so it
is never sure of one.
"""

import re
from collections.abc import Iterator, Sequence

from tt_keras.checkers.english import commas, usage
from tt_keras.checkers.english.edit_filter import EditFilter
from tt_keras.checkers.english.judging.ranking import ScoredEdit
from tt_keras.checkers.english.rules import Change
from tt_keras.frontends.english.document import Sentence
from tt_keras.frontends.english.tokens import OPAQUE

# It is not fitted. Of a sample of the commas, a few more than this share were right.
_CONFIDENCE = 0.8
_MIN_COMMA = 0.5
# A shorter line may be a title or a greeting.
_MIN_WORDS = 6
# Before a list, a formula or code, a sentence may go on, or end in a colon.
_PARAGRAPH_OR_END = re.compile(r"\s*\Z|[ \t\r]*\n\s*\n(?:[A-Z]|#+ )")
# As in `GitHub`, but not in `IDEs` or `MiB`.
_INNER_CAPITAL = re.compile(r"(?=.{5})(?=.*[a-z].*\w)[A-Z].*[A-Z].*")


def edits(sentence: Sentence, edit_filter: EditFilter) -> Iterator[ScoredEdit]:
    """Yields those that the filter lets through. None of them is ever a fix."""
    words = sentence.tree.leaves()
    for rule, changes in [("punctuation", _commas(sentence)), ("capitalization", _names(words))]:
        allowed = (x for x in changes if edit_filter.allows(words, sentence.kind, x, rule))
        yield from (_suggested(change, rule) for change in allowed)
    stop = len(words), len(words), (".",)
    if _lacks_a_stop(sentence, words) and edit_filter.is_wanted(words, stop, "punctuation"):
        yield _suggested(stop, "punctuation")


def _suggested(change: Change, rule: str) -> ScoredEdit:
    return ScoredEdit(change, rule, _CONFIDENCE, confidence_alone=0.0)


def _commas(sentence: Sentence) -> Iterator[Change]:
    """Two likely places are mostly rivals, so a sentence gets one comma at most."""
    found = commas.probabilities(sentence.tree)
    if found and found[place := max(found, key=found.__getitem__)] >= _MIN_COMMA:
        yield place, place, (",",)


def _names(words: Sequence[str]) -> Iterator[Change]:
    """Without any capital, such a word may be a command, or a common noun such as `websocket`."""
    for place, word in enumerate(words):
        name = usage.load().names.get(word.lower(), word)
        if name != word and word.istitle() and _INNER_CAPITAL.fullmatch(name):
            yield place, place + 1, (name,)


def _lacks_a_stop(sentence: Sentence, words: Sequence[str]) -> bool:
    last = sentence.tokens[-1]
    # A stop could be taken for a part of an address, but not for a part of inline code.
    is_code = last.text == OPAQUE and sentence.text[last.end - 1] == "`"
    return (
        sentence.kind == "paragraph"
        and len(words) >= _MIN_WORDS
        and (words[0][0].isupper() or words[0] == OPAQUE)
        and ":" not in words
        and (last.text[-1].isalnum() or is_code)
        and bool(_PARAGRAPH_OR_END.match(sentence.text, last.end))
        and bool(commas.main_clause(sentence.tree))
    )
