"""A project's settings, as `tt-correct` follows them."""

import json

import pytest
from helpers import FORMAT, LEAK, UNCLOSED, write_files

from tt_keras.checkers.c.analysis.project import Project
from tt_keras.tools import correct

BOTH = ["memory-leak", "format-string"]


def found(command, *arguments):
    result = command(correct, "--format=json", *arguments)
    assert result.status == 0, result.err
    listed = json.loads(result.text)["files"]
    return {x["path"]: [one["rule"] for one in x["findings"]] for x in listed if x["findings"]}


@pytest.mark.parametrize(
    ("settings", "flags", "rules"),
    [
        ("", [], BOTH),
        ("ignore_rules = ['memory-leak']", [], BOTH[1:]),
        ("rules = ['memory-leak']", [], BOTH[:1]),
        ("rules = ['memory-leak']", ["--rules=format-string"], BOTH[1:]),
        ("ignore_rules = ['memory-leak']", ["--rules=memory-leak"], BOTH[:1]),
        ("ignore_rules = ['memory-leak']", ["--ignore_rules=format-string"], None),
        ("min_confidence = 1", [], None),
        ("min_confidence = { english = 1 }", [], BOTH),
        ("min_confidence = { c = 1 }", ["--min_confidence=0.8"], BOTH),
        ("exclude = ['/src/a.*']", [], None),
        ("\ufeff# Saved on Windows.\r\nrules = ['memory-leak']\r\n", [], BOTH[:1]),
    ],
)
def test_settings_count_and_flags_win(command, project, settings, flags, rules):
    write_files(project, {"tt-correct.toml": settings, "src/a.c": LEAK + FORMAT})
    assert found(command, *flags, "src/a.c").get("src/a.c") == rules


def test_each_file_has_the_nearest_settings_above_it(command, project, monkeypatch):
    settings = {
        "pyproject.toml": "[tool.tt-correct]\nrules = ['memory-leak']",
        "b/pyproject.toml": "[tool.ruff]\n[broken",
        "c/tt-correct.toml": "rules = ['format-string']",
    }
    write_files(project, settings | {f"{x}/x.c": LEAK + FORMAT for x in "abc"})
    monkeypatch.chdir(project.parent)
    assert found(command, "project") == {
        "project/a/x.c": BOTH[:1],
        "project/b/x.c": BOTH[:1],
        "project/c/x.c": BOTH[1:],
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("exlude = []", "unknown key 'exlude'. Did you mean 'exclude'?"),
        ("ignore-rules = []", "Did you mean 'ignore_rules'?"),
        ("rules = ['memory_leak']", "unknown rule 'memory_leak'. Did you mean 'memory-leak'?"),
        ("analyzers = ['clang_tidy']", "Did you mean 'clang-tidy'?"),
        ("dialect = 'britsh'", "Did you mean 'british'?"),
        ("exclude = 'build'", "exclude must be a list of strings"),
        ("prose = 'yes'", "prose must be true or false"),
        ("min_confidence = 80", "min_confidence must be from 0 to 1"),
        ("prose = true\nprose = false", "not valid TOML"),
        ("words_file = '../.bashrc'", "words_file must lie in"),
    ],
)
def test_a_mistake_is_refused_with_its_file(command, project, settings, message):
    write_files(project, {"tt-correct.toml": settings, "a.c": LEAK})
    result = command(correct, "a.c")
    assert (result.status, result.out, result.err.count("\n")) == (2, b"", 1)
    assert message in result.err
    assert "tt-correct.toml" in result.err


def test_a_strangers_command_runs_only_with_trust(command, project):
    ran = project.parent / "ran"
    write_files(project, {"tt-correct.toml": f"verify = 'touch {ran}'", "a.c": LEAK})
    assert ("--trust" in command(correct, "a.c").err, ran.exists()) == (True, False)
    command(correct, "--trust", "a.c")
    ran.unlink()
    write_files(project.parent, {"config/tt-keras/trusted": f"{project.parent}\n"})
    assert ("--trust" in command(correct, "a.c").err, ran.exists()) == (False, True)


def test_a_strangers_model_is_opened_only_with_trust(command, project):
    write_files(project, {"tt-correct.toml": "models = ['own']", "a.c": LEAK})
    assert found(command, "a.c") == {"a.c": BOTH[:1]}
    assert f"{project}/own: not a model folder" in command(correct, "--trust", "a.c").err


def test_analyzers_in_the_settings_run_unless_a_flag_says_otherwise(command, project):
    write_files(project, {"tt-correct.toml": "analyzers = ['gcc']", "a.c": UNCLOSED, "b.c": LEAK})
    assert "repaired and rechecked" in command(correct, ".").err
    plain = command(correct, "--analyzer=none", ".")
    assert ("rechecked" in plain.err, "+    free(line);" in plain.text) == (False, True)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", {}),
        ("prose = true", {"a.md": ["spelling"]}),
        ("prose = true\nwords = ['Recieved']", {}),
        ("prose = true\ndialect = 'british'", {"a.md": ["spelling", "dialect"]}),
        ("comments = true", {"a.c": ["spelling"], "a.py": ["spelling"]}),
    ],
)
def test_a_writers_settings(command, project, settings, expected):
    line = "We recieved the color."
    texts = {"a.md": line, "a.c": f"/* {line} */\nint recieved(void) {{ return 1; }}\n"}
    write_files(project, {"tt-correct.toml": settings, "a.py": f"x = 'teh'  # {line}\n", **texts})
    assert {key.removeprefix("./"): x for key, x in found(command, ".").items()} == expected


def test_folders_with_other_settings_share_one_reading_of_the_project(
    command, project, monkeypatch
):
    readings, read = [], Project._read
    monkeypatch.setattr(Project, "_read", lambda x: readings.append(x) or read(x))
    settings = {f"{x}/tt-correct.toml": "rules = ['memory-leak']" for x in "ab"}
    write_files(project, settings | {f"{x}/x.c": f"/* {x} */\n{LEAK}" for x in "ab"})
    assert found(command, "--no_cache", "a", "b") == {"a/x.c": BOTH[:1], "b/x.c": BOTH[:1]}
    assert len(readings) == 1
