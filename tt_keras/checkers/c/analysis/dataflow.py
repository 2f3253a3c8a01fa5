"""Follows every path of a function at once, and keeps apart those that differ in what they owe."""

import collections
import contextlib
import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import calls, libc, summaries
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.cfg import ControlFlowGraph, Node, Op, Variable
from tt_keras.checkers.c.analysis.evaluation import forget_index, name_of
from tt_keras.checkers.c.analysis.index import Source
from tt_keras.checkers.c.analysis.machine import Fault, origin_of, tidy
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.analysis.state import Name, State, TooComplex, Value
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import Tree

# With more states at one node, those that differ in less are joined.
_MAX_STATES = 12
# A step on one state counts for as much as that state holds.
_MAX_WORK, _MAX_CALLEE_WORK, _SHARE_FOR_ONE_STATE, _JOINING = 500_000, 60_000, 0.7, 2
_MAX_CALL_DEPTH, _MAX_VARIANTS = 6, 3
_MAX_SUMMARY, _LEAN_SUMMARY, _RECURSIONS = 150, 30, 3
_FINE, _OWED, _BLURRED = range(3)


class Claims(NamedTuple):
    """What we take from warnings. Nothing that rests on it is proved.

    Attributes:
        acquirers: The functions whose result has to be released.
        needed: Some statements' own expressions, each with a pointer that must not be null there.
    """

    acquirers: frozenset[str] = frozenset()
    needed: frozenset[tuple[tuple[Tree, ...], Tree]] = frozenset()


NO_CLAIMS = Claims()


class Exit(NamedTuple):
    """A way out: its statement, what that returns, the value of this, and the state there."""

    at: int
    returned: Tree | None
    value: Value
    state: State


