import keras
import numpy as np
import pytest

from tt_keras import load_config
from tt_keras.training import losses
from tt_keras.training.schedule import InverseSquareRoot, learning_rate


def test_label_smoothing_equals_keras_cross_entropy():
    logits = np.random.default_rng(0).normal(size=(2, 3, 5)).astype("float32")
    actions = np.array([[1, 4, 2], [5, 3, 0]])
    # Padding is one more action, which is never possible.
    scores = np.pad(keras.ops.log_softmax(logits), [(0, 0), (0, 0), (1, 0)], constant_values=-1e9)
    expected = keras.losses.categorical_crossentropy(
        keras.ops.one_hot(actions - 1, 5), logits, from_logits=True, label_smoothing=0.1
    )
    found = losses.step_losses(scores, actions, 0.1)
    np.testing.assert_allclose(found, expected * (actions > 0), atol=1e-5)


def test_edits_weigh_more_and_padding_nothing():
    found = losses.step_weights(np.array([[7, 8, 9, 0]]), np.array([[0, 1, 0, 0]]), 3.0, 2.0)
    np.testing.assert_array_equal(found, [[2, 3, 1, 0]])


def test_the_rate_warms_up_and_then_falls_as_the_inverse_square_root():
    schedule = InverseSquareRoot(512**-0.5, 4000)
    peak = (512 * 4000) ** -0.5
    rates = [float(schedule(step - 1)) for step in (1000, 4000, 16_000)]
    assert rates == pytest.approx([peak / 4, peak, peak / 2], rel=1e-4)
    cooled = InverseSquareRoot(512**-0.5, 4000, total_steps=17_000, cooldown_steps=2000)
    assert float(cooled(16_000)) == pytest.approx(peak / 4, rel=1e-3)
    config = load_config("paper_base", ["steps=17000", "cooldown_steps=2000"])
    for step in (0, 999, 9000, 16_000):
        assert learning_rate(config, step, 0.0) == pytest.approx(float(cooled(step)), rel=1e-4)
