"""The decoder's steps: a target tree as a depth-first sequence of actions."""

import enum
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tt_keras.trees.flat import NO_NODE, FlatTree
from tt_keras.trees.matching import match_nodes
from tt_keras.trees.tree import Tree


class Kind(enum.Enum):
    """What an action does. The paper's decoder has the first three."""

    LEAF = "generate a leaf"
    PARENT = "generate a parent, and start its children"
    END = "end the open sibling set"
    COPY = "copy a whole source subtree"
    OPEN = "keep a source parent, and start its children"


class Action(NamedTuple):
    """One step. `label` belongs to LEAF and PARENT, and the source `node` to COPY and OPEN."""

    kind: Kind
    label: str = ""
    node: int = NO_NODE


class Step(NamedTuple):
    """An action and what the decoder knows before taking it.

    Attributes:
        action: The action.
        parent: The step that started this sibling set.
        sibling: The step that made the left sibling.
        cursor: The next unused source child.
    """

    action: Action
    parent: int
    sibling: int
    cursor: int


END = Action(Kind.END)


def spell_steps(target: Tree) -> list[Step]:
    """Returns the paper's steps: every node is generated."""
    flat = FlatTree(target)
    return _steps(flat, flat, {})


def edit_steps(source: Tree, target: Tree) -> list[Step]:
    """Returns steps that copy from the source wherever they can."""
    flat_source, flat_target = FlatTree(source), FlatTree(target)
    return _steps(flat_source, flat_target, match_nodes(flat_source, flat_target))


def _steps(source: FlatTree, target: FlatTree, origins: Mapping[int, int]) -> list[Step]:
    steps: list[Step] = []
    # For each open set: its parent's step, the end of its target nodes, and the cursor to go back
    # to. A generated parent has none: it works on the outer cursor.
    open_sets: list[tuple[int, int, int | None]] = []
    index, sibling, cursor = 0, NO_NODE, 0
    while open_sets or not steps:
        parent = open_sets[-1][0] if open_sets else NO_NODE
        if open_sets and index == open_sets[-1][1]:
            steps.append(Step(END, parent, sibling, cursor))
            sibling, _, outer_cursor = open_sets.pop()
            cursor = cursor if outer_cursor is None else outer_cursor
            continue
        node, origin = target.nodes[index], origins.get(index, NO_NODE)
        ahead = 0 <= cursor <= origin and source.parents[origin] == source.parents[cursor]
        # The model treats a leaf copied from anywhere else as generated, so it is written that way.
        if origin == NO_NODE or (node.is_leaf and not ahead):
            action = Action(Kind.LEAF if node.is_leaf else Kind.PARENT, node.label)
        else:
            action = Action(Kind.COPY if source.nodes[origin] == node else Kind.OPEN, node=origin)
        steps.append(Step(action, parent, sibling, cursor))
        if ahead:
            cursor = source.right_sibling(origin)
        if action.kind in (Kind.LEAF, Kind.COPY):
            index, sibling = target.end(index), len(steps) - 1
            continue
        opened = action.kind is Kind.OPEN
        open_sets.append((len(steps) - 1, target.end(index), cursor if opened else None))
        if opened:
            cursor = origin + 1 if source.nodes[origin].children else NO_NODE
        index, sibling = index + 1, NO_NODE
    return steps


def apply_actions(source: Tree, actions: Iterable[Action]) -> Tree:
    """Builds the tree that the actions describe.

    Raises:
        ValueError: The actions do not make exactly one tree.
    """
    nodes = list(source.walk())
    labels: list[str] = []
    siblings: list[list[Tree]] = [[]]
    for action in actions:
        if siblings[0] or (action.kind is Kind.END and not labels):
            raise ValueError("an action lies outside the tree")
        if action.kind is Kind.END:
            children = siblings.pop()
            siblings[-1].append(Tree(labels.pop(), children))
        elif action.kind is Kind.LEAF:
            siblings[-1].append(Tree(action.label))
        elif action.kind is Kind.COPY:
            siblings[-1].append(nodes[action.node])
        else:
            labels.append(nodes[action.node].label if action.kind is Kind.OPEN else action.label)
            siblings.append([])
    if not siblings[0]:
        raise ValueError("the actions stop before the tree ends")
    return siblings[0][0]
