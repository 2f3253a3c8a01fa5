import json

import numpy as np
import pytest
from helpers import VOCABULARY, batch_of, tree
from juliet_miniature import write_suite

from tt_keras import models
from tt_keras.checkers.c.corpora.juliet.cases import definitions_in
from tt_keras.config import load_config
from tt_keras.research.experiments import plan
from tt_keras.research.experiments.corpus import Corpus
from tt_keras.tools import benchmark, experiment
from tt_keras.training.devices import mirrored
from tt_keras.training.trainer import Trainer
from tt_keras.trees import Vocabulary

TINY = "num_layers=1 d_model=16 d_ff=16 steps=4 checkpoint_every=2 max_extra_steps=3 beam_size=2"


@pytest.fixture(scope="module")
def juliet(tmp_path_factory):
    root = tmp_path_factory.mktemp("juliet")
    write_suite(root)
    (root / "testcasesupport").mkdir()
    (root / "testcasesupport/all.h").write_text("void *malloc(unsigned long), free(void *);")
    for path in root.rglob("CWE9*.c"):
        header = "absent.h" if "CWE900" in path.name else "all.h"
        path.write_text(f"#include <{header}>\n{path.read_text()}")
    return root


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("tree", (6, 512, 2048)), ("transformer", (6, 512, 2048)), ("lstm", (4, 1024, 2048))],
)
def test_each_code_row_of_the_paper_takes_a_step_at_full_size(name, sizes):
    config = load_config(f"paper_code_{name}")
    assert (config.model.num_layers, config.model.d_model, config.model.d_ff) == sizes
    assert (config.training.steps, config.training.warmup_steps) == (100_000, 4000)
    trainer, batch = Trainer(config, VOCABULARY, mirrored()), batch_of([("(S a)", "(S b)")], False)
    before = trainer.model.encoder.embedding.embeddings.numpy()
    assert np.isfinite(trainer.train_step(batch, 1e-4)).all()
    moved = np.abs(trainer.model.encoder.embedding.embeddings.numpy() - before).max()
    assert moved == pytest.approx(1e-4, rel=0.01)


def test_the_trained_systems_have_one_size_and_one_budget():
    configs = [run.config for run in plan.runs(["family"]) if run.config]
    vocabulary = Vocabulary(map(str, range(500)), ["S"])
    sizes = [models.build(config, vocabulary).count_params() for config in configs]
    assert max(sizes) < 1.12 * min(sizes)
    assert {(config.training.max_minutes, config.training.clock) for config in configs} == {
        (45, "cpu")
    }


def test_the_command_trains_scores_reports_and_resumes(juliet, tmp_path, command):
    flags = [f"--output_dir={tmp_path}", *(f"--set={setting}" for setting in TINY.split())]
    runs = "--runs=family-neighbour,family-lstm"
    first = command(experiment, *flags, runs, f"--input={juliet}")
    assert first.status == 0, (tmp_path / "family-lstm.log").read_text()
    assert "| Nearest neighbour | 100.0 (100-100) |" in first.text
    assert "| Ours: both | not run |" in first.text
    stored = json.loads((tmp_path / "results/family-lstm.json").read_text())
    assert (stored["training"]["steps"], len(stored["training"]["curve"]["loss"])) == (4, 2)
    assert (tmp_path / "results/curves.png").read_bytes().startswith(b"\x89PNG")
    again = command(experiment, *flags, runs)
    assert (again.text, again.err) == (first.text, "")
    assert "made with other settings" in command(experiment, *flags, runs, "--set=seed=1").err
    (tmp_path / "results/family-lstm.json").unlink()
    assert "begun with other settings" in command(experiment, *flags, runs, "--set=seed=1").err
    assert "data.* cannot be set" in command(experiment, *flags, "--set=min_count=9").err
    assert "'famly' is no data set" in command(experiment, *flags, "--runs=famly").err


def test_clang_pairs_lose_their_dead_code_and_their_names(juliet, tmp_path):
    corpus = Corpus(juliet, tmp_path)
    assert corpus.counts("clang")["with a missing header"] == 2
    examples = [example for split in corpus.splits("clang").values() for example in split]
    (example,) = (e for e in examples if e.origin.startswith("CWE901_Twice__v1_char"))
    start = (
        r"(FUNCTION_DECL void VAR0 \( \) (COMPOUND_STMT (DECL_STMT (VAR_DECL char * VAR1 = "
        "(CALL_EXPR VAR2 (INTEGER_LITERAL 2))))"
    )
    free = " (EXPR_STMT (CALL_EXPR VAR3 VAR1))"
    assert (example.source, example.targets) == (f"{start}{free}{free}))", (f"{start}{free}))",))
    looped, _ = definitions_in(juliet / "testcases/CWE901_Twice__v1_char_16.c")
    assert tree("(break)") in set(looped.original.walk()) - set(looped.clean.walk())


def test_the_round_trip_benchmark_counts_every_function(juliet, tmp_path, command):
    for name in (
        "testcasesupport/all.h",
        *(f"testcases/CWE90{n}_Twice__v{n}_char_01.c" for n in "01"),
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes((juliet / name).read_bytes())
    text = command(benchmark, "--suite=round_trip", f"--data_dir={tmp_path}").text
    assert "| survives | 3 | 50.0% |" in text
    assert "| its file has a missing header | 3 | 50.0% |" in text
