"""A tree as parallel lists in depth-first order."""

from collections.abc import Sequence

from tt_keras.trees.tree import Tree

NO_NODE = -1


class FlatTree:
    """Numbers a tree's nodes and lists each one's relatives, `NO_NODE` where there is none.

    Attributes:
        nodes: The subtree at each position.
        parents: Each node's parent.
        siblings: Each node's left sibling.
    """

    def __init__(self, tree: Tree) -> None:
        self.nodes = list(tree.walk())
        self.parents = [NO_NODE] * tree.size
        self.siblings = [NO_NODE] * tree.size
        for index, node in enumerate(self.nodes):
            position, previous = index + 1, NO_NODE
            for child in node.children:
                self.parents[position] = index
                self.siblings[position] = previous
                position, previous = position + child.size, position

    def children(self, index: int) -> list[int]:
        """Returns the positions of a node's children."""
        positions, position = [], index + 1
        for child in self.nodes[index].children:
            positions.append(position)
            position += child.size
        return positions

    def end(self, index: int) -> int:
        """Returns the position just past a node's subtree."""
        return index + self.nodes[index].size

    def right_sibling(self, index: int) -> int:
        """Returns the position of a node's right sibling."""
        end = self.end(index)
        return end if end < len(self.nodes) and self.siblings[end] == index else NO_NODE

    def replaced(self, index: int, new: Sequence[Tree]) -> Tree:
        """Returns the tree with any number of nodes in the place of one."""
        while (parent := self.parents[index]) != NO_NODE:
            parts = (new if i == index else [self.nodes[i]] for i in self.children(parent))
            index, new = parent, [Tree(self.nodes[parent].label, [n for p in parts for n in p])]
        return new[0]
