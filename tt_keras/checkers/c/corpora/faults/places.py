"""Finds the statements that a fault involves, and the one where an analyzer would report it."""

from collections.abc import Iterator
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import NO_NODE, Tree


class NullExit(NamedTuple):
    """A statement such as `if (p == NULL) goto fail;`: its position, its `p`, and what it does."""

    at: int
    subject: Tree
    actions: list[Tree]


def null_exits(code: Code) -> Iterator[NullExit]:
    """Yields each `if` that leaves when one of its alternatives finds a null pointer."""
    for index, node in code.each("if"):
        condition, action, *otherwise = node.children
        if not otherwise and statements.leaves_its_list(action):
            for subject, is_null in filter(None, map(ex.null_test, ex.terms(condition, "||"))):
                if is_null:
                    yield NullExit(index, subject, statements.contents(action))


def last_assignment(code: Code, at: int, place: Tree) -> int:
    """Returns the latest statement before a position that sets a place, or `NO_NODE`."""
    earlier = (i for i in reversed(code.statements) if i < at)
    return next((i for i in earlier if code.assigns(i, place)), NO_NODE)


def last_holder(code: Code, at: int, subject: Tree) -> int:
    """Like `last_assignment`, but passes over constants. A block stands for its closing brace."""
    end = code.end(at) if code.nodes[at].label == "block" else at
    values = ((i, code.assigns(i, subject)) for i in reversed(code.statements) if i < end)
    return next((i for i, value in values if value and not ex.is_constant(value)), NO_NODE)


def of_leak(code: Code, block: int, start: int, subject: Tree) -> int:
    """Returns where a subject is lost, going on from a position in a list of statements.

    That is the next jump, the next assignment to it, or the end of its scope or of a loop.
    """
    declaration = code.declaration_of(ex.root(subject), block)
    while True:
        for index in (i for i in code.children(block) if i >= start):
            while ex.is_a(code.nodes[index], "label"):
                index = code.children(index)[-1]
            node = code.nodes[index]
            if not statements.is_statement(node):
                continue
            is_jump = node.label in statements.JUMPS
            pair = ex.assignment(ex.expression_of(node))
            if is_jump or (pair and pair[0] == subject and not ex.is_null(pair[1])):
                return index
        parent = code.parents[block]
        ends_scope = code.holds(block, declaration) or code.nodes[parent].label in statements.LOOPS
        if block == code.body or (ends_scope and code.nodes[block].label == "block"):
            return block
        while not code.is_listed(block):
            block = code.parents[block]
        start, block = code.end(block), code.parents[block]


def uses(code: Code, subject: Tree, start: int = 0) -> list[int]:
    """Returns the statements from a position on that follow a pointer, or pass it to a call."""

    def is_use(node: Tree) -> bool:
        is_call = ex.is_a(node, "call") and not ex.sounds_like_release(ex.callee(node))
        given = map(ex.bare, node.children) if is_call else [ex.dereferenced(node)]
        return subject in given

    later = (i for i in code.statements if i >= start)
    return [i for i in later if any(map(is_use, code.own_nodes(i)))]


def releases(code: Code, subject: Tree) -> list[int]:
    """Returns the statements that release a subject."""
    return [i for i, node in code.each("stmt") if ex.released(ex.expression_of(node)) == subject]


def unset_reads(code: Code, variable: Tree) -> list[int]:
    """Returns the statements that read a variable where no assignment has to come before."""
    found, safe_until = [], NO_NODE
    for index in code.statements:
        node = code.nodes[index]
        if node.label == "label":
            safe_until = NO_NODE
        if index < safe_until or not code.mentions(index, variable):
            continue
        value = code.assigns(index, variable)
        if value is None or (ex.mentions(value, variable) and not ex.callee(value)):
            if index not in code.declarations.get(variable.label, []):
                found.append(index)
        else:
            safe_until = code.end(code.parents[index] if code.is_listed(index) else index)
    return found
