"""Keeps fixes away from a document's own terms, which a model of one sentence takes for errors.

Such a term is an unusual pair of words that passes elsewhere in the document, as `through model`
may, or a word that the document also sets as code.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

from tt_keras.checkers.english import closed_classes, usage
from tt_keras.checkers.english.judging.accepted import AcceptedEdits
from tt_keras.checkers.english.judging.lexical import UNUSUAL

_UNPROVED = "whether this is one of the document's own terms"
_NAME_AS_CODE = re.compile(r"`([A-Za-z]+)(?:\(\))?`")
# A function is often named after a verb, and that verb still takes its endings.
_OF_VERBS = ("agreement", "verb-form")


def spare(sentences: Sequence[AcceptedEdits]) -> None:
    """Makes a suggestion of each edit that alters a term in a document's sentences."""
    if not (edited := [own for own in sentences if own.made]):
        return
    passed = {pair for own in sentences for pair in _unedited_pairs(own)}
    names = set(_NAME_AS_CODE.findall(edited[0].sentence.text)) - closed_classes.SMALL_WORDS
    for own in edited:
        words = [token.text for token in own.sentence.tokens]
        for (start, end, new), proposal in list(own.made.items()):
            rule = proposal.rule.id if proposal.rule else ""
            around = itertools.pairwise(map(str.lower, words[max(0, start - 1) : end + 1]))
            # `consistency` sees to a misspelling's other uses.
            is_a_pair = rule != "spelling" and any(map(_is_unusual, passed.intersection(around)))
            if is_a_pair or (rule not in _OF_VERBS and not names.isdisjoint(words[start:end])):
                own.put_in_doubt((start, end, new), _UNPROVED)


def _unedited_pairs(own: AcceptedEdits) -> Iterator[tuple[str, str]]:
    """A quotation is never edited, and so shows nothing."""
    if own.sentence.block.role != "quotation":
        made = [change for change, proposal in own.made.items() if not proposal.is_doubtful]
        for place, pair in enumerate(itertools.pairwise(own.sentence.tokens)):
            is_edited = any(start < place + 2 and place < end for start, end, _ in made)
            if not is_edited and own.sentence.quoted.isdisjoint(pair):
                yield pair[0].text.lower(), pair[1].text.lower()


def _is_unusual(pair: tuple[str, str]) -> bool:
    return "".join(pair).isalpha() and usage.load().log_pair(*pair) < UNUSUAL
