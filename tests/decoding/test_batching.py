import numpy as np
import pytest
import tensorflow as tf
from helpers import tiny_model

from tt_keras.data.tables import source_batch
from tt_keras.decoding import batching
from tt_keras.decoding.pipeline import Pipeline


@pytest.mark.parametrize("locator", [False, True])
def test_encoding_in_parts_gives_what_the_whole_batch_would(locator, monkeypatch):
    monkeypatch.setattr(batching, "_PART_NODES", 10)
    model = tiny_model(copy_actions=True, locator=locator)
    texts = [f"(S {' '.join(['dog', '(S cat)'] * count)})" for count in (1, 4, 1, 2, 1)]
    forest, _ = Pipeline(model).read(tf.constant(texts))
    whole = model.encode(source_batch(forest, len(texts)))

    found = batching.encoded(model, forest, tf.constant(len(texts)))

    for name in ("bias", "tokens", "parents", "right_siblings"):
        np.testing.assert_array_equal(getattr(found, name), getattr(whole, name))
    real = whole.tokens.numpy() > 0
    for name in ("memory", "edit_odds")[: 1 + locator]:
        np.testing.assert_allclose(
            getattr(found, name)[real], getattr(whole, name)[real], atol=1e-4
        )
