"""What every repair must prove: that it adds no fault on any path, and loses none of the work."""

import collections
import functools
from collections.abc import Callable, Container, Iterable, Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.cfg import Node
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import UNKNOWN_VALUE, Fault, Harm
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import syntax
from tt_keras.trees import NO_NODE, Tree
from tt_keras.trees.matching import destinations

# These are about an object, wherever they show.
_ANYWHERE = (Harm.FOREIGN, Harm.DANGLING)
# With a doubt, these make a suggestion. Any other new fault is a harm that we know of.
_MAY_BE_FINE = (Harm.LEAK, Harm.SHARED, Harm.DANGLING)


class Change:
    """A function before and after a repair."""

    def __init__(self, old: FunctionAnalysis, new: FunctionAnalysis) -> None:
        self.old, self.new = old, new

    @functools.cached_property
    def moved(self) -> dict[int, int]:
        """Maps each old position that is kept to its new one."""
        return destinations(self.old.code, self.new.code)

    @functools.cached_property
    def _sources(self) -> dict[int, int]:
        return {new: old for old, new in self.moved.items()}

    def is_fresh(self, at: int) -> bool:
        """Says whether a node of the new function is one that the repair has written."""
        return at not in self._sources

    def carried(self, flaw: Flaw) -> Flaw | None:
        """Returns a flaw in the new positions, unless its statement has been rewritten."""
        if flaw.at not in self.moved:
            return None
        return flaw._replace(at=self.moved[flaw.at], source=self.moved.get(flaw.source, NO_NODE))

    @functools.cached_property
    def new_faults(self) -> list[Fault]:
        """Those that the old function lacks. All rewritten statements count as one."""
        kept = {old: old for old in self.moved}
        known = {_key(fault, kept) for fault in self.old.flow.faults}
        found = (fault for fault in self.new.flow.faults if fault.doubt != UNKNOWN_VALUE)
        return [x for x in found if _key(x, self._sources) not in known and not self._has_moved(x)]

    def _has_moved(self, fault: Fault) -> bool:
        """A value that is computed in another statement now takes its old faults along."""
        if fault.harm not in (Harm.NULL, Harm.UNSET):
            return False
        olds = (x for x in self.old.flow.faults if (x.harm, x.place) == (fault.harm, fault.place))
        parts = (part for x in olds for part in self.old.code.own_parts(x.at)[-1:])
        values = ((ex.assignment(part) or (part, part))[1] for part in parts)
        is_same = any(x.children and self.new.code.mentions(fault.at, ex.bare(x)) for x in values)
        return is_same and bool(fault.origin) and self.is_fresh(fault.at)

    def excuse(self, is_meant: Callable[[Fault], bool]) -> None:
        """Drops the new faults that a rule has accounted for."""
        self.new_faults = [fault for fault in self.new_faults if not is_meant(fault)]

    def check(self) -> str:
        """Returns what is unproved about the repair's safety, or raises `Rejected`."""
        doubts = [_doubt_of(fault) for fault in self.new_faults]
        for fault in (
            fault for fault, doubt in zip(self.new_faults, doubts, strict=True) if not doubt
        ):
            raise Rejected(f"it would {fault.harm.format(self.new.spelled(fault))}")
        if self.new.unreached - {self.moved.get(at) for at in self.old.unreached}:
            raise Rejected("some of the function would never run")
        return next(iter(doubts), "") or self._releases_the_callers_block()

    def _releases_the_callers_block(self) -> str:
        """`realloc` may return the very block that it was given, which others then still use."""
        new = self.new
        given = {x.at for x in new.faults(Harm.FOREIGN, Harm.SHARED) if not self.is_fresh(x.at)}
        for origin, places in new.flow.releases.items():
            if new.source_of(origin) in given and any(map(self.is_fresh, places)):
                return "whether the block is still in use, since a reallocation need not move it"
        return ""

    def keeps_the_work(self) -> bool:
        """Says whether every call, store and `else` is still there, but for releases."""
        old, new = (collections.Counter(_work(x.code.tree)) for x in (self.old, self.new))
        return not old - new

    def is_read_after_a_new_store(self, place: Tree) -> bool:
        """Says whether old code would read what a repair stores, as with a `FREE` that resets."""
        code, nodes = self.new.code, self.new.flow.graph.nodes

        def stored(node: Node) -> list[Tree]:
            return [y for x, y in ex.assignments(node.tree or ex.NOTHING) if x == place]

        waiting = [
            y
            for x in nodes
            if self.is_fresh(x.at) and any(map(ex.is_constant, stored(x)))
            for y in x.successors
        ]
        for node in (nodes[number] for number in waiting):
            is_read = any(ex.mentions(x, place) for x in stored(node) or [node.tree or ex.NOTHING])
            if (
                is_read
                and not self.is_fresh(node.at)
                and not _only_releases(code.nodes[node.at], place)
            ):
                return True
            if not stored(node) and not (node.variable and node.variable.name == place.label):
                waiting += [x for x in node.successors if x not in waiting]
        return False

    def only_adds(self, releases: Container[Tree], subject: Tree) -> bool:
        """Says whether it only adds some statements, perhaps under a test that a place is set."""
        old, new = (_without(x.code.tree, releases, subject) for x in (self.old, self.new))
        places = [self.moved.get(at, NO_NODE) for at, _ in self.old.code.each("stmt")]
        return old == new and NO_NODE not in places and places == sorted(places)


