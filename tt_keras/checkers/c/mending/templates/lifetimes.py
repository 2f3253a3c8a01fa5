"""Removes or moves a release."""

import itertools
from collections.abc import Iterator

from tt_keras.checkers.c import exits, fragments, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.mending import names
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def released_once(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    """Yields the repairs of a double free."""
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


def released_rightly(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    """Yields the repairs of a release by the wrong function, or of what was never allocated."""
    code = study.code
    if code.nodes[flaw.at].label != "stmt":
        return
    if right := library.RELEASERS.get(exits.origin(code, flaw.source, subject)):
        yield code.edited({flaw.at: [statements.statement(Tree("call", [right, subject]))]})
    elif study.track(subject).of_kind(Kind.BAD_FREE):
        yield _without(study, flaw.at, subject)


def used_in_time(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    """Yields the repairs of a use after free."""
    code, source = study.code, flaw.source
    if source == NO_NODE:
        return
    release, later = code.nodes[source], list(code.following(source))
    uses = [i for i in later if ex.mentions(code.nodes[i], subject)]
    uses = list(itertools.takewhile(lambda i: not code.assigns(i, subject), uses))
    if uses and code.nodes[uses[-1]].label != "return":
        yield code.edited({source: [], uses[-1]: [code.nodes[uses[-1]], release]})
    yield from _read_beforehand(study, flaw, subject)


def _read_beforehand(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code, source, release = study.code, flaw.source, study.code.nodes[flaw.source]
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
    name = names.fresh(study, *wishes)
    if not (kept := fragments.declaration(kind, name.label, code.nodes[reads[0]])):
        return
    changes: dict[int, list[Tree]] = {i: [name] for i in reads}
    if start != at:
        # The loop's header needs the copy too, so it is declared outside, and set in every round.
        body = code.children(at)[-1]
        inside = statements.contents(code.nodes[body])
        first = next((n for n, part in enumerate(inside) if part.label != "declare"), 0)
        inside.insert(first, statements.assigning(name, code.nodes[reads[0]]))
        loop = Code(code.edited(changes | {body: [Tree("block", inside)]}))
        bare = Tree("declare", [*kept.children[:-1], kept.children[-1].children[0]])
        yield loop.edited({at: [bare, loop.nodes[at]]})
    elif code.holds(code.parents[source], at) and source < at:
        yield code.edited(changes | {source: [kept, release]})
