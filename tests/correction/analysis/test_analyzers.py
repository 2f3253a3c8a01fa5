"""The real gcc, clang-tidy and cppcheck, and scripts that stand in for broken ones."""

import concurrent.futures
import json
import os
import pathlib
import tempfile

import pytest

from tt_keras.correction.analysis import analyzers
from tt_keras.errors import InputError
from tt_keras.system.build import Build
from tt_keras.text.diagnostic import Kind

LEAKY = b"""\
#include <stdlib.h>
int f(int n) {
  char *p = malloc(n);
  if (n > 3)
    return 1;
  free(p);
  return 0;
}
"""
REPAIRED = LEAKY.replace(b"return 1;", b"{ free(p); return 1; }")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module", params=analyzers.NAMES)
def analyzer(request):
    return analyzers.choose([request.param])[0]


@pytest.fixture(scope="module", params=["gcc", "clang-tidy"])
def compiler(request):
    return analyzers.choose([request.param])[0]


def write(path, data):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_bytes(data)


def script(name, body):
    write(f"bin/{name}", f"#!/bin/sh\n{body}\n".encode())
    os.chmod(f"bin/{name}", 0o755)
    return os.path.abspath(f"bin/{name}")


def database(*words):
    entry = {"directory": os.getcwd(), "file": "a.c", "arguments": [*words, "a.c"]}
    write("compile_commands.json", json.dumps([entry]).encode())
    return Build(compile_commands=".")


def summary(analysis):
    assert analysis.problem == ""
    return [(w.path, w.line, w.kind, w.subject) for w in analysis.warnings]


@pytest.mark.parametrize("path", ["my src/a.c", "-o.c", "@a.c"])
def test_a_leak_is_found_under_the_name_given(analyzer, path):
    write(path, LEAKY)
    write("a.c", b"--version")
    assert summary(analyzer.run(path, Build())) == [(path, 5, Kind.LEAK, "p")]


def test_given_bytes_stand_in_for_the_file_and_leave_nothing(analyzer, tmp_path, monkeypatch):
    write("src/a.c", b"unread")
    write("src/near.h", b'#include "../far.h"\n')
    write("far.h", b"#include <stdlib.h>\n#define GET malloc\n")
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    before = sorted(tmp_path.rglob("*"))

    def run(data):
        data = data.replace(b"<stdlib.h>", b'"near.h"').replace(b"malloc", b"GET")
        return summary(analyzer.run("src/a.c", Build(), data))

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, [LEAKY, REPAIRED])) == [[("src/a.c", 5, Kind.LEAK, "p")], []]
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "src/a.c").read_bytes() == b"unread"


def test_only_paths_defines_and_the_standard_come_from_the_project(analyzer):
    write("a.c", b'#include "b.h"\n#if ONE && TWO && THREE\n' + LEAKY + b"#endif\n")
    write("include/b.h", b"#define ONE 1\n")
    write("more", b"X -fno-such-option")
    write(".clang-tidy", b"ExtraArgs: ['-fno-such-option']\nWarningsAsErrors: '*'\n")
    build = database(
        script("cc", f"touch {os.getcwd()}/ran"),
        *("-Iinclude", "-DTWO=1", "-std=gnu99", "-fplugin=./none.so", "-specs=more", "@more"),
        *(f"-D@{os.getcwd()}/more", "-MF", "ran", "-w"),
    )
    build = Build(defines=["THREE=1"], compile_commands=build.compile_commands)
    assert summary(analyzer.run("a.c", build)) == [("a.c", 7, Kind.LEAK, "p")]
    assert not os.path.exists("ran")


def test_the_database_says_which_files_it_lists():
    build = database("cc")
    assert (build.lists("./a.c"), build.lists("b.c"), Build().lists("a.c")) == (True, False, None)


def test_mistakes_that_a_repair_could_make_are_returned(compiler):
    source = b"""\
int f(const char *s, long *l) {
  undeclared();
  int *i = l;
  char *t = s;
  i = 1;
  if (*t) return !i;
}
"""
    found = summary(compiler.run("a.c", database("cc", "-ansi"), source))
    assert {kind for _, _, kind, _ in found} <= {Kind.OTHER, Kind.NULL}
    assert sorted(line for _, line, kind, _ in found if kind is Kind.OTHER) == [2, 3, 3, 4, 5, 7]


