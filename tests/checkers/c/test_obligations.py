"""Repairs that a model might write, and that would quieten an analyzer."""

import pytest

from tt_keras.checkers.c import fragments, judging, rules
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.style import Style
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import document
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree, Vocabulary

LEAK = "char *p = strdup(s); if (!p) return -1; {0} puts(p); {1} return 0; {2}"
NULL = """FILE *f = fopen(s, s); if (!f) return -1;
char *p = malloc(4); {0} *p = 0; {1} free(p); fclose(f); return 0; {2}"""


def verdict(old, new, kind, at, above=""):
    """Judges a repair of the flaw of `p` at the first statement that reads like `at`."""
    texts = [f"{above}\nint g(char *s) {{ {body} }}" for body in (old, new)]
    unit, repaired = (document.read(text, Vocabulary([], [])).units[-1] for text in texts)
    function = FunctionAnalysis(unit.raw, Scope.of(texts[0]))
    code = function.code
    source = next(i for i in code.statements if code.assigns(i, Tree("p")))
    flaw = Flaw(kind, code.nodes.index(fragments.statement(at)), Tree("p"), source)
    judge = judging.Judge(unit, function, rules.by_kind({})[kind], flaw, lambda: Style([code]))
    try:
        repair = judge.judged(judging.Candidate(repaired.raw, judging.MODEL, 1.0))
    except Rejected:
        return "neither"
    return "suggestion" if repair.candidate.unproved else "fix"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("", "free(p);", ""), "fix"),
        (("free(p);", "", ""), "neither"),
        (("", "", "free(p);"), "neither"),
        (("", "free(p); free(p);", ""), "neither"),
        (("", "free(p); free(s);", ""), "neither"),
        (("", "free(p + 1);", ""), "neither"),
        (("", "fclose(p);", ""), "neither"),
        (("", "exit(0);", ""), "neither"),
        (("", "p = NULL;", ""), "neither"),
        (("", "if (*s) free(p);", ""), "neither"),
        (("", "free(p); puts(s);", ""), "suggestion"),
    ],
)
def test_a_leak_must_be_released_once_and_after_its_last_use(parts, expected):
    old, new = LEAK.format("", "", ""), LEAK.format(*parts)
    assert verdict(old, new, Kind.LEAK, "return 0;") == expected


CALLEES = """#define FREE(x) do { free(x); x = NULL; } while (0)
struct box { char *text; } *shared;
void rename_to(struct box *box, const char *name) { free(box->text); box->text = 0; puts(name); }
void print(struct box *box) { printf("%s", box->text); }
void keep(char *text) { if (rand()) shared->text = text; }
void append(char *list, const void *item, int size) { memcpy(list, item, size); }
void push(char *list, const void *item) { append(list, item, sizeof(char *)); }
void flush(void) { printf("%s", shared->text); shared->text = NULL; }"""


@pytest.mark.parametrize(
    ("before", "release", "after"),
    [
        ("", "free(p);", "rename_to(shared, p);"),
        ("", "FREE(p);", 'printf("%s", p);'),
        ("", "FREE(p);", 'if (p) puts("set");'),
        ("struct box own = {0}; own.text = p;", "free(p);", "print(&own);"),
        ("keep(p);", "free(p);", "flush();"),
        ("append(s, &p, sizeof p);", "free(p);", ""),
        ("push(s, &p);", "free(p);", ""),
        ("struct box own = {0}; own.text = p; push(s, &own);", "free(p);", ""),
    ],
)
def test_a_release_is_no_fix_while_other_code_can_still_see_the_block(before, release, after):
    body = "char *p = strdup(s); if (!p) return -1; {} {} {} return 0;"
    old, new = (body.format(before, x, after) for x in ("", release))
    assert verdict(old, new, Kind.LEAK, "return 0;", CALLEES) != "fix"


def test_a_copy_of_a_blocks_text_does_not_keep_it():
    body = "char *p = strdup(s); if (!p) return -1; push(s, p); {} return 0;"
    assert (
        verdict(body.format(""), body.format("free(p);"), Kind.LEAK, "return 0;", CALLEES) == "fix"
    )


@pytest.mark.parametrize(
    ("repair", "expected"), [("perror(s); fclose(p);", "fix"), ("fclose(p); perror(s);", "neither")]
)
def test_a_release_waits_until_errno_has_been_reported(repair, expected):
    body = 'FILE *p = fopen(s, "r"); if (!p) return 1; if (getc(p) < 0) {{ {} return 2; }}'
    old, new = (body.format(x) + "fclose(p); return 0;" for x in ("perror(s);", repair))
    assert verdict(old, new, Kind.LEAK, "return 2;") == expected


