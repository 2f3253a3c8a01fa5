"""One sentence's candidate edits, and the features that the judge reads."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from tt_keras.checkers.english import lexicon, rules
from tt_keras.checkers.english.closed_classes import AUXILIARIES, PAST_TIMES
from tt_keras.checkers.english.edit_filter import EditFilter
from tt_keras.checkers.english.judging import candidates, features
from tt_keras.checkers.english.rules import Change
from tt_keras.checkers.interface import Cache
from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup.block import Kind
from tt_keras.frontends.english.rewriting import applied
from tt_keras.trees import Tree
from tt_keras.trees.results import Decoded
from tt_keras.trees.status import Status

# The model's search runs only for a sentence that it is so likely to edit.
MIN_EDIT_PROBABILITY = 0.3


class CandidateSet:
    """A sentence's candidates.

    Args:
        tree: The sentence.
        decoded: What the search made of it, at a threshold of `MIN_EDIT_PROBABILITY`.
        edit_filter: Says which changes may be made at all.
        block: The kind of block that the sentence stands in.

    Attributes:
        words: The sentence's.
        nbest: The changes of each tree in the search's list, and its share.
        kinds: Each candidate's rule.
        changes: The candidates.
        rows: Their `features.plain`.
        shares: Each one's share of the search's list.
    """

    def __init__(
        self, tree: Tree, decoded: Decoded, edit_filter: EditFilter, block: Kind = "paragraph"
    ) -> None:
        self.words, text = tree.leaves(), str(tree)
        listed = decoded.hypotheses if decoded.status == Status.OK else []
        edit_probability = 1 - next((x.confidence for x in listed if x.text == text), 1.0)
        self.nbest = candidates.nbest_edits(self.words, listed) if len(listed) > 1 else []
        marginals = candidates.EditMarginals(len(self.words), self.nbest)
        verbs = rules.verbs_of(tree)
        shares = candidates.gather(self.words, self.nbest, marginals)
        kinds = {change: rules.kind_of(self.words, change, verbs) for change in shares}
        self.kinds = {
            change: kind
            for change, kind in kinds.items()
            if edit_filter.allows(self.words, block, change, kind)
        }
        _keep_the_tense(self.words, self.kinds, shares)
        self.changes = list(self.kinds)
        self.shares = {change: shares[change] for change in self.changes}
        self.rows = features.plain(self.words, shares, self.kinds, edit_probability, marginals)

    def go_together(self, first: Change, second: Change) -> bool:
        """Says whether both can be made, without a look at the sentence in between.

        Two changes may be rivals that correct the same error, as in `the tests passes`.
        """
        (_, end, _), (start, *_) = sorted([first, second])
        if end > start or first[0] == second[0]:
            return False
        kinds = {self.kinds[first], self.kinds[second]}
        if kinds == {"noun-number", "agreement"} or (
            kinds == {"noun-number", "verb-form"} and end == start
        ):
            return False
        alone, other, both = (
            sum(share for edits, share in self.nbest if own <= edits)
            for own in ({first}, {second}, {first, second})
        )
        if both > min(alone, other) / 2:
            return True
        return end < start and not kinds.isdisjoint(["spelling", "capitalization", "punctuation"])


def _keep_the_tense(
    words: Sequence[str], kinds: dict[Change, str], shares: dict[Change, float]
) -> None:
    """The past tense also corrects a verb that does not agree, but it changes the meaning.

    Unless the sentence speaks of the past, such a candidate gives its share to the present tense,
    if the search lists that too.
    """
    pasts = [x for x in kinds if len(x[2]) == 1 == x[1] - x[0] and lexicon.is_past(x[2][0].lower())]
    if pasts and not any(x in PAST_TIMES or lexicon.is_past(x) for x in map(str.lower, words)):
        # After an auxiliary, it is a participle.
        finite = (x for x in pasts if AUXILIARIES.isdisjoint(words[max(0, x[0] - 2) : x[0]]))
        for past in (change for change in finite if kinds[change] == "verb-form"):
            rivals = (
                x for x in kinds if x[:2] == past[:2] and kinds[x] == "agreement" and shares[x]
            )
            if present := max(rivals, key=shares.__getitem__, default=None):
                shares[present] += shares.pop(past)
                del kinds[past]


def informed_rows(
    asked: Sequence[tuple[CandidateSet, Sequence[int]]], model: str, cache: Cache | None
) -> list[np.ndarray]:
    """Adds a language model's scores to the rows of some candidates of each sentence."""
    questions = [
        (_line(found.words), [_line(applied(found.words, [found.changes[n]])) for n in own])
        for found, own in asked
    ]
    return [
        np.hstack([found.rows[own], features.of_scores([found.changes[n] for n in own], scores)])
        for (found, own), scores in zip(asked, _scores(questions, model, cache), strict=True)
    ]


def _scores(
    questions: Sequence[tuple[str, list[str]]], model: str, cache: Cache | None
) -> list[list[Any]]:
    def key(text: str, version: str) -> str:
        return hashlib.sha256(json.dumps(["opinion 1", model, text, version]).encode()).hexdigest()

    # A folder can change under its name.
    cache = cache if "@" in model else None
    known = cache.get([key(text, x) for text, own in questions for x in own]) if cache else {}
    new = [(text, [x for x in own if key(text, x) not in known]) for text, own in questions]
    if new := [question for question in new if question[1]]:
        from tt_keras.checkers.english.judging import language_model

        answers = zip(new, language_model.load(model).scores(new), strict=True)
        fresh = {
            key(text, version): score
            for (text, own), scores in answers
            for version, score in zip(own, scores, strict=True)
        }
        known |= fresh
        if cache:
            cache.put(fresh)
    return [[known[key(text, version)] for version in own] for text, own in questions]


def _line(words: Sequence[str]) -> str:
    return prose.text_of(words) + "\n"
