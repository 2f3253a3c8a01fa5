import json
import math
import os
import signal
import socket
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import formula_pairs, seed_weights

from tt_keras import InputError, TreeTokenizer, TreeTransformer, load_config
from tt_keras.config import DataConfig
from tt_keras.corpora.example import Example
from tt_keras.data.folder import DataFolder
from tt_keras.data.prepare import prepare
from tt_keras.errors import Stopped
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.system import parallel
from tt_keras.tools import train as train_command
from tt_keras.training import checkpoints, devices, loop, precision, preflight
from tt_keras.training.trainer import Trainer

SETTINGS = """d_model=8 d_ff=8 copy_actions=false tree_heads=false dropout=0.2 batch_tokens=150
    steps=20 warmup_steps=5 cooldown_steps=0 checkpoint_every=4 log_every=3 max_extra_steps=5"""


def write_data(path, pairs, **options):
    examples = [Example(str(source), (str(target),)) for source, target in pairs]
    named = [("valid" if number < 7 else "train", e) for number, e in enumerate(examples)]
    prepare(named, path, DataConfig(align=False), print, **options)
    return DataFolder(path)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("data"), formula_pairs("toy", 100).items())


@pytest.fixture(scope="module")
def traced(data):
    return Trainer(config(), data.vocabulary, devices.mirrored()), {}


@pytest.fixture
def run(data, traced, tmp_path, monkeypatch):
    """Trains into a folder. The runs share one trainer, reset each time, to save tracing."""
    trainer, fresh = traced
    fresh.update(fresh or trainer.arrays())

    def reset(*_):
        trainer.restore(fresh)
        return trainer

    monkeypatch.setattr(loop, "Trainer", reset)
    monkeypatch.setattr(keras.utils, "set_random_seed", seed_weights)
    return lambda name, *overrides: loop.train(config(*overrides), data, tmp_path / name)


def config(*overrides):
    return load_config("toy", [*SETTINGS.split(), *overrides])


def metrics(folder, split):
    lines = map(json.loads, (folder.path / "metrics.jsonl").read_text().splitlines())
    timeless = (
        {k: v for k, v in line.items() if k not in ("minutes", "pairs_per_second")}
        for line in lines
    )
    return [line for line in timeless if line["split"] == split]


def assert_same_weights(found, expected, tolerance=0):
    for name, array in weights.read_arrays(expected.weights).items():
        np.testing.assert_allclose(
            weights.read_arrays(found.weights)[name], array, atol=tolerance, rtol=0
        )


def at_step(monkeypatch, step, action):
    """Calls `action(update)` once, for what that step returns."""
    inner = Trainer.train_step

    def train_step(self, batch, rate):
        update = inner(self, batch, rate)
        if self.step == step:
            monkeypatch.setattr(Trainer, "train_step", inner)
            return action(update) or update
        return update

    monkeypatch.setattr(Trainer, "train_step", train_step)


def test_a_run_resumes_exactly_at_the_precision_that_it_chose(data, tmp_path, monkeypatch):
    monkeypatch.setenv("TT_KERAS_PRECISION", "bfloat16")
    whole = loop.train(config("steps=6"), data, tmp_path / "whole")
    loop.train(config("steps=3"), data, tmp_path / "halves")
    monkeypatch.setenv("TT_KERAS_PRECISION", "float32")
    halves = loop.train(config("steps=6"), data, tmp_path / "halves")
    assert ModelFolder.read(halves.path).config.training.precision == "mixed_bfloat16"
    assert_same_weights(halves, whole)


@pytest.mark.parametrize(
    ("flags", "setting", "on_cpu", "expected"),
    [
        ("avx2 amx_bf16", "precision=auto", True, "mixed_bfloat16"),
        ("avx512_bf16", "precision=auto", True, "mixed_bfloat16"),
        ("avx512f", "precision=auto", True, "float32"),
        ("amx_bf16", "precision=auto", False, "float32"),
        ("amx_bf16", "precision=float32", True, "float32"),
        ("amx_bf16", "d_model=64", True, "float32"),
    ],
)
def test_training_takes_bfloat16_where_it_pays(monkeypatch, flags, setting, on_cpu, expected):
    monkeypatch.setattr(parallel, "processor_flags", lambda: set(flags.split()))
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    found = precision.settled(load_config("small", [setting]), None, on_cpu)
    assert found.training.precision == expected


def test_a_stored_config_names_a_precision_that_every_release_knows():
    assert load_config("small").to_stored()["training"]["precision"] == "float32"


