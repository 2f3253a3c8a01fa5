"""Tells a fix from a suggestion, by what a repair takes for granted.

Each reason completes "We cannot tell ...".
"""

from tt_keras.checkers.c import evidence, first_values, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.checks import Trial, intent
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind

# Any repair of these decides what the program does when something has failed.
OF_A_FAILURE = (Kind.NULL, Kind.REALLOC)
FAILURE = "what this function should do after that failure"
_EXIT = "whether its callers take the new exit for a failure"
_GUARD = "whether the guarded work may be skipped"
_FALLTHROUGH = "whether the case is meant to fall through"
_FIRST_VALUE = "which first value is right"
_INTENT = {
    Kind.BOUNDS: "which bound is right",
    Kind.SIZE: "which size is right",
    Kind.UNBOUNDED: "how large the buffer is",
    Kind.ASSIGNMENT: "whether the assignment is meant",
}


def unproved(trial: Trial) -> str:
    """Returns what makes a repair only a suggestion, or for a fix the empty string."""
    old, new, flaw = trial.old.code, trial.new.code, trial.flaw
    adds_a_test = _count_tests(new) - _count_guarded_releases(trial) > _count_tests(old)
    if _count_exits(new) > _count_exits(old):
        only_breaks = {jump.label for jump in trial.jumps[1]} == {"break"}
        return _FALLTHROUGH if only_breaks and not adds_a_test else _EXIT
    if adds_a_test:
        return _GUARD
    if flaw is None:
        return ""
    if flaw.kind in OF_A_FAILURE:
        return FAILURE
    if flaw.kind == Kind.UNINITIALISED and not first_values.fitting(trial.old, flaw).sure:
        return _FIRST_VALUE
    if flaw.kind in _INTENT:
        signs = evidence.signs(trial.old, evidence.ON_THE_PAGE)
        return "" if any(intent.mends(trial, sign) for sign in signs) else _INTENT[flaw.kind]
    return ""


def _count_exits(code: Code) -> int:
    simple = code.each("stmt", *statements.JUMPS)
    return sum(statements.leaves_its_list(node) for _, node in simple)


def _count_tests(code: Code) -> int:
    return sum(
        ex.is_a(node, "if") or ex.is_a(node, ex.CHOICE) or bool(ex.operands(node, "&&", "||"))
        for node in code.nodes
    )


def _count_guarded_releases(trial: Trial) -> int:
    """`if (file) fclose(file);` skips nothing that the function did before."""
    if not trial.flaw or trial.flaw.kind != Kind.LEAK:
        return 0
    code, fresh = trial.new.code, set(trial.fresh)
    return sum(
        all(inner in fresh for inner in code.statements if code.holds(index, inner))
        for index, _ in code.each("if")
    )
