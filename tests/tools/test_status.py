"""Status 0 from `--check` means that everything was looked at, and is clean."""

import json
import os
import shutil

import pytest
from helpers import CLOSED, FREED, LEAK, UNCLOSED, commit, write_files

from tt_keras.correction.routing import Router
from tt_keras.tools import correct

GCC, OK = "--analyzer=gcc", "int ok(void) { return 0; }\n"
NEEDS_HEADER = '#include "config.h"\n' + UNCLOSED
LOGGED = "{}:9:12: warning: leak of FILE 'file' [CWE-775] [-Wanalyzer-file-leak]\n"
MACROS = 'OPCODE(ADD, 1, "+")\nOPCODE(SUB, 2, "-")\n'
UNPARSABLE = "int broken(int a)\n{\n    return a +* ) 1;\n}\n"


def database(project, *entries):
    commands = [
        {"directory": str(project), "file": name, "command": f"cc {flags} -c {name}"}
        for name, flags in entries
    ]
    write_files(project, {"compile_commands.json": json.dumps(commands)})
    return "--compile_commands=."


def test_a_file_on_which_the_analyzer_fails_fails_the_check(command, project):
    write_files(project, {"ok.c": OK, "t.c": NEEDS_HEADER})
    result = command(correct, GCC, "--check")
    assert (result.status, "./t.c could not be analyzed" in result.err) == (2, True)
    assert "config.h" in result.err and "0 of 1 file," in result.err
    assert command(correct, GCC).status == 0
    assert command(correct, GCC, "--check", "--exclude=t.c").status == 0
    write_files(project, {"t.c": "// tt-correct: ignore-file[skipped]\n" + NEEDS_HEADER})
    assert command(correct, GCC, "--check").status == 0


def test_a_language_needs_one_analyzer_that_reads_it(command, project):
    write_files(project, {"ok.c": OK, "b.cpp": OK})
    assert command(correct, GCC, "--check").status == 2
    assert command(correct, GCC, "--analyzer=cppcheck", "--check").status == 0


@pytest.mark.parametrize("flags", [[], ["--check"], ["--update_baseline"]])
def test_a_sarif_run_that_failed_is_an_error(command, project, flags):
    run = {"tool": {"driver": {"name": "CodeQL"}}, "results": []}
    run["invocations"] = [{"executionSuccessful": False}]
    write_files(project, {"ok.c": OK, "l.sarif": json.dumps({"version": "2.1.0", "runs": [run]})})
    assert command(correct, "--warnings=l.sarif", *flags).status == 2
    assert not (project / "tt-correct.baseline").exists()


def test_a_source_that_the_database_omits_is_analyzed_with_its_neighbours_flags(command, project):
    texts = {"src/ok.c": OK, "src/t.c": NEEDS_HEADER, "inc/config.h": "", "far/b.c": OK}
    write_files(project, texts | {"build/CMakeFiles/probe.c": "#error\n"})
    flag = database(project, ("far/b.c", ""), ("src/ok.c", "-Iinc"))
    result = command(correct, GCC, flag, "--check")
    assert (result.status, b"+    fclose(file);" in result.out) == (1, True)
    result = command(correct, GCC, database(project, ("src/ok.c", "")), "--check")
    assert (result.status, "the compilation database does not list ./src/t.c" in result.err) == (
        2,
        True,
    )


@pytest.mark.parametrize("copy", ["../other", "build/copy"])
def test_a_log_about_another_checkout_checks_nothing_here(command, project, copy):
    commit(project, {"src/t.c": UNCLOSED, ".gitignore": "build\n"})
    shutil.copytree("src", f"{copy}/src")
    if copy.startswith(".."):
        write_files(project, {"src/t.c": UNCLOSED + "\n"})
    log = LOGGED.format(os.path.abspath(f"{copy}/src/t.c")).encode()
    result = command(correct, "--warnings=-", "--check", stdin=log)
    assert (result.status, "which is another copy" in result.err) == (2, True)


def test_a_warning_about_a_file_that_was_left_out_does_not_count(command, project):
    commit(project, {"src/t.c": OK, "vendor/t.c": UNCLOSED})
    log = LOGGED.format("vendor/t.c").encode()
    assert command(correct, "--warnings=-", "--check", "src", stdin=log).status == 0


@pytest.mark.parametrize("log", [b"", b"make: Entering directory '/a'\ncc -c -o ok.o ok.c\n"])
def test_a_clean_builds_log_is_clean(command, project, log):
    write_files(project, {"ok.c": OK})
    assert command(correct, "--warnings=-", "--check", stdin=log).status == 0


