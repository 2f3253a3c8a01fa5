import concurrent.futures
import json
import random
import shutil

import numpy as np
import pytest
import tensorflow as tf
from helpers import EXAMPLES, chain, run_python, tiny_model
from keras_harness import policy
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

import tt_keras
from tt_keras import InputError, TreeDecoder, TreeTransformer
from tt_keras.exporting import saved_model
from tt_keras.frontends.c import document
from tt_keras.inference.session import SessionModel
from tt_keras.tools import benchmark, export


@pytest.fixture(scope="module")
def functions(c_corrector):
    """50 trees: the example's functions, with random lines left out."""
    lines, rng, found = (EXAMPLES / "inventory.c").read_text().split("\n"), random.Random(0), {}
    while len(found) < 50:
        text = "\n".join(line for line in lines if not line.endswith(";") or rng.random() < 0.7)
        found |= dict.fromkeys(
            str(u.tree) for u in document.read(text, c_corrector.decoder.vocabulary).units
        )
    return list(found)[:50]


def test_the_export_equals_its_checkpoint(c_export, session_model, c_corrector, functions):
    expected = c_corrector.decoder.decode(functions)
    assert 0 < sum(r.text != source for r, source in zip(expected, functions, strict=True)) < 50
    found = session_model.run("serving_default", trees=functions)
    assert [text.decode() for text in found["trees"]] == [r.text for r in expected]
    np.testing.assert_allclose(
        found["scores"], [r.hypotheses[0].score for r in expected], atol=1e-3
    )
    loaded = TreeDecoder.load(c_export.parent)
    assert [r.text for r in loaded.decode(functions)] == [r.text for r in expected]
    script = """
        import sys, tt_keras
        print([r.text for r in tt_keras.TreeDecoder.load(sys.argv[1]).decode(sys.argv[2:])])
        assert "tensorflow" not in sys.modules
    """
    native = run_python(script, c_export, *functions[:9]).stdout
    assert native == f"{[r.text for r in expected[:9]]}\n"
    with pytest.raises(InputError, match=r"has decoding\.beam_size=6"):
        TreeDecoder.load(c_export, ["beam_size=2"])


def test_a_new_process_without_tt_keras_runs_it_in_a_session(c_export, session_model, functions):
    script = """
        import json, sys
        sys.modules["tt_keras"] = None
        import tensorflow as tf, tensorflow_text
        with tf.compat.v1.Session(graph=tf.Graph()) as session:
            graph = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1])
            names = graph.signature_def["serving_default"]
            feeds = {names.inputs["trees"].name: sys.argv[2:]}
            trees = session.run(names.outputs["trees"].name, feeds)
        print(json.dumps([tree.decode() for tree in trees]))
    """
    expected = session_model.run("serving_default", trees=functions[:9])["trees"]
    assert json.loads(run_python(script, c_export, *functions[:9]).stdout) == [
        t.decode() for t in expected
    ]


@pytest.mark.parametrize("signature", ["serving_default", "n_best", "encode"])
def test_each_bad_tree_gets_its_own_status(session_model, functions, signature):
    trees = [functions[0], "(block", " ", str(chain(1001)), b"\xff", "x" * 100_001, "(block)"]
    found = session_model.run(signature, trees=np.array(trees, object))
    statuses = [status.decode() for status in found.pop("status")]
    assert statuses == ["ok", "malformed", "empty", "too_large", "malformed", "too_large", "ok"]
    alone = session_model.run(signature, trees=trees[:1])
    for key, values in found.items():
        assert len(values) == len(trees)
        if values.dtype == object:
            assert values[:1].tolist() == alone[key].tolist()
        else:
            assert np.isfinite(values).all()
            np.testing.assert_allclose(values[0], alone[key][0], atol=1e-3)
    assert session_model.run(signature, trees=np.array([], object))["status"].shape == (0,)


def test_n_best_starts_with_the_default_answer(session_model, functions):
    best, listed = (
        session_model.run(s, trees=functions[:12]) for s in ("serving_default", "n_best")
    )
    assert listed["trees"].shape == (12, 7)
    assert list(listed["trees"][:, 0]) == list(best["trees"])
    assert all(listed["trees"][:, 1])


