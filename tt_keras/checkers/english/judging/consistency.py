"""Has a document's repeated error repaired everywhere, or nowhere.

A misspelling, or a name without its capital, is wrong at each use. A word that is mistaken for
another, as `loose` is, is wrong only where the judge finds that. Grammar is each sentence's own.
"""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras.checkers.english import cautions, closed_classes, lexicon
from tt_keras.checkers.english.judging.accepted import AcceptedEdits
from tt_keras.checkers.english.judging.ranking import ScoredEdit
from tt_keras.checkers.english.rules import Change

_UNPROVED = "whether the same word is wrong everywhere in this document"


class _Use(NamedTuple):
    """A word in a sentence."""

    edits: AcceptedEdits
    place: int

    @property
    def word(self) -> str:
        return self.edits.sentence.tokens[self.place].text

    @property
    def change(self) -> Change | None:
        """The accepted change that replaces it."""
        listed = (x for x, proposal in self.edits.made.items() if not proposal.is_doubtful)
        return next((x for x in listed if x[0] <= self.place < x[1]), None)


def even_out(sentences: Sequence[AcceptedEdits]) -> None:
    """Gives all uses of a wrong word the same edit, which is a fix only if each is one."""
    errors = collections.defaultdict[tuple[str, str], list[ScoredEdit]](list)
    for key, edit in (error for own in sentences for error in _errors(own)):
        errors[key].append(edit)
    uses = collections.defaultdict(list)
    for own in (own for own in sentences if errors and own.sentence.block.role != "quotation"):
        for use in (_Use(own, place) for place in range(len(own.sentence.tokens))):
            for key in errors.keys() & _keys(use):
                if not cautions.is_cited(own.sentence, _change(use, errors[key][0]), key[0]):
                    uses[key].append(use)
    for key, found in uses.items():
        _even_out(found, errors[key])


def _keys(use: _Use) -> Iterator[tuple[str, str]]:
    yield "spelling", use.word.lower()
    if use.change and use.word.lower() not in closed_classes.SMALL_WORDS:
        yield "confused-word", use.word.lower()
    if use.place:
        yield "capitalization", use.word


def _errors(own: AcceptedEdits) -> Iterator[tuple[tuple[str, str], ScoredEdit]]:
    for (start, end, new), proposal in own.made.items():
        if proposal.rule and end == start + 1 and not proposal.is_doubtful:
            for rule, word in _keys(_Use(own, start)):
                # Whether a known word is right, as `everyday` can be, depends on its sentence.
                if rule == proposal.rule.id and not (rule == "spelling" and lexicon.is_word(word)):
                    yield (rule, word), ScoredEdit((start, end, new), rule, proposal.confidence)


def _even_out(uses: Sequence[_Use], edits: Sequence[ScoredEdit]) -> None:
    least = min(edits, key=lambda edit: edit.confidence)
    is_unanimous = len({" ".join(edit.change[2]).lower() for edit in edits}) == 1
    # A word that mostly passes without its capital is also an ordinary word.
    is_rare = least.rule == "capitalization" and 2 * len(edits) < len(uses)
    spreads = is_unanimous and not is_rare and least.rule != "confused-word"
    for use in (use for use in uses if spreads and not use.change):
        use.edits.impose(least._replace(change=_change(use, least), confidence_alone=0.0))
    changes = [(use.edits, use.change) for use in uses]
    if not all(change and not own.made[change].unproved for own, change in changes):
        for own, change in changes:
            if change:
                own.put_in_doubt(change, _UNPROVED, withdraw=is_rare)


def _change(use: _Use, edit: ScoredEdit) -> Change:
    """Moves an edit to a use, whose first letter keeps its case unless that is the error."""
    first, *others = edit.change[2] or [""]
    if edit.rule == "spelling" and (first.islower() or first.istitle()):
        first = first.capitalize() if use.word[0].isupper() else first.lower()
    return use.place, use.place + 1, (first.upper() if use.word.isupper() else first, *others)
