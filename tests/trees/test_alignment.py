import pytest
from helpers import chain, tree

from tt_keras import Tree
from tt_keras.trees.actions import spell_steps
from tt_keras.trees.alignment import align, edit_distance


@pytest.mark.parametrize(
    ("source", "target", "distance"),
    [
        ("(S a b)", "(S a b)", 0),
        ("(S a b)", "(S a c)", 1),
        ("(S a b)", "(S (NP a b))", 1),
        ("(S (NP a) (VP b))", "(S b)", 3),
        (r"(S { })", r"(S {} \))", 2),
        (r"(S a\sb \()", r"(S a b \()", 2),
    ],
)
def test_edit_distances_equal_those_worked_out_on_paper(source, target, distance):
    assert edit_distance(tree(source), tree(target)) == distance


@pytest.mark.parametrize(
    ("target", "marks"),
    [
        ("(S (NP My dog) barks)", "......."),
        ("(S (NP My cat) barks)", "...x..."),
        ("(S (NP My big dog) barks)", "...x...."),
        ("(S (NP dog) barks)", "..x..."),
        ("(S (NP My) barks)", "...x.."),
    ],
)
def test_marks_the_steps_that_are_edits(target, marks):
    alignment = align(tree("(S (NP My dog) barks)"), tree(target))
    found = alignment.marks(tree(target), spell_steps(tree(target)))
    assert "".join(".x"[mark] for mark in found) == marks
    assert alignment.exact


def test_huge_and_deep_trees_fall_back_and_say_so():
    wide = [Tree("S", [f"{prefix}{i}" for i in range(5000)]) for prefix in "ab"]
    assert len(align(*wide).nodes) == 5000
    assert not align(*wide).exact
    deep = align(chain(2000), chain(2000, "y"))
    assert (deep.exact, deep.nodes) == (False, {2000})
