"""The paper's recipe under plain `fit`."""

import collections
import dataclasses
import re

import keras
import numpy as np
import pytest
from helpers import EXAMPLES, VOCABULARY, chain, run_python, seed_weights, tiny_config

from tt_keras import InputError, Tree, TreeDecoder, TreeTransformer
from tt_keras.config import Config, DataConfig, TrainingConfig
from tt_keras.corpora.example import Example
from tt_keras.data.batches import each_once
from tt_keras.data.folder import DataFolder
from tt_keras.data.prepare import prepare
from tt_keras.training import fitting
from tt_keras.training.devices import mirrored
from tt_keras.training.schedule import learning_rate
from tt_keras.training.trainer import Trainer

NO_DROPOUT = {f.name: 0.0 for f in dataclasses.fields(tiny_config()) if f.name.endswith("dropout")}
PAIRS = [("(S cat dog)", "(S dog)"), ("(S (NP cat))", "(S (NP dog cat) (VP dog))"), ("dog", "dog")]
CHAINS = [(chain(depth, "dog"), chain(depth // 2, "cat")) for depth in range(1, 60)]


def config_with(copy_actions=False, **training):
    model = tiny_config(num_layers=1, copy_actions=copy_actions, **NO_DROPOUT)
    return Config(model, training=TrainingConfig(**training))


def prepared(path, examples, **data):
    prepare((("train", x) for x in examples), path, DataConfig(**data), print, VOCABULARY)
    return path


def sizes_in_an_epoch(batches):
    rows = (row for n in range(len(batches)) for row in batches[n][0]["source_tokens"])
    return [size for size in map(np.count_nonzero, rows) if size]


@pytest.mark.parametrize("max_shapes", [1, 3])
def test_an_epoch_has_each_pair_once_in_few_shapes_within_the_budget(max_shapes):
    config = config_with(batch_tokens=200)
    batches = fitting.SizedBatches.from_pairs(CHAINS, VOCABULARY, config, max_shapes)
    first = sizes_in_an_epoch(batches)
    batches.on_epoch_end()
    assert sorted(first) == sorted(sizes_in_an_epoch(batches)) == list(range(2, 61))
    assert first != sizes_in_an_epoch(batches)
    inputs = [batches[n][0] for n in range(len(batches))]
    assert (
        len({(x["source_tokens"].shape, x["target_actions"].shape) for x in inputs}) == max_shapes
    )
    assert max(array.size for x in inputs for array in x.values()) <= 200


def test_a_pair_is_drawn_at_its_rate(tmp_path):
    rates = {2: 0.25, 3: 1.0, 4: 2.5}
    examples = [Example(str(chain(n - 1, "dog")), ("cat",), rate=x) for n, x in rates.items()]
    batches = fitting.SizedBatches.from_folder(prepared(tmp_path, examples), config_with())
    counts = collections.Counter()
    for _ in range(400):
        counts.update(sizes_in_an_epoch(batches))
        batches.on_epoch_end()
    assert {size: count / 400 for size, count in counts.items()} == pytest.approx(rates, abs=0.07)


@pytest.mark.parametrize("copy_actions", [False, True])
def test_fit_takes_the_steps_that_tt_train_takes(tmp_path, copy_actions):
    settings = {"edit_weight": 3, "decision_weight": 2, "clip_norm": 0.5, "warmup_steps": 20}
    config = config_with(copy_actions, steps=3, cooldown_steps=2, **settings)
    data = DataFolder(prepared(tmp_path, [Example(old, (new,)) for old, new in PAIRS]))
    seed_weights(0)
    trainer = Trainer(config, VOCABULARY, mirrored(["CPU:0"]))
    model = TreeTransformer.from_settings(config, VOCABULARY)
    model.set_weights(trainer.model.get_weights())
    (batch,) = each_once(data.shards("train"), copy_actions, 1000)
    expected = [trainer.train_step(batch, learning_rate(config, n, 0)).loss for n in range(3)]

    model.compile(**fitting.compile_arguments(config))
    batches = fitting.SizedBatches.from_folder(tmp_path, config, max_shapes=1)
    assert model.fit(batches, epochs=3, verbose=0).history["loss"] == pytest.approx(expected, 1e-3)
    assert expected[2] < 0.9 * expected[0]


def test_a_compiled_model_trains_on_several_shapes_and_keeps_its_recipe_when_saved(tmp_path):
    config = config_with(batch_tokens=400, label_smoothing=0.2, warmup_steps=7)
    model = TreeTransformer.from_settings(config, VOCABULARY)
    model.compile(**fitting.compile_arguments(config))
    batches = fitting.SizedBatches.from_pairs(CHAINS, VOCABULARY, config)
    model.fit(batches, verbose=0)
    model.save(tmp_path / "m.keras")
    loaded = keras.saving.load_model(tmp_path / "m.keras")
    assert (loaded.loss.label_smoothing, int(loaded.optimizer.iterations)) == (0.2, len(batches))
    assert float(loaded.optimizer.learning_rate) == float(model.optimizer.learning_rate)


def test_a_time_limit_starts_after_the_first_epoch_and_cools_the_rate_down(monkeypatch):
    rates = []
    monkeypatch.setattr(fitting.time, "monotonic", lambda: 15.0 * len(rates))
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.0), "mse")
    note = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda *_, **__: rates.append(float(model.optimizer.learning_rate))
    )
    limit = fitting.TimeLimit(lambda step: 0.01 * (step + 1), minutes=1, cooldown=0.5)
    model.fit(np.ones((1, 1)), np.ones(1), epochs=100, callbacks=[note, limit], verbose=0)
    assert rates == pytest.approx([0.01, 0.02, 0.03, 0.04, 0.05 / 2])


def test_what_cannot_be_trained_on_is_refused(tmp_path):
    path = prepared(tmp_path, [Example("dog", ("cat",))], align=False)
    with pytest.raises(InputError, match="there are no pairs"):
        fitting.SizedBatches.from_folder(path, config_with(), "valid")
    with pytest.raises(InputError, match="needs data prepared with align=true"):
        fitting.SizedBatches.from_folder(path, config_with(edit_weight=3))
    with pytest.raises(InputError, match="pair 1"):
        fitting.SizedBatches.from_pairs([PAIRS[0], ("(S", "a")], VOCABULARY, config_with())


def test_jax_trains_a_folder_without_tensorflow_and_the_search_opens_it(tmp_path):
    pairs = {f"(S (NP {a}) (VP {b}))": f"(S (VP {b}) (NP {a}))" for a in "abc" for b in "xyz"}
    examples = [Example(old, (new,)) for old, new in pairs.items()]
    script = """
        import runpy, sys
        sys.modules["tensorflow"] = None
        runpy.run_path(sys.argv.pop(1))
    """
    arguments = "toy", prepared(tmp_path / "data", examples), tmp_path / "model", "steps=120"
    found = run_python(script, EXAMPLES / "fit_any_backend.py", *arguments, KERAS_BACKEND="jax")
    assert re.fullmatch(r"jax: [\d,]+ pairs a second, and a last loss of [\d.]+\n", found.stdout)
    decoder = TreeDecoder.load(tmp_path / "model")
    assert decoder.best_trees(pairs) == list(map(Tree.from_brackets, pairs.values()))
