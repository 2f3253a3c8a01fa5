"""Follows one subject along every path of a function, and lists its faults.

Paths on which the subject is in the same state are merged, and keep the facts that they share. So
the work grows with the function's size, and not with the number of its paths.
"""

import enum
import functools
import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

from tt_keras.frontends.c import expressions as ex
from tt_keras.frontends.c import library
from tt_keras.frontends.c.flow import facts as known
from tt_keras.frontends.c.flow.facts import Facts
from tt_keras.frontends.c.flow.graph import Graph, Op, Step
from tt_keras.frontends.c.symbols import Effect, Symbols
from tt_keras.frontends.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_MAX_VISITS = 200_000


class Own(enum.StrEnum):
    """Whose the subject is."""

    UNSET = "it has no value"
    FOREIGN = "it holds nothing that this function must release"
    STATIC = "it points to the stack or to a literal"
    HELD = "this function must release it"
    LENT = "the same, unless a function that we cannot see has taken it"
    GIVEN = "a call has taken it, unless the call failed"
    ESCAPED = "it is stored where others can reach it"
    RELEASED = "it has been released"


class Null(enum.StrEnum):
    """Whether it is null, or a descriptor that failed to open."""

    YES, NO, MAYBE, UNKNOWN = "yes", "no", "maybe", "unknown"


class State(NamedTuple):
    """The subject on some paths.

    Attributes:
        own: Whose it is.
        null: Whether it is null.
        names: The places that hold its value.
        inside: The variables that point into it.
        via: The latest jump. For `GIVEN`, the call's statement.
        is_watched: Whether the paths have passed the jump that a `Track` was asked about.
    """

    own: Own
    null: Null
    names: frozenset[Tree]
    inside: frozenset[Tree] = frozenset()
    via: int = NO_NODE
    is_watched: bool = False


class Fault(NamedTuple):
    """Something that goes wrong at a statement, on a path that took a jump. It may be unsure."""

    kind: Kind
    at: int
    via: int = NO_NODE
    sure: bool = True


class Exit(NamedTuple):
    """A way out of the function, with the value that it returns as far as that is known."""

    at: int
    state: State
    value: Tree


class TooIntricate(ValueError):
    """A function has too many states to follow."""


