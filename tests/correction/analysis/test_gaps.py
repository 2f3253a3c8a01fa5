"""A log is clean only if nothing in it went unanalyzed or unread."""

import gzip
import json
import pathlib
import subprocess

import pytest

from tt_keras.correction.analysis import logs
from tt_keras.errors import InputError
from tt_keras.text.diagnostic import Kind

LEAK = "b.c:7:3: warning: leak of 'p' [CWE-401] [-Wanalyzer-malloc-leak]"
RESULT = {
    "ruleId": "memleak",
    "message": {"text": "Memory leak: p"},
    "locations": [
        {"physicalLocation": {"artifactLocation": {"uri": "b.c"}, "region": {"startLine": 7}}}
    ],
}
BROKE = {"level": "error", "message": {"text": "build\nfailed"}}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text):
    failures = []
    return logs.parse(text, "build.log", fail=failures.append), failures


def sarif(*runs):
    tool = {"tool": {"driver": {"name": "CodeQL"}}}
    return json.dumps({"version": "2.1.0", "runs": [tool | run for run in runs]})


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "[]\n",
        "[]\n[]\n",
        "make: Nothing to be done for 'all'.",
        "cc -Wall -Werror -Wno-error=format -c error.c -o error.o\ncc -c warning.c 2>&1",
        "[ 50%] Building C object CMakeFiles/a.dir/error.c.o\n[100%] Built target a",
        "Makefile:3: warning: overriding recipe for target 'all'",
        "make: [Makefile:9: clean] Error 1 (ignored)",
        "clang: warning: argument unused during compilation: '-s' [-Wunused-command-line-argument]",
        "a.c:3:9: note: '#pragma message: hello'",
        "Checking a.c ...\na.c:1:0: information: Include file: <a.h> not found. [missingInclude]",
        "12 warnings generated.\nSuppressed 12 warnings (12 in non-user code).",
        "test.c:12:test_error_path:PASS\n3 Tests 0 Failures",
        "==1== ERROR SUMMARY: 0 errors from 0 contexts (suppressed: 0 from 0)",
        "No issues found",
        '<?xml version="1.0"?>\n<results version="2">\n<errors>\n</errors>\n</results>',
        sarif(),
        sarif({"results": [], "invocations": [{"executionSuccessful": True}]}),
    ],
)
def test_a_log_with_no_diagnostic_is_clean(text):
    assert logs.parse(text) == []


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("==1== Invalid read of size 1\n==1==    at 0x1091: main (in /a.out)", "built with -g"),
        ("a.c(3): warning C6011: Dereferencing NULL pointer 'p'.", "C6011.*Expected SARIF"),
        ('"a.c", line 3: Warning: leak', "Expected SARIF"),
        ("a.c:3:  [4] (buffer) strcpy:", "Expected SARIF"),
        ('"Leak","Never freed","warning","Leak","/a.c","3","1","3","9"', "Expected SARIF"),
        ('[]\n[{"kind": "warning", "locations": [{"file": "a.c", "line": 3}]}]', "Expected SARIF"),
        ("│ 2 Code Findings │\n    a.c\n   3┆ printf(s);", "Expected SARIF"),
        ('<?xml version="1.0"?>\n<errors>\n<error id="memleak">\n</error></errors>', "It is XML"),
        (logs.decode(gzip.compress(LEAK.encode(), mtime=0)), "unpack it"),
        ("make: *** No targets specified and no makefile found.  Stop.", "no makefile"),
        ("Error: no checks enabled.", "not everything was analyzed"),
        (f"Results: {sarif({'results': [RESULT]})}", "Expected SARIF"),
        ("/bin/sh: 1: cppcheck: not found", "not everything was analyzed"),
    ],
)
def test_a_log_that_gives_no_warning_and_is_not_clean_is_refused(text, advice):
    with pytest.raises(InputError, match=rf"^build\.log: .*{advice}"):
        logs.parse(text, "build.log")


