"""Text logs. The real programs write them where they can, and the rest are written out here."""

import io
import os
import pathlib
import subprocess
import sys

import hypothesis
import pytest
from hypothesis import strategies as st

from tt_keras.correction.analysis import logs, subjects
from tt_keras.errors import InputError
from tt_keras.text.diagnostic import Kind, Role

HEADER = """\
#include <stdlib.h>
static inline void release(char *p) { free(p); }
#define FREE(p) do { free(p); } while (0)
"""
SOURCE = """\
#include "my lib.h"
#include <stdio.h>
struct node { struct node *next; int value; };
int leaks(int n) {
\tchar *p = malloc(n);
\tif (n > 3)
\t\treturn 1;
\tfree(p);
\treturn 0;
}
void grows(struct node *n) {
\tn->next = malloc(sizeof *n);
\tn->next->value = 1;
}
void twice(void) {
\tchar *p = malloc(3);
\trelease(p);
\tFREE(p);
}
int stream(const char *name) {
\tFILE *f = fopen(name, "r");
\tif (!f) return 1;
\treturn fgetc(f);
}
"""
LEAK = "a.c:7:3: warning: leak of 'p' [CWE-401] [-Wanalyzer-malloc-leak]"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my lib.h").write_text(HEADER)
    (tmp_path / "my file.c").write_text(SOURCE)


def output(*command, locale="C"):
    variables = {**os.environ, "LC_ALL": locale}
    return subprocess.run(command, capture_output=True, env=variables).stderr.decode()


def places(warning, role):
    return [(place.path, place.line) for place in warning.related if place.role is role]


def write(path, text=""):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(text)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["-Werror"],
        ["-fdiagnostics-path-format=separate-events"],
        ["-fdiagnostics-color=always", "-fdiagnostics-urls=always"],
    ],
)
def test_gcc_says_the_same_in_each_of_its_forms(options):
    log = output("gcc", "-fanalyzer", "-S", *options, "my file.c", locale="C.UTF-8")
    found = {warning.function: warning for warning in logs.parse(log + log)}
    assert len(logs.parse(log + log)) == 4
    assert {name: (w.path, w.line, w.kind, w.subject) for name, w in found.items()} == {
        "leaks": ("my file.c", 7, Kind.LEAK, "p"),
        "grows": ("my file.c", 13, Kind.NULL, "n->next"),
        "twice": ("my file.c", 18, Kind.DOUBLE_FREE, "p"),
        "stream": ("my file.c", 23, Kind.RESOURCE_LEAK, "f"),
    }
    assert found["leaks"].check == "-Wanalyzer-malloc-leak"
    assert found["leaks"].message == "leak of 'p'"
    assert found["twice"].quoted.strip() == "FREE(p);"
    assert places(found["twice"], Role.ACQUIRED) == [("my file.c", 16)]
    assert places(found["twice"], Role.RELEASED) == [("my lib.h", 2)]


def test_the_plain_warnings_of_gcc_and_clang_get_their_kinds():
    write(
        "a.c",
        "#include <stdio.h>\n#include <string.h>\n"
        "int f(char *s, int a, int b) {\n"
        "  printf(s);\n"
        "  memset(s, 0, sizeof(s));\n"
        "  if (a = b) return a && b || *s;\n"
        "  int x;\n"
        "  return x;\n}\n",
    )
    for compiler in ("gcc", "clang"):
        found = logs.parse(output(compiler, "-Wall", "-Wformat-security", "-Werror", "-S", "a.c"))
        assert {(w.line, w.kind) for w in found} == {
            (4, Kind.FORMAT),
            (5, Kind.SIZE),
            (6, Kind.ASSIGNMENT),
            (6, Kind.OTHER),
            (8, Kind.UNINITIALISED),
        }
        assert {w.tool for w in found} == {compiler}
        assert [(w.subject, w.quoted) for w in found if w.line == 8] == [("x", "  return x;")]


