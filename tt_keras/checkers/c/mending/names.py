"""The names that a repair brings into a function."""

import itertools

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.failure import Convention
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.study import Study
from tt_keras.frontends.c import syntax
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def fresh(study: Study, *wishes: str) -> Tree:
    """Returns the first free name among some, or else a numbered one. A member's hides nothing."""
    code = study.code
    members = {
        i
        for i, parent in enumerate(code.parents)
        if code.nodes[parent].label == ex.MEMBER and code.siblings[i] != NO_NODE
    }
    taken = {
        node.label for index, node in enumerate(code.nodes) if node.is_leaf and index not in members
    }
    options = itertools.chain(wishes, (f"{wishes[-1]}{number}" for number in itertools.count(2)))
    return Tree(
        next(name for name in options if name not in taken and study.symbols.macro(name) is None)
    )


def renamed(study: Study, repaired: Tree) -> Tree:
    """Names a new variable after the member that it keeps, as `next` for `p->next`."""
    new = syntax.local_names(repaired) - study.code.declarations.keys()
    pairs = ex.assignments(repaired) if new else ()
    better = {
        place: fresh(study, value.children[-1].label, place.label)
        for place, value in pairs
        if place.label in new and ex.is_a(value, ex.MEMBER)
    }
    return repaired.transform(lambda node: better.get(node, node)) if better else repaired


def from_project(study: Study, flaw: Flaw) -> set[str]:
    """Returns the names from elsewhere in the project that a repair may bring into its file."""
    releases = [flaw.hint, *study.resources.values()]
    statuses = (
        Convention(study, flaw.hint).failures() if flaw.kind in (Kind.NULL, Kind.REALLOC) else []
    )
    return {name for tree in (*releases, *statuses) if tree for name in tree.leaves()}
