"""What is known on some paths of a function: its memory, and the history of each block in it.

An object is a variable, a block, or whatever an unknown value may point to. Its name is a root,
followed by the cells through which it was first reached, so `p->next` of a parameter is the same
object on every path. A cell is a field of an object, such as `.next`, `[i]`, or the empty string
for the object itself. One that ends in `*` stands for all unwritten cells that start like it.
"""

import functools
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

NEGATIVE, ZERO, POSITIVE = 1, 2, 4
ANY = NEGATIVE | ZERO | POSITIVE
# Roots are `(kind, position, detail)`. `OLD` and `MANY` are what a loop made in earlier rounds.
VARIABLE, INPUT, NEW, OLD, MANY, STATIC = "variable", "input", "new", "old", "many", "static"
UNSET, AS_GIVEN = "unset", "#"
SOMEWHERE, DEEPER = "[?]", "…"
NO, MAYBE, YES = 0, 1, 2
_MAX_NAME, _MAX_NUMBERS, _MAX_POINTERS, _MAX_ATOMS = 4, 4, 4, 100
_INDEX, _LAST_STEP = re.compile(r"\[[^\]]*\]"), re.compile(r"(\.\w+|\[[^\]]*\])$")
_VARYING = re.compile(r"\[[^\d]")

_Item = TypeVar("_Item", bound=Hashable)
Name = tuple[Any, ...]
GLOBALS: Name = ((INPUT, 0, "<globals>"),)
CONSTANTS: Name = ((INPUT, 0, "<constants>"),)
LITERAL: Name = ((STATIC, 0, ""),)


class TooComplex(Exception):
    """A function is past what the analysis can take."""


class Ref(NamedTuple):
    """A pointer to a cell of an object, or without a target any number, with its possible signs."""

    target: Name = ()
    offset: str = ""
    signs: int = ANY


# Besides those and numbers, there is `UNSET`, and in a `*` cell a mark that starts with `#`.
Atom = Ref | int | str
Value = frozenset[Atom]
NUMBER: Value = frozenset([Ref()])


class Object(NamedTuple):
    """What has happened to an object.

    Attributes:
        signs: Those that a pointer to it, or its descriptor, may have.
        release: The standard function that releases it, or `?` for one that we do not know.
        is_owned: Whether this function has acquired it.
        released: `NO`, `MAYBE` or `YES`.
        failure: If acquiring it can fail, the class of that failure.
        doubt: What we could not establish about it, to complete "We cannot tell ...".
        is_kept: Whether something else is known to hold it.
        is_pinned: Whether the program counts on its staying open.
        has_a_purpose: Whether more than reading and writing may depend on its staying open.
        is_needed: Whether it has been followed without a test.
        is_copy: Whether it is a struct on its way from one place to another.
        within: The objects that it may be a part of.
    """

    signs: int = ANY
    release: str = ""
    is_owned: bool = False
    released: int = NO
    failure: str = ""
    doubt: str = ""
    is_kept: bool = False
    is_pinned: bool = False
    has_a_purpose: bool = False
    is_needed: bool = False
    is_copy: bool = False
    within: frozenset[Name] = frozenset()

    @property
    def invalid(self) -> int:
        """The sign that stands for a failure to acquire it."""
        return NEGATIVE if self.release == "close" else ZERO

    @property
    def is_owed(self) -> bool:
        """Whether this function still has to release it, or hand it on."""
        return self.is_owned and self.released != YES and not self.is_kept

    def joined(self, other: "Object") -> "Object":
        """Covers both. Nothing has happened to an object on a path where it does not exist."""
        if self == other:
            return self
        for one, absent in ((self, other), (other, self)):
            if absent.signs == (ZERO if one.release != "close" else NEGATIVE):
                return one._replace(signs=one.signs | absent.signs)
        return Object(
            self.signs | other.signs,
            self.release or other.release,
            self.is_owned or other.is_owned,
            self.released if self.released == other.released else MAYBE,
            self.failure or other.failure,
            max(self.doubt, other.doubt),
            self.is_kept or other.is_kept,
            self.is_pinned or other.is_pinned,
            self.has_a_purpose or other.has_a_purpose,
            self.is_needed or other.is_needed,
            self.is_copy or other.is_copy,
            self.within | other.within,
        )


UNTOUCHED = Object()


def pointer(name: Name, offset: str = "") -> Value:
    """Returns the value that points to one cell."""
    return frozenset([Ref(name, offset)])


