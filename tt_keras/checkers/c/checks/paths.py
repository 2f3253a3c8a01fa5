"""Checks along a function's paths: the flaw is gone, and no other has taken its place."""

import collections

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.checks.trial import Trial
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow import locks
from tt_keras.checkers.c.flow.states import OWED, Fault, Null, Own
from tt_keras.checkers.c.flow.study import Study
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_HARM = {
    Kind.DOUBLE_FREE: "release '{}' twice",
    Kind.USE_AFTER_FREE: "use '{}' after its release",
    Kind.BAD_FREE: "release '{}', which is not this function's to release",
    Kind.UNINITIALISED: "read '{}' before it is set",
    Kind.NULL: "use '{}' where it is null",
    Kind.LEAK: "leak '{}'",
    Kind.REALLOC: "lose '{}' if its reallocation fails",
}


# A function that gets such a warning owns its subject, even if that came in from outside.
_OF_WHAT_IS_HELD = (Kind.LEAK, Kind.DOUBLE_FREE, Kind.USE_AFTER_FREE)


def all_reachable(trial: Trial) -> str:
    """No statement is cut off, as a `free` after the `return` would be."""
    old, new = (study.graph.unreachable() for study in (trial.old, trial.new))
    return "it leaves code that can never run" if len(new) > len(old) else ""


def jumps_outward(trial: Trial) -> str:
    """A new `goto` leads on to a label of an enclosing block, and not into other code."""
    code = trial.new.code
    for index in (i for i in trial.fresh if code.nodes[i].label == "goto" and trial.flaw):
        label = code.label(code.nodes[index].children[0].label)
        block = next(i for i in code.above(label) if code.nodes[i].label == "block")
        if not code.holds(block, index) or label < index:
            return "it jumps into other code"
    return ""


def _of_flaw(study: Study, flaw: Flaw) -> list[Fault]:
    if flaw.subject is None:
        return []
    release = flaw.hint if flaw.kind == Kind.LEAK else None
    return study.track(flaw.subject, flaw.kind, release).of_kind(flaw.kind)


def flaw_is_gone(trial: Trial) -> str:
    """The fault at the warning's place is gone from every path, and has not moved elsewhere."""
    if not (flaw := trial.flaw):
        return ""
    old, new, at = trial.old.code, trial.new.code, trial.moved.get(flaw.at, NO_NODE)
    before, after = (_of_flaw(study, flaw) for study in (trial.old, trial.new))
    if not before:
        return "" if _touches(trial, flaw) else "it changes another place"
    is_there = at != NO_NODE and any(at in (fault.at, fault.via) for fault in after)
    if flaw.kind == Kind.LEAK and not any(flaw.at in (f.at, f.via) for f in before):
        is_there = False
    sure_before, sure_after = (sum(fault.sure for fault in side) for side in (before, after))
    is_less = len(after) < len(before) or sure_after < sure_before
    if flaw.kind == Kind.NULL and any(f.sure and f.at == flaw.at for f in before):
        is_less = sure_after < sure_before
    if is_there or not is_less or old.tree == new.tree:
        harm = _HARM[flaw.kind].format(ex.text(flaw.subject or ex.NOTHING))
        return f"the function could still {harm}"
    parts = (part for part in trial.new.subjects if flaw.subject in ex.owners(part))
    for part in parts if flaw.kind == Kind.USE_AFTER_FREE else ():
        if trial.new.track(part).of_kind(Kind.USE_AFTER_FREE):
            return f"the function could still {_HARM[flaw.kind].format(ex.text(part))}"
    return ""


def _touches(trial: Trial, flaw: Flaw) -> bool:
    """Where our flow cannot see a flaw, its repair must at least be at one of its places."""
    old, new = trial.old.code, trial.new.code
    if flaw.kind == Kind.LEAK:
        at = trial.moved.get(flaw.at, NO_NODE)
        return any(new.nodes[i] == flaw.hint and at in new.following(i) for i in trial.fresh)
    if flaw.kind == Kind.FALLTHROUGH:
        at = trial.moved.get(flaw.at, NO_NODE)
        return any(at in (new.siblings[i], new.end(i), new.parents[i]) for i in trial.fresh)
    loops = [i for i in old.above(flaw.at) if old.nodes[i].label in statements.LOOPS]
    places = [flaw.at, flaw.source, *(loops if flaw.kind == Kind.BOUNDS else [])]
    return any(
        i not in trial.moved or old.own_parts(i) != new.own_parts(trial.moved[i])
        for i in places
        if i != NO_NODE
    )


def no_new_fault(trial: Trial) -> str:
    """No variable gains a leak, a second release, a late use, or a read while unset or null."""
    old, new, flaw = trial.old, trial.new, trial.flaw
    resources = {**new.resources, **old.resources}
    for subject in _at_stake(trial):
        release, is_leak = resources.get(subject), False
        if flaw and subject == flaw.subject and flaw.kind in _OF_WHAT_IS_HELD:
            release, is_leak = flaw.hint or old.release_of(subject, flaw.at), True
        before, after = (
            study.track(subject, Kind.LEAK if is_leak else None, release) for study in (old, new)
        )
        for kind, harm in _HARM.items():
            if kind == Kind.LEAK and not (release and _may_leak(trial, subject)):
                continue
            if len(after.of_kind(kind)) > len(before.of_kind(kind)):
                return f"the function would then {harm.format(ex.text(subject))}"
    return ""


