"""All that is known of one version of one function."""

import contextlib
import functools
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.cfg import Op
from tt_keras.checkers.c.analysis.dataflow import NO_CLAIMS, Claims, Dataflow
from tt_keras.checkers.c.analysis.machine import Ending, Fault, Harm
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.analysis.state import Name, TooComplex
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import NO_NODE, Tree

_MAX_VERSIONS = 40
# A function that only just fits must still fit once it is repaired.
_LAST_PATIENCE, _FOR_A_REPAIR = 3, 1.5


class FunctionAnalysis:
    """A function, whose dataflow is computed at its first use.

    Args:
        tree: The function, with its real names.
        scope: That of its file.
        claims: What its warnings say, and we cannot see.
    """

    def __init__(self, tree: Tree, scope: Scope, claims: Claims = NO_CLAIMS) -> None:
        self.code, self.scope, self.claims = Code(tree), scope, claims
        self.name = tree.children[0].label
        self._is_lean = scope.effort < 1
        self._versions: dict[Tree, FunctionAnalysis] = {tree: self}

    def changed(self, tree: Tree) -> "FunctionAnalysis":
        """Returns the analysis of another version of it. The versions share the latest ones."""
        versions = self._versions
        found = versions.pop(tree, None) or FunctionAnalysis(tree, self.scope, self.claims)
        versions[tree], found._versions, found._is_lean = found, versions, self._is_lean
        if len(versions) > _MAX_VERSIONS:
            del versions[next(iter(versions))]
        return found

    def forget_versions(self) -> None:
        """Frees the memory that they take."""
        self._versions.clear()

    @functools.cached_property
    def _flow(self) -> Dataflow | None:
        """All versions are followed alike, so that they can be compared."""
        is_a_repair = len(self._versions) > 1
        if (found := self._followed(is_a_repair)) or self._is_lean or is_a_repair:
            return found
        self._is_lean = True
        return self._followed(is_a_repair)

    def traced(self, origin: Name) -> Dataflow:
        """Follows it again, and keeps an object's state on each edge. It may raise `TooComplex`."""
        if not (found := self._followed(is_a_repair=True, traced=origin)):
            raise TooComplex
        return found

    def _followed(self, is_a_repair: bool, traced: Name = ()) -> Dataflow | None:
        is_last_resort = self._is_lean and self.scope.effort == 1
        patience = (_LAST_PATIENCE if is_last_resort else 1) * (_FOR_A_REPAIR if is_a_repair else 1)
        with contextlib.suppress(TooComplex):
            return Dataflow(self.code, self.scope, self.claims, traced, 0, self._is_lean, patience)
        return None

    @property
    def flow(self) -> Dataflow:
        """Its paths. This raises `TooComplex` if there are too many."""
        if not self._flow:
            raise TooComplex
        return self._flow

    @functools.cached_property
    def unreached(self) -> set[int]:
        """The simple statements and the jumps to which the analysis finds no path."""
        reached = {
            self.flow.graph.nodes[node].at
            for node in self.flow.reached
            if self.flow.graph.nodes[node].op != Op.PASS
        }
        return {at for at, _ in self.code.each("stmt", *statements.JUMPS)} - reached

    def faults(self, *harms: Harm) -> list[Fault]:
        """Lists those of some kinds, in the order of the text."""
        found = (fault for fault in self.flow.faults if fault.harm in harms)
        return sorted(found, key=lambda fault: self.position(fault.at))

    def position(self, at: int) -> int:
        """Orders statements, with a block at its closing brace."""
        return self.code.end(at) - 1 if ex.is_a(self.code.nodes[at], "block") else at

    def type_of(self, place: Tree, at: int) -> str:
        """Spells the type of a variable, a member or an element, or gives the empty string."""
        return self.scope.type_of(place, lambda name: fragments.type_of(self.code, name, at))

    def source_of(self, origin: Name) -> int:
        """Returns the statement that makes an object, or `NO_NODE` if it is none of ours."""
        return origin[0][1] if len(origin) == 1 and origin[0][0] == st.NEW else NO_NODE

    def holders_of(self, origin: Name) -> list[Tree]:
        """Returns the places that hold the start of an object at some time, the first one first."""
        return [*filter(None, map(fragments.expression, self.flow.holders.get(origin, ())))]

    def spelled(self, fault: Fault) -> str:
        """Names a fault's object for a message."""
        variable = getattr(fault.origin[0][2], "name", "") if len(fault.origin) == 1 else ""
        place = fault.place or next(iter(self.holders_of(fault.origin)), None)
        return f"'{ex.text(place)}'" if place else f"'{variable}'" if variable else "a block"

    def filled(self, at: int) -> Iterator[tuple[Tree, Tree]]:
        """Yields each place to which a statement gives the result of a call, and that call."""
        for pair in map(ex.assignment, self.code.own_nodes(at) if at != NO_NODE else ()):
            if pair and ex.is_place(pair[0]):
                values = map(ex.bare, ex.branches(ex.bare(pair[1])))
                yield from ((pair[0], x) for x in values if ex.is_a(x, "call"))

    def endings(self, statement: Tree) -> list[Ending]:
        """Says how a call or a macro that never comes back ends, and else gives nothing."""
        if statement.label != "stmt" or not statement.children:
            return []
        if (key := ("endings", statement)) not in self.scope.conventions:
            alone = Code(Tree("function", ["f", "void", Tree("block", [statement])]))
            flow = Dataflow(alone, self.scope, depth=1)
            self.scope.conventions[key] = [] if flow.exits else [*flow.endings] or [Ending.UNSURE]
        return self.scope.conventions[key]

    def ends_the_program(self, statement: Tree) -> bool:
        """Says whether a statement never comes back."""
        return bool(self.endings(statement))

    @property
    def is_proof(self) -> bool:
        """Whether the want of a fault shows that there is none."""
        is_whole = not self.flow.is_blurred and not self.unreached and not self.calls("setjmp")
        return is_whole and Ending.UNSURE not in self.flow.endings

    def calls(self, word: str) -> bool:
        """Says whether the name of something that it calls holds a word."""
        return any(word in ex.callee(node) for node in self.code.nodes if node.label == "call")

    def is_contradictory(self, origin: Name) -> bool:
        """Says whether an object seems to be released both too often and too seldom.

        Its conditions then most likely exclude one another in a way that we cannot see.
        """
        wrong = self.faults(Harm.DOUBLE_FREE, Harm.USE_AFTER_FREE, Harm.BAD_FREE)
        releases = self.flow.releases.get(origin, set())
        places = [x.at for x in wrong if not x.doubt and (x.origin == origin or x.at in releases)]
        leaks = (x for x in self.faults(Harm.LEAK) if x.origin == origin)
        return any(self.position(leak.at) > at for leak in leaks for at in places)

    def leaves(self, statement: Tree) -> bool:
        """Says whether a statement ends in a jump, or ends the program."""
        last = statements.contents(statement)[-1:]
        return any(statements.leaves_its_list(x) or self.ends_the_program(x) for x in last)
