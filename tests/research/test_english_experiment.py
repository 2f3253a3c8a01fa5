import json

import pytest

from tt_keras import TreeDecoder
from tt_keras.checkers.english import prose_scores, rules
from tt_keras.config import load_config
from tt_keras.corpora.m2 import read_m2
from tt_keras.research.experiments import english, english_tables
from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import correct, english_experiment, evaluate, export, fuse, train

NOUNS = "dog cat bird fish cow ant bee hen".split()
GOLD = "".join(f"S The {n} go .\nA 2 3|||SVA|||goes|||REQUIRED|||-NONE-|||0\n\n" for n in NOUNS)
TINY = "num_layers=1 d_model=16 d_ff=16 steps=3 beam_size=2 max_extra_steps=3 num_pieces=30"
# Each stage would otherwise trace a search of its own.
TINY += " best_by=loss samples=0"


def test_the_configs_follow_table_6():
    rows = "conll conll_mon conll_mon_ens conll_auto conll_auto_ens aesw_tree aesw_transformer"
    for name in rows.split():
        config = load_config(f"paper_{name}")
        assert (config.model.d_model, config.training.warmup_steps) == (512, 16_000)
        assert (config.training.edit_weight, config.data.align) == (3, True)
        assert config.training.best_by == "f_score"
        assert config.decoding.lm_weight == (0.15 if "ens" in name or "aesw" in name else 0)
    for name, word_dropout in {"mon": 0.2, "auto": 0.4}.items():
        config = load_config(f"paper_{name}")
        assert (config.training.steps, config.training.warmup_steps) == (500_000, 4000)
        assert config.model.source_word_dropout == word_dropout


def test_on_a_cpu_each_corrector_gets_the_same_time_in_all_and_the_autoencoder_its_noise():
    inputs = english.Inputs([], [], "", "", ["max_minutes=7"])
    for row in english_tables.ROWS.values():
        if not row.fuses:
            stages = [inputs.config(name) for name in (row.start, row.config) if name]
            assert sum(stage.training.max_minutes for stage in stages) == 14
    assert inputs.config("paper_auto").model.source_word_dropout == 0.4
    assert inputs.config("paper_conll_auto").model.source_word_dropout == 0
    full = inputs._replace(full_size=True, overrides=[])
    assert full.config("paper_conll") == load_config("paper_conll")


def test_a_gain_is_measured_on_the_same_resamples_of_both_outputs(tmp_path):
    (tmp_path / "gold.m2").write_text(GOLD)
    gold = list(read_m2(tmp_path / "gold.m2"))
    half = [["The", n, "goes" if i % 2 else "go", "."] for i, n in enumerate(NOUNS)]
    whole = [["The", n, "goes", "."] for n in NOUNS]
    scores = prose_scores.with_intervals(gold, half)
    assert (scores["precision"], scores["recall"]) == (1, 0.5)
    assert scores["intervals"]["recall"][0] < 0.5 < scores["intervals"]["recall"][1]
    assert prose_scores.gain(gold, half, whole)["gain"] == pytest.approx(1 - 1.25 * 0.5 / 0.75)
    assert list(prose_scores.gain(gold, half, half)["gain_interval"]) == [0, 0]


def test_a_destroyed_sentence_earns_an_alpha_nothing(tmp_path):
    (tmp_path / "gold.m2").write_text(
        "S We go to to the old town .\nA 3 4|||Prep||||||REQUIRED|||-NONE-|||0\n"
    )
    gold = list(read_m2(tmp_path / "gold.m2"))
    assert prose_scores.with_intervals(gold, [["We"]])["recall"] == 1
    assert prose_scores.score_whole(gold, [["We"]])["recall"] == 0
    assert prose_scores.score_whole(gold, ["We go to the old town .".split()])["recall"] == 1


