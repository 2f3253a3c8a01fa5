"""Injects null dereferences: a test that is left out, or that comes too late."""

import functools
import itertools
import random
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.corpora.faults import places
from tt_keras.checkers.c.corpora.faults.base import (
    Fault,
    Site,
    WarnedFault,
    acquires,
    argument_of,
    is_in_block,
)
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def flaw_at(code: Code, at: int, subject: Tree) -> Flaw:
    """Reports a null pointer at a use."""
    return Flaw(Kind.NULL, at, subject, places.last_assignment(code, at, subject))


def _fault(flawed: Code, start: int, end: int, subject: Tree, fixed: Tree) -> WarnedFault | None:
    uses = places.uses(flawed, subject, start)
    if not uses or uses[0] >= end or places.last_assignment(flawed, uses[0], subject) > start:
        return None
    return WarnedFault(flawed, flaw_at(flawed, uses[0], subject), fixed)


def _is_pointer(code: Code, subject: Tree, at: int) -> bool:
    """An integer is tested against zero too."""
    declaration = code.declaration_of(subject.label, at) if subject.is_leaf else NO_NODE
    parts = code.nodes[declaration].walk() if declaration != NO_NODE else ()
    is_declared = any(ex.is_a(p, "pointer") and ex.declared(p) == subject for p in parts)
    compared = [Tree(ex.BINARY, [subject, operator, ex.NULL]) for operator in ("==", "!=")]
    return is_declared or any(ex.dereferenced(n) == subject or n in compared for n in code.nodes)


def dropped_tests(code: Code) -> Iterator[Site]:
    """Leaves out a test that exits. With a warning, the repair lacks the exit's messages.

    It is evident if the test directly follows an allocation, and only jumps or calls `exit`.
    """

    def evident(exit_: places.NullExit) -> Iterator[Fault]:
        index, subject, (action, *more) = exit_
        tests = [Tree(ex.UNARY, ["!", subject]), Tree(ex.BINARY, [subject, "==", ex.NULL])]
        is_plain = not more and (action.label in statements.JUMPS or argument_of(action, "exit"))
        if not (is_plain and code.nodes[index + 1] in tests and is_in_block(code, index)):
            return
        previous = code.siblings[index]
        for place, value in ex.assignments(code.nodes[previous]) if previous != NO_NODE else ():
            if place == subject and acquires(value):
                styles = itertools.product(tests, [action, Tree("block", [action])])
                fixes = tuple(code.edited({index: [Tree("if", style)]}) for style in styles)
                yield Fault("dropped NULL check", code.edited({index: []}), fixes)

    def make(exit_: places.NullExit, _: random.Random) -> WarnedFault | None:
        index, subject = exit_.at, exit_.subject
        test, action = code.nodes[index].children
        if len(ex.terms(test, "||")) > 1 or not _is_pointer(code, subject, index):
            return None
        *steps, last = exit_.actions
        steps = [step for step in steps if not any(map(ex.is_string, step.walk()))]
        was_alone = not ex.is_a(action, "block")
        braces = not was_alone and (len(exit_.actions) == 1 or _braces_always(code))
        action = statements.as_one([*steps, last], braces)
        first = [statements.statement(n) for n in test.walk() if ex.is_a(n, "assign")][:1]
        if first:
            inner = Tree("paren", first[0].children)
            test = test.transform(lambda node: subject if node == inner else node)
        flawed = Code(code.edited({index: first}))
        fixed = code.edited({index: [*first, Tree("if", [test, action])]})
        start = index + sum(node.size for node in first)
        return _fault(flawed, start, len(flawed.nodes), subject, fixed)

    for exit_ in places.null_exits(code):
        if code.is_listed(exit_.at):
            yield Site(functools.partial(make, exit_), evident(exit_), code.parents[exit_.at])


def _braces_always(code: Code) -> bool:
    return all(node.children[1].label == "block" for _, node in code.each("if"))


