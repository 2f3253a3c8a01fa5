"""What following, releasing and losing a pointer do to a state, and the faults that they show."""

import enum
import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

from tt_keras.checkers.c.analysis import libc
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.state import Atom, Name, Object, Ref, State, Value
from tt_keras.trees import NO_NODE, Tree


class Harm(enum.StrEnum):
    """What goes wrong. Each value completes "The function would then ..."."""

    LEAK = "leak {}"
    LOST_ON_REALLOC = "lose {} if the reallocation fails"
    NULL = "use {} while it may be null"
    UNSET = "read {} before it is set"
    USE_AFTER_FREE = "use {} after its release"
    DOUBLE_FREE = "release {} twice"
    BAD_FREE = "release {} in the wrong way"
    DANGLING = "leave a pointer to {} behind after its release"
    SHARED = "release {} while something else may hold it"
    FOREIGN = "release {}, which it has not acquired"
    CLOSES_NOTHING = "close {} while it may be -1"
    PINNED = "close {}, which has to stay open"


class Ending(enum.Enum):
    """How a path ends without a return."""

    SUCCESS = "the program ends with the status 0"
    FAILURE = "the program ends with another"
    UNSURE = "it jumps elsewhere, or we only take it that the program ends"


class Fault(NamedTuple):
    """Something that goes wrong on a path.

    Attributes:
        harm: What it is.
        at: The position of the statement where it shows.
        origin: The object that it is about, or nothing for a null constant.
        place: How the statement names that, if it does.
        doubt: If it is not certain, what completes "We cannot tell ...".
        node: The node of the graph where it shows.
    """

    harm: Harm
    at: int
    origin: Name
    place: Tree | None
    doubt: str
    node: int


UNKNOWN_VALUE = "whether {} can be null"
_MAYBE_RELEASED = "on which paths it is released"


