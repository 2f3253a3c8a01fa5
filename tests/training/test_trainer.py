"""One step on several devices. `make check-gpu` runs these on GPUs instead of logical CPUs."""

import dataclasses
import functools
import os

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import VOCABULARY, batch_of, seed_weights, tiny_config

from tt_keras.config import Config, TrainingConfig
from tt_keras.data.batches import GROUP_KEY, in_few_shapes
from tt_keras.training.adam import Adam
from tt_keras.training.devices import mirrored
from tt_keras.training.trainer import Trainer

KIND = os.environ.get("TT_KERAS_TEST_DEVICES", "CPU")
PAIRS = [
    ("(S a dog)", "(S dog)"),
    ("(S (NP a) (VP b c))", "(S (NP a cat) (VP c b dog) a)"),
    ("a", "a"),
    ("(S (NP a b c d e f))", "(S (NP a b c d e f) (VP cat))"),
    ("(NP cat)", "(S (NP cat))"),
    ("(VP b)", "(VP b)"),
]
NO_DROPOUT = {f.name: 0.0 for f in dataclasses.fields(tiny_config()) if f.name.endswith("dropout")}


def uneven_batch(pairs=PAIRS):
    batch = batch_of(pairs, True)
    batch["target_edits"][1::2, 1:4] = 1
    return batch


def make_trainer(replicas=1, dropout=0.0, **settings):
    # Taking the last ones shows what is left behind on the first CPU.
    devices = [device.name for device in tf.config.list_logical_devices(KIND)][-replicas:]
    assert devices, f"TensorFlow sees no {KIND}"
    # By default a GPU multiplies with 10 bits of mantissa.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    model = tiny_config(num_layers=1, copy_actions=True, **NO_DROPOUT | {"dropout": dropout})
    training = TrainingConfig(edit_weight=3, clip_norm=0.5, **settings)
    seed_weights(0)
    return Trainer(Config(model, training=training), VOCABULARY, mirrored(devices))


shared_trainer = functools.cache(make_trainer)
spread = pytest.mark.parametrize(("replicas", "rounds"), [(4, 1), (1, 4)])


def assert_close(found, expected, tolerance=1e-5):
    assert np.linalg.norm(np.subtract(found, expected)) <= tolerance * np.linalg.norm(expected)


def test_the_gradient_is_that_of_the_weighted_mean_loss():
    trainer, batch = shared_trainer(1, accumulation_steps=1), uneven_batch()
    actions = batch["target_actions"]
    weights = (actions > 0) * (1 + 2 * batch["target_edits"])
    with tf.GradientTape() as tape:
        scores = trainer.model(batch)
        possible = tf.cast(scores > -1e6, tf.float32)
        wanted = 0.9 * tf.one_hot(actions, scores.shape[-1]) + 0.1 * possible / tf.reduce_sum(
            possible, -1, True
        )
        loss = -tf.reduce_sum(wanted * scores * weights[..., None]) / weights.sum()
    ordered = [w.value for w in sorted(trainer.model.weights, key=lambda w: w.path)]
    expected = tf.concat([tf.reshape(g, [-1]) for g in tape.gradient(loss, ordered)], 0)
    update, vector = trainer.gradient(batch)
    assert_close(update.loss, loss)
    assert_close(vector, expected)


@spread
@pytest.mark.parametrize("pairs", [PAIRS, PAIRS[:2]], ids=["uneven", "fewer pairs than parts"])
def test_replicas_and_accumulation_give_one_gradient(replicas, rounds, pairs):
    one, other = (
        shared_trainer(1, accumulation_steps=1),
        shared_trainer(replicas, accumulation_steps=rounds),
    )
    (expected, vector), (found, other_vector) = (
        t.gradient(uneven_batch(pairs)) for t in (one, other)
    )
    assert_close(found, expected)
    assert_close(other_vector, vector)
    clipped = other.clip(other_vector, found.gradient_norm)
    assert expected.gradient_norm > 0.5
    assert_close(clipped, tf.clip_by_norm(vector, 0.5))
    assert other.functions["gradient"].experimental_get_tracing_count() == 1


@pytest.mark.parametrize("replicas", [1, 4])
def test_groups_side_by_side_give_the_gradient_of_the_whole_batch(replicas):
    _, expected = shared_trainer(1, accumulation_steps=1).gradient(uneven_batch())
    settings = {"batch_groups": 3} if replicas == 1 else {"accumulation_steps": 1}
    grouped = uneven_batch() | {GROUP_KEY: np.array([0, 0, 0, 1, 2, 2])}
    assert_close(shared_trainer(replicas, **settings).gradient(grouped)[1], expected)


