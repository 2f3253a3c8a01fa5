"""What a new way out of a function must do: say that it failed, and let go of what it holds."""

from collections.abc import Iterator

from tt_keras.frontends.c import exits, statements
from tt_keras.frontends.c import expressions as ex
from tt_keras.frontends.c.failure import Convention
from tt_keras.frontends.c.flaw import Flaw
from tt_keras.frontends.c.flow.study import Study
from tt_keras.frontends.c.flow.tracking import Null, Own
from tt_keras.frontends.diagnostic import Kind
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
    returned = [ex.bare(v) for _, node in code.each("return") for v in node.children]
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


def completed(old: Study, new: Study) -> Tree:
    """Adds the releases and unlocks that a repair's new `return` has left out."""
    code, kept = new.code, set(destinations(old.code, new.code).values())
    changes = {}
    for index, node in code.each("return"):
        if index in kept:
            continue
        # A member goes before its owner, so the owner's release is added in a first round.
        owed = [*new.held_locks(index)]
        for subject, release in reversed(old.resources.items()):
            track = new.track(subject, None, release)
            if any(fault.at == index for fault in track.of_kind(Kind.LEAK)):
                states = [way.state for way in track.exits if way.at == index]
                may_be_null = any(state.null != Null.NO for state in states)
                is_safe = (
                    ex.callee(ex.expression_of(release)) == "free"
                    or not may_be_null
                    or not old.guards(release)
                )
                members = [r for member, r in reversed(old.resources.items()) if subject in ex.owners(member)
                           and "free" in ex.callee(ex.expression_of(release)).lower()[-4:]
                           and any(w.at == index and w.state.own in (Own.HELD, Own.LENT) for w in new.track(member, None, r).exits)]  # fmt: skip
                owed += [
                    *members,
                    release if is_safe else Tree("if", [is_valid(subject, release), release]),
                ]
        if owed:
            changes[index] = [*owed, node]
    return code.edited(changes)
