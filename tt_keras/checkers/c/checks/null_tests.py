"""Checks that a new null test fails when it should, and only then."""

import re

from tt_keras.checkers.c import exits, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.checks.trial import Trial
from tt_keras.checkers.c.failure import Convention
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.steps import Op
from tt_keras.checkers.c.flow.study import Study
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_MAX_SKIPPED = 6
_ANSWERS = re.compile(r"(?:^|_)(?:is|has|cmp|compare|equals?)(?:_|$)|cmp$")


def _allocates(trial: Trial, flaw: Flaw) -> bool:
    return ex.sounds_like_allocator(exits.origin(trial.old.code, flaw.source, flaw.subject))


def failure_ends_the_work(trial: Trial) -> str:
    """A function does not go on without what it failed to allocate, unless it returns that."""
    flaw, old, new = trial.flaw, trial.old.code, trial.new.code
    if not flaw or flaw.kind != Kind.NULL or not _allocates(trial, flaw):
        return ""
    guards = [
        i
        for i in trial.fresh
        if new.nodes[i].label == "if" and ex.null_test(new.nodes[i + 1]) == (flaw.subject, False)
    ]
    rests = [[new.nodes[i] for i in new.following(guard)] for guard in guards]
    if flaw.subject in old.results and any(
        len(rest) == 1 and rest[0].label == "return" for rest in rests
    ):
        return ""
    use = trial.moved.get(flaw.at, len(new.nodes))
    tests = [
        b for b in exits.bailouts(new) if b.subject == flaw.subject and flaw.source <= b.at <= use
    ]
    leaves = any(
        b.actions[-1].label not in ("break", "continue") or not trial.jumps[1] for b in tests
    )
    return "" if leaves else "it goes on as if the allocation had not failed"


def outputs_are_still_set(trial: Trial) -> str:
    """A guard skips little, and does not leave the caller with an unset output."""
    flaw, code = trial.flaw, trial.new.code
    guards = [
        i
        for i in trial.fresh
        if code.nodes[i].label == "if" and not statements.leaves_its_list(code.nodes[i].children[1])
    ]
    skipped = [
        i for guard in guards for i in code.statements if flaw and guard < i < code.end(guard)
    ]
    if sum(code.nodes[i].label != "block" for i in skipped) > _MAX_SKIPPED:
        return "it would skip much of the function in silence"
    for index in skipped:
        for place, _ in code.stores(index):
            pointer = ex.outer(place) if place.label == ex.POINTER else None
            if flaw and pointer and pointer != flaw.subject and pointer.label in code.parameters:
                return f"it goes on without setting '{ex.text(place)}'"
    return ""


def failure_is_reported(trial: Trial) -> str:
    """A new way out returns what means failure in this function."""
    flaw, code = trial.flaw, trial.new.code
    if not flaw or not flaw.subject or flaw.kind not in (Kind.NULL, Kind.REALLOC):
        return ""
    convention, jumps = (
        Convention(trial.old, flaw.hint),
        trial.new_jumps if trial.jumps[1] else [],
    )
    # A test may also join the alternatives of an old way out.
    had = {
        trial.moved.get(b.at) for b in exits.bailouts(trial.old.code) if b.subject == flaw.subject
    }
    joined = [
        b.at
        for b in exits.bailouts(code)
        if b.subject == flaw.subject and b.at not in (*had, *trial.fresh)
    ]
    jumps += [code.statement_at(code.end(index) - 1) for index in joined]
    for jump in (i for i in jumps if code.nodes[i].label in ("return", "goto")):
        for way in trial.new.track(flaw.subject, Kind.NULL, through=jump).exits:
            is_neutral = not _allocates(trial, flaw) and _is_neutral(trial.old, way.value)
            if not (is_neutral or convention.is_failure(way.value)):
                return "it does not tell the caller of the failure"
            if jump in trial.fresh and not convention.suits(
                way.value, flaw.kind == Kind.REALLOC or _allocates(trial, flaw)
            ):
                return f"'{ex.text(way.value)}' would name the wrong cause"
    return ""


def exit_is_a_failure(trial: Trial) -> str:
    """A program that gives up does not end with the status of success."""
    _, added = trial.difference(lambda code: ex.calls(code.tree))
    for call in added if trial.flaw else ():
        status = ex.bare(call.children[-1])
        if ex.sounds_fatal(ex.callee(call)) and status.label in ("0", "EXIT_SUCCESS", "EX_OK"):
            return f"'{ex.text(call)}' would report a failure as a success"
    return ""


def _is_neutral(study: Study, value: Tree) -> bool:
    """For a missing argument, a function may give the answer that it gives for its other ones."""
    lasts = (b.actions[-1] for b in exits.bailouts(study.code) if not b.origin)
    return ex.is_constant(value) and any(
        value in map(ex.bare, last.children) for last in lasts if last.label == "return"
    )


