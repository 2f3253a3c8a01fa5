"""A program written against commit 5fa3dd0 keeps working."""

import functools
import importlib
import importlib.metadata
import json
import pathlib
import pickle

import keras
import numpy as np
import pytest
from helpers import VOCABULARY, batch_of, run_python, tiny_config, tiny_model, write_files
from released import interface

from tt_keras import TreeTransformer, config, presets

LINES = pathlib.Path(__file__).with_name("interface.txt").read_text().splitlines()


def released(kind):
    rows = (line.split(" ", 2) for line in LINES if line.startswith(f"{kind} "))
    found = {name: json.loads(rest[0]) if rest else None for _, name, *rest in rows}
    assert found
    return found


def resolved(name):
    module, _, path = name.partition(":")
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


def takes_every_call(new, old):
    """Each old parameter keeps its name, place and default, and each new one is optional."""
    fixed = [one for one in old if not one.startswith("**")]
    for before, now in zip(fixed, new, strict=False):
        if now != before and not ("=" not in before and now.startswith(f"{before}=")):
            return False
    added = new[len(fixed) :]
    keeps_keywords = fixed == old or (added and added[-1].startswith("**"))
    return len(new) >= len(old) and keeps_keywords and all("=" in x or "*" in x for x in added)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (["a", "b=1"], True),
        (["a=0", "b=1", "c=2"], True),
        (["a"], False),
        (["b=1", "a"], False),
        (["a", "b=2"], False),
        (["a", "b"], False),
        (["a", "*", "b=1"], False),
        (["a", "b=1", "*", "c"], False),
    ],
)
def test_the_comparison_of_parameters_notices_a_break(new, expected):
    assert bool(takes_every_call(new, ["a", "b=1"])) == expected


def test_every_module_imports():
    assert all(map(importlib.import_module, released("module")))


def test_every_name_is_there_and_takes_the_same_arguments():
    broken = {}
    for name, old in released("name").items():
        try:
            found = resolved(name)
        except AttributeError:
            broken[name] = "is gone"
            continue
        if old is not None and not takes_every_call(new := interface.parameters(found), old):
            broken[name] = f"took {old}, and takes {new}"
    assert broken == {}


def test_every_command_keeps_its_flags_with_their_defaults_and_choices():
    for name, (kind, default, *choices) in released("flag").items():
        module, flag = name.split(":")
        now = interface.flag(importlib.import_module(module).FLAGS[flag])
        assert (name, now[:2]) == (name, [kind, default])
        assert set(choices) <= set(now[2:]), name
    commands = {name.partition(":")[0] for name in released("flag")}
    scripts = importlib.metadata.distribution("tt-keras").entry_points
    for module in commands:
        assert scripts["tt-" + module.split(".")[-1].replace("_", "-")].module == module


def test_every_setting_config_and_preset_is_there():
    for name, (default, *choices) in released("setting").items():
        section, key = name.split(".")
        assert config.Config().to_dict()[section][key] == default, name
        for choice in choices:
            assert config.Config().updated({section: {key: choice}})
    assert set(released("config")) <= set(config.shipped_configs())
    assert set(released("preset")) <= set(presets.folders())


def test_a_model_keeps_the_attributes_that_lead_to_its_layers_and_weights():
    model = tiny_model(copy_actions=True, locator=True)
    names = "decoder_input pointer copied_input cursor_input locator missing_cursor copy_kinds"
    assert [getattr(model, name).name for name in names.split()] == names.split()
    layer = model.decoder_layers[1]
    assert [found.name for found in (*layer.attentions, layer.convolution, layer.norms[1])] == [
        "self_attention",
        "cross_attention",
        "convolution",
        "cross_attention_norm",
    ]


def test_old_paths_work_in_every_form_of_import_and_load_no_tensorflow():
    script = """
        import sys
        import tt_keras.corpora.real.history
        import tt_keras.serving.client as client
        from tt_keras import git, tuning
        from tt_keras.decoder import TreeDecoder
        from tt_keras.frontends.base import Edit
        from tt_keras.reports import sarif

        assert tt_keras.corpora.real.history.read and client.Client and sarif.log and tuning.fuse
        assert (TreeDecoder, Edit) == (tt_keras.TreeDecoder, tt_keras.Edit)
        assert tt_keras.corrector.Corrector is tt_keras.Corrector
        assert git.__spec__.name == git.__name__
        print("tensorflow" in sys.modules)
    """
    assert run_python(script).stdout == "False\n"


def test_threads_that_import_an_old_path_at_once_all_get_the_module():
    script = """
        import concurrent.futures, importlib.util, time
        import tt_keras

        def load(number):
            time.sleep(number / 50)
            from tt_keras.corrector import Corrector
            return Corrector

        assert importlib.util.find_spec("tt_keras.git").origin.endswith("git.py")
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            assert set(pool.map(load, range(6))) == {tt_keras.Corrector}
    """
    run_python(script)


def test_retired_names_still_do_their_work(tmp_path):
    from tt_keras import Vocabulary, inputs, repairs
    from tt_keras.frontends import registry

    english, read = registry.find("english"), registry.READERS["c"]
    assert isinstance(english, registry.FrontEnd)
    assert english.vote and registry.find("c").vote is None
    write_files(tmp_path, {"CMakeLists.txt": "", "notes.txt": "", "main.c": ""})
    found = inputs.expand([str(tmp_path)], english.suffixes, inputs.Selection(), print, print)
    assert found == [str(tmp_path / "notes.txt")]
    old, new = (f"void f(void) {{ 1 +* /; // {word}\n}}\n" for word in ("one", "two"))
    before, after = (read(text, Vocabulary([], []), "a.c") for text in (old, new))
    assert after.notes != repairs.only_changed(after, new, before, old).notes == []


def test_a_subclass_can_add_a_head_and_override_the_logits():
    class Own(TreeTransformer):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.head = self.decoder = keras.layers.Identity()

        def token_logits(self, states):
            return 0 * super().token_logits(states)

    model = Own.from_settings(config.Config(tiny_config(num_layers=1)), VOCABULARY)
    np.testing.assert_allclose(
        np.exp(model(batch_of([("a", "a")], False))), 1 / len(VOCABULARY), 1e-5
    )


def test_a_module_that_never_was_is_still_an_error():
    for name in ("tt_keras.absent", "tt_keras.serving.absent", "tt_keras.benchmarks.absent"):
        with pytest.raises(ModuleNotFoundError):
            importlib.import_module(name)
    with pytest.raises(AttributeError):
        resolved("tt_keras.frontends.base:absent")


def test_a_pickle_that_names_an_old_module_loads():
    assert pickle.loads(b"ctt_keras.findings\nCorrection\n.") is resolved("tt_keras:Correction")
