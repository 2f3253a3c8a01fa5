"""`p = realloc(p, n)`, which loses the old block when it fails.

```
-    items = realloc(items, size);
-    if (items == NULL)
+    int *grown = realloc(items, size);
+    if (grown == NULL) {
+        free(items);
         return -1;
+    }
+    items = grown;
```

A fix allows for a size of 0, leaves a capacity as it was, and reports the failure as for a null
pointer. Where the code counts on the null pointer, it frees the old block and changes nothing else.
"""

from collections.abc import Iterator, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis import conventions, libc
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Harm
from tt_keras.checkers.c.analysis.sizes import SIZE_OF_ZERO
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import failing, new_exit, precedent, releasing
from tt_keras.checkers.c.rules.base import Proposal, Rule
from tt_keras.checkers.c.rules.precedent import Failure
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.base import Rejected
from tt_keras.text.diagnostic import Kind, Role
from tt_keras.trees import NO_NODE, Tree


def lost_at(site: Site) -> Flaw | None:
    """gcc and Clang call this a leak, at the `realloc` or at the exit after it."""
    code, places = site.code, [site.at, site.related(Role.ACQUIRED)]
    for fault in site.function.faults(Harm.LOST_ON_REALLOC):
        test = next(code.following(fault.at), fault.at)
        is_there = fault.at in places or (
            code.nodes[test].label == "if" and code.holds(test, site.at)
        )
        is_the_only_leak = all(
            x.at == fault.at
            for x in site.function.faults(Harm.LEAK)
            if fault.place in site.function.holders_of(x.origin)
        )
        if site.named in (None, fault.place) and (is_there or (site.named and is_the_only_leak)):
            return Flaw(Kind.REALLOC, fault.at, fault.place)
    return None