def is_not_reset_early(trial: Trial) -> str:
    """A macro that releases a pointer and sets it to null comes after its last use too."""
    flaw = trial.flaw
    if not flaw or flaw.kind != Kind.LEAK or not flaw.subject:
        return ""
    old, new = (s.track(flaw.subject, Kind.LEAK, flaw.hint).used for s in (trial.old, trial.new))
    was_null = {at for at, null in old if null == Null.YES}
    was_set = {at for at, null in old if null != Null.YES}
    for at in was_set & trial.moved.keys():
        nulls = {null for index, null in new if index == trial.moved[at]}
        if nulls == {Null.YES} or (Null.YES in nulls and at not in was_null):
            return f"the function would then use '{ex.text(flaw.subject)}' after its release"
    return ""


def _at_stake(trial: Trial) -> list[Tree]:
    """Returns the subjects whose paths a repair can have changed, the warning's first."""
    old, new = trial.old.code, trial.new.code
    subjects = list(
        dict.fromkeys([*filter(None, [trial.flaw and trial.flaw.subject]), *trial.new.subjects])
    )
    lost, gained = trial.jumps
    if lost or any(jump.label != "return" for jump in gained):
        return subjects
    # What differs lies between the start and the end that the two versions share.
    olds, news = ([node.label for node in code.nodes] for code in (old, new))
    start, end = (
        next((n for n, (a, b) in enumerate(zip(x, y, strict=False)) if a != b), min(len(x), len(y)))
        for x, y in ((olds, news), (olds[::-1], news[::-1]))
    )
    first = new.statement_at(min(start, len(news) - 1))
    first = start if new.nodes[first].label in statements.LISTS else first
    last = [i for i in trial.fresh if i >= first]
    changed = {
        *olds[first : len(olds) - end],
        *news[first : max([len(news) - end, *map(new.end, last)])],
    }
    changed.update(
        *(trial.new.graph.relatives(Tree(name)) for name in changed & new.declarations.keys())
    )
    return [
        s
        for s in subjects
        if ex.root(s) in changed or s == subjects[0] or (gained and s in trial.old.resources)
    ]


def _may_leak(trial: Trial, subject: Tree) -> bool:
    """The copy that a repair keeps of a grown block is handed back to the subject."""
    return subject.label in trial.old.code.declarations or not subject.is_leaf


def releases_only_its_own(trial: Trial) -> str:
    """A new release gets, on every path, either nothing or something that the function holds."""
    flaw, code = trial.flaw, trial.new.code
    if not flaw or flaw.kind not in (Kind.NULL, Kind.LEAK):
        return ""
    resources = {**trial.new.resources, **trial.old.resources}
    for call in trial.difference(lambda version: ex.calls(version.tree))[1]:
        subject = ex.released(call) or ex.NOTHING
        if subject == flaw.subject and flaw.kind == Kind.LEAK:
            track = trial.new.track(subject, Kind.LEAK, flaw.hint)
        elif subject in resources:
            track = trial.new.track(subject, None, resources[subject])
        else:
            continue
        places = [i for i in trial.fresh if ex.expression_of(code.nodes[i]) == call]
        owners = {own for at, own in track.released if at in places}
        is_borrowed = subject.is_leaf and not owners.isdisjoint([Own.FOREIGN, Own.STATIC])
        if is_borrowed or owners.isdisjoint(OWED):
            return f"it releases '{ex.text(subject)}', which is not always this function's there"
    return ""


def no_lock_is_left(trial: Trial) -> str:
    """A new way out does not keep a lock, or leave a `va_list` open."""
    old, new = trial.old, trial.new
    if not trial.flaw or not any(new.code.nodes[i].label in statements.JUMPS for i in trial.fresh):
        return ""
    before, after = (
        collections.Counter(closing for _, closing in locks.left_open(study.graph))
        for study in (old, new)
    )
    return next((f"it leaves without '{ex.text(closing)}'" for closing in after - before), "")


def holds_in_every_configuration(trial: Trial) -> str:
    """What is new needs no variable and no label that an `#if` elsewhere may leave out."""
    code = trial.new.code

    def conditions(index: int) -> set[tuple[Tree, ...]]:
        around = (code.nodes[i] for i in code.above(index))
        return {node.children[:2] for node in around if node.label in statements.CONDITIONALS}

    for index in trial.fresh if trial.flaw else ():
        for name in (node.label for node in code.own_nodes(index) if node.is_leaf):
            is_label = code.nodes[index].label == "goto"
            homes = [code.label(name)] if is_label else code.declarations.get(name, [])
            if len(homes) == 1 and not conditions(homes[0]) <= conditions(index):
                return f"'{name}' exists only in some configurations"
    return ""
