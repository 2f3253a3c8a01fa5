import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import VOCABULARY, batch_of, run_python, tree

from tt_keras import TreeTokenizer, layers

TEXTS = ["(S (NP a dog) unknown)", "cat"]


def test_works_in_dataset_map_before_or_after_batching():
    expected = batch_of([(text, "a") for text in TEXTS], False)
    texts, tokenizer = tf.data.Dataset.from_tensor_slices(TEXTS), TreeTokenizer(VOCABULARY)
    (batch,), (first, _) = texts.batch(2).map(tokenizer), texts.map(tokenizer)
    for key, values in batch.items():
        np.testing.assert_array_equal(values, expected[key])
        np.testing.assert_array_equal(first[key], expected[key][0])
        np.testing.assert_array_equal(tokenizer(list(map(tree, TEXTS)))[key], expected[key])


def test_a_malformed_tree_is_quoted():
    texts = tf.data.Dataset.from_tensor_slices(["(S a)", "(S b"]).batch(2)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"malformed: \(S b"):
        list(texts.map(TreeTokenizer(VOCABULARY)))


def test_a_model_from_strings_survives_a_keras_file(tmp_path):
    texts = keras.Input((), dtype="string")
    encoder = layers.TreeEncoder(len(VOCABULARY), VOCABULARY.first_parent_id, 1, 8, 8, 2)
    pooled = keras.layers.GlobalAveragePooling1D()(encoder(TreeTokenizer(VOCABULARY)(texts)))
    model = keras.Model(texts, pooled)
    model.save(tmp_path / "m.keras")
    script = f"""
        import tt_keras, keras, numpy, tensorflow as tf
        tt_keras.register()
        numpy.save("out", keras.saving.load_model("m.keras").predict(tf.constant({TEXTS})))
    """
    run_python(script, cwd=tmp_path)
    np.testing.assert_allclose(
        np.load(tmp_path / "out.npy")[1:], model(tf.constant(TEXTS[1:])), atol=1e-5
    )
