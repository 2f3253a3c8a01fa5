"""Finds what a warning of a leak is about, and where that is lost.

Tools report a leak at the exit, at the closing brace, at the next statement or at the allocation,
and may not know its name.
"""

import re

from tt_keras.checkers.c import exits, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow import values
from tt_keras.checkers.c.flow.states import Fault, Own
from tt_keras.checkers.c.mending.site import Site
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind, Role
from tt_keras.trees import NO_NODE, Tree

_RELEASES = {
    "malloc-leak": "free",
    "unix.Malloc": "free",
    "file-leak": "fclose",
    "fd-leak": "close",
}
_FLAT = re.compile(r"\b(char|void|u?int\w*|double|float|size_t) \*$")
_NOT_OWED = (Own.RELEASED, Own.ESCAPED, Own.UNSET, Own.STATIC)


def flaws(site: Site, thorough: bool) -> list[Flaw]:
    """Returns a flaw for each way out that a warning stands for, or raises `Declined`."""
    warning, study = site.warning, site.study
    options = [*filter(None, [site.named]), *site.filled(site.related(Role.ACQUIRED))]
    if not options and warning.subject and not warning.quoted:
        raise Declined(f"it is stale: the function does not mention '{warning.subject}'")
    options = options or site.filled(site.at) or site.filled(site.related(Role.STEP))
    for subject, release in study.resources.items() if not options else ():
        faults = study.track(subject, None, release).of_kind(Kind.LEAK)
        options += [subject] * any(site.at in (f.at, f.via) and f.sure for f in faults)
    reasons = []
    for subject in dict.fromkeys(options):
        try:
            return _lost_pointer(site, subject) or _leaks(site, subject, thorough)
        except Declined as declined:
            reasons.append(declined)
    raise reasons[0] if reasons else Declined("we cannot tell which variable leaks")


def _lost_pointer(site: Site, subject: Tree) -> list[Flaw]:
    """gcc and clang call this a leak, at the `realloc` or at the exit after it."""
    code, is_said = site.code, site.warning.kind == Kind.REALLOC
    regrown = [f.at for f in site.study.track(subject, Kind.REALLOC).of_kind(Kind.REALLOC)]
    if not regrown:
        if is_said:
            raise Declined(f"it is stale: nothing here reallocates '{ex.text(subject)}'")
        return []
    tests = [b.at for b in exits.bailouts(code) if b.subject == subject and "realloc" in b.origin]
    callees = {ex.callee(code.assigns(at, subject) or ex.NOTHING) for at in regrown}
    if not (is_said or tests or callees & library.RELEASERS.keys()):
        # A wrapper whose result is never tested, such as `xrealloc`, does not fail.
        return []

    calls = (node for test in tests for node in ex.calls(code.nodes[test]))
    if any(_is_copy(code, p, subject) for p in filter(None, map(ex.released, calls))):
        raise Declined(f"it looks false: a copy of '{ex.text(subject)}' is released on failure")
    is_there = site.at in regrown or any(code.holds(test, site.at) for test in tests)
    if is_said or is_there or not site.study.track(subject, Kind.LEAK).of_kind(Kind.LEAK):
        return [Flaw(Kind.REALLOC, min(regrown, key=lambda at: abs(at - site.at)), subject)]
    return []


def _is_copy(code: statements.Code, variable: Tree, subject: Tree) -> bool:
    return any(p == variable and ex.bare(v) == subject for p, v in ex.assignments(code.tree))


def _unless_releasable(site: Site, subject: Tree, call: Tree, release: Tree) -> None:
    """Declines what the function does not own, or what this release cannot take."""
    code, name, symbols = site.code, ex.text(subject), site.study.symbols
    if ex.callee(call) in ("fdopen", "fdopendir") and call.children[1].label in code.parameters:
        raise Declined(f"closing '{name}' would close the caller's descriptor too")
    kind, releasing = site.study.type_of(subject, site.at), ex.expression_of(release)
    is_owned = values.allocates(ex.callee(call)) or subject in map(ex.released, ex.calls(code.tree))
    if kind.startswith("const") and not is_owned:
        raise Declined(f"'{name}' points to constant data, which is seldom ours to release")
    if symbols.is_struct_type(kind) and subject in releasing.children:
        raise Declined(f"we do not know which function releases the struct '{name}'")
    if ex.callee(releasing) == "free" and symbols.keeps_its_result(ex.callee(call)):
        raise Declined(f"it looks false: {ex.callee(call)} also stores what it returns")