def test_grammar_only_undoes_miscopied_and_dropped_words_and_keeps_corrections():
    source = "She have two cat that detect the RFID tag on the very old shelf .".split()
    output = "She has two cats that evaluate the RID tag on the shelf .".split()
    kept = prose_scores.with_rules(source, output, english.GRAMMAR)
    assert kept == "She has two cats that detect the RFID tag on the very old shelf .".split()
    assert prose_scores.with_rules(source, output, rules.RULES) == output


def test_aesw_files_give_the_two_rows_of_table_4(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    marked = (f"<sentence>The {n} <del>go</del><ins>goes</ins>.</sentence>\n" for n in NOUNS)
    (tmp_path / "gold.xml").write_text("".join(marked))
    (tmp_path / "text").write_text("".join(f"The {n} goes. We go.\n" for n in NOUNS))
    flags = ["--train=gold.xml", "--valid=gold.xml", "--test=gold.xml", "--monolingual=text"]
    flags += ["--output_dir=out", "--alphas=0.5", *(f"--set={x}" for x in TINY.split())]
    result = command(english_experiment, "--table=4", *flags)
    assert (result.status, len(result.text.splitlines())) == (0, 4), result.err
    assert "| 0.5 | 55.40 / 37.10 / 50.43 |" in result.text
    assert (tmp_path / "out/table4.md").read_text() == result.text
    for name, architecture in {"tree": "tree_transformer", "transformer": "transformer"}.items():
        model = ModelFolder.open(f"out/paper_aesw_{name}_ens").config.model
        assert (model.architecture, model.fused) == (architecture, True)
        assert len((tmp_path / f"out/paper_aesw_{name}.txt").read_text().splitlines()) == 8


def test_one_command_goes_from_files_to_table_2_and_the_ensemble_exports(
    tmp_path, command, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.m2").write_text(GOLD)
    (tmp_path / "text").write_text("".join(f"The {n} goes. We go.\n" for n in NOUNS))
    flags = ["--train=gold.m2", "--valid=gold.m2", "--test=gold.m2", "--monolingual=text"]
    flags += ["--output_dir=out", "--alphas=0.5", *(f"--set={x}" for x in TINY.split())]
    first = command(english_experiment, *flags)
    assert (first.status, len(first.text.splitlines())) == (0, 7), first.err
    assert "| 0.5 | 59.14 / 43.23 / 55.09 |" in first.text
    assert first.text.splitlines()[-1].count(") on +Auto |") == 2
    assert "| F0.5, grammar only |" in first.text
    assert (
        "valid loss" in first.err.partition("training paper_conll\n")[2].partition("training ")[0]
    )
    again = command(english_experiment, *flags)
    assert (again.text, again.err) == (first.text, "")
    assert "begun with other" in command(english_experiment, *flags, "--set=seed=1").err

    members = "--model=out/paper_conll_mon", "--language_model=out/paper_mon"
    fused = command(fuse, *members, "--output_dir=fused", "--gold=gold.m2", "--alphas=0.5")
    assert fused.text == "fused: alpha 0.5\n"
    assert "holds another model" in command(fuse, *members, "--output_dir=out/paper_conll").err
    command(export, "--model=fused", "--export_dir=export")
    found = [
        TreeDecoder.load(model).decode(["(ROOT (S The zebra go))"], search_all=True)[0]
        for model in ("fused", "export", "out/paper_conll_mon")
    ]
    scores = [[hypothesis.score for hypothesis in result.hypotheses] for result in found]
    assert scores[0] == pytest.approx(scores[1], rel=1e-4) != scores[2]

    stored = json.loads((tmp_path / "out/paper_conll_mon_ens.json").read_text())
    scored = command(evaluate, "--metric=m2", "--model=fused", "--gold=gold.m2", "--format=json")
    assert json.loads(scored.text)["f_score"] == stored["f_score"]
    page = b"# Title\r\n\r\n    code\r\n"
    assert command(correct, "--model=fused", "--format=text", stdin=page).out == page
    assert ModelFolder.open("fused").vocabulary.pieces
    refused = command(
        train, "--config=paper_conll_mon", "--data_dir=out/data/pairs", "--model_dir=x"
    )
    assert "--init_from" in refused.err