def test_padding_to_few_shapes_changes_neither_the_gradient_nor_the_validation(monkeypatch):
    trainer, batch = shared_trainer(4, accumulation_steps=1), uneven_batch(PAIRS * 6)
    (_, expected), scores = trainer.gradient(batch), trainer.validate([batch])
    monkeypatch.setattr(trainer, "_pads", True)
    assert_close(trainer.gradient(batch)[1], expected)
    assert trainer.validate([batch]) == pytest.approx(scores, rel=1e-5)


def test_thousands_of_shapes_become_few_with_little_padding():
    def padded(rows, nodes, steps):
        part = {"source_tokens": np.ones((rows, nodes)), "target_actions": np.ones((rows, steps))}
        return tuple(x.shape for x in in_few_shapes(part).values())

    shapes = [(600 // n, n, steps) for n in range(64, 200) for steps in range(12, 48)]
    found = [padded(*shape) for shape in shapes]
    assert len(shapes) > 4000 and len(set(found)) < 100
    assert all(
        1 <= np.prod(x) / (r * n) < 1.25 for (x, _), (r, n, _) in zip(found, shapes, strict=True)
    )


def test_replicas_agree_in_bfloat16():
    one, four = (make_trainer(count, precision="mixed_bfloat16") for count in (1, 4))
    assert one._pads
    assert_close(four.gradient(uneven_batch())[1], one.gradient(uneven_batch())[1], 0.02)


def test_adam_equals_keras_own():
    rng = np.random.default_rng(0)
    start, *gradients = rng.normal(size=(6, 20)).astype(np.float32)
    ours, theirs = Adam(start), keras.Variable(start)
    optimizer = keras.optimizers.Adam(0.01, beta_2=0.98, epsilon=1e-9)
    for step, gradient in enumerate(gradients, 1):
        ours.apply(gradient, 0.01, float(step))
        optimizer.apply([tf.constant(gradient)], [theirs])
    assert_close(ours.weights - start, theirs.numpy() - start, 1e-4)


@spread
def test_validation_counts_each_example_once(replicas, rounds):
    batches = [uneven_batch(PAIRS[:5]), uneven_batch(PAIRS[5:])]
    found = shared_trainer(replicas, accumulation_steps=rounds).validate(batches)
    assert found["examples"] == len(PAIRS)
    assert found == pytest.approx(
        shared_trainer(1, accumulation_steps=1).validate([uneven_batch()]), rel=1e-5
    )


def test_dropout_differs_between_replicas_and_steps_and_every_replica_is_updated():
    trainer = make_trainer(2, dropout=0.5)
    once, twice = (trainer.gradient(batch_of(PAIRS[1:2] * n, True))[0].loss for n in (1, 2))
    # With one mask on both replicas, the mean of two equal pairs would equal that of one.
    assert abs(once - twice) > 1e-3
    assert trainer.gradient(batch_of(PAIRS[1:2], True))[0].loss == pytest.approx(once)
    trainer.train_step(uneven_batch(), 0.0)
    assert abs(trainer.gradient(batch_of(PAIRS[1:2], True))[0].loss - once) > 1e-3

    graph = trainer.functions["gradient"].get_concrete_function().graph
    first = trainer.model.copy_kinds.value.values[0].device
    (total,) = (
        op
        for op in graph.get_operations()
        if op.type == "AddN" and op.outputs[0].shape == [trainer._adam.weights.shape[0] + 1]
    )
    assert total.device == first == trainer._adam.weights.device

    before = trainer.model.copy_kinds.numpy()
    trainer.train_step(uneven_batch(), 0.01)
    for copy in trainer.model.copy_kinds.value.values:
        np.testing.assert_array_equal(copy, trainer.model.copy_kinds.numpy())
        assert np.abs(copy - before).max() == pytest.approx(0.01, rel=0.3)


@pytest.mark.parametrize("precision", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_follows_float32(precision):
    trainer, batch = make_trainer(precision=precision), uneven_batch()
    expected, _ = shared_trainer(1, accumulation_steps=1).gradient(batch)
    if precision == "mixed_float16":
        trainer.restore(trainer.arrays() | {"optimizer/loss_scale": np.array(2.0**24)})
    assert_close(trainer.train_step(batch, 0.01), expected, 0.02)
    assert trainer.train_step(batch, 0.01).loss < expected.loss
    assert trainer.arrays()["optimizer/loss_scale"] < 2**24