def test_encode_gives_the_mean_of_the_encoders_states(session_model, functions):
    model = TreeTransformer.from_preset("c")
    states = model.encoder(tt_keras.TreeTokenizer(model.vocabulary)(functions[:1]))
    found = session_model.run("encode", trees=functions[:5])["embeddings"]
    np.testing.assert_allclose(found[0], np.mean(states[0], 0), atol=1e-4)


def test_eight_threads_get_the_same_answers_as_one(session_model, functions):
    def answers(start):
        found = session_model.run("serving_default", trees=functions[start::8])
        return list(found["trees"]), list(found["scores"].round(3))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answers, range(8))) == list(map(answers, range(8)))


def test_every_warm_up_request_runs(c_export, session_model):
    records = tf.data.TFRecordDataset(str(c_export / "assets.extra/tf_serving_warmup_requests"))
    requests = [
        prediction_log_pb2.PredictionLog.FromString(r.numpy()).predict_log.request for r in records
    ]
    public = {name for name in session_model.signatures if not name.startswith("__")}
    assert {request.model_spec.signature_name for request in requests} == public
    for request in requests:
        inputs = {key: tf.make_ndarray(value) for key, value in request.inputs.items()}
        found = session_model.run(request.model_spec.signature_name, **inputs)
        assert all(len(values) == 3 for values in found.values())


def test_the_variables_file_holds_little_but_the_weights(c_export):
    size = sum(path.stat().st_size for path in (c_export / "variables").iterdir())
    assert size == pytest.approx(4 * TreeTransformer.from_preset("c").count_params(), rel=0.1)


def test_versions_count_up_and_need_no_python_xla_or_half_precision(tmp_path):
    (tmp_path / "7").mkdir()
    with policy("mixed_float16"):
        model = tiny_model(num_layers=1)
        model.compile(jit_compile=True)
        path = tt_keras.export(model, tmp_path, ["beam_size=2", "max_nodes=3", "max_extra_steps=4"])
    assert sorted(found.name for found in tmp_path.iterdir()) == ["7", path.name] == ["7", "8"]
    graph = str(saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes()))
    assert not [
        word
        for word in ("PyFunc", "_XlaMustCompile", "type: DT_HALF")
        if word in graph.split("graph_def")[1]
    ]
    found = SessionModel(path).run("n_best", trees=["(S a b)", "(S a b c)"])
    assert (found["trees"].shape, found["status"][1]) == ((2, 3), b"too_large")


@pytest.mark.parametrize(
    ("old", "new"), [(b"\x06search", b"\x06sAarch"), (b"TopKV2", b"TopKV9"), (b"", b"?")]
)
def test_a_damaged_export_gets_one_line(c_export, tmp_path, old, new):
    graph = shutil.copytree(c_export, tmp_path / "1") / "saved_model.pb"
    graph.write_bytes(graph.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=r"1: cannot load this export: .*$"):
        TreeDecoder.load(tmp_path).decode(["(block)"])


def test_a_failed_export_leaves_nothing(tmp_path, monkeypatch):
    def fill_the_disk(model, config, path):
        (path / "saved_model.pb").touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(saved_model, "_save", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        tt_keras.export(tiny_model(), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", ["empty", "mistyped", "no weights", "broken weights"])
def test_a_bad_model_folder_fails_and_writes_nothing(tmp_path, command, model):
    (tmp_path / "empty").mkdir()
    for name in ("no weights", "broken weights"):
        tiny_model().save_to_preset(tmp_path / name)
    (tmp_path / "no weights/weights.npz").unlink()
    (tmp_path / "broken weights/weights.npz").write_bytes(b"PK\3\4")
    result = command(export, f"--model={tmp_path / model}", f"--export_dir={tmp_path}/out")
    assert (result.status, result.err.count("\n"), model in result.err) == (2, 1, True)
    assert not (tmp_path / "out").exists()


def test_the_benchmark_reports_median_high_and_worst_latency(c_export, toy, command):
    result = command(
        benchmark, "--suite=latency", f"--model={c_export}", f"--data_dir={toy}/data", "--inputs=3"
    )
    header, _, *rows = (line.split(" | ") for line in result.text.splitlines())
    assert header[2:5] == ["Median", "95th percentile", "Worst"]
    assert [row[1] for row in (rows[0], rows[-2], rows[-1])] == ["3", "1", "3"]
