"""Repairs that would quieten an analyzer, and that our own checks must refuse."""

import pytest

from tt_keras.checkers.c import checks, fragments
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.symbols import Symbols
from tt_keras.frontends.c import document
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree, Vocabulary

LEAK = "char *p = strdup(s); if (!p) return -1; {0} puts(p); {1} return 0; {2}"
NULL = """FILE *f = fopen(s, s); if (!f) return -1;
char *p = malloc(4); {0} *p = 0; {1} free(p); fclose(f); return 0; {2}"""


def objection(old, new, kind, at):
    """Judges a repair of the flaw of `p` at the first statement that reads like `at`."""
    before, after = (
        Study(
            document.read(f"int g(char *s) {{ {body} }}", Vocabulary([], [])).units[0].raw,
            Symbols(),
        )
        for body in (old, new)
    )
    code = before.code
    source = next(i for i in code.statements if code.assigns(i, Tree("p")))
    hint = fragments.statement("free(p);") if kind == Kind.LEAK else None
    flaw = Flaw(kind, code.nodes.index(fragments.statement(at)), Tree("p"), source, hint)
    return checks.objection(checks.Trial(before, after, flaw))


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        (("", "free(p);", ""), ""),
        (("free(p);", "", ""), "use 'p' after its release"),
        (("", "", "free(p);"), "can never run"),
        (("", "free(p); free(p);", ""), "release 'p' twice"),
        (("", "free(p); free(s);", ""), "adds a call of free"),
        (("", "exit(0);", ""), "adds a call of exit"),
        (("", "p = NULL;", ""), "could still leak 'p'"),
        (("", "if (*s) free(p);", ""), "adds a test of"),
    ],
)
def test_a_leak_must_be_released_once_and_after_its_last_use(parts, reason):
    found = objection(LEAK.format("", "", ""), LEAK.format(*parts), Kind.LEAK, "return 0;")
    assert reason in found and bool(found) == bool(reason)


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        (("if (!p) { fclose(f); return -1; }", "", ""), ""),
        (("if (!p) return -1;", "", ""), "leak 'f'"),
        (("if (!p) { fclose(f); return 0; }", "", ""), "does not tell the caller"),
        (("", "if (!p) { fclose(f); return -1; }", ""), "could still use 'p'"),
        (("if (p) { fclose(f); return -1; }", "", ""), "could still use 'p'"),
        (("if (p)", "", ""), "as if the allocation had not failed"),
        (("if (!p) { fclose(f); fclose(f); return -1; }", "", ""), "release 'f' twice"),
    ],
)
def test_a_null_test_must_fail_properly(parts, reason):
    found = objection(NULL.format("", "", ""), NULL.format(*parts), Kind.NULL, "*p = 0;")
    assert reason in found and bool(found) == bool(reason)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            "char *p = malloc(4); use(s); return 0;",
            "char *p = malloc(4); free(p); return 0;",
            "removes",
        ),
        (
            "char *p = malloc(4); return 0;",
            "char *p = malloc(4 + 1); free(p); return 0;",
            "changes",
        ),
        (
            "char *p = strdup(s), *q = strchr(p, 1); puts(q); return 0;",
            "char *p = strdup(s), *q = strchr(p, 1); free(p); puts(q); return 0;",
            "after its release",
        ),
        (
            "char *p = malloc(4); if (*s) return 0; out: free(p); return 1;",
            "char *p = malloc(4); if (*s) goto out; out: free(p); return 1;",
            "changes the result",
        ),
    ],
)
def test_a_repair_of_a_leak_changes_nothing_else(old, new, reason):
    assert reason in objection(old, new, Kind.LEAK, "return 0;")


def test_a_test_must_not_give_up_where_null_was_handled():
    old = "char *p = getenv(s); {} if (*s) {{ start(); return 1; }} *p = 0; return 0;"
    found = objection(old.format(""), old.format("if (!p) return -1;"), Kind.NULL, "*p = 0;")
    assert "can do without 'p'" in found


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("{} *p = 0; *s = 1; {} return 0;", ("if (p) {", "}"), "without setting '*s'"),
        ("if (a()) {{ end(s); return -1; }} {} *p = 0; end_free(s); {} return 0;", None, ""),
        (
            "if ({} s[0] > 9) return 0; if (s[1]) return -1; *p = 0; {} return 0;",
            ("!p ||", ""),
            "does not tell",
        ),
        ("lock(s); {} *p = 0; unlock(s); {} return 0;", None, "without 'unlock(s);'"),
        ("if (a()) goto out; {} *p = 0; {} out: db_close(s); return -1;", None, "'db_close(s)'"),
    ],
)
def test_a_null_test_leaves_nothing_half_done(old, new, reason):
    old = "char *p = getenv(s); " + old
    repaired = old.format(*new or ("if (!p) return -1;", ""))
    found = objection(old.format("", ""), repaired, Kind.NULL, "*p = 0;")
    assert reason in found and bool(found) == bool(reason)


@pytest.mark.parametrize(
    ("status", "is_refused"), [("0", True), ("EXIT_SUCCESS", True), ("1", False)]
)
def test_a_program_that_gives_up_does_not_report_success(status, is_refused):
    old = f"if (!*s) exit({status}); char *p = malloc(4); {{}} *p = 0; keep(p); return 0;"
    found = objection(old.format(""), old.format(f"if (!p) exit({status});"), Kind.NULL, "*p = 0;")
    assert found == is_refused * f"'exit({status})' would report a failure as a success"


def test_a_test_must_not_give_up_where_the_function_expects_null():
    old = "char *p = getenv(s); {} if (*s) *p = 0; if (p) free(p); return 0;"
    found = objection(old.format(""), old.format("if (!p) return -1;"), Kind.NULL, "*p = 0;")
    assert "can do without 'p'" in found


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        ("char *p = malloc(4); {} while (*s++) *p = 0;", ""),
        ("char *p = malloc(4); while (*s++) {{ {} *p = 0; }}", "inside a loop"),
        ("char *p = (char *)malloc(4) + 1; {} *p = 0;", "has an offset"),
    ],
)
def test_an_allocation_is_tested_as_it_came(old, reason):
    old += " keep(p); return 0;"
    found = objection(old.format(""), old.format("if (!p) return -1;"), Kind.NULL, "*p = 0;")
    assert reason in found and bool(found) == bool(reason)
