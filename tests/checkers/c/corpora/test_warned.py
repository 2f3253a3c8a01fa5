"""Marked trees: the injectors, the window, and fixes that are mined from a history."""

import json
import random
import subprocess

import pytest

from tt_keras.checkers.c import fragments
from tt_keras.checkers.c.corpora import faults
from tt_keras.checkers.c.corpora.warned import fixes
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.window import Window
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import document
from tt_keras.text.diagnostic import Kind
from tt_keras.tools import prepare
from tt_keras.trees import Tree, Vocabulary


def code(body):
    return Code(document.read(f"int f(struct s *s) {{ {body} }}", Vocabulary([], [])).units[0].raw)


# Each injector, a correct body, the flawed one, and the statement at which that is reported.
CASES = [
    (
        "dropped release",
        "char *p = get(); use(p); free(p); return 0;",
        "char *p = get(); use(p); return 0;",
        "return 0;",
    ),
    (
        "skipped clean-up",
        "char *p = get(); if (bad()) goto out; use(p); out: free(p); return -1;",
        "char *p = get(); if (bad()) return -1; use(p); out: free(p); return -1;",
        "return -1;",
    ),
    (
        "dropped null test",
        "char *p = get(); if (!p) return -1; *p = 0;",
        "char *p = get(); *p = 0;",
        "*p = 0;",
    ),
    ("dropped term", "if (s && s->n) go();", "if (s->n) go();", "if (s->n) go();"),
    ("dropped guard", "go(); if (s) s->n = 0;", "go(); s->n = 0;", "s->n = 0;"),
    ("late null test", "if (!s) return 1; go(s->n);", "go(s->n); if (!s) return 1;", "go(s->n);"),
    (
        "dropped initialiser",
        "int n = 0; if (s) n = 1; return n;",
        "int n; if (s) n = 1; return n;",
        "return n;",
    ),
    ("early release", "go(s->n); free(s);", "free(s); go(s->n);", "go(s->n);"),
    ("dropped copy", "int n = s->n; free(s); return n;", "free(s); return s->n;", "return s->n;"),
    (
        "extra release",
        "if (a()) { b(); } free(s);",
        "if (a()) { b(); free(s); } free(s);",
        "free(s);",
    ),
    (
        "dropped reset",
        "if (a()) { free(s); s = NULL; } free(s);",
        "if (a()) { free(s); } free(s);",
        "free(s);",
    ),
    (
        "lost pointer",
        "void *t = realloc(s, 9); if (!t) { free(s); return 1; } s = t;",
        "s = realloc(s, 9); if (!s) { return 1; }",
        "s = realloc(s, 9);",
    ),
]


@pytest.mark.parametrize(("name", "correct", "flawed", "reported"), CASES)
def test_an_injected_flaw_has_its_place_and_a_window_that_leads_back(
    name, correct, flawed, reported
):
    case = next(faults.INJECTORS[name][0](code(correct))).warned(random.Random(0))
    assert case.code.tree == code(flawed).tree
    assert case.code.nodes[case.flaw.at] == fragments.statement(reported)
    window = Window(case.code, case.flaw, lambda _: True)
    restored = window.restore(window.target(case.fixed), ())
    rename = {
        Tree("tmp"): Tree(name)
        for name in code(correct).declarations.keys() - case.code.declarations.keys()
    }
    assert restored.transform(lambda node: rename.get(node, node)) == code(correct).tree


def test_a_window_hides_what_has_no_bearing_and_refuses_an_answer_that_loses_it():
    long = code("char *p = make_it();" + "work(1, 2, 3);" * 300 + "return 0;")
    flaw = Flaw(
        Kind.LEAK,
        long.statements[-1],
        Tree("p"),
        long.statements[0],
        fragments.statement("drop_it(p);"),
    )
    window = Window(long, flaw, lambda _: False)
    assert window.tree.size < 150
    assert "(memory-leak (return (number 0)))" in str(window.tree)
    assert "(stmt (call <release> <subject>))" in str(window.tree)
    assert window.restore(window.tree, ()) == long.tree
    with pytest.raises(Rejected, match="has not seen"):
        window.restore(Tree.from_brackets(str(window.tree).replace(" <gap>", "")), ())


@pytest.mark.parametrize(
    ("message", "kind"),
    [("Fix a leak", Kind.LEAK), ("Found by Coverity", Kind.LEAK), ("Check for NULL", None)],
)
def test_a_fix_is_labelled_only_where_its_message_and_its_change_agree(message, kind):
    _, after, before, _ = CASES[0]
    flaw = fixes.flaw_of(code(before), code(after), message)
    assert (flaw and flaw.kind) == kind


def test_both_corpora_are_prepared_from_a_repository(command, tmp_path):
    repository = tmp_path / "clones/project"
    repository.mkdir(parents=True)
    git = ["git", "-C", repository, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    for message, body in [("Start", CASES[0][2]), ("Fix a leak", CASES[0][1])]:
        (repository / "a.c").write_text(f"int f(void)\n{{\n{body}\n}}\n")
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", message], check=True)
    for corpus, family in [("fixes", "memory-leak"), ("warned", "dropped release")]:
        flags = [f"--input={repository.parent}", f"--output_dir={tmp_path / corpus}"]
        assert command(prepare, f"--corpus={corpus}", "--vocabulary=c_warnings", *flags).status == 0
        rows = map(json.loads, (tmp_path / corpus / "train.jsonl").read_text().splitlines())
        [row] = [row for row in rows if row["family"] == family]
        assert "(stmt (call <release> <subject>)) (memory-leak (return" in row["targets"][0]
    assert "marks" in command(prepare, "--corpus=fixes", "--vocabulary=c", *flags).err
