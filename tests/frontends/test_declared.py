import ast
import textwrap

import pytest
from helpers import scripted
from hypothesis import given
from hypothesis import strategies as st

from tt_keras import Corrector, InputError, Tree, Vocabulary, load_config
from tt_keras.frontends import registry
from tt_keras.frontends.base import Rejected
from tt_keras.text.edits import apply_edits

PYTHON, SQL = load_config("python").data, load_config("sql").data
JAVA = load_config("java").data
NO_NAMES = Vocabulary([], [])
KNOWN = Vocabulary("len None GROUP BY IN DISTINCT".split(), [])


def repaired(old, new, data=PYTHON, known=KNOWN):
    """Gives `old`'s first function the tree of `new`'s."""
    front_end = registry.lookup(data)
    before, after = (front_end.read(text, known).units[0] for text in (old, new))
    target = front_end.slots(before.raw, known.has_leaf).abstract_target(after.raw)
    return apply_edits(old, before.patch(target).edits)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return x  # é", "return x + 1  # é"),
        ("a = 1  # one", "a = 1  # one\nreturn a"),
        ("a = 1\n# Why.\nreturn a", "a = 1\nif x is None:\n\treturn len(a)\n# Why.\nreturn a"),
        ("a = 1\nb = 2", "a = 1"),
        ("g(x,\n  1)\nreturn x", "if x:\n\tg(x,\n\t  1)\nreturn x"),
        ("if x:\n\ta = 1\nb = 2", "if x:\n\ta = 1\n\tb = 2"),
        ("if x:\n\ta = 1\n\tb = 2", "if x:\n\ta = 1\nb = 2"),
        ("if x:\n\ta = 1", "if x:\n\ta = 1\nelse:\n\ta = 2"),
        ("g(a=1)\ng(x)", "g(a=1)\ng(x, a=x[0])"),
    ],
)
def test_a_repair_of_python_reads_as_a_person_wrote_it(old, new, line_end):
    def file(body):
        text = "class A:\n\tdef f(x):\n" + textwrap.indent(body, "\t\t") + "\n\n\ty = 0\n"
        return text.replace("\n", line_end)

    assert repaired(file(old), file(new)) == file(new)


def blocks():
    simple = st.sampled_from(["a = 1", "return a", "pass", "g(a, 'é')  # c", "a += -b[1:]"])

    def compound(inner):
        block = st.lists(inner, min_size=1, max_size=3).map(
            lambda lines: textwrap.indent("\n".join(lines), "  ")
        )
        forms = st.sampled_from(["if a:\n{}", "while b:\n{}", "if b:\n{}\nelse:\n{}"])
        return st.builds(str.format, forms, block, block)

    return st.lists(st.recursive(simple, compound, max_leaves=5), min_size=1, max_size=3)


@given(blocks(), blocks(), st.sampled_from(["", "\n", "\n\nz = 1\n"]))
def test_python_itself_reads_any_repair_as_intended(old, new, ending):
    old, new = (
        "def f(a, b, g, c='é'):\n" + textwrap.indent("\n".join(x), "  ") for x in (old, new)
    )
    if old != new:
        found = repaired(old + ending, new + ending)
        assert ast.dump(ast.parse(found)) == ast.dump(ast.parse(new + ending))


def test_a_language_with_braces_needs_only_its_declaration():
    settings = "grammar=c suffixes=c token_types=string_literal block_types=compound_statement"
    data = load_config("python", [*settings.split(), "clause_types="]).data
    old = "void f(int x) {\n  x++;\n}\n"
    new = "void f(int x) {\n  if (x) {\n    x++;\n  }\n  return;\n}\n"
    assert repaired(old, new, data) == new


@pytest.mark.parametrize(
    ("new", "reason"), [("def f(y):\n  y", "signature"), ("def f(x):\n  made_up", "neither")]
)
def test_unsound_repairs_are_rejected(new, reason):
    with pytest.raises(Rejected, match=reason):
        repaired("def f(x):\n  x", new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("void f ( ) { g ( ) ; }", "void f ( ) { if ( g ( ) ) { return ; } g ( f ( ) , 1 ) ; }"),
        ("void f ( ) { g ( ) ; f ( ) ; }", "void f ( ) { }"),
        ("void f ( int g ) { }", "public void g ( final int g ) { g ( ) ; }"),
        ("public static void f ( ) { }", "int f ( ) { }"),
        ("a.B f ( ) { g ( ) ; }", "a.B f ( a.B g ) { g . f ( ) ; assert g ; }"),
        ("void f() { g(); }", "void f() { g(); if (g()) { f(); } }"),
        ("private void f() {\n  g();\n}", "void f(int g) {\n  g();\n  f(g);\n}"),
        ("@Override\npublic void f() {\n  g();\n}", "public void f() {\n  g();\n}"),
    ],
)
def test_java_may_change_anywhere_and_a_method_on_one_line_stays_on_it(old, new):
    rest = "\nint h ( ) { return 1 ; }\n" if " ( " in old else "\n"
    assert repaired(old + rest, new + rest, JAVA) == new + rest


def test_python_on_one_line_gets_the_line_breaks_that_it_needs():
    new = "def f(x):\n    if x:\n        return x\n"
    assert repaired("def f(x): return x\n", new) == new