def number(signs: int) -> Value:
    """Returns any number with some signs."""
    return frozenset([0 if signs == ZERO else Ref(signs=signs)])


@functools.lru_cache(maxsize=2**14)
def targets(value: Value) -> tuple[Ref, ...]:
    """Returns the pointers among some atoms."""
    return tuple(ordered([atom for atom in value if isinstance(atom, Ref) and atom.target]))


def ordered(items: Collection[_Item]) -> Iterable[_Item]:
    """Sorts atoms or names. A set's own order changes from run to run, and so would the results."""
    return sorted(items, key=_spelled) if len(items) > 1 else items


_spelled = functools.lru_cache(maxsize=2**14)(repr)


@functools.lru_cache(maxsize=2**14)
def is_many(name: Name) -> bool:
    """Says whether a name may stand for several objects."""
    return name[0][0] == MANY or any(SOMEWHERE in step or step == DEEPER for step in name[1:])


@functools.lru_cache(maxsize=2**14)
def is_input(name: Name) -> bool:
    """Says whether an object is one that the function was given, directly or not."""
    return name[0][0] == INPUT and not any(AS_GIVEN in step for step in name[1:])


def is_variable(name: Name) -> bool:
    """Says whether an object is a local variable or a parameter itself."""
    return len(name) == 1 and name[0][0] in (VARIABLE, INPUT) and name not in (GLOBALS, CONSTANTS)


