"""Injects leaks: a release that is left out, an exit that skips the clean-up, a lost pointer."""

import functools
import random
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.corpora.faults import places
from tt_keras.checkers.c.corpora.faults.base import (
    ALLOCATORS,
    OPENERS,
    Fault,
    Site,
    WarnedFault,
    argument_of,
    direct_callee,
    is_in_block,
)
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def release_in(node: Tree) -> tuple[Tree, Tree] | None:
    """Returns the subject and the bare statement of `free(p);`, or of `if (p) free(p);`."""
    guard = None
    if ex.is_a(node, "if") and len(node.children) == 2:
        inner, guard = statements.contents(node.children[1]), ex.null_test(node.children[0])
        if len(inner) != 1 or not guard:
            return None
        node = inner[0]
    subject = ex.released(ex.expression_of(node))
    fits = subject and guard in (None, (subject, False))
    return (subject, node) if subject and fits else None


def flaw_at(code: Code, at: int, subject: Tree, release: Tree, rng: random.Random) -> Flaw:
    """Reports a leak where it is lost, or like a sanitizer, only where it was allocated."""
    source, draw = places.last_holder(code, at, subject), rng.random()
    if source != NO_NODE and draw < 0.03:
        return Flaw(Kind.LEAK, source, subject, hint=release)
    return Flaw(Kind.LEAK, at, subject, source, release)


def dropped_releases(code: Code) -> Iterator[Site]:
    """Leaves out one release. That is evident for a local variable that the function has filled."""

    def evident(index: int) -> Iterator[Fault]:
        for name, sources in [("free", ALLOCATORS), ("fclose", OPENERS)]:
            subject = argument_of(code.nodes[index], name)
            if subject and subject.label in code.declarations and is_in_block(code, index):
                values = (value for place, value in ex.assignments(code.tree) if place == subject)
                if any(direct_callee(value) in sources for value in values):
                    yield Fault(f"dropped {name}", code.edited({index: []}))

    def make(index: int, subject: Tree, release: Tree, rng: random.Random) -> WarnedFault | None:
        if places.last_holder(code, index, subject) == NO_NODE and (
            subject.is_leaf or rng.random() < 0.85
        ):
            return None
        flawed, hole = _without(code, index, rng)
        block = code.parents[index]
        at = hole if hole == block else places.of_leak(flawed, block, hole, subject)
        return WarnedFault(flawed, flaw_at(flawed, at, subject, release, rng), code.tree)

    for index, node in code.each("stmt", "if"):
        parent = code.parents[index]
        is_alone = len(code.nodes[parent].children) == 1
        if code.is_listed(index) and not is_alone and (found := release_in(node)):
            yield Site(functools.partial(make, index, *found), evident(index), parent)


def _without(code: Code, index: int, rng: random.Random) -> tuple[Code, int]:
    """Removes a statement, and returns the rest with the position of the hole.

    Braces around a lone statement often go too, as a programmer would not have written them.
    """
    block = code.parents[index]
    left = [code.nodes[i] for i in code.children(block) if i != index]
    is_branch = is_in_block(code, index) and code.nodes[code.parents[block]].label == "if"
    is_simple = len(left) == 1 and left[0].label in statements.JUMPS
    if is_branch and is_simple and rng.random() < 0.6:
        return Code(code.edited({block: left})), block
    return Code(code.edited({index: []})), index


def skipped_cleanups(code: Code) -> Iterator[Site]:
    """Turns a `goto` into the `return` that it leads to, without the releases on the way."""

    def make(index: int, rng: random.Random) -> WarnedFault | None:
        label = code.label(code.nodes[index].children[0].label)
        if label < index:
            return None
        tail = [code.nodes[i] for i in (label, *code.following(label))]
        tail = [node.children[-1] if node.label == "label" else node for node in tail]
        end = next((n for n, node in enumerate(tail) if node.label in statements.JUMPS), len(tail))
        last = tail[end] if end < len(tail) else Tree("return", [])
        held = [
            f
            for f in map(release_in, tail[:end])
            if f and places.last_holder(code, index, f[0]) != NO_NODE
        ]
        if last.label != "return" or not held:
            return None
        previous = next(code.preceding(index), NO_NODE)
        pair = ex.assignment(ex.expression_of(code.nodes[previous])) if previous > 0 else None
        if pair and [pair[0]] == [ex.bare(value) for value in last.children]:
            direct = [Tree("return", [pair[1]])]
            changes = {previous: [], index: direct}
            is_all = len(code.nodes[code.parents[index]].children) == 2
            is_all &= code.nodes[code.parents[code.parents[index]]].label == "if"
            at = code.parents[index] if is_all and rng.random() < 0.5 else previous
            flawed = Code(code.edited(changes if at == previous else {at: direct}))
        elif not pair and all(
            ex.is_constant(v) or code.mentions(_guard(code, index), ex.bare(v))
            for v in last.children
        ):
            flawed, at = Code(code.edited({index: [last]})), index
        else:
            return None
        subject, release = rng.choice(held)
        if (ex.null_test(code.nodes[_guard(code, index)].children[0]) or (None,))[0] == subject:
            return None
        return WarnedFault(flawed, flaw_at(flawed, at, subject, release, rng), code.tree)

    return (Site(functools.partial(make, index)) for index, _ in code.each("goto"))


def _guard(code: Code, index: int) -> int:
    return next((i for i in code.above(index) if code.nodes[i].label == "if"), code.body)


def lost_pointers(code: Code) -> Iterator[Site]:
    """Turns `q = realloc(p, n); if (!q) ...; p = q;` into `p = realloc(p, n); if (!p) ...`."""

    def make(index: int, new: Tree, old: Tree, _: random.Random) -> WarnedFault | None:
        later = list(code.following(index))[:3]
        kept = (i for i in later if ex.assignment(ex.expression_of(code.nodes[i])) == (old, new))
        store, declaration = next(kept, NO_NODE), code.declaration_of(new.label, index)
        if store == NO_NODE or declaration < code.body or "," in code.nodes[declaration].leaves():
            return None
        if any(code.mentions(i, new) for i in code.statements if i > store):
            return None
        changes: dict[int, list[Tree]] = {declaration: [], store: []}
        changes |= {
            i: [] for i in places.releases(code, old) if index < i < store and code.is_listed(i)
        }
        if declaration == index:
            changes[index] = [statements.assigning(old, code.assigns(index, new) or ex.NULL)]
        flawed = Code(code.edited(changes).transform(lambda node: old if node == new else node))
        grows = (
            i for i in flawed.statements if "realloc" in ex.callee(flawed.assigns(i, old) or old)
        )
        return next(
            (WarnedFault(flawed, Flaw(Kind.REALLOC, i, old), code.tree) for i in grows), None
        )

    for index in code.statements:
        for new, value in filter(None, map(ex.assignment, code.own_nodes(index))):
            if "realloc" in ex.callee(value) and new.is_leaf and ex.bare(value).children[1:]:
                old = ex.bare(ex.bare(value).children[1])
                if old != new and ex.is_place(old):
                    yield Site(functools.partial(make, index, new, old))
