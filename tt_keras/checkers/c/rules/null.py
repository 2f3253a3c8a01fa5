"""A pointer that may be null, or a descriptor that may be -1, and that is used untested.

```
     char *copy = malloc(size);
+    if (copy == NULL)
+        die_no_memory();
```

A fix tests the result of a call right after it, so that every use is covered. It then ends the
program as the project does for that failure, or returns what the callers test, after undoing what
the function's nearest error exit undoes. A test that comes too late is moved before the first use.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.analysis import conventions, libc
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.dataflow import Claims
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Ending, Fault, Harm
from tt_keras.checkers.c.analysis.sizes import SIZE_OF_ZERO
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import failing, new_exit, optional, releasing
from tt_keras.checkers.c.rules.base import Proposal, Rule
from tt_keras.checkers.c.rules.precedent import Failure
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.base import Rejected
from tt_keras.text.diagnostic import Kind, Role
from tt_keras.trees import NO_NODE, Tree


class Null(Rule):
    """`Flaw.source` is the statement that gives the subject its value, if one does."""

    unproved_form = new_exit.WHAT_TO_DO

    def claims(self, site: Site) -> Claims | None:
        """A statement that only hands a pointer on may give it to something that follows it."""
        code, place = site.code, site.named
        if not place or not code.mentions(site.at, place) or _tests(site, place)[-1:] == [site.at]:
            return None
        is_seen = any(
            (x.at <= site.at or not x.doubt) and place in (x.place, _subject(site.function, x))
            for x in site.function.faults(Harm.NULL)
        )
        is_passed = any(
            place in map(ex.bare, x.children[1:])
            for x in code.own_nodes(site.at)
            if ex.is_a(x, "call")
        )
        claim = tuple(code.own_parts(site.at)), place
        return Claims(needed=frozenset([claim])) if is_passed and not is_seen else None

    def locate(self, site: Site) -> Flaw:
        function, code, acquired = site.function, site.code, site.related(Role.ACQUIRED)
        named, faults = site.named_here(), function.faults(Harm.NULL)

        def is_named(fault: Fault) -> bool:
            return named is not None and named in (fault.place, _subject(function, fault))

        # The first call that gives the pointer a value comes first, and `following` has the others.
        here = [x for x in faults if x.at == site.at]
        here.sort(key=lambda x: (bool(x.doubt), function.source_of(x.origin) % len(code.nodes)))
        earlier = [fault for fault in faults if fault.at < site.at and is_named(fault)][::-1]
        of_a_call = [x for x in faults if function.source_of(x.origin) == site.at]
        too_late = [
            x for x in faults if x.place and x.at < site.at and site.at in _tests(site, x.place)
        ]
        unnamed = [] if named else [x for x in here if not x.doubt] or of_a_call or here or too_late
        related = [x for x in faults if function.source_of(x.origin) == acquired != NO_NODE]
        later = [
            x
            for x in faults
            if x.at > site.at
            and is_named(x)
            and not x.doubt
            and function.source_of(x.origin) < site.at
        ]
        fitting = [*filter(is_named, here), *related, *earlier, *later]
        if not fitting and len({_subject(function, x) for x in unnamed}) > 1:
            raise Declined("we cannot tell which pointer it means")
        if not (fault := next(iter(fitting or unnamed), None)):
            raise Declined(_verdict(site, named))
        if not (subject := _subject(function, fault)):
            raise Declined("true, but no variable holds the pointer, so it cannot be tested")
        source = function.source_of(fault.origin)
        if source == NO_NODE and fault.origin:
            source = code.last_assignment(fault.at, subject)
        # An analyzer takes a callee's test of a parameter for a sign that it can be null.
        is_given = source == NO_NODE and subject.label in code.parameters and not fault.doubt
        if is_given and fault.origin and not _tests(site, subject):
            raise Declined(f"we cannot tell whether a caller gives a null '{subject.label}'")
        for at in (fault.at, code.last_assignment(fault.at, subject)):
            if (code.constant_condition(at) or [None])[0] == subject:
                return Flaw(Kind.ASSIGNMENT, at)
        return self._flaw(function, fault.at, subject, source)

    def _flaw(self, function: FunctionAnalysis, at: int, subject: Tree, source: int) -> Flaw:
        if any((x.place, x.at) == (subject, source) for x in function.faults(Harm.LOST_ON_REALLOC)):
            return Flaw(Kind.REALLOC, source, subject)
        return hinted(function, Flaw(Kind.NULL, at, subject, source), self.on_failure)

    def following(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        """Several calls may give the pointer its value, as a `malloc` and then a `realloc` do."""
        for fault in _uses(function, flaw._replace(source=NO_NODE)):
            source = function.source_of(fault.origin)
            if flaw.subject in dict(function.filled(source)) and flaw.subject and not fault.doubt:
                return self._flaw(function, flaw.at, flaw.subject, source)
        return None

    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        return flaw if _uses(function, flaw) else self.following(function, flaw)

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        assert flaw.subject
        code, failure = function.code, _failure(function, flaw)
        yield from _tested_in_time(function, flaw)
        is_descriptor = any(
            function.flow.made.get(x.origin, st.UNTOUCHED).release == "close"
            for x in _uses(function, flaw)
        )
        condition = ex.is_invalid(flaw.subject, is_descriptor)
        is_a_result = failure.call != ex.NOTHING and code.nodes[flaw.source].label in (
            "stmt",
            "declare",
        )
        doubt = f"whether '{ex.text(flaw.subject)}' can be null there"
        if not is_descriptor and failure.kind not in (libc.MEMORY, libc.FILE):
            given = function, flaw.at, flaw.subject
            for tree in () if is_a_result else optional.with_the_other_arguments(*given):
                yield Proposal(tree, doubt)
            # One early exit, if the model has one, reads better than several guards.
            for tree, guards in optional.at_each_use(*given):
                yield Proposal(tree, new_exit.WHAT_TO_DO if is_a_result else doubt, guards > 1)
        has_suggested = False
        for option in failing.options(function, failure, self.on_failure):
            # One suggestion is enough, and each takes several analyses.
            if has_suggested and (option.unproved or not is_a_result):
                continue
            test = Tree("if", [condition, statements.as_one(option.actions)])
            if is_a_result:
                tree = code.edited(
                    {(last := _after_declarations(function, flaw)): [code.nodes[last], test]}
                )
            else:
                tree = code.edited({flaw.at: [test, code.nodes[flaw.at]]})
            tree = releasing.completed(function, tree)
            change = Change(function, function.changed(tree))
            has_suggested |= not change.new_faults and not option.is_guess
            unproved = new_exit.unproved(change, failure, option) if is_a_result else ""
            if is_a_result and flaw.source in function.flow.emptying:
                unproved = unproved or SIZE_OF_ZERO
            yield Proposal(
                tree,
                unproved if is_a_result else doubt,
                not _outranks_the_model(option, failure.kind if is_a_result else ""),
            )

    def obligations(self, change: Change, flaw: Flaw) -> str:
        moved = flaw._replace(
            at=change.moved.get(flaw.at, NO_NODE), source=change.moved.get(flaw.source, NO_NODE)
        )
        if _uses(change.new, moved) or optional.uncovered(change, flaw.subject or ex.NOTHING):
            raise Rejected("it could still be used while it is null")
        if not change.keeps_the_work():
            raise Rejected("some of the function's work would be lost")
        if _truth_values(change.new.code) > _truth_values(change.old.code):
            raise Rejected("a value would become true or false")
        code = change.new.code
        exits = (x for at, x in code.each("stmt") if change.is_fresh(at))
        if any(change.new.endings(x) == [Ending.SUCCESS] for x in exits):
            raise Rejected("a failure would pass for a success")
        results = (x.children for at, x in code.each("return") if change.is_fresh(at))
        if any(_is_a_success(change.old, result) for own in results for result in own):
            raise Rejected("a failure would pass for a success")
        is_claimed = any(place == flaw.subject for _, place in change.old.claims.needed)
        return (
            f"whether '{ex.text(flaw.subject or ex.NOTHING)}' may be null in that call"
            if is_claimed
            else ""
        )

    def setting_for(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        return failing.setting_for(_failure(function, flaw))

    def why_not(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        is_sure = any(not fault.doubt and fault.origin for fault in _uses(function, flaw))
        return f"{'true, but ' if is_sure else ''}we cannot tell {new_exit.WHAT_TO_DO}"


def _outranks_the_model(option: new_exit.Option, failure: str) -> bool:
    """The model may only skip the use, so an exit that reports the failure comes before it."""
    if failure in (libc.MEMORY, libc.FILE):
        return not option.is_guess
    last = option.actions[-1]
    if failure and last.label == "return" and last.children:
        return True
    return bool(option.precedent and (option.precedent.is_fatal or option.actions[1:]))


def _is_a_success(function: FunctionAnalysis, result: Tree) -> bool:
    """Says whether the last `return` may give a constant, and no early exit does."""
    code, last = function.code, function.code.results[-1:]
    if "*" in code.returns or not (last and ex.is_constant(result)):
        return False
    is_a_count = not ex.is_constant(last[0]) and failing.error_value(function) == Tree("-1")
    may_be_given = ex.bare(result) == last[0] or (is_a_count and function.scope.number(result) == 0)
    early = (ex.bare(x) for own in conventions.handlers(function) for x in own.actions[-1].children)
    return may_be_given and ex.bare(result) not in early


def _truth_values(code: Code) -> int:
    """Counts the values that are stored, passed on or returned, and that `&&` or `||` gives."""
    users = (x for x in code.nodes if x.label in ("init", "assign", "call", "return"))
    values = (ex.bare(part) for user in users for part in user.children)
    return sum(bool(ex.operands(value, "&&", "||")) for value in values)


def _after_declarations(function: FunctionAnalysis, flaw: Flaw) -> int:
    """In C89, a test has to wait for the last of the declarations."""
    code = function.code
    later = [
        *itertools.takewhile(
            lambda x: code.nodes[x].label == "declare", code.following(flaw.source)
        )
    ]
    is_used = any(code.mentions(x, flaw.subject or ex.NOTHING) for x in later)
    return flaw.source if is_used or code.has_late_declarations else [flaw.source, *later][-1]


def _subject(function: FunctionAnalysis, fault: Fault) -> Tree | None:
    """A result is best tested under the name that it is first given."""
    filled = [place for place, _ in function.filled(function.source_of(fault.origin))]
    filled = list(dict.fromkeys(filled))
    is_its_member = (
        fault.place and ex.is_a(fault.place, ex.MEMBER) and ex.outer(fault.place) in filled
    )
    if len(filled) == 1 and not is_its_member:
        return filled[0]
    return fault.place if fault.place and ex.is_place(fault.place) else None


def hinted(
    function: FunctionAnalysis, flaw: Flaw, on_failure: Mapping[str, Sequence[Tree]]
) -> Flaw:
    """Adds the best way to give up, for the model to read."""
    first = next(failing.options(function, _failure(function, flaw), on_failure), None)
    return flaw._replace(hint=first.actions[-1] if first else None)


def _failure(function: FunctionAnalysis, flaw: Flaw) -> Failure:
    assert flaw.subject
    calls = (call for place, call in function.filled(flaw.source) if place == flaw.subject)
    if not (call := next(calls, None)):
        return Failure(
            ex.NOTHING, flaw.source if flaw.source != NO_NODE else flaw.at, flaw.subject, ""
        )
    kind = conventions.failure_of(function.scope, call) or libc.LOOKUP
    return Failure(call, flaw.source, flaw.subject, kind)


def _uses(function: FunctionAnalysis, flaw: Flaw) -> list[Fault]:
    """Lists the untested uses of a flaw's value. Any other value there is another flaw."""
    found = []
    for fault in (x for x in function.faults(Harm.NULL) if _subject(function, x) == flaw.subject):
        source = function.source_of(fault.origin)
        is_another = flaw.subject in dict(function.filled(flaw.source)) and (
            bool(fault.doubt) or flaw.subject in dict(function.filled(source))
        )
        if source == flaw.source != NO_NODE or (fault.at == flaw.at and not is_another):
            found.append(fault)
    return found


