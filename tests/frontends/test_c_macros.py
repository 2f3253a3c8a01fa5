import pytest

from tt_keras import Tree, Vocabulary
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import document
from tt_keras.frontends.c.slots import Slots
from tt_keras.text.edits import apply_edits

NAMES = Vocabulary([], [])


def only(text):
    found = document.read(text, NAMES, "a.c")
    assert found.notes == []
    (unit,) = found.units
    return unit


@pytest.mark.parametrize(
    "header",
    [
        "API uLong f(int n)",
        "uLong ZEXPORT f(int n)",
        "local uLong\nf(int n)",
        "#if A\n#endif\n/* é */ API uLong CALL f(int n)",
        "uLong f(__unused int n)",
        "static uLong PRINTF_LIKE(1, 2) f(int n)",
        "static ALIGNED(16) char pool[64];\nuLong f(int n UNUSED) REQUIRES(lock) NO_THROW",
        "GENERATE(tree, struct node, <)\n\nlocal uLong ZEXPORT f(z_const int UNUSED(n))",
        "#ifdef A\nuLong f(int n)\n#else\nuLong f(long n)\n#endif\n",
        "uLong f(int n\n#if 0\n, int m\n#endif\n)",
    ],
)
def test_a_macro_in_a_signature_is_passed_over_and_kept(header):
    body = " { return n <= 1; }\n"
    unit = only(header + body)
    assert unit.raw.children[2:] == only("uLong f(int n)" + body).raw.children[2:]
    edits = unit.patch(Tree.from_brackets(str(unit.tree).replace("<=", "<"))).edits
    assert apply_edits(header + body, edits) == header + body.replace("<=", "<")


