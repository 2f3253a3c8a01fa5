"""Ragged features give what the padded batch gives."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras_harness import CASES, assert_same_logits, batch

NAMES = [name for name in CASES if name.startswith(("TreeTransformer", "Sequence", "Ensemble"))]


def ragged(features):
    """Cuts each row where its tokens or its actions end."""
    lengths = {"source": features["source_tokens"], "target": features["target_actions"]}
    return {
        key: tf.RaggedTensor.from_tensor(x, np.count_nonzero(lengths[key[:6]], axis=1))
        for key, x in features.items()
    }


@pytest.mark.parametrize("name", ["TreeEncoder", *NAMES])
def test_a_call_and_the_functional_api_take_ragged_features(name):
    case = CASES[name]
    layer, features = case.make(), batch(case)
    expected = layer(features)
    inputs = {key: keras.Input((None,), dtype="int32", ragged=True, name=key) for key in features}
    for model in (layer, keras.Model(inputs, layer(inputs))):
        found = model(ragged(features))
        assert_same_logits(found, expected)
        np.testing.assert_array_equal(found._keras_mask, features[case.follows] != 0)


def test_a_saved_classifier_in_a_graph_does_not_pool_the_padding(tmp_path):
    case = CASES["TreeEncoder"]
    features = {key: x for key, x in ragged(batch(case)).items() if key.startswith("source")}
    inputs = {key: keras.Input((None,), dtype="int32", ragged=True, name=key) for key in features}
    model = keras.Model(inputs, keras.layers.GlobalAveragePooling1D()(case.make()(inputs)))
    alone = model({key: x[:1].to_tensor() for key, x in features.items()})
    model.save(tmp_path / "m.keras")
    model = keras.saving.load_model(tmp_path / "m.keras")
    together = model.predict(tf.data.Dataset.from_tensor_slices(features).batch(2), verbose=0)
    np.testing.assert_allclose(together[:1], alone, atol=1e-5)


def test_fit_takes_ragged_features_actions_and_weights():
    case = CASES["TreeTransformer with extensions"]
    model, features = case.make(), batch(case)
    features["target_weights"] = np.float32(features["target_actions"] % 3)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    metrics = ["sparse_categorical_accuracy"]
    model.compile(keras.optimizers.SGD(0.01), loss, weighted_metrics=metrics, run_eagerly=True)
    dense, rows = (
        tf.data.Dataset.from_tensors((x, x["target_actions"], x.pop("target_weights")))
        for x in (dict(features), ragged(features))
    )
    before = model.evaluate(dense, verbose=0)
    assert model.evaluate(rows, verbose=0) == pytest.approx(before)
    model.fit(rows, epochs=2, shuffle=False, verbose=0)
    assert model.evaluate(dense, verbose=0)[0] < before[0]
