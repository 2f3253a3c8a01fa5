import json

import pytest
from helpers import ODD_LABELS, VOCABULARY, tree, trees
from hypothesis import given

from tt_keras import InputError, Vocabulary


@given(trees(ODD_LABELS))
def test_any_tree_can_be_split_and_joined(original):
    split = VOCABULARY.split(original)
    assert all(VOCABULARY.token_id(node) < len(VOCABULARY) for node in split.walk())
    assert VOCABULARY.join(split) == original


def test_unknown_labels_are_spelled_in_bytes():
    expected = tree("(<parent> (<pieces> P P) dog (<pieces> <0xC3> <0xA9>))")
    assert VOCABULARY.split(tree("(PP dog é)")) == expected


def test_a_leaf_and_a_parent_with_one_label_differ():
    vocabulary = Vocabulary.build([tree("(NP NP)")])
    assert (
        vocabulary.token_id(tree("NP"))
        < vocabulary.first_parent_id
        <= vocabulary.token_id(tree("(NP)"))
    )


def test_keeps_the_commonest_leaves():
    corpus = [tree("(S the dog)"), tree("(S the cat dog)"), tree("(S the end)")]
    assert Vocabulary.build(corpus, min_count=2).leaves == ("the", "dog")
    assert Vocabulary.build(corpus, max_leaves=1).leaves == ("the",)


def test_is_saved_with_a_version(tmp_path):
    path = tmp_path / "vocabulary.json"
    VOCABULARY.save(path)
    assert Vocabulary.load(path).fingerprint == VOCABULARY.fingerprint
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    with pytest.raises(InputError, match="Upgrade tt-keras"):
        Vocabulary.load(path)
