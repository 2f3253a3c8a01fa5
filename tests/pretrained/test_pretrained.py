"""A tiny RoBERTa and a tiny BERT with random weights stand in for downloaded ones."""

import json
import math
import shutil

import keras
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf
from helpers import ROOT, VOCABULARY, batch_of, pad, run_python, tiny_config, tiny_model

import tt_keras
from tt_keras import InputError, TreeDecoder
from tt_keras.config import Config
from tt_keras.inference.session import SessionModel
from tt_keras.pretrained import precision
from tt_keras.pretrained.leaves import CachedLeaves, LeafEncoder
from tt_keras.pretrained.sub_words import byte_characters
from tt_keras.system import parallel
from tt_keras.tools import decode, export, train
from tt_keras.training import fine_tuning
from tt_keras.training.devices import mirrored
from tt_keras.training.trainer import Trainer

WIDTH, SPACE = 8, "\u0120"
MERGES = ["o g", "d o", "d og", f"{SPACE} dog", f"{SPACE} c", "a t"]
TOKENS = [
    "<s>",
    "<pad>",
    "</s>",
    "<unk>",
    *byte_characters(),
    *(m.replace(" ", "") for m in MERGES),
]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "dog", "c", "##at", "e", "-"]
SHAPES = {
    "embeddings.word_embeddings": (len(TOKENS), WIDTH),
    "embeddings.position_embeddings": (14, WIDTH),
    "embeddings.token_type_embeddings": (1, WIDTH),
    "embeddings.LayerNorm": (WIDTH,),
} | {
    f"encoder.layer.{number}.{name}": shape
    for number in range(2)
    for name, shape in {
        **{f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")},
        "attention.output.dense": (WIDTH, WIDTH),
        "attention.output.LayerNorm": (WIDTH,),
        "intermediate.dense": (4 * WIDTH, WIDTH),
        "output.dense": (WIDTH, 4 * WIDTH),
        "output.LayerNorm": (WIDTH,),
    }.items()
}
RNG = np.random.default_rng(0)
WEIGHTS = {
    f"{name}.{kind}": RNG.normal(0, 0.5, size).astype(np.float32)
    for name, shape in SHAPES.items()
    for kind, size in [("weight", shape), ("bias", shape[:1])]
}


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roberta")
    config = {"model_type": "roberta", "hidden_size": WIDTH, "num_hidden_layers": 2}
    config |= {"num_attention_heads": 2, "max_position_embeddings": 14}
    config |= {"layer_norm_eps": 1e-5, "pad_token_id": 1}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(TOKENS)}))
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *MERGES]), encoding="utf-8")
    named = {f"roberta.{name}": array for name, array in WEIGHTS.items()}
    safetensors.numpy.save_file(named, folder / "model.safetensors")
    return folder


@pytest.fixture
def bert(roberta, tmp_path):
    """The same weights, under the names of the first BERT checkpoints."""
    folder, config = tmp_path / "bert", json.loads((roberta / "config.json").read_text())
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "bert"}))
    (folder / "vocab.txt").write_text("\n".join(PIECES))
    named = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): x
        for name, x in WEIGHTS.items()
    }
    safetensors.numpy.save_file(named, folder / "model.safetensors")
    return folder


def reference(sub_words, beside_attention=np.zeros_like, beside_output=np.zeros_like):
    ids = list(map(TOKENS.index, ["<s>", *sub_words, "</s>"]))
    return first_layer(ids, 2, beside_attention, beside_output)


def first_layer(ids, start, beside_attention=np.zeros_like, beside_output=np.zeros_like):
    """One sentence through the first layer, head by head."""

    def dense(name, x):
        return (
            x @ WEIGHTS[f"encoder.layer.0.{name}.weight"].T
            + WEIGHTS[f"encoder.layer.0.{name}.bias"]
        )

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * WEIGHTS[f"{name}.LayerNorm.weight"] + WEIGHTS[f"{name}.LayerNorm.bias"]

    words, places, types = (WEIGHTS[f"{name}.weight"] for name in list(SHAPES)[:3])
    x = norm("embeddings", words[ids] + places[start : start + len(ids)] + types)
    heads = []
    for q, k, v in zip(
        *(np.hsplit(dense(f"attention.self.{n}", x), 2) for n in ("query", "key", "value")),
        strict=True,
    ):
        scores = np.exp(q @ k.T / 2)
        heads.append(scores / scores.sum(1, keepdims=True) @ v)
    x = x + beside_attention(x) + dense("attention.output.dense", np.hstack(heads))
    x = norm("encoder.layer.0.attention.output", x)
    inner = dense("intermediate.dense", x)
    inner = inner * (1 + np.vectorize(math.erf)(inner / 2**0.5)) / 2
    return norm("encoder.layer.0.output", x + beside_output(x) + dense("output.dense", inner))[1:-1]


