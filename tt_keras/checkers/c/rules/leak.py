"""A block, a stream, a descriptor or a `va_list` that is lost without being released.

```memory-leak
     char *copy = strdup(name);
     puts(copy);
+    free(copy);
     return 0;
```

```resource-leak
     if (!fgets(line, size, in)) {
+        fclose(in);
         return -1;
     }
```

A fix releases it on every path on which it is surely lost. The analysis of the repaired function
must show that the pointer is the start of something that we own, that nothing which may point into
it is used or kept afterwards, that the release fits, and that nothing inside it is lost instead.
"""

import itertools
import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, signs, statements
from tt_keras.checkers.c.analysis import conventions
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.cfg import Op
from tt_keras.checkers.c.analysis.dataflow import Claims, Dataflow, summary_of
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Fault, Harm
from tt_keras.checkers.c.analysis.macros import Expander
from tt_keras.checkers.c.analysis.state import Name
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import releasing
from tt_keras.checkers.c.rules.base import Diagnosis, Proposal, Rule, Weight
from tt_keras.checkers.c.rules.precedent import is_a_log, is_an_error
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.base import Rejected
from tt_keras.text.diagnostic import Kind, Role
from tt_keras.trees import NO_NODE, Tree

_READS_ERRNO = frozenset(["errno", "perror", "warn"])
_TAKES_IT = re.compile(r"(?i)add|insert|push|append|put|set|regist|attach|store|queue|link")


