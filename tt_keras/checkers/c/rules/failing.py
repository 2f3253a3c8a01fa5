"""How a function should give up when a call fails, as it, its callers or its project show."""

import re
from collections.abc import Iterator, Mapping, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis import conventions, libc
from tt_keras.checkers.c.analysis.conventions import Handler
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Ending
from tt_keras.checkers.c.rules.new_exit import WHAT_TO_DO, Option, is_after_a_fork
from tt_keras.checkers.c.rules.precedent import (
    Failure,
    adapted,
    can_use,
    extras,
    is_a_log,
    is_an_error,
    perror_of,
    with_its_cause,
)
from tt_keras.errors import InputError
from tt_keras.trees import NO_NODE, Tree

_INVERSES = [
    ("lock", "unlock"),
    ("LOCK", "UNLOCK"),
    ("begin", "end"),
    ("enter", "leave"),
    ("++", "--"),
]
_MIN_FAR_PRECEDENTS = 2
_KEYS = {libc.MEMORY: "malloc", libc.FILE: "fopen"}


def stated(setting: Mapping[str, str]) -> dict[str, Sequence[Tree]]:
    """Parses the statements of `on_failure`, or raises `InputError`."""
    found: dict[str, Sequence[Tree]] = {}
    for name, text in setting.items():
        block = fragments.statement(f"{{ {text.strip().removesuffix(';')}; }}")
        if not (block and text.strip()):
            raise InputError(f"on_failure: cannot parse the statement for {name}: {text}")
        found[name] = block.children
    return found


def setting_for(failure: Failure) -> str:
    """Returns the key of `on_failure` that covers a failure and its like, if there is one."""
    return _KEYS.get(failure.kind, "")


def options(
    function: FunctionAnalysis, failure: Failure, on_failure: Mapping[str, Sequence[Tree]]
) -> Iterator[Option]:
    """Yields the ways to give up, from near to far. `unproved` has more to say of each."""
    said = on_failure.get(ex.callee(failure.call)) or on_failure.get(setting_for(failure))
    # The helper itself cannot fall back on itself.
    if said and not any(function.name in action.leaves() for action in said):
        yield Option(said, is_stated=True)
        return
    if is_after_a_fork(function, failure):
        branches = (
            function.code.nodes[x]
            for x in function.code.above(failure.source)
            if x > function.code.body
        )
        if any(x.label == "block" and function.ends_the_program(x.children[-1]) for x in branches):
            yield Option([statements.statement(Tree("call", ["_exit", "1"]))], WHAT_TO_DO)
            return
    own = [x for x in conventions.handlers(function) if _is_compiled_with(x, failure.source)]
    own.sort(key=lambda x: (x.at > failure.source, abs(x.at - failure.source)))
    alike = [x for x in own if x.failure == failure.kind != ""]
    is_known = failure.kind in _KEYS
    errors = sorted((x for x in own if x not in alike and is_an_error(x)), key=lambda x: x.is_fatal)
    reports = any(map(_says_why, (*alike, *errors)))
    for handler in [*alike[:3], *errors[:3]]:
        if actions := adapted(handler, function, failure):
            is_sure = is_known and (handler in alike or not alike) and _is_declared(handler)
            is_sure &= not extras(handler) or (handler in alike and handler.at < failure.source)
            actions, fits = (
                (actions, True) if handler in alike else with_its_cause(function, actions, failure)
            )
            yield Option(actions, "" if is_sure and fits else WHAT_TO_DO, handler)
    undoing = _undoing(function, failure)
    results = (x.actions[-1].children for x in [*alike, *errors] if x.actions[-1].label == "return")
    constants = (
        x[0]
        for x in results
        if x and function.scope.number(x[0]) is not None and not ex.bare(x[0]).label.isupper()
    )
    value = next(constants, None) or error_value(function) if is_known else None
    # Where the other exits say what went wrong, a silent one is no fix.
    returning = (
        [Option([*undoing, Tree("return", [value])], WHAT_TO_DO if reports else "")]
        if value
        else []
    )
    is_taken = value in function.code.results
    yield from [] if is_taken else returning
    # A library that can return must not end its user's program on a mere guess.
    may_return, doubtful = bool(value) and not _is_a_program(function), []
    for option in _fatal(function, failure) if is_known else ():
        if option.unproved and may_return:
            doubtful.append(option._replace(is_last_resort=True))
        else:
            yield option
    has_exits = any(handler.failure in _KEYS for handler in own)
    ending = [_ending(function, failure, has_exits)] if is_known else []
    yield from (x for x in ending if not x.is_guess)
    yield from returning if is_taken else []
    if function.code.returns == "void" or (value := value or error_value(function)):
        yield Option([*undoing, Tree("return", [value] if value else [])], WHAT_TO_DO)
    yield from (*doubtful, *(x for x in ending if x.is_guess))


def _says_why(handler: Handler) -> bool:
    """Says whether an exit logs, or stores the code of its error for the caller."""
    stores = (pair for action in extras(handler) for pair in ex.assignments(action))
    return any(map(is_a_log, handler.actions[:-1])) or any(
        ex.is_constant(value) and not ex.is_null(value) for _, value in stores
    )


