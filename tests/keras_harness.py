"""One description of each layer and model, for the checks that all of them must pass."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import keras
import numpy as np
from helpers import VOCABULARY, batch_of, seed_weights

from tt_keras import TreeTransformer, layers, models
from tt_keras.config import Config, ModelConfig

WIDTH = 12
SIZES = {"d_model": WIDTH, "d_ff": 16, "num_heads": 3}
EXTENSIONS = dict.fromkeys("copy_actions tree_heads norm_first namesakes locator".split(), True)
SHORT = ("(S (NP a dog) b)", "(S (NP dog) b cat)")
LONG = ("(S (NP a b c d) (VP e f (NP g h)))", "(S (VP (NP h g) f e) (NP d c b a) cat)")


def _embedded(features, key):
    """States that carry a Keras mask."""
    return keras.layers.Embedding(1000, WIDTH, "normal", mask_zero=True)(features[key])


def _on_source(layer, x):
    return layer(_embedded(x, "source_tokens"), x["source_parents"], x["source_siblings"])


def _on_target(layer, x):
    states, memory = _embedded(x, "target_actions"), _embedded(x, "source_tokens")
    return layer(states, x["target_parents"], x["target_siblings"], memory)


def _point(layer, x):
    favoured = keras.ops.stack([x["target_cursors"], x["target_parents"]], axis=-1)
    return layer(_embedded(x, "target_actions"), _embedded(x, "source_tokens"), favoured)


class Case(NamedTuple):
    """How to make a layer, how to call it on a batch, and which feature its output follows."""

    make: Callable
    apply: Callable
    follows: str
    copy_actions: bool = False


def _transformer(**options):
    return lambda: TreeTransformer(VOCABULARY, 1, **SIZES, **options)


def _built(**options):
    return lambda: models.build(Config(ModelConfig(1, **SIZES, **options)), VOCABULARY)


CASES = {
    "TreeConvolution": Case(
        lambda: layers.TreeConvolution(WIDTH, 16, 0.1), _on_source, "source_tokens"
    ),
    "Attention": Case(
        lambda: layers.Attention(WIDTH, 3, 0.1),
        lambda layer, x: layer(_embedded(x, "source_tokens")),
        "source_tokens",
    ),
    "TreeEncoderLayer": Case(lambda: layers.TreeEncoderLayer(**SIZES), _on_source, "source_tokens"),
    "TreeDecoderLayer": Case(
        lambda: layers.TreeDecoderLayer(**SIZES, norm_first=True), _on_target, "target_actions"
    ),
    "Pointer": Case(lambda: layers.Pointer(WIDTH), _point, "target_actions", True),
    "TreeEncoder": Case(
        lambda: layers.TreeEncoder(
            len(VOCABULARY), VOCABULARY.first_parent_id, 1, **SIZES, tree_heads=True
        ),
        lambda layer, x: layer(x),
        "source_tokens",
    ),
    "TreeTransformer": Case(_transformer(), lambda model, x: model(x), "target_actions"),
    "TreeTransformer with extensions": Case(
        lambda: TreeTransformer(VOCABULARY, 2, 1, **SIZES, **EXTENSIONS),
        lambda model, x: model(x),
        "target_actions",
        True,
    ),
} | {
    name: Case(_built(**options), lambda model, x: model(x), "target_actions")
    for name, options in {
        "SequenceTransformer": {"architecture": "transformer"},
        "SequenceLSTM": {"architecture": "lstm"},
        "TreeLanguageModel": {"architecture": "tree_language_model"},
        "SequenceLanguageModel": {"architecture": "language_model"},
        "Ensemble": {"fused": True},
    }.items()
}


def batch(case, *pairs):
    return batch_of(pairs or [SHORT, LONG], case.copy_actions)


def functional(case):
    """Returns the layer, and a functional model around it."""
    seed_weights(0)
    inputs = {key: keras.Input((None,), dtype="int32", name=key) for key in batch(case)}
    layer = case.make()
    outputs = case.apply(layer, inputs)
    used = {key: x for key, x in inputs.items() if x._keras_history.operation._outbound_nodes}
    return layer, keras.Model(used, outputs)


def inputs_for(model, case, *pairs):
    return {key: value for key, value in batch(case, *pairs).items() if key in model.input}


def outputs_of(model, case, *pairs):
    return np.asarray(keras.ops.cast(model(inputs_for(model, case, *pairs)), "float32"))


def assert_same_logits(found, expected):
    # All logits that are ruled out count as equal.
    np.testing.assert_allclose(np.maximum(found, -1e6), np.maximum(expected, -1e6), atol=1e-4)


@contextlib.contextmanager
def policy(name):
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        keras.config.set_dtype_policy("float32")
