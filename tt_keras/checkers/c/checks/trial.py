"""A repair that is up for checking."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence

from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.statements import JUMPS, Code
from tt_keras.text.edits import Edit
from tt_keras.text.splicing import Span
from tt_keras.trees import Tree
from tt_keras.trees.matching import destinations


@dataclasses.dataclass
class Trial:
    """A function before and after a repair.

    Attributes:
        old: The function before it.
        new: The function after it.
        flaw: What a warning says is wrong with `old`, if there is one.
        text: The file.
        spans: Where the tokens of the function's body are in that.
        edits: The repair of that.
    """

    old: Study
    new: Study
    flaw: Flaw | None = None
    text: str = ""
    spans: Sequence[Span] = ()
    edits: Sequence[Edit] = ()

    @functools.cached_property
    def moved(self) -> dict[int, int]:
        """Maps each old position that is kept to its new one."""
        return destinations(self.old.code, self.new.code)

    @functools.cached_property
    def fresh(self) -> list[int]:
        """The positions of the new statements."""
        kept = set(self.moved.values())
        return [index for index in self.new.code.statements if index not in kept]

    @functools.cached_property
    def jumps(self) -> tuple[list[Tree], list[Tree]]:
        """The keywords of the jumps that the repair removes, and of those that it adds."""
        return self.difference(lambda code: (Tree(node.label) for _, node in code.each(*JUMPS)))

    @functools.cached_property
    def new_jumps(self) -> list[int]:
        """The positions of the jumps among the new statements."""
        return [index for index in self.fresh if self.new.code.nodes[index].label in JUMPS]

    def difference(self, listed: Callable[[Code], Iterable[Tree]]) -> tuple[list[Tree], list[Tree]]:
        """Returns what the repair removes from a list, and what it adds."""
        old, new = (collections.Counter(listed(study.code)) for study in (self.old, self.new))
        return list((old - new).elements()), list((new - old).elements())