class Machine:
    """Carries out the steps of one function, and keeps their faults.

    Attributes:
        at: The position of the current statement.
        node: The current node of the graph.
        faults: All so far, in order.
        endings: How its paths end, other than by a return.
        purposeful: The objects that are lost while they have a purpose.
        work: What the summaries of its calls have cost.
        made: Each object that a statement has made, as it was then.
        releases: The statements that release each object.
        emptying: For each statement whose `realloc` may get a size of 0, the factors that may be.
    """

    def __init__(self) -> None:
        self.at = self.node = NO_NODE
        self.faults: dict[Fault, None] = {}
        self.made: dict[Name, Object] = {}
        self.releases: dict[Name, set[int]] = {}
        self.work, self.endings = 0, set[Ending]()
        self.purposeful: set[Name] = set()
        self.emptying: dict[int, list[Tree]] = {}
        self._sites: dict[object, int] = {}

    def fault(self, harm: Harm, name: Name, place: Tree | None = None, doubt: str = "") -> None:
        """Records one at the current statement."""
        self.faults[Fault(harm, self.at, origin_of(name), place, doubt, self.node)] = None

    def site(self, call: Tree, detail: object = "") -> int:
        """Numbers a place in the current node at which objects are made."""
        return self._sites.setdefault((self.node, id(call), detail), len(self._sites))

    def mark(self, call: Tree) -> str:
        """Returns what stands for the unknown contents that a call writes."""
        return f"{st.AS_GIVEN}{self.site(call)}"

    def make(self, state: State, call: Tree, detail: object = "", **traits: Any) -> Name:
        """Starts a new object. The one that a loop made here before gets another name."""
        place = self.at, self.site(call, detail)
        name = ((st.NEW, *place),)
        if name in state.objects:
            older = {(st.NEW, *place): (st.OLD, *place), (st.OLD, *place): (st.MANY, *place)}
            state.rename(lambda x: (older[x[0]], *x[1:]) if x[0] in older else x)
        state.objects[name], state.has_changed = Object(**traits), True
        self.made.setdefault(name, state.objects[name])
        return name

    def narrowed(self, state: State, value: Value, signs: int, is_tested: bool = True) -> Value:
        """Keeps the part of a value that has some signs, which may be nothing."""
        kept: list[Atom] = []
        for atom in value:
            if isinstance(atom, Ref) and state.signs([atom]) & signs:
                kept.append(atom._replace(signs=atom.signs & signs))
            elif isinstance(atom, str) or (isinstance(atom, int) and state.signs([atom]) & signs):
                kept.append(atom)
        refs = st.targets(frozenset(kept))
        if len(kept) == len(refs) == 1 and not refs[0].offset and not st.is_many(refs[0].target):
            found = state.get(name := refs[0].target)
            if found.signs & ~signs:
                state.objects[name] = found._replace(signs=found.signs & signs)
            if found.signs & signs == found.invalid and found.failure and is_tested:
                _fail(state, name)
            return st.pointer(name)
        return frozenset(kept)

    def use(self, state: State, value: Value, place: Tree | None, unseen: str = "") -> None:
        """Hands a value to something that may look at what it points to, or says `unseen` of it."""
        for ref in st.targets(value):
            for name in (ref.target, *st.ordered(state.get(ref.target).within)):
                found = state.get(name)
                is_there = ref.offset or name != ref.target or state.signs([ref]) != found.invalid
                if found.released and is_there and not st.is_many(name):
                    doubt = found.doubt if found.released == st.YES else _MAYBE_RELEASED
                    self.fault(Harm.USE_AFTER_FREE, name, place, unseen or doubt)

    def follow(
        self, state: State, value: Value, place: Tree | None, invalid: int = st.ZERO
    ) -> Value:
        """Uses a pointer or a descriptor that must be valid, and returns the part of it that is."""
        if state.facts.get(place) and invalid == st.ZERO:
            value = self.narrowed(state, value, st.ANY & ~invalid, is_tested=False) or value
        for atom in st.ordered(value):
            if atom == st.UNSET:
                self.fault(Harm.UNSET, (), place)
            elif isinstance(atom, int) and state.signs([atom]) == invalid:
                self.fault(Harm.NULL, (), place)
            elif isinstance(atom, Ref) and atom.target and atom.offset in ("", st.SOMEWHERE):
                found = state.get(atom.target)
                signs = found.signs if atom.offset else state.signs([atom])
                if signs & invalid and not st.is_variable(atom.target):
                    is_known = found.failure or signs == invalid
                    self.fault(Harm.NULL, atom.target, place, "" if is_known else UNKNOWN_VALUE)
                    if st.is_input(atom.target):
                        state.update(atom.target, is_needed=True)
                    if atom.offset and len(value) == 1:
                        self.narrowed(state, st.pointer(atom.target), st.ANY & ~invalid, False)
        self.use(state, value, place)
        # A null constant may be our own mistake, so its path goes on and shows its other faults.
        valid = self.narrowed(state, value, st.ANY & ~invalid, is_tested=False)
        return valid if valid or st.targets(value) else st.number(st.POSITIVE)

    def release(
        self, state: State, value: Value, release: str, place: Tree | None, how: int = st.YES
    ) -> None:
        """Gives back what a value points to, with a standard function or with `?` for another."""
        invalid = st.NEGATIVE if release == "close" else st.ZERO
        refs = [ref for ref in st.targets(value) if state.signs([ref]) != invalid]
        if st.UNSET in value:
            self.fault(Harm.UNSET, (), place)
        # A function may return 0 for a failure, which is also the standard input.
        if release == "close" and any(isinstance(atom, int) and atom >= 0 for atom in value):
            self.fault(Harm.PINNED, (), place)
        for ref in refs:
            name, found = ref.target, state.get(ref.target)
            self._check_release(ref, found, release, place)
            if found.is_owned and place and place.is_leaf and name in _held_elsewhere(state):
                self.fault(Harm.SHARED, name, place)
            is_sure = how == st.YES and len(refs) == 1 and not st.is_many(name)
            released = st.YES if is_sure else max(found.released, st.MAYBE)
            if name[0][0] != st.STATIC and not st.is_variable(name):
                state.update(name, released=released, release=found.release or release)
                self.releases.setdefault(origin_of(name), set()).add(self.at)
            for whole in st.ordered(found.within):
                state.update(whole, released=max(state.get(whole).released, st.MAYBE))
            if descriptor := state.cells.get(name, {}).get(".<descriptor>"):
                self.release(state, descriptor, "close", None, released)
        state.has_changed = True

    def _check_release(self, ref: Ref, found: Object, release: str, place: Tree | None) -> None:
        name = ref.target
        is_mismatched = (
            found.release and "?" not in (release, found.release) and release != found.release
        )
        if name[0][0] == st.STATIC or st.is_variable(name) or is_mismatched:
            self.fault(Harm.BAD_FREE, name, place, "" if release != "?" else _MAYBE_RELEASED)
        elif (ref.offset and release != "?") or (found.within and not found.is_owned):
            self.fault(Harm.BAD_FREE, name, place, "whether the pointer is the start of its block")
        if found.released and not st.is_many(name):
            doubt = found.doubt if found.released == st.YES else _MAYBE_RELEASED
            self.fault(Harm.DOUBLE_FREE, name, place, doubt)
        if found.is_pinned:
            self.fault(Harm.PINNED, name, place)
        if not found.is_owned and name[1:] and name[0][0] == st.NEW and not place:
            self.fault(Harm.SHARED, name, place, "whether it owns what its members point to")
        elif not found.is_owned:
            self.fault(Harm.FOREIGN, name, place)
        elif found.is_kept or found.doubt or st.is_many(name):
            doubt = "" if found.is_kept else found.doubt or "which of a loop's blocks it is"
            self.fault(Harm.SHARED, name, place, doubt)

    def hand_over(self, state: State, value: Value, callee: str) -> None:
        """A callee may read whatever an argument leads to, and no summary lists all its reads."""
        given = {ref.target for ref in st.targets(value)}
        if any(name in state.cells for name in given):
            for name in st.ordered(state.reachable(given) - given):
                if state.get(name).released == st.YES and not st.is_many(name):
                    doubt = f"whether {callee} reads what has been released"
                    self.fault(Harm.DANGLING, name, None, doubt)

    def give_a_purpose(self, state: State, value: Value) -> None:
        """Notes that a stream or a descriptor has been used for more than its contents."""
        for ref in st.targets(value):
            for name in (ref.target, *st.ordered(state.get(ref.target).within)):
                if state.get(name).release not in ("", "free") or st.is_input(name):
                    state.update(name, has_a_purpose=True)

    def escape(self, state: State, names: Iterable[Name], doubt: str, mark: str = "") -> None:
        """Lets unknown code have some objects, and with a `mark`, write to them too."""
        for name in st.ordered(state.reachable(names)):
            if name[0][0] == st.STATIC or name == st.CONSTANTS:
                continue
            found = state.get(name)
            if not found.doubt and (found.is_owned or (st.is_input(name) and name[1:])):
                state.update(name, doubt=doubt)
            if mark and (name in state.cells or name[0][0] != st.NEW or len(name) == 1):
                overwrite(state, name, "", mark)

    def find_losses(self, state: State, result: Value | None = None) -> None:
        """Reports each object that we owe, and that nothing leads to any more.

        With a `result`, the function is returning it, and its variables lead nowhere.
        """
        state.has_changed = False
        owed = [name for name, found in state.objects.items() if found.is_owed]
        if not owed and result is None:
            return
        reached = state.reachable(_roots(state, result))
        for name in (name for name in owed if name not in reached):
            found = state.objects[name]
            self.fault(
                Harm.LEAK, name, None, found.doubt or (found.released and _MAYBE_RELEASED) or ""
            )
            if found.has_a_purpose:
                self.purposeful.add(origin_of(name))
            state.objects[name] = found._replace(is_owned=False)
            state.cells.pop(name, None)
        held = (
            {ref.target for name in reached for ref in _held(state, name)}
            if result is not None
            else ()
        )
        for name in st.ordered(held):
            if state.get(name).released and not st.is_many(name):
                is_sure = state.get(name).released == st.YES and len(name) == 1 + st.is_input(name)
                self.fault(
                    Harm.DANGLING,
                    name,
                    None,
                    state.get(name).doubt or ("" if is_sure else _MAYBE_RELEASED),
                )


