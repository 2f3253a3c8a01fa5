"""Without a warning, an edit needs evidence. A stand-in for the model proposes each edit here."""

import re

import pytest

from tt_keras import Corrector, Vocabulary
from tt_keras.checkers.c.analysis.project import Project
from tt_keras.config import Config
from tt_keras.frontends.c import document
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.research.benchmarks import unwarned
from tt_keras.trees.results import Decoded, Hypothesis
from tt_keras.trees.status import Status

NAMES = 'free fclose NULL snprintf strncpy puts "%s"'
VOCABULARY = Vocabulary(NAMES.split(), [])
HEAD = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
_CHOICE = re.compile(r"«(.*?)→(.*?)»", re.DOTALL)


def versions(body, top=""):
    """Returns a file with the first, and with the second, side of each «old→new»."""
    text = f"{HEAD}{top}\nvoid f(char *p, int n, struct s *s)\n{{\n    {body}\n}}\n"
    return _CHOICE.sub(r"\1", text), _CHOICE.sub(r"\2", text)


def function(text, filename="a.c"):
    return document.read(text, VOCABULARY, filename).units[-1]


def proposing(old, new, confidence, evidence=True, filename="a.c"):
    before = function(old, filename)
    answer = str(before._slots.abstract_target(function(new, filename).raw))

    def search(trees, min_confidence, min_listed):
        is_listed = confidence >= min(min_confidence, min_listed)
        edit = [Hypothesis(answer, 0.0, confidence)] * is_listed
        return [
            Decoded(Status.OK, edit * (tree == str(before.tree)) + [Hypothesis(tree, 0.0, 0.0)])
            for tree in trees
        ]

    decoding = {"min_confidence": 0.8, "evidence": evidence}
    config = Config().updated({"data": {"front_end": "c"}, "decoding": decoding})
    return Corrector(TreeDecoder(config, VOCABULARY, lambda: search))


def tokens(text):
    return re.findall(r"\w+|\S", text)


def is_made(body, confidence, top="", project=None):
    old, new = versions(body, top)
    (result,) = proposing(old, new, confidence).correct_all(
        [old], ["a.c"], project=project, suggestions=True
    )
    assert tokens(result.text) in (tokens(old), tokens(new))
    return bool(result.edits)


