"""What each step of a function does to one subject."""

import functools
import re

from tt_keras.checkers.c import exits
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow import values
from tt_keras.checkers.c.flow.states import OWED, Fault, Null, Own, State
from tt_keras.checkers.c.flow.steps import Op, Step
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.symbols import Effect, Symbols
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_PLAIN_FREE = re.compile(r"(?i)\w{0,7}free")
_LINKS = re.compile(r"(?i)add|insert|append|push|link|queue")
_ENLISTS = re.compile(r"(?i)(^|_)(add|append|attach|enqueue|insert|push|reg|register)(_|$)")
_RESETS = re.compile(r"=\s*(NULL|0)\b")


class Subject:
    """A variable, or a place such as `node->name`.

    Args:
        code: The function.
        place: The subject.
        symbols: The project.
        suspect: What a warning says of it, which is believed wherever the code leaves it open.
        release: The name of the function that releases it, if that is known.

    Attributes:
        faults: What has gone wrong in the steps so far.
        released: Each statement that has released it, with whose it was until then.
        used: Each statement that has used it, with whether it was null.
    """

    def __init__(
        self, code: Code, place: Tree, symbols: Symbols, suspect: Kind | None, release: str
    ) -> None:
        self.faults: set[Fault] = set()
        self.released: set[tuple[int, Own]] = set()
        self.used: set[tuple[int, Null]] = set()
        self._code, self._place, self._symbols = code, place, symbols
        self._suspect, self._release = suspect, release
        self._owners, self._alone = ex.owners(place), frozenset([place])
        indexed = (part for part in (place, *self._owners) if ex.is_a(part, "index"))
        self._indices = {node for part in indexed for node in part.children[-1].walk()}
        # A variable that is allocated in one place may well be borrowed in another.
        results = [ex.callee(value) for other, value in ex.assignments(code.tree) if other == place]
        self._takes_any_result = bool(release) and not any(map(values.allocates, results))
        self._is_filled = any(results)
        self._unknown = Null.MAYBE if suspect == Kind.NULL else Null.UNKNOWN
        self._declarations = code.declarations.get(place.label, []) if place.is_leaf else []
        self._is_local = any("static" not in code.nodes[i].leaves() for i in self._declarations)

    @functools.cached_property
    def _bailouts(self) -> list[exits.Bailout]:
        return list(exits.bailouts(self._code))

    def first(self) -> State:
        """Returns its state on entry. What leaks without being filled here must have come in."""

        comes_held = self._suspect == Kind.LEAK and (self._owners or not self._is_filled)
        return self._anew(Own.LENT if comes_held else Own.FOREIGN)

    def arriving(self, step: Step, state: State) -> State:
        """A call that was given the subject has kept it, once its result has been dealt with."""
        if state.own != Own.GIVEN or step.at == state.via:
            return state
        code, call = self._code, state.via
        test = call if code.nodes[call].label == "if" else next(code.following(call), call)
        is_asked = test == call or any(code.mentions(test, place) for place, _ in code.stores(call))
        is_about_it = is_asked and code.nodes[test].label == "if" and code.holds(test, step.at)
        return state if is_about_it else state._replace(own=Own.ESCAPED, via=NO_NODE)

    def tested(self, condition: Tree, holds: bool, state: State) -> State | None:
        """Returns its state after one outcome of a test, or None if that cannot happen."""
        place, is_null = values.failure_test(condition, holds)
        if (
            place
            and ex.callee(place) in library.FILLS
            and self._place in map(ex.addressed, place.children)
        ):
            return self._anew(Own.FOREIGN) if is_null else state._replace(own=Own.HELD)
        if place not in state.names:
            return state
        if state.null == (Null.NO if is_null else Null.YES):
            is_number = not ex.null_test(condition) and state.own == Own.FOREIGN
            return state if is_number and state.null == Null.NO else None
        return self._nulled(state, state.names) if is_null else state._replace(null=Null.NO)

    def after(self, step: Step, state: State) -> State | None:
        """Returns its state after any other step, or None if the program crashes there."""
        tree, is_it = step.tree, step.tree in state.names
        match step.op:
            case Op.READ if is_it and state.own == Own.UNSET:
                is_sure = state.null != Null.MAYBE
                self.faults.add(Fault(Kind.UNINITIALISED, step.at, state.via, is_sure))
                return state._replace(own=Own.FOREIGN)
            case Op.READ if tree in state.inside and state.own == Own.RELEASED:
                self._fault(Kind.USE_AFTER_FREE, step, sure=False)
            case Op.FOLLOW if is_it:
                return self._used(step, state, must_point=True)
            case Op.OFFSET if is_it and self._suspect == Kind.NULL:
                # Adding 0 to a null pointer is common and harmless, so it takes a warning.
                return self._used(step, state, must_point=False)
            case Op.ADDRESS if is_it and state.own == Own.UNSET:
                # Under a warning, whoever gets the address may leave it unset.
                is_doubted = self._suspect == Kind.UNINITIALISED
                return state._replace(null=Null.MAYBE) if is_doubted else self._anew(Own.FOREIGN)
            case Op.DECLARE if tree == self._place or tree in self._owners:
                return self._declared(step, state)
            case Op.SET if tree == self._place:
                return self._set(step, state)
            case Op.SET if tree in self._owners or tree in self._indices:
                is_old = not ex.sounds_like_allocator(ex.callee(step.value))
                return self._anew(
                    Own.LENT if is_old and self._suspect == Kind.LEAK else Own.FOREIGN
                )
            case Op.SET if step.value != ex.NOTHING:
                return self._copied(step, state)
            case Op.KEEP | Op.RETURN if values.carries(tree, state):
                return self._escaped(step, state)
            case Op.CALL:
                return self._called(step, state)
            case Op.JUMP if state.own in (*OWED, Own.UNSET) or state.null == Null.YES:
                own = Own.LENT if state.own == Own.GIVEN else state.own
                return state._replace(own=own, via=step.at)
            case Op.CLOSE if state.names == self._alone and self._is_local:
                if any(self._code.parents[i] == step.at for i in self._declarations):
                    self._lose(step, state)
                    return self._anew(Own.FOREIGN)
            case Op.RETURN if self._is_local or self._is_in_local_struct(tree):
                self._lose(step, state)
        return state

    def _anew(self, own: Own) -> State:
        return State(own, self._unknown, self._alone)

    def _nulled(self, state: State, names: frozenset[Tree]) -> State:
        via = state.via if state.null == Null.YES else NO_NODE
        return State(Own.FOREIGN, Null.YES, names, via=via)

    def _is_in_local_struct(self, result: Tree) -> bool:
        """Any other member outlives the function."""
        name, steps = ex.root(self._place), [self._place, *self._owners[:-1]]
        is_plain = bool(self._owners) and not any(map(ex.dereferenced, steps))
        is_local = name in self._code.declarations and name not in self._code.parameters
        return is_plain and is_local and not ex.mentions(result, Tree(name))

    def _declared(self, step: Step, state: State) -> State:
        if step.at < state.via:
            # A `continue` has passed the end of its scope.
            self._lose(step, state)
        if self._owners:
            return State(Own.FOREIGN, Null.UNKNOWN, self._alone)
        if values.declares_as(step.value, self._place, "array"):
            return State(Own.STATIC, Null.NO, self._alone)
        return State(Own.UNSET, Null.UNKNOWN, self._alone)

    def _set(self, step: Step, state: State) -> State:
        value, name = ex.bare(step.value), ex.callee(step.value)
        if value in state.names:
            return state
        if value == ex.NOTHING or values.carries(value, state):
            return state._replace(is_moved=True)
        if "realloc" in name and self._place in map(ex.bare, value.children[1:]):
            if self._suspect == Kind.REALLOC or name in library.RELEASERS:
                self._fault(Kind.REALLOC, step)
        elif state.names == self._alone:
            self._lose(step, state)
        names, variables = self._alone, self._code.declarations
        while ex.is_a(value, "assign"):
            names, value = names | {ex.bare(value.children[0])}, ex.bare(value.children[1])
        if ex.is_null(value) or ex.number(value) == -1:
            return self._nulled(state, self._alone)
        if values.is_static(value, self._code):
            return State(Own.STATIC, Null.NO, self._alone)
        if value.is_leaf and value.label in variables:
            # A variable that is allocated elsewhere in the function only borrows a parameter.
            is_borrowed = value.label in self._code.parameters and self._is_filled
            if self._suspect == Kind.LEAK and not is_borrowed:
                return State(Own.LENT, self._unknown, names | {value})
            if any(b.subject == value and b.at < step.at for b in self._bailouts):
                return State(Own.FOREIGN, Null.NO, names)
        origins = values.origins(value)
        is_known = self._takes_any_result or all(map(values.allocates, origins))
        own = (
            Own.HELD
            if all(origins) and is_known and not library.SEARCHES & origins
            else Own.FOREIGN
        )
        if any(not other.is_leaf or other.label not in variables for other in names - self._alone):
            own = Own.ESCAPED
        null = Null.MAYBE if library.MAY_RETURN_NULL & origins else self._unknown
        return State(own, Null.NO if ex.addressed(value) else null, names)

    def _copied(self, step: Step, state: State) -> State:
        place, value = step.tree, ex.bare(step.value)
        value = ex.bare(value.children[0]) if ex.is_a(value, "assign") else value
        is_it, is_carried = value in state.names, values.carries(value, state)
        names = frozenset(n for n in state.names if place not in (n, *ex.owners(n))) | self._alone
        state = state._replace(names=names, inside=state.inside - {place})
        if not (place.is_leaf and place.label in self._code.declarations):
            is_stored = (is_carried or value in self._owners) and self._place not in ex.owners(
                place
            )
            return self._escaped(step, state) if is_stored else state
        if is_it:
            return state._replace(names=names | {place})
        # A pointer that is read from the subject may die with it.
        is_part = self._suspect == Kind.LEAK and values.may_be_part(value, names, self._release)
        if is_carried or (is_part and values.declares_as(self._code.tree, place, "pointer")):
            return state._replace(inside=state.inside | {place})
        return state

    def _called(self, step: Step, state: State) -> State | None:
        call, name = step.tree, ex.callee(step.tree)
        for position, argument in enumerate(map(ex.bare, call.children[1:])):
            pointed = ex.addressed(argument)
            if argument in state.names:
                effect = self._symbols.effect(call, position)
                is_believed = self._suspect == Kind.DOUBLE_FREE and "realloc" not in name
                if name == self._release or effect + is_believed >= Effect.RELEASES:
                    return self._released(step, state, position)
                is_needed = state.null != Null.NO and self._symbols.needs_pointer(call, position)
                if not (used := self._used(step, state, is_needed)):
                    return None
                state = self._passed(step, used, effect)
            elif pointed in state.names:
                if name == self._release or ex.released(call) == pointed:
                    self._released(step, state, position)
                    return State(Own.FOREIGN, Null.YES, self._alone)
                state = self._filled(name, state)
            elif argument in self._owners or pointed in self._owners:
                state = self._owner_passed(step, state, position)
            elif values.carries(argument, state) and name not in library.KEEP_NOTHING:
                effect = Effect.KEEPS if _LINKS.search(name) else Effect.UNKNOWN
                state = self._passed(step, state, effect)
        return state

    def _filled(self, name: str, state: State) -> State:
        if state.own == Own.UNSET and self._suspect == Kind.UNINITIALISED:
            return state
        if name == "strsep":
            return state._replace(is_moved=True, null=Null.UNKNOWN)
        if name.startswith("strto"):
            return State(Own.FOREIGN, Null.NO, self._alone)
        if name in ("getline", "getdelim"):
            return State(Own.HELD, Null.UNKNOWN, self._alone)
        is_new = (self._release or name in library.RELEASERS) and state.own != Own.ESCAPED
        return self._anew(Own.LENT if is_new else Own.FOREIGN)

    def _owner_passed(self, step: Step, state: State, position: int) -> State:
        call, name = step.tree, ex.callee(step.tree)
        effect = self._symbols.effect(call, position)
        if effect == Effect.RELEASES or ex.released(call) in self._owners:
            if _PLAIN_FREE.fullmatch(name) or self._suspect == Kind.LEAK:
                is_unsure = name != "free" and state.own == Own.HELD
                self._lose(step, state._replace(own=Own.LENT) if is_unsure else state)
            is_gone = state.own == Own.RELEASED
            return state if is_gone else State(Own.FOREIGN, Null.UNKNOWN, self._alone)
        may_set = effect != Effect.READS or self._symbols.function(name)
        if may_set and state.own == Own.HELD:
            state = state._replace(own=Own.LENT)
        is_open = state.null == Null.YES or (self._suspect == Kind.NULL and effect != Effect.READS)
        return state._replace(null=self._unknown) if may_set and is_open else state

    def _passed(self, step: Step, state: State, effect: Effect) -> State:
        name = ex.callee(step.tree)
        if state.own not in (Own.HELD, Own.LENT) or effect == Effect.READS:
            return state
        if name in library.KEEP:
            return state._replace(own=Own.ESCAPED)
        is_kept = effect == Effect.KEEPS or (not name.isupper() and _ENLISTS.search(name))
        if (
            "realloc" in name
            or name in ("fdopen", "fdopendir")
            or (is_kept and effect != Effect.MAY_RELEASE)
        ):
            return state._replace(own=Own.GIVEN, via=step.at)
        is_taken = effect == Effect.MAY_RELEASE or (name.isupper() and _LINKS.search(name))
        return state._replace(own=Own.ESCAPED if is_taken else Own.LENT)

    def _released(self, step: Step, state: State, position: int) -> State:
        call, name = step.tree, ex.callee(step.tree)

        is_direct = not ex.addressed(call.children[position + 1])
        may_be_null = state.null in (Null.YES, Null.MAYBE)
        if is_direct and may_be_null and self._symbols.needs_pointer(call, position):
            self._fault(Kind.NULL, step)
        if state.null == Null.YES:
            return state
        self.released.add((step.at, state.own))
        is_inside = state.is_moved and ex.bare(call.children[position + 1]) == self._place
        if state.own == Own.RELEASED:
            self._fault(Kind.DOUBLE_FREE, step)
        elif state.own == Own.ESCAPED or is_inside or (state.own == Own.STATIC and name == "free"):
            self._fault(Kind.BAD_FREE, step, sure=state.own == Own.STATIC)
        if _RESETS.search(self._symbols.macro(name) or ""):
            return State(Own.FOREIGN, Null.YES, self._alone)
        return state._replace(own=Own.RELEASED, via=NO_NODE)

    def _used(self, step: Step, state: State, must_point: bool) -> State | None:
        self.used.add((step.at, state.null))
        if state.own == Own.RELEASED:
            self._fault(Kind.USE_AFTER_FREE, step)
        if state.null in (Null.YES, Null.MAYBE) and (must_point or self._suspect == Kind.NULL):
            self._fault(Kind.NULL, step, sure=must_point)
            if must_point:
                return None if state.null == Null.YES else state._replace(null=Null.NO)
        return state

    def _escaped(self, step: Step, state: State) -> State:
        self.used.add((step.at, state.null))
        if state.own == Own.RELEASED:
            self._fault(Kind.USE_AFTER_FREE, step)
        return state._replace(own=Own.ESCAPED) if state.own in OWED else state

    def _lose(self, step: Step, state: State) -> None:
        if state.own in OWED:
            via = NO_NODE if state.own == Own.GIVEN else state.via
            self.faults.add(Fault(Kind.LEAK, step.at, via, state.own == Own.HELD))

    def _fault(self, kind: Kind, step: Step, sure: bool = True) -> None:
        self.faults.add(Fault(kind, step.at, sure=sure))
