import math

import numpy as np
import pytest
import tensorflow as tf
from helpers import ODD_LABELS, VOCABULARY, derive_actions, tree, trees
from hypothesis import given, settings
from hypothesis import strategies as st

from tt_keras.data.notation import print_brackets, read_brackets
from tt_keras.data.tables import VocabularyTables
from tt_keras.decoding import outputs
from tt_keras.decoding.beam_search import Finished
from tt_keras.trees import results

TABLES = VocabularyTables(VOCABULARY)


@tf.function(
    input_signature=[tf.TensorSpec([None], tf.string), tf.TensorSpec([None, 1, None], tf.int32)]
)
def written(sources, actions):
    source = TABLES.split(read_brackets(sources, 10_000)[0])
    forest = TABLES.join(
        outputs.apply_actions(source, actions, len(VOCABULARY), VOCABULARY.first_parent_id)
    )
    return print_brackets(forest, tf.size(sources)), forest.origins


def write(pairs):
    rows = [
        [VOCABULARY.action_id(a) for a in derive_actions(*map(VOCABULARY.split, pair))]
        for pair in pairs
    ]
    actions = tf.ragged.constant(rows, tf.int32).to_tensor()[:, None]
    texts, origins = written([str(source) for source, _ in pairs], actions)
    return [text.decode() for text in texts.numpy()], list(origins.numpy())


@settings(max_examples=50)
@given(st.lists(st.tuples(trees(ODD_LABELS), trees(ODD_LABELS)), min_size=1, max_size=3))
def test_actions_print_as_their_target(pairs):
    assert write(pairs)[0] == [str(target) for _, target in pairs]


def test_origins_refer_to_the_unsplit_source():
    pair = tree("(S (PP unknown dog) (VP cat))"), tree("(S (PP unknown dog) a (VP cat))")
    assert write([pair])[1] == [0, 1, 2, 3, -1, 4, 5]


def rank(candidates, keep, min_confidence=0.5, absolute=False, origins=None):
    texts, chances, faults = zip(*candidates, strict=True)
    finished = Finished(
        None, tf.math.log([chances]), tf.constant([math.log(keep) if keep else -1e9])
    )
    blank = tf.fill([1, len(texts)], "")
    unchanged = tf.constant(["src"]), tf.constant(["0"])
    ranked = outputs.rank_corrections(
        tf.constant([texts]),
        tf.constant([origins]) if origins else blank,
        tf.constant([faults]),
        finished,
        unchanged,
        tf.constant([min_confidence]),
        absolute,
        pooled=bool(origins),
    )
    return results.from_columns({key: x.numpy() for key, x in ranked._asdict().items()})[0]


def test_a_likely_edit_beats_a_likelier_single_copy():
    found = rank([("a", 0.2, "ok"), ("a", 0.15, "ok"), ("b", 0.1, "ok")], keep=0.3)
    assert [h.text for h in found.hypotheses] == ["a", "b", "src"]
    np.testing.assert_allclose(
        [h.confidence for h in found.hypotheses], [0.7, 0.35, 0.3], atol=1e-6
    )


def test_below_the_threshold_the_source_comes_first():
    assert [h.text for h in rank([("a", 0.2, "ok")], 0.3, 0.8).hypotheses] == ["src", "a"]


def test_an_absolute_confidence_is_the_trees_own_probability():
    found = rank([("a", 0.4, "ok"), ("b", 0.1, "ok")], keep=0.01, absolute=True)
    assert [h.text for h in found.hypotheses] == ["src", "a", "b"]
    np.testing.assert_allclose(
        [h.confidence for h in found.hypotheses], [0.01, 0.4, 0.1], atol=1e-6
    )


def test_the_best_edit_gains_its_likely_twins_and_no_other_edit():
    edits = [("a", 0.4, "ok"), ("b", 0.25, "ok"), ("c", 0.2, "ok"), ("d", 0.05, "ok")]
    found = rank(edits, keep=0.01, absolute=True, origins=["0 -1", "0 1", "0 -1", "0 -1"])
    assert [h.text for h in found.hypotheses] == ["a", "b", "c", "d", "src"]
    np.testing.assert_allclose(
        [h.confidence for h in found.hypotheses], [0.6, 0.25, 0.2, 0.05, 0.01], atol=1e-6
    )


def test_without_copying_the_likeliest_tree_wins():
    assert rank([("src", 0.02, "ok"), ("a", 0.01, "ok")], keep=0).text == "src"
    assert rank([("a", 0.02, "ok"), ("src", 0.01, "ok")], keep=0).text == "a"


@pytest.mark.parametrize("fault", ["no_leaves", "length_limit"])
def test_a_broken_best_output_gives_the_source_and_a_status(fault):
    found = rank([("a", 0.8, fault), ("b", 0.1, "ok")], keep=0.01)
    assert (found.status, [h.text for h in found.hypotheses]) == (fault, ["src", "b"])