def test_twenty_steps_equal_ten_a_restart_and_ten_more(run, data, tmp_path):
    whole = run("whole")
    run("halves", "steps=10")
    # This one is a new trainer, as after a real restart.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "Trainer", Trainer)
        halves = loop.train(config(), data, tmp_path / "halves")
    assert_same_weights(halves, whole)
    assert metrics(halves, "train") == metrics(whole, "train")
    states = [
        checkpoints.Checkpoints(folder.path).read(20)[1] | {"seconds": 0, "sums": 0}
        for folder in (whole, halves)
    ]
    assert states[0] == states[1]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_writes_a_checkpoint_that_resumes_exactly(run, monkeypatch, tmp_path, number):
    whole = run("whole")
    at_step(monkeypatch, 7, lambda _: os.kill(os.getpid(), number))
    with pytest.raises(Stopped, match="after step 7"):
        run("stopped")
    assert checkpoints.Checkpoints(tmp_path / "stopped").steps() == [4, 7]
    resumed = run("stopped")
    assert_same_weights(resumed, whole)
    assert metrics(resumed, "valid") == metrics(whole, "valid")


def test_a_full_disk_during_a_save_leaves_the_last_whole_checkpoint(run, monkeypatch):
    whole, savez = run("whole"), np.savez

    def fail(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    at_step(monkeypatch, 11, lambda _: monkeypatch.setattr(np, "savez", fail))
    with pytest.raises(InputError, match="No space left"):
        run("full")
    monkeypatch.setattr(np, "savez", savez)
    resumed = run("full")
    assert_same_weights(resumed, whole)
    assert metrics(resumed, "train") == metrics(whole, "train")


def test_a_damaged_checkpoint_gives_way_to_the_one_before(run, capsys):
    whole, cut = run("whole"), run("cut", "steps=12")
    (cut.path / "checkpoints/step-00000012.npz").write_bytes(b"PK")
    (cut.path / "checkpoints/.0123456789ab.tmp").touch()
    assert_same_weights(run("cut"), whole)
    assert "step-00000012.npz: not a whole .npz file" in capsys.readouterr().err
    assert not list(cut.path.rglob("*.tmp"))


def test_a_non_finite_loss_stops_and_keeps_the_last_checkpoint(run, monkeypatch, tmp_path):
    expected = run("good", "steps=8")
    at_step(monkeypatch, 10, lambda update: update._replace(loss=math.nan))
    with pytest.raises(InputError, match="the loss is nan"):
        run("bad")
    assert_same_weights(ModelFolder.open(tmp_path / "bad"), expected)


def validating_at(monkeypatch, *losses):
    losses, scores = iter(losses), {"steps_right": 0, "trees_right": 0}
    monkeypatch.setattr(Trainer, "validate", lambda *_: {"loss": next(losses), **scores})


@pytest.mark.parametrize(
    ("ends", "losses", "best"),
    [
        ([3], [1], 3),
        ([6, 7], [0.52, 0.5, 0.45], 7),
        ([6, 10], [3, 1, 2, 2], 6),
        ([3, 8], [1, 2, 3], 3),
        ([6, 8], [1, 2, 3], 4),
    ],
)
def test_the_best_folder_has_the_best_of_all_validations(run, monkeypatch, ends, losses, best):
    expected = run("expected", f"steps={best}")
    validating_at(monkeypatch, *losses)
    *_, last = (run("model", f"steps={steps}") for steps in ends)
    assert_same_weights(ModelFolder.open(last.path / "best"), expected)
    record = json.loads((last.path / "best/validation.json").read_text())
    assert (record["weights"], record["score"]) == (f"step {best}", min(losses))


def test_the_mean_of_the_checkpoints_can_be_the_best(run, monkeypatch):
    validating_at(monkeypatch, 3, 2, 1)
    mean = run("mean", "steps=8", "average_last=2")
    assert_same_weights(ModelFolder.open(mean.path / "best"), mean)


def test_a_best_folder_without_a_record_is_judged_by_the_checkpoint(run, monkeypatch):
    expected = run("expected", "steps=4")
    validating_at(monkeypatch, 1, 2)
    (run("model", "steps=4").path / "best/validation.json").unlink()
    assert_same_weights(ModelFolder.open(run("model", "steps=6").path / "best"), expected)


def test_scores_by_another_measure_are_forgotten(run, monkeypatch):
    validating_at(monkeypatch, 1, 2)
    run("model", "steps=4", "best_by=trees_right")
    resumed = run("model", "steps=8")
    assert_same_weights(ModelFolder.open(resumed.path / "best"), resumed)


def test_progress_is_printed_where_there_is_no_terminal(run, capsys):
    logged = metrics(run("model", "steps=7"), "train")
    printed = [x.split(",")[0] for x in capsys.readouterr().err.splitlines() if "pairs/s" in x]
    assert [line["step"] for line in logged] == [3, 6]
    assert printed == [f"step {x['step']} of 7: loss {x['loss']:.4f}" for x in logged]


def test_early_stopping_keeps_the_best_model(run, monkeypatch):
    expected = run("eight", "steps=8")
    validating_at(monkeypatch, 3, 1, 2, 2, 0)
    stopped = run("stopped", "patience=2")
    assert [line["step"] for line in metrics(stopped, "valid")] == [4, 8, 12, 16]
    for path in (stopped.path, stopped.path / "best"):
        assert_same_weights(ModelFolder.open(path), expected)


def test_running_a_finished_command_again_changes_nothing(run):
    first = run("model", "steps=7", "patience=5")
    expected, lines = weights.read_arrays(first.weights), metrics(first, "valid")
    again = run("model", "steps=7", "patience=5")
    assert lines[1]["loss"] < lines[0]["loss"]
    assert metrics(again, "valid") == lines
    np.testing.assert_equal(weights.read_arrays(again.weights), expected)


def test_averaging_takes_the_mean_of_the_last_checkpoints(run):
    ends = [weights.read_arrays(run(str(steps), f"steps={steps}").weights) for steps in (4, 8, 10)]
    for name, array in weights.read_arrays(
        run("mean", "steps=10", "average_last=3").weights
    ).items():
        np.testing.assert_allclose(array, np.mean([end[name] for end in ends], 0), atol=1e-6)


def test_a_time_limit_ends_the_run_with_the_rate_near_zero(run, monkeypatch):
    clock = iter(np.arange(0, 1e4, 0.25))
    monkeypatch.setattr(loop, "time", type("Clock", (), {"monotonic": lambda: float(next(clock))}))
    folder = run(
        "timed",
        "steps=100000",
        "warmup_steps=4000",
        "max_minutes=0.5",
        "log_every=1",
        "checkpoint_every=99",
    )
    rates = [line["learning_rate"] for line in metrics(folder, "train")]
    assert 30 < len(rates) < 50
    assert max(rates) == pytest.approx(0.5 * (8 * 4000) ** -0.5)
    assert rates[-1] < 0.1 * max(rates)


def test_logged_means_stay_right_over_many_steps_on_two_replicas(data, tmp_path, monkeypatch):
    updates, inner = [], Trainer.train_step
    monkeypatch.setattr(
        Trainer, "train_step", lambda *args: updates.append(inner(*args)) or updates[-1]
    )
    settings = config(
        "steps=100",
        "log_every=50",
        "checkpoint_every=100",
        "batch_tokens=30",
        "samples=1",
        "best_by=f_score",
    )
    folder = loop.train(settings, data, tmp_path, devices.mirrored(["CPU:0", "CPU:1"]))
    losses, sizes, _ = np.array(updates).T
    expected = [
        np.average(losses[part], weights=sizes[part]) for part in (slice(50), slice(50, None))
    ]
    assert [line["loss"] for line in metrics(folder, "train")] == pytest.approx(expected)
    assert metrics(folder, "valid")[0]["examples"] == 7
    assert 0 <= metrics(folder, "valid")[0]["f_score"] <= 1

    (events,) = (tmp_path / "tensorboard").iterdir()
    values = [
        v
        for r in tf.data.TFRecordDataset(events)
        for v in tf.compat.v1.Event.FromString(r.numpy()).summary.value
    ]
    logged = {value.tag: tf.make_ndarray(value.tensor).item() for value in values}
    assert logged["train/loss"] == pytest.approx(expected[1])
    assert (
        logged["samples/0"]
        .decode()
        .startswith(f"    source: {data.examples('valid')[0].source}\n    output: ")
    )


def test_a_second_trainer_is_refused(run, tmp_path):
    with checkpoints.locked(tmp_path / "model"), pytest.raises(InputError, match="another trainer"):
        run("model")


def test_fine_tuning_keeps_each_labels_embedding_in_a_grown_vocabulary(run, tmp_path, command):
    base, pairs = run("base", "steps=4"), [(f"(abs word {n})", "word") for n in range(12)]
    write_data(tmp_path / "own", pairs)
    write_data(tmp_path / "grown", pairs, vocabulary=base.vocabulary, grow=True)
    flags = (
        f"--init_from={base.path}",
        f"--model_dir={tmp_path}/tuned",
        "--set=steps=1",
        "--set=learning_rate_scale=0",
    )
    assert "--grow_vocabulary" in command(train_command, f"--data_dir={tmp_path}/own", *flags).err
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "Trainer", Trainer)
        assert command(train_command, f"--data_dir={tmp_path}/grown", *flags).status == 0
    old, new = (TreeTransformer.from_preset(path) for path in (base.path, tmp_path / "tuned"))
    assert new.first_parent_id > old.first_parent_id
    texts = ["(+ (neg a) b)"]
    np.testing.assert_array_equal(
        *(m.encoder(TreeTokenizer(m.vocabulary)(texts)) for m in (old, new))
    )


