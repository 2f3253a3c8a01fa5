"""Chooses the call that releases an object, and writes it before a way out."""

import itertools
from collections.abc import Iterator, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis import conventions, libc
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.dataflow import summary_of
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Fault, Harm
from tt_keras.checkers.c.analysis.state import Name
from tt_keras.checkers.c.analysis.summaries import RESULT
from tt_keras.checkers.c.obligations import Change
from tt_keras.trees import NO_NODE, Tree

EXCLUSIVE = "whether the conditions around its releases exclude one another"
_MAX_COMPLETIONS, _MAX_RELEASES = 12, 3


def releases(
    function: FunctionAnalysis, origin: Name, place: Tree, source: int = NO_NODE
) -> list[Tree]:
    """Returns the statements that may release an object: the function's own, and its project's.

    For an object that the analysis has not seen, `source` is the statement that sets the place.
    """
    scope, source = function.scope, function.source_of(origin) if origin else source
    standard = function.flow.made[origin].release if origin in function.flow.made else ""
    plain = [Tree("call", [standard, place])] if standard not in ("", "?") else []
    acquirers = [ex.callee(call) for _, call in function.filled(source)]
    acquirers = acquirers or [_filler(function, source, place)]
    wrappers = [name for name in acquirers if name and not scope.is_standard(name)]
    is_raw, holds_more = bool(plain) and not wrappers, function.flow.holders_inside(origin)
    # A callee may release it in passing, and be called for what else it does.
    own = [
        call
        for call in _in_the_function(function, origin, place, standard)
        if _only_releases(function, call) or (ex.released(call) and (holds_more or not is_raw))
    ]
    usual = [
        ex.replaced(call, conventions.RELEASED, place)
        for filled, acquirer in function.filled(source)
        if filled == place and ex.callee(acquirer) in wrappers
        for call in conventions.releases_of(scope, ex.callee(acquirer))
    ]
    # An allocator of the project's may count its blocks, or get them elsewhere in another build.
    paired = own or (usual if all(map(ex.sounds_like_allocator, wrappers)) else [])
    is_barred = bool(wrappers and paired and plain) and plain[0] not in paired
    others = _by_its_type(function, place, source, bool(plain), is_raw)
    found = itertools.chain(usual, plain if is_raw else (), others, plain)
    fitting = (x for x in found if _can_call(function, x, place))
    # What lies further off takes longer to find, and the first usually fits.
    calls = own or [*itertools.islice(fitting, 1 if is_raw and not holds_more else _MAX_RELEASES)]
    calls = [x for x in dict.fromkeys([*calls, *plain]) if not (is_barred and x in plain)]
    return list(map(statements.statement, calls))[: _MAX_RELEASES + 1]


def _in_the_function(
    function: FunctionAnalysis, origin: Name, place: Tree, standard: str
) -> list[Tree]:
    """Lists the calls with which the function itself seems to release a place."""
    code, done = function.code, function.flow.releases.get(origin, ())
    return [
        call
        for at, node in code.each("stmt")
        if len((call := ex.expression_of(node)).children) > 1 and ex.is_a(call, "call")
        if ex.released(call) == place or (at in done and call.children[1:] == (place,))
        if all(
            x == place or ex.addressed(x) == place or ex.root(x) in code.parameters
            for x in map(ex.bare, call.children[1:])
        )
        if at in done
        or not function.scope.is_standard(ex.callee(call))
        or standard in ("", ex.callee(call))
    ]


def _by_its_type(
    function: FunctionAnalysis, place: Tree, source: int, is_seen: bool, is_raw: bool
) -> Iterator[Tree]:
    """Yields its type's destructors, and how the project releases the like of it."""
    scope, kind = function.scope, function.type_of(place, max(source, function.code.body))
    alike = () if is_raw else conventions.releases_like(function, place, kind)
    by_type = conventions.destructors_of(scope, kind)
    if not is_seen and (likely := conventions.standard_release(scope, kind)):
        by_type = iter([Tree("call", [likely, conventions.RELEASED])])
    found = itertools.chain(by_type, alike) if is_seen else itertools.chain(alike, by_type)
    return (ex.replaced(call, conventions.RELEASED, place) for call in found)


def _can_call(function: FunctionAnalysis, call: Tree, place: Tree) -> bool:
    scope, name = function.scope, ex.callee(call)
    has_arguments = all(
        ex.mentions(x, place) or x.label in function.code.parameters for x in call.children[1:]
    )
    return has_arguments and (
        scope.is_standard(name) or scope.is_declared_before(name, function.name)
    )


def _filler(function: FunctionAnalysis, source: int, place: Tree) -> str:
    """Names the function that sets a place through its address, if a statement has one."""
    found = function.code.assigns(source, place) if source != NO_NODE else None
    return ex.callee(found or ex.NOTHING)