def _is_a_program(function: FunctionAnalysis) -> bool:
    """Says whether its file always has a `main`, or ends the program elsewhere."""
    source = function.scope.source
    ends = (*source.functions.get("main", ()), *filter(source.is_a_call, source.uses("exit")))
    return not all(map(source.is_conditional, ends))


def _precedents(function: FunctionAnalysis, failure: Failure, in_project: bool) -> list[Handler]:
    return conventions.precedents(function, failure.kind, in_project, ex.callee(failure.call))


def _ending(function: FunctionAnalysis, failure: Failure, has_exits: bool) -> Option:
    """Ends the program in plain words, which is no worse than the crash, and hides nothing.

    It is a last resort where such functions have a way of their own, or where a library can return.
    """
    is_void = function.code.returns == "void"
    others = (x for far in (False, True) for x in _precedents(function, failure, far))
    has_exits = has_exits or any(not is_void or x.function.code.returns == "void" for x in others)
    is_fitting = not has_exits and (_is_a_program(function) or is_void)
    calls = perror_of(failure), Tree("call", ["exit", "EXIT_FAILURE"])
    return Option([*map(statements.statement, calls)], WHAT_TO_DO, is_last_resort=not is_fitting)


def _undoing(function: FunctionAnalysis, failure: Failure) -> list[Tree]:
    """Returns the later statements that undo earlier ones, as `unlock(m)` does `lock(m)`."""
    code, found = function.code, list[Tree]()
    around = [x for x in (failure.source, *code.above(failure.source)) if x > code.body]
    later = {ex.text(code.nodes[x]): code.nodes[x] for at in around for x in code.following(at)}
    earlier = [
        ex.text(code.nodes[x])
        for at in around
        for x in code.preceding(at)
        if code.nodes[x].label == "stmt"
    ]
    for number, text in enumerate(earlier):
        inverses = (text.replace(one, other, 1) for one, other in _INVERSES if one in text)
        found += [later[x] for x in inverses if x in later and x not in earlier[:number]][:1]
    return found


def _returns_true(function: FunctionAnalysis) -> bool:
    """Says whether it ends in `return 1`, and has no other result but 0."""
    numbers = [function.scope.number(result) for result in function.code.results]
    return numbers[-1:] == [1] and {*numbers} <= {0, 1}


def _fatal(function: FunctionAnalysis, failure: Failure) -> Iterator[Option]:
    """Conventions are sparse and mixed, so a precedent counts only if nothing contradicts it."""
    for in_project in (False, True):
        found = _precedents(function, failure, in_project)
        is_mixed = any(not handler.is_fatal for handler in found)
        fatal = [
            x
            for x in found
            if x.is_fatal
            and "pthread_exit" not in x.actions[-1].leaves()
            and _is_compiled_with(x, NO_NODE)
        ]
        # One far precedent may be the habit of another program, or of a copied file.
        is_open = is_mixed or (in_project and len(fatal) < _MIN_FAR_PRECEDENTS)
        for handler in fatal[:3]:
            if actions := adapted(handler, function, failure):
                yield Option(actions, WHAT_TO_DO if is_open or not _is_declared(handler) else "")
        helpers = conventions.memory_helpers(function) if failure.kind == libc.MEMORY else ()
        for helper in (x for x in helpers if not in_project and can_use(function, [x])):
            yield Option([helper], WHAT_TO_DO if is_mixed else "")
        if found:
            return


def _is_compiled_with(handler: Handler, at: int) -> bool:
    """What stands under an `#if` may name things that exist only there."""
    code = handler.function.code
    around = (x for x in code.above(handler.at) if code.nodes[x].label in statements.CONDITIONALS)
    return all(code.holds(x, at) for x in around)


def _is_declared(handler: Handler) -> bool:
    """A function that only sounds fatal may return, and one that is fatal may report success."""
    if handler.function.endings(handler.actions[-1]) == [Ending.SUCCESS]:
        return ex.callee(ex.expression_of(handler.actions[-1])) == "exit"
    scope, name = handler.function.scope, ex.callee(ex.expression_of(handler.actions[-1]))
    known = scope.is_standard(name) or scope.definers(name) or scope.macros(name)
    return not handler.is_fatal or bool(known) or scope.is_declared_fatal(name)


def jumps_on_errors(function: FunctionAnalysis) -> bool:
    """Says whether an exit that reports a failure goes through a label."""
    return any(
        x.actions[-1].label == "goto" and is_an_error(x) for x in conventions.handlers(function)
    )


def error_value(function: FunctionAnalysis) -> Tree | None:
    """Returns what a function of this type usually returns on failure."""
    kind = function.scope.resolved(function.code.returns)
    if function.name == "main":
        return Tree("1")
    if kind in ("bool", "_Bool"):
        return Tree("false")
    if function.scope.is_number(kind) and _returns_true(function):
        return ex.ZERO
    is_signed = re.fullmatch(r"int|long|ssize_t|long long|short", kind)
    return ex.NULL if kind.endswith("*") else Tree("-1") if is_signed else None
