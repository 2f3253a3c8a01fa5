"""Finds a warning's flaw in a function, and declines a warning that the code contradicts."""

import re
from collections.abc import Callable, Iterable

from tt_keras.checkers.c import exits, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow import values
from tt_keras.checkers.c.flow.states import Null
from tt_keras.checkers.c.flow.steps import Op
from tt_keras.checkers.c.mending import leaks
from tt_keras.checkers.c.mending.site import Site
from tt_keras.checkers.warnings import Declined
from tt_keras.text.diagnostic import Kind, Role
from tt_keras.trees import NO_NODE, Tree

_AFTER_RELEASE = (Kind.USE_AFTER_FREE, Kind.DOUBLE_FREE, Kind.BAD_FREE)
_REPORTS = re.compile(r"(?i)err(or)?$|fail|usage|bail|quit|oom")
_INTEGER = re.compile(r"(\w+ )*(int|long|char|short|\w*size_t|u?int\d+_t)")


def flaws(site: Site, habits: Callable[[], exits.Habits], thorough: bool = False) -> list[Flaw]:
    """Returns what to repair: one flaw, or for a leak one for each way out.

    Args:
        site: The warning.
        habits: Gives the ways in which the file's functions give up.
        thorough: Include the sure leaks of the same variable that the warning does not name.

    Raises:
        Declined: The warning is stale, doubtful or false.
    """
    kind = site.warning.kind
    if kind in (Kind.LEAK, Kind.RESOURCE_LEAK, Kind.REALLOC):
        found = leaks.flaws(site, thorough)
    elif kind == Kind.NULL:
        found = [_null(site, habits)]
    elif kind == Kind.UNINITIALISED:
        found = [_uninitialised(site)._replace(hint=habits().failure(site.code, ""))]
    elif kind in _AFTER_RELEASE:
        found = [_after_release(site)]
    else:
        return [Flaw(kind, site.at, source=site.related(Role.ACQUIRED))]
    for index in (found[0].at, found[0].source):
        if (site.code.constant_condition(index) or [None])[0] == found[0].subject:
            return [Flaw(Kind.ASSIGNMENT, index)]
    # The grammar reads some calls of macros as types.
    misread = (node.leaves() for node in site.code.nodes if node.label == "macro_type_specifier")
    unseen = {*re.findall(r"\w+", site.function.hidden), *(w for words in misread for w in words)}
    if (name := ex.root(found[0].subject or ex.NOTHING)) in unseen:
        raise Declined(f"'{name}' is also used in code that we cannot parse")
    return found


def _subject(site: Site, related: list[Tree]) -> Tree:
    """Takes the named subject, or else the one that the related places or our own flow show."""
    if named := site.named_here():
        return named
    nodes = list(site.code.own_nodes(site.at))
    followed = list(map(ex.dereferenced, nodes))
    passed = [ex.bare(part) for node in nodes if ex.is_a(node, "call") for part in node.children]
    used = _places(site, [*followed, *passed])
    if not used and site.warning.kind == Kind.NULL:
        # The warning may be at arithmetic on the pointer, or at a test that comes too late.
        steps = [step for step in site.study.graph.steps if step.at == site.at]
        tested = [(ex.null_test(step.tree) or [None])[0] for step in steps if step.op == Op.TEST]
        used = _places(site, [*tested, *(step.tree for step in steps if step.op == Op.OFFSET)])
    faults = {place: site.study.track(place).of_kind(site.warning.kind) for place in used}
    seen = [place for place in used if any(f.at == site.at and f.sure for f in faults[place])]
    for wanted in (related, seen, followed, used):
        if len(options := [place for place in used if place in wanted]) == 1:
            return options[0]
    raise Declined("we cannot tell which variable it means")


def _places(site: Site, nodes: Iterable[Tree | None]) -> list[Tree]:
    return [
        p
        for p in dict.fromkeys(nodes)
        if p and ex.is_place(p) and (not p.is_leaf or p.label in site.code.declarations)
    ]


