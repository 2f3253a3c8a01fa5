import dataclasses
import json
import os
import pathlib
import shutil
import time

import pytest
from helpers import scripted, write_files

from tt_keras import Tree, files
from tt_keras.checkers.findings import Finding, Repair
from tt_keras.correction.findings import Correction
from tt_keras.correction.outcomes import Outcome, WarningResult
from tt_keras.correction.reports import FileReport
from tt_keras.correction.verify import scratch, trials
from tt_keras.system import processes
from tt_keras.text.changes import OTHER as OTHER_RULE
from tt_keras.text.diagnostic import Diagnostic
from tt_keras.text.edits import Edit
from tt_keras.tools import correct, model_flags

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
    assert (found, len(calls), result.status) == ([], 3, 2)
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


ANALYZER = "gcc -fanalyzer -Werror -c -o /dev/null"
TWO_FUNCTIONS = """\
#include <stdio.h>
#include <stdlib.h>

int *number_new(int key)
{
    int *n = malloc(sizeof(*n));
    *n = key;
    return n;
}

int first_byte(const char *path)
{
    FILE *fp = fopen(path, "r");
    if (fp == NULL)
        return -1;
    int c = fgetc(fp);
    return c;
}
"""
NULL_TEST = "    if (n == NULL)\n        return NULL;\n"
needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")


def inserting(name, added, before, text=TWO_FUNCTIONS):
    """A finding that adds text above a line."""
    start, tree = text.index(before), Tree("block")
    line = text.count("\n", 0, start) + 1
    repair = Repair([Edit(start, start, added)], [], 0.0, OTHER_RULE, "Add it.", line, 1, tree)
    return Finding(name, tree, repair)


@pytest.fixture
def trial(tmp_path, monkeypatch):
    """Verifies findings of `a.c`, and returns its correction and the lines told."""
    monkeypatch.chdir(tmp_path)

    def run(check, findings, results=(), text=TWO_FUNCTIONS):
        write_files(tmp_path, {"a.c": text})
        correction, told = Correction.of(text, findings, results=results), []
        report = FileReport("a.c", text, files.Encoding(), correction)
        with scratch.Scratch(tmp_path, scratch.parse_command(check), 60) as copy:
            (result,) = trials.verified([report], copy, 10, tell=told.append)
        return result.correction, told

    return run


@needs_gcc
def test_a_repair_stays_although_another_function_still_warns(trial):
    correction, told = trial(ANALYZER, [inserting("number_new", NULL_TEST, "    *n = key")])
    assert [finding.verdict for finding in correction.findings] == ["removes a warning"]
    (note,) = correction.notes
    assert (note.line, note.kind, "leak of" in note.message) == (17, "unverified", True)
    assert told[1].startswith("  | a.c:7:8: error: dereference of possibly-NULL")
    assert not any("^" in line for line in told)


@needs_gcc
def test_the_repair_of_the_last_warning_fixes_the_failure_beside_a_wrong_one(trial):
    text = TWO_FUNCTIONS + "int one(void)\n{\n    return 1;\n}\n"
    findings = [
        inserting("number_new", NULL_TEST, "    *n = key", text),
        inserting("first_byte", "    fclose(fp);\n", "    return c", text),
        inserting("one", "    oops\n", "    return 1", text),
    ]
    correction, _ = trial(ANALYZER, findings, text=text)
    assert [f.verdict for f in correction.findings] == ["removes a warning", "fixes a failure"]
    assert [note.kind for note in correction.notes] == ["dropped"]


@needs_gcc
@pytest.mark.parametrize(
    "added",
    [
        "    oops\n",
        '#include "absent.h"\n',
        NULL_TEST + "    free(n);\n",
        NULL_TEST + "    int unused;\n",
        "\n\n",
    ],
)
def test_an_error_a_new_warning_or_a_moved_one_is_no_progress(trial, added):
    # The unused variable is a warning that outlasts a compile error, unlike the analyzer's.
    text = "void early(void) { int idle; }\n" + TWO_FUNCTIONS
    finding = inserting("number_new", added, "    *n = key", text)
    correction, _ = trial(f"{ANALYZER} -Wall", [finding], text=text)
    assert (correction.text, [note.kind for note in correction.notes]) == (text, ["unverified"])


NULL = "a.c:7:8: warning: dereference of possibly-NULL 'n' [-Wanalyzer-possible-null-dereference]\n"
LEAK = "a.c:17:12: warning: leak of FILE 'fp' [-Wanalyzer-file-leak]\n"
SYNTAX = "a.c:30:1: error: expected ';' before '}' token\n"


