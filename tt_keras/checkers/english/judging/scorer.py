"""The scorer of a model with a judge. Each edit that it accepts is a repair of its own."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from tt_keras.checkers.english import dialects
from tt_keras.checkers.english.judging import consistency, jargon, judge, mechanics, priors, ranking
from tt_keras.checkers.english.judging.accepted import AcceptedEdits
from tt_keras.checkers.english.judging.candidate_set import MIN_EDIT_PROBABILITY, CandidateSet
from tt_keras.checkers.english.judging.ranking import ScoredEdit
from tt_keras.checkers.english.scorer import Proposal, Scorer, SentenceState
from tt_keras.checkers.interface import Request
from tt_keras.frontends.english.rewriting import applied
from tt_keras.trees import Tree
from tt_keras.trees.results import Decoded
from tt_keras.trees.status import Status

# Below the threshold, edits are listed from this confidence on, if that is asked for.
MIN_DOUBTFUL = 0.1
# A list of spellings is sure, but the word may stand in a name or a quotation.
_DIALECT_CONFIDENCE = 0.9


class JudgeScorer(Scorer):
    """Scores the search's edits, and those that come from a sentence's own words."""

    # After a search that has failed in another way, the words' own candidates still count.
    skips = frozenset([Status.TOO_LARGE])

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._judge = judge.load(self.settings.judge)
        self._accepted: dict[SentenceState, AcceptedEdits] = {}
        self._shifts: dict[SentenceState, ranking.Shifts] = {}
        self._passes_left = self.settings.passes

    def search(self, trees: Sequence[Tree]) -> list[Decoded]:
        return self.request.decoder.decode(trees, MIN_EDIT_PROBABILITY, progress=True)

    def edit(self, states: Sequence[SentenceState]) -> dict[SentenceState, list[str]]:
        decoder, threshold, fix_confidence, listing, _ = self.request
        self._passes_left -= 1
        sets = {x: CandidateSet(x.tree, x.decoded, x.edit_filter, x.sentence.kind) for x in states}
        if not self._accepted:
            self._start(sets)
        shifts, model = [self._shifts[state] for state in states], self.settings.language_model
        scored = ranking.scored(list(sets.values()), shifts, self._judge, model, decoder.cache)
        edited = {}
        for (state, candidates), edits in zip(sets.items(), scored, strict=True):
            accepted, chosen = self._accepted[state], ranking.chosen(candidates, edits, threshold)
            # Whatever follows a suggestion is one too, so suggestions wait while there are fixes.
            fixes = [edit for edit in chosen if edit.confidence_alone >= fix_confidence]
            if (self._passes_left and accepted.add_all(fixes)) or accepted.add_all(chosen):
                edited[state] = applied(state.sentence.tree.leaves(), accepted.made)
            elif listing == "all":
                accepted.add_all(ranking.chosen(candidates, edits, MIN_DOUBTFUL))
        return edited

    def proposals(self, states: Sequence[SentenceState]) -> list[list[Proposal]]:
        for _, group in itertools.groupby(states, lambda state: state.document):
            sentences = [self._accepted[x] for x in group if not x.sentence.is_tokenized]
            jargon.spare(sentences)
            consistency.even_out(sentences)
        for state in states:
            for edit in _dialect_edits(state):
                self._accepted[state].add(edit)
            for edit in mechanics.edits(state.sentence, state.edit_filter):
                self._accepted[state].add_apart(edit)
        made = (self._accepted[state].made for state in states)
        return [[own[change] for change in sorted(own)] for own in made]

    def _start(self, sets: Mapping[SentenceState, CandidateSet]) -> None:
        """Takes each document's rate of errors from its sentences as they were written."""
        self._accepted = {state: AcceptedEdits(state.sentence, self.request) for state in sets}
        for _, group in itertools.groupby(sets, lambda state: state.document):
            states = list(group)
            shifts = priors.shifts([sets[state] for state in states], self._judge)
            self._shifts.update(zip(states, shifts, strict=True))


def _dialect_edits(state: SentenceState) -> Iterator[ScoredEdit]:
    if not (dialect := state.edit_filter.preferences.dialect):
        return
    words = state.sentence.tree.leaves()
    for place, word in enumerate(words):
        # Inside a sentence, a word with a capital is a name.
        is_plain = word.islower() or (not place and word.istitle())
        if is_plain and (new := dialects.respelled(word.lower(), dialect)):
            change = place, place + 1, (new if word.islower() else new.capitalize(),)
            if state.edit_filter.is_wanted(words, change, "dialect"):
                yield ScoredEdit(change, "dialect", _DIALECT_CONFIDENCE)
