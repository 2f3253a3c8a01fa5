import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import VOCABULARY, batch_of, seed_weights, tiny_config

import tt_keras
from tt_keras import InputError, TreeTransformer, models
from tt_keras.config import Config
from tt_keras.layers.baselines.recurrent import Recurrence
from tt_keras.layers.baselines.sequence import sinusoids

PAIR = ("(S a dog b)", "(S a cat b c)")
each = pytest.mark.parametrize("architecture", ["transformer", "lstm"])


def baseline(architecture):
    seed_weights(0)
    return models.build(Config(tiny_config(architecture=architecture)), VOCABULARY)


def scores(model, *pairs):
    return np.asarray(model(batch_of(pairs, False)))


def test_the_fused_recurrence_equals_keras_own_lstm_in_both_directions():
    inputs = np.random.default_rng(0).normal(size=(2, 5, 3)).astype(np.float32)
    ours, theirs = Recurrence(4, return_sequences=True), keras.layers.LSTM(4, return_sequences=True)
    expected = theirs(inputs)
    ours.build(inputs.shape)
    ours.set_weights(theirs.get_weights())
    np.testing.assert_allclose(ours.run(inputs), expected, atol=1e-6)
    backward = ours.run_backward(keras.ops.array(inputs), keras.ops.array([5, 3], "int32"))
    np.testing.assert_allclose(backward[1, :3], theirs(inputs[1:, 2::-1])[0, ::-1], atol=1e-6)


def test_the_fused_recurrence_has_the_gradients_of_keras_own_lstm():
    # Long enough for the cell to grow past where the fused op would clip it by default.
    inputs = tf.constant(np.random.default_rng(0).normal(2, size=(2, 30, 3)), tf.float32)
    seed_weights(0)
    layer = Recurrence(8, return_sequences=True)
    layer.build(inputs.shape)
    found = []
    for run in (layer.run, layer):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            loss = tf.reduce_sum(run(inputs) ** 2)
        found.append(tape.gradient(loss, [inputs, *layer.trainable_variables]))
    for ours, theirs in zip(*found, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)


def test_sinusoids_follow_the_published_formula():
    expected = [np.sin(7), np.cos(7), np.sin(7 / 100), np.cos(7 / 100)]
    np.testing.assert_allclose(sinusoids(np.array([7]), 4)[0], expected, atol=1e-6)


@each
def test_a_baseline_sees_order_but_no_structure_no_padding_and_no_later_step(architecture):
    model = baseline(architecture)
    alone = scores(model, PAIR)[0]
    assert np.abs(scores(model, ("(S b dog a)", PAIR[1]))[0] - alone).max() > 1e-4
    np.testing.assert_allclose(
        scores(model, ("(S (NP a) b)", PAIR[1])), scores(model, ("(S (NP a b))", PAIR[1]))
    )
    beside = scores(model, PAIR, ("(S a b c d e f g h)", "(S a b c d e f g)"))[0, : len(alone)]
    np.testing.assert_allclose(beside, alone, atol=1e-5)
    other = scores(model, (PAIR[0], "(S a dog b c)"))[0]
    np.testing.assert_allclose(other[:3], alone[:3], atol=1e-5)
    assert np.abs(other[3] - alone[3]).max() > 1e-4


@each
def test_cached_steps_equal_the_whole_model(architecture):
    model, batch = baseline(architecture), batch_of([PAIR, ("(S b)", "(S b c d e)")], False)
    source, expected = model.encode(batch), np.asarray(model(batch))
    memory, cache = model.project_memory(source), model.empty_cache(2)
    for step, actions in enumerate(batch["target_actions"].T):
        unused = np.full((2, 1), -1, np.int32)
        found, cache = model.step(
            source, memory, unused, unused, unused, cache, model.token_table()
        )
        np.testing.assert_allclose(found[:, 0], expected[:, step], atol=1e-4)
        cache = cache.with_actions(model.embed_actions(source, actions[:, None]))


@each
def test_a_baseline_survives_a_keras_file_and_a_model_folder(architecture, tmp_path):
    model = baseline(architecture)
    expected = scores(model, PAIR)
    model.save(tmp_path / "model.keras")
    model.save_to_preset(tmp_path / "folder")
    tt_keras.register()
    for loaded in (
        keras.saving.load_model(tmp_path / "model.keras"),
        models.load(tmp_path / "folder"),
    ):
        np.testing.assert_allclose(scores(loaded, PAIR), expected, atol=1e-6)
    with pytest.raises(InputError, match=r"tt_keras\.models\.load"):
        TreeTransformer.from_preset(tmp_path / "folder")
