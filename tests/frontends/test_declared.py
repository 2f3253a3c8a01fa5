import ast
import textwrap

import pytest
from helpers import scripted
from hypothesis import given
from hypothesis import strategies as st

from tt_keras import Corrector, InputError, Vocabulary, load_config
from tt_keras.frontends import registry
from tt_keras.frontends.base import Rejected
from tt_keras.text.edits import apply_edits

PYTHON = load_config("python").data
NO_NAMES = Vocabulary([], [])


def repaired(old, new, data=PYTHON):
    """Gives `old`'s first function the tree of `new`'s."""
    front_end = registry.lookup(data)
    known = Vocabulary(["len", "None"], [])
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
