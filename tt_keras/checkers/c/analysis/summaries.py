"""What a function does to its caller's memory: the states in which its own analysis ends."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.evaluation import Evaluator, Results
from tt_keras.checkers.c.analysis.machine import Ending, Harm, origin_of, overwrite
from tt_keras.checkers.c.analysis.state import Atom, Name, Ref, State, Value
from tt_keras.trees import Tree

# The arguments that `...` stands for, and the cell that holds a function's result.
REST: Name = ((st.INPUT, 0, "<rest>"),)
RESULT: Name = ((st.VARIABLE, 0, "<result>"),)
_UNKNOWN = f"{st.AS_GIVEN}callee"
_MAX_OUTCOMES = 4
# A summary tells of so many new objects, and of so many cells of one object that hold numbers.
_MAX_NEW, _MAX_PLAIN_CELLS = 8, 4


class Summary(NamedTuple):
    """A function's parameters, a state for each way in which it returns, and its other ends."""

    parameters: Sequence[Name]
    outcomes: Sequence[State]
    endings: frozenset[Ending] = frozenset()

    @property
    def stores_pointers(self) -> bool:
        """Whether it moves or releases what its arguments point to."""
        return any(map(_has_effects, self.outcomes))

    @property
    def effects(self) -> set[object]:
        """What it does to each argument, without regard to how deep in it that happens."""
        found: set[object] = set()
        for state in self.outcomes:
            found |= {state.signs(state.load(RESULT, ""))}
            for name, its in state.objects.items():
                found.add(
                    (
                        name[0][::2] if st.is_input(name) else (),
                        its.released,
                        its.is_kept,
                        its.is_owned,
                        bool(its.doubt),
                    )
                )
            for name, cells in state.cells.items():
                held = (x.target for value in cells.values() for x in st.targets(value))
                found |= {(name[0][0], x[0]) for x in held if st.is_input(x)}
        return found


def outcomes_of(exits: Iterable[tuple[State, Value]]) -> list[State]:
    """Joins the exits that a caller could not tell apart, and leaves out what it cannot see."""
    states = [_visible(state, value) for state, value in exits]
    for detail in (2, 1, 0):
        groups: dict[object, State] = {}
        for state in states:
            key = _key(state, detail)
            groups[key] = groups[key].joined(state) if key in groups else state
        if len(states := list(groups.values())) <= _MAX_OUTCOMES:
            break
    return _with_lazy_failure(states)


def _visible(given: State, value: Value) -> State:
    state = given.copy()
    state.cells = {x: cells for x, cells in state.cells.items() if not st.is_variable(x)}
    if value and state.signs(value) == st.ZERO:
        value = frozenset([0])
    state.cells[RESULT], state.facts = {"": value - {st.UNSET} or st.NUMBER}, {}
    state.failed = frozenset((-1, kind) for _, kind in state.failed)
    _simplify(state)
    # Naming a new object after the cell that hands it over lets two exits' objects be joined.
    names = {
        ref.target[0]: (st.NEW, -1, (name, field))
        for name, cells in sorted(state.cells.items(), key=lambda pair: pair[0] == RESULT)
        for field, held in cells.items()
        for ref in st.targets(held)
        if (name == RESULT or st.is_input(name)) and len(st.targets(held)) == 1
        if ref.target[0][0] in (st.NEW, st.OLD)
        and len(ref.target) == 1
        and st.SOMEWHERE not in field
    }
    state.rename(lambda name: (names.get(name[0], name[0]), *name[1:]))
    return state


