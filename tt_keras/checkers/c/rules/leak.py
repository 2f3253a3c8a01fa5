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
from tt_keras.checkers.c import signs, statements
from tt_keras.checkers.c.analysis import conventions
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.dataflow import Claims, summary_of
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Fault, Harm
from tt_keras.checkers.c.analysis.macros import Expander
from tt_keras.checkers.c.analysis.state import Name
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import leak_templates, releasing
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
        leaks = [x for x in function.faults(Harm.LEAK) if _may_be_meant(site, x)]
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
        others = (x for x in leaks if not x.doubt and not _destructor_before(function, x))
        found = [x for x in leaks if x.at == flaw.at] or list(others)
        return flaw._replace(at=found[0].at) if found else None

    def following(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        return self.remaining(function, flaw._replace(at=NO_NODE))

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        return leak_templates.proposals(function, flaw, _leaks(function, flaw)[0].origin)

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
        destructors = [_destructor_before(change.new, x) for x in left]
        had_one = any(_destructor_before(change.old, x) for x in before if x.at == flaw.at)
        if left and (had_one or not all(destructors)):
            raise Rejected("it would still be lost")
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
        doubt = f"whether {destructors[0]} releases all of it" if left else doubt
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


def _may_be_meant(site: Site, leak: Fault) -> bool:
    """A way out cannot lose what is acquired only after it."""
    code, source = site.code, leak.origin[0][1]
    loops = (x for x in code.above(site.at) if code.nodes[x].label in statements.LOOPS)
    return (
        code.nodes[site.at].label != "return"
        or source <= site.at
        or leak.at == site.at
        or any(code.holds(x, source) for x in loops)
    )


def _flaw(function: FunctionAnalysis, leak: Fault, named: Tree | None) -> Flaw | None:
    holders = function.holders_of(leak.origin)
    if not (subject := named if named in holders else next(iter(holders), None)):
        return None
    hint = next(iter(releasing.releases(function, leak.origin, subject)), None)
    return Flaw(Kind.LEAK, leak.at, subject, function.source_of(leak.origin), hint)


def _destructor_before(function: FunctionAnalysis, leak: Fault) -> str:
    """Names a function of the project's that has just released what is lost, on only some paths."""
    code = function.code
    is_a_block = code.nodes[leak.at].label == "block"
    last = [*code.children(leak.at)][-1:] if is_a_block else [*code.preceding(leak.at)][:1]
    done, holders = function.flow.releases.get(leak.origin, ()), function.holders_of(leak.origin)
    calls = ((at, ex.expression_of(code.nodes[at])) for at in last)
    names = (ex.callee(call) for at, call in calls if at in done or ex.released(call) in holders)
    return next((x for x in names if summary_of(function.scope, x) or function.scope.macros(x)), "")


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
