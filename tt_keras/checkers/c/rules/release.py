"""A release that comes before the last use, that comes twice, or that does not fit its block.

```use-after-free
-    free(node);
     next = node->next;
+    free(node);
```

```extra-free
     free(squares);
     puts("done");
-    free(squares);
```

```mismatched-free
     FILE *out = popen(command, "w");
-    fclose(out);
+    pclose(out);
```

A fix moves, removes or replaces the release, resets the pointer, or reads a value first. It changes
nothing else, and the repaired function must release the block once on every path that did.
"""

from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, signs, statements
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Fault, Harm
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import releasing
from tt_keras.checkers.c.rules.base import Diagnosis, Proposal, Rule, Weight
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.base import Rejected
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_KINDS = {
    Harm.DOUBLE_FREE: Kind.DOUBLE_FREE,
    Harm.USE_AFTER_FREE: Kind.USE_AFTER_FREE,
    Harm.BAD_FREE: Kind.BAD_FREE,
}
_REASONS = {
    Harm.DOUBLE_FREE: "a path releases {} twice",
    Harm.USE_AFTER_FREE: "a path uses {} after its release",
}


class Release(Rule):
    """`Flaw.source` is the earlier release, or for one that does not fit, the acquisition."""

    harms = tuple(_REASONS)

    def is_worth_a_look(self, code: Code) -> bool:
        return signs.may_release_early(code)

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        sure = (
            x
            for x in function.faults(*_REASONS)
            if not x.doubt and function.flow.is_exact and not function.is_contradictory(x.origin)
        )
        for fault in {x.origin: x for x in reversed(list(sure))}.values():
            if flaw := _flaw(function, fault):
                reason = _REASONS[fault.harm].format(f"'{ex.text(flaw.subject or ex.NOTHING)}'")
                yield Diagnosis(flaw, Weight.SURE, reason)

    def locate(self, site: Site) -> Flaw:
        function = site.function
        faults = [x for x in function.faults(*_KINDS) if x.at == site.at]
        is_its = any(site.named in function.holders_of(x.origin) for x in faults)
        named = site.named if is_its else site.named_here()
        faults.sort(
            key=lambda x: (
                x.place != named,
                x.harm == Harm.USE_AFTER_FREE,
                _KINDS[x.harm] != site.warning.kind,
            )
        )
        if not faults or not (flaw := _flaw(function, faults[0])):
            name = f"'{ex.text(named)}'" if named else "it"
            raise Declined(f"we cannot tell where {name} would have been released before")
        others = (x for x, own in function.flow.releases.items() if faults[0].at in own)
        if any(map(function.is_contradictory, [faults[0].origin, *others])):
            raise Declined(f"we cannot tell {releasing.EXCLUSIVE}")
        return flaw

    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        return flaw if _fault(function, flaw) else None

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        assert flaw.subject
        code, subject, fault = function.code, flaw.subject, _fault(function, flaw)
        assert fault
        if flaw.kind == Kind.BAD_FREE:
            if _is_plain_release(code.nodes[flaw.at], subject):
                others = (
                    releasing.releases(function, fault.origin, subject)
                    if fault.origin in function.flow.made
                    else []
                )
                for new in [*([x] for x in others if x != code.nodes[flaw.at]), []]:
                    yield Proposal(code.edited({flaw.at: new}))
            return
        first = code.nodes[flaw.source]
        is_plain = _is_plain_release(first, subject)
        if flaw.kind == Kind.DOUBLE_FREE:
            if _is_plain_release(code.nodes[flaw.at], fault.place or subject):
                yield Proposal(_without(function, flaw.at))
            if is_plain:
                yield Proposal(_without(function, flaw.source))
            if first.label == "stmt":
                is_descriptor = ex.callee(ex.expression_of(first)) == "close"
                reset = statements.assigning(subject, Tree("-1") if is_descriptor else ex.NULL)
                yield Proposal(code.edited({flaw.source: [first, reset]}))
        if is_plain:
            yield from map(Proposal, _later(function, flaw, fault))

    def obligations(self, change: Change, flaw: Flaw) -> str:
        fault = _fault(change.old, flaw)
        assert fault
        was, now = (
            [x for x in own.faults(*_KINDS) if _is_about(x, fault)]
            for own in (change.old, change.new)
        )
        if len({x.at for x in now}) >= len({x.at for x in was}) or any(
            x.at == change.moved.get(flaw.at) or change.is_fresh(x.at) for x in now
        ):
            raise Rejected("the block would still be used or released wrongly")
        if flaw.kind != Kind.BAD_FREE and _exits_that_keep(change.new, fault) > _exits_that_keep(
            change.old, fault
        ):
            raise Rejected("the caller's block would no longer be released on every path")
        return fault.doubt or _still_needed(change, flaw, fault) or _noticed(change, flaw)


def _still_needed(change: Change, flaw: Flaw, fault: Fault) -> str:
    """A release may go only if no path that is sound today needs it."""
    old, at = change.old, change.moved.get(flaw.at)
    if flaw.kind == Kind.BAD_FREE and at is None:
        if any(flaw.at in own and x != fault.origin for x, own in old.flow.releases.items()):
            raise Rejected("it is needed on another path")
        return ""
    later = (x for x in old.flow.exits if old.position(x.at) > flaw.at)
    is_kept = any(not _has_released(x.state, fault) for x in later if _label(fault))
    return releasing.EXCLUSIVE if is_kept and flaw.kind == Kind.DOUBLE_FREE else ""


