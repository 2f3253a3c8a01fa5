"""What the injectors of flaws have in common."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import Tree


class Case(NamedTuple):
    """A flawed function, its flaw, and the function as it should be."""

    code: Code
    flaw: Flaw
    fixed: Tree


# Most functions have many places for a flaw, so a case is only made once it has been drawn.
Recipe = Callable[[], Case | None]
Injector = Callable[[Code, random.Random], Iterator[Recipe]]


def without(
    code: Code, index: int, rng: random.Random, more: Sequence[int] = ()
) -> tuple[Code, int]:
    """Removes statements of one list, and returns the rest with the position of the hole.

    Braces around a lone statement often go too, as a programmer would not have written them.
    """
    changes: Mapping[int, Sequence[Tree]] = {i: [] for i in (index, *more)}
    block = code.parents[index]
    left = [code.nodes[i] for i in code.children(block) if i not in changes]
    is_branch = code.nodes[block].label == "block" and code.nodes[code.parents[block]].label == "if"
    is_simple = len(left) == 1 and left[0].label in ("return", "goto", "break", "continue")
    if is_branch and is_simple and rng.random() < 0.6:
        return Code(code.edited({block: left})), block
    return Code(code.edited(changes)), index