@pytest.mark.parametrize(
    ("before", "after", "status", "kept"),
    [
        (NULL + LEAK, LEAK.replace("17", "19"), 1, True),
        (LEAK + LEAK.replace("17", "27"), LEAK, 1, True),
        (NULL + "x\n" * 50_000 + LEAK, LEAK, 1, True),
        (NULL + LEAK, LEAK + "1 warning generated.\n1 warning treated as error\n", 1, True),
        (NULL + LEAK, "", 1, False),
        (NULL + LEAK, LEAK, 3, False),
        (NULL + LEAK, LEAK + "t: t.c:3: main: Assertion `ok' failed.\n", 1, False),
        (NULL + LEAK + SYNTAX, LEAK + SYNTAX, 1, False),
        (LEAK + NULL.replace("a.c", "b.c"), LEAK, 1, False),
        (LEAK + NULL.replace("warning", "error"), LEAK, 1, False),
    ],
    ids="moved twins long counted silent status assertion syntax elsewhere stopped".split(),
)
def test_warnings_that_the_command_never_got_to_are_not_removed(
    trial, tmp_path, before, after, status, kept
):
    script = f'grep -q "n == NULL" "$1" || {{ cat before; exit 1; }}; cat after; exit {status}'
    write_files(tmp_path, {"before": before, "after": after, "check.sh": script})
    correction, _ = trial("sh check.sh", [inserting("number_new", NULL_TEST, "    *n = key")])
    assert bool(correction.findings) == kept


def test_a_warning_that_only_the_first_build_prints_credits_no_repair(trial, tmp_path):
    script = "test -e built || cat first; touch built; cat always; exit 1"
    write_files(tmp_path, {"first": NULL, "always": LEAK, "check.sh": script})
    correction, told = trial("sh check.sh", [inserting("number_new", NULL_TEST, "    *n = key")])
    assert correction.findings == []
    assert told[-1] == "a.c: the command gave two answers for the same code"


def test_the_warnings_of_a_dropped_repair_are_declined(trial):
    findings = [inserting("f", NULL_TEST, "    *n = key"), inserting("f", "oops\n", "    return c")]
    results = [
        WarningResult(Diagnostic("a.c", line), outcome, "as it was", "f")
        for line, outcome in [
            (7, Outcome.RECHECKED),
            (17, Outcome.REPAIRED),
            (16, Outcome.UNHANDLED),
        ]
    ]
    correction, _ = trial("""sh -c '! grep -q oops "$1"' sh""", findings, results)
    assert correction.accounts[::2] == results[::2]
    assert (correction.accounts[1].outcome, correction.accounts[1].reason) == (
        Outcome.DECLINED,
        "--verify dropped its repair: with it, the command exited with status 1",
    )


def test_no_alternative_takes_the_place_of_the_repair_of_a_warning(trial):
    other = inserting("f", "wanted\n", "    *n = key").repair
    finding = dataclasses.replace(inserting("f", NULL_TEST, "    *n = key"), alternatives=[other])
    result = WarningResult(Diagnostic("a.c", 7), Outcome.RECHECKED, function="f")
    assert trial("grep -q wanted", [finding])[0].findings
    assert not trial("grep -q wanted", [finding], [result])[0].findings


def test_a_failure_on_a_file_without_any_candidate_fails_strict(verify):
    texts = {"a.c": "int x;\n", "b.c": "int y;\n"}
    _, calls, result = verify('test "$1" = a.c', texts, "--check", "--strict")
    assert (len(calls), result.status, "a.c" in result.err) == (2, 2, False)
    assert "b.c:1: in the end, the command exited with status 1" in result.err


@pytest.mark.parametrize(("flags", "runs"), [([], 2), (["--strict"], 3)])
def test_files_past_the_bound_are_run_only_under_strict(verify, flags, runs):
    texts = dict.fromkeys(["a.c", "b.c", "c.c"], "int x;\n")
    _, calls, result = verify("true", texts, "--candidates=2", *flags)
    assert (len(calls), result.status) == (runs, 0)


def test_one_run_of_make_answers_for_every_file(verify, command, tmp_path):
    texts = dict.fromkeys(["a.c", "b.c", "c.c"], "int x;\n")
    write_files(pathlib.Path(), {**texts, "Makefile": f"all:\n\techo >> {tmp_path}/log\n"})
    assert command(correct, "--verify=make", "--candidates=1", "--strict", ".").status == 0
    assert (tmp_path / "log").read_text() == "\n"
    write_files(pathlib.Path(), {"Makefile": "all:\n\tfalse\n"})
    result = command(correct, "--verify=make", "--strict", ".")
    assert (result.status, result.err.count("in the end")) == (2, 1)


def test_the_lines_shown_are_the_errors_and_some_warnings_or_else_the_last(trial, tmp_path):
    def shown(output):
        write_files(tmp_path, {"output": output})
        told = trial("sh -c 'cat output; exit 1' sh", [])[1]
        return [line.removeprefix("  | ") for line in told[1:]]

    assert shown("".join(f"step {n}\n" for n in range(9))) == [f"step {n}" for n in range(4, 9)]
    warnings = [LEAK.replace("17", str(line)) for line in range(1, 31)]
    lines = shown("".join(warnings) + f"\x1b[31m{SYNTAX}\x1b[0m" + "noise\n" * 20_000)
    assert lines == [*map(str.strip, [*warnings[:9], SYNTAX]), "and 21 more"]
    assert shown(f"{LEAK}  return c;\n  ^~~\nwanted 3, got 4\n") == [
        LEAK.strip(),
        "wanted 3, got 4",
    ]


def test_printing_past_the_limit_is_no_failure(verify, monkeypatch):
    monkeypatch.setattr(scratch, "MAX_OUTPUT_BYTES", 1000)
    assert verify("seq 100000", {"a.c": CODE})[0] == [("<", "still passes")]