def _simplify(state: State) -> None:
    """Keeps the inputs, and the new objects near to the caller. The rest become numbers."""
    near = [name for name in state.cells if name == RESULT or st.is_input(name)]
    new: dict[Name, None] = {}
    for holders in (near, new):
        held = (
            x.target
            for name in list(holders)
            for v in state.cells.get(name, {}).values()
            for x in st.targets(v)
        )
        for name in (x for x in list(held) if not st.is_input(x) and len(new) < _MAX_NEW):
            found = state.get(name)
            is_of_use = found.is_owned or found.is_copy or found.released or found.failure
            if (is_of_use or any(map(st.is_input, found.within))) and not st.is_many(name):
                new[name] = None

    def is_told(name: Name) -> bool:
        return name in new or name == RESULT or st.is_input(name) or name[0][0] == st.STATIC

    untold = (own for x, own in state.cells.items() if not is_told(x) and not state.get(x).released)
    for name in [x.target for own in untold for v in own.values() for x in st.targets(v)]:
        if is_told(name) and name[0][0] != st.STATIC:
            state.update(name, is_kept=True)
    cells = {}
    for name, own in ((x, own) for x, own in state.cells.items() if is_told(x)):
        told = {
            field: frozenset(
                Ref(signs=state.signs([x])) if x in st.targets(v) and not is_told(x.target) else x
                for x in v
            )
            for field, v in own.items()
        }
        plain = [
            field for field, value in told.items() if not st.targets(value) and "<" not in field
        ]
        if len(plain) > _MAX_PLAIN_CELLS:
            told = {x: v for x, v in told.items() if x not in plain} | {"*": frozenset([_UNKNOWN])}
        cells[name] = told
    state.cells = cells
    objects = ((x, its) for x, its in state.objects.items() if is_told(x) and its != st.UNTOUCHED)
    state.objects = {
        name: found._replace(within=frozenset(filter(is_told, found.within)))
        for name, found in objects
        if name in new
        or len(name) <= 3
        or found._replace(signs=st.ANY, is_needed=False) != st.UNTOUCHED
    } | {name: st.UNTOUCHED for name in new if state.get(name) == st.UNTOUCHED}


def _key(state: State, detail: int) -> object:
    """A caller sees the result, and the cells in which it gets something to release."""
    result = state.load(RESULT, "")
    handed = frozenset(
        (name, field)
        for name, cells in state.cells.items()
        for field, value in cells.items()
        if name[0][0] in (st.INPUT, st.VARIABLE)
        and any(state.get(ref.target).is_owned for ref in st.targets(value))
    )
    return [(), state.signs(result), (state.signs(result), handed)][detail]


def _with_lazy_failure(outcomes: list[State]) -> list[State]:
    """Makes one outcome of a constructor's two, so that its callers' paths do not multiply."""
    if len(outcomes) != 2:
        return outcomes
    failure, success = sorted(outcomes, key=lambda state: state.load(RESULT, "") != {0})
    refs = st.targets(result := success.load(RESULT, ""))
    is_new = len(result) == len(refs) == 1 and success.get(refs[0].target).is_owned
    # For a descriptor, 0 is no failure.
    is_new = is_new and success.get(refs[0].target).invalid == st.ZERO
    if (
        failure.load(RESULT, "") != {0}
        or not failure.failed
        or not is_new
        or any(map(_has_effects, outcomes))
    ):
        return outcomes
    name, joined = refs[0].target, success.joined(failure)
    joined.cells[RESULT] = {"": frozenset([Ref(name, refs[0].offset)])}
    kind = success.get(name).failure or min(x for _, x in failure.failed)
    joined.update(name, signs=success.get(name).signs | st.ZERO, failure=kind)
    return outcomes if refs[0].offset else [joined]


def _has_effects(state: State) -> bool:
    touched = (x for name, x in state.objects.items() if name[0][0] == st.INPUT)
    written = (
        value
        for name, cells in state.cells.items()
        if name[0][0] == st.INPUT
        for value in cells.values()
    )
    is_stored = any(
        st.is_input(x.target)
        for cells in state.cells.values()
        for v in cells.values()
        for x in st.targets(v)
    )
    return is_stored or any(x.released for x in touched) or any(map(st.targets, written))


