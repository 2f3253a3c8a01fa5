"""What a function's definition shows about the pointers that go in and out."""

import enum
from collections.abc import Callable

from tt_keras.checkers.c import exits
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c import library
from tt_keras.trees import Tree

_GUARDS = ("&&", "||", "?", "&", "sizeof", "sizeof_expression")


class Effect(enum.IntEnum):
    """What a function does with a pointer that it is given. A later one outweighs an earlier."""

    READS = 0
    UNKNOWN = 1
    KEEPS = 2
    MAY_RELEASE = 3
    RELEASES = 4


def effect(code: Code, parameter: Tree, of_call: Callable[[Tree, int], Effect]) -> Effect:
    """Says what a function does with a parameter, given what its own calls do with theirs."""
    found, names = Effect.READS, {parameter}
    for index, node in enumerate(code.nodes[code.body :], code.body):
        if pair := ex.assignment(node):
            place, value = pair[0], ex.bare(pair[1])
            if value in names or not names.isdisjoint(ex.owners(ex.addressed(value) or ex.NOTHING)):
                if place.is_leaf and place.label in code.declarations:
                    names.add(place)
                else:
                    found = max(found, Effect.KEEPS)
        elif not names.isdisjoint(map(ex.bare, node.children)):
            kept = {
                "return": Effect.UNKNOWN,
                "list": Effect.KEEPS,
                "initializer_pair": Effect.KEEPS,
            }
            found = max(found, kept.get(node.label, Effect.READS))
        for position, argument in enumerate(node.children[1:] if node.label == "call" else ()):
            if ex.bare(argument) in names:
                limit = Effect.RELEASES if _always_runs(code, index) else Effect.MAY_RELEASE
                found = max(found, min(limit, of_call(node, position)))
    return found


def follows_first(code: Code, parameter: Tree) -> bool:
    """Says whether a function follows a pointer before it could have tested it."""
    first = next((i for i in code.statements if code.mentions(i, parameter)), None)
    if first is None or not _always_runs(code, first):
        return False
    nodes = list(code.own_nodes(first))
    return parameter in map(ex.dereferenced, nodes) and not any(n.label in _GUARDS for n in nodes)


def never_null(code: Code) -> bool:
    """Says whether a function ends the program rather than return a null pointer."""
    fatal = {b.subject for b in exits.bailouts(code) if b.actions[-1].label == "stmt"}
    return bool(code.results) and fatal.issuperset(code.results)


def wrapped(code: Code) -> list[str]:
    """Names the functions whose result it returns, unless it allocates more than that."""
    results = [
        ex.bare(part)
        for r in code.results
        for part in (r.children[2::2] if r.label == ex.CHOICE else [r])
    ]
    results = [
        ex.bare(r.children[1]) if ex.callee(r) in library.RETURN_FIRST and r.children[1:] else r
        for r in results
    ]
    values = [value for place, value in ex.assignments(code.tree) if place in results]
    origins = [name for name in map(ex.callee, [*values, *results]) if name]
    allocations = [
        call for call in ex.calls(code.tree) if ex.sounds_like_allocator(ex.callee(call))
    ]
    return origins if len(allocations) <= len(origins) else []


def _always_runs(code: Code, index: int) -> bool:
    is_outermost = code.parents[code.statement_at(index)] == code.body
    return is_outermost and not any(code.end(i) <= index for i, _ in code.each("return"))
