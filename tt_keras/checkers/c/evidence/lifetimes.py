"""Evidence from our flow: a second release, a use after one, a leak, a read before a write."""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import exits, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.evidence.sign import Sign, Weight, each
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.states import Own
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.shapes import Shape, shape_of
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_AFTER_RELEASE = {
    Kind.DOUBLE_FREE: "a path releases '{}' twice",
    Kind.USE_AFTER_FREE: "a path uses '{}' after its release",
    Kind.BAD_FREE: "'{}' was never allocated",
}
_RELEASES = frozenset(library.RELEASERS.values()) - {"close"}
_ACQUIRES = frozenset("malloc calloc strdup strndup fopen tmpfile popen opendir".split())
_CHECKS = re.compile(r"(?i)assert|check|expect|verify|warn_(on|if)")
_NUMBER = re.compile(r"\b(char|short|int|long|unsigned|float|double|bool|\w*(size|int\d+|off)_t)$")


def releases(study: Study) -> Iterator[Sign]:
    """Finds what goes wrong after a `free`, an `fclose` or their like."""
    code = study.code
    calls = [(at, call) for at, call in each(code, "call") if _is_release(code, at)]
    for subject in dict.fromkeys(filter(None, (ex.released(call) for _, call in calls))):
        places = [code.statement_at(at) for at, call in calls if ex.released(call) == subject]
        if not _is_mentioned_again(code, subject, places[0]):
            continue
        track = study.track(subject)
        # That another function releases it is a guess.
        is_seen = all(at in places for at, _ in track.released)
        for kind, reason in _AFTER_RELEASE.items():
            for fault in track.of_kind(kind):
                earlier = [at for at in places if at < fault.at] or [places[-1]]
                if not fault.sure or earlier[-1] == fault.at:
                    continue
                flaw = Flaw(kind, fault.at, subject, earlier[-1])
                is_sure = is_seen and kind != Kind.BAD_FREE and _is_plain_to_see(code, flaw)
                yield Sign(flaw, _weight(is_sure), reason.format(ex.text(subject)))


def _is_release(code: Code, at: int) -> bool:
    """A macro may run a call among its arguments only sometimes, or leave after it."""
    name, *arguments = code.nodes[at].children
    is_standard = name.is_leaf and name.label in _RELEASES and len(arguments) == 1
    return is_standard and not any(ex.is_a(code.nodes[i], "call") for i in code.above(at))


def _is_mentioned_again(code: Code, subject: Tree, release: int) -> bool:
    """Spares most functions the cost of their paths."""
    loops = [i for i in code.above(release) if code.nodes[i].label == "for"]
    later = code.nodes[code.end(release) :]
    is_array = any(ex.is_a(node, "array") and node.children[0] == subject for node in code.nodes)
    return is_array or subject in later or any(code.mentions(i, subject) for i in loops)


def _is_plain_to_see(code: Code, flaw: Flaw) -> bool:
    """Says whether no guess about a condition or a call stands between a release and its fault."""
    subject = flaw.subject or ex.NOTHING
    if code.nodes[flaw.source].label != "stmt" or not code.mentions(flaw.at, subject):
        return False
    guards = [i for i in code.above(flaw.at) if not code.holds(i, flaw.source)]
    if any(code.nodes[i].label not in ("block", "label") for i in guards):
        return False
    if subject.is_leaf and subject.label in code.declarations:
        return True
    return flaw.at in list(code.following(flaw.source))[:1]