def dropped_terms(code: Code) -> Iterator[Site]:
    """Leaves the test out of `p && p->x`, `!p || ...` or `p ? p->x : 0`."""

    def make(
        index: int, subject: Tree, rest: Tree, reaches_on: bool, _: random.Random
    ) -> WarnedFault | None:
        if not _is_pointer(code, subject, index):
            return None
        parent = code.parents[index]
        if code.nodes[parent].label == "paren" and (
            rest.label == "paren" or rest.label != ex.BINARY
        ):
            index = parent
        is_whole = code.nodes[code.parents[index]].label in ("if", "while")
        rest = rest.children[0] if is_whole and ex.is_a(rest, "paren") else rest
        flawed, at = Code(code.edited({index: [rest]})), code.statement_at(index)
        end = len(flawed.nodes) if reaches_on else flawed.end(at)
        return _fault(flawed, at, end, subject, code.tree)

    for index, node in enumerate(code.nodes):
        if index < code.body or node.label not in (ex.BINARY, ex.CHOICE) or node.is_leaf:
            continue
        operator = node.children[1].label
        if operator == "?" and (test := ex.null_test(node.children[0])) and not test[1]:
            yield Site(functools.partial(make, index, test[0], node.children[2], False))
        for side in (0, 2) if operator in ("&&", "||") else ():
            test = ex.null_test(node.children[side])
            if test and test[1] == (operator == "||") and not [*ex.assignments(node)]:
                at = code.nodes[code.statement_at(index)]
                leaves = test[1] and at.label == "if" and statements.leaves_its_list(at.children[1])
                yield Site(functools.partial(make, index, test[0], node.children[2 - side], leaves))


def dropped_guards(code: Code) -> Iterator[Site]:
    """Turns `if (p) p->x = 1;` into `p->x = 1;`."""

    def make(index: int, subject: Tree, _: random.Random) -> WarnedFault | None:
        inner = statements.contents(code.nodes[index].children[1])
        if not 0 < len(inner) < 4 or any(node.label == "declare" for node in inner):
            return None
        if not _is_pointer(code, subject, index) or [*ex.assignments(code.nodes[index + 1])]:
            return None
        flawed = Code(code.edited({index: inner}))
        return _fault(flawed, index, index + inner[0].size, subject, code.tree)

    for index, node in code.each("if"):
        test = ex.null_test(node.children[0])
        if test and not test[1] and len(node.children) == 2 and code.is_listed(index):
            yield Site(functools.partial(make, index, test[0]))


def late_tests(code: Code) -> Iterator[Site]:
    """Moves a use in front of its test, perhaps into a declaration."""

    def make(exit_: places.NullExit, _: random.Random) -> WarnedFault | None:
        index, subject = exit_.at, exit_.subject
        use = next(code.following(index), NO_NODE)
        if use == NO_NODE or code.nodes[use].label not in ("stmt", "declare"):
            return None
        if use not in places.uses(code, subject) or [*ex.assignments(code.nodes[index + 1])]:
            return None
        pair = ex.assignment(ex.expression_of(code.nodes[use]))
        declaration = code.declaration_of(pair[0].label, use) if pair else NO_NODE
        if (
            pair
            and declaration > code.body
            and places.last_assignment(code, use, subject) == NO_NODE
        ):
            parts = [
                Tree("init", [part, pair[1]])
                if part.label != "init" and ex.declared(part) == pair[0]
                else part
                for part in code.nodes[declaration].children
            ]
            flawed = Code(code.edited({declaration: [Tree("declare", parts)], use: []}))
            return _fault(flawed, declaration, declaration + 1, subject, code.tree)
        flawed = Code(code.edited({index: [code.nodes[use]], use: [code.nodes[index]]}))
        return _fault(flawed, index, index + 1, subject, code.tree)

    return (Site(functools.partial(make, exit_)) for exit_ in places.null_exits(code))