class Dataflow:
    """The analysis of one function.

    Args:
        code: The function.
        scope: That of its file.
        claims: What its warnings say, and we cannot see.
        traced: An object whose state is to be kept for each edge of the graph.
        depth: How many callers wait for its summary.
        is_lean: Whether to take a callee with a large summary for one that may do anything.
        patience: How many times the usual work it may take, once it follows all paths as one.

    Attributes:
        graph: Its control flow.
        faults: What goes wrong on some path.
        exits: Its ways out.
        made: Each object that it makes, as it was then.
        releases: The statements that release each object.
        emptying: For each statement whose `realloc` may get a size of 0, the factors that may be.
        purposeful: The objects that are lost while more than their contents may depend on them.
        endings: How its other paths end.
        holders: For each object that it owns, the places that hold its start at some time.
        reached: The nodes that some path reaches.
        edges: For each node and the number of its successor, whether `traced` is owed there.
        is_blurred: Whether it had so many paths that some which owe different things were joined.

    Raises:
        TooComplex: It is too large or too deep.
    """

    def __init__(
        self,
        code: Code,
        scope: Scope,
        claims: Claims = NO_CLAIMS,
        traced: Name = (),
        depth: int = 0,
        is_lean: bool = False,
        patience: float = 1.0,
    ) -> None:
        self._scope, self._traced, self._depth = scope, traced, depth
        self._returns_a_pointer = scope.is_pointer(code.returns)
        self.exits: list[Exit] = []
        self.holders: dict[Name, dict[str, None]] = collections.defaultdict(dict)
        self.edges: dict[tuple[int, int], set[bool]] = collections.defaultdict(set)
        self.reached: set[int] = set()
        self.is_blurred = False
        try:
            self.graph = ControlFlowGraph(code, scope)
            self._needed = {
                entry: place
                for parts, place in claims.needed
                for at, entry in self.graph.entries.items()
                if tuple(code.own_parts(at)) == parts
            }
            self._indices = _indices(self.graph)
            self._machine = calls.Interpreter(
                code,
                scope,
                _repeated(self.graph),
                _counters(self.graph, scope),
                self._indices,
                lambda name: _within(
                    summary_of(scope, name, depth + 1), _LEAN_SUMMARY if is_lean else _MAX_SUMMARY
                ),
                claims.acquirers,
            )
            self._solve(patience)
        except RecursionError:
            raise TooComplex from None
        self.faults: list[Fault] = list(self._machine.faults)
        self.made, self.releases = self._machine.made, self._machine.releases
        self.purposeful = self._machine.purposeful
        self.emptying, self.endings = self._machine.emptying, frozenset(self._machine.endings)

    @property
    def is_exact(self) -> bool:
        """Whether its paths can be trusted, which a condition that we cannot repeat rules out."""
        terms = collections.Counter(term for _, term in _terms(self.graph) if term.children)
        twins = {term for term, count in terms.items() if count > 1} - _repeated(self.graph)
        is_unseen = any(
            ex.callee(term) or (ex.is_a(term, ex.BINARY) and any(ex.calls(term))) for term in twins
        )
        return not self.is_blurred and not is_unseen

    def holders_inside(self, origin: Name) -> bool:
        """Says whether an object that it owns ever holds another."""
        own = [f"{place}{step}" for place in self.holders.get(origin, ()) for step in ("->", "[")]
        return any(x.startswith(tuple(own)) for places in self.holders.values() for x in places)

    def _solve(self, patience: float) -> None:
        nodes, order = self.graph.nodes, self.graph.order()
        level = _OWED if self._depth else _FINE
        entries = collections.Counter(x for node in order for x in nodes[node].successors)
        joins: dict[int, _Join] = collections.defaultdict(lambda: _Join(level))
        pending, queue = {self.graph.start: [State()]}, [(0, self.graph.start)]
        work = work_left = (_MAX_CALLEE_WORK if self._depth else _MAX_WORK) * self._scope.effort
        while queue:
            number = heapq.heappop(queue)[1]
            states, node = pending.pop(number), nodes[number]
            # With much of its time spent, it goes on with one state for all paths.
            limit = (
                _MAX_STATES if work_left - self._machine.work > work * _SHARE_FOR_ONE_STATE else 1
            )
            if entries[number] > 1 or len(states) > limit:
                work_left -= _JOINING * sum(x.size for x in states)
                join = joins[number] if entries[number] > 1 else _Join(level)
                states = join.news(states, limit)
                self.is_blurred |= join.level == _BLURRED
            self.reached.add(number)
            work_left -= sum(x.size for x in states) if node.op != Op.PASS else 0
            if work_left + (patience - 1) * work < self._machine.work:
                raise TooComplex
            self._machine.at, self._machine.node, self._machine.names = node.at, number, node.names
            self._machine.has_stored_what_it_owes = False
            for state in states if number in self._needed else ():
                for after, value in self._machine.value(state.copy(), self._needed[number]):
                    self._machine.follow(after, value, self._needed[number])
            for way, state in (pair for given in states for pair in self._step(node, given)):
                if state.has_changed:
                    self._machine.find_losses(state)
                if self._machine.has_stored_what_it_owes and not self._depth:
                    self._note_holders(state)
                if self._traced:
                    self._trace(number, way, state)
                if (successor := node.successors[way]) not in pending:
                    heapq.heappush(queue, (order[successor], successor))
                pending.setdefault(successor, []).append(state)

    def _step(self, node: Node, state: State) -> Iterator[tuple[int, State]]:
        machine, tree = self._machine, node.tree
        if node.op == Op.RETURN:
            for after, value in machine.value(state, tree) if tree else [(state, frozenset())]:
                self._return(node, after, value)
        elif not node.successors:
            return
        elif node.op == Op.TEST and tree:
            for way, found in enumerate(machine.test(state, tree)):
                yield from ((way, after) for after in found)
        elif node.variable:
            yield from ((0, after) for after in self._declare(node.variable, tree, state))
        elif node.op == Op.EVALUATE and tree:
            yield from ((0, after) for after, _ in machine.value(state, tree))
        else:
            if node.op == Op.LEAVE:
                alive = self.graph.nodes[node.successors[0]].names.alive
                for name in [
                    x for x in state.cells if x[0][0] == st.VARIABLE and x[0][2] not in alive
                ]:
                    self._end(state, name)
            yield from ((way, state.copy()) for way in range(1, len(node.successors)))
            yield 0, state

    def _declare(self, variable: Variable, tree: Tree | None, state: State) -> list[State]:
        self._end(state, name := name_of(variable))
        if tree and variable.kind.endswith("]") and not ex.is_a(tree, "list"):
            state.fill(name, "", self._machine.mark(tree))
        elif tree:
            return [after for after, _ in self._machine.assign(state, Tree(variable.name), tree)]
        return [state]

    def _end(self, state: State, name: Name) -> None:
        if name[0][2].is_automatic:
            for held in st.ordered(state.reachable([name])):
                state.update(held, is_kept=True)
        state.has_changed |= bool(state.cells.pop(name, None))
        state.objects.pop(name, None)

    def _return(self, node: Node, state: State, value: Value) -> None:
        if not node.tree and self._returns_a_pointer:
            # A missing `return` often works by chance, and then hands over what was made last.
            for name in [name for name, found in state.objects.items() if found.is_owed]:
                state.update(name, is_kept=True)
        self._machine.use(state, value, node.tree and ex.bare(node.tree))
        for variable in (x for x in node.names.alive if x.is_automatic):
            self._end(state, name_of(variable))
        calls.forget_strtok(state, self._scope)
        for index in self._indices:
            forget_index(state, f"[{index}]")
        self._machine.find_losses(state, value)
        self.exits.append(Exit(node.at, node.tree, value, state))

    def _note_holders(self, state: State) -> None:
        for name, place in _places(state):
            self.holders[origin_of(name)][place] = None

    def _trace(self, node: int, way: int, state: State) -> None:
        found = state.objects.get(self._traced)
        if found and (found.is_owned or found.released):
            is_stored = self._traced in state.reachable(
                x for x in state.cells if x[0][0] == st.INPUT and x[1:]
            )
            self.edges[node, way].add(found.is_owed and not is_stored)
        elif not found:
            self.edges[node, way].add(False)


