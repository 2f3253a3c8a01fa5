import pickle

import pytest
from helpers import ODD_LABELS, chain, tree, trees
from hypothesis import given
from hypothesis import strategies as st

from tt_keras import InputError, Tree
from tt_keras.trees import FlatTree


def test_reads_parents_leaves_and_childless_parents():
    expected = Tree("S", [Tree("NP", ["My", "dog"]), Tree("VP", []), "."])
    assert tree(" (S(NP My\tdog)\n(VP) . )") == expected
    assert (expected.size, expected.depth) == (6, 3)
    assert tree("x") != tree("(x)")


def test_escapes():
    assert tree(r"(\( a\sb \e \\n 1\/2)") == Tree("(", ["a b", "", "\\n", r"1\/2"])
    assert str(Tree("(", ["a b", "", "\\n", r"1\/2"])) == r"(\( a\sb \e \\n 1\/2)"


def test_a_treebank_root_has_the_empty_label():
    assert tree("( (S x))") == Tree("", [Tree("S", ["x"])])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a (b c)", "column 1: '\\(' is never closed"),
        ("(a b))", "column 6: '\\)' closes nothing"),
        ("(a) b", "column 5: text after"),
        ("(a ())", "column 5: '\\(\\)' has no label"),
        (" ", "found nothing"),
    ],
)
def test_a_malformed_tree_names_the_column(text, message):
    with pytest.raises(InputError, match=message):
        tree(text)


@given(trees(ODD_LABELS))
def test_any_tree_survives_printing(original):
    assert tree(original.to_brackets()) == original
    assert not set(original.to_brackets()) & set("\t\n\r")


@given(st.text("ab() \\", max_size=12))
def test_any_text_is_a_tree_or_an_input_error(text):
    try:
        parsed = tree(text)
    except InputError as error:
        assert str(error).startswith("column ")
    else:
        assert tree(str(parsed)) == parsed


def test_nothing_recurses_on_depth():
    deep = chain(20_000)
    assert pickle.loads(pickle.dumps(deep)) == tree(str(deep)) == deep
    assert deep.transform(lambda node: Tree("y") if node.is_leaf else node) == chain(20_000, "y")


def test_flat_tree_lists_relatives():
    flat = FlatTree(tree("(S (NP My dog) (VP barks))"))
    assert flat.parents == [-1, 0, 1, 1, 0, 4]
    assert flat.siblings == [-1, -1, -1, 2, 1, -1]
