"""Follows one subject along every path of a function, and lists its faults.

Paths on which the subject is in the same state are merged, and keep the facts that they share. So
the work grows with the function's size, and not with the number of its paths.
"""

import functools
import heapq
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow import facts as known
from tt_keras.checkers.c.flow.facts import Facts
from tt_keras.checkers.c.flow.graph import Graph
from tt_keras.checkers.c.flow.states import Exit, Fault, Null, State, TooIntricate
from tt_keras.checkers.c.flow.steps import Op, Step
from tt_keras.checkers.c.flow.subject import Subject
from tt_keras.checkers.c.symbols import Symbols
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_MAX_VISITS = 100_000


class Track:
    """One subject's faults.

    Args:
        graph: The function.
        place: The subject: a variable, or a place such as `node->name`.
        symbols: The project.
        suspect: What a warning says of it, which is believed wherever the code leaves it open.
        release: The name of the function that releases it, if that is known.
        through: If given, only the ways out that pass this jump are listed.

    Attributes:
        faults: What can go wrong.
        exits: The ways out.
        released: Each statement that releases it, with whose it was until then.
        used: Each statement that uses it, with whether it is null.

    Raises:
        TooIntricate: The subject has too many states.
    """

    def __init__(
        self,
        graph: Graph,
        place: Tree,
        symbols: Symbols,
        suspect: Kind | None = None,
        release: str = "",
        through: int = NO_NODE,
    ) -> None:
        self._graph, self._through, self._relatives = graph, through, graph.relatives(place)
        self._subject = Subject(graph.code, place, symbols, suspect, release)
        self.exits = [
            Exit(step.at, state, _result(step, state, facts))
            for number, states in sorted(self._settled().items())
            if (step := graph.steps[number]).op == Op.RETURN
            for state, facts in states.items()
            if through in (NO_NODE, step.at) or state.is_watched
        ]
        self.faults, self.released = self._subject.faults, self._subject.released
        self.used = self._subject.used

    def of_kind(self, kind: Kind) -> list[Fault]:
        """Returns the faults of one kind, in the order of the text."""
        found = (fault for fault in self.faults if fault.kind == kind)
        return sorted(found, key=lambda fault: (fault.at == self._graph.code.body, *fault[1:]))

    def _settled(self) -> dict[int, dict[State, Facts]]:
        """Returns the states that reach each step, once no new one comes up."""
        start, first, onward = (
            self._graph.start,
            self._subject.first(),
            functools.cache(self._onward),
        )
        seen: dict[int, dict[State, Facts]] = {start: {first: {}}}
        # Steps were made from the last to the first, so this takes them about in their order.
        queue, waiting, visits = [-start], {start: {first: None}}, 0
        while queue:
            step = self._graph.steps[number := -heapq.heappop(queue)]
            if (visits := visits + len(waiting[number])) > _MAX_VISITS:
                raise TooIntricate
            for state in waiting.pop(number):
                for successor, after, facts in self._advance(step, state, seen[number][state]):
                    if state.is_watched or step.at == self._through:
                        after = after._replace(is_watched=True)
                    there = seen.setdefault(successor := onward(successor), {})
                    merged = known.shared(there[after], facts) if after in there else facts
                    if there.get(after) != merged:
                        there[after] = merged
                        if successor not in waiting:
                            heapq.heappush(queue, -successor)
                        waiting.setdefault(successor, {})[after] = None
        return seen

    def _onward(self, number: int) -> int:
        """Passes over the steps that can change neither the subject's state nor a fact."""
        graph = self._graph
        for _ in graph.steps:
            step = graph.steps[number]
            if (
                len(step.successors) != 1
                or step.op in (Op.JUMP, Op.CLOSE)
                or self._changes_flag(step)
            ):
                break
            if not self._relatives.isdisjoint(graph.names[number]):
                break
            number = step.successors[0]
        return number

    def _changes_flag(self, step: Step) -> bool:
        return step.op in (Op.SET, Op.DECLARE, Op.ADDRESS) and step.tree in self._graph.flags

    def _advance(
        self, step: Step, state: State, facts: Facts
    ) -> Iterator[tuple[int, State, Facts]]:
        state = self._subject.arriving(step, state)
        if step.op == Op.TEST:
            is_of_note = self._graph.has_flags(step.tree)
            for successor, holds in zip(step.successors, (True, False), strict=True):
                after = self._subject.tested(step.tree, holds, state)
                learned = known.after_test(facts, step.tree, holds) if is_of_note else facts
                if after and learned is not None:
                    yield successor, after, learned
            return
        if self._changes_flag(step):
            value = step.value if step.op == Op.SET else ex.NOTHING
            facts = known.after_setting(facts, step.tree, value)
        if result := self._subject.after(step, state):
            yield from ((successor, result, facts) for successor in step.successors)


def _result(step: Step, state: State, facts: Facts) -> Tree:
    value = ex.passed_on(step.tree)
    return ex.NULL if value in state.names and state.null == Null.YES else facts.get(value, value)