class Realloc(Rule):
    """`Flaw.at` is the statement with the call."""

    unproved_form = new_exit.WHAT_TO_DO

    def locate(self, site: Site) -> Flaw:
        if not (flaw := lost_at(site)):
            raise Declined("we cannot tell which block would be lost there")
        return flaw

    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        if not any(fault.at == flaw.at for fault in function.faults(Harm.LOST_ON_REALLOC)):
            return None
        # Nothing is lost if the program ends there.
        test = function.code.nodes[_following(function, flaw)]
        tests = (
            ex.is_invalid(flaw.subject or ex.NOTHING),
            _has_failed(function, flaw, flaw.subject or ex.NOTHING)[0],
        )
        if test.label != "if" or _plain(test.children[0]) not in map(_plain, tests):
            return flaw
        return (
            None if function.ends_the_program(statements.contents(test.children[1])[-1]) else flaw
        )

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        assert flaw.subject
        code, place, test = function.code, flaw.subject, _test(function, flaw)
        call = next(call for filled, call in function.filled(flaw.at) if filled == place)
        if test != NO_NODE:
            actions = statements.contents(code.nodes[test].children[1])
            yield from (
                _kept(function, flaw, call, actions, test)
                if _may_be_kept(function, flaw, test)
                else ()
            )
            yield from _dropped(function, flaw, test)
            return
        if code.nodes[flaw.at].label != "stmt":
            return
        is_used = any(function.source_of(x.origin) == flaw.at for x in function.faults(Harm.NULL))
        is_tested = any(
            ex.null_test(x) in ((place, True), (place, False))
            for at, node in code.each("if")
            if at >= flaw.at
            for x in ex.terms(node.children[0], "&&", "||")
        )
        if not is_used and (is_tested or code.is_automatic(place)):
            # The function copes with a null pointer, or hands it on, and goes on doing so.
            yield from _dropped(function, flaw, NO_NODE)
            return
        failure = Failure(call, flaw.at, place, libc.MEMORY)
        for option in failing.options(function, failure, self.on_failure):
            if function.ends_the_program(option.actions[-1]):
                condition, unproved = _has_failed(function, flaw, place)
                fatal = Tree("if", [condition, statements.as_one(option.actions)])
                yield Proposal(
                    code.edited({flaw.at: [code.nodes[flaw.at], fatal]}),
                    option.unproved or unproved,
                    option.is_last_resort,
                )
                continue
            for tree, unproved, *_ in _kept(function, flaw, call, option.actions, NO_NODE):
                change = Change(function, function.changed(tree))
                yield Proposal(tree, unproved or new_exit.unproved(change, failure, option))

    def obligations(self, change: Change, flaw: Flaw) -> str:
        moved = change.carried(flaw)
        if (moved and self.remaining(change.new, moved)) or not change.keeps_the_work():
            raise Rejected("the old block would still be lost")
        # Its own proposals allow for a size of 0, and no other repair is proved.
        change.excuse(
            lambda x: x.doubt == SIZE_OF_ZERO or (x.harm, x.place) == (Harm.FOREIGN, flaw.subject)
        )
        return ""

    def setting_for(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        return "malloc" if _test(function, flaw) == NO_NODE else ""

    def why_not(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        return f"true, but we cannot tell {new_exit.WHAT_TO_DO}"


def _following(function: FunctionAnalysis, flaw: Flaw) -> int:
    code = function.code
    return flaw.at if code.nodes[flaw.at].label == "if" else next(code.following(flaw.at), flaw.at)


def _plain(condition: Tree) -> list[object]:
    return [ex.null_test(term) or term for term in ex.terms(condition, "&&")]


def _test(function: FunctionAnalysis, flaw: Flaw) -> int:
    """Returns the `if` that gives up on the failure, which may hold the call itself."""
    code = function.code
    node = code.nodes[at := _following(function, flaw)]
    is_test = node.label == "if" and ex.failure_test(node.children[0]) == (flaw.subject, True)
    return (
        at if is_test and len(node.children) == 2 and function.leaves(node.children[1]) else NO_NODE
    )


def _has_failed(function: FunctionAnalysis, flaw: Flaw, result: Tree) -> tuple[Tree, str]:
    """Returns the test for a failure, and what is unproved. A size of 0 gives NULL too."""
    factors, is_null = function.flow.emptying.get(flaw.at, []), ex.is_invalid(result)
    if len(factors) != 1 or not ex.is_place(factors[0]):
        return is_null, SIZE_OF_ZERO if factors else ""
    return Tree(ex.BINARY, [is_null, "&&", Tree(ex.BINARY, [factors[0], ">", "0"])]), ""


def _kept(
    function: FunctionAnalysis, flaw: Flaw, call: Tree, actions: Sequence[Tree], test: int
) -> Iterator[Proposal]:
    """Keeps the old block on failure, and takes a grown capacity into a new variable."""
    assert flaw.subject
    code, place, grown = function.code, flaw.subject, releasing.fresh(function, "grown", "tmp")
    value, after = _value(function, flaw), [statements.assigning(place, grown)]
    changes: dict[int, list[Tree]] = {} if test == NO_NODE else {test: []}
    stores = ((at, x) for at in code.statements if at <= flaw.at for x, _ in code.stores(at))
    changed = [
        (at, x)
        for at, x in stores
        if x != place and not code.is_automatic(x) and not code.is_automatic(place)
    ]
    before, unproved = list[Tree | None](), ""
    if changed:
        (at, capacity), wanted = changed[-1], releasing.fresh(function, "wanted", "new_size")
        is_alone = len(changed) == 1 and at == next(code.preceding(flaw.at), NO_NODE)
        if (
            is_alone
            and ex.mentions(call, capacity)
            and (new := _new_value(ex.expression_of(code.nodes[at])))
        ):
            kind = function.type_of(capacity, at) or "size_t"
            before, changes[at] = [fragments.declaration(kind, wanted.label, new)], []
            value = ex.replaced(value, capacity, wanted)
            after.append(statements.assigning(capacity, wanted))
        else:
            unproved = f"whether '{ex.text(capacity)}' has to be as it was after a failure"
    before.append(_declared(function, flaw, grown, value))
    condition, open_ = _has_failed(function, flaw, grown)
    if all(before):
        check = Tree("if", [condition, statements.as_one(actions)])
        tree = code.edited(changes | {flaw.at: [*filter(None, before), check, *after]})
        yield Proposal(releasing.completed(function, tree), unproved or open_)


def _may_be_kept(function: FunctionAnalysis, flaw: Flaw, test: int) -> bool:
    """Says whether nothing could tell that the pointer is no longer null after a failure."""
    assert flaw.subject
    handler = next((x for x in conventions.handlers(function) if x.at == test), None)
    if not handler or flaw.at in function.flow.emptying or precedent.extras(handler):
        return False
    code, last = function.code, handler.actions[-1]
    later = code.nodes[code.label(last.children[0].label) :] if last.label == "goto" else []
    read = [
        x
        for x in (*later, *handler.actions)
        if x.label in ("stmt", "declare", "if", "return") and not ex.released(ex.expression_of(x))
    ]
    if any(ex.mentions(x.children[0] if x.label == "if" else x, flaw.subject) for x in read):
        return False
    if code.is_automatic(flaw.subject):
        return True
    is_told = code.returns != "void" and not any(
        ex.released(x) for action in handler.actions for x in ex.calls(action)
    )
    error = (
        function.scope.number(last.children[0])
        if last.label == "return" and last.children
        else None
    )
    successes = new_exit.successes(function, error) if is_told and error is not None else []
    told = successes and conventions.callers(function.scope, function.name, error or 0, successes)
    return told in (conventions.Callers.TEST, conventions.Callers.NONE)


def _dropped(function: FunctionAnalysis, flaw: Flaw, test: int) -> Iterator[Proposal]:
    """Frees the old block on failure, so that all else stays as it is, the null pointer too."""
    assert flaw.subject
    code, place, grown = function.code, flaw.subject, releasing.fresh(function, "grown", "tmp")
    condition, unproved = _has_failed(function, flaw, grown)
    if place.label in code.parameters:
        unproved = f"whether a caller still uses '{place.label}' after a failure"
    steps = [
        Tree("if", [condition, statements.statement(Tree("call", ["free", place]))]),
        statements.assigning(place, grown),
    ]
    if test == flaw.at:
        steps.append(Tree("if", [ex.is_invalid(place), code.nodes[test].children[1]]))
    if declaration := _declared(function, flaw, grown, _value(function, flaw)):
        yield Proposal(code.edited({flaw.at: [declaration, *steps]}), unproved)


def _value(function: FunctionAnalysis, flaw: Flaw) -> Tree:
    pairs = (pair for part in function.code.own_parts(flaw.at) for pair in ex.assignments(part))
    return next(value for place, value in pairs if place == flaw.subject)


def _declared(function: FunctionAnalysis, flaw: Flaw, name: Tree, value: Tree) -> Tree | None:
    place = flaw.subject or ex.NOTHING
    # We know the type of an element only without its qualifiers.
    is_declared = place.is_leaf or ex.is_a(place, ex.MEMBER)
    kind = function.type_of(place if is_declared else value, flaw.at)
    return fragments.declaration(kind or "void *", name.label, value)


def _new_value(store: Tree) -> Tree | None:
    """Returns what `n = x`, `n *= 2` or `n++` gives its place."""
    if pair := ex.assignment(store):
        return pair[1]
    if store.label == "assignment_expression":
        place, sign, step = store.children
        return Tree(
            ex.BINARY, [place, sign.label[:-1], step if step.is_leaf else Tree("paren", [step])]
        )
    places = [x for x in store.children if x.label != "++"]
    return (
        Tree(ex.BINARY, [*places, "+", "1"])
        if store.label == "update_expression" and len(places) == 1
        else None
    )
