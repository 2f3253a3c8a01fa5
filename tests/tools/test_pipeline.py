"""tt-prepare, tt-train, tt-decode and tt-evaluate."""

import json
import shutil

import pytest
from juliet_miniature import write_suite

from tt_keras.data.folder import DataFolder
from tt_keras.tools import decode, evaluate, prepare, train


def test_decode_keeps_each_lines_place_and_reports_bad_ones(toy, command):
    lines = b"\xef\xbb\xbf(neg a)\r\n\r\n(+ a\r\n(+ a b)\r\n"
    result = command(decode, f"--model={toy}/model", stdin=lines)
    assert result == (
        2,
        b"(- 0 a)\n\n(+ a\n(+ a b)\n",
        "tt-decode: <stdin>:3: column 1: '(' is never closed\n",
    )


def test_decode_lists_the_n_best_with_scores(toy, command):
    result = command(decode, f"--model={toy}/model", "--n_best=8", stdin=b"(+ b (neg a))\n")
    columns = result.text.rstrip("\n").split("\t")
    assert columns[0] == "(+ b (- 0 a))"
    assert len(set(columns[::2])) > 3
    assert float(columns[1]) > -0.5 > float(columns[3])


def test_evaluate_prints_the_model_beside_the_baseline(toy, command):
    result = command(evaluate, f"--model={toy}/model", f"--data_dir={toy}/data", "--format=json")
    scores = json.loads(result.out)
    assert scores["exact_match"] > 0.8 > 0.6 > scores["nearest_neighbour"]["exact_match"] > 0.2


def test_evaluate_scores_files_and_refuses_unequal_ones(tmp_path, command):
    (tmp_path / "gold").write_text("(a)\t(b)\n(c)\t(d)\t(e)\n(f)\t(g)\n(h)\t(h)\n")
    (tmp_path / "out").write_text("( b )\n(e)\t-0.1\n(f)\n(h)\n")
    flags = f"--gold={tmp_path}/gold", f"--hypothesis={tmp_path}/out"
    assert command(evaluate, *flags).text.split("\n")[2].split() == ["exact", "match", "66.7%"]
    (tmp_path / "out").write_text("(b)\n")
    result = command(evaluate, *flags)
    assert result.status == 2
    assert "gold:2 has no partner" in result.err


def test_prepare_takes_held_out_files_and_a_vocabulary(toy, tmp_path, command):
    for name, text in {
        "s": "(new a)\n(+ a b)\n",
        "t": "(new b)\n(+ a b)\n",
        "v": "(new a)\n",
    }.items():
        (tmp_path / name).write_text(text)
    result = command(
        prepare,
        "--corpus=parallel",
        f"--input={tmp_path}/s,{tmp_path}/t",
        f"--valid={tmp_path}/v,{tmp_path}/v",
        f"--vocabulary={toy}/model",
        f"--output_dir={tmp_path}/data",
    )
    assert "train: 1 to change, with 1 targets; 1 to keep" in result.text
    assert "in train: 100.0% exactly" in result.text
    assert (
        DataFolder(tmp_path / "data").vocabulary.fingerprint
        == DataFolder(toy / "data").vocabulary.fingerprint
    )


def test_the_commands_run_in_a_row_on_juliet_with_the_papers_model(tmp_path, command):
    write_suite(tmp_path / "juliet")
    flags = f"--input={tmp_path}/juliet", f"--output_dir={tmp_path}", "--set=align=true"
    prepared = command(prepare, "--corpus=juliet", *flags)
    assert prepared.text.startswith("182 test cases, 183 bad functions, 183 good functions")
    assert len(list(tmp_path.glob("*/*/data.json"))) == 6
    settings = (
        "num_layers=1 d_model=16 d_ff=16 steps=3 batch_tokens=200 edit_weight=3 max_extra_steps=5"
    )
    data, model = f"--data_dir={tmp_path}/filtered/family", f"{tmp_path}/model"
    overrides = (f"--set={setting}" for setting in [*settings.split(), "samples=0"])
    trained = command(train, "--config=paper_base", data, f"--model_dir={model}", *overrides)
    assert (trained.status, "step 3: valid loss" in trained.err) == (0, True)
    assert "exact match by family" in command(evaluate, f"--model={model}", data).text


def test_training_resumes_and_packs(toy, tmp_path, command):
    shutil.copytree(toy / "model", tmp_path / "model")
    flags = "--config=toy", f"--data_dir={toy}/data", f"--model_dir={tmp_path}/model"
    result = command(train, *flags, "--set=steps=402", f"--pack_dir={tmp_path}/packed")
    assert "from step 400" in result.err
    assert command(decode, f"--model={tmp_path}/packed", stdin=b"(neg a)").text == "(- 0 a)\n"
    assert "trained with model.d_ff=64" in command(train, *flags, "--set=d_ff=8").err


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        (prepare, ["--corpus=trees"], "--input is required"),
        (prepare, ["--corpus=tree"], "value should be one of"),
        (prepare, ["--corpus=trees", "--input=missing", "--output_dir=x"], "missing: No such file"),
        (train, ["--config=toy", "--data_dir=.", "--model_dir=x"], "no prepared data here"),
        (train, ["--confg=toy"], "Did you mean: config"),
        (
            decode,
            ["--model=missing"],
            "not a model folder, and not a preset (c, c_warnings, english)",
        ),
        (decode, ["--model=c", "stray"], "unexpected argument 'stray'"),
        (evaluate, ["--gold=x"], "--hypothesis is required"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(
    command, tmp_path, monkeypatch, tool, arguments, message
):
    monkeypatch.chdir(tmp_path)
    result = command(tool, *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, b"", 1)
    assert message in result.err
    assert not list(tmp_path.iterdir())
