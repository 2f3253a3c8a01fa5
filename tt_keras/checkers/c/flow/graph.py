"""What a function's steps show as a whole: its flags, its copies, and what can never run."""

import collections
import functools

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow.steps import Op, Steps
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.symbols import Symbols
from tt_keras.trees import Tree


class Graph(Steps):
    """A function's steps, and questions about them."""

    def __init__(self, code: Code, symbols: Symbols) -> None:
        super().__init__(code, symbols)
        self._of_flags: dict[Tree, bool] = {}

    @functools.cached_property
    def names(self) -> list[frozenset[str]]:
        """The leaves of each step's trees."""
        return [frozenset(step.tree.leaves() + step.value.leaves()) for step in self.steps]

    @functools.cached_property
    def flags(self) -> set[Tree]:
        """The places about which a fact is worth keeping: those that a later step asks about."""
        asked, told = collections.Counter[Tree](), set[Tree]()
        for step in self.steps:
            if step.op in (Op.TEST, Op.RETURN):
                asked.update({node for node in step.tree.walk() if ex.is_place(node)})
            elif step.op == Op.SET and (ex.is_constant(step.value) or ex.bare(step.value).is_leaf):
                told.add(step.tree)
        found = [
            p for p, count in asked.items() if (count > 1 or p in told) and not p.label.isupper()
        ]
        return {place for flag in found for place in (flag, *ex.owners(flag))}

    def has_flags(self, condition: Tree) -> bool:
        """Says whether a condition is made of flags and constants alone."""
        if condition not in self._of_flags:
            tested = (ex.null_test(condition) or [None])[0]
            sides = [
                ex.bare(side)
                for side in ex.operands(condition, "==", "!=", "<", ">", "<=", ">=", "&") or ()
            ]
            places = (
                [tested]
                if tested
                else [
                    ex.bare(s.children[0]) if ex.is_a(s, "assign") else s
                    for s in sides
                    if not ex.is_constant(s)
                ]
            )
            self._of_flags[condition] = bool(places) and self.flags.issuperset(places)
        return self._of_flags[condition]

    def relatives(self, place: Tree) -> set[str]:
        """Returns the variables that may come to hold a place's value, or to point into it."""
        variables = self.code.declarations.keys()
        found = {ex.root(place), *(variables & place.leaves())}
        copies = [
            names for step, names in zip(self.steps, self.names, strict=True) if step.op == Op.SET
        ]
        for _ in range(2):
            found.update(*(names & variables for names in copies if not found.isdisjoint(names)))
        return found

    def unreachable(self) -> set[int]:
        """Returns the statements that no path leads to."""
        seen, stack = {self.start}, [self.start]
        while stack:
            fresh = set(self.steps[stack.pop()].successors) - seen
            seen |= fresh
            stack += fresh
        # A jump to a label or a case enters it behind its first step.
        lost = {index for index, entry in self.entries.items() if entry not in seen}
        return lost - {index for index, _ in self.code.each("case", "default", "label")}
