"""What a new exit must prove: its failure is noticed, and it leaves nothing half done."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import conventions, libc
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.conventions import Callers, Handler
from tt_keras.checkers.c.analysis.dataflow import Exit
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules.precedent import LOGS, Failure, is_a_log, is_an_error
from tt_keras.trees import NO_NODE, Tree

WHAT_TO_DO = "what this function should do after that failure"
_NOTICED = "whether the callers of {} notice the failure"
_UNDONE = "what this function has to undo before it gives up there"


class Option(NamedTuple):
    """A way to give up, what is unproved about it, and the function's own exit that it follows."""

    actions: Sequence[Tree]
    unproved: str = ""
    precedent: Handler | None = None
    is_stated: bool = False
    is_last_resort: bool = False

    @property
    def is_guess(self) -> bool:
        """Whether nothing in the project shows it."""
        return self.is_last_resort or (not self.precedent and self.actions[-1].label == "return")


def unproved(change: Change, failure: Failure, option: Option) -> str:
    """Says what is left open about a repair that gives up in some way, if anything."""
    old, new = change.old, change.new
    if option.unproved:
        return option.unproved
    is_normal = failure.kind == libc.FILE and not option.is_stated
    if (is_normal or conventions.may_mean_nothing(old.scope, failure.call)) and _can_do_without(
        old, failure
    ):
        return f"whether the function can do without '{ex.text(failure.subject)}'"
    if old.ends_the_program(option.actions[-1]):
        return ""
    if is_after_a_fork(old, failure):
        return "whether that code runs in a child process, which must not return"
    exits = _failing(new, change.moved.get(failure.source, NO_NODE)) or [
        x for x in new.flow.exits if change.is_fresh(x.at)
    ]
    if not exits:
        return WHAT_TO_DO
    return _unnoticed(old, exits, failure, option.precedent) or _not_undone(
        old, exits, failure, option.precedent
    )


def is_after_a_fork(function: FunctionAnalysis, failure: Failure) -> bool:
    """Says whether the failure may happen in a child process."""
    return any(
        ex.callee(node) in ("fork", "vfork") for node in function.code.nodes[: failure.source]
    )


def _can_do_without(function: FunctionAnalysis, failure: Failure) -> bool:
    """A file may well be missing, so every run without it must crash. A descriptor never does."""
    flow = function.flow
    own = {x: its for x, its in flow.made.items() if function.source_of(x) == failure.source}
    errors = [x.at for x in conventions.handlers(function) if is_an_error(x)]
    states = [x.state for x in flow.exits if not any(function.code.holds(y, x.at) for y in errors)]
    return any(its.release == "close" for its in own.values()) or any(
        (failure.source, failure.kind) in state.failed
        or any(state.objects[x].signs & st.ZERO for x in own if x in state.objects)
        for state in states
    )


def _failing(function: FunctionAnalysis, source: int) -> list[Exit]:
    return [x for x in function.flow.exits if any(at == source for at, _ in x.state.failed)]


def _unnoticed(
    function: FunctionAnalysis, exits: Sequence[Exit], failure: Failure, precedent: Handler | None
) -> str:
    """The value must be one that no success returns, and that the callers test."""
    is_alike = bool(precedent and precedent.failure == failure.kind)
    if function.code.returns == "void":
        return "" if is_alike else _NOTICED.format(function.name)
    errors = {_sample(x.state, x.value) for x in exits}
    if len(errors) > 1 or (error := errors.pop()) is None:
        return WHAT_TO_DO
    if not (results := successes(function, error)):
        return "which result of this function stands for a failure"
    if function.name == "main":
        return "" if error else WHAT_TO_DO
    callers = conventions.callers(function.scope, function.name, error, results)
    # Where another exit returns the same, it may mean "none", and callers test for that.
    early = (x for x in conventions.handlers(function) if not x.is_fatal and not is_an_error(x))
    is_ambiguous = (
        not is_alike
        and error == 0
        and any(x.actions[-1].children[:1] and ex.is_null(x.actions[-1].children[0]) for x in early)
    )
    accepted = {
        Callers.TEST,
        *([Callers.NONE] if precedent else []),
        *([Callers.ANSWER] if is_alike else []),
    }
    return "" if callers in accepted and not is_ambiguous else _NOTICED.format(function.name)


def _sample(state: st.State, value: st.Value) -> int | None:
    if len(value) == 1 and isinstance(atom := next(iter(value)), int):
        return atom
    return {st.NEGATIVE: -1, st.ZERO: 0, st.POSITIVE: 1}.get(state.signs(value))


def successes(function: FunctionAnalysis, error: int) -> list[int]:
    """Returns samples of what it gives when nothing fails, unless that looks like an error."""
    guards = [x.at for x in conventions.handlers(function)]
    late = [
        x
        for x in function.flow.exits
        if not x.state.failed and not any(function.code.holds(y, x.at) for y in guards)
    ]
    values = {atom for x in late for atom in x.value}
    numbers = {atom for atom in values if isinstance(atom, int)} - {error}
    if error < 0:
        numbers = {number for number in numbers if number >= 0}
    is_computed = any(not isinstance(atom, int) for atom in values)
    if is_computed and error >= 0 and "*" not in function.scope.resolved(function.code.returns):
        is_boolean = function.scope.resolved(function.code.returns) in ("bool", "_Bool")
        return sorted(numbers) if numbers and not is_boolean else []
    return sorted(numbers) or ([1000] if is_computed else [])


def _not_undone(
    function: FunctionAnalysis, exits: Sequence[Exit], failure: Failure, precedent: Handler | None
) -> str:
    """The new exit may leave behind only what the exit that it follows does."""
    code, left = function.code, set[object]().union(*(_effects(x.state) for x in exits))
    released = {_released(x.state) for x in exits}
    if precedent is None:
        return (
            _UNDONE if left or released != {_released(x.state) for x in function.flow.exits} else ""
        )
    theirs = [x for x in function.flow.exits if code.holds(precedent.at, x.at)]
    theirs = theirs or _failing(function, precedent.source) or function.flow.exits
    if not released <= {_released(x.state) for x in theirs}:
        return _UNDONE
    between = range(code.end(failure.source), precedent.at)
    undoes = any(
        x.label == "stmt"
        and not is_a_log(x)
        and ex.callee(ex.expression_of(x))
        and not ex.released(ex.expression_of(x))
        for x in precedent.actions
    )
    calls = (
        x for x in (code.nodes[i] for i in between) if ex.is_a(x, "call") and x != precedent.call
    )
    if undoes and any(
        not function.scope.is_standard(ex.callee(x)) or "lock" in ex.callee(x) for x in calls
    ):
        return _UNDONE
    return "" if left <= set[object]().union(*(_effects(x.state) for x in theirs)) else _UNDONE


def _released(state: st.State) -> frozenset[object]:
    """Returns what a path has released of its caller's."""
    own = (x for x, its in state.objects.items() if its.released and st.is_input(x))
    return frozenset((getattr(x[0][2], "name", ""), *x[1:]) for x in own)


def _effects(state: st.State) -> Iterator[object]:
    """Yields the unknown calls that a path has made, and its stores that the caller can see."""
    yield from (name for name in state.calls - {libc.INPUT_OR_OUTPUT} if not LOGS.search(name))
    for name, cells in state.cells.items():
        if name[0][0] == st.INPUT and not st.is_variable(name):
            root = getattr(name[0][2], "name", name[0][2])
            for field, value in cells.items():
                steps = (step.partition(st.AS_GIVEN)[0] for step in name[1:])
                if state.signs(value) != st.ZERO and not field.endswith("*"):
                    yield root, *steps, field
