"""Reports of AddressSanitizer, LeakSanitizer and Valgrind."""

import os
import subprocess

import pytest

from tt_keras.correction.analysis import logs
from tt_keras.text.diagnostic import Kind, Role

SOURCE = """\
#include <stdlib.h>
#include <string.h>
static char *make(void) { return strdup("abc"); }
int main(int count, char **words) {
  char *p = make();
  for (char *flaw = words[1]; *flaw; flaw++) switch (*flaw) {
    case 'f': free(p); break;
    case 'u': count = p[0]; break;
    case 'd': free(p); break;
    case 'o': p[4] = 1; break;
    case 's': strcpy(p, words[0]); break;
    case 'b': free(p + 1); break;
    case 'z': p = 0; break;
  }
}
"""
FLAWS = {
    "o": (10, Kind.BOUNDS),
    "s": (11, Kind.UNBOUNDED),
    "b": (12, Kind.BAD_FREE),
    "fu": (8, Kind.USE_AFTER_FREE),
    "fd": (9, Kind.DOUBLE_FREE),
    "zu": (8, Kind.NULL),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space")
    (folder / "a.c").write_text(SOURCE)
    for options in (["-o", "plain"], ["-o", "checked", "-fsanitize=address"]):
        subprocess.run(["gcc", "-g", "-w", "a.c", *options], cwd=folder, check=True)
    return folder


def warnings(folder, *command):
    return logs.parse(subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr)


def lines(warning, role):
    return [place.line for place in warning.related if place.role is role]


@pytest.mark.parametrize("flaw", FLAWS)
def test_addresssanitizer_points_at_the_programs_own_line(folder, flaw):
    [warning] = warnings(folder, "./checked", flaw)
    assert (warning.line, warning.kind) == FLAWS[flaw]
    assert os.path.samefile(warning.path, folder / "a.c")
    assert lines(warning, Role.RELEASED) == ([7] if "f" in flaw else [])
    assert lines(warning, Role.ACQUIRED) == ([] if "z" in flaw else [3, 5])


def test_valgrind_points_at_the_programs_own_lines(folder):
    # Valgrind reports only the first invalid read of a line.
    runs = [warnings(folder, "valgrind", "./plain", flaws) for flaws in ("osbfud", "zu")]
    found = [warning for run in runs for warning in run]
    assert {(warning.line, warning.kind) for warning in found} == set(FLAWS.values())
    [twice] = [warning for warning in found if warning.kind is Kind.DOUBLE_FREE]
    assert twice.path == "a.c"
    assert (lines(twice, Role.RELEASED), lines(twice, Role.ACQUIRED)) == ([7], [3, 5])


def test_valgrind_puts_a_leak_at_its_allocation(folder):
    [leak] = warnings(folder, "valgrind", "--leak-check=full", "./plain", "z")
    assert (leak.line, leak.kind, leak.function) == (3, Kind.LEAK, "make")
    assert lines(leak, Role.CALLER) == [5]


def test_only_direct_leaks_count_and_each_caller_has_its_own():
    # LeakSanitizer needs ptrace, which containers often forbid.
    stack = """ leak of 4 byte(s) in 1 object(s) allocated from:
    #0 0x7f76 in malloc (/build/a.out+0x4a0b) (BuildId: 12ab)
    #1 0x7f77 in __GI___strdup string/strdup.c:42:15
    #2 0x5563 in make /src/a.c:3:34
    #3 0x5564 in main /src/a.c:{}:13
    #4 0x7f78 in __libc_start_call_main ../sysdeps/nptl/libc_start_call_main.h:58

"""
    log = "Direct" + stack.format(5) + "Direct" + stack.format(6) + "Indirect" + stack.format(7)
    found = logs.parse(log)
    assert [(w.path, w.line, w.column, w.kind) for w in found] == [
        ("/src/a.c", 3, 34, Kind.LEAK)
    ] * 2
    assert [lines(warning, Role.CALLER) for warning in found] == [[5], [6]]


def test_valgrinds_processes_are_kept_apart_and_reachable_memory_is_no_leak():
    log = """\
==1== 8 (4 direct, 4 indirect) bytes in 1 blocks are definitely lost in loss record 3 of 3
==2== 4 bytes in 1 blocks are still reachable in loss record 1 of 3
==1==    at 0x4841: malloc (vg_replace_malloc.c:381)
==2==    at 0x1091: kept (b.c:2)
==1==    by 0x1091: lost (a.c:3)
==1==
==1== 4 bytes in 1 blocks are indirectly lost in loss record 2 of 3
==1==    at 0x1091: inner (a.c:9)
"""
    [warning] = logs.parse(log)
    assert (warning.path, warning.line, warning.related) == ("a.c", 3, ())
