import json
import os
import pathlib
import time

import pytest
from helpers import scripted, write_files
from tt_keras.tools import correct, model_flags

from tt_keras import processes

CODE = "int f(int a, int b) { return a <= b; }\n"
OTHER = "int g(int a, int b) { return a - b; }\n"
RULES = ("<=", "<", 0.9), ("<=", ">", 0.2), ("<=", "==", 0.1), (" - ", " + ", 0.8)


@pytest.fixture
def verify(command, monkeypatch, tmp_path):
    """Runs a shell script as the check, and returns the findings and the script's calls."""
    monkeypatch.setattr(model_flags, "load_decoder", lambda *_: scripted(*RULES))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")

    def run(script, texts, *flags):
        log = tmp_path / "log"
        write_files(pathlib.Path(), {**texts, "check.sh": f'echo "$PWD $1" >> {log}\n{script}'})
        result = command(correct, "--verify=sh check.sh", "--format=json", *flags, "--", *texts)
        listed = json.loads(result.out)["files"]
        found = [
            (f["edits"][0]["replacement"], f["verdict"]) for x in listed for f in x["findings"]
        ]
        return found, log.read_text().splitlines(), result

    return run


def test_a_doubtful_candidate_fixes_a_failure_in_one_copy(verify):
    found, calls, result = verify('touch built; grep -q "a > b" "$1"', {"src/a.c": CODE + OTHER})
    assert found == [(">", "fixes a failure"), ("+", "still passes")]
    assert "before any repair of it, the command exited with status 1" in result.err
    ((copy, name),) = {tuple(call.split()) for call in calls}
    assert (name, os.path.exists(copy), os.path.exists("built")) == ("src/a.c", False, False)
    assert pathlib.Path("src/a.c").read_text() == CODE + OTHER


def test_while_it_passes_only_confident_repairs_that_keep_it_so_stay(verify):
    found, calls, result = verify('grep -q "a - b" "$1"', {"a.c": CODE + OTHER}, "--in_place")
    assert (found, len(calls)) == ([("<", "still passes")], 3)
    assert "a.c:2: dropped the repair of g: with it, the command exited with status 1" in result.err
    assert pathlib.Path("a.c").read_text() == CODE.replace("<=", "<") + OTHER


def test_a_failure_with_causes_in_two_files_is_fixed(verify):
    texts = {"a.c": CODE + OTHER, "b.c": OTHER}
    found, _, _ = verify("grep -q 'a < b' a.c && grep -q + b.c", texts)
    assert found == [("<", "fixes a failure"), ("+", "still passes"), ("+", "fixes a failure")]


def test_files_that_pass_use_up_no_candidates(verify):
    texts = {"a.c": CODE, "b.c": CODE, "z.c": CODE}
    found, _, _ = verify('test "$1" != z.c || grep -q ">" z.c', texts, "--candidates=2")
    assert found[-1] == (">", "fixes a failure")


def test_a_script_runs_in_the_copy_however_it_is_named(verify, command, tmp_path, monkeypatch):
    script = tmp_path / "project/check.sh"
    write_files(
        script.parent,
        {"a.c": CODE, "check.sh": '#!/bin/sh\ncd "${0%/*}"; touch built; grep -q "<=" a.c'},
    )
    script.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    for name in (script, "./check.sh"):
        result = command(
            correct, f"--verify={name}", "--project=project", "project/a.c", "--strict"
        )
        assert (result.status, "dropped the repair" in result.err) == (0, True)
    assert not (script.parent / "built").exists()
    assert command(correct, "--verify=false", "--strict", "project/a.c").status == 2


@pytest.mark.parametrize("flag", ["--candidates=2", "--min_confidence=0.15"])
def test_nothing_is_kept_if_no_candidate_within_the_bounds_helps(verify, flag):
    found, calls, result = verify('grep -q == "$1"', {"a.c": CODE}, flag, "--check")
    assert (found, len(calls), result.status) == ([], 3, 0)
    assert "the command fails with it and without it" in result.err


