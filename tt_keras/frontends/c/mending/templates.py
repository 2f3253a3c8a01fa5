"""Repairs written by rule. They are the baseline, and stand in where the model has none."""

import itertools
from collections.abc import Callable, Container, Iterator

from tt_keras.frontends.c import exits, fragments, library, statements, syntax
from tt_keras.frontends.c import expressions as ex
from tt_keras.frontends.c.failure import Convention
from tt_keras.frontends.c.flaw import Flaw
from tt_keras.frontends.c.flow.study import Study
from tt_keras.frontends.c.mending import giving_up
from tt_keras.frontends.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def candidates(study: Study, flaw: Flaw) -> Iterator[Tree]:
    """Yields repaired functions, likeliest first. Each still has to pass the checks."""
    write = _WRITERS.get(flaw.kind)
    return write(study, flaw, flaw.subject or ex.NOTHING) if write else iter(())


def fresh_name(taken: Container[str], *wishes: str) -> str:
    """Returns the first free name among some, or else a numbered one."""
    numbered = (f"{wishes[-1]}{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain(wishes, numbered) if name not in taken)


def renamed(study: Study, repaired: Tree) -> Tree:
    """Names a new variable after the member that it keeps, as `next` for `p->next`."""
    fresh = syntax.local_names(repaired) - study.code.declarations.keys()
    for place, value in ex.assignments(repaired) if fresh else ():
        if place.label in fresh and ex.is_a(value, ex.MEMBER):
            name = Tree(fresh_name(_variables(study), value.children[-1].label, place.label))
            return repaired.transform(
                lambda node, old=place, new=name: new if node == old else node
            )
    return repaired


class KnownNames:
    """The names from elsewhere in the project that a repair may bring into its file."""

    def __init__(self, study: Study, flaw: Flaw) -> None:
        self._study, self._flaw = study, flaw

    def __contains__(self, name: object) -> bool:
        releases = [self._flaw.hint, *self._study.resources.values()]
        return any(name in release.leaves() for release in releases if release)


def _variables(study: Study) -> set[str]:
    """A member's name hides nothing."""
    code = study.code
    is_member = (
        code.nodes[code.parents[i]].label == ex.MEMBER and code.siblings[i] != NO_NODE
        for i in range(len(code.nodes))
    )
    names = {node.label for node, skip in zip(code.nodes, is_member, strict=True) if not skip}
    return names | {
        n for n in ("next", "tmp", "ret", "result") if study.symbols.macro(n) is not None
    }


def _leak(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code, node, release = study.code, study.code.nodes[flaw.at], flaw.hint or ex.NOTHING
    guarded = Tree("if", [giving_up.is_valid(subject, release), release])
    for new in (release, guarded):
        if node.label == "block":
            yield code.edited({flaw.at: [Tree("block", [*node.children, new])]})
        elif node.label == "return" and ex.mentions(node, subject):
            result = Tree(fresh_name(_variables(study), "ret", "result"))
            if kept := fragments.declaration(code.returns, result.label, node.children[0]):
                yield code.edited({flaw.at: [kept, new, Tree("return", [result])]})
        else:
            yield code.edited({flaw.at: [new, node]})
    # Where paths meet before the exit, the release belongs on the branch that acquired it.
    block = code.parents[flaw.source] if flaw.source != NO_NODE else code.body
    if code.nodes[block].label == "block" and not code.holds(block, flaw.at):
        *first, last = code.nodes[block].children
        rest = [release, last] if statements.leaves_its_list(last) else [last, release]
        yield code.edited({block: [Tree("block", [*first, *rest])]})


def _null(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code, at, node = study.code, flaw.at, study.code.nodes[flaw.at]
    late = next(
        (b.at for b in exits.bailouts(code) if b.subject == subject and b.at in code.following(at)),
        NO_NODE,
    )
    if late != NO_NODE:
        yield from _after_test(study, at, late, subject)
        yield code.edited({at: [code.nodes[late], node], late: []})
    follows_source = (
        flaw.source != NO_NODE
        and code.holds(code.parents[flaw.source], at)
        and code.is_listed(flaw.source)
    )
    follows_source &= code.nodes[flaw.source].label in ("stmt", "declare") and any(
        ex.calls(code.nodes[flaw.source])
    )
    if not follows_source and not subject.is_leaf:
        # A member that is null is more often optional than a failure.
        yield from _guarded(code, at, subject)
    for index, is_after in [(flaw.source, True)] * follows_source + [(at, False)]:
        for actions in giving_up.options(study, flaw, index):
            test = Tree("if", [giving_up.is_null(subject), statements.as_one(actions)])
            yield code.edited(
                {index: [code.nodes[index], test] if is_after else [test, code.nodes[index]]}
            )
    yield from _guarded(code, at, subject)


def _guarded(code: statements.Code, at: int, subject: Tree) -> Iterator[Tree]:
    node = code.nodes[at]
    valid = giving_up.is_valid(subject)
    if node.label in ("if", "while"):
        condition = node.children[0]
        inner = (
            Tree("paren", [condition])
            if ex.operands(condition, "||") or condition.label in ("assign", ex.CHOICE)
            else condition
        )
        yield code.edited({at + 1: [Tree(ex.BINARY, [valid, "&&", inner])]})
    if node.label == "stmt":
        run = [
            at,
            *itertools.takewhile(
                lambda i: code.nodes[i].label == "stmt" and code.mentions(i, subject),
                code.following(at),
            ),
        ]
        guard = Tree("if", [valid, statements.as_one([code.nodes[i] for i in run])])
        yield code.edited({**{i: [] for i in run}, at: [guard]})


def _after_test(study: Study, use: int, test: int, subject: Tree) -> Iterator[Tree]:
    """Moves a use behind the test that came too late. A declaration leaves its name behind."""
    code = study.code
    if code.nodes[use].label == "stmt":
        yield code.edited({use: [], test: [code.nodes[test], code.nodes[use]]})
    values = [
        i
        for i in code.children(use)
        if ex.is_a(code.nodes[i], "init") and ex.mentions(code.nodes[i], subject)
    ]
    if values and not (
        code.nodes[use].children[0].label == "const" and code.nodes[values[0] + 1].is_leaf
    ):
        moved = [
            statements.assigning(*pair) for i in values if (pair := ex.assignment(code.nodes[i]))
        ]
        yield code.edited(
            {**{i: [code.nodes[i + 1]] for i in values}, test: [code.nodes[test], *moved]}
        )


def _uninitialised(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code, index = study.code, fragments.declarator_of(study.code, subject.label, flaw.at)
    plain = [ex.NULL, Tree("false"), ex.ZERO, Tree("-1"), Tree("list", ["0"])]
    for value in (
        [*plain, *Convention(study).failures(), *Convention(study).successes()]
        if index != NO_NODE
        else ()
    ):
        yield code.edited({index: [Tree("init", [code.nodes[index], value])]})


def _double_free(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code = study.code
    for index in (flaw.source, flaw.at):
        if index != NO_NODE and code.nodes[index].label == "stmt":
            yield _without(study, index, subject)
    if flaw.source != NO_NODE:
        yield code.edited(
            {flaw.source: [code.nodes[flaw.source], statements.assigning(subject, ex.NULL)]}
        )


def _without(study: Study, index: int, subject: Tree) -> Tree:
    """Removes a release, and the `if (p)` that held nothing else."""
    code = study.code
    for above in itertools.islice(code.above(index), 2):
        node = code.nodes[above]
        is_guard = (
            node.label == "if" and len(node.children) == 2 and not any(ex.calls(node.children[0]))
        )
        if is_guard and statements.contents(node.children[1]) == [code.nodes[index]]:
            return code.edited({above: []})
    return code.edited({index: []})


def _bad_free(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code = study.code
    value = code.assigns(flaw.source, subject) if flaw.source != NO_NODE else None
    if code.nodes[flaw.at].label != "stmt":
        return
    if right := library.RELEASERS.get(ex.callee(value or ex.NOTHING)):
        yield code.edited({flaw.at: [statements.statement(Tree("call", [right, subject]))]})
    elif study.track(subject).of_kind(Kind.BAD_FREE):
        yield _without(study, flaw.at, subject)


def _use_after_free(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code, source = study.code, flaw.source
    if source == NO_NODE:
        return
    release, later = code.nodes[source], list(code.following(source))
    uses = [i for i in later if ex.mentions(code.nodes[i], subject)]
    uses = list(itertools.takewhile(lambda i: not code.assigns(i, subject), uses))
    if uses and code.nodes[uses[-1]].label != "return":
        yield code.edited({source: [], uses[-1]: [code.nodes[uses[-1]], release]})
    # Otherwise, what is needed afterwards is read beforehand.
    at, node = flaw.at, code.nodes[flaw.at]
    start = code.children(at)[-2] if node.label == "for" and code.holds(at, source) else at
    own = [i for i in range(start, code.end(at)) if code.statement_at(i) == at]
    reads = [i for i in own if ex.dereferenced(code.nodes[i]) == subject]
    if node.label == "return" and node.children:
        reads, kind, wishes = [at + 1], code.returns, ["ret", "result"]
    elif len({code.nodes[i] for i in reads}) == 1:
        value, pair = code.nodes[reads[0]], ex.assignment(code.nodes[code.parents[reads[0]]])
        kind = study.type_of(pair[0] if pair else value, at)
        wishes = [value.children[-1].label] * (value.label == ex.MEMBER) + ["tmp"]
    else:
        return
    name = Tree(fresh_name(_variables(study), *wishes))
    if not (kept := fragments.declaration(kind, name.label, code.nodes[reads[0]])):
        return
    changes: dict[int, list[Tree]] = {i: [name] for i in reads}
    if start != at:
        # The loop's header needs the copy too, so it is declared outside, and set in every round.
        body = code.children(at)[-1]
        inside = statements.contents(code.nodes[body])
        first = next((n for n, part in enumerate(inside) if part.label != "declare"), 0)
        inside.insert(first, statements.assigning(name, code.nodes[reads[0]]))
        loop = statements.Code(code.edited(changes | {body: [Tree("block", inside)]}))
        bare = Tree("declare", [*kept.children[:-1], kept.children[-1].children[0]])
        yield loop.edited({at: [bare, loop.nodes[at]]})
    elif code.holds(code.parents[source], at) and source < at:
        yield code.edited(changes | {source: [kept, release]})


def _lost_pointer(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code, at = study.code, flaw.at
    value, name = code.assigns(at, subject), Tree(fresh_name(_variables(study), "tmp"))
    kind = study.type_of(subject, at)
    cast = " ".join(value.children[0].leaves()) if value and value.label == "cast" else ""
    kept = fragments.declaration(kind or cast or "void *", name.label, value or ex.NULL)
    test = next(
        (
            b
            for b in exits.bailouts(code)
            if b.subject == subject and b.at in (at, *list(code.following(at))[:1])
        ),
        None,
    )
    if (
        kept is None
        or code.nodes[at].label == "declare"
        or (code.nodes[at].label == "if" and not test)
    ):
        return
    if test and len(ex.terms(code.nodes[test.at].children[0], "||")) > 1:
        return
    free = statements.statement(Tree("call", ["free", subject]))
    release = (
        free if ex.callee(value or ex.NULL) in library.RELEASERS else study.release_of(subject, at)
    )
    # A size that has grown already must not be left with the old, smaller block.
    grown = [
        place
        for i in code.statements
        if i < at
        for place, _ in code.stores(i)
        if ex.root(place) == ex.root(subject) != place.label
    ]
    keeps_old = not subject.is_leaf and not [place for place in grown if place != subject]
    cleanups = [[]] * keeps_old + (
        [[release], [release, statements.assigning(subject, ex.NULL)], []]
        if subject.is_leaf
        else [[release, statements.assigning(subject, ex.NULL)]]
    ) * bool(release)
    for actions in [test.actions] if test else giving_up.options(study, flaw, at):
        for cleanup in (
            cleanups[::-1] if actions[-1].label == "goto" and subject.is_leaf else cleanups
        ):
            check = Tree(
                "if",
                [
                    giving_up.is_null(name),
                    statements.as_one([*actions[:-1], *cleanup, actions[-1]]),
                ],
            )
            yield code.edited(
                {
                    **({test.at: []} if test else {}),
                    at: [kept, check, statements.assigning(subject, name)],
                }
            )


def _format(study: Study, flaw: Flaw, _: Tree) -> Iterator[Tree]:
    code = study.code
    for index in range(flaw.at, code.end(flaw.at)):
        call = code.nodes[index]
        if library.FORMATS.get(ex.callee(call)) == len(call.children) - 2 and call.label == "call":
            yield code.edited(
                {index: [Tree("call", [*call.children[:-1], '"%s"', call.children[-1]])]}
            )


def _bounds(study: Study, flaw: Flaw, _: Tree) -> Iterator[Tree]:
    code = study.code
    indices = [n.children[-1] for n in code.own_nodes(flaw.at) if ex.is_a(n, "index")]
    for loop in (i for i in code.above(flaw.at) if code.nodes[i].label == "for"):
        for index in code.children(loop):
            if (sides := ex.operands(code.nodes[index], "<=")) and sides[0] in indices:
                yield code.edited({index: [Tree(ex.BINARY, [sides[0], "<", sides[1]])]})


_WRITERS: dict[Kind, Callable[[Study, Flaw, Tree], Iterator[Tree]]] = {
    Kind.LEAK: _leak,
    Kind.NULL: _null,
    Kind.UNINITIALISED: _uninitialised,
    Kind.DOUBLE_FREE: _double_free,
    Kind.BAD_FREE: _bad_free,
    Kind.USE_AFTER_FREE: _use_after_free,
    Kind.REALLOC: _lost_pointer,
    Kind.FORMAT: _format,
    Kind.BOUNDS: _bounds,
}