def test_fine_tuning_adds_optional_parts_and_never_drops_them(data, tmp_path):
    sizes = "copy_actions=true", "num_layers=2"
    base = ModelFolder(tmp_path / "base", config(*sizes, "locator=true"), data.vocabulary)
    wanted = config(*sizes, "namesakes=true")
    planned = preflight.model_folder(wanted, [(data, 1)], tmp_path / "new", base).config
    assert planned.model == config(*sizes, "locator=true", "namesakes=true").model


def test_fine_tuning_does_not_inherit_the_demand_for_evidence(data, tmp_path):
    base = ModelFolder(tmp_path / "base", config("evidence=true"), data.vocabulary)
    planned = preflight.model_folder(base.config, [(data, 1)], tmp_path / "new", base).config
    assert not planned.decoding.evidence


def test_fine_tuning_can_end_part_of_the_way_back_however_often_it_is_run(run, data, tmp_path):
    def tuned(*overrides):
        folder = loop.train(config("steps=4", *overrides), data, tmp_path / "new", init_from=base)
        return weights.read_arrays(folder.weights)

    base = run("base", "steps=4")
    old, new = weights.read_arrays(base.weights), tuned()
    assert not all(np.allclose(old[name], new[name]) for name in old)
    for _ in range(2):
        for name, found in tuned("init_share=0.25").items():
            np.testing.assert_allclose(found, 0.25 * old[name] + 0.75 * new[name], atol=1e-6)
    with pytest.raises(InputError, match="needs --init_from"):
        run("new", "init_share=0.25")


