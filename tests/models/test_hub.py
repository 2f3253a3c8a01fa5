"""The conventions of the Hugging Face Hub: `hf://`, the list of presets, and model cards."""

import hub_server
import numpy as np
import pytest
from helpers import EXAMPLES, tiny_model
from huggingface_hub import ModelCard, constants

from tt_keras import InputError, TreeTransformer, models, presets
from tt_keras.data.folder import DataFolder
from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import parse, prepare


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with hub_server.serving() as server:
        settings = {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "downloads"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def saved(folder, **options):
    model = tiny_model(num_layers=1, **options)
    model.save_to_preset(folder)
    return model


def test_a_handle_gives_the_latest_commit_or_the_one_that_it_names(hub, tmp_path, monkeypatch):
    def assert_loads(handle, model):
        found = TreeTransformer.from_preset(handle)
        np.testing.assert_equal(found.get_weights(), model.get_weights())

    old, new = saved(tmp_path / "old"), saved(tmp_path / "new", d_ff=8)
    first = hub.push(tmp_path / "old")
    assert_loads("hf://owner/name", old)
    second = hub.push(tmp_path / "new")
    hub.requests.clear()
    assert_loads("hf://owner/name", new)
    # A push in the middle of a download cannot mix two models.
    assert {path.split("/")[4] for path in hub.requests if "model.json" not in path} == {second}
    hub.requests.clear()
    assert_loads(f"hf://owner/name@{first}", old)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert_loads("hf://owner/name", new)
    assert hub.requests == []


def test_the_commands_take_a_handle(hub, project, command):
    hub.push(presets.folders()["c"])
    source = f"--input={EXAMPLES}/inventory.c"
    found, expected = (command(parse, f"--model={x}", source) for x in ("hf://owner/name", "c"))
    assert found.text == expected.text != ""
    (project / "p.tsv").write_text("(S a)\t(S b)\n")
    flags = "--corpus=trees", "--input=p.tsv", "--test=p.tsv", "--output_dir=data"
    command(prepare, *flags, "--vocabulary=hf://owner/name")
    assert DataFolder("data").vocabulary.fingerprint == ModelFolder.open("c").vocabulary.fingerprint


@pytest.mark.parametrize(
    ("handle", "message"),
    [
        ("hf://name", "expected hf://owner/name"),
        ("hf://owner/name/more", "expected hf://owner/name"),
        ("hf://owner/other", "no such repository, or it is private"),
        ("hf://owner/name@v9", "no such revision"),
        ("hf://owner/name", "has no model.json"),
    ],
)
def test_a_handle_without_a_model_is_explained(hub, tmp_path, handle, message):
    hub.push(tmp_path)
    with pytest.raises(InputError, match=f"^{handle}: .*{message}"):
        models.load(handle)


def test_without_a_network_or_a_copy_it_says_so(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"cannot be downloaded.*with a network"):
        models.load("hf://owner/name")


def test_each_class_lists_its_presets():
    assert list(TreeTransformer.presets) == ["c", "c_warnings", "english"]
    about = TreeTransformer.presets["c"]
    assert (about["front_end"], about["description"][-16:]) == ("c", "have no warning.")
    assert models.SequenceLSTM.presets == {}


def test_the_hub_reads_our_card_and_one_that_was_edited_is_kept(tmp_path):
    card = tmp_path / "README.md"
    for d_ff in (8, 16):
        model = saved(tmp_path, d_ff=d_ff)
        found = ModelCard.load(card)
        assert found.data.library_name == "tt-keras"
        assert f"| Weights | {model.count_params():,} |" in found.text
    ModelFolder.open(tmp_path).pack(tmp_path / "packed")
    assert f"{model.count_params():,}" in ModelCard.load(tmp_path / "packed/README.md").text
    card.write_text(edited := card.read_text().replace("## Use it", "Mine.\n\n## Use it"))
    saved(tmp_path)
    assert card.read_text() == edited
