"""Repairs written by rule. They are the baseline, and stand in where the model has none."""

from collections.abc import Callable, Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import first_values, fragments
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.mending.templates import leaks, lifetimes, nulls
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def candidates(study: Study, flaw: Flaw) -> Iterator[Tree]:
    """Yields repaired functions, likeliest first. Each still has to pass the checks."""
    write = _WRITERS.get(flaw.kind)
    return write(study, flaw, flaw.subject or ex.NOTHING) if write else iter(())


def preferred(study: Study, flaw: Flaw) -> Iterator[Tree]:
    """Yields the repairs that need more of the function than a model's window shows."""
    if flaw.kind == Kind.LEAK and flaw.subject:
        yield from leaks.released_early(study, flaw, flaw.subject)


def _comparison(study: Study, flaw: Flaw, _: Tree) -> Iterator[Tree]:
    if pair := study.code.constant_condition(flaw.at):
        yield study.code.edited({flaw.at + 1: [Tree(ex.BINARY, [pair[0], "==", pair[1]])]})


def _uninitialised(study: Study, flaw: Flaw, subject: Tree) -> Iterator[Tree]:
    code, index = study.code, fragments.declarator_of(study.code, subject.label, flaw.at)
    values, is_sure = first_values.fitting(study, flaw)
    for value in values if is_sure and index != NO_NODE else ():
        yield code.edited({index: [Tree("init", [code.nodes[index], value])]})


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
    Kind.LEAK: leaks.released,
    Kind.NULL: nulls.tested,
    Kind.UNINITIALISED: _uninitialised,
    Kind.DOUBLE_FREE: lifetimes.released_once,
    Kind.BAD_FREE: lifetimes.released_rightly,
    Kind.USE_AFTER_FREE: lifetimes.used_in_time,
    Kind.REALLOC: leaks.regrown,
    Kind.FORMAT: _format,
    Kind.BOUNDS: _bounds,
    Kind.ASSIGNMENT: _comparison,
}
