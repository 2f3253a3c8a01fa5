import random

import pytest

from tt_keras import Tree, Vocabulary
from tt_keras.checkers.c import naming
from tt_keras.checkers.c.corpora import faults, slips
from tt_keras.checkers.c.corpora.faults import rewrites
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import document, endings
from tt_keras.frontends.c.slots import Slots
from tt_keras.text.changes import Change
from tt_keras.text.edits import apply_edits
from tt_keras.text.lines import Lines

NAMES = Vocabulary("free fclose NULL snprintf sprintf strcpy strncpy".split(), [])
# A kind, a correct body, the change that makes it flawed, and the rule that its repair gets.
CASES = [
    ("dropped free", "char *p = strdup(s); g(p); free(p);", " free(p);", "", "memory-leak"),
    ("dropped fclose", "FILE *f = fopen(s, s); fclose(f);", " fclose(f);", "", "resource-leak"),
    (
        "dropped NULL check",
        "s = malloc(n); if (!s) return; g(s);",
        " if (!s) return;",
        "",
        "null-check",
    ),
    ("double free", "free(q); q = NULL;", "free(q);", "free(q); free(q);", "extra-free"),
    (
        "use after free",
        "g(s, n, 1); free(s);",
        "g(s, n, 1); free(s);",
        "free(s); g(s, n, 1);",
        "use-after-free",
    ),
    ("off by one", "for (int i = 0; i < n; i++) s[i] = 0;", "<", "<=", "off-by-one"),
    ("off by one", "char b[4]; b[sizeof(b) - 1] = 0;", " - 1", "", "off-by-one"),
    ("wrong sizeof", "memset(s, 0, sizeof(*s));", "*s", "s", "wrong-size"),
    ("wrong sizeof", "s = malloc(sizeof(struct a));", "a)", "a *)", "wrong-size"),
    ("wrong allocation size", "s = malloc(n * sizeof(int));", " * sizeof(int)", "", "wrong-size"),
    ("wrong allocation size", "s = malloc(n + 1);", " + 1", "", "off-by-one"),
    (
        "unbounded copy",
        "char b[4]; strncpy(b, s, sizeof(b));",
        "ncpy(b, s, sizeof(b)",
        "cpy(b, s",
        "unbounded-copy",
    ),
    ("format string", 'fprintf(stderr, "%s", s);', ' "%s",', "", "format-string"),
    ("missing initialiser", "int t = 0; t += n;", " = 0", "", "missing-initializer"),
    ("= for ==", "if (n == 1) g(s);", "==", "=", "assignment-in-condition"),
    (
        "missing break",
        "switch (n) { case 1: g(s); break; default: n++; }",
        " break;",
        "",
        "missing-break",
    ),
]


def function(body):
    text = f"void f(char *s, int n) {{ {body} }}"
    return text, document.read(text, NAMES).units[0]


@pytest.mark.parametrize(("kind", "body", "old", "new", "rule"), CASES)
def test_a_fault_is_what_its_text_parses_to_and_its_repair_is_named(kind, body, old, new, rule):
    (_, good), (text, bad) = function(body), function(body.replace(old, new))
    assert [fault.tree for fault in faults.inject(good.raw)[kind]] == [bad.raw]
    edits = bad.patch(Slots(bad.raw, NAMES.has_leaf).abstract_target(good.raw)).edits
    assert document.read(apply_edits(text, edits), NAMES).units[0].raw == good.raw
    assert naming.rule_for(Change.of(text, Lines(text), edits)).id == rule


def test_a_projects_own_release_is_dropped_only_where_a_warning_will_say_so():
    correct = function("char *p = strdup(s), *q = make(); g(p, q); free(p); list_free(q);")[1].raw
    without_free, without_own = (
        function(f"char *p = strdup(s), *q = make(); g(p, q); {kept};")[1].raw
        for kept in ("list_free(q)", "free(p)")
    )
    assert [fault.tree for fault in faults.inject(correct)["dropped free"]] == [without_free]
    drawn = faults.warned(Code(correct), random.Random(0))
    leaks = {fault.code.tree for name, fault in drawn if name == "dropped release"}
    assert leaks == {without_free, without_own}