def encoder_for(path, dtype=tf.float32, **options):
    options = {"pretrained": str(path), "pretrained_layers": 1, "pretrained_width": WIDTH} | options
    return LeafEncoder(tiny_config(**options), VOCABULARY, dtype)


def test_each_word_gets_the_mean_state_of_its_sub_words(roberta):
    sources = ["(S (NP cat dog) é .)", "(S)", "(S a b c d e f g)"]
    batch, encoder = batch_of([(source, "a") for source in sources], False), encoder_for(roberta)
    found = encoder(batch["source_tokens"], batch["source_parents"]).numpy()
    states = reference(["c", "at", f"{SPACE}dog", SPACE, "Ã", "©", "."])
    cat, accent, none = states[:2].mean(0), states[3:6].mean(0), np.zeros(WIDTH)
    expected = [none, none, cat, states[2], accent, accent, accent, states[6]]
    np.testing.assert_allclose(found[0], expected, atol=1e-4)
    assert not found[1].any()
    # Only 10 sub-words fit: `a`, two each for b, d, e and f, and one for c.
    assert found[2].any(axis=1).tolist() == [False, *[True] * 6, False]
    for room in (0, 1):
        cached = CachedLeaves(encoder, room)
        np.testing.assert_allclose([cached(batch), cached(batch)], [found] * 2, atol=5e-3)
        assert len(cached._known) == 3 * room


def test_an_uncased_bert_reads_word_pieces_from_position_zero(bert):
    batch = batch_of([("(S Cat dog-é zebra)", "a")], False)
    found = encoder_for(bert)(batch["source_tokens"], batch["source_parents"]).numpy()[0]
    pieces = ["[CLS]", "c", "##at", "dog", "-", "e", "[UNK]", "[SEP]"]
    states = first_layer(list(map(PIECES.index, pieces)), 0)
    expected = [states[:2].mean(0), states[2:5].mean(0), states[5]]
    np.testing.assert_allclose(found[[1, 5, -1]], expected, atol=1e-4)


def test_call_fit_and_the_search_all_run_the_encoder(bert):
    pair = ("(S cat dog)", "(S dog)")
    options = {"pretrained": str(bert), "pretrained_width": WIDTH, "adapted_layers": 1}
    options["pretrained_layers"] = 1
    model = tiny_model(num_layers=1, **options)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.03), loss)
    model.fit(tt_keras.make_dataset([pair] * 60, VOCABULARY, False, 2), shuffle=False, verbose=0)
    assert model.adapters[1].up.numpy().any()

    batch = batch_of([pair], False)
    scores = model(batch).numpy()
    ids = batch["source_tokens"], batch["source_parents"]
    states = encoder_for(bert)(*ids, model.adapters)
    np.testing.assert_allclose(model(batch | {"source_states": states}), scores, atol=1e-5)
    assert not np.allclose(model(batch | {"source_states": 0 * states}), scores, atol=1e-3)
    (best, *_) = TreeDecoder.from_model(model).decode([pair[0]], 0.0)[0].hypotheses
    whole = np.take_along_axis(scores, batch["target_actions"][..., None], -1).sum()
    assert (best.text, best.score) == (pair[1], pytest.approx(whole, abs=1e-4))


def test_kerass_own_export_holds_the_encoder(roberta, tmp_path):
    options = {"pretrained": str(roberta), "pretrained_width": WIDTH, "pretrained_layers": 1}
    model = tiny_model(num_layers=1, **options)
    ((batch, _),) = tt_keras.make_dataset([("(S cat)", "(S dog)")], VOCABULARY, False)
    model.export(tmp_path, verbose=False)
    loaded = tf.saved_model.load(tmp_path)
    np.testing.assert_allclose(loaded.serve(batch), model(batch), atol=1e-4)