SWITCH = "switch (*p) { case 1: %s «→break;» case 2: %s break; case 3: n = 3; break; }"
SURE = [
    "if (n «=→==» 3) puts(p);",
    "if (*p «=→==» 'x') puts(p);",
    'printf(«→"%s", »p);',
    'fprintf(stderr, «→"%s", »s->name);',
    "int a[8]; for (int i = 0; i «<=→<» 8; i++) a[i] = 0;",
    "int a[8]; for (int i = 0; i «<=→<» sizeof(a) / sizeof(a[0]); i++) a[i] = 0;",
    "s->a = calloc(n, sizeof(int)); for (int i = 0; i «<=→<» n; i++) s->a[i] = 0;",
    "char a[8]; a[sizeof(a)«→ - 1»] = 0;",
    "memset(s, 0, sizeof(«→*»s)); s->n = 1;",
    "s = malloc(sizeof(struct s« *→»)); s->n = 1; keep(s);",
    "s->a = malloc(strlen(p)«→ + 1»); strcpy(s->a, p);",
    "long *a = malloc(n«→ * sizeof(*a)»); for (int i = 0; i < n; i++) a[i] = 0; s->a = a;",
    SWITCH % ("n = 1;", "n = 2;"),
    "int sum«→ = 0»; while (*p) sum += *p++; s->sum = sum;",
    "free(p); «free(p);→»",
    "«free(p); puts(p);→puts(p); free(p);»",
]
LIKELY = [
    "if (n «=→==» s->n) puts(p);",
    "for (int i = 0; i «<=→<» s->count; i++) p[i] = 0;",
    'char a[8]; «sprintf(a, →snprintf(a, sizeof(a), »"%s!", p);',
    SWITCH % ("puts(p);", "keep(s);"),
    "FILE *in = fopen(p, p); if (!in) return; parse(in); «→fclose(in);»",
]
GROUNDLESS = [
    "step_t *step; if (n) step = first; step(); s->n = «1→2»;",
    'const char *home; if (home «=→==» getenv("HOME")) puts(home);',
    "if (n «=→==» work(p)) report(n);",
    "if (p «=→==» s->name) puts(p);",
    "if ((n «=→==» 3)) puts(p);",
    "n = strlen(p); s->a = malloc(n + 1); for (int i = 0; i «<=→<» n; i++) s->a[i] = p[i];",
    "for (int i = 0; i «<=→<» strlen(p); i++) s->a[i] = p[i];",
    "int a[9]; for (int i = 0; i «<=→<» 8; i++) a[i] = 0;",
    "for (int i = 0; i «<=→<» s->last; i++) p[i] = 0;",
    "for (int i = 1; i «<=→<» n; i++) p[i] = 0;",
    "s->a = malloc(n«→ + 1»);",
    SWITCH % ("n *= 1024;", "n *= 1024;"),
    SWITCH % ("n = 1;", "s->n = n;"),
    SWITCH % ("n = 1; /* drop through */", "n = 2;"),
    SWITCH % ("n = 1; __attribute__((fallthrough));", "n = 2;"),
    SWITCH % ("n = 1; GO_ON;", "n = 2;"),
    SWITCH % ("usage();", "n = 2;"),
    "switch (n) { case 1: { s->n = 1; «→break;» } /* FALLTHROUGH */ case 2: s->n = 2; break; }",
    "switch (n) { case 3: puts(p); «→break;» case 2: puts(p); case 1: puts(p); break; }",
    'printf(«→"%s", »BANNER);',
    'printf(«→"%s", »usage_text);',
    'const char *text = "100%"; printf(«→"%s", »text);',
    'printf(«→"%s", »_("done"));',
    'printf(«→"%s", »n ? "a" : "b");',
    'vprintf(«p→"%s"», s->list);',
    'char a[16]; «sprintf(a, →snprintf(a, sizeof(a), »"%d", n);',
    'char a[8]; if (strlen(p) > 6) return; «sprintf(a, →snprintf(a, sizeof(a), »"%s", p);',
    "memcpy(p, &s, sizeof(«→*»s));",
    "int count«→ = 0»; read_into(&count); s->n = count;",
    "free(s->a); «free(s->b);→»",
    "if (n) { free(p); return; } «free(p);→»",
    "s->a = malloc(n); «→free(p);»",
    "n «+→-»= 1;",
    "if (n «=→==» 3) «puts(p)→n++»;",
]


@pytest.mark.parametrize("body", SURE)
def test_an_edit_with_sure_evidence_is_made_below_the_threshold(body):
    assert is_made(body, 0.2)


@pytest.mark.parametrize("body", LIKELY)
def test_an_edit_with_some_evidence_needs_the_threshold(body):
    assert is_made(body, 0.9)
    assert not is_made(body, 0.7)


@pytest.mark.parametrize("body", GROUNDLESS)
def test_an_edit_without_evidence_is_not_made_however_confident(body):
    assert not is_made(body, 0.99)


@pytest.mark.parametrize(
    ("macro", "body"),
    [
        ('banner "100% offline"', 'printf(«→"%s", »banner());'),
        ("fail(x) do { puts(x); return; } while (0)", SWITCH % ("fail(p);", "keep(s);")),
        ("out(x) done(x)\n#define done(x) return", "if (n) { free(p); out(1); } «free(p);→»"),
        ("EACH for (k = 0; k < 3; k++)", "int k«→ = 0»; EACH { s->n += k; }"),
    ],
)
def test_macros_count_from_the_file_and_from_its_project(macro, body):
    assert not is_made(body, 0.99, top=f"#define {macro}")
    assert not is_made(body, 0.99, project=Project.of({"a.h": f"#define {macro}\n"}))


def test_a_size_from_a_header_is_evidence():
    body = "int a[SLOTS]; for (int i = 0; i «<=→<» 8; i++) a[i] = 0;"
    assert is_made(body, 0.9, project=Project.of({"a.h": "#define SLOTS (2 * 4)\n"}))
    assert not is_made(body, 0.9, project=Project.of({"a.h": "#define SLOTS 9\n"}))


