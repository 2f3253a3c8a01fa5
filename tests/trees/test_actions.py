import pytest
from helpers import chain, derive_actions, tree, trees
from hypothesis import given

from tt_keras.trees import Action, Kind, apply_actions
from tt_keras.trees.actions import END, edit_steps, spell_steps


@given(trees(), trees())
def test_derived_actions_rebuild_the_target(source, target):
    assert apply_actions(source, derive_actions(source, target)) == target


@given(trees())
def test_no_change_is_one_action(source):
    assert derive_actions(source, source) == [Action(Kind.COPY, node=0)]


def test_the_papers_steps_end_every_sibling_set():
    steps = spell_steps(tree("(S (NP dog) barks)"))
    assert [step.action.label or "END" for step in steps] == "S NP dog END barks END".split()
    assert [step.parent for step in steps] == [-1, 0, 1, 1, 0, 0]
    assert [step.sibling for step in steps] == [-1, -1, -1, 2, 1, 4]


def test_a_new_parent_inherits_the_cursor():
    steps = edit_steps(tree("(B (s a) (s b) (s c))"), tree("(B (s a) (if x (s b)) (s c))"))
    assert [step.action for step in steps] == [
        Action(Kind.OPEN, node=0),
        Action(Kind.COPY, node=1),
        Action(Kind.PARENT, "if"),
        Action(Kind.LEAF, "x"),
        Action(Kind.COPY, node=3),
        END,
        Action(Kind.COPY, node=5),
        END,
    ]
    assert [step.cursor for step in steps] == [0, 1, 3, 3, 3, 5, 5, -1]


def test_deep_trees_need_no_recursion():
    source, target = chain(2000), chain(2000, "y")
    assert apply_actions(source, derive_actions(source, target)) == target


@pytest.mark.parametrize(
    "actions", [[], [END], [Action(Kind.PARENT, "S")], [Action(Kind.LEAF, "a")] * 2]
)
def test_actions_that_make_no_single_tree_are_refused(actions):
    with pytest.raises(ValueError, match="tree"):
        apply_actions(tree("a"), actions)
