"""What commit 5fa3dd0 stored opens whole, and gives what it gave there."""

import json
import pathlib
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import VOCABULARY, assert_same_lists
from keras_harness import CASES, assert_same_logits, functional

import tt_keras
from tt_keras.config import Config
from tt_keras.data.folder import DataFolder
from tt_keras.inference.session import SessionModel
from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import correct, decode, english_experiment, experiment, export, parse, prepare
from tt_keras.tools import train as train_tool


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """Unpacks the files into the current folder, and returns what the release made of them."""
    shutil.unpack_archive(pathlib.Path(__file__).with_name("files.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)
    tt_keras.register()
    return json.loads((tmp_path / "expected.json").read_text())


def assert_same_outputs(model, stored):
    inputs = dict(np.load(stored))
    before = inputs.pop("outputs")
    assert_same_logits(model(inputs), before)


def test_prepared_data_opens_and_is_written_the_same_way_today(expected, command):
    old = DataFolder("data")
    lines = pathlib.Path("pairs.tsv").read_text().splitlines()
    examples = [example for split in ("train", "valid", "test") for example in old.examples(split)]
    assert sorted(f"{e.source}\t{e.targets[0]}" for e in examples) == sorted(lines)
    command(prepare, *expected["data"]["flags"], "--output_dir=today")

    def records(data):
        return list(tf.data.TFRecordDataset(data.shards("train"), "GZIP").as_numpy_iterator())

    assert records(DataFolder("today")) == records(old) != []


@pytest.mark.parametrize("version", [1, 2])
def test_a_vocabulary_gives_the_same_ids(expected, version):
    case = expected[f"vocabulary {version}"]
    assert json.loads(pathlib.Path(case["path"]).read_text())["version"] == version
    vocabulary = tt_keras.Vocabulary.load(case["path"])
    split = vocabulary.split(tt_keras.Tree.from_brackets(case["tree"]))
    assert list(map(vocabulary.token_id, split.walk())) == case["ids"]


@pytest.mark.parametrize("name", ["model", "pretrained", "fused", "export"])
def test_a_model_folder_or_an_export_decodes_as_it_did(expected, command, name):
    assert_same_lists(command(decode, *expected[name]["flags"]).text, expected[name]["printed"])


def test_a_new_export_has_the_released_signatures(expected, command):
    def signatures(path):
        return {
            name: [
                {key: (x.dtype, len(x.tensor_shape.dim)) for key, x in side.items()}
                for side in (signature.inputs, signature.outputs)
            ]
            for name, signature in SessionModel(path).signatures.items()
        }

    command(export, "--model=model", "--export_dir=export")
    assert signatures("export/2") == signatures("export/1")


def test_a_checkpoint_resumes_to_the_weights_that_the_release_reached(expected, command):
    result = command(train_tool, *expected["training"], "--model_dir=model", "--set=steps=4")
    assert "from step 2" in result.err
    assert "restart" not in result.err
    found, before = np.load("model/weights.npz"), np.load("resumed.npz")
    assert set(found) == set(before)
    # Adam magnifies the processor's rounding wherever a gradient is nearly zero.
    gaps = np.concatenate([np.abs(found[name] - before[name]).ravel() for name in before])
    assert np.quantile(gaps, 0.99) < 1e-5


@pytest.mark.parametrize("name", CASES)
def test_a_keras_file_gives_the_same_outputs_and_lists_its_weights_in_order(expected, name):
    assert_same_outputs(keras.saving.load_model(f"keras/{name}.keras"), f"keras/{name}.npz")
    layer, _ = functional(CASES[name])
    assert [list(weight.shape) for weight in layer.weights] == expected["shapes"][name]


def test_a_compiled_keras_file_trains_on_with_its_optimiser_and_its_schedule(expected):
    model, batch = keras.saving.load_model("compiled.keras"), dict(np.load("compiled.npz"))
    del batch["outputs"]
    model.train_on_batch(batch, batch["target_actions"])
    assert_same_outputs(model, "compiled.npz")


def test_a_keras_file_with_a_pretrained_encoder_holds_the_folders_weights(expected):
    model = keras.saving.load_model("pretrained.keras")
    folder = tt_keras.TreeTransformer.from_preset("pretrained")
    assert len(model.adapters) == 2
    for found, stored in zip(model.get_weights(), folder.get_weights(), strict=True):
        np.testing.assert_array_equal(found, stored)


def test_a_keras_file_with_the_tokenizer_reads_trees(expected):
    features = keras.saving.load_model("tokenizer.keras")(tf.constant(["(S dog)"]))
    ids = [VOCABULARY.token_id(node) for node in tt_keras.Tree("S", ["dog"]).walk()]
    assert features["source_tokens"].numpy().tolist() == [ids]


@pytest.mark.parametrize(("tool", "name"), [(experiment, "code"), (english_experiment, "english")])
def test_a_finished_experiment_prints_its_table_without_training(expected, command, tool, name):
    result = command(tool, *expected[name]["flags"])
    assert (result.text, result.err) == (expected[name]["printed"], "")


def test_an_unfinished_english_experiment_goes_on_at_the_size_that_it_began_with(expected, command):
    pathlib.Path("english/paper_conll.json").unlink()
    result = command(english_experiment, *expected["english"]["flags"])
    assert (result.status, len(result.text.splitlines())) == (0, 7), result.err
    stored = json.loads(pathlib.Path("english/experiment.json").read_text())["inputs"]["settings"]
    assert ModelFolder.open("english/paper_conll").config.differences(Config()) == stored


def test_a_trained_parser_gives_the_same_tree(expected, command):
    printed = command(parse, *expected["parser"]["flags"]).text
    assert printed == expected["parser"]["printed"]
    assert printed == "(ROOT (S (NP the hen) (VP saw (NP a fox))))\n"


def test_the_json_output_keeps_its_fields(expected, command):
    def fields(value, path=""):
        if isinstance(value, dict):
            return {f for key, inner in value.items() for f in fields(inner, f"{path}.{key}")}
        if isinstance(value, list):
            return {path, *(f for inner in value for f in fields(inner, path))}
        return {f"{path}: {type(value).__name__}"}

    before = json.loads(expected["json"]["printed"])
    found = json.loads(command(correct, *expected["json"]["flags"]).text)
    assert found["version"] == before["version"] == 1
    assert ".files.findings.edits.replacement: str" in fields(before) <= fields(found)
