"""The same checks for every layer and model."""

import inspect
import json

import keras
import numpy as np
import pytest
from helpers import run_python
from keras_harness import (
    CASES,
    SHORT,
    assert_same_logits,
    batch,
    functional,
    inputs_for,
    outputs_of,
    policy,
)

from tt_keras import layers, models

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def test_every_public_class_has_a_case():
    public = {
        name for m in (layers, models) for name in m.__all__ if inspect.isclass(getattr(m, name))
    }
    assert public <= set(CASES)


@every_case
def test_the_config_holds_every_argument(case):
    layer = case.make()
    config = json.loads(json.dumps(layer.get_config()))
    assert set(inspect.signature(layer.__init__).parameters) - {"kwargs"} <= set(config)
    assert type(layer).from_config(config).get_config() == layer.get_config()


@every_case
def test_build_makes_all_weights_and_the_symbolic_shape_is_right(case):
    layer, model = functional(case)
    before = len(layer.weights)
    found = outputs_of(model, case)
    assert len(layer.weights) == before > 0
    assert all(
        size in (None, real) for size, real in zip(model.output.shape, found.shape, strict=True)
    )


@every_case
def test_a_mask_hides_padding_and_is_passed_on(case):
    _, model = functional(case)
    alone, padded = outputs_of(model, case, SHORT), outputs_of(model, case)
    np.testing.assert_allclose(padded[tuple(map(slice, alone.shape))], alone, atol=1e-5, rtol=1e-5)
    mask = model(inputs_for(model, case))._keras_mask
    np.testing.assert_array_equal(mask, batch(case)[case.follows] != 0)


@every_case
@pytest.mark.parametrize("name", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_stays_close_to_float32(case, name):
    _, plain = functional(case)
    with policy(name):
        layer, mixed = functional(case)
    mixed.set_weights(plain.get_weights())
    assert {weight.dtype for weight in layer.weights} == {"float32"}
    assert layer.compute_dtype == name.removeprefix("mixed_")
    np.testing.assert_allclose(
        outputs_of(mixed, case), outputs_of(plain, case), atol=0.15, rtol=0.05
    )


@every_case
def test_fit_lowers_a_loss_under_mixed_precision(case):
    with policy("mixed_bfloat16"):
        _, model = functional(case)

    def loss(_, outputs):
        flat = keras.ops.reshape(outputs, (*keras.ops.shape(outputs)[:2], -1))
        return keras.ops.square(keras.ops.cast(flat[..., 1], "float32") - 1)

    # The examples and the trainer run these layers in a graph, which takes long to trace.
    model.compile(keras.optimizers.Adam(0.02), loss, run_eagerly=True)
    x, y = inputs_for(model, case), batch(case)[case.follows]
    history = model.fit(x, y, epochs=5, verbose=0).history["loss"]
    assert history[-1] < 0.8 * history[0]


LOAD = """
    import pathlib, sys
    import keras, numpy as np, tt_keras
    for path in pathlib.Path().glob("*.keras"):
        model = keras.saving.load_model(path)
        np.save(path.stem, model(dict(np.load(path.with_suffix(".npz")))))
    print(keras.backend.backend(), "tree_sitter" in sys.modules)
"""


@every_case
def test_a_keras_file_gives_the_same_outputs(case, tmp_path):
    layer, model = functional(case)
    (layer if isinstance(layer, keras.Model) else model).save(tmp_path / "m.keras")
    found = keras.saving.load_model(tmp_path / "m.keras")(inputs_for(model, case))
    assert_same_logits(found, outputs_of(model, case))


def test_keras_files_give_the_same_outputs_in_a_new_process_under_jax(tmp_path):
    expected = {}
    for name, case in CASES.items():
        _, model = functional(case)
        model.save(tmp_path / f"{name}.keras")
        np.savez(tmp_path / name, **inputs_for(model, case))
        expected[name] = outputs_of(model, case)
    assert run_python(LOAD, cwd=tmp_path, KERAS_BACKEND="jax").stdout == "jax False\n"
    for name, outputs in expected.items():
        assert_same_logits(np.load(tmp_path / f"{name}.npy"), outputs)