def leaks(study: Study) -> Iterator[Sign]:
    """Finds the ways out that lose what the standard library gave to a local variable."""
    code = study.code
    # The system takes back what `main` holds.
    if code.tree.children[0].label == "main":
        return
    pairs = [pair for _, node in each(code, "assign", "init") if (pair := ex.assignment(node))]
    origins = {place: ex.callee(value) for place, value in pairs if ex.callee(value) in _ACQUIRES}
    for subject, origin in origins.items():
        if not subject.is_leaf or len(code.declarations.get(subject.label, [])) != 1:
            continue
        values = (value for place, value in pairs if place == subject and not ex.is_null(value))
        if {library.RELEASERS.get(ex.callee(v)) for v in values} != {library.RELEASERS[origin]}:
            continue
        release = statements.statement(Tree("call", [library.RELEASERS[origin], subject]))
        track = study.track(subject)
        # Where other paths have released it, the repair belongs before the jump.
        shared = {way.at for way in track.exits if way.state.own not in (Own.HELD, Own.FOREIGN)}
        for fault in track.of_kind(Kind.LEAK):
            at = fault.via if fault.via != NO_NODE and fault.at in shared else fault.at
            flaw = Flaw(Kind.LEAK, at, subject, exits.last_holder(code, at, subject), release)
            is_sure = fault.sure and not _may_be_handled(code, subject)
            yield Sign(flaw, _weight(is_sure), f"a path loses '{subject.label}'")


def _may_be_handled(code: Code, subject: Tree) -> bool:
    """Says whether a directive, a testing call or a derived value may hide a subject's fate."""
    branches = (node for _, node in code.each(*statements.CONDITIONALS))
    passed_on = [value for _, value in ex.assignments(code.tree)]
    passed_on += [value for _, node in code.each("return") for value in node.children]
    return (
        any(ex.mentions(branch, subject) for branch in branches)
        or any(_tests(call, subject) for call in ex.calls(code.tree))
        or any(_may_stand_for(ex.bare(value), subject) for value in passed_on)
    )


def _tests(call: Tree, subject: Tree) -> bool:
    tests = ((a, ex.null_test(a)) for a in map(ex.bare, call.children[1:]))
    is_check = bool(_CHECKS.search(ex.callee(call)))
    return any(test and test[0] == subject and (is_check or a != subject) for a, test in tests)


def _may_stand_for(value: Tree, subject: Tree) -> bool:
    """A descriptor, a member that is an array, or a pointer with a tag keeps it within reach."""
    operands = map(ex.bare, ex.operands(value, "|", "&", "^", "+") or ())
    is_member = ex.is_a(value, ex.MEMBER) and subject in ex.owners(value)
    return is_member or subject in operands or value == Tree("call", ["fileno", subject])


def unset(study: Study) -> Iterator[Sign]:
    """Finds the numbers and pointers that are read before anything is written to them."""
    code = study.code
    for name, declaration in ((n, i) for n, found in code.declarations.items() for i in found):
        subject = Tree(name)
        if declaration < code.body or not _is_read_first(code, subject, declaration):
            continue
        kind, shape = study.type_of(subject, declaration), shape_of(study, subject, declaration)
        if shape in (Shape.ARRAY, Shape.OBJECT):
            continue
        is_plain = shape == Shape.POINTER or bool(_NUMBER.search(kind))
        faults = study.track(subject).of_kind(Kind.UNINITIALISED)
        for fault in [f for f in faults if code.declaration_of(name, f.at) == declaration][:1]:
            flaw = Flaw(Kind.UNINITIALISED, fault.at, subject, code.statement_at(declaration))
            yield Sign(flaw, _weight(is_plain), f"a path reads '{name}' before it is set")


def _is_read_first(code: Code, variable: Tree, declaration: int) -> bool:
    """A macro can set its argument, and so can a function or an operator of C++."""
    uses = (
        i
        for i in range(declaration, code.end(code.parents[declaration]))
        if code.nodes[i] == variable
    )
    declarator, *later = [i for i in uses if not _is_member_name(code, i)] or [declaration]
    if not later or any(code.nodes[i].label == "init" for i in code.above(declarator)):
        return False
    user = code.nodes[code.parents[later[0]]]
    if ex.is_a(user, "call"):
        return ex.callee(user) in library.KEEP_NOTHING - {"va_start", "va_copy", "va_arg"}
    is_written = ex.is_a(user, "assign") and user.children[0] == variable
    return not (is_written or ex.addressed(user) or ex.operands(user, ">>"))


def _is_member_name(code: Code, index: int) -> bool:
    return code.nodes[code.parents[index]].label == ex.MEMBER and code.siblings[index] != NO_NODE


def _weight(is_sure: bool) -> Weight:
    return Weight.SURE if is_sure else Weight.LIKELY
