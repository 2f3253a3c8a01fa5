"""Checks that a repair leaves a function's results right."""

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import first_values
from tt_keras.checkers.c.checks.trial import Trial
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE


def result_is_unchanged(trial: Trial) -> str:
    """A `return` that becomes a jump to the clean-up still gives its value, and does no more."""
    flaw = trial.flaw
    if not flaw or flaw.kind != Kind.LEAK or not flaw.subject or not (jumps := trial.new_jumps):
        return ""
    old, new = trial.old.code, trial.new.code
    was, jump = old.nodes[flaw.at], new.nodes[jumps[0]]
    if was.label == jump.label == "return":
        fresh = new.declarations.keys() - old.declarations.keys()
        return "" if was == jump or fresh else "it changes the result"
    if was.label != "return" or jump.label != "goto":
        return "it changes where the function goes on"
    wanted = ex.bare(was.children[0]) if was.children else ex.NOTHING
    for way in trial.new.track(flaw.subject, Kind.LEAK, flaw.hint, through=jumps[0]).exits:
        named = (
            [ex.bare(value) for value in new.nodes[way.at].children] if way.at != new.body else []
        )
        is_stored = any(
            ex.assignment(ex.expression_of(new.nodes[i]))
            in [(n, v) for n in named for v in was.children]
            for i in trial.fresh
        )
        is_same = (
            way.value == wanted
            or named == [wanted]
            or is_stored
            or (ex.is_null(way.value) and ex.is_null(wanted))
        )
        if not is_same:
            return "it changes the result"
    users = [i for i, node in old.each("goto") if node == jump]
    tail = new.label(jump.children[0].label)
    is_cleanup = all(
        ex.released(call) for i in (tail, *new.following(tail)) for call in ex.calls(new.nodes[i])
    )
    return (
        ""
        if is_cleanup or any(i < flaw.at for i in users)
        else "it jumps to code that does more than clean up"
    )


def first_value_fits(trial: Trial) -> str:
    """An initial value is one that the function's own use of the variable calls for."""
    flaw, code = trial.flaw, trial.new.code
    if not flaw or flaw.kind != Kind.UNINITIALISED or not flaw.subject:
        return ""
    name = flaw.subject.label
    declaration = code.declaration_of(name, trial.moved.get(flaw.at, NO_NODE))
    value = code.assigns(declaration, flaw.subject) if declaration != NO_NODE else None
    if value not in first_values.fitting(trial.old, flaw).values:
        return f"nothing shows that this is the right first value of '{name}'"
    return ""
