"""The faults that the dataflow finds in `f`. A `?` marks one that is in doubt."""

import os
import pathlib
import subprocess
import sys

import pytest

from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Harm
from tt_keras.checkers.c.analysis.project import Project
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.frontends.c import document
from tt_keras.trees import Vocabulary

HARMS = Harm.LEAK, Harm.USE_AFTER_FREE, Harm.DOUBLE_FREE, Harm.BAD_FREE, Harm.UNSET
OWNED = "char *p = strdup(s); if (!p) return;"


def analysis(body, top="", **others):
    text = f"{top}\nvoid f(char *s, int n, struct box *box)\n{{\n{body}\n}}\n"
    scope = Scope.of(text, Project.of({name.replace("_", "."): x for name, x in others.items()}))
    return FunctionAnalysis(document.read(text, Vocabulary([], []), "a.c").units[-1].raw, scope)


def faults(body, top="", **others):
    function = analysis(body, top, **others)
    found = [*function.faults(*HARMS), *(x for x in function.faults(Harm.NULL) if not x.doubt)]
    return " ".join(sorted({x.harm.name + ("?" if x.doubt else "") for x in found}))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("free(p);", ""),
        ("puts(p);", "LEAK"),
        ("p = NULL;", "LEAK"),
        ("char *q = p; free(q);", ""),
        ("box->text = p;", ""),
        ("unknown(p);", "LEAK?"),
        ("free(p); free(p);", "DOUBLE_FREE"),
        ("free(p); p = NULL; free(p);", ""),
        ("p++; free(p);", "BAD_FREE?"),
        ("fclose(p);", "BAD_FREE"),
        ("char *q = strchr(p, 1); free(p); if (q) puts(q);", "USE_AFTER_FREE"),
        ("char *end; strtol(p, &end, 10); free(p); puts(end);", "USE_AFTER_FREE"),
        ('strtok(p, ","); free(p); strtok(NULL, ",");', "USE_AFTER_FREE"),
        ("long a = ((long)p + 7) & ~7; free(p); puts((char *)a);", "USE_AFTER_FREE"),
        ("char *q = unknown(p); free(p); *q = 0;", "USE_AFTER_FREE?"),
        ("long a = unknown(p); free(p); puts((char *)a);", "USE_AFTER_FREE?"),
        ("int status = unknown(p); free(p); report(status);", ""),
        ("struct box b = {0}; b.text = p; struct box c = b; free(c.text);", ""),
        ("char *q = realloc(p, 9); if (!q) return; free(q);", "LEAK"),
        ("char *q = malloc(4); *q = 0; free(q); free(p);", "NULL"),
        ("struct other o = {0}; strcpy(o.name, s); if (n) return; free(p);", "LEAK NULL"),
        ("int x; if (n) x = 1; box->x = x; free(p);", "UNSET"),
    ],
)
def test_it_follows_a_block_through_its_aliases(body, expected):
    assert faults(OWNED + body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (n) return; free(p);", "LEAK"),
        ("if (n) exit(1); free(p);", ""),
        ("if (n) goto out; puts(p); out: free(p);", ""),
        ("if (n > 2) free(p); if (n > 2) return; free(p);", ""),
        ("int done = 0; if (n) { free(p); done = 1; } if (!done) free(p);", ""),
        (
            "switch (n) { case 1: free(p); case 2: free(p); break; default: free(p); }",
            "DOUBLE_FREE",
        ),
        ("switch (n) { case 1: free(p); }", "LEAK"),
        ("for (;;) { if (n--) continue; free(p); break; }", ""),
        ("do free(p); while (0);", ""),
        ("\n#ifdef A\nfree(p);\n#endif\n", "LEAK"),
        ("\n#ifdef A\nfree(p);\n#endif\n#ifndef A\nfree(p);\n#endif\n", ""),
        (
            "if (n == 0) puts(p);" + "".join(f"else if (n == {x}) puts(p);" for x in range(1, 300)),
            "LEAK",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_it_follows_the_control_flow(body, expected):
    assert faults(OWNED + body) == expected


@pytest.mark.parametrize(
    ("macro", "body", "expected"),
    [
        ("DROP(x) do { free(x); (x) = NULL; } while (0)", "DROP(p); free(p);", ""),
        ("LEAVE_IF(x) if (x) return", "LEAVE_IF(n); free(p);", "LEAK"),
        ("OUT() LEAVE\n#define LEAVE return", "if (n) { free(p); OUT(); } free(p);", ""),
        ("release free", "release(p);", ""),
        ("GLUE(x) x##_free(x)", "GLUE(p);", "LEAK?"),
    ],
)
def test_a_macro_counts_as_its_expansion(macro, body, expected):
    assert faults(OWNED + body, f"#define {macro}") == expected
    assert faults(OWNED + body, a_h=f"#define {macro}\n") == expected


@pytest.mark.parametrize(
    ("callee", "body", "expected"),
    [
        ("void g(char *a) { puts(a); }", "g(p);", "LEAK"),
        ("void g(char *a) { free(a); }", "g(p);", ""),
        ("void g(char *a) { free(a); }", "g(p); puts(p);", "USE_AFTER_FREE"),
        ("char *kept;\nvoid g(char *a) { kept = a; }", "g(p);", ""),
        ("void g(char *a) { unknown(a); }", "g(p);", "LEAK?"),
        (
            "char *g(char *a) { return a + 1; }",
            "char *t = g(p); free(p); puts(t);",
            "USE_AFTER_FREE",
        ),
        ("void g(char **a) { free(*a); *a = NULL; }", "g(&p); free(p);", ""),
        ("void g(char **a) { *a = strdup(*a); }", "g(&p); free(p);", "LEAK"),
        ("void g(void) { abort(); }", "if (n) { g(); return; } free(p);", ""),
        ("int g(char *a) { return *a ? g(a + 1) : 0; }", "g(p);", "LEAK"),
        ("void g(char *a, int n) { if (n) g(a, n - 1); else free(a); }", "g(p, n);", ""),
        (
            "int g(struct box *b, char *a) { if (b->text) return -1; b->text = a; return 0; }",
            "if (g(box, p) < 0) free(p);",
            "",
        ),
        (
            "int g(struct box *b, char *a) { if (b->text) return -1; b->text = a; return 0; }",
            "g(box, p);",
            "LEAK",
        ),
    ],
)
def test_a_callee_counts_by_its_summary(callee, body, expected):
    assert faults(OWNED + body, callee) == expected
    assert faults(OWNED + body, b_c=callee) == expected


def test_a_tests_stand_in_is_not_the_callee():
    assert faults(OWNED + "g(p);", **{"test-stubs_c": "void g(char *a) { }"}) == "LEAK?"


def test_another_files_static_function_is_not_the_callee():
    assert faults(OWNED + "g(p);", b_c="static void g(char *a) { free(a); }") == "LEAK?"


def test_the_faults_do_not_depend_on_how_strings_are_hashed():
    script = """if True:
        from test_dataflow import analysis
        choices = "".join(f"if (rand()) p = box->{x};" for x in "abc")
        found = analysis(f"char *p = s; {choices} *p = 0; free(p);").flow.faults
        print([(x.harm.name, x.origin[1:]) for x in found])"""
    command, folder = [sys.executable, "-c", script], pathlib.Path(__file__).parent
    outputs = {
        subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(outputs) == 1


def test_a_widened_value_takes_in_each_of_its_parts_so_that_a_loop_ends():
    state, root = st.State(), (st.VARIABLE, 0, "list")
    parts = [st.pointer((root, f"#{number}", ".next")) for number in range(6)]
    whole = state.widened(frozenset().union(*parts))
    assert all(state.widened(whole | part) == whole for part in parts)
