"""What the loop over English sentences asks of a scorer."""

import abc
import dataclasses
from collections.abc import Sequence, Set
from typing import NamedTuple

from tt_keras.checkers.english.edit_filter import EditFilter
from tt_keras.checkers.interface import Request
from tt_keras.frontends.base import Patch
from tt_keras.frontends.english.document import Sentence
from tt_keras.text.changes import Rule
from tt_keras.trees import Tree
from tt_keras.trees.results import Decoded
from tt_keras.trees.status import Status


@dataclasses.dataclass(eq=False)
class SentenceState:
    """A sentence between two passes.

    Attributes:
        sentence: As it was written.
        document: The number of its text in the batch.
        edit_filter: That of its text.
        tree: Its tree, with the edits of the earlier passes.
        decoded: What the search made of that tree.
    """

    sentence: Sentence
    document: int
    edit_filter: EditFilter
    tree: Tree
    decoded: Decoded


class Proposal(NamedTuple):
    """A repair of a sentence as it was written. It can be made whether or not the others are.

    Attributes:
        patch: Its edits.
        tree: The sentence's tree with this repair alone.
        confidence: From 0 to 1.
        rule: Its kind, if it has only one.
        unproved: If it is only a suggestion, what completes "We cannot tell ...".
        alternatives: Other repairs of the same place, likeliest first.
        is_doubtful: Whether it is listed only on request, and never applied.
    """

    patch: Patch
    tree: Tree
    confidence: float
    rule: Rule | None = None
    unproved: str = ""
    alternatives: Sequence["Proposal"] = ()
    is_doubtful: bool = False


class Scorer(abc.ABC):
    """Chooses the edits for one batch of sentences, and remembers them from pass to pass.

    Attributes:
        skips: The results of a search after which a sentence is reported as skipped.
    """

    skips: Set[Status]

    def __init__(self, request: Request) -> None:
        self.request, self.settings = request, request.decoder.config.decoding

    @abc.abstractmethod
    def search(self, trees: Sequence[Tree]) -> list[Decoded]:
        """Runs the model, for as many candidates as this scorer needs."""

    @abc.abstractmethod
    def edit(self, states: Sequence[SentenceState]) -> dict[SentenceState, list[str]]:
        """Takes one pass, and returns the new words of each sentence that it has edited.

        The first pass has every sentence, in order, and a later one only some of the edited ones.
        """

    @abc.abstractmethod
    def proposals(self, states: Sequence[SentenceState]) -> list[list[Proposal]]:
        """Returns each sentence's repairs, after the last pass."""
