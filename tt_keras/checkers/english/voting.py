"""The scorer of a model without a judge. It knows only the search's own list.

With `decoding.vote`, each change is scored by itself across that list. A sentence with one sure
error and one doubtful one has no likely correction as a whole, but all of its likely corrections
agree on the sure one.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from tt_keras.checkers.english import cautions, nbest, projection, respelling, rules
from tt_keras.checkers.english.rules import Change
from tt_keras.checkers.english.scorer import Proposal, Scorer, SentenceState
from tt_keras.checkers.interface import Request
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.english import rewriting
from tt_keras.frontends.english.inflection import words_of
from tt_keras.trees import Tree
from tt_keras.trees.results import NO_SCORE, Decoded, Hypothesis
from tt_keras.trees.status import Status


class VotingScorer(Scorer):
    """Gives a sentence one repair, which is as sure as the least sure of its passes."""

    skips = frozenset(Status) - {Status.OK}

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        # The latest pass's correction stands first, and the earlier ones are there to fall back on.
        self._listed: dict[SentenceState, list[Hypothesis]] = {}

    def search(self, trees: Sequence[Tree]) -> list[Decoded]:
        settings, (decoder, threshold, *_) = self.settings, self.request
        # No change has a greater share than editing at all, so that threshold loses no votes.
        search_all = settings.vote and (settings.absolute_confidence or settings.is_calibrated)
        return decoder.decode(trees, threshold, search_all, progress=True)

    def edit(self, states: Sequence[SentenceState]) -> dict[SentenceState, list[str]]:
        edited = {}
        for state in (state for state in states if state.decoded.status == Status.OK):
            listed = self._scored(state.tree, state.decoded.hypotheses)
            earlier = self._listed.setdefault(state, listed)
            if listed and listed[0].text != str(state.tree):
                edited[state] = words_of(listed[0].tree)
                if earlier is not listed:
                    confidence = min(earlier[0].confidence, listed[0].confidence)
                    earlier.insert(0, dataclasses.replace(listed[0], confidence=confidence))
        return edited

    def proposals(self, states: Sequence[SentenceState]) -> list[list[Proposal]]:
        decoder, threshold, _, listing, _ = self.request
        best = {state: self._best(state) for state in self._listed}
        wanted = [x for x in best if listing == "all" or (listing == "others" and best[x])]
        trees = [state.sentence.tree for state in wanted]
        searched = decoder.decode(trees, threshold, search_all=True, progress=True)
        for state, decoded in zip(wanted, searched, strict=True):
            rivals = list(_allowed(state, decoded.hypotheses))
            if proposal := best[state]:
                best[state] = proposal._replace(alternatives=rivals)
            elif rivals:
                best[state] = rivals[0]._replace(alternatives=rivals[1:], is_doubtful=True)
        return [[proposal] if (proposal := best.get(state)) else [] for state in states]

    def _scored(self, tree: Tree, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
        """Returns one pass's corrections, with its answer first."""
        listed = list(hypotheses)
        if self.settings.vote:
            voted, share = vote(tree, listed, self.request.min_confidence) or (tree, 1.0)
            listed = [Hypothesis(str(voted), NO_SCORE, share)]
        if self.settings.respell and listed:
            words = words_of(listed[0].tree)
            if (meant := list(map(respelling.without_slip, words))) != words:
                confidence = 1.0 if listed[0].text == str(tree) else listed[0].confidence
                respelled = projection.project(tree, meant)
                listed.insert(0, Hypothesis(str(respelled), NO_SCORE, confidence))
        return listed

    def _best(self, state: SentenceState) -> Proposal | None:
        listed, written = self._listed[state], state.sentence.tree
        # A later pass can take back what an earlier one did.
        if self.settings.passes > 1 and listed and words_of(listed[0].tree) == words_of(written):
            return None
        confident = (x for x in listed if x.confidence >= self.request.min_confidence)
        return next(_allowed(state, confident), None)


def vote(source: Tree, listed: Sequence[Hypothesis], threshold: float) -> tuple[Tree, float] | None:
    """Makes each change that has enough of the list's probability behind it.

    Args:
        source: The sentence's tree.
        listed: Its corrections, and the source itself.
        threshold: The least share. Below a half, rivals can both reach it, so a change is made
            only if some correction has it together with each stronger one.

    Returns:
        The corrected tree and the least share among its changes, or None if there is none.
    """
    words = source.leaves()
    corrections = nbest.edits_of(words, [(found.tree, found.score) for found in listed])
    support, total = nbest.support(corrections), sum(share for _, share in corrections)
    made: list[Change] = []
    for change in sorted(support, key=lambda change: -support[change]):
        fits = all(any({change, other} <= own for own, _ in corrections) for other in made)
        if fits and support[change] >= threshold * total:
            made.append(change)
    if not made:
        return None
    return projection.project(source, rewriting.applied(words, made)), support[made[-1]] / total


def _allowed(state: SentenceState, corrections: Iterable[Hypothesis]) -> Iterator[Proposal]:
    """Yields what the filter leaves of each correction, if that is anything.

    In a paragraph, a model without a judge may make any change that the user has not ruled out.
    """
    sentence, edit_filter = state.sentence, state.edit_filter
    for found in (found for found in corrections if found.tree != sentence.tree):
        old, verbs, kept = sentence.tree.leaves(), rules.verbs_of(sentence.tree), []
        for start, end, new in rewriting.changes(old, words_of(found.tree)):
            rule = rules.kind_of(old, change := (start, end, tuple(new)), verbs)
            if not cautions.forbids(sentence, change, rule) and (
                edit_filter.is_wanted(old, change, rule)
                if sentence.kind == "paragraph"
                else edit_filter.allows(old, sentence.kind, change, rule)
            ):
                kept.append(change)
        try:
            patch = sentence.rewritten(rewriting.applied(old, kept))
        except Rejected:
            continue
        yield Proposal(patch, found.tree, found.confidence)
