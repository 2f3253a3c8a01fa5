"""Corrects sentences in passes, each of which searches, votes and respells."""

import dataclasses
from collections.abc import Callable, Sequence

from tt_keras.checkers.english import voting
from tt_keras.checkers.interface import Decoder
from tt_keras.frontends.english import document
from tt_keras.frontends.english.inflection import words_of
from tt_keras.trees import Tree
from tt_keras.trees.results import NO_SCORE, Decoded, Hypothesis
from tt_keras.trees.status import Status


def corrected(
    decoder: Decoder,
    trees: list[Tree],
    min_confidence: float,
    reread: Callable[[Sequence[Tree]], list[Tree]],
) -> list[Decoded]:
    """Takes `decoding.passes` over the trees. Each later pass's edit goes first in its list.

    `reread` turns corrected trees into the inputs of another pass.
    """
    results = _one_pass(decoder, trees, min_confidence)
    if decoder.config.decoding.passes == 1:
        return results
    edited = [row for row, tree in enumerate(trees) if results[row].text != str(tree)]
    for _ in range(decoder.config.decoding.passes - 1):
        inputs = reread([results[row].hypotheses[0].tree for row in edited])
        latest = zip(edited, inputs, _one_pass(decoder, inputs, min_confidence), strict=True)
        again = {row: found.hypotheses[0] for row, tree, found in latest if found.text != str(tree)}
        for row, best in again.items():
            status, earlier = results[row]
            confidence = min(earlier[0].confidence, best.confidence)
            best = dataclasses.replace(best, confidence=confidence, origins=())
            results[row] = Decoded(status, [best, *earlier])
        edited = list(again)
    # A later pass can take back what an earlier one did.
    for row, (tree, (status, listed)) in enumerate(zip(trees, results, strict=True)):
        if status == Status.OK and words_of(listed[0].tree) == words_of(tree):
            results[row] = Decoded(status, [])
    return results


def _one_pass(decoder: Decoder, trees: list[Tree], min_confidence: float) -> list[Decoded]:
    settings = decoder.config.decoding
    # No change has a greater share than editing at all, so that threshold loses no votes.
    search_all = settings.vote and (settings.absolute_confidence or settings.is_calibrated)
    results = decoder.decode(trees, min_confidence, search_all, progress=True)
    for row, (tree, (status, listed)) in enumerate(zip(trees, results, strict=True)):
        if status == Status.OK:
            listed = [_voted(tree, listed, min_confidence)] if settings.vote else listed
            listed = _respelled(tree, listed) if settings.respell else listed
            results[row] = Decoded(status, listed)
    return results


def _voted(tree: Tree, listed: list[Hypothesis], min_confidence: float) -> Hypothesis:
    ballots = [(found.tree, found.score) for found in listed]
    voted, share = voting.vote(tree, ballots, min_confidence) or (tree, 1.0)
    return Hypothesis(str(voted), NO_SCORE, share)


def _respelled(tree: Tree, listed: list[Hypothesis]) -> list[Hypothesis]:
    if not (listed and (fixed := document.respelled(tree, listed[0].tree))):
        return listed
    confidence = 1.0 if listed[0].text == str(tree) else listed[0].confidence
    return [Hypothesis(str(fixed), NO_SCORE, confidence), *listed]
