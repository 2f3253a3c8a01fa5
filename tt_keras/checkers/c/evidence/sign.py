"""A place that looks like a flaw, and how much the code bears that out."""

import enum
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


class Weight(enum.IntEnum):
    """How strong the evidence is."""

    REFUTED = 0
    LIKELY = 1
    SURE = 2


class Sign(NamedTuple):
    """Evidence about one flaw.

    Attributes:
        flaw: What a warning about it would say.
        weight: How strong it is.
        reason: What the code shows, as a clause.
        node: The position of the node that is wrong, if `fixes` are given.
        fixes: The nodes that may take its place. Without any, the flow check judges a repair.
    """

    flaw: Flaw
    weight: Weight
    reason: str
    node: int = NO_NODE
    fixes: Sequence[Tree] = ()

    def repairs(self, code: Code) -> Iterator[Tree]:
        """Yields the function with each of the fixes."""
        return (code.replaced(self.node, [fix]) for fix in self.fixes)


def about(code: Code, node: int, kind: Kind, verdict: tuple[Weight, str], *fixes: Tree) -> Sign:
    """Makes the sign of one node."""
    return Sign(Flaw(kind, code.statement_at(node)), *verdict, node, fixes)


def each(code: Code, *labels: str) -> Iterator[tuple[int, Tree]]:
    """Yields the parents with these labels, after their positions."""
    found = enumerate(code.nodes)
    return ((i, node) for i, node in found if node.label in labels and not node.is_leaf)
