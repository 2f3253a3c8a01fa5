import numpy as np

from tt_keras.layers.base import MASKED
from tt_keras.layers.extensions.copy_head import with_leaves_merged
from tt_keras.layers.source import Source

# The tree (9 5 6 5 5), and padding.
TOKENS, PARENTS = np.array([[9, 5, 6, 5, 5, 0]], "int32"), np.array([[-1, 0, 0, 0, 0, -1]], "int32")
SOURCE, IS_LEAF = Source(None, None, TOKENS, PARENTS, None), (TOKENS > 0) & (TOKENS < 9)


def test_a_leaf_behind_the_cursor_gives_its_mass_to_its_token():
    rng = np.random.default_rng(0)
    generated, pointed = (rng.normal(0, 3, x).astype("f") for x in [(1, 2, 10), (1, 2, 6, 2)])
    cursors = np.array([[4, 1]], "int32")
    expected = np.exp(np.concatenate([generated, pointed.reshape(1, 2, 12)], -1))
    for node in (1, 2, 3):
        expected[0, 0, TOKENS[0, node]] += expected[0, 0, 10 + 2 * node]
        expected[0, 0, 10 + 2 * node] = 0

    found = with_leaves_merged(SOURCE, IS_LEAF, generated, pointed, cursors)

    np.testing.assert_allclose(np.exp(found), expected, rtol=1e-5)


def test_the_released_function_still_takes_log_probabilities():
    from tt_keras.models.source import merge_leaf_copies

    scores = np.full((1, 1, 22), np.log(1 / 22), "f")

    found = merge_leaf_copies(SOURCE, IS_LEAF, scores, np.array([[-1]], "int32"), 10).numpy()

    np.testing.assert_allclose(np.exp(found[0, 0, 4:8]) * 22, [1, 4, 2, 1], rtol=1e-5)
    assert found[0, 0, 12:20:2].tolist() == [MASKED] * 4