class _Join:
    """The states that have reached one node."""

    def __init__(self, level: int) -> None:
        self.level, self._states = level, dict[object, State]()

    def news(self, arrivals: Iterable[State], limit: int) -> list[State]:
        """Takes more states, and returns copies of those that have changed."""
        changed: dict[object, None] = {}
        waiting = list(arrivals)
        for state in waiting:
            tidy(state)
        while waiting:
            key = _key(state := waiting.pop(), self.level)
            known = self._states.get(key)
            joined = known.joined(state) if known else state
            if not (known and known.is_like(joined)):
                self._states[key], changed[key] = joined, None
            if len(self._states) > limit:
                waiting += self._states.values()
                self.level, self._states, changed = self.level + 1, {}, {}
        return [self._states[key].copy() for key in changed]


def _key(state: State, level: int) -> object:
    """Says what two states must share to be joined."""
    if level == _BLURRED:
        return ()
    owed = {x: (its.doubt, its.is_pinned) for x, its in state.objects.items() if its.is_owed}
    released = {x for x, its in state.objects.items() if its.released == st.YES}
    watched = owed.keys() | released if level == _FINE else owed.keys()
    cells = [(x, field, value) for x, own in state.cells.items() for field, value in own.items()]
    holders = [
        (x, field, y.target) for x, field, v in cells for y in st.targets(v) if y.target in watched
    ]
    if level == _OWED:
        given = (x for x in released if st.is_input(x))
        return frozenset([*owed, *holders, *given, bool(state.failed)])
    is_set = [(x, field) for x, field, _ in cells if st.is_variable(x) and x[0][0] == st.VARIABLE]
    is_null = [(x, field, 0) for x, field, v in cells if v == {0} and _is_pointer(x)]
    return frozenset([*owed.items(), *released, *holders, *state.failed, *is_null, *is_set])


