"""Injects uses outside a value's lifetime: before it is set, or after it is released."""

import functools
import itertools
import random
from collections.abc import Callable, Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.corpora.faults import places
from tt_keras.checkers.c.corpora.faults.base import (
    Fault,
    Site,
    WarnedFault,
    argument_of,
    is_in_block,
)
from tt_keras.checkers.c.corpora.faults.leaks import release_in
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c.parsing import macros
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def _releases(code: Code) -> Iterator[tuple[int, Tree]]:
    for index, node in code.each("stmt"):
        if code.is_listed(index) and (found := release_in(node)):
            yield index, found[0]


def _release_sites(
    code: Code,
    make: Callable[[int, Tree, random.Random], WarnedFault | None],
    evident: Callable[[int, Tree], Iterator[Fault]],
) -> Iterator[Site]:
    """Any release can have a warning, and a fault of `free` itself can be evident."""
    for index, node in code.each("stmt"):
        found = release_in(node) if code.is_listed(index) else None
        freed = argument_of(node, "free") if is_in_block(code, index) else None
        if found or freed:
            warned = functools.partial(make, index, found[0]) if found else None
            yield Site(warned, evident(index, freed) if freed else (), code.parents[index])


def dropped_initializers(code: Code) -> Iterator[Site]:
    """Turns `int n = 0;` into `int n;` where a path then reads it unset.

    It is evident if the value is zero, and the variable's next mention reads it.
    """

    def without(index: int) -> Tree:
        return code.edited({index: code.nodes[index].children[:1]})

    def evident(index: int) -> Iterator[Fault]:
        variable, value = ex.declared(code.nodes[index]), code.nodes[index].children[1]
        is_static = "static" in code.nodes[code.parents[index]].leaves()
        if value not in (ex.ZERO, ex.NULL) or not variable.is_leaf or is_static:
            return
        later = range(code.end(index), len(code.nodes))
        if (use := next((i for i in later if code.nodes[i] == variable), None)) is None:
            return
        user, outer = (code.nodes[i] for i in itertools.islice(code.above(use), 2))
        is_written = outer.label == macros.LOOP or (
            user.label == "assign" and user.children[0] == variable
        )
        if not is_written and user.label not in (ex.POINTER, "sizeof", "cast"):
            yield Fault("missing initialiser", without(index))

    def make(index: int, _: random.Random) -> WarnedFault | None:
        variable, declaration = ex.declared(code.nodes[index]), code.parents[index]
        flawed = Code(without(index))
        reads = [i for i in places.unset_reads(flawed, variable) if i > declaration]
        if not reads or "static" in code.nodes[declaration].leaves():
            return None
        flaw = Flaw(Kind.UNINITIALISED, reads[0], variable, flawed.statement_at(declaration))
        return WarnedFault(flawed, flaw, code.tree)

    for index, node in enumerate(code.nodes):
        if ex.is_a(node, "init"):
            value = node.children[1]
            if ex.is_constant(value) or value in (Tree("list", ["0"]), Tree('""')):
                is_listed = code.is_listed(code.parents[index])
                yield Site(functools.partial(make, index) if is_listed else None, evident(index))


def early_releases(code: Code) -> Iterator[Site]:
    """Moves a release in front of the last uses. That is evident if it passes only one."""

    def moved(index: int, first: int) -> Tree:
        return code.edited({first: [code.nodes[index], code.nodes[first]], index: []})

    def evident(index: int, freed: Tree) -> Iterator[Fault]:
        previous = code.siblings[index]
        use = code.nodes[previous] if previous != NO_NODE else ex.NOTHING
        is_used = use.label in ("stmt", "for") and freed in use.walk()
        if is_used and freed not in dict(ex.assignments(use)):
            yield Fault("use after free", moved(index, previous))

    def make(index: int, subject: Tree, rng: random.Random) -> WarnedFault | None:
        passed = list(code.preceding(index))[: rng.choice([1, 1, 1, 2, 3])]
        uses = [i for i in places.uses(code, subject) if passed and passed[-1] <= i < index]
        inside = [i for i in code.statements if passed and passed[-1] <= i < index]
        if not uses or not code.holds(passed[0], uses[-1]):
            return None
        if any(
            code.assigns(i, subject) or code.nodes[i].label in ("label", *statements.JUMPS)
            for i in inside
        ):
            return None
        first, release = passed[-1], code.nodes[index]
        flawed = Code(moved(index, first))
        return WarnedFault(
            flawed, Flaw(Kind.USE_AFTER_FREE, uses[0] + release.size, subject, first), code.tree
        )

    return _release_sites(code, make, evident)