def _roots(state: State, result: Value | None) -> list[Name]:
    roots = [ref.target for ref in st.targets(result or frozenset())]
    for name in state.cells:
        found = state.get(name)
        if st.is_variable(name):
            roots += [name] if result is None else []
        elif found.is_kept or not (found.is_owned or found.is_copy):
            roots.append(name)
    return roots


def _held_elsewhere(state: State) -> set[Name]:
    """Returns what memory that is not this function's leads to."""
    return state.reachable(x for x in _roots(state, frozenset()) if x != st.CONSTANTS)


def tidy(state: State) -> None:
    """Forgets the objects that neither a variable nor the caller can reach."""
    _forget_old_contents(state)
    lasting = (st.INPUT, st.VARIABLE)
    if any(name[0][0] not in lasting for name in state.objects):
        roots = [name for name in state.cells if name[0][0] in lasting]
        owed = [name for name, found in state.objects.items() if found.is_owed]
        kept = {name[0] for name in state.reachable([*roots, *owed], through_released=True)}
        if deeper := [name for name in state.cells if name[1:] and name[0] in kept]:
            kept |= {name[0] for name in state.reachable(deeper, through_released=True)}
        # What is stored in an object that we forget is that object's to keep.
        for name in [x for x in (*state.objects, *state.cells) if x[0][0] not in lasting]:
            if name[0] not in kept:
                for ref in (
                    ref for ref in _held(state, name) if ref.target not in state.get(name).within
                ):
                    if not state.get(name).is_copy and (
                        ref.target[0] in kept or st.is_input(ref.target)
                    ):
                        state.update(ref.target, is_kept=True)
                state.objects.pop(name, None)
                state.cells.pop(name, None)