def applied(
    machine: Evaluator, summary: Summary, state: State, call: Tree, values: Sequence[Value]
) -> Results:
    """Returns a caller's states after a call."""
    arguments = [ex.bare(argument) for argument in call.children[1:]]
    given = dict(zip(summary.parameters, zip(arguments, values, strict=True), strict=False))
    rest = frozenset[Atom]().union(*values[len(summary.parameters) :])
    given[REST] = ex.NOTHING, rest
    machine.endings |= summary.endings
    found = []
    for outcome in summary.outcomes:
        machine.work += outcome.size * (state.size // 4 + 5)
        if result := _Application(machine, outcome, state, call, given).run():
            found.append(result)
    # A second release is a fault of its own, and no use besides.
    twice = {
        x.origin for x in machine.faults if (x.harm, x.node) == (Harm.DOUBLE_FREE, machine.node)
    }
    for argument, value in zip(arguments, values, strict=True):
        used = frozenset(x for x in st.targets(value) if origin_of(x.target) not in twice)
        machine.use(state, used, argument)
    return found


class _Application:
    """One outcome of one call."""

    def __init__(
        self,
        machine: Evaluator,
        outcome: State,
        before: State,
        call: Tree,
        given: dict[Name, tuple[Tree, Value]],
    ) -> None:
        self._machine, self._outcome, self._call, self._given = machine, outcome, call, given
        self._state, self._known = before.copy(), dict[Name, Value]()
        self._before = before

    def run(self) -> tuple[State, Value] | None:
        machine, state, outcome = self._machine, self._state, self._outcome
        made = [x for x in outcome.objects if x[0][0] in (st.NEW, st.OLD, st.MANY) and len(x) == 1]
        if any(((st.NEW, machine.at, machine.site(self._call, x)),) in state.objects for x in made):
            self._retire(made)
        inputs = sorted((x for x in outcome.objects if st.is_input(x) and x[1:]), key=len)
        if not all(map(self._assume, inputs)):
            return None
        for name in outcome.objects:
            if not st.is_input(name):
                self._create(name)
        stores = [
            (self._resolved(name), field, self._value(value))
            for name, cells in outcome.cells.items()
            for field, value in sorted(cells.items(), key=lambda cell: len(cell[0].rstrip("*")))
            if name != RESULT
        ]
        result = self._value(outcome.load(RESULT, ""))
        self._release(inputs)
        for store in stores:
            self._store(*store)
        state.calls |= outcome.calls
        state.has_changed = True
        state.facts = {x: holds for x, holds in state.facts.items() if ex.MEMBER not in str(x)}
        failure = min((kind for _, kind in outcome.failed), default="")
        state.failed |= {(machine.at, failure)} if failure else set()
        if result == {0}:
            traits = {"signs": st.ZERO, "failure": failure or "lookup"}
            result = st.pointer(machine.make(state, self._call, "null", **traits))
        return state, result or st.NUMBER

    def _retire(self, made: Sequence[Name]) -> None:
        """In a loop, the arguments may point to what this call made in the round before."""
        holder = ((st.VARIABLE, 0, "<arguments>"),)
        self._state.cells[holder] = {f".{n}": v for n, (_, v) in enumerate(self._given.values())}
        for name in made:
            del self._state.objects[self._machine.make(self._state, self._call, name)]
        moved = self._state.cells.pop(holder)
        self._given = {x: (t, moved[f".{n}"]) for n, (x, (t, _)) in enumerate(self._given.items())}
        self._before = self._state.copy()

    def _assume(self, name: Name) -> bool:
        """Says whether the caller's value fits what the callee has tested, or needs."""
        found, value = self._outcome.get(name), self._resolved(name)
        if found.is_needed and value and not st.is_many(name):
            invalid = (
                st.NEGATIVE if found.signs & st.ZERO and not found.signs & st.NEGATIVE else st.ZERO
            )
            self._machine.follow(self._state.copy(), value, self._place(name), invalid)
        if found.signs == st.ANY or not value or st.is_many(name):
            return True
        is_tested = not found.is_needed
        self._known[name] = self._machine.narrowed(self._state, value, found.signs, is_tested)
        return bool(self._known[name])

    def _place(self, name: Name) -> Tree | None:
        return self._given[name[:1]][0] if name[1:] == ("",) and name[:1] in self._given else None

    def _create(self, name: Name) -> None:
        found = self._outcome.get(name)
        within = (
            ref.target for x in st.ordered(found.within) for ref in st.targets(self._resolved(x))
        )
        found = found._replace(within=frozenset(within))
        for ref in st.targets(self._resolved(name)):
            if ref.target[0][0] != st.STATIC:
                self._state.objects[ref.target] = found
                self._machine.made.setdefault(ref.target, found)

    def _release(self, inputs: Sequence[Name]) -> None:
        machine, state = self._machine, self._state
        for name in inputs:
            found = self._outcome.get(name)
            if found.released:
                how = found.released if not st.is_many(name) else st.MAYBE
                value = self._resolved(name) - ({st.UNSET} if how != st.YES else set())
                machine.release(state, value, found.release or "?", self._place(name), how)
        releases = any(self._outcome.get(name).released == st.YES for name in inputs)
        for name in inputs:
            found, own = (
                self._outcome.get(name),
                [x.target for x in st.targets(self._resolved(name))],
            )
            if found.doubt:
                # Our own caller may have stored more behind an argument than we have seen.
                above = st.targets(self._resolved(name[:-1])) if name[-1] == st.DEEPER else ()
                unseen = [
                    st.behind(x.target) for x in above if st.is_input(x.target) and x.target[1:]
                ]
                machine.escape(state, [*own, *unseen], found.doubt)
            # A destructor that hands a member to unknown code has done its part.
            if found.is_kept or (releases and (found.doubt or found.released == st.MAYBE)):
                for other in st.ordered(self._before.reachable(own)):
                    state.update(other, is_kept=found.is_kept or state.get(other).is_owned)
            if found.has_a_purpose:
                machine.give_a_purpose(state, self._resolved(name))
            for other in own if found.is_pinned else ():
                state.update(other, is_pinned=True)

    def _store(self, holder: Value, field: str, value: Value) -> None:
        refs = [x for x in st.targets(holder) if x.target != st.LITERAL]
        cells = [(ref.target, ref.offset + field) for ref in refs]
        if not field.endswith("*"):
            if cells or st.targets(value):
                self._machine.write(self._state, cells, None, value or st.NUMBER)
            return
        for name, own in cells:
            if len(value) == len(cells) == 1 and value <= {0, st.UNSET}:
                self._state.fill(name, own[:-1], next(iter(value)), keeps=True)
            else:
                overwrite(self._state, name, own[:-1], self._machine.mark(self._call))

    def _value(self, value: Value) -> Value:
        found: set[Atom] = set()
        for atom in st.ordered(value):
            if not (isinstance(atom, Ref) and atom.target):
                found.add(atom)
                continue
            for own in self._resolved(atom.target) or st.NUMBER:
                if isinstance(own, Ref):
                    offset = (
                        own.offset + atom.offset
                        if st.SOMEWHERE not in (own.offset, atom.offset)
                        else st.SOMEWHERE
                    )
                    signs = atom.signs if atom.offset else own.signs & atom.signs
                    found |= (
                        {Ref(own.target, offset if own.target else "", signs)} if signs else set()
                    )
                elif atom.offset:
                    found.add(Ref())
                elif self._state.signs([own]) & atom.signs:
                    found.add(own)
        return frozenset(found)

    def _resolved(self, name: Name) -> Value:
        """Returns the caller's value for a pointer to one of the callee's objects."""
        if name not in self._known:
            self._known[name] = self._resolve(name)
        return self._known[name]

    def _resolve(self, name: Name) -> Value:
        machine, before, kind = self._machine, self._before, name[0][0]
        if kind == st.STATIC or name in (st.GLOBALS, st.CONSTANTS):
            return st.pointer(name)
        if not st.is_input(name):
            root = (
                st.MANY if kind == st.MANY else st.NEW,
                machine.at,
                machine.site(self._call, name[:1]),
            )
            self._state.objects.setdefault((root,), st.UNTOUCHED)
            return st.pointer((root, *name[1:]))
        if len(name) == 1:
            return frozenset()
        if len(name) == 2 and name[:1] not in (st.GLOBALS, st.CONSTANTS):
            value = self._given.get(name[:1], (None, frozenset()))[1]
            return before.member_of(value, name[1]) if name[1] else value
        parents = st.targets(self._resolved(name[:-1]))
        if name[-1] == st.DEEPER:
            deeper = before.reachable(x.target for x in parents) - {x.target for x in parents}
            return frozenset([Ref(), *map(Ref, deeper)])
        cells = [(x.target, x.offset + name[-1]) for x in parents if x.target != st.LITERAL]
        found = (self._loaded(*cell) for cell in cells)
        return frozenset[Atom]().union(*found)

    def _loaded(self, name: Name, field: str) -> Value:
        """A struct that the callee copies must keep what its members held before the call."""
        if not any(x.startswith(field + ".") for x in self._before.cells.get(name, ())):
            return self._before.load(name, field)
        return self._machine.read(self._state, name, field, self._call) - {st.UNSET}
