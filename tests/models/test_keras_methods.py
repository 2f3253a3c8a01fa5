"""What any Keras model can do."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import VOCABULARY, batch_of, tiny_model

from tt_keras import InputError, TreeTransformer, layers, make_dataset

PAIRS = [("(S (NP dog) cat)", "(S (NP cat))"), ("(S dog)", "(S dog dog)")]


def test_quantizing_is_refused_and_changes_nothing(tmp_path):
    model, batch = tiny_model(), batch_of(PAIRS, False)
    before = model(batch)
    with pytest.raises(NotImplementedError, match="cannot be quantized"):
        model.quantize("int8")
    assert np.array_equal(model(batch), before)
    model.encoder.embedding.quantize("int8")
    with pytest.raises(InputError, match="is quantized"):
        model.save_to_preset(tmp_path)


def test_a_preset_holds_what_lora_has_learned(tmp_path):
    model, batch = tiny_model(copy_actions=True), batch_of(PAIRS, True)
    before = model(batch)
    for layer in model._flatten_layers():
        if hasattr(layer, "enable_lora"):
            layer.enable_lora(2, b_initializer="he_normal")
    model.save_to_preset(tmp_path)
    assert not np.allclose(model(batch), before, atol=0.01)
    assert np.allclose(TreeTransformer.from_preset(tmp_path)(batch), model(batch), atol=1e-4)


@pytest.mark.parametrize("copy_actions", [False, True])
def test_kerass_export_takes_batches_of_any_shape(tmp_path, copy_actions):
    model = tiny_model(copy_actions=copy_actions)
    model.export(tmp_path, verbose=False)
    loaded = tf.saved_model.load(tmp_path)
    for batch, _ in make_dataset([*PAIRS, PAIRS[1]], VOCABULARY, copy_actions, 2):
        assert np.allclose(loaded.serve(batch), model(batch), atol=1e-4)


def test_attention_returns_the_scores_that_kerass_own_does():
    states, memory = (np.random.default_rng(n).normal(size=(2, n, 8)).astype("f") for n in (3, 5))
    ours, theirs = layers.Attention(8, 2), keras.layers.MultiHeadAttention(2, 4, use_bias=False)
    ours(states, memory), theirs(states, memory)
    theirs.set_weights(
        [x.reshape(y.shape) for x, y in zip(ours.get_weights(), theirs.weights, strict=True)]
    )
    inputs = keras.Input((3, 8)), keras.Input((5, 8))
    model = keras.Model(inputs, ours(*inputs, return_attention_scores=True))
    assert model.output_shape[1] == (None, 2, 3, 5)
    expected = theirs(states, memory, return_attention_scores=True)
    for found, wanted in zip(model((states, memory)), expected, strict=True):
        assert np.allclose(found, wanted, atol=1e-5)
