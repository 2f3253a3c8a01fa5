"""A language is one front end, and a preset can have any name. Python proves both."""

import pytest
from helpers import VOCABULARY, commit, write_files

from tt_keras import Corrector, InputError, config, presets
from tt_keras.correction import preset_choice
from tt_keras.frontends import interface, registry
from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import correct, prepare, train

FUNCTION = "def f{0}(a, b):\n    {1}\n    return a {2} None\n\n\n"
STATEMENTS = ["b += 1", "print(b)", "b = a", "b(a)", "a += b", "b -= 2", "print(a)", "b[a] = 0"]
FLAWED, FIXED = (FUNCTION.format("resh", "print(b)", sign) for sign in ("==", "is"))


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """The presets under other names, and one that has learned `is None` from a git history."""
    folder, signs = tmp_path_factory.mktemp("presets"), ["=="] * len(STATEMENTS)
    for time in range(len(signs) + 1):
        signs[:time] = ["is"] * time
        text = "".join(map(FUNCTION.format, range(len(signs)), STATEMENTS, signs))
        commit(folder / "repo", {"a.py": text}, time=time)
    data, model = f"{folder}/data", f"{folder}/snake"
    steps = "--set=steps=60", "--set=warmup_steps=10", "--set=cooldown_steps=20"
    # The model takes its language from its data.
    for tool, flags in [
        (
            prepare,
            ["--config=python", "--corpus=git", f"--input={folder}/repo", f"--output_dir={data}"],
        ),
        (train, ["--config=toy", f"--data_dir={data}", f"--model_dir={model}", *steps]),
    ]:
        with pytest.raises(SystemExit, match="0"):
            tool.run(flags)
    others = {f"renamed-{n}": path for n, path in enumerate(reversed(presets.folders().values()))}
    return {"snake": folder / "snake", **others}


@pytest.fixture
def renamed(shipped, monkeypatch, tmp_path):
    monkeypatch.setattr(presets, "folders", lambda: shipped)
    monkeypatch.chdir(tmp_path)


def test_a_python_preset_corrects_a_folder_without_being_named(renamed, tmp_path, command):
    write_files(tmp_path, {"src/a.py": FLAWED, "src/b.py": FIXED, "src/notes.md": "She go.\n"})
    result = command(correct, "--in_place", "src")
    assert (result.status, "2 files" in result.err) == (0, True), result.err
    assert [(tmp_path / f"src/{name}.py").read_text() for name in "ab"] == [FIXED, FIXED]


def test_presets_are_chosen_by_what_they_read(renamed):
    names = [preset_choice.for_file(name) for name in ("a.py", "a.md", "a.c", "a.rs")]
    assert names == ["snake", "renamed-0", "renamed-2", None]
    for language in ("c", "clang"):
        chosen = preset_choice.for_language(registry.lookup(language), reads_warnings=True)
        assert chosen.name == "renamed-1"


def test_a_language_without_a_preset_for_warnings_says_so(renamed, command):
    with pytest.raises(InputError, match="no preset repairs warnings in this model's language"):
        Corrector.load("snake").repair_warnings([])
    assert "no preset repairs warnings" in command(correct, "--model=snake", "--warnings=-").err


def test_a_preset_that_reads_trees_is_for_no_file(monkeypatch, tmp_path):
    ModelFolder(tmp_path, config.Config(), VOCABULARY).write()
    listed = {"a": tmp_path, **presets.folders()}
    monkeypatch.setattr(presets, "folders", lambda: listed)
    assert preset_choice.for_file("main.c") == "c"


@pytest.mark.parametrize(
    ("old", "new", "is_changed"),
    [
        ("a +* 1 // 2", "a +* 1 // 3", True),
        ("a +* 1  # One.", "a  +*  1  # Two.", False),
        ("a +* '# One.'", "a +* '# Two.'", True),
    ],
)
def test_each_language_says_what_is_only_a_comment(renamed, old, new, is_changed):
    earlier, text = (f"def f(a):\n    return {part} 1\n" for part in (old, new))
    (result,) = Corrector.load("snake").correct_all([text], earlier=[earlier])
    assert bool(result.notes) == is_changed


@pytest.mark.parametrize("name", config.FRONT_ENDS)
def test_every_folder_with_a_front_end_can_be_named_in_a_config(name):
    found = registry.lookup(config.load_config("python", [f"front_end={name}"]).data)
    assert isinstance(found, interface.FrontEnd)
    assert all(found.is_for(f"a{suffix}") for suffix in found.suffixes)
    assert not found.is_for("a.png")