def _only_releases(function: FunctionAnalysis, call: Tree) -> bool:
    summary = summary_of(function.scope, ex.callee(call))
    if not summary:
        return bool(ex.released(call))
    is_silent = not any(x.calls or st.GLOBALS in x.cells for x in summary.outcomes)
    return is_silent and bool(
        ex.released(call) or not any(x.cells.keys() - {RESULT} for x in summary.outcomes)
    )


def may_do_more(function: FunctionAnalysis, call: Tree) -> bool:
    """Says whether a release of the project's also calls something whose effect lasts."""
    summary = summary_of(function.scope, ex.callee(call))
    called = (name for outcome in (summary.outcomes if summary else ()) for name in outcome.calls)
    return any(name != libc.INPUT_OR_OUTPUT and not ex.sounds_like_release(name) for name in called)


def is_only_memory(function: FunctionAnalysis, call: Tree) -> bool:
    """Says whether nothing could notice at which moment a release happens."""
    summary = summary_of(function.scope, ex.callee(call))
    kinds = {
        x.release
        for own in (summary.outcomes if summary else ())
        for x in own.objects.values()
        if x.released
    }
    return ex.callee(call) == "free" or (kinds == {"free"} and _only_releases(function, call))


def guarded(release: Tree, place: Tree) -> Tree:
    """Returns a release that is skipped for a null pointer, or for a descriptor that is none."""
    return Tree(
        "if", [ex.is_valid(place, ex.callee(ex.expression_of(release)) == "close"), release]
    )


def before(function: FunctionAnalysis, at: int, new: Sequence[Tree]) -> Tree:
    """Puts statements before another, or at the end of a block."""
    code, node = function.code, function.code.nodes[at]
    if ex.is_a(node, "block"):
        return code.edited({at: [Tree("block", [*node.children, *new])]})
    return code.edited({at: [*new, node]})


def after_its_value(function: FunctionAnalysis, at: int, new: Sequence[Tree]) -> Tree | None:
    """Like `before`, once a `return` or an assignment has computed its value."""
    code, node = function.code, function.code.nodes[at]
    pair = ex.assignment(ex.expression_of(node))
    if node.label == "return" and node.children and not ex.is_constant(node.children[0]):
        kind, value, name = code.returns, node.children[0], fresh(function, "result", "ret")
        last = Tree("return", [name])
    elif pair:
        kind, value, name = function.type_of(pair[0], at), pair[1], fresh(function, "next", "tmp")
        last = statements.assigning(pair[0], name)
    else:
        return None
    value = value.children[0] if ex.is_a(value, "paren") else value
    # The tree of a function that returns a function pointer has two signatures.
    is_plain = (
        kind != "void" and sum(x.label == "signature" for x in code.tree.children[-2].walk()) < 2
    )
    if not (is_plain and (declaration := fragments.declaration(kind, name.label, value))):
        return None
    return code.edited({at: [declaration, *new, last]})


def completed(function: FunctionAnalysis, tree: Tree) -> Tree:
    """Adds the releases that a repair's new statements would otherwise leave undone."""
    seen = set()
    for _ in range(_MAX_COMPLETIONS):
        change = Change(function, function.changed(tree))
        leaks = [x for x in change.new_faults if x.harm == Harm.LEAK and _is_its_own(change, x.at)]
        # The latest goes first, as a member must before its struct.
        leaks.sort(key=lambda fault: -change.new.source_of(fault.origin))
        left = frozenset((x.origin[0][2], len(x.origin), n) for n, x in enumerate(leaks))
        if not leaks or left in seen or not (better := _with_release(change, leaks[0])):
            break
        seen.add(left)
        tree = better
    return tree


def _is_its_own(change: Change, at: int) -> bool:
    """Says whether a repair has written a statement, or the condition that leads to it."""
    code = change.new.code
    tests = [x + 1 for x in code.above(at) if code.nodes[x].label == "if"][:1]
    return any(map(change.is_fresh, [at, *(i for x in tests for i in range(x, code.end(x)))]))


def _with_release(change: Change, leak: Fault) -> Tree | None:
    new, harms = change.new, sum(x.harm != Harm.LEAK for x in change.new_faults)
    for place in new.holders_of(leak.origin)[:3] if leak.at != NO_NODE else ():
        for release in releases(new, leak.origin, place):
            for statement in (release, guarded(release, place)):
                tree = before(new, leak.at, [statement])
                faults = Change(change.old, change.old.changed(tree)).new_faults
                others = [x for x in faults if x.harm not in (Harm.LEAK, Harm.SHARED)]
                is_gone = all(
                    x.harm != Harm.LEAK or x.origin[0][1] != leak.origin[0][1] for x in faults
                )
                if len(others) <= harms and (is_gone or len(faults) < len(change.new_faults)):
                    return tree
    return None


def fresh(function: FunctionAnalysis, *wishes: str) -> Tree:
    """Returns the first free name among some, or else a numbered one. A member's hides nothing."""
    options = itertools.chain(wishes, (f"{wishes[-1]}{number}" for number in itertools.count(2)))
    free = (Tree(name) for name in options if not function.scope.macros(name))
    return next(name for name in free if not ex.mentions(function.code.tree, name))