def test_a_stream_that_stays_open_is_one_resource_leak(analyzer):
    source = b"""\
#include <stdio.h>
int f(void) {
  FILE *f = fopen("a", "r");
  if (!f) return 1;
  return 0;
}
"""
    assert [w.kind for w in analyzer.run("a.c", Build(), source).warnings] == [Kind.RESOURCE_LEAK]


def test_a_missing_header_gets_a_hint(compiler):
    warnings, problem = compiler.run("a.c", Build(), b'#include "none.h"\n')
    assert warnings == []
    assert problem.startswith(f"{compiler.name} could not compile it: a.c:1:10: ")
    assert "none.h" in problem and "--compile_commands" in problem


def test_broken_code_or_a_missing_file_is_a_problem(analyzer):
    warnings, problem = analyzer.run("a.c", Build(), b"int f( {\n")
    assert warnings == [] and " it: a.c:1" in problem
    assert "No such file" in analyzer.run("none.c", Build()).problem


def test_gcc_declines_cpp():
    [gcc] = analyzers.choose(["gcc"])
    assert gcc.run("a.cpp", Build(), LEAKY) == ([], "gcc's analyzer does not support C++")


def test_only_gcc_does_not_read_cpp(analyzer):
    assert analyzer.reads("a.c", Build())
    assert analyzer.reads("a.cpp", Build()) == (analyzer.name != "gcc")
    assert analyzer.reads("a.c", database("c++")) == (analyzer.name != "gcc")


@pytest.mark.parametrize(
    "line",
    [
        "a.c:0:0: error: Bailing out from analysis: out of memory [internalError]",
        "nofile:0:0: error: Internal error: Child process crashed [cppcheckError]",
        "cppcheck: error: could not find or open any of the paths given.",
    ],
)
def test_an_analyzer_that_gives_up_with_status_0_is_a_problem(line):
    broken = analyzers.Analyzer("cppcheck", script("cppcheck", f"echo '{line}'"), 2)
    assert broken.run("a.c", Build(), LEAKY) == ([], f"cppcheck could not read it: {line}")


@pytest.mark.parametrize("stop", [b'#error "no config"\n', b"#if 1 +\n#endif\n", b"#if 1\n"])
def test_a_file_that_cannot_be_preprocessed_is_never_clean(analyzer, stop):
    warnings, problem = analyzer.run("a.c", Build(), stop + LEAKY)
    assert problem or [warning.kind for warning in warnings] == [Kind.LEAK]


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("sleep 60", "gcc took more than 1 s"),
        ("kill -SEGV $$", "gcc crashed: it was ended by signal 11"),
        ("echo 'a.c:1:1: internal compiler error: x'; exit 4", "gcc crashed: a.c:1:1: internal"),
        ("echo odd; exit 3", "gcc exited with status 3: odd"),
        ("yes", "gcc printed more than 100,000 bytes"),
    ],
)
def test_an_analyzer_that_fails_is_a_problem(body, problem, monkeypatch):
    monkeypatch.setattr(analyzers, "OUTPUT_BYTES", 100_000)
    broken = analyzers.Analyzer("gcc", script("gcc", body), 12)
    assert broken.run("a.c", Build(), LEAKY, seconds=1).problem.startswith(problem)


def test_auto_finds_each_analyzer_once():
    chosen = analyzers.choose(["cppcheck", "auto"])
    assert [each.name for each in chosen] == ["cppcheck", "gcc", "clang-tidy"]


@pytest.mark.parametrize("macros", ["__GNUC__ 9", "__GNUC__ 12 __clang__ 1"])
def test_an_old_gcc_or_clang_under_its_name_is_no_analyzer(macros, monkeypatch):
    script("gcc", f"echo {macros}")
    os.symlink("/bin/sh", "bin/sh")
    monkeypatch.setenv("PATH", os.path.abspath("bin"))
    with pytest.raises(InputError, match=r"no gcc 10 or later.*apt-get install gcc$"):
        analyzers.choose(["gcc"])
    with pytest.raises(InputError, match=r"no analyzer.*install gcc clang-tidy cppcheck$"):
        analyzers.choose(["auto"])
    script("cppcheck", "echo Cppcheck 2.10")
    assert [each.name for each in analyzers.choose(["auto"])] == ["cppcheck"]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"unknown analyzer 'lint'.*gcc, clang-tidy, cppcheck"):
        analyzers.choose(["lint"])