def _only_releases(statement: Tree, place: Tree) -> bool:
    is_guard = ex.is_a(statement, "if") and ex.failure_test(statement.children[0]) == (place, False)
    parts = (
        [x for part in statement.children[1:] for x in statements.contents(part)]
        if is_guard
        else [statement]
    )
    return all(ex.released(ex.expression_of(x)) == place for x in parts)


def _doubt_of(fault: Fault) -> str:
    """Says why a new fault may not be one. The analysis does not tell elements apart."""
    index = fault.place.children[-1] if fault.place and ex.is_a(fault.place, "index") else ex.ZERO
    if fault.harm == Harm.DOUBLE_FREE and not ex.is_constant(index):
        return "whether each element is released once"
    return fault.doubt if fault.harm in _MAY_BE_FINE else ""


def _key(fault: Fault, positions: dict[int, int]) -> object:
    origin: tuple[object, ...] = ()
    if fault.origin:
        (kind, at, detail), *steps = fault.origin
        root = positions.get(at) if kind == st.NEW else getattr(detail, "name", detail)
        origin = (kind, root, *(step.partition(st.AS_GIVEN)[0] for step in steps))
    return fault.harm, None if fault.harm in _ANYWHERE else positions.get(fault.at), origin


def _work(tree: Tree) -> Iterator[Tree]:
    yield from (call.children[0] for call in ex.calls(tree) if not ex.released(call))
    stores = (pair for pair in ex.assignments(tree) if not ex.is_null(pair[1]))
    yield from (place for place, _ in stores)
    yield from (Tree("else") for x in tree.walk() if ex.is_a(x, "if") and x.children[2:])


def _without(tree: Tree, releases: Container[Tree], subject: Tree) -> Tree:
    def is_its_own(parts: Iterable[Tree]) -> bool:
        return all(part == Tree("block", []) for part in parts)

    def rewrite(node: Tree) -> Tree:
        is_guard = ex.is_a(node, "if") and ex.failure_test(node.children[0]) == (subject, False)
        if node in releases or (is_guard and is_its_own(node.children[1:])):
            return Tree("block", [])
        if ex.is_a(node, "if") and node.children[2:] and is_its_own(node.children[2:]):
            return Tree("if", node.children[:2])
        if node.label in statements.LISTS and not node.is_leaf:
            return Tree(node.label, [part for part in node.children if not is_its_own([part])])
        return node

    return syntax.without_grouping(tree.transform(rewrite))
