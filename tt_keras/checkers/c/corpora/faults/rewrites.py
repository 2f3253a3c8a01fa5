"""Rewrites correct C functions so that they have a place for one of the rare kinds of fault."""

import random
from collections.abc import Callable, Iterator, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.corpora.faults.base import (
    FORMATS,
    acquires,
)
from tt_keras.trees import FlatTree, Tree

# What each function that takes a count and a size becomes.
_BY_PRODUCT = {
    "calloc": "malloc",
    "xcalloc": "xmalloc",
    "reallocarray": "realloc",
    "xreallocarray": "xrealloc",
}


def _products(function: FlatTree) -> Iterator[Tree]:
    """`calloc(n, sizeof x)` becomes `malloc(n * sizeof x)`."""
    for index, call in enumerate(function.nodes):
        if call.label != "call" or len(call.children) < 3:
            continue
        name, *others, count, size = call.children
        if name.label in _BY_PRODUCT and not {count.label, size.label} & {"1", ex.BINARY}:
            product = Tree(ex.BINARY, [count, "*", size])
            new = Tree("call", [_BY_PRODUCT[name.label], *others, product])
            yield function.replaced(index, [new])


def _separate_checks(function: FlatTree) -> Iterator[Tree]:
    """`if ((p = f()) == NULL)` becomes `p = f(); if (p == NULL)`."""
    for index, node in enumerate(function.nodes):
        if node.label != "if" or function.nodes[function.parents[index]].label != "block":
            continue
        test, *rest = node.children
        for n, part in enumerate(test.children):
            inner = part.children[0] if part.label == "paren" and part.children else ex.NULL
            if inner.label == "assign" and acquires(inner.children[-1]):
                parts = [*test.children[:n], inner.children[0], *test.children[n + 1 :]]
                check = Tree("if", [Tree(test.label, parts), *rest])
                yield function.replaced(index, [Tree("stmt", [inner]), check])


def _lone_strings(function: FlatTree) -> Iterator[Tree]:
    """`printf("name: %s", x)` becomes `printf("%s", x)`."""
    for index, call in enumerate(function.nodes):
        if call.label != "call" or len(call.children) < 3:
            continue
        *head, text, data = call.children
        is_format = FORMATS.get(head[0].label) == len(head) - 1 and text.label != '"%s"'
        if is_format and "%s" in text.label and text.label.count("%") == 1:
            yield function.replaced(index, [Tree("call", [*head, '"%s"', data])])


_REWRITES: dict[str, Callable[[FlatTree], Iterator[Tree]]] = {
    "wrong allocation size": _products,
    "dropped NULL check": _separate_checks,
    "format string": _lone_strings,
}
KINDS = tuple(_REWRITES)


def rewritten(function: Tree, rng: random.Random, kinds: Sequence[str] = KINDS) -> dict[str, Tree]:
    """Maps each kind of fault that a rewrite can make room for to one such rewrite."""
    flat = FlatTree(function)
    found = {kind: list(_REWRITES[kind](flat)) for kind in kinds}
    return {kind: rng.choice(trees) for kind, trees in found.items() if trees}