LOOP = """\
void f(int n)
{
\tFOREACH(x, n) /* all */ {
\t\tg(x);
\t}
\tlist_for_each(y, &n)
\t\tg(y);
}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [("g(x);\n", "g(x);\n\t\tbreak;\n"), ("\tlist_", "\tn++;\n\tlist_"), ("g(y)", "g(y + 1)")],
)
def test_a_macro_that_loops_is_one_statement(old, new):
    unit, fixed = only(LOOP), LOOP.replace(old, new)
    assert [statement.label for statement in unit.raw.children[-1].children] == ["macro_loop"] * 2
    target = Slots(unit.raw, NAMES.has_leaf).abstract_target(only(fixed).raw)
    assert apply_edits(LOOP, unit.patch(target).edits) == fixed


def test_a_lost_semicolon_is_still_an_error():
    assert document.read("void f() { g(1)\n g(2); }", NAMES).units == []
    unit = only("void f() { G(1); g(2); }")
    first, second = unit.tree.children[-1].children
    for statements in [
        [first.children[0], second],
        [Tree("macro_loop", [*first.children, second])],
    ]:
        with pytest.raises(Rejected):
            unit.patch(Tree("function", [*unit.tree.children[:-1], Tree("block", statements)]))


@pytest.mark.parametrize("header", ["BOOL WINAPI f(void)", "static API BOOL CALL f(int n UNUSED)"])
def test_the_type_stays_and_the_calling_convention_goes(header):
    assert only(header + " { }").raw.children[1] == Tree("BOOL")


def function(statements):
    return f"int f(int n)\n{{\n\t/* é */\n\t{statements}\n\treturn n;\n}}\n"


def rewritten(old, new):
    return apply_edits(old, only(old).rewrite(only(new).raw).edits)


SPLIT_CHAIN = "#ifdef A\n\tif (n) {\n\t\tg(1);\n\t} else\n#endif\n\t\tg(2);"
SPLIT_TEST = "#ifdef A\n\tif (n) {\n#else\n\tif (m) { /* why */\n#endif\n\t\tg(1);\n\t}"
# The statements, plain C with the same tree but for one leaf's label, and the hidden words.
SHAPES = [
    ("p = va_arg(ap, const char *);", "p = va_arg(ap, X);", "const char *", ""),
    ("p = container_of(p, struct x, m);", "p = container_of(p, X, m);", "struct x", ""),
    ("g(offsetof(struct x, a.b));", None, "", ""),
    ("timercmp(a, b, >=);", "timercmp(a, b, X);", ">=", ""),
    ("CHECK(n, free(p); n = 1, out);", "CHECK(n, X, out);", "free(p); n = 1", "free(p); n = 1"),
    ("CHECK(n, return 1);", "CHECK(n, X);", "return 1", "return 1"),
    ("NEXT(a, , b, );", "NEXT(a, b);", "", ", ,"),
    ("HEAD(, item) items;", "X items;", "HEAD(, item)", ""),
    ("g(BAD_CAST p->name);", "g(p->name);", "", "BAD_CAST"),
    ("g(DIR NAME);", "g(X);", "DIR NAME", ""),
    ('g("a" STR(n) "b");', "g(X);", '"a" STR(n) "b"', '"a" STR(n) "b"'),
    ("size_t m UNUSED = 0;", "size_t m = 0;", "", "UNUSED"),
    ("static ALIGNED(8) char a[4] KEPT;", "static char a[4];", "", "ALIGNED(8) KEPT"),
    ("static DWORD (WINAPI *p)(int);", "static DWORD (*p)(int);", "", "WINAPI"),
    ("p = (z_const Byte FAR *)q;", "p = (Byte *)q;", "", "z_const FAR"),
    ("switch (n) { case 1 ... 3: g(); }", "switch (n) { case X: g(); }", "1 ... 3", ""),
    ("int a[] = {\n#if A\n1,\n#endif\n2 };", "int a[] = {1, 2};", "", "#if A #endif"),
    ("g(n\n#if 0\n+ 1\n#else\n+ 2\n#endif\n);", "g(n + 2);", "", "#if 0 + 1 #else #endif"),
    ("\n" + SPLIT_CHAIN, "if (n) { g(1); } else g(2);", "", "#ifdef A #endif"),
    ("\n" + SPLIT_TEST, "if (n) { g(1); }", "", "#ifdef A #else if (m) { #endif"),
    ("ENTER\n\tPUSH(a) PUSH(b)\n\tif (n)\n\t\tFAIL(n)\n\tLEAVE", None, "", ""),
    ("if (n) {\n\t\tgoto out;\nout:\n\t}", None, "", ""),
    ("\n#if A\n\tgoto out;\nout:\n#endif", None, "", ""),
]


@pytest.mark.parametrize(("statements", "plain", "leaf", "hidden"), SHAPES)
def test_an_awkward_macro_reads_like_plain_code_and_survives_a_repair(
    statements, plain, leaf, hidden
):
    text = function(statements)
    unit = only(text)
    if plain:
        expected = only(function(plain)).raw
        assert unit.raw == expected.transform(lambda n: Tree(leaf) if n.label == "X" else n)
    assert unit.hidden.split() == hidden.split()
    assert unit.shown(unit.tree) == Slots(unit.raw, NAMES.has_leaf).restore(unit.tree, ())
    fixed = text.replace("\treturn n;", "\tn++;\n\treturn n;")
    assert rewritten(text, fixed) == fixed


def test_a_loop_of_any_name_keeps_its_body_even_under_an_if():
    text = function("if (n)\n\t\twalk(p, struct x *)\n\t\t\tg(p);\n\tEVERY {\n\t}")
    branch, second, _ = only(text).raw.children[-1].children
    assert (branch.children[1].label, second.label) == ("macro_loop", "macro_loop")
    assert branch.children[1].leaves() == ["walk", "p", "struct x *", "g", "p"]


@pytest.mark.parametrize(
    ("statements", "old", "new"),
    [
        ("size_t m UNUSED;", "UNUSED", "UNUSED = 0"),
        ("g(1);\n\tUNUSED ALIGNED(4) int m;", "g(1);", "g(1);\n\tg(2);"),
        ("\n" + SPLIT_TEST, "\t\tg(1);", "\t\tn++;\n\t\tg(1);"),
        ("\n" + SPLIT_CHAIN, "g(2);", "g(2);\n\tg(1);"),
    ],
)
def test_new_code_goes_around_hidden_text(statements, old, new):
    text = function(statements)
    assert rewritten(text, text.replace(old, new)) == text.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n" + SPLIT_TEST, "g(1);"),
        ("\n" + SPLIT_CHAIN, "if (n) { g(1); } else { g(2); g(3); }"),
        ("\n" + SPLIT_CHAIN, "if (n) { g(1); } g(2);"),
        ("g(BAD_CAST p);", "g(1, n);"),
        ("CHECK(n, return 1);", ""),
        ("G(a, <);\n\tHALT(1);", "G(a, <);\n\tHALT(1)"),
    ],
)
def test_a_repair_that_would_harm_hidden_text_is_rejected(old, new):
    with pytest.raises(Rejected):
        rewritten(function(old), function(new))