def test_two_workers_on_loopback_equal_one(data, tmp_path):
    with socket.socket() as first, socket.socket() as second:
        for reserved in (first, second):
            reserved.bind(("127.0.0.1", 0))
        cluster = {"worker": [f"127.0.0.1:{s.getsockname()[1]}" for s in (first, second)]}
    settings = [*SETTINGS.split(), "steps=6", "average_last=2"]
    flags = [
        "--config=toy",
        f"--data_dir={data.path}",
        f"--model_dir={tmp_path}/two",
        *(f"--set={s}" for s in settings),
    ]
    workers = [
        subprocess.Popen(
            [sys.executable, "-m", "tt_keras.tools.train", *flags],
            env=os.environ
            | {
                "TF_CONFIG": json.dumps(
                    {"cluster": cluster, "task": {"type": "worker", "index": i}}
                )
            },
            stderr=subprocess.PIPE,
            text=True,
        )
        for i in range(2)
    ]
    try:
        # Two accumulated parts get the same dropout masks as two replicas.
        alone = loop.train(config(*settings, "accumulation_steps=2"), data, tmp_path / "one")
        messages = [worker.communicate(timeout=240)[1] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0], messages
    assert all("with 2 replica(s)" in message for message in messages)
    together = ModelFolder.open(tmp_path / "two")
    assert_same_weights(together, alone, 1e-3)
    found, expected = (metrics(folder, "valid")[0] for folder in (together, alone))
    assert (found["examples"], found["loss"]) == (7, pytest.approx(expected["loss"], rel=1e-4))


@pytest.mark.parametrize(
    ("flag", "variable", "message"),
    [
        ("--num_gpus=99", "", "but TensorFlow sees"),
        ("--num_gpus=0", '{"cluster": 1}', "TF_CONFIG: expected JSON"),
    ],
)
def test_impossible_devices_are_refused(
    data, tmp_path, command, monkeypatch, flag, variable, message
):
    monkeypatch.setenv("TF_CONFIG", variable)
    result = command(
        train_command, "--config=toy", f"--data_dir={data.path}", f"--model_dir={tmp_path}", flag
    )
    assert (result.status, message in result.err) == (2, True)
