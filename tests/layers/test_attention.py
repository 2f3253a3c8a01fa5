import keras
import numpy as np
from helpers import VOCABULARY, batch_of

from tt_keras import layers


def test_equals_keras_multi_head_attention():
    states, memory = np.random.default_rng(0).normal(size=(2, 3, 5, 8)).astype("float32")
    ours, theirs = layers.Attention(8, 2), keras.layers.MultiHeadAttention(2, 4, use_bias=False)
    ours.build(states.shape)
    theirs.build(states.shape, memory.shape)
    theirs.set_weights(
        [a.reshape(b.shape) for a, b in zip(ours.get_weights(), theirs.weights, strict=True)]
    )
    np.testing.assert_allclose(ours(states, memory), theirs(states, memory), atol=1e-5)


def test_tree_heads_see_the_subtree_and_the_neighbouring_leaves():
    batch = batch_of([("(S (NP a dog) (VP b) c)", "a")], False)
    is_leaf = batch["source_tokens"] < VOCABULARY.first_parent_id
    bias = layers.tree_head_bias(batch["source_parents"], is_leaf, 4).numpy()[0]
    subtree, previous, following, free = bias

    def seen(row):
        return list(np.flatnonzero(row > -1e6))

    assert [seen(subtree[node]) for node in (0, 1, 3, 4)] == [
        list(range(7)),
        [1, 2, 3],
        [3],
        [4, 5],
    ]
    assert seen(previous[5]) == [2, 3, 5]
    assert previous[5, 3] > previous[5, 2]
    assert seen(following[2]) == [2, 3, 5, 6]
    assert following[2, 3] > following[2, 5] > following[2, 6]
    assert not free.any()
