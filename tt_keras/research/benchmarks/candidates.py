"""Whole files that might repair a program: the model's, and random mutations as the baseline."""

import random
from collections.abc import Iterator

from tt_keras.correction.corrector import Corrector
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import document
from tt_keras.text.edits import apply_edits
from tt_keras.trees import FlatTree, Tree, Vocabulary

_ALIKE = [set(kind.split()) for kind in ("< <= > >= == !=", "+ - * / %", "&& ||", "++ --", "+= -=")]
_TRIES_PER_MUTANT = 20


def of_model(corrector: Corrector, text: str, filename: str, count: int) -> list[str]:
    """Returns the text with each of the model's likeliest repairs, whatever their confidence."""
    (correction,) = corrector.correct_all([text], [filename], listing="all")
    findings = (*correction.findings, *correction.doubtful)
    repairs = [repair for f in findings for repair in (f.repair, *f.alternatives)]
    repairs.sort(key=lambda repair: -repair.confidence)
    return [apply_edits(text, repair.edits) for repair in repairs[:count]]


def mutants(text: str, filename: str, count: int) -> list[str]:
    """Returns distinct texts that each have one operator, variable or number changed, or one
    statement less. They pass the same checks as the model's repairs."""
    units = document.read(text, Vocabulary([], []), filename).units
    rng, found = random.Random(text), dict[str, None]()
    sites = [
        (unit, flat, i)
        for unit in units
        for flat in [FlatTree(unit.tree)]
        for i in range(1, unit.tree.size)
    ]
    for _ in range(_TRIES_PER_MUTANT * count if sites else 0):
        unit, flat, index = rng.choice(sites)
        if options := list(_replacements(flat, index)):
            try:
                edits = unit.patch(flat.replaced(index, rng.choice(options))).edits
            except Rejected:
                continue
            found[apply_edits(text, edits)] = None
            if len(found) == count:
                break
    return list(found)


def _replacements(flat: FlatTree, index: int) -> Iterator[list[Tree]]:
    node, parent = flat.nodes[index], flat.nodes[flat.parents[index]]
    if parent.label == "block" and node.label != "declare":
        yield []
    elif node.label == "number" and (digits := "".join(node.leaves())).isdecimal():
        values = (int(digits) + 1, abs(int(digits) - 1))
        yield from ([Tree("number", list(str(value)))] for value in values)
    elif node.is_leaf:
        variables = {leaf for leaf in flat.nodes[0].leaves() if leaf.startswith("VAR")}
        alike = next((kind for kind in (*_ALIKE, variables) if node.label in kind), set())
        yield from ([Tree(label)] for label in sorted(alike - {node.label}))