def test_a_replica_runs_no_string_op_and_gets_the_loss_of_a_plain_call(roberta):
    model = tiny_config(
        num_layers=1,
        pretrained=str(roberta),
        pretrained_layers=1,
        pretrained_width=WIDTH,
        adapted_layers=1,
    )
    trainer = Trainer(Config(model), VOCABULARY, mirrored(["CPU:1", "CPU:2"]))
    graph = trainer.functions["count"].get_concrete_function().graph
    places = {
        op.device[-5:]
        for op in graph.get_operations()
        if any(x.dtype == tf.string for x in op.outputs) and op.type != "Const"
    }
    assert places == {"CPU:0"}
    batch = batch_of([("(S cat dog)", "(S dog)"), ("(S dog)", "(S cat)")], False)
    chosen = np.take_along_axis(
        trainer.model(batch).numpy(), batch["target_actions"][..., None], -1
    )
    assert trainer.validate([batch])["loss"] == pytest.approx(-chosen.mean(), rel=1e-5)


@pytest.mark.parametrize("adapted", [0, 1])
def test_padded_batches_in_bfloat16_give_the_loss_of_float32(roberta, adapted):
    options = {"pretrained_layers": 1, "pretrained_width": WIDTH, "adapted_layers": adapted}
    config = Config(tiny_config(num_layers=1, pretrained=str(roberta), **options))
    short = config.updated({"training": {"precision": "mixed_bfloat16"}})
    plain, padded = (Trainer(x, VOCABULARY, mirrored(["CPU:1"])) for x in (config, short))
    padded.restore(plain.arrays())
    batch = batch_of(
        [("(S cat dog)", "(S dog)"), ("(S dog)", "(S cat)"), ("cat", "dog")] * 3, False
    )
    assert padded.validate([batch])["loss"] == pytest.approx(plain.validate([batch])["loss"], 0.02)
    assert np.isfinite(padded.train_step(batch, 0.01).gradient_norm)


def test_a_model_is_built_and_saved_without_its_encoder(tmp_path):
    tiny_model(pretrained=str(tmp_path), pretrained_width=WIDTH).save(tmp_path / "m.keras")
    with pytest.raises(InputError, match=r"config\.json: No such file"):
        keras.saving.load_model(tmp_path / "m.keras").load_pretrained()


def test_products_in_bfloat16_change_the_states_only_by_rounding(roberta):
    batch = batch_of([("(S cat dog)", "a")], False)
    found = encoder_for(roberta, tf.bfloat16)(batch["source_tokens"], batch["source_parents"])
    assert found.dtype == tf.float32
    assert 1e-4 < np.abs(found[0, 2] - reference(["c", "at", f"{SPACE}dog"])[2]).max() < 0.05


def test_adapters_add_to_the_last_sublayers(roberta):
    batch, change = batch_of([("(S cat dog)", "a")], False), RNG.normal(size=(WIDTH, WIDTH))
    adapters = [lambda x: 2 * x, lambda x: x @ change]
    found = encoder_for(roberta)(batch["source_tokens"], batch["source_parents"], adapters)
    expected = reference(["c", "at", f"{SPACE}dog"], *adapters)
    np.testing.assert_allclose(found[0, 2], expected[2], atol=1e-4)


def test_low_rank_updates_act_as_changes_to_the_kernels(roberta, monkeypatch):
    options = {"pretrained": str(roberta), "pretrained_width": WIDTH, "pretrained_layers": 1}
    model = tiny_model(num_layers=1, adapted_layers=1, update_rank=2, **options)
    kernels = [name for name, shape in SHAPES.items() if ".0." in name and len(shape) == 2]
    for name, update in zip(kernels, model.kernel_updates, strict=True):
        update.up.assign(RNG.normal(size=update.up.shape))
        change = update(np.eye(SHAPES[name][1], dtype="f")).numpy()
        assert np.linalg.matrix_rank(change, tol=1e-4) == 2
        monkeypatch.setitem(WEIGHTS, f"{name}.weight", WEIGHTS[f"{name}.weight"] + change.T)
    batch = batch_of([("(S cat dog)", "a")], False)
    found = encoder_for(roberta)(
        batch["source_tokens"], batch["source_parents"], updates=model.kernel_updates
    )
    np.testing.assert_allclose(found[0, 2], reference(["c", "at", f"{SPACE}dog"])[2], atol=1e-4)