def test_every_kind_has_a_case():
    assert {case[0] for case in CASES} == set(faults.KINDS)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("dropped free", "g(s); free(s);"),
        ("dropped NULL check", "s = g(n); if (!s) return;"),
        ("use after free", "s = g(n); free(s);"),
        ("off by one", "for (int i = 0; i < n - 1; i++) s[i] = 0;"),
        ("off by one", "for (int i = 0; i < n; i++) g(i);"),
        ("wrong allocation size", "s = malloc(n * sizeof(char));"),
        ("format string", 'printf("%s", "text"); g();'),
        ("missing initialiser", "int t = 0; t = n;"),
        ("missing initialiser", "int t = 0; g(&t);"),
        ("missing initialiser", "static int t = 0; t++;"),
        ("= for ==", "if (g(n) == 1) g(s);"),
        ("missing break", "switch (n) { case 1: g(s); break; default: break; }"),
    ],
)
def test_nothing_is_injected_where_the_function_would_not_show_a_fault(kind, body):
    assert kind not in faults.inject(function(body)[1].raw)


def test_a_null_check_in_another_style_is_a_fix_too():
    (fault,) = faults.inject(function("s = malloc(n); if (!s) return;")[1].raw)[
        "dropped NULL check"
    ]
    assert function("s = malloc(n); if (s == NULL) { return; }")[1].raw in fault.other_fixes


@pytest.mark.parametrize(
    ("kind", "body", "rewritten"),
    [
        ("wrong allocation size", "s = calloc(n, sizeof(*s));", "s = malloc(n * sizeof(*s));"),
        (
            "dropped NULL check",
            "if ((s = malloc(n)) == NULL) return;",
            "s = malloc(n); if (s == NULL) return;",
        ),
        ("dropped NULL check", "if (!(s = strdup(s))) exit(1);", "s = strdup(s); if (!s) exit(1);"),
        ("format string", r'fprintf(stderr, "no %s\n", s);', 'fprintf(stderr, "%s", s);'),
    ],
)
def test_a_rewrite_makes_room_for_a_rare_fault(kind, body, rewritten):
    before, after = (function(text)[1].raw for text in (body, rewritten))
    assert rewrites.rewritten(before, random.Random(0)) == {kind: after}
    assert kind in faults.inject(after).keys() - faults.inject(before).keys()


def test_every_slip_is_undone_by_the_target_made_for_it():
    body = r"""int t = 0; scanf("%d", &n);
        for (int i = 0; i < n - 1; i++) { t = t + s[i]; if (t > 9) t++; else if (n) n = t; }
        printf("Sum:\n"); printf("%02d\n", t);"""
    correct = function(body)[1].raw
    found = slips.inject(correct, 300, random.Random(0))
    for old, new in [("< n", "<= n"), (" = 0; s", "; s"), (r"\n", ""), ("02", ""), (" - 1", "")]:
        assert function(body.replace(old, new))[1].raw in found
    for flawed in found:
        slots = Slots(flawed, NAMES.has_leaf)
        target = slots.abstract_target(endings.marked(flawed, correct))
        assert slots.restore(target, ()) == correct != flawed


@pytest.mark.parametrize(
    ("literal", "label", "expected"),
    [
        ('"a"', "with_newline", r'"a\n"'),
        (r'"a \n"', "with_stop", '"a."'),
        (r'L"a\\n"', "with_space", r'L"a\\n "'),
        (r'"\"%d\"\n\n"', "with_nothing", r'"\"%d\""'),
        ("'a'", "with_newline", None),
        ('R"(a)"', "with_newline", None),
    ],
)
def test_a_string_gets_another_ending(literal, label, expected):
    text, unit = function(f"printf({literal});")
    (argument,) = (node.children[1] for node in unit.tree.walk() if node.label == "call")
    ended = unit.tree.transform(lambda node: Tree(label, [node]) if node == argument else node)
    if expected is None:
        with pytest.raises(Rejected):
            unit.patch(ended)
    else:
        assert apply_edits(text, unit.patch(ended).edits) == text.replace(literal, expected)
