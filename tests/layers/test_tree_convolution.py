import numpy as np
import pytest
from helpers import batch_of

from tt_keras import layers

SOURCES = ["(S (NP a dog) (VP b (NP cat)) c)", "(S a)", "a"]


@pytest.mark.parametrize("use_node", [True, False])
def test_block_equals_a_node_by_node_loop(use_node):
    rng = np.random.default_rng(0)
    batch = batch_of([(source, source) for source in SOURCES], False)
    parents, siblings = batch["source_parents"], batch["source_siblings"]
    states = rng.normal(size=(*parents.shape, 5)).astype("float32")
    block = layers.TreeConvolution(d_model=4, d_ff=7, use_node=use_node)
    block.build(states.shape)
    block.set_weights([rng.normal(size=weight.shape) for weight in block.weights])
    no_parent, no_sibling = block.missing.numpy()
    *w_t, w_p, w_s = np.split(block.inner.kernel.numpy(), 2 + use_node)

    expected = np.zeros((*parents.shape, 4))
    for b, t in np.ndindex(parents.shape):
        x_p = no_parent if parents[b, t] < 0 else states[b, parents[b, t]]
        x_s = no_sibling if siblings[b, t] < 0 else states[b, siblings[b, t]]
        inner = x_p @ w_p + x_s @ w_s + block.inner.bias.numpy()
        inner += states[b, t] @ w_t[0] if use_node else 0
        expected[b, t] = (
            np.maximum(inner, 0) @ block.outer.kernel.numpy() + block.outer.bias.numpy()
        )
    np.testing.assert_allclose(block(states, parents, siblings), expected, atol=1e-4)