def dropped_copies(code: Code) -> Iterator[Site]:
    """Turns `next = p->next; free(p); p = next;` into `free(p); p = p->next;`, and the like."""

    def make(index: int, subject: Tree, _: random.Random) -> WarnedFault | None:
        for save in list(code.preceding(index))[:6]:
            pairs = (
                [*ex.assignments(code.nodes[save])]
                if code.nodes[save].label in ("stmt", "declare")
                else []
            )
            if (
                len(pairs) == 1
                and pairs[0][0].is_leaf
                and subject in ex.owners(ex.bare(pairs[0][1]))
            ):
                return inlined(save, subject, code.nodes[index], *pairs[0])
        return None

    def inlined(
        save: int, subject: Tree, release: Tree, copy: Tree, value: Tree
    ) -> WarnedFault | None:
        declaration = code.declaration_of(copy.label, save)
        reads = [
            i for i in code.statements if i not in (save, declaration) and code.mentions(i, copy)
        ]
        if len(reads) != 1 or declaration < code.body or code.assigns(reads[0], copy):
            return None
        parts = list(code.nodes[declaration].children)
        if Tree(",") in parts and (parts[-2] != Tree(",") or ex.declared(parts[-1]) != copy):
            return None
        rest = [Tree("declare", parts[:-2])] if Tree(",") in parts else []
        changes = {save: [], declaration: rest}
        changes |= {
            i: [value]
            for i in range(reads[0], code.end(reads[0]))
            if code.nodes[i] == copy and code.statement_at(i) == reads[0]
            and not (code.nodes[code.parents[i]].label == ex.MEMBER and code.siblings[i] != NO_NODE)
        }  # fmt: skip
        flawed = Code(code.edited(changes))
        source = next(
            (
                i
                for i, node in flawed.each("stmt")
                if node == release and i >= save - code.nodes[declaration].size
            ),
            NO_NODE,
        )
        loops = [i for i in flawed.above(max(source, 0)) if flawed.nodes[i].label == "for"]
        uses = [
            i
            for i in (*flawed.statements, *loops)
            if (i > source or i in loops) and flawed.mentions(i, value)
        ]
        if source == NO_NODE or not uses:
            return None
        return WarnedFault(flawed, Flaw(Kind.USE_AFTER_FREE, uses[0], subject, source), code.tree)

    return (Site(functools.partial(make, *found)) for found in _releases(code))


def extra_releases(code: Code) -> Iterator[Site]:
    """Releases something once more: on a branch that goes on to its release, or right after it.

    The second is evident if no statement in between shares a name with what is released.
    """

    def evident(index: int, freed: Tree) -> Iterator[Fault]:
        names, at = {*freed.leaves()} - {"->", "."}, index
        while at == index or (
            code.nodes[at].label == "stmt" and names.isdisjoint(code.nodes[at].leaves())
        ):
            again = {at: [code.nodes[at], code.nodes[index]]}
            only_second = code.edited(again | {index: []}) if at != index else code.tree
            yield Fault("double free", code.edited(again), (only_second,))
            if (at := code.right_sibling(at)) == NO_NODE:
                break

    def make(index: int, subject: Tree, rng: random.Random) -> WarnedFault | None:
        release, start = code.nodes[index], places.last_assignment(code, index, subject)
        earlier = list(code.preceding(index))
        labels = {code.nodes[i].children[0] for i in earlier if code.nodes[i].label == "label"}
        jumps = [
            i for i, node in code.each("goto") if start < i < index and node.children[0] in labels
        ]
        last_use = max(
            [start, *(i for i in code.statements if i < index and code.mentions(i, subject))]
        )
        branches = [
            code.children(i)[1]
            for i in earlier
            if code.nodes[i].label == "if" and start < i and last_use < code.end(i)
            and not statements.leaves_its_list(code.nodes[i].children[1])
            and not any(ex.mentions(other, subject) for other in code.nodes[i].children[2:])
        ]  # fmt: skip
        if jumps and rng.random() < 0.7:
            at = rng.choice(jumps)
            new = [release, code.nodes[at]]
        elif branches:
            at = rng.choice(branches)
            new = [Tree("block", [*statements.contents(code.nodes[at]), release])]
        elif rng.random() < 0.25:
            others = [i for i in list(code.following(index))[:2] if code.nodes[i].label == "stmt"]
            at = rng.choice([index, *others])
            if any(index < i <= at and code.mentions(i, subject) for i in others):
                return None
            new = [code.nodes[at], release]
        else:
            return None
        flawed = Code(code.edited({at: new}))
        grown, found = len(flawed.nodes) - len(code.nodes), places.releases(flawed, subject)
        pair = (
            (index, next(i for i in found if i > index))
            if at >= index
            else (next(i for i in found if i >= at), index + grown)
        )
        return WarnedFault(flawed, Flaw(Kind.DOUBLE_FREE, pair[1], subject, pair[0]), code.tree)

    return _release_sites(code, make, evident)


def dropped_resets(code: Code) -> Iterator[Site]:
    """Leaves out the `p = NULL;` that keeps a later release from being the second."""

    def make(index: int, subject: Tree, reset: int, _: random.Random) -> WarnedFault | None:
        flawed = Code(code.edited({reset: []}))
        later = [i for i in places.releases(flawed, subject) if i > index]
        if not later:
            return None
        return WarnedFault(flawed, Flaw(Kind.DOUBLE_FREE, later[-1], subject, index), code.tree)

    for index, subject in _releases(code):
        for reset in list(code.following(index))[:1]:
            if code.nodes[reset] == statements.assigning(subject, ex.NULL):
                yield Site(functools.partial(make, index, subject, reset))
