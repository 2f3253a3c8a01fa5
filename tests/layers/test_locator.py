import numpy as np
import pytest
from helpers import VOCABULARY, batch_of, tiny_model

from tt_keras.layers.extensions.locator import Locator
from tt_keras.layers.extensions.namesakes import find_namesakes
from tt_keras.trees import FlatTree, Tree

TREES = ["(S (NP a dog) (VP a (NP cat a)) dog)", "(S (NP b) b)"]
BATCH = batch_of([(tree, tree) for tree in TREES], True)


def test_a_leaf_is_linked_to_the_leaves_with_its_label():
    tokens = BATCH["source_tokens"]
    is_leaf = (tokens > 0) & (tokens < VOCABULARY.first_parent_id)
    nearest, shares = map(np.asarray, find_namesakes(tokens, is_leaf))
    linked = {tuple(place): nearest[tuple(place)].tolist() for place in np.argwhere(shares.any(-1))}
    assert linked == {
        (0, 2): [-1, 5], (0, 5): [2, 8], (0, 8): [5, -1], (0, 3): [-1, 9], (0, 9): [3, -1],
        (1, 2): [-1, 3], (1, 3): [2, -1],
    }  # fmt: skip
    assert (nearest[~shares.any(-1)] == -1).all()
    assert shares[0, 5].tolist() == [0, 0, 0.5, 0, 0, 0, 0, 0, 0.5, 0]


def test_fresh_links_change_nothing():
    plain, linked = tiny_model(copy_actions=True), tiny_model(copy_actions=True, namesakes=True)
    shared = [weight for weight in linked.weights if "/links_" not in weight.path]
    assert len(shared) < len(linked.weights)
    for weight, given in zip(shared, plain.weights, strict=True):
        weight.assign(given)
    np.testing.assert_allclose(linked(BATCH), plain(BATCH), atol=1e-5)


def test_the_locator_sums_odds_inside_and_after_each_subtree():
    memory = np.random.default_rng(0).normal(size=(*BATCH["source_tokens"].shape, 1))
    locator = Locator(1)
    locator.build(memory.shape)
    locator.score.set_weights([np.ones((1, 1)), np.array([5.0])])
    found = np.exp(locator(memory, BATCH["source_parents"], BATCH["source_tokens"] > 0))
    for row, text in enumerate(TREES):
        flat, odds = FlatTree(Tree.from_brackets(text)), np.exp(memory[row, :, 0])
        for node, parent in enumerate(flat.parents):
            rest = odds[parent] + odds[flat.end(node) : flat.end(parent)].sum() if node else 1
            inside = odds[node : flat.end(node)].sum()
            assert found[row, node] == pytest.approx([inside, rest], rel=1e-4)


def test_the_locator_needs_copy_actions():
    with pytest.raises(ValueError, match="copy_actions"):
        tiny_model(locator=True)
