"""Rare names and literals become slots, and the way back."""

import collections
import re
from collections.abc import Callable, Container

from tt_keras.frontends.base import Rejected
from tt_keras.trees import Tree

_SLOT = re.compile(r"(NAME|LITERAL)\d+")


class Slots:
    """One function's numbering of the tokens that a model does not know.

    Args:
        fixed: The language's keywords and punctuation.
        function: Its tree.
        keeps: Says whether any other token stays as it is.

    Attributes:
        tree: The function with slots.
    """

    def __init__(self, fixed: Container[str], function: Tree, keeps: Callable[[str], bool]) -> None:
        self._slots: dict[str, str] = {}
        counts: collections.Counter[str] = collections.Counter()
        for token in dict.fromkeys(function.leaves()):
            if token not in fixed and (_SLOT.fullmatch(token) or not keeps(token)):
                kind = "NAME" if token.isidentifier() else "LITERAL"
                self._slots[token] = f"{kind}{counts[kind]}"
                counts[kind] += 1
        self.tree = self.abstract_target(function)

    def abstract_target(self, function: Tree) -> Tree:
        """Writes a corrected version with the same slots. A new token stays, to be spelled."""
        return _renamed(function, self._slots)

    def restore(self, tree: Tree, taken: Container[str] = ()) -> Tree:
        """Puts the tokens back.

        Raises:
            Rejected: The tree uses a slot that stands for nothing.
        """
        tokens = {slot: token for token, slot in self._slots.items()}
        for leaf in tree.leaves():
            if _SLOT.fullmatch(leaf) and leaf not in tokens:
                raise Rejected(f"{leaf} stands for nothing")
        return _renamed(tree, tokens)


def _renamed(tree: Tree, labels: dict[str, str]) -> Tree:
    return tree.transform(lambda n: Tree(labels[n.label]) if n.is_leaf and n.label in labels else n)
