"""Holds a repair's `sizeof` against the declarations in its own function."""

import collections

from tt_keras.frontends.c import syntax
from tt_keras.trees import Tree


def mistake(old: Tree, new: Tree) -> str:
    """Says how a repair, with its real names, makes a size wrong. Else the empty string."""
    before, after = _measured(old), _measured(new)
    if not (added := after - before):
        return ""
    shapes, removed = _shapes(new), before - after
    for what in added:
        if what.is_leaf and shapes.get(what.label) == {"pointer"}:
            return f"it takes the size of the pointer '{what.label}'"
        whole = what.children[-1] if what.label == "pointer_expression" else what
        if whole != what and shapes.get(whole.label) == {"struct"}:
            return f"it takes the struct '{whole.label}' for a pointer"
        if whole in removed and shapes.get(whole.label) == {"array"}:
            return f"it takes the size of one element of the array '{whole.label}'"
    return ""


def _measured(function: Tree) -> collections.Counter[Tree]:
    """Counts what `sizeof` is applied to, without casts."""
    found = collections.Counter[Tree]()
    for node in function.walk():
        if node.label == "sizeof" and node.children:
            what = node.children[0]
            while what.label == "cast" and what.children:
                what = what.children[-1]
            found[what] += 1
    return found


def _shapes(function: Tree) -> dict[str, set[str]]:
    """Maps variables to `pointer`, `array`, `struct` or `other`, once for each declaration."""
    shapes = collections.defaultdict(set)
    for node in function.walk():
        for name in syntax.declared_by(node) if node.children else ():
            is_struct = any(part.label == "struct_specifier" for part in node.children)
            shape = "struct" if is_struct else "other"
            for part in node.walk():
                if part.label == "pointer" and part.children[-1:] == (Tree(name),):
                    shape = "pointer"
                elif part.label == "array" and part.children[:1] == (Tree(name),):
                    shape = "array" if node.label == "declare" else "pointer"
            shapes[name].add(shape)
    return shapes
