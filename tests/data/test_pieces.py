import collections
import pickle

import pytest
import tensorflow as tf
from helpers import ODD_LABELS, tree, trees
from hypothesis import given, settings
from hypothesis import strategies as st

from tt_keras import InputError, Tree, Vocabulary
from tt_keras.data.notation import read_brackets
from tt_keras.data.tables import VocabularyTables

COUNTS = collections.Counter({"walking": 9, "talking": 8, "walked": 7, "é": 3})
VOCABULARY = Vocabulary.from_counts(COUNTS, ["S"], 1, 1, num_pieces=20)
TABLES = VocabularyTables(VOCABULARY)
LABELS = ODD_LABELS | st.lists(
    st.sampled_from(["walk", "ing", "é", "ü", "\u2581", " ", "<0x41>"])
).map("".join)


@tf.function(input_signature=[tf.TensorSpec([1], tf.string)], autograph=False)
def graph_ids(texts):
    return TABLES.split(read_brackets(texts, 10_000)[0]).labels


def test_an_unknown_word_is_spelled_in_few_pieces_and_bytes():
    pieces = VOCABULARY.split(tree("talkedü")).leaves()
    assert (len(pieces) <= 5, pieces[-2:]) == (True, ["<0xC3>", "<0xBC>"])
    assert VOCABULARY.split(tree("walking")) == tree("walking")
    assert Vocabulary.from_counts(COUNTS, ["S"], 1, 1, 20).fingerprint == VOCABULARY.fingerprint


@settings(max_examples=60)
@given(trees(LABELS))
def test_pieces_join_again_and_the_graph_splits_alike(original):
    split = VOCABULARY.split(original)
    assert VOCABULARY.join(split) == original
    assert graph_ids([str(original)]).numpy().tolist() == list(
        map(VOCABULARY.token_id, split.walk())
    )


def test_only_a_vocabulary_with_pieces_needs_the_second_format(tmp_path):
    VOCABULARY.save(tmp_path / "file")
    for copy in Vocabulary.load(tmp_path / "file"), pickle.loads(pickle.dumps(VOCABULARY)):
        assert copy.fingerprint == VOCABULARY.fingerprint
        assert copy.split(Tree("talked")) == VOCABULARY.split(Tree("talked"))
    plain = Vocabulary(VOCABULARY.leaves, VOCABULARY.parents)
    assert (plain.get_config()["version"], VOCABULARY.get_config()["version"]) == (1, 2)
    assert plain.fingerprint != VOCABULARY.fingerprint
    with pytest.raises(InputError, match="not a sentencepiece model"):
        Vocabulary.from_config(VOCABULARY.get_config() | {"pieces": "AAAA"})