class Track:
    """One subject's faults.

    Args:
        graph: The function.
        subject: A variable, or a place such as `node->name`.
        symbols: The project.
        suspect: What a warning says of it, which is believed wherever the code leaves it open.
        release: The name of the function that releases it, if that is known.
        through: If given, only the ways out that pass this jump are listed.

    Attributes:
        faults: What can go wrong.
        exits: The ways out.
        released: Each statement that releases it, with whose it was until then.
    """

    def __init__(
        self,
        graph: Graph,
        subject: Tree,
        symbols: Symbols,
        suspect: Kind | None = None,
        release: str = "",
        through: int = NO_NODE,
    ) -> None:
        self.faults: set[Fault] = set()
        self.exits: list[Exit] = []
        self.released: set[tuple[int, Own]] = set()
        self._through = through
        self._graph, self._code, self._symbols = graph, graph.code, symbols
        self._subject, self._suspect, self._release = subject, suspect, release
        self._owners = ex.owners(subject)
        self._alone = frozenset([subject])
        self._is_local = subject.is_leaf and any(
            "static" not in self._code.nodes[i].leaves()
            for i in self._code.declarations.get(subject.label, [])
        )
        self._run()

    def of_kind(self, kind: Kind) -> list[Fault]:
        """Returns the faults of one kind, in the order of the text."""
        found = (fault for fault in self.faults if fault.kind == kind)
        return sorted(found, key=lambda f: (f.at == self._code.body, f.at, f.via))

    def _run(self) -> None:
        is_set = any(
            s.op == Op.SET and s.tree == self._subject and ex.callee(s.value)
            for s in self._graph.steps
        )
        comes_held = self._suspect == Kind.LEAK and (self._owners or not is_set)
        first = State(Own.LENT if comes_held else Own.FOREIGN, self._unknown(), self._alone)
        seen: dict[int, dict[State, Facts]] = {self._graph.start: {first: {}}}
        # Steps were made from the last to the first, so this takes them about in their order.
        queue, waiting = [-self._graph.start], {self._graph.start: {first: None}}
        onward = functools.cache(
            functools.partial(self._next_of_note, self._graph.relatives(self._subject))
        )
        for _ in range(_MAX_VISITS):
            if not queue:
                break
            number = -heapq.heappop(queue)
            for state in waiting.pop(number):
                for successor, after, facts in self._advance(
                    self._graph.steps[number], state, seen[number][state]
                ):
                    if state.is_watched or self._graph.steps[number].at == self._through:
                        after = after._replace(is_watched=True)
                    successor = onward(successor)
                    there = seen.setdefault(successor, {})
                    merged = known.shared(there[after], facts) if after in there else facts
                    if there.get(after) != merged:
                        there[after] = merged
                        if successor not in waiting:
                            heapq.heappush(queue, -successor)
                        waiting.setdefault(successor, {})[after] = None
        else:
            raise TooIntricate
        for number, step in enumerate(self._graph.steps):
            for state, facts in seen.get(number, {}).items() if step.op == Op.RETURN else ():
                if self._through != NO_NODE and not state.is_watched:
                    continue
                value = ex.bare(step.tree)
                is_null = value in state.names and state.null == Null.YES
                self.exits.append(
                    Exit(step.at, state, ex.NULL if is_null else facts.get(value, value))
                )

    def _next_of_note(self, relatives: set[str], number: int) -> int:
        """Passes over the steps that can change neither the subject's state nor a fact."""
        graph = self._graph
        for _ in graph.steps:
            step = graph.steps[number]
            if len(step.successors) != 1 or step.op in (Op.JUMP, Op.CLOSE):
                break
            if step.op != Op.PASS and not relatives.isdisjoint(graph.names[number]):
                break
            if step.op in (Op.SET, Op.DECLARE, Op.ADDRESS) and step.tree in graph.flags:
                break
            number = step.successors[0]
        return number

    def _advance(
        self, step: Step, state: State, facts: Facts
    ) -> Iterator[tuple[int, State, Facts]]:
        if state.own == Own.GIVEN and not self._is_about_call(state.via, step.at):
            state = state._replace(own=Own.ESCAPED, via=NO_NODE)
        if step.op == Op.TEST:
            is_of_note = self._graph.has_flags(step.tree)
            for successor, holds in zip(step.successors, (True, False), strict=True):
                after = self._tested(step.tree, holds, state)
                learned = known.after_test(facts, step.tree, holds) if is_of_note else facts
                if after and learned is not None:
                    yield successor, after, learned
            return
        if step.op in (Op.SET, Op.DECLARE, Op.ADDRESS) and step.tree in self._graph.flags:
            facts = known.after_setting(
                facts, step.tree, step.value if step.op == Op.SET else ex.NOTHING
            )
        if result := self._after(step, state):
            yield from ((successor, result, facts) for successor in step.successors)

    def _after(self, step: Step, state: State) -> State | None:
        tree, is_it = step.tree, step.tree in state.names
        match step.op:
            case Op.READ if is_it and state.own == Own.UNSET:
                self._fault(Kind.UNINITIALISED, step, state, sure=state.null != Null.MAYBE)
                return state._replace(own=Own.FOREIGN)
            case Op.READ if tree in state.inside and state.own == Own.RELEASED:
                self._fault(Kind.USE_AFTER_FREE, step, state, sure=False)
            case Op.FOLLOW if is_it:
                return self._used(step, state, must_point=True)
            case Op.ADDRESS if is_it and state.own == Own.UNSET:
                is_doubted = self._suspect == Kind.UNINITIALISED
                return (
                    state._replace(null=Null.MAYBE)
                    if is_doubted
                    else state._replace(own=Own.FOREIGN)
                )
            case Op.DECLARE if tree == self._subject or tree in self._owners:
                self._lose(
                    step,
                    state._replace(own=Own.FOREIGN)
                    if step.at < state.via or state.via < 0
                    else state,
                )
                is_array = any(
                    ex.is_a(part, "array")
                    for part in step.value.walk()
                    if ex.declared(part) == tree
                )
                own = Own.FOREIGN if self._owners else Own.STATIC if is_array else Own.UNSET
                return State(own, Null.NO if own == Own.STATIC else Null.UNKNOWN, self._alone)
            case Op.SET:
                return self._set(step, state)
            case Op.KEEP if self._carries(tree, state):
                return self._escaped(step, state)
            case Op.CALL:
                return self._called(step, state)
            case Op.JUMP if (
                state.own in (Own.HELD, Own.LENT, Own.GIVEN, Own.UNSET) or state.null == Null.YES
            ):
                return state._replace(
                    own=Own.LENT if state.own == Own.GIVEN else state.own, via=step.at
                )
            case Op.CLOSE if state.names == self._alone and self._is_local:
                if any(
                    self._code.parents[i] == step.at
                    for i in self._code.declarations[self._subject.label]
                ):
                    self._lose(step, state)
                    return State(Own.FOREIGN, Null.UNKNOWN, self._alone)
            case Op.RETURN:
                if self._carries(tree, state):
                    self._escaped(step, state)
                elif self._is_local or self._is_lost_with_its_owner(step):
                    self._lose(step, state)
        return state

    def _is_lost_with_its_owner(self, step: Step) -> bool:
        """A member outlives the function, unless it is a local struct's."""
        first = ex.root(self._subject)
        is_plain = self._owners and all(
            ex.dereferenced(p) is None for p in [self._subject, *self._owners[:-1]]
        )
        is_of_local = (
            is_plain and first in self._code.declarations and first not in self._code.parameters
        )
        return bool(is_of_local and not ex.mentions(step.tree, Tree(first)))

    def _set(self, step: Step, state: State) -> State | None:
        place, value = step.tree, ex.bare(step.value)
        while ex.is_a(value, "assign"):
            value = ex.bare(value.children[0])
        carried = self._carries(value, state)
        is_variable = place.is_leaf and place.label in self._code.declarations
        if step.value == ex.NOTHING:
            return state
        if place == self._subject or place in self._owners:
            if carried and place == self._subject:
                return state._replace(names=state.names | self._alone)
            if (
                place == self._subject
                and "realloc" in ex.callee(value)
                and self._subject in map(ex.bare, value.children[1:])
            ):
                if self._suspect == Kind.REALLOC or ex.callee(value) in library.RELEASERS:
                    self._fault(Kind.REALLOC, step, state)
            elif state.names == self._alone and place == self._subject:
                self._lose(step, state)
            return (
                self._fresh(step.value, state)
                if place == self._subject
                else self._of_new_owner(value)
            )
        names = (
            frozenset(n for n in state.names if n != place and place not in ex.owners(n))
            | self._alone
        )
        state = state._replace(names=names, inside=state.inside - {place})
        if value in state.names and is_variable:
            return state._replace(names=names | {place})
        if carried and is_variable:
            return state._replace(inside=state.inside | {place})
        if (carried or value in self._owners) and not is_variable:
            return state if self._subject in ex.owners(place) else self._escaped(step, state)
        if is_variable and self._suspect == Kind.LEAK and self._may_point_into(place, value, state):
            return state._replace(inside=state.inside | {place})
        return state

    def _of_new_owner(self, value: Tree) -> State:
        is_old = self._suspect == Kind.LEAK and not ex.sounds_like_allocator(ex.callee(value))
        return State(Own.LENT if is_old else Own.FOREIGN, self._unknown(), self._alone)

    def _fresh(self, given: Tree, state: State) -> State:
        value, names = ex.bare(given), self._alone
        while ex.is_a(value, "assign"):
            names, value = names | {ex.bare(value.children[0])}, ex.bare(value.children[1])
        is_shared = any(n.label not in self._code.declarations for n in names - self._alone)
        if ex.is_null(value) or ex.number(value) == -1:
            return State(
                Own.FOREIGN,
                Null.YES,
                self._alone,
                via=state.via if state.null == Null.YES else NO_NODE,
            )
        if (
            ex.is_string(value)
            or (ex.addressed(value) or ex.NOTHING).label in self._code.declarations
            or ex.callee(value) == "alloca"
        ):
            return State(Own.STATIC, Null.NO, self._alone)
        options = value.children[2::2] if ex.is_a(value, ex.CHOICE) else [value]
        origins = [ex.callee(option) for option in options if not ex.is_null(option)]
        is_known = all(
            name in library.RELEASERS or ex.sounds_like_allocator(name) for name in origins
        )
        is_new = all(origins) and (is_known or self._release) and not library.SEARCHES & {*origins}
        own = Own.ESCAPED if is_shared else Own.HELD if is_new else Own.FOREIGN
        if (
            self._suspect == Kind.LEAK
            and value.is_leaf
            and value.label in self._code.declarations
            and own == Own.FOREIGN
        ):
            is_array = any(
                ex.is_a(n, "array") and ex.declared(n) == value for n in self._code.nodes
            )
            own, names = (Own.STATIC, names) if is_array else (Own.LENT, names | {value})
        can_fail = library.MAY_RETURN_NULL & {*origins}
        null = Null.NO if ex.addressed(value) else Null.MAYBE if can_fail else self._unknown()
        return State(own, null, names)

    def _called(self, step: Step, state: State) -> State | None:
        call, name = step.tree, ex.callee(step.tree)
        for position, argument in enumerate(map(ex.bare, call.children[1:])):
            pointed = ex.addressed(argument)
            is_it = argument in state.names
            if name == self._release and (is_it or pointed in state.names):
                return self._released(step, state, resets=not is_it)
            if is_it:
                effect = self._symbols.effect(call, position)
                is_believed = effect == Effect.MAY_RELEASE and self._suspect == Kind.DOUBLE_FREE
                if effect == Effect.RELEASES or (is_believed and "realloc" not in name):
                    return self._released(step, state, resets=False)
                must_point = state.null in (Null.YES, Null.MAYBE) and self._symbols.needs_pointer(
                    call, position
                )
                if not (after := self._used(step, state, must_point)):
                    return None
                state = self._passed(step, after, effect)
            elif pointed in state.names:
                if ex.released(call) == pointed:
                    return self._released(step, state, resets=True)
                is_doubted = state.own == Own.UNSET and self._suspect == Kind.UNINITIALISED
                is_filled = (
                    self._release or name in library.RELEASERS
                ) and state.own != Own.ESCAPED
                state = (
                    state
                    if is_doubted
                    else State(Own.LENT if is_filled else Own.FOREIGN, self._unknown(), self._alone)
                )
            elif argument in self._owners or pointed in self._owners:
                effect = self._symbols.effect(call, position)
                if effect == Effect.RELEASES or ex.released(call) in self._owners:
                    if re.fullmatch(r"(?i)(\w{0,6}_?)free", name) or self._suspect == Kind.LEAK:
                        self._lose(
                            step,
                            state._replace(own=Own.LENT)
                            if name != "free" and state.own == Own.HELD
                            else state,
                        )
                    return State(Own.FOREIGN, Null.UNKNOWN, self._alone)
                if effect != Effect.READS or self._symbols.function(name):
                    state = state._replace(
                        null=self._unknown() if state.null == Null.YES else state.null
                    )
            elif self._carries(argument, state) and name not in library.KEEP_NOTHING:
                is_linked = re.search(r"(?i)add|insert|append|push|link|queue", name)
                state = self._passed(step, state, Effect.KEEPS if is_linked else Effect.UNKNOWN)
        return state

    def _passed(self, step: Step, state: State, effect: Effect) -> State:
        name = ex.callee(step.tree)
        if state.own not in (Own.HELD, Own.LENT) or effect == Effect.READS:
            return state
        if "realloc" in name or name in ("fdopen", "fdopendir") or effect == Effect.KEEPS:
            return state._replace(own=Own.GIVEN, via=step.at)
        if (
            effect == Effect.UNKNOWN
            and name.isupper()
            and re.search("INSERT|ADD|APPEND|PUSH", name)
        ):
            return state._replace(own=Own.ESCAPED)
        return state._replace(own=Own.ESCAPED if effect == Effect.MAY_RELEASE else Own.LENT)

    def _released(self, step: Step, state: State, resets: bool) -> State:
        name = ex.callee(step.tree)
        self.released.add((step.at, state.own))
        last = len(step.tree.children) - 2
        if (
            state.null in (Null.YES, Null.MAYBE)
            and not resets
            and self._symbols.needs_pointer(step.tree, last)
        ):
            self._fault(Kind.NULL, step, state)
        if state.null == Null.YES:
            return state
        if state.own == Own.RELEASED:
            self._fault(Kind.DOUBLE_FREE, step, state)
        elif state.own == Own.ESCAPED or (state.own == Own.STATIC and name == "free"):
            self._fault(Kind.BAD_FREE, step, state, sure=state.own == Own.STATIC)
        if resets or re.search(r"=\s*(NULL|0)\b", self._symbols.macro(name) or ""):
            return State(Own.FOREIGN, Null.YES, self._alone)
        return state._replace(own=Own.RELEASED, via=NO_NODE)

    def _used(self, step: Step, state: State, must_point: bool) -> State | None:
        if state.own == Own.RELEASED:
            self._fault(Kind.USE_AFTER_FREE, step, state)
        if state.null in (Null.YES, Null.MAYBE) and (must_point or self._suspect == Kind.NULL):
            self._fault(Kind.NULL, step, state, sure=must_point)
            if must_point:
                return None if state.null == Null.YES else state._replace(null=Null.NO)
        return state

    def _escaped(self, step: Step, state: State) -> State:
        if state.own == Own.RELEASED:
            self._fault(Kind.USE_AFTER_FREE, step, state)
        return (
            state._replace(own=Own.ESCAPED)
            if state.own in (Own.HELD, Own.LENT, Own.GIVEN)
            else state
        )

    def _tested(self, condition: Tree, holds: bool, state: State) -> State | None:
        place, is_null = failure_test(condition, holds)
        if place not in state.names:
            return state
        if state.null == (Null.NO if is_null else Null.YES):
            is_descriptor = not ex.null_test(condition)
            return (
                state
                if is_descriptor and state.null == Null.NO and state.own == Own.FOREIGN
                else None
            )
        if is_null:
            return State(
                Own.FOREIGN,
                Null.YES,
                state.names,
                via=state.via if state.null == Null.YES else NO_NODE,
            )
        return state._replace(null=Null.NO)

    def _carries(self, value: Tree, state: State) -> bool:
        """Says whether a value is the subject, or a pointer into it."""
        stack = [value]
        while stack:
            node = ex.bare(stack.pop())
            if node in state.names or node in state.inside:
                return True
            if ex.operands(node, "+") or (
                ex.operands(node, "-") and ex.is_constant(node.children[2])
            ):
                stack.append(node.children[0])
            elif node.label in (ex.CHOICE, "assign", "comma_expression"):
                stack += node.children[2::2] if node.label == ex.CHOICE else node.children[-1:]
            elif place := ex.addressed(node):
                stack += [ex.dereferenced(p) or ex.NOTHING for p in [place, *ex.owners(place)]][:2]
            elif ex.callee(node) in library.SEARCHES | {
                "strcpy",
                "strcat",
                "memcpy",
                "memset",
                "strncpy",
            }:
                stack += node.children[1:2]
        return False

    def _may_point_into(self, variable: Tree, value: Tree, state: State) -> bool:
        """A pointer that is read from the subject may die with it."""
        is_pointer = any(
            ex.is_a(n, "pointer") and ex.declared(n) == variable for n in self._code.nodes
        )
        is_getter = re.search(
            r"(?i)get|find|lookup|data|str$|value", ex.callee(value)
        ) and not ex.sounds_like_allocator(ex.callee(value))
        sources = (
            map(ex.bare, value.children[1:2])
            if is_getter
            else ex.owners(value)
            if self._release != "free"
            else []
        )
        return is_pointer and not state.names.isdisjoint(sources)

    def _is_about_call(self, call: int, at: int) -> bool:
        """Says whether a statement lies in a call's own `if`, or in the one right after it."""
        test = (
            call if self._code.nodes[call].label == "if" else next(self._code.following(call), call)
        )
        return at == call or (self._code.nodes[test].label == "if" and self._code.holds(test, at))

    def _unknown(self) -> Null:
        return Null.MAYBE if self._suspect == Kind.NULL else Null.UNKNOWN

    def _lose(self, step: Step, state: State) -> None:
        if state.own in (Own.HELD, Own.LENT, Own.GIVEN):
            via = NO_NODE if state.own == Own.GIVEN else state.via
            self.faults.add(Fault(Kind.LEAK, step.at, via, state.own == Own.HELD))

    def _fault(self, kind: Kind, step: Step, state: State, sure: bool = True) -> None:
        self.faults.add(
            Fault(kind, step.at, state.via if kind == Kind.UNINITIALISED else NO_NODE, sure)
        )


def failure_test(condition: Tree, holds: bool) -> tuple[Tree | None, bool]:
    """Returns the place that `!p` or `fd < 0` is about, and whether this outcome is its failure."""
    if test := ex.null_test(condition):
        return test[0], test[1] == holds
    if sides := ex.operands(condition, "<", ">=", "==", "!=", ">", "<="):
        operator, (left, right) = condition.children[1].label, map(ex.bare, sides)
        left, right = (
            (right, left) if ex.is_constant(left) and operator in ("==", "!=") else (left, right)
        )
        left = ex.bare(left.children[0]) if ex.is_a(left, "assign") else left
        is_invalid = ex.number(right) == -1 or re.search("INVALID|FAILED|BAD", right.label)
        if (is_invalid and operator in ("==", "!=", ">")) or ex.number(right) == 0:
            return left, holds == (operator in ("<", "==", "<="))
    return None, False