@pytest.mark.parametrize("template", [[], ["--template=gcc"], ["--template=cppcheck1"]])
def test_cppcheck_says_the_same_in_each_template(template):
    write(
        "a.c",
        "void f(char *p) {\n  free(p);\n  free(p);\n}\n"
        "int g(int *q) {\n  int v = *q;\n  return q ? v : 0;\n}\n"
        "void h(void) {\n  char *r = malloc(1);\n  r = realloc(r, 2);\n  free(r);\n}\n",
    )
    log = output("cppcheck", "--enable=warning", *template, "a.c")
    found = sorted(logs.parse(log), key=lambda warning: warning.line)
    assert [(w.line, w.kind, w.subject, w.tool) for w in found] == [
        (3, Kind.DOUBLE_FREE, "p", "cppcheck"),
        (6, Kind.NULL, "q", "cppcheck"),
        (11, Kind.REALLOC, "r", "cppcheck"),
    ]
    assert places(found[0], Role.RELEASED) == [("a.c", 2)]


def test_later_releases_of_gcc_draw_events_with_boxes_and_links():
    log = """\
a.c: In function 'f':
a.c:9:5: warning: double-'free' of 'p' [CWE-415] [-Wanalyzer-double-free]
    9 |     free(p);
      |     ^~~~~~~
  'f': events 1-4
    6 |   if (n)
      |      ^
      |      |
      |      (1) following 'true' branch... ─>─┐
      |┌───────────────────────────────────────┘
    7 |│    free(p);
      |│    ~~~~~~~
      |│    |
      |└───>(2) ...to here
      |     (3) first 'free' here
    │
    └──> 'f': event 4
           │
           │    9 |     free(p);
           │      |     |
           │      |     (4) ⚠️  second 'free' here; first 'free' was at (3)
"""
    [warning] = logs.parse(log)
    assert (warning.function, warning.quoted) == ("f", "    free(p);")
    assert warning.related[-1] == ("a.c", 7, 5, Role.RELEASED)


def test_infer_gives_its_message_on_the_next_line():
    [warning] = logs.parse(
        "#0\na.c:12: error: Null Dereference\n"
        "  pointer `s` last assigned on line 11 could be null and is dereferenced at line 12.\n"
        "  11.   char *s = NULL;\n"
    )
    assert (warning.line, warning.kind, warning.subject) == (12, Kind.NULL, "s")


@pytest.mark.parametrize(
    "stamp",
    [
        "2025-03-01T10:00:00.1234567Z ",
        "2025-03-01T10:00:00.1234567Z ##[warning]",
        "build\tRun make\t2025-03-01T10:00:00.1234567Z ",
        "2025-03-01T10:00:00.123456Z 01E ",
        "[2025-03-01T10:00:00.123Z] ",
        "10:00:00  ",
        "[   12s] ",
        "#12 3.456 ",
        "3: ",
    ],
)
def test_time_stamps_and_line_ends_change_nothing(stamp):
    lines = ["cc -c a.c", LEAK, "a.c:5:1: note: (1) allocated here"]
    assert logs.parse("".join(f"{stamp}{x}\r\n" for x in lines)) == logs.parse("\n".join(lines))


def test_paths_follow_make_in_and_out_of_folders(tmp_path):
    for path in ("one/a.c", "two/a.c", "two/b.c", "a.c"):
        write(path)
    write("one/c.c", "\n" * 6 + "\treturn 1;\n")
    write("two/c.c", "\n" * 6 + "\treturn 2;\n")
    log = [
        f"make[1]: Entering directory '{tmp_path}/two'",
        f"make[1]: Entering directory `{tmp_path}/one'",
        LEAK,
        LEAK.replace("a.c", "../two/./b.c"),
        LEAK.replace("a.c:7", "b.c:8"),
        LEAK.replace("a.c", "c.c"),
        "    7 |         return 2;",
        f"make[1]: Leaving directory '{tmp_path}/one'",
        LEAK,
        f"make[1]: Leaving directory '{tmp_path}/two'",
        LEAK,
    ]
    found = [os.path.relpath(warning.path) for warning in logs.parse("\n".join(log))]
    assert found == ["one/a.c", "two/b.c", "two/b.c", "two/c.c", "two/a.c", "a.c"]


