"""What every injector yields, and what several of them recognise."""

import random
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import Tree

ALLOCATORS = frozenset(
    "malloc calloc realloc strdup strndup xmalloc xcalloc xrealloc xstrdup".split()
)
OPENERS = frozenset("fopen fdopen tmpfile".split())
# Where each function has its format.
FORMATS = {"printf": 0, "fprintf": 1, "sprintf": 1, "syslog": 1, "snprintf": 2}


class Fault(NamedTuple):
    """A flawed function that shows its fault by itself, without a warning.

    Attributes:
        kind: One of `faults.KINDS`.
        tree: The flawed function.
        other_fixes: The repairs of it that only differ in style from the original.
    """

    kind: str
    tree: Tree
    other_fixes: tuple[Tree, ...] = ()


class WarnedFault(NamedTuple):
    """A flawed function, what an analyzer would report in it, and the function as it should be."""

    code: Code
    flaw: Flaw
    fixed: Tree


Recipe = Callable[[random.Random], WarnedFault | None]


class Site(NamedTuple):
    """A place for a fault. A function has many, so the flawed trees are only made on demand.

    Attributes:
        warned: Draws a fault there with its warning, if an analyzer could report one.
        evident: The faults there that need no warning.
        block: If it is a statement, the list that holds it. Evident faults go list by list.
    """

    warned: Recipe | None
    evident: Iterable[Fault] = ()
    block: int = 0


Injector = Callable[[Code], Iterator[Site]]


def direct_callee(node: Tree) -> str:
    """Like `ex.callee`, but only for a plain call. A member called `malloc` may do anything."""
    node = node.children[-1] if ex.is_a(node, "cast") else node
    return node.children[0].label if ex.is_a(node, "call") and node.children else ""


def acquires(node: Tree) -> bool:
    """Says whether an expression allocates memory or opens a file, with a well-known function."""
    return direct_callee(node) in ALLOCATORS | OPENERS


def argument_of(statement: Tree, name: str) -> Tree | None:
    """Returns `x` for the statement `name(x);`."""
    call = statement.children[0] if statement.label == "stmt" and statement.children else ex.NULL
    is_it = call.label == "call" and call.children[:-1] == (Tree(name),)
    return call.children[1] if is_it else None


def is_in_block(code: Code, index: int) -> bool:
    """Says whether a statement stands directly between braces."""
    return code.nodes[code.parents[index]].label == "block"
