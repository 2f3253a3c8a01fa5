"""A program that follows the user docs of commit dbb30ab keeps working."""

import functools
import importlib.metadata
import inspect
import json
import pathlib
import pkgutil
import re
import shutil

import pytest
from helpers import CLOSED, FREED, LEAK, ROOT, UNCLOSED, commit, run_python
from ruamel.yaml import YAML

import tt_keras
from tt_keras import files
from tt_keras.system.build import Build

HERE = pathlib.Path(__file__).parent
DOCUMENTED = YAML(typ="safe").load(HERE / "documented.yaml")
# Each call as the docs make it. An argument that ends in `=` is given by its name.
CALLS = """
    Corrector(decoder)
    Corrector.load(model)
    Corrector.load(model, build=)
    Corrector.connect(url, timeout=, retries=)
    Corrector.correct(self, text, filename=)
    Corrector.correct_all(self, texts)
    Corrector.trees(self, text)
    Corrector.analyze(self, paths, analyzers=, build=)
    Corrector.repair_warnings(self, log_text, paths)
    Tree(label)
    Tree(label, children)
    Tree.from_ast(node)
    Tree.from_brackets(text)
    Tree.from_nested(root, describe)
    Tree.from_nltk(tree)
    Tree.transform(self, rewrite)
    Tree.walk(self)
    TreeDecoder.load(model, cache=)
    TreeDecoder.from_model(model)
    TreeDecoder.decode(self, trees)
    TreeTokenizer(vocabulary)
    TreeTransformer(vocabulary)
    TreeTransformer.from_preset(name)
    TreeTransformer.from_settings(config, vocabulary)
    TreeTransformer.generate(self, trees)
    TreeTransformer.save_to_preset(self, folder)
    Vocabulary.build(trees)
    export(model, export_dir)
    load_config(name)
    make_dataset(pairs, vocabulary, copy_actions, shuffle=)
    register()
    files.decode(data)
    inference.result_cache.ResultCache.of_user()
    system.build.Build(include_paths=, defines=, compile_commands=)
    models.build(config, vocabulary)
    models.load(folder)
    layers.Attention(d_model, num_heads)
    layers.Attention.call(self, states, memory=, bias=, return_attention_scores=)
    layers.Pointer(d_model)
    layers.Pointer.call(self, states, memory, favoured)
    layers.TreeConvolution(d_model, d_ff)
    layers.TreeConvolution.call(self, states, parents, siblings)
    layers.TreeDecoderLayer(d_model, d_ff, num_heads)
    layers.TreeDecoderLayer.call(self, states, parents, siblings, memory)
    layers.TreeEncoder(size, first_parent_id, num_layers=, d_model=, d_ff=, num_heads=)
    layers.TreeEncoderLayer(d_model, d_ff, num_heads)
    layers.TreeEncoderLayer.call(self, states, parents, siblings)
"""


def tool(name):
    """Returns the module of an installed command."""
    (found,) = importlib.metadata.entry_points(group="console_scripts", name=name)
    return importlib.import_module(found.module)


@pytest.mark.parametrize(("name", "listed"), re.findall(r"(\S+)\((.*)\)", CALLS))
def test_a_call_takes_its_arguments(name, listed):
    found = pkgutil.resolve_name(f"tt_keras.{name}")
    # Keras gives its classes a `__new__` that takes anything.
    is_class = inspect.isclass(found)
    signature = inspect.signature(functools.partial(found.__init__, None) if is_class else found)
    in_order = re.findall(r"(\w+)(?:,|$)", listed)
    by_name = dict.fromkeys(re.findall(r"(\w+)=", listed))
    signature.bind(*in_order, **by_name)
    # The table of layers gives the names of the others too.
    if name.startswith("layers.") and name != "layers.TreeEncoder":
        assert list(signature.parameters)[: len(in_order)] == in_order


@pytest.mark.parametrize("name", DOCUMENTED["commands"])
def test_a_command_has_its_flags_and_their_choices(command, name):
    shown = re.findall(r"(?m)^ +--(\w+):(?:\s+<([^>]*)>)?", command(tool(name), "--help").text)
    offered = {flag: set(re.sub(r"\s", "", choices).split("|")) for flag, choices in shown}
    for flag, _, choices in (x.partition("=") for x in DOCUMENTED["commands"][name].split()):
        assert flag in offered
        assert not choices or set(choices.split("|")) <= offered[flag]


def test_a_config_takes_every_key_and_has_the_same_defaults(tmp_path):
    (tmp_path / "all.yaml").write_text(json.dumps(DOCUMENTED["settings"]))
    (tmp_path / "none.yaml").write_text("")
    found = tt_keras.load_config(tmp_path / "all.yaml")
    assert found == tt_keras.load_config(tmp_path / "none.yaml")


