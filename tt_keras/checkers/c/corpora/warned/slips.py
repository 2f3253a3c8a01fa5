"""Gives a warning to the faults that have no subject, such as a bound that is off by one."""

import functools
import random
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.corpora import faults, rewrites
from tt_keras.checkers.c.corpora.warned.injection import Case, Recipe
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

KINDS = {
    "off by one": Kind.BOUNDS,
    "wrong sizeof": Kind.SIZE,
    "wrong allocation size": Kind.SIZE,
    "unbounded copy": Kind.UNBOUNDED,
    "format string": Kind.FORMAT,
    "= for ==": Kind.ASSIGNMENT,
    "missing break": Kind.FALLTHROUGH,
}


def injected(code: Code, rng: random.Random, name: str) -> Iterator[Recipe]:
    """Yields the faults of one of `KINDS`."""
    fixed = code.tree
    if not (found := faults.inject(fixed, 3, [name])) and name in rewrites.KINDS:
        fixed = rewrites.rewritten(fixed, rng, [name]).get(name, fixed)
        found = faults.inject(fixed, 3, [name]) if fixed is not code.tree else {}
    return (
        functools.partial(_case, fault.tree, fixed, KINDS[name], rng)
        for fault in found.get(name, [])
    )


def _case(flawed: Tree, fixed: Tree, kind: Kind, rng: random.Random) -> Case | None:
    code = Code(flawed)
    pairs = enumerate(zip(code.nodes, fixed.walk(), strict=False))
    changed = (i for i, (a, b) in pairs if (a.label, len(a.children)) != (b.label, len(b.children)))
    at, source = code.statement_at(next(changed)), NO_NODE
    node = code.nodes[at]
    if kind == Kind.FALLTHROUGH:
        # gcc names the last statement of the case, and clang the next case.
        at = rng.choice([code.children(at)[-1], code.right_sibling(at)])
    elif kind == Kind.BOUNDS and node.label == "for":
        inner = (i for i in code.statements if at < i < code.end(at))
        counters = [place for place, _ in ex.assignments(node.children[0])]
        indexes = (
            i
            for i in inner
            if any(
                n.label == "index" and n.children[-1:] == (*counters[:1],)
                for n in code.own_nodes(i)
            )
        )
        at = next(indexes, at)
    elif kind == Kind.SIZE and rng.random() < 0.5:
        # A sanitizer reports the overflow, and says where the block came from.
        blocks = [place for place, value in ex.assignments(node) if ex.callee(value)]
        uses = [
            i
            for i in code.statements
            if i >= code.end(at) and any(code.mentions(i, b) for b in blocks)
        ]
        if uses := [i for i in uses if code.nodes[i].label == "stmt"]:
            kind, source, at = Kind.BOUNDS, at, uses[0]
    return Case(code, Flaw(kind, at, source=source), fixed)