def test_a_failure_that_goes_by_itself_credits_no_repair(verify):
    script = 'test -e warm || { touch warm; exit 1; }; ! grep -q "a < b" "$1"'
    found, _, result = verify(script, {"a.c": CODE}, "--in_place")
    assert (found, pathlib.Path("a.c").read_text()) == ([], CODE)
    assert "the command gave two answers for the same code" in result.err


def test_a_stale_build_credits_no_repair(verify):
    script = 'grep -q "a < b" built; status=$?; cp "$1" built; exit $status'
    assert (">", "fixes a failure") not in verify(script, {"a.c": CODE})[0]


def test_make_builds_its_own_target_and_an_options_path_leads_to_the_copy(verify, command):
    write_files(pathlib.Path(), {"a.c": CODE, "Makefile": "all:\n\tgrep -q '>' a.c\n"})
    for check in ("make", f"make -C{os.getcwd()}", f"make --directory={os.getcwd()}"):
        assert (
            "(confidence 0.20, fixes a failure)" in command(correct, f"--verify={check}", "a.c").err
        )


def test_a_hooks_repository_is_hidden_from_the_command(verify, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", "/real/index")
    assert verify('test -z "$GIT_INDEX_FILE"', {"a.c": CODE})[0] == [("<", "still passes")]


def test_a_candidate_that_hangs_is_stopped(verify):
    script = 'grep -q "a < b" "$1" && sleep 60; grep -q ">" "$1"'
    assert verify(script, {"a.c": CODE}, "--verify_timeout=1")[0] == [(">", "fixes a failure")]


@pytest.mark.parametrize("name", ["$(touch ran); x 'y'.c", "-rf.c"])
def test_a_files_name_is_only_ever_an_argument(verify, name):
    found, _, _ = verify('test ! -e ran && grep -q "a < b" "$1"', {name: CODE})
    assert found == [("<", "fixes a failure")]


def test_a_file_that_changed_meanwhile_is_not_overwritten(verify, tmp_path):
    original = tmp_path / "project/a.c"
    _, _, result = verify(f"echo mine > {original}", {"a.c": CODE}, "--in_place")
    assert (result.status, original.read_text()) == (2, "mine\n")
    assert "changed while it was being corrected" in result.err


def test_links_into_the_project_lead_to_the_copy(verify, tmp_path):
    pathlib.Path("link.c").symlink_to(tmp_path / "project/a.c")
    found, _, _ = verify("grep -q 'a < b' link.c && echo >> link.c", {"a.c": CODE})
    assert (found, pathlib.Path("a.c").read_text()) == ([("<", "fixes a failure")], CODE)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--verify=make && ./test", "a.c"], "runs no shell, so '&' would not work"),
        (["--verify=gcc *.c", "a.c"], "runs no shell, so '*' would not work"),
        (["--verify=sh -c 'gcc {}'", "a.c"], "{} must be an argument by itself"),
        (["--verify=sh -c 'gcc", "a.c"], "no closing quotation"),
        (["--verify=./absent", "a.c"], "absent' is not a program"),
        (["--verify=true", "../b.c"], "Name its project with --project"),
        (["--verify=true", "--model=c"], "--verify needs files"),
        (["--candidates=3", "a.c"], "--candidates goes with --verify"),
    ],
)
def test_mistakes_are_refused(verify, command, flags, message):
    write_files(pathlib.Path(), {"a.c": CODE, "../b.c": CODE})
    result = command(correct, *flags)
    assert (result.status, message in result.err) == (2, True)


def test_a_program_is_held_to_its_limits_and_leaves_no_children(tmp_path):
    def run(script, seconds=20):
        return processes.run(
            ["sh", "-c", script], tmp_path, processes.Limits(seconds, 100, 1000), b"in"
        )

    assert run("cat; exit 3") == ("exited with status 3", b"in", True)
    assert run("yes").problem == "printed more than 1,000 bytes"
    assert run("exec >&- 2>&-; sleep 60", 0.1).problem == "took more than 0.1 s"
    assert run("ulimit -v").output == b"102400\n"
    assert run("(sleep 0.5; touch late) &").problem == ""
    assert run("timeout 9 sh -c 'sleep 0.7; touch late' & wait", 0.2).problem
    time.sleep(1)
    assert not (tmp_path / "late").exists()
