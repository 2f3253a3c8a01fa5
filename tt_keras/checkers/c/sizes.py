"""Holds a repair's `sizeof` against the declared types."""

import collections
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.shapes import Shape, shape_of
from tt_keras.trees import Tree


def mistake(old: Study, new: Study) -> str:
    """Says how a repair, with its real names, makes a size wrong. Else the empty string."""
    before, after = (collections.Counter(w for _, w in _measures(f)) for f in (old, new))
    added, removed = after - before, before - after
    for at, what in (found for found in _measures(new) if found[1] in added):
        whole = what.children[-1] if ex.is_a(what, ex.POINTER) else what
        shape = shape_of(new, whole, at)
        if whole == what and shape == Shape.POINTER:
            return f"it takes the size of the pointer '{what.label}'"
        if whole != what and shape == Shape.OBJECT:
            return f"it takes the struct '{whole.label}' for a pointer"
        if whole in removed and shape == Shape.ARRAY:
            return f"it takes the size of one element of the array '{whole.label}'"
    return ""


def measured(node: Tree) -> Tree | None:
    """Returns what a `sizeof` is applied to, without casts, and None for any other node."""
    is_sizeof = node.label in ("sizeof", "sizeof_expression") and node.children
    return ex.bare(node.children[-1]) if is_sizeof else None


def _measures(study: Study) -> Iterator[tuple[int, Tree]]:
    found = enumerate(map(measured, study.code.nodes))
    return ((at, what) for at, what in found if what is not None)