@pytest.mark.parametrize(
    ("flags", "width", "variables", "expected"),
    [
        ("avx2 amx_bf16", 768, {}, "bfloat16"),
        ("avx512_bf16", 768, {}, "bfloat16"),
        ("avx512f avx512_vnni", 768, {}, "float32"),
        ("amx_bf16", 128, {}, "float32"),
        ("amx_bf16", 768, {"TF_ENABLE_ONEDNN_OPTS": "0"}, "float32"),
        ("amx_bf16", 768, {"TT_KERAS_PRECISION": "float32"}, "float32"),
        ("avx2", 8, {"TT_KERAS_PRECISION": "bfloat16"}, "bfloat16"),
    ],
)
def test_a_search_takes_bfloat16_where_it_pays(monkeypatch, flags, width, variables, expected):
    monkeypatch.setattr(parallel, "processor_flags", lambda: set(flags.split()))
    for name, value in ({"TF_ENABLE_ONEDNN_OPTS": "1"} | variables).items():
        monkeypatch.setenv(name, value)
    assert precision.for_search(tiny_config(pretrained="a/b", pretrained_width=width)) == expected


def test_short_floats_change_a_cached_search_only_by_rounding(roberta, tmp_path, monkeypatch):
    options = {"pretrained": str(roberta), "pretrained_width": WIDTH, "pretrained_layers": 1}
    tiny_model(num_layers=1, copy_actions=True, **options).save_to_preset(tmp_path)
    script = """
        import sys, tt_keras
        decoder = tt_keras.TreeDecoder.load(sys.argv[1], ["max_extra_steps=3"])
        (found,) = decoder.decode(["(S cat dog)"], 1.0)
        print(found.hypotheses[0].score, "tensorflow" in sys.modules)
    """

    def score(decoder):
        return decoder.decode(["(S cat dog)"], 1.0)[0].hypotheses[0].score

    exact = score(TreeDecoder.load(tmp_path, ["max_extra_steps=3"]))
    monkeypatch.setenv("TT_KERAS_PRECISION", "bfloat16")
    monkeypatch.setattr("tt_keras.pretrained.bert._LARGE_TABLE", 0)
    rounded = score(TreeDecoder.load(tmp_path, ["max_extra_steps=3"]))
    native, imported = run_python(script, tmp_path).stdout.split()
    assert 0 < abs(rounded - exact) < 0.05
    assert (float(native), imported) == (pytest.approx(rounded, abs=0.01), "False")

    monkeypatch.setenv("TT_KERAS_PRECISION", "int8")
    with pytest.raises(InputError, match="TT_KERAS_PRECISION=int8: expected float32 or bfloat16"):
        score(TreeDecoder.load(tmp_path))


def test_a_checkpoint_that_does_not_fit_is_refused(roberta, tmp_path):
    with pytest.raises(InputError, match=r"needs model\.pretrained_width=8"):
        encoder_for(roberta, pretrained_width=768)
    with pytest.raises(InputError, match="has 2 layers, not 3"):
        encoder_for(roberta, pretrained_layers=3)
    with pytest.raises(InputError, match="adapted_layers must be at most 1"):
        encoder_for(roberta, adapted_layers=2)
    with pytest.raises(InputError, match=r"config\.json: No such file"):
        encoder_for(tmp_path)
    other = shutil.copytree(roberta, tmp_path / "other")
    (other / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(InputError, match="gpt2, and not one of bert, roberta"):
        encoder_for(other)


def test_without_a_network_the_message_says_to_name_a_folder(tmp_path):
    script = """
        from tt_keras import InputError
        from tt_keras.pretrained import checkpoint
        try:
            checkpoint.load("owner/name")
        except InputError as error:
            print(error)
    """
    message = run_python(script, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path)).stdout
    assert message.startswith("owner/name: no such folder, and it cannot be downloaded")
    assert message.endswith("give --set=pretrained=FOLDER.\n")


