"""Learns from people's corrections which errors they make beside which words, and how often."""

import collections
from collections.abc import Iterable, Iterator, Sequence

from tt_keras.checkers.english.closed_classes import MARKS
from tt_keras.frontends.english import rewriting

Words = Sequence[str]
Error = tuple[int, int, list[str]]
# Some correct words, with the word before them or the one after them or neither.
_Place = tuple[str | None, str, str | None]

_MAX_WORDS = 2
# A rare place would otherwise be certain to go wrong.
_UNSEEN_USES = 150
# Writers differ on commas and capitals, so a commit that changes one says less.
_TASTE = 0.4


class Habits:
    """The chance of each error at each place.

    Args:
        corrections: Sentences, each with its correction.
        correct: Other sentences, which show how common each place is.
    """

    def __init__(
        self, corrections: Iterable[tuple[Words, Words]], correct: Iterable[Words]
    ) -> None:
        made: dict[_Place, dict[str, float]] = collections.defaultdict(
            lambda: collections.defaultdict(float)
        )
        for old, new in corrections:
            for start, end, written in rewriting.changes(new, old):
                if max(end - start, len(written)) <= _MAX_WORDS and end < len(new):
                    wrong, meant = " ".join(written), " ".join(new[start:end])
                    is_taste = wrong.lower() == meant.lower() or MARKS & {wrong, meant}
                    for place in _places(new, start, end):
                        made[place][wrong] += _TASTE if is_taste else 1
        uses = collections.Counter(x for words in correct for _, _, x in _all(words) if x in made)
        self._chances = {
            place: [(wrong, count / (uses[place] + _UNSEEN_USES)) for wrong, count in own.items()]
            for place, own in made.items()
        }

    def errors(self, words: Words) -> list[tuple[Error, float]]:
        """Lists the errors that fit a correct sentence, each with its weight."""
        return [
            ((start, end, wrong.split()), chance)
            for start, end, place in _all(words)
            for wrong, chance in self._chances.get(place, ())
        ]


def _all(words: Words) -> Iterator[tuple[int, int, _Place]]:
    for start in range(len(words)):
        for end in range(start, min(start + _MAX_WORDS + 1, len(words))):
            for place in _places(words, start, end):
                yield start, end, place


def _places(words: Words, start: int, end: int) -> list[_Place]:
    before, own = words[start - 1] if start else "", " ".join(words[start:end])
    beside: list[_Place] = [(before, own, None), (None, own, words[end])]
    return [*beside, (None, own, None)] if own else beside
