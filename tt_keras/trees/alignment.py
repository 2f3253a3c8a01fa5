"""Tree edit distance by apted, and the edits that weight the loss (section 6.2.1)."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import apted

from tt_keras.trees.actions import Kind, Step
from tt_keras.trees.flat import NO_NODE, FlatTree
from tt_keras.trees.matching import match_nodes
from tt_keras.trees.tree import Tree

# apted is cubic and recursive. The limits apply after unchanged subtrees are collapsed.
MAX_APTED_NODES = 200
MAX_APTED_DEPTH = 60


class Alignment(NamedTuple):
    """Which parts of a target are edits.

    Attributes:
        nodes: Target positions that are inserted or renamed, or follow a deleted sibling.
        ends: Target parents whose last children were deleted.
        exact: False if the trees were past apted's limits, and subtree matching stood in.
    """

    nodes: frozenset[int]
    ends: frozenset[int]
    exact: bool

    def marks(self, target: Tree, steps: Sequence[Step]) -> list[bool]:
        """Says for each of the steps that build `target` whether it is part of an edit."""
        sizes = [node.size for node in target.walk()]
        marks, positions, position = [], [], 0
        for step in steps:
            positions.append(position)
            if step.action.kind is Kind.END:
                marks.append(positions[step.parent] in self.ends)
            else:
                marks.append(position in self.nodes)
                position += sizes[position] if step.action.kind is Kind.COPY else 1
        return marks


@dataclasses.dataclass(eq=False)
class _Node:
    """What apted's default configuration reads: `name` and `children`."""

    name: object
    position: int
    children: list["_Node"] = dataclasses.field(default_factory=list)


def align(source: Tree, target: Tree) -> Alignment:
    """Finds the edits between two trees, in bounded time and memory."""
    old, new = FlatTree(source), FlatTree(target)
    matched = match_nodes(old, new)
    unchanged = {j: i for j, i in matched.items() if old.nodes[i] == new.nodes[j]}
    a, b = _collapse(old, set(unchanged.values())), _collapse(new, set(unchanged))
    if a is None or b is None:
        return _edits(old, new, matched, set(unchanged), exact=False)
    pairs = [(x, y) for x, y in apted.APTED(a, b).compute_edit_mapping() if x and y]
    mapping = {y.position: x.position for x, y in pairs}
    return _edits(old, new, mapping, set(unchanged), exact=True)


def _collapse(tree: FlatTree, whole: set[int]) -> _Node | None:
    """Converts a tree for apted, with the subtrees in `whole` as one node each."""
    nodes: dict[int, _Node] = {}
    depths = {NO_NODE: 0}
    position = 0
    while position < len(tree.nodes):
        subtree, parent = tree.nodes[position], tree.parents[position]
        collapsed = position in whole and bool(subtree.children)
        nodes[position] = _Node(subtree if collapsed else _name(subtree), position)
        depths[position] = depths[parent] + 1
        if len(nodes) > MAX_APTED_NODES or depths[position] > MAX_APTED_DEPTH:
            return None
        if parent != NO_NODE:
            nodes[parent].children.append(nodes[position])
        position += subtree.size if collapsed else 1
    return nodes[0]


def _name(node: Tree) -> tuple[str, bool]:
    return node.label, node.is_leaf


def _edits(
    old: FlatTree, new: FlatTree, mapping: Mapping[int, int], whole: set[int], exact: bool
) -> Alignment:
    kept = set(mapping.values())
    nodes: set[int] = set()
    ends: set[int] = set()
    position = 0
    while position < len(new.nodes):
        node, origin = new.nodes[position], mapping.get(position)
        if origin is not None and old.nodes[origin] == node:
            same, span = True, node.size
        else:
            span = node.size if position in whole else 1
            same = origin is not None and span == 1 and _name(old.nodes[origin]) == _name(node)
            last = old.children(origin)[-1:] if origin is not None else []
            if not same or (last and last[0] not in kept):
                ends.update(range(position, position + span))
        if not same:
            nodes.update(range(position, position + span))
        elif origin is not None and NO_NODE != old.siblings[origin] not in kept:
            nodes.add(position)
        position += span
    return Alignment(frozenset(nodes), frozenset(ends), exact)
