"""The edits that a judge has accepted for one sentence, from pass to pass."""

import dataclasses
from collections.abc import Sequence

from tt_keras.checkers.english import cautions, projection, rules
from tt_keras.checkers.english.judging.ranking import ScoredEdit
from tt_keras.checkers.english.rules import Change
from tt_keras.checkers.english.scorer import Proposal
from tt_keras.checkers.interface import Request
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.english.document import Sentence
from tt_keras.frontends.english.rewriting import applied

_UNPROVED = "whether this is what the writer meant"


@dataclasses.dataclass
class AcceptedEdits:
    """A sentence's edits so far. Their places count in the sentence as it was written."""

    sentence: Sentence
    request: Request
    made: dict[Change, Proposal] = dataclasses.field(default_factory=dict)
    # For each edit, those of the earlier passes, with which it was scored.
    _after: dict[Change, set[Change]] = dataclasses.field(default_factory=dict)

    def add_all(self, edits: Sequence[ScoredEdit]) -> bool:
        """Keeps edits of the edited sentence, and says whether there was any."""
        # These were scored with the earlier edits made, which a suggestion may never be.
        if any(proposal.unproved for proposal in self.made.values()):
            edits = [edit._replace(confidence_alone=0.0) for edit in edits]
        moved = [_moved(edit, to) for edit in edits if (to := self._original(edit.change))]
        self._after |= {edit.change: set(self.made) for edit in moved}
        return sum(map(self.add, moved)) > 0

    def add(self, edit: ScoredEdit) -> bool:
        """Keeps an edit of the sentence as it was written, if its text can take that."""
        if not (proposal := self._proposal(edit)):
            return False
        spans = [span for other in self.made.values() for span in other.patch.edits]
        if any(a.start < b.end and b.start < a.end for a in proposal.patch.edits for b in spans):
            return False
        others = filter(None, map(self._proposal, edit.alternatives))
        self.made[edit.change] = proposal._replace(alternatives=list(others))
        return True

    def add_apart(self, edit: ScoredEdit) -> None:
        """Like `impose`, unless a listed edit touches its place."""
        start, end, _ = edit.change
        listed = (change for change, proposal in self.made.items() if not proposal.is_doubtful)
        if not any(first <= end and start <= last for first, last, _ in listed):
            self.impose(edit)

    def impose(self, edit: ScoredEdit) -> None:
        """Like `add`, in the place of any doubtful edit of the same words."""
        start, end, _ = edit.change
        for change in [x for x in self.made if x[0] < end and start < x[1]]:
            if self.made[change].is_doubtful:
                del self.made[change]
        self.add(edit)

    def put_in_doubt(self, change: Change, unproved: str, withdraw: bool = False) -> None:
        """Makes suggestions of an edit and of those that build on it, unless all are fixes."""
        if not self.request.fix_confidence:
            return
        for other, proposal in self.made.items():
            if other == change or change in self._after.get(other, ()):
                self.made[other] = proposal._replace(unproved=proposal.unproved or unproved)
        if withdraw:
            del self.made[change]

    def _original(self, change: Change) -> Change | None:
        """Moves a change of the edited sentence back, unless it touches an earlier one."""
        start, end, new = change
        for first, last, words in sorted(self.made):
            if end <= first and start < first + bool(words and start < end):
                break
            if start < first + len(words) or (start == end == first + len(words) and first == last):
                return None
            start, end = (place + last - first - len(words) for place in (start, end))
        return start, end, new

    def _proposal(self, edit: ScoredEdit) -> Proposal | None:
        if cautions.forbids(self.sentence, edit.change, edit.rule):
            return None
        tree, least = self.sentence.tree, self.request.fix_confidence
        doubt = cautions.doubt(self.sentence, edit.change, edit.rule) if least else ""
        words = applied(tree.leaves(), [edit.change])
        try:
            patch = self.sentence.rewritten(words)
        except Rejected:
            return None
        return Proposal(
            patch,
            projection.project(tree, words),
            edit.confidence,
            rules.RULES[edit.rule],
            unproved=doubt if edit.confidence_alone >= least else _UNPROVED,
            is_doubtful=edit.confidence < self.request.min_confidence,
        )


def _moved(edit: ScoredEdit, to: Change) -> ScoredEdit:
    others = [x._replace(change=(*to[:2], x.change[2])) for x in edit.alternatives]
    return edit._replace(change=to, alternatives=others)