def _forget_old_contents(state: State) -> None:
    """Forgets the unknown contents that a call has written, once a later one has replaced them."""
    names = [x for x in state.cells | state.objects if _written_by(x)]
    if not names:
        return
    values = {value for cells in state.cells.values() for value in cells.values()}
    marks = {atom for value in values for atom in value if isinstance(atom, str)}
    held = {ref.target for value in values for ref in st.targets(value)}
    held.update(*(found.within for found in state.objects.values()))
    held = {_written_by(name) for name in held}
    for name in names:
        first, found = _written_by(name), state.get(name)
        is_current = first in held or st.AS_GIVEN + first[-1].partition(st.AS_GIVEN)[2] in marks
        holds_any = any(map(st.targets, state.cells.get(name, {}).values()))
        if not (is_current or holds_any or found.released or found.is_owned):
            state.cells.pop(name, None)
            state.objects.pop(name, None)


@functools.lru_cache(maxsize=2**14)
def _written_by(name: Name) -> Name:
    """Returns a name up to its first step into what an unknown call has written, or nothing."""
    return next((name[: n + 1] for n, x in enumerate(name) if n and st.AS_GIVEN in x), ())


def origin_of(name: Name) -> Name:
    """Gives the objects of all rounds of a loop one name."""
    is_older = name and name[0][0] in (st.OLD, st.MANY)
    return ((st.NEW, *name[0][1:]), *name[1:]) if is_older else name


def overwrite(state: State, name: Name, prefix: str, mark: str) -> None:
    """Fills cells with what is unknown, and forgets what the same call wrote there before."""
    state.fill(name, prefix, mark, keeps=True)
    for other in [x for x in state.objects if len(x) > len(name) and x[len(name)].endswith(mark)]:
        if other[: len(name)] == name:
            del state.objects[other]


def _fail(state: State, name: Name) -> None:
    """What a call would have acquired along with an object does not exist either."""
    for other in st.ordered(state.reachable([name]) - state.get(name).within):
        if other[0][:2] == name[0][:2]:
            state.update(other, is_owned=False, within=frozenset())
            state.cells.pop(other, None)
    if (failure := state.get(name).failure) != libc.LOOKUP:
        state.failed |= {(name[0][1], failure)}


def _held(state: State, name: Name) -> list[Ref]:
    is_gone = state.get(name).released == st.YES
    cells = () if is_gone else state.cells.get(name, {}).values()
    found = [ref for value in cells for ref in st.targets(value)]
    return [*found, *map(Ref, state.get(name).within)]
