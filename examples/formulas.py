"""Writes pairs of formulas, as a TSV file for `tt-prepare --corpus=trees`.

Usage: python examples/formulas.py simplify|toy COUNT > pairs.tsv

`simplify` multiplies out and drops neutral elements, so a target can be longer than its source:
`(* a (+ b (* 1 c)))` becomes `(+ (* a b) (* a c))`. `toy` only turns each `(neg x)` into
`(- 0 x)`.
"""

import random
import sys
from collections.abc import Callable

from tt_keras import Tree

ZERO, ONE = Tree("0"), Tree("1")


def random_formula(rng: random.Random, depth: int, operators: list[str]) -> Tree:
    if depth == 0 or rng.random() < 0.15:
        return Tree(rng.choice("abcdxy01"))
    operator = rng.choice(operators)
    count = 1 if operator == "neg" else 2
    return Tree(operator, [random_formula(rng, depth - 1, operators) for _ in range(count)])


def simplify(node: Tree) -> Tree:
    """Simplifies a node whose children are simple."""
    if node.is_leaf:
        return node
    left, right = node.children
    neutral = ZERO if node.label == "+" else ONE
    if neutral in node.children:
        return right if left == neutral else left
    if node.label == "*" and ZERO in node.children:
        return ZERO
    if node.label == "*" and left.label == "+":
        return Tree("+", [simplify(Tree("*", [term, right])) for term in left.children])
    if node.label == "*" and right.label == "+":
        return Tree("+", [simplify(Tree("*", [left, term])) for term in right.children])
    return node


def subtract(node: Tree) -> Tree:
    return Tree("-", [ZERO, *node.children]) if node.label == "neg" else node


TASKS: dict[str, tuple[list[str], Callable[[Tree], Tree]]] = {
    "simplify": (["+", "*"], simplify),
    "toy": (["+", "*", "neg"], subtract),
}


def pairs(task: str, count: int) -> dict[Tree, Tree]:
    """Maps distinct random formulas to their rewrites."""
    (operators, rule), rng = TASKS[task], random.Random(0)
    found: dict[Tree, Tree] = {}
    while len(found) < count:
        source = random_formula(rng, rng.choice([2, 3, 3]), operators)
        found[source] = source.transform(rule)
    return found


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in TASKS or not sys.argv[2].isdigit():
        sys.exit(__doc__)
    for source, target in pairs(sys.argv[1], int(sys.argv[2])).items():
        print(source, target, sep="\t")
