"""The same checks for every layer and model."""

import importlib.util
import inspect
import json
import shutil

import keras
import numpy as np
import pytest
from helpers import run_python
from keras_harness import CASES, SHORT, batch, functional, inputs_for, outputs_of, policy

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
    assert set(inspect.signature(type(layer)).parameters) - {"kwargs"} <= set(config)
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

    model.compile(keras.optimizers.Adam(0.02), loss)
    x, y = inputs_for(model, case), batch(case)[case.follows]
    history = model.fit(x, y, epochs=8, verbose=0).history["loss"]
    assert history[-1] < 0.8 * history[0]


LOAD = """
    import pathlib, sys
    import keras, numpy as np, tt_keras
    for path in pathlib.Path().glob("*.keras"):
        model = keras.saving.load_model(path)
        np.save(path.stem, model(dict(np.load(path.with_suffix(".npz")))))
    print(keras.backend.backend(), "tree_sitter" in sys.modules)
"""


@pytest.fixture(scope="module")
def keras_files(tmp_path_factory):
    """A folder with each case's file and inputs, and the outputs that each must give."""
    folder, expected = tmp_path_factory.mktemp("keras"), {}
    for name, case in CASES.items():
        layer, model = functional(case)
        outputs = outputs_of(model, case)
        saved = {name: model} | ({f"{name} alone": layer} if isinstance(layer, keras.Model) else {})
        for stem, whole in saved.items():
            whole.save(folder / f"{stem}.keras")
            np.savez(folder / stem, **inputs_for(model, case))
            expected[stem] = outputs
    return folder, expected


@pytest.mark.parametrize("backend", ["tensorflow", "jax"])
def test_keras_files_give_the_same_outputs_in_a_new_process(keras_files, tmp_path, backend):
    if not importlib.util.find_spec(backend):
        pytest.skip(f"{backend} is not installed")
    folder, expected = keras_files
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    assert run_python(LOAD, cwd=tmp_path, KERAS_BACKEND=backend).stdout == f"{backend} False\n"
    for stem, outputs in expected.items():
        # All logits that are ruled out count as equal.
        found = np.maximum(np.load(tmp_path / f"{stem}.npy"), -1e6)
        np.testing.assert_allclose(found, np.maximum(outputs, -1e6), atol=1e-4)
