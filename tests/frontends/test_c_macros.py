import pytest

from tt_keras import Tree, Vocabulary
from tt_keras.frontends.base import Rejected, apply_edits
from tt_keras.frontends.c import document
from tt_keras.frontends.c.slots import Slots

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