class State:
    """The cells that have been written, and the objects that have been touched.

    Attributes:
        cells: For each object, its cells. An inner dictionary is replaced, and never changed.
        objects: What has happened to them.
        facts: The outcomes of conditions that come again, and members that are not null.
        failed: The position and the class of each acquisition that is known to have failed.
        calls: The functions without a body that may have been called.
        has_changed: Whether an object may have been lost since that was last looked for.
    """

    __slots__ = ("calls", "cells", "facts", "failed", "has_changed", "objects")

    def __init__(self) -> None:
        self.cells: dict[Name, dict[str, Value]] = {}
        self.objects: dict[Name, Object] = {}
        self.facts: dict[Any, bool] = {}
        self.failed: frozenset[tuple[int, str]] = frozenset()
        self.calls: frozenset[str] = frozenset()
        self.has_changed = False

    def copy(self) -> "State":
        """Returns one that can change by itself."""
        new = State()
        new.cells, new.objects, new.facts = dict(self.cells), dict(self.objects), dict(self.facts)
        new.failed, new.calls, new.has_changed = self.failed, self.calls, self.has_changed
        return new

    def is_like(self, other: "State") -> bool:
        """Says whether the two know the same."""
        own = self.cells, self.objects, self.facts, self.failed, self.calls
        return own == (other.cells, other.objects, other.facts, other.failed, other.calls)

    @property
    def size(self) -> int:
        """Measures the work that it takes."""
        return sum(map(len, self.cells.values())) + len(self.objects) + 5

    def get(self, name: Name) -> Object:
        """Returns what has happened to an object."""
        return self.objects.get(name, UNTOUCHED)

    def update(self, name: Name, **changes: Any) -> None:
        """Changes that."""
        self.objects[name] = self.get(name)._replace(**changes)

    def signs(self, value: Iterable[Atom]) -> int:
        """Returns those that a value may have."""
        found = 0
        for atom in value:
            if isinstance(atom, Ref):
                found |= atom.signs & (ANY if atom.offset else self.get(atom.target).signs)
            elif isinstance(atom, int):
                found |= NEGATIVE if atom < 0 else POSITIVE if atom else ZERO
            else:
                found = ANY
        return found

    def load(self, name: Name, field: str) -> Value:
        """Returns what a cell holds. With an index, that includes what its neighbours hold."""
        cells = self.cells.get(name)
        if not cells:
            return _unwritten(name, field, AS_GIVEN)
        if field in cells and SOMEWHERE not in field:
            return cells[field]
        found = cells.get(field) or self._inherited(name, field, cells)
        shape, varies = _INDEX.sub("", field), _VARYING.search(field)
        for other, value in cells.items():
            if (varies or _VARYING.search(other)) and _INDEX.sub("", other) == shape:
                found = (found - {UNSET}) | value
        return found

    def _inherited(self, name: Name, field: str, cells: dict[str, Value]) -> Value:
        prefix = field.removesuffix("*")
        while True:
            if prefix + "*" in cells:
                atoms = cells[prefix + "*"]
                marks = [x for x in atoms if isinstance(x, str) and x != UNSET]
                return (atoms - {*marks}).union(*(_unwritten(name, field, x) for x in marks))
            if prefix in cells and field[len(prefix) :][:1] == "." and name[-1] != DEEPER:
                return self.member_of(cells[prefix], field[len(prefix) :])
            if not prefix or (shorter := _LAST_STEP.sub("", prefix)) == prefix:
                return _unwritten(name, field, AS_GIVEN)
            prefix = shorter

    def member_of(self, whole: Value, field: str) -> Value:
        """Returns a member of a struct that is a value."""
        found: set[Atom] = set()
        for atom in whole:
            if not (isinstance(atom, Ref) and atom.target):
                found.add(Ref() if isinstance(atom, Ref) else atom)
            elif len(atom.target) > 1 and atom.target[-1] != DEEPER:
                *parent, step = atom.target
                own, mark, more = step.partition(AS_GIVEN)
                is_far = own.count(".") >= _MAX_NAME
                inner = _unwritten(tuple(parent), own + field, mark + more or AS_GIVEN)
                found |= pointer(behind(atom.target)) if is_far else inner
            elif self.get(atom.target).is_copy and not is_many(atom.target):
                found |= self.load(atom.target, field)
            else:
                # What stands for many objects may point to itself, as in a linked list.
                own_cells = self.cells.get(atom.target, {})
                found |= own_cells.get(field) or _unwritten(atom.target, field, AS_GIVEN)
        return frozenset(found)

    def store(self, name: Name, field: str, value: Value, is_sure: bool = True) -> None:
        """Writes a cell. Unless it `is_sure` to be this one, the cell may keep what it had."""
        if not is_sure or SOMEWHERE in field or is_many(name):
            value = self.widened(value | (self.load(name, field) - {UNSET}))
            self.cells[name] = self.cells.get(name, {}) | {field: value}
        else:
            old = self.cells.get(name, {}).items()
            inside = field + "."
            self.has_changed |= any(targets(v) for x, v in old if x.startswith(field))
            self.cells[name] = {x: v for x, v in old if not x.startswith(inside)} | {field: value}

    def fill(self, name: Name, prefix: str, atom: Atom, keeps: bool = False) -> None:
        """Writes all cells that start alike. With `keeps`, those that hold what we owe stay."""
        kept = {
            field: value
            for field, value in self.cells.get(name, {}).items()
            if not (field.startswith(prefix) and field[len(prefix) :][:1] in ("", ".", "[", "*"))
            or (keeps and any(self.get(ref.target).is_owed for ref in targets(value)))
        }
        self.cells[name], self.has_changed = kept | {prefix + "*": frozenset([atom])}, True

    def reachable(self, start: Iterable[Name], through_released: bool = False) -> set[Name]:
        """Returns some objects, and all to which written cells lead from them."""
        seen, waiting, objects, cells = set[Name](), list(start), self.objects, self.cells
        while waiting:
            if (name := waiting.pop()) in seen:
                continue
            seen.add(name)
            found = objects.get(name, UNTOUCHED)
            waiting += found.within
            if name in cells and (through_released or found.released != YES):
                waiting += [x.target for value in cells[name].values() for x in targets(value)]
        return seen

    def rename(
        self, new_name: Callable[[Name], Name], new_field: Callable[[str], str] = str
    ) -> None:
        """Gives objects and cells other names. Those that then share one are joined."""

        def renamed(value: Value) -> Value:
            refs = [ref for ref in targets(value) if new_name(ref.target) != ref.target]
            moved = (Ref(new_name(x.target), x.offset, self.signs([x])) for x in refs)
            return value.difference(refs).union(moved) if refs else value

        cells: dict[Name, dict[str, Value]] = {}
        for name, fields in self.cells.items():
            own = cells.setdefault(new_name(name), {})
            for field, value in fields.items():
                own[new_field(field)] = own.get(new_field(field), frozenset()) | renamed(value)
        objects: dict[Name, Object] = {}
        for name, found in self.objects.items():
            found = (
                found._replace(within=frozenset(map(new_name, found.within)))
                if found.within
                else found
            )
            earlier = objects.get(new_name(name))
            objects[new_name(name)] = earlier.joined(found) if earlier else found
        self.cells, self.objects = cells, objects

    def widened(self, value: Value) -> Value:
        """Keeps a value small, so that a loop comes to an end."""
        if len(value) < 2:
            return value
        signs: dict[tuple[Name, str], int] = {}
        numbers = [atom for atom in value if isinstance(atom, int)]
        is_crowded = len(targets(value)) > _MAX_POINTERS
        deep = {x.target for x in targets(value) if x.target[-1] == DEEPER}
        for atom in (atom for atom in value if isinstance(atom, Ref)):
            place, is_far = (
                atom[:2],
                len(atom.target) > 1 + (is_crowded and is_input(atom.target[:1] or LITERAL)),
            )
            # What has been merged once must stay so, or a loop would go back and forth.
            is_merged = is_crowded or (is_far and behind(atom.target) in deep)
            if is_merged and is_far and not self.get(atom.target).released:
                place = behind(atom.target), ""
            signs[place] = signs.get(place, 0) | atom.signs
        if len(signs) > _MAX_ATOMS:
            raise TooComplex
        if len(numbers) > _MAX_NUMBERS:
            signs[(), ""] = signs.get(((), ""), 0) | self.signs(numbers)
        rest = (
            x for x in value if isinstance(x, str) or (x in numbers and not self._covers(signs, x))
        )
        return frozenset([*rest, *(Ref(*place, its) for place, its in signs.items())])

    def _covers(self, signs: dict[tuple[Name, str], int], atom: Atom) -> bool:
        """Zero stays by itself, since a pointer that is known to be null shows a fault."""
        return atom != 0 and bool(signs.get(((), ""), 0) & self.signs([atom]))

    def joined(self, other: "State") -> "State":
        """Returns a state that covers both."""
        new = State()
        for name in self.cells | other.cells:
            ours, theirs = self.cells.get(name), other.cells.get(name)
            if ours == theirs or not (self._has(name) and other._has(name)):
                new.cells[name] = ours or theirs or {}
                continue
            fields = (ours or {}).keys() | (theirs or {}).keys()
            new.cells[name] = {x: self._either(other, name, x) for x in sorted(fields)}
        for name in self.objects | other.objects:
            only = self.objects.get(name) or other.objects[name]
            both = only is not other.objects.get(name) or name not in self.objects
            both = both and self._has(name) and other._has(name)
            new.objects[name] = self.get(name).joined(other.get(name)) if both else only
        new.facts = {
            key: holds for key, holds in self.facts.items() if other.facts.get(key) == holds
        }
        new.failed, new.calls = self.failed & other.failed, self.calls | other.calls
        return new

    def _has(self, name: Name) -> bool:
        return name[0][0] in (VARIABLE, INPUT) or name[:1] in self.objects

    def _either(self, other: "State", name: Name, field: str) -> Value:
        ours, theirs = (state._raw(name, field) for state in (self, other))
        if ours == theirs:
            return ours
        if field.endswith("*"):
            marks = {x for x in ours | theirs if isinstance(x, str) and x not in (UNSET, AS_GIVEN)}
            return self.widened((ours | theirs) - marks | set(sorted(marks)[:1]))
        return self.widened(frozenset([*self._with_signs(ours), *other._with_signs(theirs)]))

    def _raw(self, name: Name, field: str) -> Value:
        cells = self.cells.get(name, {})
        if not field.endswith("*"):
            return cells.get(field) or self.load(name, field)
        above = (x for x in cells if x.endswith("*") and field.startswith(x[:-1]))
        is_local = name[0][0] == VARIABLE and len(name) == 1
        return cells.get(
            max(above, key=len, default="?"), frozenset([UNSET if is_local else AS_GIVEN])
        )

    def _with_signs(self, value: Value) -> Iterator[Atom]:
        """What one path knows of an object must stay with that path's pointer to it."""
        for atom in value:
            found = (
                self.objects.get(atom.target) if isinstance(atom, Ref) and not atom.offset else None
            )
            yield (
                Ref(atom[0], "", atom[2] & found.signs) if found and isinstance(atom, Ref) else atom
            )


@functools.lru_cache(maxsize=2**14)
def _unwritten(name: Name, field: str, mark: str) -> Value:
    if mark == AS_GIVEN and name[0][0] == VARIABLE and len(name) == 1:
        return frozenset([UNSET])
    if name[-1] == DEEPER:
        return pointer(name)
    step = field.removesuffix("*") + ("" if mark == AS_GIVEN else mark)
    is_deep = len(name) >= _MAX_NAME or is_many(name) or (step and step in name[1:])
    return pointer(behind(name) if is_deep else (*name, step))


def behind(name: Name) -> Name:
    """Returns the one name for all the memory that lies far behind an object."""
    return (*name[: 2 if name[0][0] == INPUT else 1], DEEPER)