def _is_pointer(name: Name) -> bool:
    return isinstance(variable := name[0][2], Variable) and not name[1:] and "*" in variable.kind


def _places(state: State) -> Iterator[tuple[Name, str]]:
    """Spells the places that hold the start of an object that is owed."""
    spelled = {x: _spelled(x) for x in state.cells if st.is_variable(x) or st.is_input(x)}
    waiting = list(spelled)
    for name in waiting:
        for field, value in state.cells.get(name, {}).items():
            if st.SOMEWHERE in field or "<" in field or field.endswith("*"):
                continue
            place = _member(spelled[name], field, name)
            for ref in (ref for ref in st.targets(value) if not ref.offset and place):
                if state.get(ref.target).is_owed:
                    yield ref.target, place
                if ref.target not in spelled:
                    spelled[ref.target] = place
                    waiting.append(ref.target)


def _spelled(name: Name) -> str:
    text = getattr(name[0][2], "name", "")
    for length in range(1, len(name)):
        text = _member(text, name[length], name[:length])
    return text


def _member(whole: str, field: str, name: Name) -> str:
    if name == st.GLOBALS:
        return field[1:]
    if st.is_variable(name):
        is_array = getattr(name[0][2], "kind", "").endswith("]") and not field.startswith("[")
        return whole + ("[0]" if is_array else "") + field
    whole = f"({whole})" if whole.startswith("*") and field else whole
    return whole and (
        f"{whole}->{field[1:]}" if field[:1] == "." else whole + field if field else f"*{whole}"
    )


def _indices(graph: ControlFlowGraph) -> set[str]:
    parts = (x for node in graph.nodes if node.tree for x in node.tree.walk())
    found = (ex.bare(x.children[-1]) for x in parts if ex.is_a(x, "index"))
    declared = {x.name for node in graph.nodes for x in node.names.alive if not x.is_static}
    return {index.label for index in found if index.is_leaf} & declared


def _counters(graph: ControlFlowGraph, scope: Scope) -> set[str]:
    """Returns the numbers whose value decides no path, so that their loops need fewer rounds."""
    telling: list[Tree] = []
    for node in (node for node in graph.nodes if node.tree):
        tree = node.tree or ex.NOTHING
        telling += (
            [tree]
            if node.op in (Op.RETURN, Op.DECLARE)
            else ex.terms(tree, "&&", "||")
            if node.op == Op.TEST
            else []
        )
        for part in (part for part in tree.walk() if part.children):
            if part.label == "call" and (
                ex.callee(part) not in libc.TABLE or libc.TABLE[ex.callee(part)].release
            ):
                telling += (x for argument in part.children[1:] for x in ex.terms(argument, "*"))
            elif part.label in ("assign", ex.UNARY, ex.CHOICE, ex.POINTER):
                telling += part.children[part.label == "assign" :]
            elif (sides := ex.operands(part, "==", "!=", "<", "<=", ">", ">=")) and any(
                map(ex.is_constant, sides)
            ):
                telling += (x for side in sides for x in ex.bare(side).children[:1] or [side])
    names = {x.name for node in graph.nodes if (x := node.variable) and scope.is_number(x.kind)}
    return names - {ex.bare(tree).label for tree in telling}


def _terms(graph: ControlFlowGraph) -> Iterator[tuple[Node, Tree]]:
    """Yields what is left of each condition without `&&`, `||` and `!`."""
    for node in (node for node in graph.nodes if node.op == Op.TEST):
        waiting = [node.tree]
        while waiting:
            term = ex.bare(waiting.pop() or ex.NOTHING)
            if sides := ex.operands(term, "&&", "||"):
                waiting += sides
            elif ex.is_a(term, ex.UNARY):
                waiting.append(term.children[1])
            else:
                yield node, term