def test_a_release_that_resets_its_pointer_is_a_fix_after_the_last_use():
    old, new = LEAK.format("", "", ""), LEAK.format("", "FREE(p);", "")
    assert (
        verdict(old, new, Kind.LEAK, "return 0;", CALLEES + "void h(char *q) { FREE(q); }")
        != "neither"
    )


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("if (!p) { fclose(f); return -1; }", "", ""), "fix"),
        (("if (!p) return -1;", "", ""), "neither"),
        (("if (!p) { fclose(f); return 0; }", "", ""), "neither"),
        (("", "if (!p) { fclose(f); return -1; }", ""), "neither"),
        (("if (p) { fclose(f); return -1; }", "", ""), "neither"),
        (("if (!p) { fclose(f); fclose(f); return -1; }", "", ""), "neither"),
        (("if (!p) exit(0);", "", ""), "neither"),
        (("if (p)", "", ""), "suggestion"),
    ],
)
def test_a_null_test_must_fail_properly(parts, expected):
    old, new = NULL.format("", "", ""), NULL.format(*parts)
    assert verdict(old, new, Kind.NULL, "*p = 0;") == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("char *p = malloc(4); puts(s); return 0;", "char *p = malloc(4); free(p); return 0;"),
        ("char *p = malloc(4); return 0;", "char *p = malloc(4 + 1); free(p); return 0;"),
        (
            "char *p = strdup(s), *q = strchr(p, 1); puts(q); return 0;",
            "char *p = strdup(s), *q = strchr(p, 1); free(p); puts(q); return 0;",
        ),
        (
            "char *p = malloc(4); if (*s) return 0; out: free(p); return 1;",
            "char *p = malloc(4); if (*s) goto out; out: free(p); return 1;",
        ),
    ],
)
def test_a_repair_of_a_leak_that_changes_something_else_is_no_fix(old, new):
    assert verdict(old, new, Kind.LEAK, "return 0;") != "fix"


@pytest.mark.parametrize(
    ("repair", "expected"),
    [
        ("if (p >= 0) close(p);", "fix"),
        ("close(p);", "neither"),
        ("if (p >= 0) close(p); p = NULL;", "neither"),
    ],
)
def test_a_descriptor_is_no_pointer(repair, expected):
    old = "int p = open(s, 0); if (p < 0) goto out; read(p, s, 1); out: ; {} return 0;"
    assert verdict(old.format(""), old.format(repair), Kind.LEAK, "return 0;") == expected


@pytest.mark.parametrize(
    "old",
    [
        "char *p = getenv(s); {} if (*s) {{ start(); return 1; }} *p = 0; return 0;",
        "char *p = getenv(s); {} if (*s) *p = 0; if (p) puts(p); return 0;",
        "if (!s) return -1; lock(s); char *p = malloc(4); {} *p = 0; unlock(s); free(p); return 0;",
        "if (!s) return -1; *s = 1; char *p = malloc(4); {} *p = 0; *s = 0; free(p); return 0;",
        "if (!s) return -1; if (fork()) return 0; char *p = malloc(4); {} *p = 0; _exit(0);",
    ],
)
def test_a_new_exit_that_may_change_a_sound_run_or_leave_work_half_done_is_no_fix(old):
    assert verdict(old.format(""), old.format("if (!p) return -1;"), Kind.NULL, "*p = 0;") != "fix"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "FILE *p = fopen(s, s); *s = p != NULL; return 0;",
            "FILE *p = fopen(s, s); if (p) fclose(p); p = NULL; *s = p != NULL; return 0;",
        ),
        (
            "FILE *p = fopen(s, s); if (!p) return 1; if (*s) return 0; "
            "fclose(p); system(s); return 2;",
            "FILE *p = fopen(s, s); if (!p) return 1; if (*s) { fclose(p); return 0; } system(s); "
            "fclose(p); return 2;",
        ),
    ],
)
def test_a_model_may_add_a_release_and_nothing_more(old, new):
    assert verdict(old, new, Kind.LEAK, "return 0;") != "fix"


def test_a_null_test_does_not_turn_a_number_into_a_truth_value():
    body = "char *p = getenv(s); int n = {}*p; return n;"
    old, new = body.format(""), body.format("p && ")
    assert verdict(old, new, Kind.NULL, "int n = *p;") == "neither"


@pytest.mark.parametrize(
    ("old", "expected"), [("shared->text", "suggestion"), ("s", "suggestion"), ("NULL", "fix")]
)
def test_a_reallocated_block_may_be_the_one_that_others_still_use(old, expected):
    body = f"char *p = realloc({old}, 9); if (!p) return -1; {{}} return 0;"
    assert (
        verdict(body.format(""), body.format("free(p);"), Kind.LEAK, "return 0;", CALLEES)
        == expected
    )