def test_each_file_is_analyzed_with_its_own_settings(command, project):
    own = {"sub/b/tt-correct.toml": 'include = ["inc"]', "sub/b/inc/config.h": ""}
    write_files(project, {"sub/a/ok.c": OK, "sub/b/t.c": NEEDS_HEADER, **own})
    result = command(correct, GCC, "--check", "--in_place", "sub")
    assert (result.status, "fclose" in (project / "sub/b/t.c").read_text()) == (1, True)


@pytest.mark.parametrize("flags", [[], [GCC]])
def test_a_named_folder_in_which_nothing_is_read_fails_the_check(command, project, flags):
    commit(project, {"src/ok.c": OK, "docs/a.md": "Hello.\n"})
    result = command(correct, *flags, "--check", "src", "docs")
    assert (result.status, "docs: holds no code to correct" in result.err) == (2, True)
    for passing in ("--lenient", "--since=HEAD", "--exclude=docs/", "--prose"):
        assert command(correct, *flags, "--check", passing, "src", "docs").status == 0
    assert command(correct, *flags, "docs").status == 0
    assert command(correct, *flags, "--check", "--lenient", ".git/HEAD").status == 0


@pytest.mark.parametrize("flag", ["--prose", "--comments"])
def test_english_that_is_asked_for_is_read_beside_an_analyzer(command, project, flag):
    write_files(project, {"a.c": "// We recieved it.\n" + OK, "a.md": "We recieved it.\n"})
    assert command(correct, GCC, "--check").status == 0
    result = command(correct, GCC, "--check", flag)
    assert (result.status, result.text.count("We received it.")) == (1, 1)


def test_a_command_that_still_fails_fails_the_check(command, project):
    write_files(project, {f"{name}.c": OK for name in "abc"} | {"check.sh": '[ "$1" != c.c ]'})
    flags = "--check", "--verify=sh check.sh", "--candidates=1"
    result = command(correct, *flags, "a.c", "b.c", "c.c")
    assert (result.status, "--verify still fails" in result.err) == (2, True)
    assert command(correct, *flags, "a.c", "b.c").status == 0


def test_a_skipped_function_fails_the_check_until_it_is_accepted(command, project):
    write_files(project, {"a.c": OK + UNPARSABLE})
    result = command(correct, "--check", ".")
    assert (result.status, "skipped broken" in result.err) == (2, True)
    assert command(correct, "--update_baseline", ".").status == 0
    write_files(project, {"a.c": "\n" + OK + UNPARSABLE})
    assert command(correct, "--check", ".").status == 0
    write_files(project, {"a.c": OK + UNPARSABLE + UNPARSABLE.replace("broken", "new")})
    assert command(correct, "--check", ".").status == 2


@pytest.mark.parametrize("flags", [[], [GCC], ["--strict"]])
@pytest.mark.parametrize(
    "text", [MACROS, "OP(add, { a + b; })\n", "/* The codes. */\nop(add, 1)\nop(sub, 2)\n"]
)
def test_a_named_header_of_macros_is_clean(command, project, flags, text):
    write_files(project, {"codes.h": text})
    result = command(correct, "--check", *flags, "codes.h")
    assert (result.status, "skipped" in result.err) == (0, False)


def test_a_header_that_no_source_includes_is_analyzed_by_itself(command, project):
    part = "static int part(void) { return FROM_THE_SOURCE; }\n"
    texts = {"a.c": '#define FROM_THE_SOURCE 1\n#include "inc/part.h"\n', "inc/part.h": part}
    write_files(project, texts | {"alone.h": UNCLOSED})
    assert command(correct, GCC, "--check", "--in_place").status == 1
    assert (project / "alone.h").read_text() == CLOSED


def test_since_gives_an_analyzer_whole_files(command, project):
    commit(project, {"a.c": UNCLOSED, "b.c": UNCLOSED})
    assert command(correct, GCC, "--check", "--since=HEAD").status == 0
    write_files(project, {"a.c": UNCLOSED + OK})
    assert command(correct, GCC, "--check", "--since=HEAD", "--in_place").status == 1
    assert [(project / x).read_text() for x in ("a.c", "b.c")] == [CLOSED + OK, UNCLOSED]