def test_paths_are_tried_from_ninjas_folder_the_given_one_and_the_logs_own():
    write("src/a.c")
    entered = "ninja: Entering directory `build'\n" + LEAK.replace("a.c", "../src/a.c")
    assert logs.parse(entered)[0].path == "src/a.c"
    assert logs.parse(LEAK, folder="src")[0].path == "src/a.c"
    write("src/build.log", LEAK)
    assert logs.read("src/build.log")[0].path == "src/a.c"


@pytest.mark.parametrize(
    "lines",
    [
        ["b.c: In function 'f':", LEAK],
        ["a.c: In function 'f':", "a.c: At top level:", LEAK],
        ["a.c: In function 'f':", LEAK, "    7 | #define GET(p) (*p)"],
    ],
)
def test_a_function_that_may_not_hold_the_line_is_left_out(lines):
    assert logs.parse("\n".join(lines))[0].function == ""


def test_nameless_leaks_at_one_place_stay_apart():
    leak = LEAK.replace("'p'", "'<unknown>'")
    log = "".join(f"{leak}\na.c:{line}:1: note: (1) allocated here\n" for line in (4, 5, 4))
    assert [(w.subject, w.related[0].line) for w in logs.parse(log)] == [("", 4), ("", 5)]


@pytest.mark.parametrize(
    ("printed", "meant"),
    [
        ("*n.in.s", "n->in.s"),
        ("*n_5->next.v", "n->next->v"),
        ("*n_5(D)->items[i]", "*n->items[i]"),
        ("**out.name", "(*out)->name"),
        ("*(struct node *)o.name", "o->name"),
        ("((struct node *)o)->name", "o->name"),
        ("buffer_1", "buffer_1"),
        ("table.0_1", "table"),
        ("state.name", "state.name"),
        ("*n_5(D) + 64.name", ""),
        ("*<unknown>.name", ""),
        ("_7", ""),
    ],
)
def test_gccs_spellings_become_c(printed, meant):
    assert subjects.subject_of(Kind.NULL, f"dereference of NULL '{printed}'") == meant


def test_a_stray_byte_does_not_spoil_other_lines(monkeypatch):
    curly = LEAK.replace("'p'", "\u2018p\u2019")
    for data in (b"caf\xe9\0\n" + curly.encode(), curly.encode("utf-16")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert logs.read("-")[0].subject == "p"


def test_a_huge_or_missing_log_is_refused():
    with open("huge.log", "wb") as file:
        file.truncate(logs.MAX_BYTES + 1)
    with pytest.raises(InputError, match=r"huge\.log: a log can have at most 128 MB"):
        logs.read("huge.log")
    with pytest.raises(InputError, match=r"none\.log: No such file"):
        logs.read("none.log")


PIECES = [
    *"\n \n | ' a.c :7 :0 ( ) [ ] { *p.x".split(" "),
    *(LEAK, " ", ": note: ", ": error: ", "in expansion of macro", "  'f': events 1-2", " (1) "),
    *("   7 | ", "[a.c:1]: (error) ", "==1== ", "Invalid free()", "   at 0x1: f (a.c:1)"),
    *("ERROR: AddressSanitizer: SEGV", "#0 0x1 in f a.c:1", "a.c: In function 'f':"),
]


@hypothesis.settings(
    database=None, suppress_health_check=list(hypothesis.HealthCheck), deadline=None
)
@hypothesis.given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_a_garbled_log_gives_warnings_or_a_message(pieces):
    try:
        assert all(warning.line > 0 for warning in logs.parse("".join(pieces)))
    except InputError as error:
        assert str(error).startswith("log:")