def test_a_large_project_is_not_read_for_a_file_that_shows_no_flaw():
    class Large(Project):
        sources = property(lambda _: pytest.fail("the project was read"))

    project = Large()
    assert not is_made("p = strdup(p); puts(p); free(p); n«++→--»;", 0.0, project=project)


def test_a_groundless_edit_stays_for_other_models_and_for_verifying():
    old, new = versions("n «+→-»= 1;")
    assert proposing(old, new, 0.9, evidence=False).correct(old).text == new
    (result,) = proposing(old, new, 0.9).correct_all([old], listing="all")
    assert not result.edits
    assert [finding.repair.confidence for finding in result.doubtful] == [0.9]


def by_rule(old, filename="a.c", min_confidence=None):
    return proposing(old, old, 0.0, filename=filename).correct(old, filename, min_confidence)


COPY = "char *c = strdup(p); if (c == NULL) return; "


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (COPY + "puts(c); «→free(c);»", "memory-leak"),
        (COPY + "if (n) { «→free(c);» return; } puts(c); «→free(c);»", "memory-leak"),
        ("FILE *o = fopen(p, p); if (!o) return; fputs(p, o); «→fclose(o);»", "resource-leak"),
        (COPY + "if (n) { s->n = 1; «free(c);→» } free(c);", "extra-free"),
        (COPY + "«free(c); puts(c);→puts(c); free(c);»", "use-after-free"),
    ],
)
def test_a_rule_repairs_a_sure_fault_of_the_standard_librarys_resources(body, rule):
    old, new = versions(body)
    result = by_rule(old)
    assert tokens(result.text) == tokens(new)
    (finding,) = result.findings
    assert (finding.repair.rule.id, finding.repair.confidence) == (rule, 0.85)
    assert "A rule wrote this, because a path" in finding.repair.message
    assert not by_rule(old, min_confidence=0.9).edits
    assert not by_rule(old, "a.cpp").edits


@pytest.mark.parametrize(
    "body",
    [
        COPY + "keep(c);",
        COPY + "s->name = c;",
        COPY + "puts(c); exit(0);",
        COPY + "puts(c); FINISH;",
        COPY + "\n#if A\nkeep(c);\n#elif B\nfree(c);\n#endif\n",
        "char *c = find(p); if (c) return; s->a = c = strdup(p);",
        "__attribute__((cleanup(drop))) char *c = strdup(p); puts(c);",
        "AUTO_FREE char *c = strdup(p); puts(c);",
        "FILE *o = tmpfile(); s->fd = fileno(o);",
        "FILE *o = tmpfile(); if (!check(o != NULL)) return; fclose(o);",
        COPY + "debug_return_str(c);",
        COPY + "if (n) { free(c); debug_return; } free(c);",
        "struct s *c = malloc(8); if (c) s->name = c->text;",
        "char *c = malloc(8); s->bits = (long)c | 1;",
        "LEAVE_IF(n, free(p)); puts(p);",
        "if (is_done(s)) free(p); if (!is_done(s)) puts(p);",
        "s->ops.free(p, n); s->n = n;",
    ],
)
def test_no_rule_writes_where_a_fault_is_not_sure(body):
    assert not by_rule(versions(body)[0]).edits


def test_the_benchmark_sets_the_demand_for_evidence_beside_its_absence(tmp_path):
    old, new = versions(COPY + "puts(c); free(c); n «+→-»= 1;")
    (tmp_path / "a.c").write_text(old)
    lines = list(unwarned.table(tmp_path, proposing(old, new, 0.9), 5))
    assert "| Functions edited | 1 | 0 (0.00%) | 1 (100.00%) |" in lines
    assert "| double free | 1 | 100.0% | 0.0% |" in lines


@pytest.mark.parametrize(("kind", "is_edited"), [("string", False), ("int", True)])
def test_in_cpp_only_a_known_number_or_pointer_gets_a_first_value(kind, is_edited):
    old, new = versions(f"{kind} all«→ = 0»; while (n--) all += *p; use(all);")
    result = proposing(old, new, 0.99, filename="a.cc").correct(old, "a.cc", suggestions=True)
    assert bool(result.edits) == is_edited