def _noticed(change: Change, flaw: Flaw) -> str:
    """A close flushes, or ends a reader's wait, so it may not move past another call."""
    function, code = change.old, change.old.code
    if flaw.kind == Kind.BAD_FREE or (
        flaw.kind == Kind.DOUBLE_FREE and flaw.source in change.moved
    ):
        return ""
    release = ex.expression_of(code.nodes[flaw.source])
    uses = [x.at for x in function.faults(*_KINDS) if x.place == flaw.subject]
    between = (
        at for at in code.statements if flaw.source < at < max([flaw.at, *uses]) and at not in uses
    )
    crosses = any(x.label == "call" for at in between for x in code.own_nodes(at))
    other = ex.callee(ex.expression_of(code.nodes[flaw.at]))
    crosses |= flaw.kind == Kind.DOUBLE_FREE and other != ex.callee(release)
    is_plain = not crosses or releasing.is_only_memory(function, release)
    return "" if is_plain else f"whether anything depends on {ex.callee(release)} at that place"


def _flaw(function: FunctionAnalysis, fault: Fault) -> Flaw | None:
    if fault.harm == Harm.BAD_FREE:
        source = function.source_of(fault.origin)
        return Flaw(Kind.BAD_FREE, fault.at, fault.place, source) if fault.place else None
    others = sorted(function.flow.releases.get(fault.origin, set()) - {fault.at})
    source = ([at for at in others if at < fault.at] or others or [NO_NODE])[-1]
    freed = (ex.released(x) for x in (function.code.own_nodes(source) if source != NO_NODE else ()))
    subject = next(filter(None, freed), fault.place)
    return (
        Flaw(_KINDS[fault.harm], fault.at, subject, source)
        if subject and source != NO_NODE
        else None
    )


def _fault(function: FunctionAnalysis, flaw: Flaw) -> Fault | None:
    found = (x for x in function.faults(*_KINDS) if (x.at, _KINDS[x.harm]) == (flaw.at, flaw.kind))
    is_its = (
        x
        for x in found
        if flaw.kind == Kind.BAD_FREE or flaw.source in function.flow.releases.get(x.origin, ())
    )
    return min(is_its, key=lambda fault: (bool(fault.doubt), len(fault.origin)), default=None)


def _is_about(fault: Fault, other: Fault) -> bool:
    """Positions change with a repair, so objects are told apart by the places that name them."""
    return fault.place == other.place or _label(fault) == _label(other) != ()


def _label(fault: Fault) -> tuple[object, ...]:
    is_input = fault.origin and st.is_input(fault.origin)
    return (getattr(fault.origin[0][2], "name", ""), *fault.origin[1:]) if is_input else ()


def _has_released(state: st.State, fault: Fault) -> bool:
    own = (
        x
        for name, x in state.objects.items()
        if _label(fault._replace(origin=name)) == _label(fault)
    )
    return any(x.released == st.YES or x.signs == st.ZERO for x in own)


def _exits_that_keep(function: FunctionAnalysis, fault: Fault) -> int:
    """Counts those that leave a block of the caller's unreleased. Our own blocks show as leaks."""
    return len(
        {x.at for x in function.flow.exits if _label(fault) and not _has_released(x.state, fault)}
    )


def _is_plain_release(statement: Tree, place: Tree) -> bool:
    call = ex.expression_of(statement)
    return ex.released(call) == place and len(call.children) == 2


def _without(function: FunctionAnalysis, at: int) -> Tree:
    """Removes a release, with an `if` that only guards it."""
    code = function.code
    for above in (x for x in code.above(at) if code.nodes[x].label == "if"):
        test, *branches = code.nodes[above].children
        is_alone = len(branches) == 1 and statements.contents(branches[0]) == [code.nodes[at]]
        at = (
            above
            if is_alone
            and not any(x.label in ("call", "assign", "update_expression") for x in test.walk())
            else at
        )
        break
    return code.edited({at: []})


def _later(function: FunctionAnalysis, flaw: Flaw, fault: Fault) -> Iterator[Tree]:
    """Releases after the last use, or reads the next element of a list before the release."""
    assert flaw.subject
    code, release, node = (
        function.code,
        function.code.nodes[flaw.source],
        function.code.nodes[flaw.at],
    )
    if node.label == "for" and code.holds(flaw.at, flaw.source):
        step = ex.assignment(node.children[-2])
        name = releasing.fresh(function, "next", "following")
        if step and (
            declaration := fragments.declaration(
                function.type_of(step[0], flaw.at), name.label, step[1]
            )
        ):
            inner = Tree(
                "block",
                [statements.assigning(name, step[1]), *statements.contents(node.children[-1])],
            )
            loop = Tree("for", [*node.children[:-2], Tree("assign", [step[0], name]), inner])
            bare = declaration.transform(lambda x: x.children[0] if ex.is_a(x, "init") else x)
            yield code.edited({flaw.at: [bare, loop]})
        return
    uses = [x.at for x in function.faults(Harm.USE_AFTER_FREE) if x.origin == fault.origin] or [
        flaw.at
    ]
    last = next((at for at in code.following(flaw.source) if code.holds(at, max(uses))), NO_NODE)
    rest = function.changed(code.edited({flaw.source: []}))
    if (at := Change(function, rest).moved.get(last)) is not None:
        if code.nodes[last].label != "return":
            yield releasing.completed(
                function, rest.code.edited({at: [rest.code.nodes[at], release]})
            )
        yield from filter(None, [releasing.after_its_value(rest, at, [release])])
    yield rest.code.tree
