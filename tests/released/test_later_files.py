"""What commit dbb30ab stored opens whole, and gives what it gave there."""

import json
import pathlib
import shutil

import numpy as np
import pytest
from helpers import assert_same_lists

import tt_keras
from tt_keras.tools import correct, decode


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """Unpacks the files into the current folder, and returns what the release made of them."""
    shutil.unpack_archive(pathlib.Path(__file__).with_name("later_files.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return json.loads((tmp_path / "expected.json").read_text())


@pytest.mark.parametrize("name", ["version2", "version3", "version4", "export"])
def test_a_model_folder_or_an_export_decodes_as_it_did(expected, command, name):
    assert_same_lists(command(decode, *expected[name]["flags"]).text, expected[name]["printed"])


@pytest.mark.parametrize("version", [2, 3, 4])
def test_a_model_folder_is_saved_again_with_all_its_settings_and_weights(expected, version):
    folders = pathlib.Path(f"version{version}"), pathlib.Path("again")
    tt_keras.models.load(folders[0]).save_to_preset(folders[1])
    before, found = (json.loads((folder / "model.json").read_text()) for folder in folders)
    assert before["version"] == version
    for section, values in before["config"].items():
        assert values.items() <= found["config"][section].items()
    np.testing.assert_equal(*(dict(np.load(folder / "weights.npz")) for folder in folders))


def test_a_judge_makes_the_edit_that_it_learned(expected, command):
    result = command(correct, *expected["judge"]["flags"])
    assert result.text == expected["judge"]["printed"] == "We like the old dog.\n"


def test_a_projects_settings_leave_the_same_repair(expected, command, monkeypatch):
    monkeypatch.chdir("project")
    pathlib.Path("known.baseline").unlink()
    result = command(correct, *expected["settings"]["flags"])
    assert result.text == expected["settings"]["printed"]
    assert (result.text.count("+++ "), "+    free(line);" in result.text) == (1, True)


@pytest.mark.parametrize(
    ("name", "flags"),
    [("known", ["."]), ("warned", ["--baseline=warned.baseline", "--warnings=build.log"])],
)
def test_a_baseline_hides_the_findings_that_it_lists(expected, command, monkeypatch, name, flags):
    monkeypatch.chdir("project")
    assert command(correct, "--check", *flags).status == 0
    baseline = pathlib.Path(f"{name}.baseline")
    baseline.write_text(baseline.read_text().splitlines(keepends=True)[0])
    assert command(correct, "--check", *flags).status == 1
