"""Which file a warning is about, when its path is another machine's or is not UTF-8."""

import os
import pathlib
import subprocess
import sys

import pytest

from tt_keras.correction.analysis import analyzers, logs
from tt_keras.correction.repairing.placing import Places
from tt_keras.correction.repairing.run import Run
from tt_keras.system.build import Build
from tt_keras.text.diagnostic import Diagnostic, Kind
from tt_keras.tools import correct

LEAKY = b"#include <stdlib.h>\nint f(void) {\n  char *p = malloc(1);\n  return !p; /* \xe9 */\n}\n"
LATIN_1 = os.fsdecode(b"d\xe9j\xe0/caf\xe9.c")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "app").mkdir()
    monkeypatch.chdir(tmp_path / "app")


def write(path, data=LEAKY):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_bytes(data)


@pytest.mark.parametrize(
    "meant",
    [
        {"/ci/work/t.c": "t.c", "/ci/work/src/a.c": "src/a.c"},
        {"C:\\ci\\work\\src\\a.c": "src/a.c"},
        {"a.c": "src/a.c"},
        {"/ci/deps/zlib/t.c": None},
        {"build/_deps/zlib-src/src/a.c": None},
        {"/usr/include/zlib/t.c": None},
        {"/ci/deps/app/t.c": "t.c"},
        {"/ci/work/vendor/z.c": "vendor/z.c"},
        {"/ci/work/t.c": "t.c", "/ci/work/zlib/t.c": None},
        {"/ci/work/src/a.c": "src/a.c", "/ci/work/vendor/z.c": "vendor/z.c", "/ci/t.c": None},
        {"/ci/app/src/a.c": "src/a.c", "/ci/zlib/t.c": None},
        {"/ci/one/t.c": None, "/ci/two/t.c": None},
        {"/linux/work/t.c": "t.c", "/Users/ci/work/src/a.c": "src/a.c"},
    ],
    ids=" ".join,
)
def test_a_path_from_another_machine_is_ours_only_below_the_projects_root(meant):
    places = Places(["t.c", "src/a.c", "vendor/z.c"])
    places.survey([Diagnostic(path, 1) for path in meant])
    assert {path: places.find(path) for path in meant} == meant


def test_a_dependencys_warning_does_not_change_our_file_of_the_same_name():
    write("t.c")
    write("main.c")
    run = Run(["main.c", "t.c"], None)
    run.report(Diagnostic(p, 4, 3, Kind.LEAK, "p") for p in ("/ci/zlib/t.c", "/ci/app/main.c"))
    repaired = run.finish()
    assert [file.path for file in repaired.files] == ["main.c"]
    assert [result.warning.path for result in repaired.unplaced] == ["/ci/zlib/t.c"]


@pytest.mark.parametrize("flag", ["--analyzer=gcc", "--warnings=build.log"])
def test_the_command_repairs_a_file_whose_name_is_latin_1(command, flag):
    write(LATIN_1, LEAKY.replace(b"!p", b"0"))
    write("build.log", os.fsencode(LATIN_1) + b":4:3: error: Memory leak: p [memleak]")
    # Python's own standard error escapes such a name, and pytest's would raise.
    sys.stderr.reconfigure(errors="backslashreplace")
    assert command(correct, flag, "--in_place", ".").status == 0
    assert b"free(p);" in pathlib.Path(LATIN_1).read_bytes()


@pytest.mark.parametrize("data", [None, LEAKY])
@pytest.mark.parametrize("name", analyzers.NAMES)
def test_an_analyzer_names_a_file_whose_name_is_latin_1(name, data):
    write(LATIN_1)
    warnings, problem = analyzers.choose([name])[0].run(LATIN_1, Build(), data)
    assert (problem, [(w.path, w.kind) for w in warnings]) == ("", [(LATIN_1, Kind.LEAK)])


def test_a_log_may_mix_a_latin_1_name_with_quotes_in_utf_8():
    write(LATIN_1)
    command, variables = ["gcc", "-fanalyzer", "-S", LATIN_1], {**os.environ, "LC_ALL": "C.UTF-8"}
    write("build.log", subprocess.run(command, capture_output=True, env=variables).stderr)
    [warning] = logs.read("build.log")
    assert (warning.path, warning.subject, warning.function) == (LATIN_1, "p", "f")
    assert warning.quoted.endswith("/* é */")


@pytest.mark.parametrize("root", [b"", b"/ci/work/"])
@pytest.mark.parametrize("here", [LATIN_1, "déjà/café.c"], ids=["latin-1", "utf-8"])
@pytest.mark.parametrize("codec", ["latin-1", "utf-8"])
def test_a_name_is_found_in_either_encoding(codec, here, root):
    write(here)
    write("build.log", root + "déjà/café.c:4:3: error: Memory leak: p [memleak]".encode(codec))
    [warning] = logs.read("build.log")
    assert Places([here]).resolved(warning).path == here
