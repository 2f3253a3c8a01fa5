"""Quick looks at a function's text. Without a warning, they spare most functions the dataflow."""

from collections.abc import Callable, Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis import libc
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import Tree


def may_leak(code: Code) -> bool:
    """Says whether a variable gets something from the C library that an exit seems to forget."""
    for source in code.statements if code.tree.children[0].label != "main" else ():
        for place, value in filter(None, map(ex.assignment, code.own_nodes(source))):
            entry = libc.TABLE.get(ex.callee(value))
            is_new = entry and entry.result == libc.Result.NEW and code.is_automatic(place)
            if is_new and any(
                not _is_settled(code, at, source, place) for at in _exits(code, source)
            ):
                return True
    return False


def may_release_early(code: Code) -> bool:
    """Says whether something names what has been released, before a `return` or a new value."""
    for at, node in code.each("stmt"):
        call = ex.expression_of(node)
        if ex.callee(call) not in libc.TABLE or not (place := ex.released(call)):
            continue
        ends = (
            x
            for x in code.following(at)
            if code.nodes[x].label == "return" or code.assigns(x, place)
        )
        end = next((code.end(x) if code.nodes[x].label == "return" else x for x in ends), None)
        loops = [x for x in code.above(at) if code.nodes[x].label == "for" and end is None]
        if place in code.nodes[code.end(at) : end] or any(code.mentions(x, place) for x in loops):
            return True
    return False


def may_read_unset(code: Code) -> bool:
    """Says whether a variable without a value is read where no statement seems to have set it."""
    declared = (x for _, node in code.each("declare") for x in fragments.declarators(node))
    unset = {Tree(name) for name, kind, value in declared if not value and not kind.endswith("]")}
    unset -= {ex.addressed(x) for x in code.nodes} | {
        x.children[0] for x in code.nodes if ex.is_a(x, ex.MEMBER) and not ex.dereferenced(x)
    }
    for at, node in enumerate(code.nodes[code.body :] if unset else (), code.body):
        if not node.is_leaf or node not in unset or not code.is_automatic(node):
            continue
        parent, is_first = code.nodes[code.parents[at]], at == code.parents[at] + 1
        is_no_read = {"assign": is_first, ex.MEMBER: not is_first}.get(parent.label)
        if is_no_read or parent.label in ("declare", "pointer", "sizeof"):
            continue
        if not _is_done_before(code, code.statement_at(at), _setting(node)):
            return True
    return False


def _setting(variable: Tree) -> Callable[[Tree], bool]:
    return lambda node: ex.is_a(node, "assign") and node.children[0] == variable


def _exits(code: Code, source: int) -> Iterator[int]:
    yield from (at for at, _ in code.each("return") if at > source)
    yield from (x for x in code.children(code.body)[-1:] if code.nodes[x].label != "return")


def _is_settled(code: Code, at: int, source: int, place: Tree) -> bool:
    def settles(node: Tree) -> bool:
        is_stored = (pair := ex.assignment(node)) and ex.bare(pair[1]) == place
        return bool(is_stored) or ex.released(node) == place

    tests = (
        x
        for i in code.above(at)
        if code.nodes[i].label == "if"
        for x in ex.terms(code.nodes[i + 1], "||")
    )
    is_null = any(ex.failure_test(test) == (place, True) for test in tests)
    node = code.nodes[at]
    is_returned = node.label == "return" and any(ex.bare(x) == place for x in node.children)
    return (
        is_null or is_returned or _does(node, settles) or _is_done_before(code, at, settles, source)
    )


def _is_done_before(code: Code, at: int, is_it: Callable[[Tree], bool], start: int = 0) -> bool:
    """Says whether the statements that lead to one seem to do something on every way there."""
    for own in (x for x in (at, *code.above(at)) if x > code.body):
        if statements.is_statement(code.nodes[own]) and any(map(is_it, code.own_nodes(own))):
            return True
        for earlier in code.preceding(own):
            if earlier >= start and _does(code.nodes[earlier], is_it):
                return True
            if code.nodes[earlier].label == "label":
                return False
        if code.nodes[own].label == "label":
            return False
    return False


def _does(node: Tree, is_it: Callable[[Tree], bool]) -> bool:
    if ex.is_a(node, "if") and not any(map(is_it, node.children[0].walk())):
        branches = node.children[1:]
        is_a_guard = (
            not branches[1:]
            and ex.failure_test(node.children[0])[0]
            and any(map(ex.released, ex.calls(node)))
        )
        every = all(_does(x, is_it) or statements.leaves_its_list(x) for x in branches)
        return (
            any(_does(x, is_it) for x in branches)
            and every
            and bool(branches[1:] or (is_a_guard and not statements.leaves_its_list(branches[0])))
        )
    if ex.is_a(node, "block"):
        return any(_does(part, is_it) for part in node.children)
    return any(map(is_it, node.walk()))