@pytest.mark.parametrize("name", DOCUMENTED["configs"].split())
def test_a_shipped_config_can_be_extended(tmp_path, name):
    (tmp_path / "own.yaml").write_text(f"extends: {name}")
    assert tt_keras.load_config(tmp_path / "own.yaml") == tt_keras.load_config(name)


@pytest.mark.parametrize("name", DOCUMENTED["presets"].split())
def test_a_preset_reads_text(name):
    text = "We go home." if name == "english" else LEAK
    assert len(tt_keras.Corrector.load(name).trees(text)) == 1


def test_trees_and_models_have_their_attributes():
    tree = tt_keras.Tree("S", ["dog"])
    assert (tree.label, tree.is_leaf, tree.children[0].is_leaf) == ("S", False, True)
    vocabulary = tt_keras.Vocabulary.build([tree])
    assert 0 < vocabulary.first_parent_id < len(vocabulary)
    model = tt_keras.TreeTransformer.from_settings(tt_keras.load_config("toy"), vocabulary)
    assert model.vocabulary == vocabulary and model.copy_actions and len(model.decoder_layers) == 1
    features = tt_keras.TreeTokenizer(vocabulary)([str(tree)])
    assert {"source_tokens", "source_parents", "source_siblings"} <= set(features)
    assert model.encoder(features).shape[:2] == (1, 2)


def test_a_correction_has_its_attributes(c_corrector):
    text, encoding = files.decode(LEAK.encode("utf-16"))
    result = c_corrector.correct(text, filename="greet.c")
    (finding,), (edit,) = result.findings, result.edits
    assert (finding.repair.rule.id, finding.repair.line) == ("memory-leak", 12)
    assert "free(line)" in finding.repair.message and 0 < edit.confidence <= 1
    assert text[: edit.start] + edit.replacement + text[edit.end :] == FREED
    assert encoding.encode(result.text) == FREED.encode("utf-16")
    with pytest.raises(tt_keras.InputError):
        tt_keras.Corrector.load("no such model")


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_repaired_warnings_have_their_attributes(c_corrector, project):
    (project / "a.c").write_text(UNCLOSED)
    repaired = c_corrector.analyze(["a.c"], analyzers=["gcc"], build=Build(defines=["A"]))
    (result,) = repaired.accounts
    assert (result.warning.line, result.outcome) == (9, "rechecked")
    assert "fclose(file)" in result.reason
    assert repaired.files[0].correction.text == CLOSED


def test_the_endpoint_has_its_routes_and_their_fields(c_corrector):
    from tt_keras.servers.endpoint import create_app

    client = create_app(lambda: c_corrector, 1_000_000).test_client()
    assert client.get("/health").status_code == 200
    fields = {"text": LEAK, "filename": "greet.c", "min_confidence": 0.5}
    for request in ({"json": fields}, {"data": LEAK, "content_type": "text/plain; charset=ascii"}):
        answer = client.post("/correct", **request).json
        assert answer["text"] == FREED and {"edits", "notes", "findings"} <= set(answer)
    refused = client.post("/correct", json={})
    assert (refused.status_code, list(refused.json)) == (400, ["error"])


def test_a_front_end_in_its_own_folder_mines_a_history_and_corrects_files(tmp_path):
    package = shutil.copytree(
        ROOT / "tt_keras", tmp_path / "tt_keras", ignore=shutil.ignore_patterns("*.npz")
    )
    (package / "frontends/lists").mkdir()
    (package / "frontends/lists/__init__.py").touch()
    shutil.copy(HERE / "own_front_end.py", package / "frontends/lists/front_end.py")
    for number in range(12):
        for time, last in enumerate(["teh", "the"], 2 * number):
            text = f"list{number}: {'a ' * number}{last}\n"
            commit(tmp_path / "history", {f"{number}.list": text}, time=time)
    (tmp_path / "own.yaml").write_text("extends: toy\ndata:\n  front_end: lists\n")
    (tmp_path / "new.list").write_text("shopping: a a teh\n")
    script = """
        import contextlib, importlib, importlib.metadata, sys
        for name, *flags in map(str.split, sys.argv[1:]):
            (found,) = importlib.metadata.entry_points(group="console_scripts", name=name)
            try:
                found.load()(flags)
            except SystemExit as stop:
                assert stop.code == 0, name
    """
    printed = run_python(
        script,
        "tt-prepare --corpus=git --config=own.yaml --input=history --output_dir=data",
        "tt-train --config=own.yaml --data_dir=data --model_dir=model --set=steps=100 "
        "--set=warmup_steps=20 --set=cooldown_steps=50",
        "tt-correct --model=model --format=text new.list",
        cwd=tmp_path,
    ).stdout
    assert printed.endswith("\nshopping: a a the\n")
