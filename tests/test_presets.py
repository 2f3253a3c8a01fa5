"""What can be checked of the presets without a download. `make check-english` does the rest."""

import dataclasses
import json

import numpy as np
import pytest

from tt_keras import models
from tt_keras.config import load_config
from tt_keras.correction import inputs, preset_choice
from tt_keras.frontends import registry
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder


def test_the_english_preset_opens_whole_and_is_what_its_config_says():
    folder = ModelFolder.open("english")
    # A config leaves the precision to the processor, and a model records it.
    assert set(folder.config.differences(load_config("english_tuned"))) == {"training.precision"}
    stored, loaded = weights.read_arrays(folder.weights), models.load(folder, dtype="float32")
    found = weights.named_weights(loaded)
    assert found.keys() == stored.keys()
    assert all(np.array_equal(found[name].numpy(), array) for name, array in stored.items())


def test_the_c_preset_is_what_its_config_says_and_calibrated():
    differences = ModelFolder.open("c").config.differences(load_config("c_real"))
    own = {"calibration_slope", "calibration_offset", "evidence"}
    assert set(differences) == {"training.precision", *(f"decoding.{key}" for key in own)}


@pytest.mark.parametrize(
    ("name", "preset"),
    [
        ("src/a.cpp", "c"),
        ("README.md", "english"),
        ("notes/LETTER.TXT", "english"),
        ("src/CMakeLists.txt", None),
        ("requirements-dev.txt", None),
        ("a.rst", "english"),
        ("a.tex", "english"),
        ("a.html", None),
    ],
)
def test_a_files_name_picks_the_preset(name, preset):
    assert preset_choice.for_file(name) == preset


def test_a_folder_of_prose_leaves_out_its_build_files(tmp_path):
    for name in ("CMakeLists.txt", "notes.txt", "main.c"):
        (tmp_path / name).touch()
    wanted = registry.lookup("english").is_for
    found = inputs.listed([str(tmp_path)], wanted, inputs.Selection([]), pytest.fail)
    assert found == [str(tmp_path / "notes.txt")]


@pytest.mark.parametrize(("preset", "version"), [("c_warnings", 1), ("c", 2), ("english", 5)])
def test_a_model_is_stored_in_the_oldest_format_that_holds_its_settings(preset, version, tmp_path):
    folder = ModelFolder.open(preset)
    dataclasses.replace(folder, path=tmp_path).write()
    stored = json.loads((tmp_path / "model.json").read_text())
    assert (stored["version"], "evidence" in stored["config"]["decoding"]) == (version, version > 1)
    assert ModelFolder.read(tmp_path).config == folder.config


def test_the_preset_for_warnings_searches_as_its_config_says():
    stored, wanted = ModelFolder.open("c_warnings").config, load_config("c_warnings")
    assert (stored.model, stored.data, stored.decoding) == (
        wanted.model,
        wanted.data,
        wanted.decoding,
    )