def _tests(site: Site, place: Tree) -> list[int]:
    """Lists the statements up to a warning's that test a place."""
    code = site.code
    parts = (
        (at, part) for at in code.statements if at <= site.at for part in code.own_parts(at)[:1]
    )
    terms = (
        (at, x)
        for at, part in parts
        for x in (*ex.terms(part, "&&", "||"), *part.children[1:])
        if code.nodes[at].label != "declare"
        and (code.nodes[at].label != "stmt" or "assert" in ex.callee(part).lower())
    )
    choices = (
        (code.statement_at(at), x.children[0])
        for at, x in enumerate(code.nodes[: site.at])
        if ex.is_a(x, ex.CHOICE)
    )
    return sorted(at for at, term in (*terms, *choices) if ex.failure_test(term)[0] == place)


def _verdict(site: Site, named: Tree | None) -> str:
    code, flow = site.code, site.function.flow
    if not named:
        return "we cannot tell which pointer it means"
    if not any(flow.graph.nodes[node].at == site.at for node in flow.reached):
        return "we cannot tell how that line is reached"
    uses = any(ex.dereferenced(node) == named for node in code.own_nodes(site.at))
    # We take it that a pointer is valid once it has been followed.
    earlier = (x for x in site.function.faults(Harm.NULL) if x.place == named)
    if not site.function.is_proof or not uses or not (tests := _tests(site, named)) or any(earlier):
        return f"we cannot tell how '{ex.text(named)}' could be null there"
    return f"it is false: line {site.line_of(tests[-1])} has tested '{ex.text(named)}'"


