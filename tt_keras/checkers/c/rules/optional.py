"""Tests a pointer that may be null although no call has failed. Each form is a suggestion."""

import functools
import itertools
from collections.abc import Iterator, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import conventions
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Harm
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules.precedent import is_an_error
from tt_keras.trees import Tree

_MAX_GUARDS = 3


def with_the_other_arguments(function: FunctionAnalysis, at: int, subject: Tree) -> Iterator[Tree]:
    """Adds its test to an early exit that already checks what the function is given."""
    code, owners = function.code, ex.owners(subject)
    if ex.root(subject) not in code.parameters:
        return
    for handler in conventions.handlers(function):
        test = code.nodes[handler.at]
        if code.parents[handler.at] != code.body or code.end(handler.at) > at or test.label != "if":
            continue
        terms = ex.terms(test.children[0], "||")
        given = (x for x in test.children[0].walk() if x.is_leaf and x.label in code.declarations)
        is_about_arguments = {x.label for x in given} <= {*code.parameters} and any(
            ex.mentions(term, Tree(name)) for term in terms for name in code.parameters
        )
        tested = [found[0] for term in terms if (found := ex.null_test(term)) and found[1]]
        is_akin = any(x in owners or ex.owners(x) == owners for x in tested)
        if is_about_arguments and (is_akin or (is_an_error(handler) and not owners)):
            either = Tree(ex.BINARY, [test.children[0], "||", ex.is_invalid(subject)])
            yield code.edited({handler.at + 1: [either]})
            return


def at_each_use(function: FunctionAnalysis, at: int, subject: Tree) -> Iterator[tuple[Tree, int]]:
    """Guards one use, and then each that the null pointer would go on to. It also counts them."""
    now = function
    for count in range(1, _MAX_GUARDS + 1):
        forms = (form(now, at, subject) for form in (_in_its_condition, _around_its_call))
        if not (tree := next(itertools.chain(*forms), None)):
            return
        now = function.changed(tree)
        change = Change(function, now)
        if not (later := uncovered(change, subject) or _handed_on(change, subject)):
            yield tree, count
            return
        at = later[0]


def uncovered(change: Change, subject: Tree) -> list[int]:
    """Lists the uses that a null pointer now reaches: new ones, and those after a new guard."""
    code = change.new.code
    known = {change.moved.get(x.at) for x in change.old.faults(Harm.NULL) if x.place == subject}
    guards = (
        at
        for at, node in code.each("if")
        if change.is_fresh(at) and ex.failure_test(node.children[0]) == (subject, False)
    )
    known -= {at for guard in guards for at in code.following(guard)}
    return [x.at for x in change.new.faults(Harm.NULL) if x.place == subject and x.at not in known]


def _handed_on(change: Change, subject: Tree) -> list[int]:
    """Lists the later statements that give it untested to a function that we cannot see."""
    code, scope = change.new.code, change.new.scope
    first = next(at for at in range(code.body, len(code.nodes)) if change.is_fresh(at))

    def is_tested(at: int) -> bool:
        tests = (code.nodes[x + 1] for x in (at, *code.above(at)) if code.nodes[x].label == "if")
        terms = (term for test in tests for term in ex.terms(test, "&&", "||"))
        return any(ex.failure_test(term)[0] == subject for term in terms)

    return [
        at
        for at in code.statements
        for call in (x for x in code.own_nodes(at) if ex.is_a(x, "call") and at > first)
        if subject in map(ex.bare, call.children[1:]) and not ex.released(call)
        if not (
            scope.is_standard(ex.callee(call)) or scope.definers(ex.callee(call)) or is_tested(at)
        )
    ]


def _in_its_condition(function: FunctionAnalysis, at: int, subject: Tree) -> Iterator[Tree]:
    """A null pointer takes a branch that gives up or is for a member of 0, and skips any other."""
    code, node = function.code, function.code.nodes[at]
    if node.label not in ("if", "while") or any(ex.assignments(node.children[0])):
        return
    gives_up = any(x.at == at and is_an_error(x) for x in conventions.handlers(function))
    place, is_for_zero = ex.null_test(node.children[0]) or (ex.NOTHING, False)
    gives_up |= is_for_zero and subject in ex.owners(place) and node.label == "if"
    condition = node.children[0]
    named = (x for x in ex.terms(condition, "||") if ex.mentions(x, subject))
    gives_up &= not ex.operands(next(named, ex.NOTHING), "&&")
    whole = _inserted(condition, "||", subject) if gives_up else _guarded(condition, subject)
    yield code.edited({at + 1: [whole]})


def _inserted(condition: Tree, sign: str, subject: Tree) -> Tree:
    """Adds the test to a chain of `&&` or `||`, before the first term that names the pointer."""
    terms = ex.terms(condition, sign)
    first = next((n for n, term in enumerate(terms) if ex.mentions(term, subject)), 0)
    test = ex.is_invalid(subject) if sign == "||" else ex.is_valid(subject)
    return _chain(sign, [*terms[:first], test, *terms[first:]])


def _guarded(condition: Tree, subject: Tree) -> Tree:
    """Guards only the alternatives that name the pointer, since the others hold without it."""
    if ex.is_a(condition, "paren") and ex.operands(condition, "&&", "||"):
        return Tree("paren", [_guarded(condition.children[0], subject)])
    if not (ex.is_a(condition, ex.BINARY) and ex.operands(condition, "||")):
        terms = ex.terms(condition, "&&")
        named = [term for term in terms if ex.mentions(term, subject)]
        if len(named) == 1 and ex.is_a(named[0], "paren") and ex.operands(named[0], "||"):
            return _chain("&&", [_guarded(x, subject) if x in named else x for x in terms])
        return _inserted(condition, "&&", subject)

    def own(term: Tree) -> Tree:
        found = _guarded(term, subject)
        return found if ex.is_a(found, "paren") else Tree("paren", [found])

    terms = ex.terms(condition, "||")
    return _chain("||", [own(x) if ex.mentions(x, subject) else x for x in terms])


def _chain(sign: str, terms: Sequence[Tree]) -> Tree:
    return functools.reduce(lambda a, b: Tree(ex.BINARY, [a, sign, b]), terms)


def _around_its_call(function: FunctionAnalysis, at: int, subject: Tree) -> Iterator[Tree]:
    """Skips a call whose result is not used, in a function that has no way to report a failure."""
    node = function.code.nodes[at]
    can_report = any(is_an_error(x) and not x.is_fatal for x in conventions.handlers(function))
    if ex.is_a(ex.expression_of(node), "call") and not can_report:
        yield function.code.edited({at: [Tree("if", [ex.is_valid(subject), node])]})