def test_a_line_break_that_loses_its_brackets_is_rejected():
    with pytest.raises(Rejected, match="syntax error"):
        repaired("def f(a, b):\n  return (a and\n    b)\n", "def f(a, b):\n  return a and b\n")


def test_a_corrector_repairs_python_and_names_what_it_skips():
    corrector = Corrector(scripted(("<=", "<", 0.9), config="python"))
    text = "def f(a):\n    return a <= 1\n\ndef g(a):\n    return a +* 1 1\n"
    result = corrector.correct(text)
    assert (result.text, corrector.suffixes) == (text.replace("<=", "<"), {".py"})
    assert [note.message for note in result.notes] == ["skipped g: cannot parse line 5"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("grammar=absent_one", "needs the package tree-sitter-absent-one"),
        ("grammar=python.binding", "must be a name"),
        ("unit_types=function", "no node type 'function'"),
        ("suffixes=", "needs data.suffixes"),
    ],
)
def test_a_wrong_declaration_is_explained(setting, message):
    with pytest.raises(InputError, match=message):
        registry.lookup(load_config("python", [setting]).data)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SELECT city, count(*) FROM t;", "SELECT city, count(*) FROM t GROUP BY city;"),
        ("SELECT a FROM t WHERE b = 1 ;", "SELECT a FROM t WHERE b IN (1, a) ;"),
        ("SELECT a,b FROM t ORDER BY a;", "SELECT a,b FROM t ORDER BY a,b;"),
        ("SELECT a FROM t; -- Why.\n", "SELECT DISTINCT a FROM t; -- Why.\n"),
    ],
)
def test_a_repair_of_sql_has_the_files_own_spacing(old, new):
    assert repaired(old, new, SQL) == new


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("g(x)", "g(x, key=1)"),
        ("g(key = 2)\ng(x)", "g(key = 2)\ng(x, key = 1)"),
        (
            "# Close.\n# Now.\nx.close()  # Last.\n# Read.\ng(x, key, 1)  # First.",
            "# Read.\ng(x, key, 1)  # First.\n# Close.\n# Now.\nx.close()  # Last.",
        ),
        (
            "g(x, key, 1)  # Read.\n# Open.\nx.open()  # First.\nreturn x",
            "# Open.\nx.open()  # First.\ng(x, key, 1)  # Read.\nreturn x",
        ),
        (
            "# Say.\ng()  # So.\nif x:\n\tx.run(key, 1)\nreturn x",
            "if x:\n\tx.run(key, 1)\n\t# Say.\n\tg()  # So.\nreturn x",
        ),
    ],
)
def test_python_is_spaced_as_usual_and_comments_move_with_their_statement(old, new, line_end):
    old, new = (
        f"def f(x, g, key):\n{textwrap.indent(x, chr(9))}\n".replace("\n", line_end)
        for x in (old, new)
    )
    assert repaired(old, new) == new


@pytest.mark.parametrize(
    ("data", "old", "new"),
    [
        (
            SQL,
            "SELECT a FROM t GROUP city;\nSELECT 1;",
            "SELECT a FROM t GROUP BY city;\nSELECT 1;",
        ),
        (SQL, "SELECT 1;\nSELEC a FROM t;\nSELECT 2;", "SELECT 1;\nSELECT a FROM t;\nSELECT 2;"),
        (SQL, "SELECT a FORM t WHERE x = 'é';", "SELECT a FROM t WHERE x = 'é';"),
        (
            SQL,
            "SELECT a\r\nFROM t -- Why.\r\nWHERE (a = 1;",
            "SELECT a\r\nFROM t -- Why.\r\nWHERE (a = 1);",
        ),
        (SQL, "SELECT a,, b FROM t;", "SELECT a, b FROM t;"),
        (JAVA, "void f ( ) { g ( f class ) ; }", "void f ( ) { g ( f . class ) ; }"),
        (PYTHON, "def f(a)\n    return a\n\nx = 1\n", "def f(a):\n    return a\n\nx = 1\n"),
        (PYTHON, "def f(a:\n    return 1\n", "def f(a):\n    return 1\n"),
        (
            PYTHON,
            "def f(a):\n    if a  # So.\n        a()\n",
            "def f(a):\n    if a:  # So.\n        a()\n",
        ),
    ],
)
def test_what_a_syntax_error_is_trained_to_become_repairs_it(data, old, new):
    front_end, known = registry.lookup(data), Vocabulary(["BY", "SELECT", "FROM"], ["<broken>"])
    ((before, after),) = front_end.syntax_fixes(old, new)
    (unit,) = (unit for unit in front_end.read(old, known).units if unit.raw == before)
    target = front_end.slots(before, known.has_leaf).abstract_target(after)
    assert apply_edits(old, unit.patch(target).edits) == new
    with pytest.raises(Rejected, match="leaves a syntax error"):
        unit.patch(Tree(unit.tree.label, [*unit.tree.children, ")", ")"]))


@given(st.lists(st.sampled_from("SELECT a , FROM ( ) ; 'é $ --c\n".split(" ")), max_size=9))
def test_no_text_is_lost_in_a_broken_tree(words):
    text = " ".join(words)
    for unit in registry.lookup(SQL).read(text, Vocabulary([], ["<broken>"])).units:
        assert "".join(unit.raw.leaves()).replace("--c", "").replace("\n", "").replace(" ", "") in (
            "".join(words).replace("--c\n", "")
        )
