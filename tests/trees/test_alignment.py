import pytest
from helpers import chain, tree

from tt_keras import Tree
from tt_keras.trees.actions import spell_steps
from tt_keras.trees.alignment import align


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