def test_source_code_is_no_clean_log():
    with pytest.raises(InputError, match=r"^a\.c: it is source code"):
        logs.parse("int main(void) { return 0; }\n", "a.c")


@pytest.mark.parametrize(
    "line",
    [
        "a.c:1:10: fatal error: config.h: No such file or directory",
        "a.c:3:8: error: type defaults to 'int' in declaration of 'n' [-Wimplicit-int]",
        "a.c:3:8: error: type specifier missing [clang-diagnostic-implicit-int]",
        "a.c:3:1: internal compiler error: Segmentation fault",
        "a.c:3:1: error: There is an unknown macro here somewhere. [unknownMacro]",
        "a.c:0:0: error: Bailing out from analysis [internalError]",
        "gcc: fatal error: Killed signal terminated program cc1",
        "clang: error: unknown argument: '-fanalyzer'",
        "==7==LeakSanitizer has encountered a fatal error.",
        "a.c:3:9: runtime error: signed integer overflow",
        "WARNING: ThreadSanitizer: data race (pid=7)",
    ],
)
def test_a_gap_is_named_once_and_the_other_warnings_are_kept(line):
    warnings, [failure] = read(f"{line}\n{LEAK}\n{line}\n")
    assert [w.path for w in warnings if w.kind is Kind.LEAK] == ["b.c"]
    assert failure.startswith("build.log: ") and line in failure


@pytest.mark.parametrize(
    "command",
    [
        ["gcc", "-fanalyzer", "-S", "a.c"],
        ["clang", "--analyze", "a.c"],
        ["clang-tidy", "--checks=clang-analyzer-*", "a.c", "--"],
        ["cppcheck", "a.c"],
        ["cppcheck", "--template=cppcheck1", "a.c"],
    ],
)
def test_each_tools_syntax_error_is_a_gap(command):
    pathlib.Path("a.c").write_text("int f(void) { if return; }\n")
    done = subprocess.run(command, capture_output=True, text=True)
    _, [failure] = read(done.stdout + done.stderr)
    assert "not everything was analyzed" in failure and "a.c:1" in failure


def test_a_build_that_its_warnings_stopped_has_no_gap():
    log = """\
b.c:7:3: error: leak of 'p' [CWE-401] [-Werror=analyzer-malloc-leak]
b.c:8:3: error: 'N' redefined [-Werror]
b.c:9:3: error: unused variable 'q' [-Werror,-Wunused-variable]
b.c:10:3: error: unused variable 'r' [clang-diagnostic-unused-variable,-warnings-as-errors]
cc1: all warnings being treated as errors
make: *** [Makefile:2: b.o] Error 1
"""
    assert [warning.line for warning in logs.parse(log)] == [7, 8, 9, 10]


def test_a_very_long_warning_is_still_read():
    [warning] = logs.parse(LEAK.replace("'p'", f"'p' {'and so on ' * 900}"))
    assert (warning.line, warning.kind, warning.subject) == (7, Kind.LEAK, "p")


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ({"results": [], "invocations": [{"executionSuccessful": False}]}, "CodeQL failed"),
        ({"results": [], "invocations": [{"toolExecutionNotifications": [BROKE]}]}, "build failed"),
        ({"results": None}, "no list of results"),
        ({"results": [RESULT | {"locations": []}]}, '"Memory leak: p" has no line in a file'),
        ({"results": [RESULT | {"ruleId": "syntaxError"}]}, "b.c:7: Memory leak: p"),
    ],
)
def test_a_failed_run_of_sarif_does_not_hide_a_sound_one(run, cause):
    pathlib.Path("a.sarif").write_text(sarif(run, {"results": [RESULT]}))
    failures = []
    assert logs.read("a.sarif", failures.append)[-1].kind is Kind.LEAK
    assert len(failures) == 1 and failures[0].startswith("a.sarif: ")
    assert failures[0].endswith(cause)
    with pytest.raises(InputError) as error:
        logs.read("a.sarif")
    assert str(error.value) == failures[0]
