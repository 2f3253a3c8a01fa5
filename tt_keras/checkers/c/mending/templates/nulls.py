"""Adds a null test, or puts a late one first."""

import itertools
from collections.abc import Iterator

from tt_keras.checkers.c import exits, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.mending import giving_up
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import NO_NODE, Tree


def tested(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    """Yields the repairs of a pointer that may be null."""
    code, at, source = study.code, flaw.at, flaw.source
    later = list(code.following(at))
    for late in [b.at for b in exits.bailouts(code) if b.subject == subject and b.at in later][:1]:
        yield from _after_test(code, at, late, subject)
        yield code.edited({at: [code.nodes[late], code.nodes[at]], late: []})
    is_simple = source != NO_NODE and code.nodes[source].label in ("stmt", "declare")
    leads_there = is_simple and code.is_listed(source) and code.holds(code.parents[source], at)
    is_result = leads_there and any(ex.calls(code.nodes[source]))
    if not is_result and not subject.is_leaf:
        # A member that is null is more often optional than a failure.
        yield from _guarded(code, at, subject)
    # C89 allows no statement between declarations.
    declarations = itertools.takewhile(
        lambda i: i < at and code.nodes[i].label == "declare", code.following(source)
    )
    for index in [*[*declarations][-1:], source] * is_result + [at]:
        for actions in giving_up.options(study, flaw, index):
            pair = [
                Tree("if", [giving_up.is_null(subject), statements.as_one(actions)]),
                code.nodes[index],
            ]
            yield code.edited({index: pair if index == at else pair[::-1]})
    yield from _guarded(code, at, subject)


def _guarded(code: Code, at: int, subject: Tree) -> Iterator[Tree]:
    node, valid = code.nodes[at], giving_up.is_valid(subject)
    if node.label in ("if", "while"):
        test = node.children[0]
        is_loose = test.label in ("assign", ex.CHOICE) or (
            test.label == ex.BINARY and ex.operands(test, "||")
        )
        yield code.edited(
            {at + 1: [Tree(ex.BINARY, [valid, "&&", Tree("paren", [test]) if is_loose else test])]}
        )
    if node.label == "stmt":
        uses = (
            i
            for i in code.statements
            if code.nodes[i].label == "stmt" and code.mentions(i, subject)
        )
        run = [at, *itertools.takewhile({*uses}.__contains__, code.following(at))]
        guard = Tree("if", [valid, statements.as_one([code.nodes[i] for i in run])])
        yield code.edited({**{i: [] for i in run}, at: [guard]})


def _after_test(code: Code, use: int, test: int, subject: Tree) -> Iterator[Tree]:
    """Moves a use behind the test that came too late. A declaration leaves its name behind."""
    node = code.nodes[use]
    if node.label == "stmt":
        yield code.edited({use: [], test: [code.nodes[test], node]})
    inits = [i for i in code.children(use) if ex.is_a(code.nodes[i], "init")]
    values = [i for i in inits if ex.mentions(code.nodes[i], subject)]
    is_constant = values and node.children[0].label == "const" and code.nodes[values[0] + 1].is_leaf
    if values and not is_constant:
        pairs = filter(None, (ex.assignment(code.nodes[i]) for i in values))
        moved = [code.nodes[test], *(statements.assigning(*pair) for pair in pairs)]
        yield code.edited({**{i: [code.nodes[i + 1]] for i in values}, test: moved})
