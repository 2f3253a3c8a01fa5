import pathlib
import shutil

import numpy as np
import pytest

import tt_keras
from tt_keras import InputError, TreeDecoder, TreeTransformer
from tt_keras.inference import caches, graph_cache, tracing
from tt_keras.store import weights

TREES = ["(neg a)", "(+ é (neg b))", "("]


def test_a_cached_graph_serves_any_weights_and_a_damaged_one_is_replaced(
    toy, tmp_path, monkeypatch
):
    monkeypatch.setenv("TT_KERAS_CACHE", str(tmp_path / "cache"))
    model = shutil.copytree(toy / "model", tmp_path / "model")
    traces, trace = [], tracing.of_model
    monkeypatch.setattr(tracing, "of_model", lambda *given: traces.append(1) or trace(*given))
    first = TreeDecoder.load(model).decode(TREES)
    (stored,) = (tmp_path / "cache").iterdir()

    arrays = weights.read_arrays(model / "weights.npz")
    weights.write_arrays(model / "weights.npz", {k: 0.9 * x for k, x in arrays.items()})
    cached = TreeDecoder.load(model, ["min_confidence=0.4"]).decode(TREES)
    direct = TreeDecoder.from_model(TreeTransformer.from_preset(model)).decode(TREES, 0.4)
    assert [r.text for r in cached] == [r.text for r in direct]
    scores = [[r.hypotheses[0].score for r in results[:2]] for results in (first, cached, direct)]
    assert scores[1] == pytest.approx(scores[2], abs=1e-5) != scores[0]

    weights.write_arrays(model / "weights.npz", arrays | {"copy_kinds": np.zeros(3)})
    with pytest.raises(InputError, match="'copy_kinds' does not fit"):
        TreeDecoder.load(model).decode(TREES)
    assert len(traces) == 1

    weights.write_arrays(model / "weights.npz", arrays)
    stored.write_bytes(stored.read_bytes()[:-9])
    assert (TreeDecoder.load(model).decode(TREES), len(traces)) == (first, 2)


def test_other_settings_get_another_graph_and_the_cache_can_be_turned_off(toy_decoder, monkeypatch):
    config, vocabulary = toy_decoder.config, toy_decoder.vocabulary
    wider = config.for_use(["beam_size=7"])
    assert graph_cache._path(config, vocabulary) != graph_cache._path(wider, vocabulary)
    monkeypatch.setenv("TT_KERAS_CACHE", "")
    assert graph_cache._path(config, vocabulary) is None


def test_a_graphs_name_depends_on_every_source_file():
    package = pathlib.Path(tt_keras.__file__).parent
    wanted = {"config.py", "layers/paper.py", "decoding/beam_search.py"}
    assert {package / name for name in wanted} <= set(caches._SOURCES)
