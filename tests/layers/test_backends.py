"""Another backend agrees with TensorFlow. It is JAX, unless `make check-torch` says otherwise."""

import os

import backend_probe
import numpy as np
import pytest
from helpers import ROOT, run_python

BACKEND = os.environ.get("TT_KERAS_TEST_BACKEND", "jax")
SCRIPT = """
    import sys
    sys.path.append(sys.argv[1])
    sys.modules["tensorflow"] = None
    import backend_probe, helpers, numpy, tt_keras

    def say_what_is_refused(*calls):
        for call in calls:
            try:
                call()
            except tt_keras.InputError as error:
                print(error)

    numpy.savez("found", **backend_probe.figures())
    model = helpers.tiny_model()
    model.save_to_preset("model")
    searches = (
        lambda: model.generate(["a"]),
        lambda: tt_keras.TreeDecoder.from_model(model).decode(["a"]),
        lambda: tt_keras.TreeDecoder.load("model").decode(["a"]),
        lambda: tt_keras.export(model, "export"),
    )
    say_what_is_refused(
        *searches, lambda: tt_keras.make_dataset, lambda: tt_keras.TreeTokenizer(model.vocabulary)
    )
    del sys.modules["tensorflow"]
    say_what_is_refused(*searches)
    assert tt_keras.TreeTransformer(model.vocabulary, pretrained="owner/name").supports_jit
"""


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    folder = tmp_path_factory.mktemp(BACKEND)
    variables = {"KERAS_BACKEND": BACKEND, "TT_KERAS_CACHE": str(folder / "cache")}
    printed = run_python(SCRIPT, ROOT / "tests", cwd=folder, **variables).stdout
    return dict(np.load(folder / "found.npz")), printed.splitlines()


def test_outputs_and_gradients_are_the_same_and_no_input_is_overwritten(other):
    expected = backend_probe.figures()
    assert other[0].keys() == expected.keys()
    for name, figures in expected.items():
        assert np.abs(figures).max() > 0.01, name
        np.testing.assert_allclose(other[0][name], figures, atol=1e-4, rtol=1e-4, err_msg=name)


def test_what_needs_tensorflow_says_so_in_one_line(other):
    missing = "needs TensorFlow, which is not installed"
    other_backend = f"needs the TensorFlow backend, but Keras runs on {BACKEND}."
    for line, expected in zip(other[1], [missing] * 6 + [other_backend] * 4, strict=True):
        assert expected in line