def _repeated(graph: ControlFlowGraph) -> set[Tree]:
    """Returns the conditions that come twice, and that only an assignment in sight can change."""
    trees = [node.tree for node in graph.nodes if node.tree]
    addressed = {ex.addressed(x) for tree in trees for x in tree.walk() if x.label == ex.POINTER}
    counts = collections.Counter[Tree]()
    for node, term in (pair for pair in _terms(graph) if ex.is_a(pair[1], ex.BINARY)):
        words = (
            x for x in term.walk() if x.is_leaf and x.label.isidentifier() and ex.mentions(term, x)
        )
        is_plain = all(
            x.label in (ex.BINARY, "paren", ex.MEMBER) for x in term.walk() if x.children
        )
        is_local = all(x.label in node.names.visible or x.label.isupper() for x in words)
        counts[term] += is_plain and is_local and addressed.isdisjoint(term.walk())
    return {term for term, count in counts.items() if count > 1}


def summary_of(scope: Scope, name: str, depth: int = 1) -> summaries.Summary | None:
    """Returns what a call does, unless its callee is out of sight, too deep or calls itself."""
    definers = scope.definers(name)
    if not 0 < len(definers) <= _MAX_VARIANTS:
        return None
    found = [_own_summary(scope, source, name, depth) for source in definers]
    return found[0] if len(found) == 1 else _either(found)


def _within(summary: summaries.Summary | None, size: int) -> summaries.Summary | None:
    return summary if summary and sum(x.size for x in summary.outcomes) <= size else None


def _own_summary(scope: Scope, source: Source, name: str, depth: int) -> summaries.Summary | None:
    if name not in source.summaries and depth <= _MAX_CALL_DEPTH:
        source.summaries[name], starts = None, source.functions[name]
        own = scope if source is scope.source else scope.project_scope(source)
        definitions = [source.definition(start) for start in starts[: _MAX_VARIANTS + 1]]
        # The other branch may take the function from a library.
        is_one_of_two = len(starts) == 1 and source.has_an_alternative(starts[0])
        if (
            not is_one_of_two
            and len(starts) <= _MAX_VARIANTS
            and all(x and not x.hides_something for x in definitions)
        ):
            codes = [definition.code for definition in definitions if definition]
            with contextlib.suppress(TooComplex):
                _summarise(codes, own, name, depth)
    return source.summaries.get(name)


def _summarise(codes: list[Code], scope: Scope, name: str, depth: int) -> None:
    """A call of itself first counts as one that never returns, until a round brings nothing new."""
    known = scope.source.summaries
    is_recursive = any(ex.callee(x) == name for code in codes for x in ex.calls(code.tree))
    last: summaries.Summary | None = summaries.Summary([], []) if is_recursive else None
    for _ in range(_RECURSIONS + 1):
        known[name] = last
        try:
            found = _either([_summarised(Dataflow(code, scope, depth=depth)) for code in codes])
        finally:
            known[name] = None
        if not found or not last or found.effects == last.effects:
            known[name] = found
            return
        last = found


def _summarised(flow: Dataflow) -> summaries.Summary:
    """Parameters are named by their number, so that several definitions agree."""
    numbers = {name_of(x)[0]: (st.INPUT, 0, n) for n, x in enumerate(flow.graph.parameters)}
    outcomes = summaries.outcomes_of((x.state, x.value) for x in flow.exits)
    for outcome in outcomes:
        outcome.rename(lambda name: (numbers.get(name[0], name[0]), *name[1:]))
    return summaries.Summary([(root,) for root in numbers.values()], outcomes, flow.endings)


def _either(found: list[summaries.Summary | None]) -> summaries.Summary | None:
    known = [summary for summary in found if summary]
    if len(known) < len(found):
        return None
    parameters = max((summary.parameters for summary in known), key=len)
    outcomes = [outcome for summary in known for outcome in summary.outcomes]
    return summaries.Summary(parameters, outcomes, frozenset(x for y in known for x in y.endings))