def success_is_kept(trial: Trial) -> str:
    """A new test gives up only where the null pointer would have done harm."""
    flaw, old = trial.flaw, trial.old
    if not flaw or flaw.kind != Kind.NULL or not flaw.subject:
        return ""
    origins = {after: before for before, after in trial.moved.items()}
    known = {b.at for b in exits.bailouts(old.code) if b.subject == flaw.subject}
    for bailout in exits.bailouts(trial.new.code):
        if bailout.subject != flaw.subject or origins.get(bailout.at) in known:
            continue
        following = next(
            (origins[i] for i in trial.new.code.following(bailout.at) if i in origins), NO_NODE
        )
        if ex.sounds_like_allocator(bailout.origin) and bailout.at < trial.moved.get(flaw.at, 0):
            if any(
                old.code.assigns(i, flaw.subject) is None and i < flaw.at and i >= following
                for i in known
            ):
                return f"'{ex.text(flaw.subject)}' is tested already"
        elif following != NO_NODE and _works_without(old, following, flaw.subject):
            return f"it gives up where the function can do without '{ex.text(flaw.subject)}'"
    return ""


def _works_without(study: Study, start: int, subject: Tree) -> bool:
    """Says whether a path from a statement has an effect, and never uses a null subject."""
    graph, convention = study.graph, Convention(study)
    seen, stack = set(), [(graph.entries[start], False)]
    while stack:
        if (item := stack.pop()) in seen:
            continue
        seen.add(item)
        step, has_worked = graph.steps[item[0]], item[1]
        successors = step.successors
        if step.op == Op.FOLLOW and step.tree == subject:
            continue
        if (
            step.op == Op.CALL
            and subject in map(ex.bare, step.tree.children[1:])
            and not ex.released(step.tree)
        ):
            continue
        if step.op == Op.SET and step.tree in (subject, *ex.owners(subject)):
            return True
        fails = (
            step.op == Op.RETURN
            and ex.number(step.tree) != 1
            and not convention.is_void
            and convention.is_failure(step.tree)
        )
        if step.op == Op.RETURN and has_worked and not fails:
            return True
        works = step.op == Op.CALL or (step.op == Op.SET and not step.tree.is_leaf)
        if step.op == Op.TEST and (test := ex.null_test(step.tree)) and test[0] == subject:
            # A function that tests for null expects it on this path.
            successors, works = [successors[not test[1]]], True
        stack += [(successor, has_worked or works) for successor in successors]
    return False


def is_not_foregone(trial: Trial) -> str:
    """A test is about the value that is used, and not about the null that it starts with."""
    flaw, code = trial.flaw, trial.new.code
    if not flaw or flaw.kind != Kind.NULL or not flaw.subject:
        return ""
    use = trial.moved.get(flaw.at, 0)
    for test in (
        b.at for b in exits.bailouts(code) if b.subject == flaw.subject and b.at in trial.fresh
    ):
        if any(
            code.end(test) <= i < use and code.assigns(i, flaw.subject) for i in code.statements
        ):
            return f"it tests '{ex.text(flaw.subject)}' before that is set"
    return ""


def is_near_its_allocation(trial: Trial) -> str:
    """A failed allocation is tested as it came, before any loop that works with it."""
    flaw, old, new = trial.flaw, trial.old.code, trial.new.code
    if not flaw or flaw.kind != Kind.NULL or not flaw.subject or flaw.source == NO_NODE:
        return ""
    name, value = ex.text(flaw.subject), old.assigns(flaw.source, flaw.subject) or ex.NOTHING
    if ex.operands(value, "+", "-") and any(
        map(ex.sounds_like_allocator, map(ex.callee, ex.calls(value)))
    ):
        return f"'{name}' has an offset, and so is not null when its allocation fails"
    source = trial.moved.get(flaw.source)
    if source is None or not _allocates(trial, flaw):
        return ""
    tests = (b.at for b in exits.bailouts(new) if b.subject == flaw.subject and b.at in trial.fresh)
    loops = (i for at in tests for i in new.above(at) if new.nodes[i].label in statements.LOOPS)
    if any(loop > source for loop in loops):
        return f"it tests '{name}' inside a loop, long after its allocation"
    return ""


def can_say_so(trial: Trial) -> str:
    """Some functions have no answer that means failure, and no caller that expects one."""
    flaw, code = trial.flaw, trial.old.code
    jumps = [i for i in trial.new_jumps if trial.new.code.nodes[i].label == "return"]
    if not flaw or not flaw.subject or flaw.kind != Kind.NULL or not (jumps and trial.jumps[1]):
        return ""
    if not _allocates(trial, flaw) or any(b.origin for b in exits.bailouts(code)):
        return ""
    name = code.tree.children[0].label
    if _ANSWERS.search(name):
        return f"any answer that {name} then gave would be taken for a real one"
    # To skip its work in silence may be worse than to crash, unless the file does so elsewhere.
    is_custom = flaw.hint is not None and flaw.hint.label == "return"
    if Convention(trial.old).is_void and (
        ex.root(flaw.subject) in code.parameters or not is_custom
    ):
        return f"{name} cannot tell its caller that '{ex.text(flaw.subject)}' is missing"
    return ""