def _tested_in_time(function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
    """Moves a late test up, or else the one early use down, across statements that do nothing."""
    code, use = function.code, function.code.nodes[flaw.at]
    between: list[Tree] = []
    for at in code.following(flaw.at):
        node = code.nodes[at]
        if node.label == "if" and len(node.children) == 2 and function.leaves(node.children[1]):
            terms = ex.terms(node.children[0], "||")
            if any(ex.failure_test(term) == (flaw.subject, True) for term in terms):
                break
        between.append(node)
    else:
        return
    steps = [x for part in (use, *between) for x in part.walk() if x.children]
    calls = (ex.callee(x) for x in steps if x.label == "call")
    written = {place for part in (use, *between) for place, _ in ex.assignments(part)}
    is_pure = all(x in ("strlen", "strcmp") for x in calls) and all(
        x.is_leaf and x.label in code.declarations for x in written
    )
    is_pure &= not any(
        x.label in ("update_expression", "assignment_expression", *statements.JUMPS) for x in steps
    )
    is_pure &= len(terms) == 1 and all(code.is_automatic(place) for place in written)
    unproved = "" if is_pure else "whether the work before the test has to be done when it fails"
    if not any(ex.mentions(node, place) for place in written):
        unproved = unproved or (
            "what the code at the label reads"
            if any(x.label == "goto" for x in node.walk())
            else ""
        )
        pairs = list(ex.assignments(use))
        can_split = use.label == "declare" and len(pairs) == 1 and "const" not in use.leaves()
        if (
            can_split
            and not code.has_late_declarations
            and not any(ex.mentions(x, pairs[0][0]) for x in between)
        ):
            bare = use.transform(lambda x: x.children[0] if ex.is_a(x, "init") else x)
            changes = {flaw.at: [bare], at: [node, statements.assigning(*pairs[0])]}
            yield Proposal(code.edited(changes), unproved)
        yield Proposal(code.edited({flaw.at: [node, use], at: []}), unproved)
