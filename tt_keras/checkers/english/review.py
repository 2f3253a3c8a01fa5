"""The loop that corrects English: search, score, edit, and read the edited sentences again."""

from collections.abc import Iterator, Mapping, Sequence

from tt_keras.checkers.english.edit_filter import EditFilter
from tt_keras.checkers.english.scorer import Proposal, Scorer, SentenceState
from tt_keras.checkers.interface import Checker, Request, Result, Review, Text
from tt_keras.frontends.english import document, parser
from tt_keras.frontends.english.front_end import English


class EnglishReview(Review):
    """Takes up to `decoding.passes` over each sentence, with the edits that a scorer chooses."""

    def __init__(
        self, checker: Checker, texts: Sequence[Text], request: Request, scorer: Scorer
    ) -> None:
        super().__init__(checker, texts, request)
        self._scorer = scorer

    def propose(self) -> None:
        self.proposed = dict(zip(self.trees, self._scorer.search(self.trees), strict=True))

    def results(self) -> list[Result]:
        states = list(self._states())
        edited = self._scorer.edit(states)
        for _ in range(self.request.decoder.config.decoding.passes - 1):
            edited = self._scorer.edit(self._read_again(edited))
        proposals = iter(self._scorer.proposals(states))
        return [self._result(text, proposals) for text in self.texts]

    def _states(self) -> Iterator[SentenceState]:
        for number, text in enumerate(self.texts):
            edit_filter = EditFilter(text.content, self.checker.preferences)
            for unit in text.document.units:
                assert isinstance(unit, document.Sentence)
                yield SentenceState(unit, number, edit_filter, unit.tree, self.proposed[unit.tree])

    def _read_again(self, edited: Mapping[SentenceState, list[str]]) -> list[SentenceState]:
        """Parses and searches the edited sentences, and returns those that can take a pass."""
        states = [state for state, words in edited.items() if 0 < len(words) <= parser.MAX_WORDS]
        if not states:
            return []
        language = self.checker.language
        assert isinstance(language, English)
        trees = document.trees_of([edited[state] for state in states], language.is_flat)
        for state, tree, decoded in zip(states, trees, self._scorer.search(trees), strict=True):
            state.tree, state.decoded = tree, decoded
        return states

    def _result(self, text: Text, proposals: Iterator[list[Proposal]]) -> Result:
        """Words a text's findings, from the next list of proposals for each of its sentences."""
        repairs, result = self.repairs(text), Result([], [], list(text.document.notes))
        for unit in text.document.units:
            if (status := self.proposed[unit.tree].status) in self._scorer.skips:
                result.notes.append(self.skipped(unit, status))
            for best in next(proposals):
                listed = [best] if self.request.listing == "best" else [best, *best.alternatives]
                worded = (
                    repairs.repair(x.patch, x.tree, x.confidence, x.unproved, x.rule)
                    for x in listed
                )
                if finding := repairs.finding(unit, worded):
                    (result.doubtful if best.is_doubtful else result.findings).append(finding)
        return result._replace(notes=repairs.audible(result.notes))