@pytest.mark.parametrize("flag", ["--in_place", "--interactive"])
def test_a_read_only_file_is_not_rewritten(command, project, flag):
    write_files(project, {"a.c": LEAK, "b.c": LEAK})
    os.chmod("a.c", 0o444)
    result = command(correct, flag, "a.c", "b.c", stdin=b"y\ny\n")
    assert (result.status, "a.c: read-only, so not rewritten" in result.err) == (2, True)
    assert [(project / x).read_text() for x in ("a.c", "b.c")] == [LEAK, FREED]


@pytest.mark.parametrize("line", ["tool = 3", 'tool = "ab"', "tool = [1]", "tool.tt-correct = 3"])
def test_a_pyproject_of_the_wrong_shape_gets_one_line(command, project, line):
    write_files(project, {"ok.c": OK, "pyproject.toml": f"{line}\n# tt-correct\n"})
    result = command(correct, "--check", "ok.c")
    assert (result.status, result.err.count("\n"), "pyproject.toml" in result.err) == (2, 1, True)


def test_a_crash_is_not_taken_for_findings(command, project, monkeypatch):
    monkeypatch.setattr(Router, "reports", lambda *_: 1 / 0)
    write_files(project, {"ok.c": OK})
    result = command(correct, "--check", "ok.c")
    assert (result.status, "ZeroDivisionError" in result.err) == (2, True)


INLINE = "static inline " + UNCLOSED.removeprefix("#include <stdio.h>\n\n")
USER = '#include <stdio.h>\n#include "x.h"\nint use(void) { return first_byte("a"); }\n'


@pytest.mark.parametrize("flags", [["--since=HEAD"], ["--lenient", "x.h"], ["x.h"]])
def test_a_header_is_analyzed_through_a_source_that_was_not_named(command, project, flags):
    clean = INLINE.replace("    return byte;", "    fclose(file);\n    return byte;")
    commit(project, {"x.h": clean, "user.c": USER + UNCLOSED.replace("first_byte", "other")})
    write_files(project, {"x.h": clean + "\n"})
    assert command(correct, GCC, "--check", *flags).status == 0
    write_files(project, {"x.h": INLINE})
    result = command(correct, GCC, "--check", *flags)
    assert (result.status, b"+    fclose(file);" in result.out, "user.c" in result.err) == (1, 1, 0)


def test_a_header_does_not_pass_for_another_of_its_name(command, project):
    texts = {"a/ok.c": '#include "util.h"\n', "a/util.h": "", "b/util.h": UNCLOSED}
    write_files(project, texts)
    assert command(correct, GCC, "--check").status == 1


def test_a_warning_in_an_included_part_counts_until_it_is_left_out(command, project):
    write_files(project, {"t.c": '#include "part.inc"\n', "part.inc": UNCLOSED})
    assert command(correct, GCC, "--check").status == 1
    assert command(correct, GCC, "--check", "--exclude=*.inc").status == 0
    log = LOGGED.format("gen/gone.c").encode()
    assert command(correct, "--warnings=-", "--check", stdin=log).status == 1
    assert command(correct, "--warnings=-", "--check", "--exclude=gen/", stdin=log).status == 0


def test_a_folder_whose_files_are_all_left_out_passes(command, project):
    write_files(project, {"src/ok.c": OK, "vendor/a.c": LEAK})
    assert command(correct, "--check", "--exclude=vendor/*", "src", "vendor").status == 0


def test_the_hook_for_prose_reads_the_documents_that_it_is_given(command, project):
    commit(project, {"r.md": "Hello.\n"})
    write_files(project, {"r.md": "We recieved it.\n"})
    assert command(correct, "--check", "--lenient", "--since=HEAD", "--", "r.md").status == 1


def test_verify_runs_on_a_file_without_a_warning(command, project):
    write_files(project, {"ok.c": OK})
    assert command(correct, GCC, "--check", "--verify=false", "ok.c").status == 2
    result = command(correct, GCC, "--check", "--verify=true", "--format=text", "ok.c")
    assert (result.status, result.text) == (0, OK)


def test_the_review_and_sarif_show_that_an_analyzer_failed(command, project):
    write_files(project, {"ok.c": OK, "t.c": NEEDS_HEADER})
    assert "config.h" in command(correct, GCC, "--interactive").err
    assert command(correct, GCC, "--interactive", "--strict").status == 2
    (run,) = json.loads(command(correct, GCC, "--format=sarif").text)["runs"]
    assert run["invocations"][0]["executionSuccessful"] is False
