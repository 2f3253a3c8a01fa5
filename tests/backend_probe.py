"""Figures that must be the same on every backend of Keras."""

import keras
import numpy as np
from keras_harness import CASES, SIZES, batch

from tt_keras import layers
from tt_keras.training.losses import ActionLoss

# Between them, these models have every layer.
MODELS = "TreeTransformer", "TreeTransformer with extensions", "SequenceTransformer", "SequenceLSTM"


class WithoutDropout(keras.Model):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def call(self, inputs):
        return self.model(inputs, training=False)


def array(tensor):
    return np.array(keras.ops.convert_to_numpy(tensor))


def randomized(layer):
    rng = np.random.default_rng(0)
    for weight in layer.trainable_weights:
        weight.assign(rng.normal(0, 0.3, weight.shape))
    return list(map(array, layer.trainable_weights))


def figures():
    """Returns each model's outputs and gradients, and a layer's output and its input afterwards."""
    found = {}
    for name in MODELS:
        inner, features = CASES[name].make(), batch(CASES[name])
        inner.build()
        model, before = WithoutDropout(inner), randomized(inner)
        model.built = True
        # JAX would compile each op by itself, and TensorFlow is quicker without a graph.
        is_eager = keras.backend.backend() != "jax"
        model.compile(keras.optimizers.SGD(1.0), ActionLoss(0.1), run_eagerly=is_eager)
        found[f"{name}: outputs"] = np.maximum(model.predict_on_batch(features), -1e6)
        model.fit(features, features["target_actions"], shuffle=False, verbose=0)
        # At a rate of 1, one step is the gradient.
        steps = (old - array(new) for old, new in zip(before, inner.trainable_weights, strict=True))
        found[f"{name}: gradients"] = np.concatenate([step.ravel() for step in steps])
    layer = layers.TreeEncoderLayer(**SIZES, norm_first=True)
    layer.build((None, None, SIZES["d_model"]))
    randomized(layer)
    states = keras.ops.array(
        np.random.default_rng(1).normal(3, 2, (1, 3, layer.d_model)), "float32"
    )
    found["layer: outputs"] = array(layer(states, np.array([[-1, 0, 0]]), np.array([[-1, -1, 1]])))
    return found | {"layer: inputs": array(states)}