def _null(site: Site, habits: Callable[[], exits.Habits]) -> Flaw:
    study, code, acquired = site.study, site.code, site.related(Role.ACQUIRED)
    if not site.warning.subject and acquired == site.at and site.filled(acquired):
        subject, source, at = site.filled(acquired)[0], acquired, len(code.nodes)
    else:
        subject, at = _subject(site, site.filled(acquired)), site.at
        source = exits.last_assignment(code, at, subject)
        for first in site.filled(acquired)[:1] if acquired < at else ():
            # A copy of a new block is null only if that is, and is best tested there.
            is_copy = (
                subject.label in study.graph.relatives(first)
                and exits.origin(code, source, subject) == ""
            )
            if (
                first != subject
                and is_copy
                and values.allocates(exits.origin(code, acquired, first))
            ):
                subject, source, at = first, acquired, len(code.nodes)
    name, faults = ex.text(subject), study.track(subject, Kind.NULL).of_kind(Kind.NULL)
    tests = (step for step in study.graph.steps if step.op == Op.TEST and step.at <= at)
    tested = max((t.at for t in tests if (ex.null_test(t.tree) or [None])[0] == subject), default=0)
    since = [f for f in faults if source < f.at <= at and (f.sure or f.at > tested)]
    # A use that cannot do without the pointer hides those after it.
    found = [f for f in faults if f.at == at] or [f for f in since if f.sure] or since
    if not found and tested < source and subject in map(ex.released, code.own_nodes(site.at)):
        found = [fault for fault in faults if fault.at > source]
    if _INTEGER.fullmatch(study.type_of(subject, site.at)):
        raise Declined(f"it looks false: '{name}' is no pointer")
    # A macro may take a struct, so that a pointer inside it is what the warning means.
    is_pointer = study.symbols.is_pointer_type(study.type_of(subject, site.at))
    is_followed = subject in map(ex.dereferenced, code.nodes)
    if not (site.named_here() or is_pointer or is_followed or source != NO_NODE):
        raise Declined("we cannot tell which pointer it means")
    if not found:
        raise Declined(f"it looks false: '{name}' is tested or set on every path there")
    _unless_handled(site, subject, source)
    is_always = {null for index, null in study.track(subject).used if index == found[0].at} == {
        Null.YES
    }
    if is_always and not code.constant_condition(source):
        raise Declined(f"'{name}' is always null there, and only its author knows what was meant")
    origin = exits.origin(code, source, subject)
    if study.symbols.never_null(origin) and not study.track(subject).of_kind(Kind.NULL):
        raise Declined(f"it looks false: {origin} does not return NULL")
    return Flaw(Kind.NULL, found[0].at, subject, source, habits().failure(code, origin))


def _unless_handled(site: Site, subject: Tree, source: int) -> None:
    """Declines a null pointer that the author has thought of, in a way that analyzers miss."""
    code, name = site.code, ex.text(subject)
    for index, node in code.each("stmt", "if"):
        call = ex.expression_of(
            statements.contents(node.children[1])[-1]
            if node.label == "if" and statements.contents(node.children[1])
            else node
        )
        is_asserted = (
            "assert" in ex.callee(call).lower() and node.label == "stmt" and call.children[1:]
        )
        if (
            index > source
            and is_asserted
            and (subject, False) in map(ex.null_test, ex.terms(call.children[1], "&&"))
        ):
            raise Declined(f"an assertion says that '{name}' is not null")
        is_test = node.label == "if" and ex.null_test(node.children[0]) == (subject, True)
        if (
            is_test
            and source <= index < site.at
            and _REPORTS.search(ex.callee(call))
            and code.holds(code.parents[index], site.at)
        ):
            raise Declined(
                f"'{name}' is tested, and we cannot tell whether {ex.callee(call)} returns"
            )


def _uninitialised(site: Site) -> Flaw:
    study, code, at, named = site.study, site.code, site.at, site.named_here() or site.named

    def reads(variable: Tree) -> list[int]:
        return [f.at for f in study.track(variable, Kind.UNINITIALISED).of_kind(Kind.UNINITIALISED)]

    here = {node for node in code.own_nodes(at) if node.is_leaf and node.label in code.declarations}
    options = [Tree(ex.root(named))] if named else [name for name in here if at in reads(name)]
    if len(options) != 1:
        raise Declined("we cannot tell which variable it means")
    subject, places = options[0], reads(options[0])
    declaration, is_array = (
        code.declaration_of(subject.label, at),
        "[]" in study.type_of(subject, at),
    )
    is_elsewhere = named and not is_array and any(map(ex.dereferenced, [named, *ex.owners(named)]))
    if declaration < code.body or is_elsewhere:
        raise Declined(f"'{ex.text(named or subject)}' is not a local variable")
    if code.assigns(declaration, subject) or (
        named in (None, subject) and not (is_array or places)
    ):
        raise Declined(f"it looks false: '{subject.label}' is set on every path there")
    at = at if at in places or not places else places[0]
    return Flaw(Kind.UNINITIALISED, at, subject, code.statement_at(declaration))


def _after_release(site: Site) -> Flaw:
    code, at, kind, source = site.code, site.at, site.warning.kind, site.related(Role.RELEASED)
    nodes = (node for index in (source, at) if index != NO_NODE for node in code.own_nodes(index))
    subject = _subject(site, freed := [*filter(None, map(ex.released, nodes))])
    if (
        freed
        and subject not in freed
        and not any(site.study.track(subject, kind).of_kind(k) for k in _AFTER_RELEASE)
    ):
        # gcc may name a block after the pointer through which it was reached.
        subject = freed[0]
    releases = [i for i in code.statements if subject in map(ex.released, code.own_nodes(i))]
    if kind == Kind.BAD_FREE and at in releases:
        return Flaw(kind, at, subject, exits.last_holder(code, at, subject))
    listed = (f for other in _AFTER_RELEASE for f in site.study.track(subject, kind).of_kind(other))
    faults = [fault for fault in listed if fault.at == at or (fault.kind == kind and fault.at < at)]
    if not faults:
        raise Declined(f"we find no path in this function that has released '{ex.text(subject)}'")
    fault = min(faults, key=lambda f: (f.at != at, f.kind != kind))
    others = [index for index in releases if index != fault.at]
    if source not in others:
        source = ([i for i in others if i < fault.at] or others or [NO_NODE])[-1]
    return Flaw(fault.kind, fault.at, subject, source)
