"""Fits the judge of English edits to a model, on sentences that the model was not trained on."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from tt_keras.checkers.english.edit_filter import EditFilter
from tt_keras.checkers.english.judging import ranking
from tt_keras.checkers.english.judging.candidate_set import (
    MIN_EDIT_PROBABILITY,
    CandidateSet,
    informed_rows,
)
from tt_keras.checkers.english.judging.judge import Judge, Network
from tt_keras.checkers.interface import Decoder
from tt_keras.corpora.example import Example
from tt_keras.errors import InputError
from tt_keras.frontends.english import inflection
from tt_keras.frontends.english.rewriting import applied
from tt_keras.trees import Tree

MIN_RIGHT = 20
# A judge is fitted on text with an error in so many of the sentences.
USUAL_RATE = 0.1
_WIDTH, _DROPOUT, _STEPS, _BATCH, _RATE = 96, 0.2, 6000, 512, 0.01
# The penalty on the weights shrinks once there are more than so many right candidates.
_DECAY, _PLENTY = 2e-4, 4000
# People correct only about this share of their errors. The others count as right in the data.
_NOTICED = 0.75


class LabelledSentence(NamedTuple):
    """A sentence, which of its candidates are right, whether it has errors, and its weight."""

    candidates: CandidateSet
    labels: np.ndarray
    is_flawed: bool
    weight: float


def labelled(
    decoder: Decoder, examples: Sequence[Example], weight: float
) -> list[LabelledSentence]:
    """Runs the model on examples, and compares each candidate with their targets."""
    trees = [Tree.from_brackets(example.source) for example in examples]
    found = []
    for example, tree, decoded in zip(
        examples, trees, decoder.decode(trees, MIN_EDIT_PROBABILITY, progress=True), strict=True
    ):
        words = tree.leaves()
        candidates = CandidateSet(tree, decoded, EditFilter())
        targets = [inflection.words_of(Tree.from_brackets(text)) for text in example.targets]
        edited = (applied(words, [change]) for change in candidates.changes)
        labels = [any(leads_to(words, new, target) for target in targets) for new in edited]
        found.append(
            LabelledSentence(candidates, np.array(labels, bool), not example.is_correct, weight)
        )
    return found


def leads_to(source: Sequence[str], edited: Sequence[str], target: Sequence[str]) -> bool:
    """Says whether an edit lies on a shortest way from a sentence to its correction."""
    distance = Levenshtein.distance
    return distance(source, edited) + distance(edited, target) == distance(source, target)


def fit(
    decoder: Decoder, sentences: Sequence[LabelledSentence], note: Callable[[str], None]
) -> Judge:
    """Returns a judge that is calibrated for text with `USUAL_RATE` of errors."""
    sentences = [x for x in _at_the_usual_rate(sentences) if x.candidates.changes]
    if (right := sum(sentence.labels.sum() for sentence in sentences)) < MIN_RIGHT:
        raise InputError(f"only {right} candidates are right, and a judge needs {MIN_RIGHT}")
    everything = [
        (x.candidates.rows, x.labels, np.full(len(x.labels), x.weight)) for x in sentences
    ]
    rows, labels, weights = map(np.concatenate, zip(*everything, strict=True))
    note(f"{len(labels):,} candidates, of which {right:,} are right")
    plain = _network(rows, labels, weights, np.zeros(len(labels)))
    model = decoder.config.decoding.language_model

    logits = [plain(sentence.candidates.rows) for sentence in sentences]
    shifted = (
        x + ranking.MAX_ASKING_SHIFT if its.labels.sum() > 1 else x
        for x, its in zip(logits, sentences, strict=True)
    )
    chosen = [ranking.worth_asking(ranking.sigmoid(own)) for own in shifted]
    asked = [(x, own, its) for x, own, its in zip(sentences, chosen, logits, strict=True) if own]
    note(f"asking the language model about {sum(map(len, chosen)):,} of them")
    informed = informed_rows([(x.candidates, own) for x, own, _ in asked], model, decoder.cache)
    columns = [(x.labels[own], np.full(len(own), x.weight), its[own]) for x, own, its in asked]
    return Judge(
        plain, _network(np.concatenate(informed), *map(np.concatenate, zip(*columns, strict=True)))
    )


def _at_the_usual_rate(sentences: Sequence[LabelledSentence]) -> list[LabelledSentence]:
    flawed, correct = (
        sum(x.weight for x in sentences if x.is_flawed == side) for side in (True, False)
    )
    if not (flawed and correct):
        raise InputError("a judge needs both sentences with errors and correct ones")
    scale = flawed / correct * (1 / USUAL_RATE - 1)
    return [x if x.is_flawed else x._replace(weight=x.weight * scale) for x in sentences]


def _loss(labels: Any, logits: Any) -> Any:
    from keras import ops

    right, wrong = ops.log_sigmoid(logits), ops.log1p(-_NOTICED * ops.sigmoid(logits))
    return -ops.where(labels > 0, right, wrong)[:, 0]


def _network(
    rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, offsets: np.ndarray
) -> Network:
    """Learns what to add to `offsets`, to have the log-odds of `labels`."""
    import keras

    keras.utils.set_random_seed(0)
    mean, scale = rows.mean(0), np.maximum(rows.std(0), 0.25)
    inputs, offset = keras.Input(rows.shape[1:]), keras.Input([1])
    penalty = _DECAY * min(1.0, _PLENTY / int(labels.sum()))
    decay = keras.regularizers.L2(penalty)
    inner = keras.layers.Dense(_WIDTH, "relu", kernel_regularizer=decay)
    outer = keras.layers.Dense(1, use_bias=False, kernel_regularizer=decay)
    direct = keras.layers.Dense(1, kernel_regularizer=keras.regularizers.L2(penalty / 10))
    hidden = keras.layers.Dropout(_DROPOUT)(inner(inputs))
    model = keras.Model([inputs, offset], outer(hidden) + direct(inputs) + offset)
    epochs = max(1, min(100, _STEPS * _BATCH // len(rows)))
    rate = keras.optimizers.schedules.CosineDecay(_RATE, epochs * (len(rows) // _BATCH + 1))
    model.compile(keras.optimizers.Adam(rate), _loss)
    # The right candidates weigh the same against the penalty, however many are wrong.
    weights = weights * 0.1 * len(rows) / weights[labels].sum()
    given = [(rows - mean) / scale, offsets[:, None]]
    model.fit(given, labels[:, None], _BATCH, epochs, verbose=0, sample_weight=weights)
    (first, first_bias), (second,), (third, bias) = (
        x.get_weights() for x in (inner, outer, direct)
    )
    first, third = first / scale[:, None], third[:, 0] / scale
    return Network(first, first_bias - mean @ first, second[:, 0], third, bias[0] - mean @ third)
