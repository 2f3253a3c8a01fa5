"""What a new way out of a function must do: say that it failed, and let go of what it holds."""

from collections.abc import Iterator

from tt_keras.checkers.c import exits, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.failure import Convention
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow import locks
from tt_keras.checkers.c.flow.states import OWED, Null, State
from tt_keras.checkers.c.flow.study import Study
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree
from tt_keras.trees.matching import destinations

_MAX_COPIED = 3


def is_null(subject: Tree) -> Tree:
    """Returns `subject == NULL`."""
    return Tree(ex.BINARY, [subject, "==", ex.NULL])


def is_valid(subject: Tree, release: Tree = ex.NOTHING) -> Tree:
    """Returns `subject != NULL`, or the like for a descriptor that a statement closes."""
    is_descriptor = ex.callee(ex.expression_of(release)) == "close"
    return Tree(ex.BINARY, [subject, *([">=", "0"] if is_descriptor else ["!=", "NULL"])])


def options(study: Study, flaw: Flaw, at: int) -> Iterator[list[Tree]]:
    """Yields what a null test could do, after the example of the nearest ones."""
    code, convention = study.code, Convention(study, flaw.hint)
    near = sorted(exits.bailouts(code), key=lambda b: (not b.origin, abs(b.at - at)))
    for bailout in near[:_MAX_COPIED]:
        last = bailout.actions[-1]
        steps = [
            a
            for a in bailout.actions[:-1]
            if ex.assignment(ex.expression_of(a)) and not any(ex.calls(a))
        ]
        yield [*steps, last]
    if flaw.hint and flaw.hint.label == "stmt":
        yield [flaw.hint]
    values = convention.failures()[:2]
    returned = code.results
    jumps = sorted(
        (i for i, node in code.each("goto") if code.label(node.children[0].label) > at),
        key=lambda i: abs(i - at),
    )
    for jump in dict.fromkeys(code.nodes[i] for i in jumps[:2]):
        yield [jump]
        if returned and returned[-1].label in code.declarations:
            yield from ([statements.assigning(returned[-1], value), jump] for value in values[:1])
    yield from (
        [[Tree("return", [])]] if convention.is_void else ([Tree("return", [v])] for v in values)
    )


def completed(old: Study, new: Study, flaw: Flaw) -> Tree:
    """Adds the releases and unlocks that a repair's new `return` has left out."""
    kept, changes = set(destinations(old.code, new.code).values()), {}
    for index, node in new.code.each("return"):
        if index not in kept:
            unlocks = [closing for at, closing in locks.left_open(new.graph) if at == index]
            others = [
                c
                for c in exits.customary_cleanups(new.code, index)
                if ex.released(c) not in (flaw.subject, *old.resources)
            ]
            changes[index] = [
                *unlocks,
                *map(statements.statement, others),
                *_owed(old, new, index),
                node,
            ]
    return new.code.edited(changes)


def held_members(old: Study, new: Study, at: int, owner: Tree) -> list[Tree]:
    """Returns the releases of the members that hold something at a way out, the latest first."""
    return [
        release
        for member, release in reversed(old.resources.items())
        if owner in ex.owners(member)
        and any(s.own in OWED for s in _states(new, at, member, release))
    ]


def _states(study: Study, at: int, subject: Tree, release: Tree) -> list[State]:
    return [way.state for way in study.track(subject, None, release).exits if way.at == at]


def _owed(old: Study, new: Study, at: int) -> Iterator[Tree]:
    """Yields the releases that a way out needs, of the latest resource first."""
    for subject, release in reversed(old.resources.items()):
        if all(fault.at != at for fault in new.track(subject, None, release).of_kind(Kind.LEAK)):
            continue
        name = ex.callee(ex.expression_of(release))
        # A plain `free` does not take the members along.
        yield from held_members(old, new, at, subject) if name.lower().endswith("free") else ()
        may_be_null = any(state.null != Null.NO for state in _states(new, at, subject, release))
        is_safe = name == "free" or not may_be_null or not old.guards(release)
        yield release if is_safe else Tree("if", [is_valid(subject, release), release])
