import numpy as np

from tt_keras.layers.extensions.copy_head import last_namesakes, with_leaves_merged
from tt_keras.layers.source import Source

# The tree (9 5 6 5 5), and padding.
TOKENS, PARENTS = np.array([[9, 5, 6, 5, 5, 0]], "int32"), np.array([[-1, 0, 0, 0, 0, -1]], "int32")
SOURCE = Source(None, None, TOKENS, PARENTS, None, last_namesakes=last_namesakes(TOKENS, 10))
IS_LEAF = (TOKENS > 0) & (TOKENS < 9)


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
