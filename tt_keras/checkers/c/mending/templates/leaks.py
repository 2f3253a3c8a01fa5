"""Adds a release, or keeps the pointer that a failed `realloc` would lose."""

from collections.abc import Iterator

from tt_keras.checkers.c import exits, fragments, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.mending import giving_up, names
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def released(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    """Yields the repairs of a leak."""
    code, node, release = study.code, study.code.nodes[flaw.at], flaw.hint or ex.NOTHING
    guarded = Tree("if", [giving_up.is_valid(subject, release), release])
    related = study.graph.relatives(subject)
    needed = {
        ex.root(subject),
        "errno",
        *(name for name in related if "*" in study.type_of(Tree(name), flaw.at)),
    }
    for new in (release, guarded):
        if node.label == "block":
            yield code.edited({flaw.at: [Tree("block", [*node.children, new])]})
        elif node.label == "return" and needed & {*node.leaves()}:
            if not ex.mentions(node, subject):
                yield code.edited({flaw.at: [new, node]})
            result = names.fresh(study, "ret", "result")
            if kept := fragments.declaration(code.returns, result.label, node.children[0]):
                yield code.edited({flaw.at: [kept, new, Tree("return", [result])]})
        else:
            yield code.edited({flaw.at: [new, node]})
    if members := giving_up.held_members(study, study, flaw.at, subject):
        yield code.edited({flaw.at: [*members, release, node]})
    # Where paths meet before the exit, the release belongs on the branch that acquired it.
    block = code.parents[flaw.source] if flaw.source != NO_NODE else code.body
    if code.nodes[block].label == "block" and not code.holds(block, flaw.at):
        *first, last = code.nodes[block].children
        rest = [release, last] if statements.leaves_its_list(last) else [last, release]
        yield code.edited({block: [Tree("block", [*first, *rest])]})


def released_early(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    """Yields one release after the last use, where that spares one at each of several exits."""
    code, faults = study.code, study.track(subject, Kind.LEAK, flaw.hint).of_kind(Kind.LEAK)
    if flaw.source == NO_NODE or not flaw.hint or not subject.is_leaf:
        return
    # Whatever is computed from it may point into it.
    related = study.graph.relatives(subject)
    pointers = [
        subject,
        *(Tree(name) for name in related if "*" in study.type_of(Tree(name), flaw.at)),
    ]
    uses = [
        i
        for i in (flaw.source, *code.following(flaw.source))
        if any(ex.mentions(code.nodes[i], n) for n in pointers)
    ]
    ends = {code.end(f.at) if f.at == code.body else f.at for f in faults if f.sure}
    if uses and len(ends) > 1 and min(ends) >= code.end(uses[-1]):
        yield code.edited({uses[-1]: [code.nodes[uses[-1]], flaw.hint]})


def regrown(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    """Yields the repairs of `p = realloc(p, n)`."""
    code, at, name = study.code, flaw.at, names.fresh(study, "tmp")
    value, label = code.assigns(at, subject) or ex.NULL, code.nodes[at].label
    cast = " ".join(value.children[0].leaves()) if value.label == "cast" else "void *"
    kept = fragments.declaration(study.type_of(subject, at) or cast, name.label, value)
    near = (at, next(code.following(at), at))
    test = next((b for b in exits.bailouts(code) if b.subject == subject and b.at in near), None)
    is_plain = (
        len(ex.terms(code.nodes[test.at].children[0], "||")) == 1 if test else label == "stmt"
    )
    if kept is None or not is_plain or label == "declare":
        return
    for *first, last in [test.actions] if test else giving_up.options(study, flaw, at):
        for cleanup in _cleanups(study, at, subject, last):
            check = Tree(
                "if", [giving_up.is_null(name), statements.as_one([*first, *cleanup, last])]
            )
            new = [kept, check, statements.assigning(subject, name)]
            yield code.edited({test.at if test else at: [], at: new})


def _cleanups(study: Study, at: int, subject: Tree, last: Tree) -> Iterator[list[Tree]]:
    """Yields what could become of the old block when it cannot grow."""
    code, release = study.code, study.release_of(subject, at)
    if exits.origin(code, at, subject) in library.RELEASERS:
        release = statements.statement(Tree("call", ["free", subject]))
    # A size that has grown already must not be left with the old, smaller block.
    stored = {place for i in code.statements if i < at for place, _ in code.stores(i)} - {subject}
    has_grown = any(ex.root(place) == ex.root(subject) for place in stored if not place.is_leaf)
    is_ours = subject.is_leaf and subject.label in code.declarations
    is_callers = subject.label in code.parameters
    if last.label != "return" or is_callers if is_ours else not has_grown:
        yield []
    if release and is_ours:
        yield [release]
    if release:
        yield [release, statements.assigning(subject, ex.NULL)]