def _leaks(site: Site, subject: Tree, thorough: bool) -> list[Flaw]:
    code, name = site.code, ex.text(subject)
    release = site.study.release_of(subject, site.at) or _standard_release(site, subject)
    if release is None:
        raise Declined(f"we do not know which function releases '{name}'")
    source = exits.last_holder(code, site.at, subject)
    call = ex.bare(code.assigns(source, subject) or ex.NOTHING) if source != NO_NODE else ex.NOTHING
    _unless_releasable(site, subject, call, release)
    track = site.study.track(subject, Kind.LEAK, release)
    faults = track.of_kind(Kind.LEAK)
    if site.related(Role.ACQUIRED) != NO_NODE and name not in code.declarations:
        # The warning is about a block that is stored here, not about one that came in.
        own = site.study.track(subject, None, release).of_kind(Kind.LEAK)
        faults = [f for f in own if f.sure or not code.assigns(f.at, subject)]
    chosen = _reported(site, subject, faults) + [f for f in faults if thorough and f.sure]
    if not chosen and site.related(Role.ACQUIRED) != site.at and _is_abandoned(site, subject):
        chosen = [Fault(Kind.LEAK, site.at, sure=False)]
    if not chosen:
        is_kept = any(way.state.own in (Own.ESCAPED, Own.GIVEN) for way in track.exits)
        is_kept |= not subject.is_leaf or name not in code.declarations
        fate = "is stored where others can reach it" if is_kept else "is released, returned or null"
        is_observed = any(tool in site.warning.tool.lower() for tool in ("sanitizer", "valgrind"))
        verdict = "it may be lost in another function" if is_observed else "it looks false"
        raise Declined(f"{verdict}: on the paths that we see, '{name}' {fate}")
    # Where other paths to the same exit owe nothing, the repair belongs before the jump.
    shared = {way.at for way in track.exits if way.state.own in _NOT_OWED}
    places = [
        f.via
        if f.via != NO_NODE
        and (f.via == site.at or f.at in shared or _is_out_of_scope(code, subject, f.at))
        else f.at
        for f in chosen
    ]
    return [
        Flaw(Kind.LEAK, at, subject, exits.last_holder(code, at, subject), release)
        for at in dict.fromkeys(places)
    ]


def _is_out_of_scope(code: statements.Code, subject: Tree, at: int) -> bool:
    name = ex.root(subject)
    return name in code.declarations and code.declaration_of(name, at) == NO_NODE


def _reported(site: Site, subject: Tree, faults: list[Fault]) -> list[Fault]:
    code, at, acquired = site.code, site.at, site.related(Role.ACQUIRED)
    is_source = code.assigns(at, subject) is not None and acquired in (at, NO_NODE)
    is_store = is_source and site.named is not None and acquired == NO_NODE

    def is_credible(fault: Fault) -> bool:
        """That a store loses what came in with the call needs a warning about that very store."""
        is_about_it = (is_store and fault.at == at) or 0 < acquired < fault.at
        value = code.assigns(fault.at, subject)
        is_dropped_there = (
            value is not None and ex.is_null(value) and fault.at in code.preceding(at)
        )
        return fault.sure or is_about_it or is_dropped_there or value is None

    def position(index: int) -> int:
        return code.end(index) if code.nodes[index].label == "block" else index

    faults = list(filter(is_credible, faults))
    here = [fault for fault in faults if at in (fault.at, fault.via)]
    if is_source and not (here and site.named):
        later = [fault for fault in faults if position(fault.at) >= at]
        return [fault for fault in later if fault.sure] or (later if len(later) == 1 else [])
    label = code.nodes[at].label
    if here:
        return here
    if not subject.is_leaf and label in (*statements.JUMPS, "block"):
        # A member is lost when its owner goes, which is just before.
        return [fault for fault in faults if fault.at < position(at)][-1:]
    if at == code.body or (label == "return" and at == code.statements[-1]):
        ways_out = [f for f in faults if code.nodes[f.at].label in ("return", "block")]
        return [f for f in ways_out if f.sure] or ways_out[-1:] or [f for f in faults if f.sure]
    ahead = [(position(f.via if f.via > at else f.at), f) for f in faults if label != "return"]
    return [fault for place, fault in sorted(ahead) if place >= at][:1]


def _is_abandoned(site: Site, member: Tree) -> bool:
    """Says whether an early return keeps a member that the function's other ones release."""
    code = site.code
    if member.is_leaf or code.nodes[site.at].label != "return" or site.at == code.statements[-1]:
        return False
    # Whoever resets a member expects that others will look at it.
    if any(place == member and ex.is_null(value) for place, value in ex.assignments(code.tree)):
        return False
    is_released = member in map(ex.released, ex.calls(code.tree))
    return is_released and exits.last_holder(code, site.at, member) != NO_NODE


def _standard_release(site: Site, subject: Tree) -> Tree | None:
    """An analyzer that has followed a call down to its `malloc` knows that `free` goes with it."""
    name = next((name for check, name in _RELEASES.items() if check in site.warning.check), "")
    is_enough = name != "free" or _FLAT.search(site.study.type_of(subject, site.at))
    return statements.statement(Tree("call", [name, subject])) if name and is_enough else None
