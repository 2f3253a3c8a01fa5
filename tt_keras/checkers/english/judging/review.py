"""Takes sentences through the judge in passes, and gives each edit as its own advice."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tt_keras.checkers.english.judging import judge, verdicts
from tt_keras.checkers.english.judging.case import MIN_DOUBT, Case
from tt_keras.checkers.english.judging.verdicts import Verdict
from tt_keras.checkers.interface import Decoder
from tt_keras.frontends.base import Patch, Rejected
from tt_keras.frontends.english import dialects, parser, projection, rules
from tt_keras.frontends.english.document import Sentence
from tt_keras.frontends.english.rewriting import applied
from tt_keras.frontends.english.rules import Change
from tt_keras.text.changes import Rule
from tt_keras.trees import Tree
from tt_keras.trees.results import Decoded

# Below the threshold, advice is listed from this confidence on, if that is asked for.
MIN_DOUBTFUL = 0.1
# A list of spellings has no doubt, but the word may stand in a name or a quotation.
_DIALECT_CONFIDENCE = 0.9
_UNPROVED = "whether this is what the writer meant"


class Advice(NamedTuple):
    """One of a unit's repairs, which can be made whether or not its others are.

    Attributes:
        patch: Its edits.
        tree: The unit's tree with this repair alone.
        confidence: From 0 to 1.
        rule: Its kind.
        alternatives: Other repairs of the same place, likeliest first.
        unproved: If it is only a suggestion, what completes "We cannot tell ...".
    """

    patch: Patch
    tree: Tree
    confidence: float
    rule: Rule
    alternatives: Sequence["Advice"] = ()
    unproved: str = ""


@dataclasses.dataclass
class _Draft:
    """A sentence on its way. Each of its advice counts places in the sentence as it was written."""

    sentence: Sentence
    case: Case
    fix_confidence: float
    shift: float = 0.0
    made: dict[Change, Advice] = dataclasses.field(default_factory=dict)

    def original(self, change: Change) -> Change | None:
        """Moves a change of the edited sentence back, unless it touches an earlier one."""
        start, end, new = change
        for first, last, words in sorted(self.made):
            if end <= first and start < first + bool(words and start < end):
                break
            if start < first + len(words) or (start == end == first + len(words) and first == last):
                return None
            start, end = (place + last - first - len(words) for place in (start, end))
        return start, end, new

    def add(self, verdict: Verdict) -> bool:
        """Keeps a verdict in the sentence's own places, if its text can take the edit."""
        if not (advice := self._advice(verdict)):
            return False
        edits = [edit for other in self.made.values() for edit in other.patch.edits]
        if any(a.start < b.end and b.start < a.end for a in advice.patch.edits for b in edits):
            return False
        others = filter(None, map(self._advice, verdict.alternatives))
        self.made[verdict.change] = advice._replace(alternatives=list(others))
        return True

    def add_all(self, found: Sequence[Verdict]) -> bool:
        """Keeps verdicts on the edited sentence, and says whether there was any."""
        # These were judged with the earlier edits made, which a suggestion may never be.
        if any(advice.unproved for advice in self.made.values()):
            found = [verdict._replace(confidence_alone=0.0) for verdict in found]
        moved = [(verdict, self.original(verdict.change)) for verdict in found]
        return bool([1 for verdict, to in moved if to and self.add(_moved(verdict, to))])

    def _advice(self, verdict: Verdict) -> Advice | None:
        tree = self.sentence.tree
        words = applied(tree.leaves(), [verdict.change])
        try:
            patch = self.sentence.rewritten(words)
        except Rejected:
            return None
        rule, new = rules.RULES[verdict.rule], projection.project(tree, words)
        unproved = "" if verdict.confidence_alone >= self.fix_confidence else _UNPROVED
        return Advice(patch, new, verdict.confidence, rule, unproved=unproved)


def review(
    decoder: Decoder,
    documents: Sequence[Sequence[tuple[Sentence, Decoded]]],
    threshold: float,
    doubtful: bool,
    parse: Callable[[Sequence[Sequence[str]]], list[Tree]],
    fix_confidence: float = 0.0,
) -> list[list[list[Advice]]]:
    """Returns the advice for each sentence of each document.

    Args:
        decoder: The model.
        documents: Each one's sentences, with what the search made of them at `MIN_DOUBT`.
        threshold: The least confidence of an edit.
        doubtful: Whether to add advice below the threshold.
        parse: Makes the trees of edited sentences.
        fix_confidence: The least confidence of a fix, without regard to other sentences.
    """
    settings = decoder.config.decoding
    chosen_judge = judge.load(settings.judge)
    drafts = [
        [_Draft(x, _case(x, x.tree, found), fix_confidence) for x, found in own]
        for own in documents
    ]
    for own in drafts:
        shifts = verdicts.suspicions([draft.case for draft in own], chosen_judge)
        for draft, shift in zip(own, shifts, strict=True):
            draft.shift = shift
    waiting = list(itertools.chain.from_iterable(drafts))
    for number in range(1, settings.passes + 1):
        given = [draft.case for draft in waiting], [draft.shift for draft in waiting]
        rated = verdicts.rated(*given, chosen_judge, settings.language_model, decoder.cache)
        edited = []
        for draft, own_verdicts in zip(waiting, rated, strict=True):
            is_edited = draft.add_all(verdicts.chosen(draft.case, own_verdicts, threshold))
            edited += [draft] * is_edited
            if doubtful and not is_edited:
                draft.add_all(verdicts.chosen(draft.case, own_verdicts, MIN_DOUBTFUL))
        waiting = _read_again(edited, decoder, parse) if number < settings.passes else []
    for draft in itertools.chain.from_iterable(drafts):
        _add_dialect(draft)
    return [[[draft.made[x] for x in sorted(draft.made)] for draft in own] for own in drafts]


def _case(sentence: Sentence, tree: Tree, decoded: Decoded) -> Case:
    return Case(tree, decoded, functools.partial(sentence.allows, tree.leaves()))


def _read_again(
    drafts: Sequence[_Draft],
    decoder: Decoder,
    parse: Callable[[Sequence[Sequence[str]]], list[Tree]],
) -> list[_Draft]:
    edited = [(x, applied(x.sentence.tree.leaves(), list(x.made))) for x in drafts]
    edited = [(draft, words) for draft, words in edited if 0 < len(words) <= parser.MAX_WORDS]
    trees = parse([words for _, words in edited]) if edited else []
    for (draft, _), tree, found in zip(
        edited, trees, decoder.decode(trees, MIN_DOUBT), strict=True
    ):
        draft.case = _case(draft.sentence, tree, found)
    return [draft for draft, _ in edited]


def _moved(verdict: Verdict, to: Change) -> Verdict:
    others = [x._replace(change=(*to[:2], x.change[2])) for x in verdict.alternatives]
    return verdict._replace(change=to, alternatives=others)


def _add_dialect(draft: _Draft) -> None:
    words, dialect = draft.sentence.tree.leaves(), draft.sentence.restraint.preferences.dialect
    for place, word in enumerate(words if dialect else ()):
        # Inside a sentence, a word with a capital is a name.
        is_plain = word.islower() or (not place and word.istitle())
        if is_plain and (new := dialects.respelled(word.lower(), dialect)):
            change = place, place + 1, (new if word.islower() else new.capitalize(),)
            if draft.sentence.restraint.is_wanted(words, change, "dialect"):
                draft.add(Verdict(change, "dialect", _DIALECT_CONFIDENCE))