class Leak(Rule):
    """`Flaw.source` is the statement that acquires it, and `hint` is the likeliest release."""

    harms = (Harm.LEAK,)

    def is_worth_a_look(self, code: Code) -> bool:
        return signs.may_leak(code)

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        leaks = sorted(function.faults(Harm.LEAK), key=lambda fault: bool(fault.doubt))
        for fault in {x.origin: x for x in reversed(leaks)}.values():
            is_sure = (
                not fault.doubt
                and function.flow.is_exact
                and not function.is_contradictory(fault.origin)
            )
            if (is_sure or not _is_handed_over(function, fault)) and (
                flaw := _flaw(function, fault, None)
            ):
                yield Diagnosis(
                    flaw,
                    Weight.SURE if is_sure else Weight.LIKELY,
                    f"a path loses {function.spelled(fault)}",
                )

    def claims(self, site: Site) -> Claims | None:
        function, source = site.function, site.related(Role.ACQUIRED)
        if source == NO_NODE and site.named:
            source = site.code.last_holder(site.at, site.named)
        if any(
            its.is_owned
            and not (its.is_kept and its.doubt)
            and function.source_of(x) == source
            and (not its.doubt or function.holders_of(x))
            for x, its in function.flow.made.items()
        ):
            return None
        calls = [
            call
            for place, call in function.filled(source)
            if "const" not in function.type_of(place, source)
        ]
        expanded = (ex.bare(Expander(function.scope).expression(call, ())) for call in calls)
        names = {ex.callee(x) for call in expanded for x in ex.branches(call)}
        unseen = frozenset(name for name in names if name and not function.scope.is_standard(name))
        return Claims(acquirers=unseen) if unseen else None

    def locate(self, site: Site) -> Flaw:
        function, named, acquired = site.function, site.named, site.related(Role.ACQUIRED)
        if not named and site.warning.subject and not site.warning.quoted and acquired == NO_NODE:
            raise Declined(f"it is stale: the function does not mention '{site.warning.subject}'")
        leaks = function.faults(Harm.LEAK)
        for fits in (
            lambda x: (
                named in function.holders_of(x.origin) and acquired in (NO_NODE, x.origin[0][1])
            ),
            lambda x: named in function.holders_of(x.origin),
            lambda x: x.origin[0][1] == acquired,
            lambda x: not named and acquired == NO_NODE and site.at in (x.origin[0][1], x.at),
        ):
            if found := list(filter(fits, leaks)):
                break
        else:
            is_followed = named and site.code.is_automatic(named) and _ours(site, acquired)
            if not is_followed and (flaw := self.unseen(site)):
                return flaw
            raise Declined(_verdict(site, acquired))
        here = function.position(site.at)
        is_at_its_source = any(fault.origin[0][1] == site.at != fault.at for fault in found)
        later = [x for x in found if function.position(x.at) >= here] or found[::-1]
        fault = min(later, key=lambda x: (x.at != site.at, bool(x.doubt) and is_at_its_source))
        if function.is_contradictory(fault.origin):
            raise Declined(f"we cannot tell {releasing.EXCLUSIVE}")
        if fault.doubt and _is_handed_over(function, fault):
            raise Declined(f"we cannot tell {fault.doubt}")
        if not (flaw := _flaw(function, fault, named)):
            raise Declined("true, but no variable holds what is lost")
        return flaw

    def unseen(self, site: Site) -> Flaw | None:
        """Returns the flaw of a warning whose subject is not seen to be ours, or to be lost."""
        return None

    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        """After the exit that the warning names come all the others where it is surely lost."""
        leaks = _leaks(function, flaw)
        found = [x for x in leaks if x.at == flaw.at] or [x for x in leaks if not x.doubt]
        return flaw._replace(at=found[0].at) if found else None

    def following(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        return self.remaining(function, flaw._replace(at=NO_NODE))

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        assert flaw.subject
        code, origin = function.code, _leaks(function, flaw)[0].origin
        node = code.nodes[flaw.at]
        places = list(dict.fromkeys([flaw.subject, *function.holders_of(origin)]))[:3]
        options = [(x, y) for x in places for y in releasing.releases(function, origin, x)]
        if (opened := conventions.as_if(function, node)) is not node:
            test, exit_ = opened.children[0], statements.contents(opened.children[1])
            for _, release in options:
                branch = Tree("block", [*exit_[:-1], release, *exit_[-1:]])
                yield Proposal(code.edited({flaw.at: [Tree("if", [_plain(test), branch])]}))
        for _, release in (
            options[:1] if (first := _first_of_the_releases(function, flaw)) != flaw.at else ()
        ):
            yield Proposal(releasing.before(function, first, [release]))
        for place, release in options:
            for statement in (release, releasing.guarded(release, place)):
                if not ex.mentions(ex.bare(node), Tree("errno")) or node.label != "return":
                    yield self._whole(function, releasing.before(function, flaw.at, [statement]))
                if late := releasing.after_its_value(function, flaw.at, [statement]):
                    yield self._whole(function, late)
        for _, release in options[:1]:
            doubt = "whether the same loop reaches every element"
            yield from (Proposal(x, doubt) for x in _with_its_elements(function, flaw, release))
        for _, release in options[:2]:
            yield from map(Proposal, _on_each_path(function, flaw, origin, release))
        for place, release in options[:1]:
            yield from map(Proposal, _by_its_start(function, flaw, place, release))
            yield from (
                Proposal(x, is_for_hidden_code=True)
                for x in _under_the_same_test(function, flaw, release)
            )

    def _whole(self, function: FunctionAnalysis, tree: Tree) -> Proposal:
        faults = Change(function, function.changed(tree)).new_faults
        loses_a_part = faults and all(fault.harm == Harm.LEAK for fault in faults)
        return Proposal(releasing.completed(function, tree) if loses_a_part else tree)

    def obligations(self, change: Change, flaw: Flaw) -> str:
        before = _leaks(change.old, flaw)
        source = change.moved.get(flaw.source, NO_NODE)
        after = [x for x in change.new.faults(Harm.LEAK) if x.origin[0][1] == source]
        others = {
            x.at
            for x in change.old.faults(Harm.LEAK)
            if x.origin[0][1] == flaw.source and x not in before
        }
        if flaw.at in others:
            after = _leaks(change.new, flaw._replace(source=source))
        left = [x for x in after if x.at == change.moved.get(flaw.at) or change.is_fresh(x.at)]
        if left and not (destructor := _decides_by_itself(change, flaw, left[0].origin)):
            raise Rejected("it would still be lost")
        if left:
            change.excuse(lambda fault: fault in left)
        # The analysis cannot see that a second loop has as many rounds as the first.
        loops = [at for at, _ in change.new.code.each("for") if change.is_fresh(at)]
        elements = {
            x
            for x, own in change.new.flow.releases.items()
            for at in own
            if any(change.new.code.holds(loop, at) for loop in loops)
        }
        change.excuse(lambda fault: fault.harm == Harm.LEAK and fault.origin in elements)
        if flaw.subject and change.is_read_after_a_new_store(flaw.subject):
            raise Rejected("the function would go on with another value")
        if _comes_before_errno(change):
            raise Rejected("it may change errno before that is reported")
        doubt = max((fault.doubt for fault in before if fault.at == flaw.at), default="")
        doubt = f"whether {destructor} releases all of it" if left else doubt
        return doubt or _what_else_it_does(change, flaw, before[0].origin)

    def vouches_for(self, change: Change, flaw: Flaw) -> bool:
        assert flaw.subject
        leaks = _leaks(change.old, flaw)[:1]
        own = [
            x for leak in leaks for x in releasing.releases(change.old, leak.origin, flaw.subject)
        ]
        return change.only_adds(own or [flaw.hint or ex.NOTHING], flaw.subject)

    def why_not(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        leak, name = _leaks(function, flaw)[0], ex.text(flaw.subject or ex.NOTHING)
        if leak.doubt:
            return f"we cannot tell {leak.doubt}"
        if not flaw.hint:
            return f"true, but the project does not show what releases '{name}'"
        faults = Change(
            function, function.changed(releasing.before(function, flaw.at, [flaw.hint]))
        ).new_faults
        if any(fault.harm == Harm.PINNED for fault in faults):
            return f"'{name}' holds a lock or is a standard stream, so it has to stay open"
        if any(fault.harm == Harm.LEAK for fault in faults):
            return f"true, but what '{name}' holds would have to be released first"
        return f"true, but '{name}' is still needed or no longer held where it could be released"


def _flaw(function: FunctionAnalysis, leak: Fault, named: Tree | None) -> Flaw | None:
    holders = function.holders_of(leak.origin)
    if not (subject := named if named in holders else next(iter(holders), None)):
        return None
    hint = next(iter(releasing.releases(function, leak.origin, subject)), None)
    return Flaw(Kind.LEAK, leak.at, subject, function.source_of(leak.origin), hint)


def _decides_by_itself(change: Change, flaw: Flaw, origin: Name) -> str:
    """Names a new destructor at the flaw's place that releases the object on only some paths."""
    code, at = change.new.code, change.moved.get(flaw.at, NO_NODE)
    is_a_block = code.nodes[at].label == "block"
    last = [*code.children(at)][-1:] if is_a_block else [*code.preceding(at)][:1]
    names = (
        ex.callee(ex.expression_of(code.nodes[x]))
        for x in last
        if change.is_fresh(x) and x in change.new.flow.releases.get(origin, ())
    )
    return next((name for name in names if summary_of(change.new.scope, name)), "")


def _comes_before_errno(change: Change) -> bool:
    """Says whether a new statement parts a failure from the statement that reports its cause."""
    code = change.new.code
    for at in (at for at, _ in code.each("stmt") if change.is_fresh(at)):
        later = (code.nodes[x] for x in code.following(at))
        for node in itertools.takewhile(lambda x: x.label == "stmt", later):
            if not _READS_ERRNO.isdisjoint(node.leaves()) and not any(ex.assignments(node)):
                return True
    return False


def _what_else_it_does(change: Change, flaw: Flaw, origin: Name) -> str:
    """Unless the function is giving up, a release may only give back what is no longer of use."""
    old, name = change.old, ex.text(flaw.subject or ex.NOTHING)
    traits = old.flow.made.get(origin, st.UNTOUCHED)
    if traits.release != "free" and old.calls("fork"):
        return f"whether a child process shares '{name}'"
    if any(old.code.holds(x.at, flaw.at) and is_an_error(x) for x in conventions.handlers(old)):
        return ""
    is_used = any(flaw.subject in call.children for call in ex.calls(old.code.tree))
    # A descriptor that is never used may hold a pipe open.
    if (
        origin in old.flow.purposeful
        or traits.release == "pclose"
        or (traits.release == "close" and not is_used)
    ):
        return f"whether '{name}' is meant to stay open"
    calls = (
        x for at, x in enumerate(change.new.code.nodes) if x.label == "call" and change.is_fresh(at)
    )
    lasting = (ex.callee(x) for x in calls if releasing.may_do_more(old, x) and ex.released(x))
    return next((f"what else {callee} does" for callee in lasting), "")


def _is_handed_over(function: FunctionAnalysis, leak: Fault) -> bool:
    """Says whether its last use looks like a transfer to code that we cannot see."""
    code, scope, holders = function.code, function.scope, function.holders_of(leak.origin)
    released = function.flow.releases.get(leak.origin, set())
    uses = [
        at
        for at in code.statements
        if at <= function.position(leak.at)
        and at not in released
        and any(code.mentions(at, x) for x in holders)
    ]
    last = (at for at in uses[-1:] if not is_a_log(code.nodes[at]))
    calls = (x for at in last for x in code.own_nodes(at) if ex.is_a(x, "call"))
    unseen = [
        ex.callee(x)
        for x in calls
        if not scope.is_standard(ex.callee(x))
        and any(ex.bare(y) in holders for y in x.children[1:])
    ]
    if not unseen or any(at > function.position(leak.at) for at in released):
        return False
    return bool(released) or any(map(_TAKES_IT.search, unseen))


def _with_its_elements(function: FunctionAnalysis, flaw: Flaw, release: Tree) -> Iterator[Tree]:
    """Releases what a loop has put into an array, with the same loop, and then the array."""
    code = function.code
    for leak in (x for x in function.faults(Harm.LEAK) if x.at == flaw.at):
        source = function.source_of(leak.origin)
        loop = (
            next((x for x in code.above(source) if code.nodes[x].label == "for"), flaw.at)
            if source != NO_NODE
            else flaw.at
        )
        for place in (x for x in function.holders_of(leak.origin) if ex.outer(x) == flaw.subject):
            for own in releasing.releases(function, leak.origin, place)[:1]:
                if code.end(loop) <= function.position(flaw.at) and loop != flaw.at:
                    is_free = ex.callee(ex.expression_of(own)) == "free"
                    body = own if is_free else releasing.guarded(own, place)
                    yield releasing.before(
                        function,
                        flaw.at,
                        [Tree("for", [*code.nodes[loop].children[:-1], body]), release],
                    )
                    return


def _leaks(function: FunctionAnalysis, flaw: Flaw) -> list[Fault]:
    own = (x for x in function.faults(Harm.LEAK) if function.source_of(x.origin) == flaw.source)
    return [fault for fault in own if flaw.subject in function.holders_of(fault.origin)]


def _ours(site: Site, acquired: int) -> list[Name]:
    """Lists the objects that the function acquires, and that a warning may mean."""
    owned = (x for x, its in site.function.flow.made.items() if its.is_owned)
    return [x for x in owned if site.named in site.function.holders_of(x) or x[0][1] == acquired]


def _verdict(site: Site, acquired: int) -> str:
    """To call a warning false takes an object that we own, and have followed to its end."""
    function, flow, ours = site.function, site.function.flow, _ours(site, acquired)
    name = f"'{ex.text(site.named)}'" if site.named else "it"
    if not ours:
        return f"we cannot tell whether {name} is this function's to release"
    if not function.is_proof or any(
        x.origin in ours and x.doubt for x in flow.faults if x.harm == Harm.SHARED
    ):
        return f"we cannot tell on which paths {name} is released"
    code, holders = function.code, [x for origin in ours for x in function.holders_of(origin)]
    released = [at for origin in ours for at in flow.releases.get(origin, ())]
    passed = [
        at
        for at in code.statements
        if at > ours[0][0][1] and any(code.mentions(at, x) for x in holders)
    ]
    if (
        len(holders) == 1
        and holders[0].is_leaf
        and holders[0].label in code.declarations
        and released
    ):
        line = site.line_of(max(released))
        return f"it is false: every path releases {name} or hands it on, as on line {line}"
    line = site.line_of(max(passed, default=ours[0][0][1]))
    return f"we cannot tell who releases {name}, since line {line} stores it or hands it on"


def _on_each_path(
    function: FunctionAnalysis, flaw: Flaw, origin: Name, release: Tree
) -> Iterator[Tree]:
    """Where other paths to the exit have released it, goes back to where only ours pass."""
    code = function.code
    flow = Dataflow(code, function.scope, function.claims, origin)
    nodes, entering = flow.graph.nodes, dict[int, list[tuple[int, int]]]()
    for edge in (edge for edge, owes in flow.edges.items() if True in owes):
        entering.setdefault(nodes[edge[0]].successors[edge[1]], []).append(edge)
    waiting = [
        x.node for x in flow.faults if x.harm == Harm.LEAK and (x.origin, x.at) == (origin, flaw.at)
    ]
    changes: dict[int, list[Tree]] = {}
    for number, way in (edge for node in waiting for edge in entering.get(node, ())):
        node, statement = nodes[number], code.nodes[nodes[number].at]
        if False in flow.edges[number, way] or (node.op == Op.PASS and statement.label != "if"):
            waiting += [] if number in waiting else [number]
        elif node.op == Op.TEST and statement.label == "if":
            changes[node.at] = [_in_branch(changes.get(node.at, [statement])[0], way, release)]
        elif node.op == Op.LEAVE and statement.label == "block":
            changes[node.at] = [Tree("block", [*statement.children, release])]
        elif node.op == Op.PASS:
            waiting += [] if number in waiting else [number]
        else:
            changes[node.at] = [release, statement] if node.op == Op.LEAVE else [statement, release]
    if changes and not any(x != y and code.holds(x, y) for x in changes for y in changes):
        yield code.edited(changes)


def _in_branch(test: Tree, way: int, release: Tree) -> Tree:
    parts = [*test.children, Tree("block", [])][:3]
    own = statements.contents(parts[way + 1])
    parts[way + 1] = statements.as_one([release, *own], ex.is_a(test.children[1], "block"))
    return Tree("if", parts if way or test.children[2:] else parts[:2])


def _by_its_start(
    function: FunctionAnalysis, flaw: Flaw, place: Tree, release: Tree
) -> Iterator[Tree]:
    """Keeps a copy of a pointer that moves, and releases that in its place."""
    code, start = function.code, releasing.fresh(function, "start", "first")
    declaration = fragments.declaration(function.type_of(place, flaw.at), start.label, place)
    if not (declaration and place.is_leaf and code.is_listed(flaw.source)):
        return

    def of_the_copy(node: Tree) -> Tree:
        return node.transform(lambda x: start if x == place else x)

    wrong = {x.at for x in function.faults(Harm.BAD_FREE) if code.nodes[x.at] == release}
    changes = {at: [of_the_copy(release)] for at in wrong}
    changes[flaw.source] = [code.nodes[flaw.source], declaration]
    copied = function.changed(code.edited(changes))
    if (at := Change(function, copied).moved.get(flaw.at)) is not None:
        yield releasing.before(copied, at, [of_the_copy(release)])
        yield from filter(None, [releasing.after_its_value(copied, at, [of_the_copy(release)])])


def _first_of_the_releases(function: FunctionAnalysis, flaw: Flaw) -> int:
    """Things are released in the reverse of their order, so ours goes before the older ones."""
    code, first = function.code, flaw.at
    for at in code.preceding(flaw.at) if code.nodes[flaw.at].label != "block" else ():
        place = ex.released(ex.expression_of(code.nodes[at]))
        if not place or code.last_holder(at, place) > flaw.source:
            break
        first = at
    return first


def _under_the_same_test(function: FunctionAnalysis, flaw: Flaw, release: Tree) -> Iterator[Tree]:
    """Repeats the `if` above an exit that cannot get braces, as one that is split by `#if`."""
    code = function.code
    test = code.nodes[above := code.parents[flaw.at]]
    if (
        ex.is_a(test, "if")
        and len(test.children) == 2
        and not any(code.stores(above))
        and not any(ex.calls(test))
    ):
        yield releasing.before(function, above, [Tree("if", [test.children[0], release])])


def _plain(condition: Tree) -> Tree:
    """Drops the brackets that a macro puts around a name."""
    return condition.transform(
        lambda x: x.children[0] if ex.is_a(x, "paren") and x.children[0].is_leaf else x
    )
