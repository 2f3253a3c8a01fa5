"""A leak of something that the function was given, or that we did not see it acquire.

```
 void session_close(struct session *s)
 {
+    free(s->data);
     free(s);
```

A member that its destructor forgets gets a fix, if the whole project shows that the struct owns it:
it is only ever given a new block or a null pointer, every constructor sets it, and nothing else
keeps or releases it. For any other member, global or parameter, only the warning says that it is
ours. Its release is then a suggestion, and must still add no fault on any path.
"""

from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.analysis import conventions
from tt_keras.checkers.c.analysis.cfg import Op
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Harm
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import member, releasing
from tt_keras.checkers.c.rules.base import Proposal
from tt_keras.checkers.c.rules.leak import Leak
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.base import Rejected
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


class AnyLeak(Leak):
    """Such a flaw has no source. A forgotten member's is at the release of its struct."""

    def unseen(self, site: Site) -> Flaw | None:
        function, code, subject = site.function, site.code, site.named
        if not subject or "const" in function.type_of(subject, site.at):
            return None
        at = min(
            _releases_of_its_struct(function, subject), key=lambda x: abs(x - site.at), default=None
        )
        if at is not None and self.remaining(function, flaw := Flaw(Kind.LEAK, at, subject)):
            release, doubt = member.ownership(function, flaw)
            if release is None:
                raise Declined(f"we cannot tell {doubt}")
            return flaw._replace(hint=release)
        source, flaw = code.last_holder(site.at, subject), Flaw(Kind.LEAK, site.at, subject)
        if any(function.scope.is_standard(ex.callee(call)) for _, call in function.filled(source)):
            return None
        if source == NO_NODE and (user := conventions.lender(function, subject)):
            raise Declined(f"we cannot tell how '{subject.label}' is lost, since {user} keeps it")
        found = releasing.releases(function, (), subject, source)
        return flaw._replace(hint=found[0]) if found and self.remaining(function, flaw) else None

    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        if flaw.source != NO_NODE:
            return super().remaining(function, flaw)
        if flaw.at == NO_NODE:
            return None
        code, node = function.code, function.code.nodes[flaw.at]
        earlier = (
            node.children
            if node.label == "block"
            else [code.nodes[x] for x in code.preceding(flaw.at)][::-1]
        )
        near = [code.tree] if _is_in_a_destructor(function, flaw) else earlier[-2:]
        is_released = any(ex.released(x) == flaw.subject for part in near for x in ex.calls(part))
        return None if is_released else flaw

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        if flaw.source != NO_NODE:
            yield from super().proposals(function, flaw)
            return
        assert flaw.hint and flaw.subject
        name, is_local = (
            ex.callee(ex.expression_of(flaw.hint)),
            function.code.is_automatic(flaw.subject),
        )
        is_bare = is_local or name == "free" or function.scope.macros(name)
        release = flaw.hint if is_bare else releasing.guarded(flaw.hint, flaw.subject)
        options = [[release], [releasing.guarded(release, ex.outer(flaw.subject) or flaw.subject)]]
        if not (is_local or function.scope.macros(name) or _is_wiped(function, flaw)):
            options = [[release, statements.assigning(flaw.subject, ex.NULL)]]
        for new in options:
            yield Proposal(releasing.before(function, flaw.at, new))
        yield from map(
            Proposal, filter(None, [releasing.after_its_value(function, flaw.at, [release])])
        )

    def obligations(self, change: Change, flaw: Flaw) -> str:
        if flaw.source != NO_NODE:
            return super().obligations(change, flaw)
        assert flaw.subject
        old, new, whole = change.old, change.new, ex.outer(flaw.subject)
        releases = (at for own in new.flow.releases.values() for at in own)
        if flaw.hint not in new.code.nodes or not any(map(change.is_fresh, releases)):
            raise Rejected("it is not released as the project does")
        if not all(at in change.moved for at, _ in old.code.each("stmt")):
            raise Rejected("some of the function's work would be lost")
        if change.is_read_after_a_new_store(flaw.subject):
            raise Rejected("the function would go on with another value")
        if any(x.place == whole and x.at == flaw.at for x in old.faults(Harm.NULL)):
            change.excuse(lambda x: x.harm == Harm.NULL and x.place == whole)
        elif any(x.place == whole and change.is_fresh(x.at) for x in new.faults(Harm.NULL)):
            raise Rejected("a null pointer could be given to it, which is harmless today")
        # Releasing what the function has not acquired is the very purpose here.
        change.excuse(
            lambda x: (
                x.harm == Harm.FOREIGN and change.is_fresh(x.at) and x.place in (None, flaw.subject)
            )
        )
        if _is_in_a_destructor(old, flaw):
            return member.ownership(old, flaw)[1]
        if _leads_elsewhere(change, flaw):
            raise Rejected(
                "it would also be released where the warning does not say that it is lost"
            )
        return f"whether '{ex.text(flaw.subject)}' is this function's to release"

    def why_not(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        if flaw.source != NO_NODE:
            return super().why_not(function, flaw)
        name = ex.text(flaw.subject or ex.NOTHING)
        if _is_in_a_destructor(function, flaw):
            return f"true, but '{name}' is still needed where its struct is released"
        return f"we cannot tell whether '{name}' is this function's to release"


def _leads_elsewhere(change: Change, flaw: Flaw) -> bool:
    """Says whether a path goes from a new statement to a way out, and not through the flaw."""
    nodes, goal = change.new.flow.graph.nodes, change.moved.get(flaw.at)
    waiting = [n for n, x in enumerate(nodes) if x.op == Op.EVALUATE and change.is_fresh(x.at)]
    for node in (nodes[number] for number in waiting if goal is not None):
        if node.at != goal or node.op == Op.PASS:
            if node.op == Op.RETURN:
                return True
            waiting += [x for x in node.successors if x not in waiting]
    return False


def _is_wiped(function: FunctionAnalysis, flaw: Flaw) -> bool:
    """Says whether the place, or its struct, is overwritten or released where the flaw is."""
    assert flaw.subject
    code, places = function.code, [flaw.subject, *ex.owners(flaw.subject)]
    rest = [] if code.nodes[flaw.at].label == "block" else [flaw.at, *code.following(flaw.at)]
    calls = [x for at in rest for x in ex.calls(code.nodes[at])]
    filled = (x.children[1] for x in calls if ex.callee(x) == "memset" and x.children[1:])
    wiped = [*map(ex.released, calls), *(ex.addressed(x) or ex.bare(x) for x in filled)]
    return any(x in places for x in wiped) or any(code.assigns(at, flaw.subject) for at in rest)


def _releases_of_its_struct(function: FunctionAnalysis, place: Tree) -> list[int]:
    whole = ex.dereferenced(place) if ex.is_a(place, ex.MEMBER) else None
    return [x.at for x in function.faults(Harm.FOREIGN) if whole and x.place == whole]


def _is_in_a_destructor(function: FunctionAnalysis, flaw: Flaw) -> bool:
    return flaw.at in _releases_of_its_struct(function, flaw.subject or ex.NOTHING)
