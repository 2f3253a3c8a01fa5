"""Edits at the end of a string, whose text a model does not see: `(with_newline STRING)`."""

import difflib
import itertools
import re

from tt_keras.frontends.base import Rejected
from tt_keras.trees import Tree

# What each label puts in the place of the spaces and line ends that close a string.
ENDINGS = {"with_newline": "\\n", "with_space": " ", "with_stop": ".", "with_nothing": ""}

_STEM = re.compile(r'(L?"(?:\\.|[^"\\])*?)(?:\\n| )*"', re.DOTALL)


def with_ending(literal: str, label: str) -> str | None:
    """Returns a string literal with one of `ENDINGS`, or None for any other token."""
    found = _STEM.fullmatch(literal)
    return f'{found[1]}{ENDINGS[label]}"' if found else None


def applied(node: Tree) -> Tree:
    """Returns the literal that a node of `ENDINGS` stands for.

    Raises:
        Rejected: It holds anything but one string.
    """
    parts = node.children
    if len(parts) == 1 and parts[0].is_leaf and (new := with_ending(parts[0].label, node.label)):
        return Tree(new)
    raise Rejected(f"{node} stands for nothing")


def marked(before: Tree, after: Tree) -> Tree:
    """Returns a fixed function in which each string that only got another ending says so."""
    old, new = before.leaves(), after.leaves()
    marks = {
        j: Tree(label, [old[i]])
        for tag, *ends in difflib.SequenceMatcher(None, old, new, False).get_opcodes()
        if tag == "replace"
        for i, j in zip(range(*ends[:2]), range(*ends[2:]), strict=False)
        for label in ENDINGS
        if old[i] != new[j] == with_ending(old[i], label)
    }
    numbers = itertools.count()
    return after.transform(lambda node: marks.get(next(numbers), node) if node.is_leaf else node)