@pytest.mark.parametrize(
    ("base", "asked", "expected"),
    [((4, 4), (5, 5), (5, 5)), ((5, 5), (4, 4), (5, 5)), ((4, 2), (5, 5), None)],
)
def test_fine_tuning_can_add_adapted_layers_and_never_drops_them(base, asked, expected):
    old, new = (
        Config(tiny_config(pretrained="a/b", pretrained_layers=layers, adapted_layers=adapted))
        for layers, adapted in (base, asked)
    )
    both = [fine_tuning.with_parts_of(*pair).model for pair in [(old, new), (new, old)]]
    depths = [(model.pretrained_layers, model.adapted_layers) for model in both]
    assert depths == ([expected] * 2 if expected else [asked, base])


def test_a_model_trains_without_storing_the_encoder_and_its_export_holds_it(
    roberta, toy, tmp_path, command
):
    first = shutil.copytree(roberta, tmp_path / "first")
    settings = f"pretrained={first}", f"pretrained_width={WIDTH}", "steps=3", "max_extra_steps=5"
    flags = "--config=toy", f"--data_dir={toy}/data", *(f"--set={x}" for x in settings)
    assert command(train, *flags, f"--model_dir={tmp_path}/frozen").status == 0
    adapting = f"--init_from={tmp_path}/frozen", "--set=adapted_layers=1", "--set=warmup_steps=1"
    adapting += ("--set=update_rank=2",)
    assert command(train, *flags, *adapting, f"--model_dir={tmp_path}/model").status == 0
    stored = dict(np.load(tmp_path / "model/weights.npz"))
    assert not any("roberta" in name for name in stored)
    assert all(stored[name].any() for name in ("encoder/extra_input/kernel", "adapter_1/up"))
    assert stored["update_5/up"].any()
    versions = [json.loads((tmp_path / x / "model.json").read_text()) for x in ("frozen", "model")]
    assert [(x["version"], "update_rank" in x["config"]["model"]) for x in versions] == [
        (1, False),
        (4, True),
    ]

    moved, trees = first.rename(tmp_path / "moved"), ["(+ a (neg b))", "(neg)"]
    (expected, _) = TreeDecoder.load(tmp_path / "model", [f"pretrained={moved}"]).decode(
        trees, search_all=True
    )
    script = """
        import sys, tt_keras
        decoder = tt_keras.TreeDecoder.load(sys.argv[1], [sys.argv[2]])
        print(decoder.decode(sys.argv[3:], search_all=True)[0], "tensorflow" in sys.modules)
    """
    native = run_python(script, tmp_path / "model", f"pretrained={moved}", *trees).stdout
    assert native == f"{expected} False\n"
    command(
        export,
        f"--model={tmp_path}/model",
        f"--export_dir={tmp_path}/out",
        f"--set=pretrained={moved}",
    )
    shutil.rmtree(moved)
    found = SessionModel(tmp_path / "out/1").run("n_best", trees=trees)
    scores = [hypothesis.score for hypothesis in expected.hypotheses]
    assert found["scores"][0, : len(scores)] == pytest.approx(scores, rel=1e-4)
    assert (
        "--set=pretrained=FOLDER" in command(decode, f"--model={tmp_path}/model", stdin=b"(a)").err
    )


def test_the_recipe_for_any_backend_computes_what_the_model_does(roberta, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "recipes")
    from english_encoder import WithEncoder
    from english_rows import Encoder

    options = {"pretrained_width": WIDTH, "pretrained_layers": 2, "adapted_layers": 2}
    model = tiny_model(pretrained=str(roberta), copy_actions=True, update_rank=2, **options)
    model.set_weights([x + RNG.normal(0, 0.2, x.shape) for x in model.get_weights()])
    trees = map(tt_keras.Tree.from_brackets, ["(S (NP dog cats) ,)", "(S cat)"])
    encoder = Encoder(VOCABULARY, str(roberta))
    rows = [encoder.features(tree, tt_keras.Tree("S", ["dog"])) for tree in trees]
    batch = pad(rows)
    expected, found = (np.exp(x(batch)) for x in (model, WithEncoder(model, str(roberta))))
    np.testing.assert_allclose(found, expected, atol=1e-4)
