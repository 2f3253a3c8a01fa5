"""Evaluates expressions. Each method takes a state, and returns the states that can follow it."""

import operator
import re
from collections.abc import Callable, Container, Iterator, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import libc
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.cfg import Names, Variable
from tt_keras.checkers.c.analysis.machine import Harm, Machine
from tt_keras.checkers.c.analysis.macros import EITHER, OPAQUE
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.analysis.state import Atom, Name, Ref, State, TooComplex, Value
from tt_keras.trees import Tree

Results = list[tuple[State, Value]]
Cell = tuple[Name, str]

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_SIZES = frozenset("sizeof sizeof_expression alignof_expression".split())
_UNSIGNED = re.compile(r"unsigned|size_t|uint|u_\w+|bool|_Bool")
# No address fits into these.
_NARROW = re.compile(r"((un)?signed|char|short|int|_Bool|bool|enum \S+|u?int(8|16|32)_t| )+")
_ESCAPES = {"0": 0, "n": 10, "t": 9, "r": 13}
_TRUE, _FALSE = frozenset[Atom]([1]), frozenset[Atom]([0])
_MAX_FORKS = 64


def name_of(variable: Variable) -> Name:
    """Returns a variable's own object."""
    return ((st.INPUT if variable.is_parameter else st.VARIABLE, 0, variable),)


class Evaluator(Machine):
    """Evaluates the expressions of one function.

    Args:
        scope: That of its file.
        repeated: The conditions whose outcome is worth keeping.
        counters: The variables whose value is not.
        indices: The variables that it uses as an index.

    Attributes:
        names: The variables at the current node.
    """

    def __init__(
        self,
        scope: Scope,
        repeated: Container[Tree],
        counters: Container[str],
        indices: Container[str],
    ) -> None:
        super().__init__()
        self.scope, self._repeated, self._indices = scope, repeated, indices
        self._counters = counters
        self.names = Names({}, frozenset())
        self.has_stored_what_it_owes = False
        self._types: dict[int, tuple[Tree, str]] = {}

    def call(self, state: State, call: Tree) -> Results:
        """Carries out a call."""
        raise NotImplementedError

    def type_of(self, node: Tree) -> str:
        """Spells an expression's type without typedefs, or gives the empty string."""
        if node.is_leaf:
            return self.scope.resolved(self._declared(node.label))
        if id(node) not in self._types:
            kind = self.scope.type_of(node, self._declared)
            self._types[id(node)] = node, self.scope.resolved(kind)
        return self._types[id(node)][1]

    def _declared(self, name: str) -> str:
        return variable.kind if (variable := self.names.visible.get(name)) else ""

    def value(self, state: State, given: Tree) -> Results:
        """Evaluates an expression."""
        node = ex.bare(given)
        parts = node.children
        if node.is_leaf and (constant := self._constant(node.label)):
            return [(state, constant)]
        if node.is_leaf or ex.outer(node):
            return [(x, self._read(x, cells, node)) for x, cells in self.cells(state, node)]
        match node.label:
            case "call":
                return self.call(state, node)
            case "assign":
                return self.assign(state, ex.bare(parts[0]), parts[1])
            case "assignment_expression" | "update_expression":
                return self._update(state, node)
            case ex.POINTER:
                places = self.cells(state, ex.bare(parts[1]), is_followed=False)
                return [(x, _addresses(cells)) for x, cells in places]
            case ex.BINARY if parts[1].label not in (*COMPARISONS, "&&", "||"):
                both = self.values(state, [parts[0], parts[2]])
                return [(x, self._computed(x, parts, values)) for x, values in both]
            case ex.UNARY if parts[0].label != "!":
                found = self.value(state, parts[1])
                return [
                    (
                        x,
                        _negated(x, v)
                        if parts[0].label == "-"
                        else self._computed(x, [parts[1], Tree("^"), ex.ZERO], [v, st.NUMBER]),
                    )
                    for x, v in found
                ]
            case ex.BINARY | ex.UNARY:
                yes, no = self.test(state, node)
                return [*((x, _TRUE) for x in yes), *((x, _FALSE) for x in no)]
            case ex.CHOICE:
                yes, no = self.test(state, parts[0])
                first = parts[2] if len(parts) == 5 else parts[0]
                ways = [*((x, first) for x in yes), *((x, parts[-1]) for x in no)]
                return [result for x, part in ways for result in self.value(x, part)]
            case "comma_expression":
                return [(x, values[-1]) for x, values in self.values(state, parts[::2])]
            case "list" | "compound_literal_expression":
                return self._aggregate(state, node if node.label == "list" else parts[-1])
            case "concatenated_string":
                return [(state, frozenset([Ref(st.LITERAL, signs=st.POSITIVE)]))]
            case label if label in _SIZES:
                return [(state, st.number(st.POSITIVE))]
            case "offsetof_expression" | "type_descriptor":
                return [(state, st.NUMBER)]
        return self.call(state, node if node.label == OPAQUE else Tree(OPAQUE, ["it", node]))

    def values(self, state: State, nodes: Sequence[Tree]) -> list[tuple[State, list[Value]]]:
        """Evaluates several expressions, from left to right."""
        found: list[tuple[State, list[Value]]] = [(state, [])]
        for node in nodes:
            found = [(y, [*done, v]) for x, done in found for y, v in self.value(x, node)]
            if len(found) > _MAX_FORKS:
                raise TooComplex
        return found

    def _constant(self, word: str) -> Value | None:
        if word in self.names.visible:
            return None
        if word.endswith('"'):
            return frozenset([Ref(st.LITERAL, signs=st.POSITIVE)])
        if word.endswith("'"):
            code = _ESCAPES.get(word[2:-1]) if word[1] == "\\" else ord(word[-2])
            return st.NUMBER if code is None else frozenset([code])
        if (value := ex.number(Tree(word))) is None and word.isidentifier() and not word.islower():
            value = self.scope.constant(word)
        if value is not None:
            return frozenset([value])
        if word in libc.ERRORS:
            return st.number(st.POSITIVE)
        is_name = word.isidentifier() or (word.startswith("<") and word != EITHER.label)
        return None if is_name and word != "errno" else st.NUMBER

    def cells(
        self, state: State, place: Tree, is_followed: bool = True
    ) -> list[tuple[State, list[Cell]]]:
        """Returns the cells that an expression may stand for."""
        if place.is_leaf:
            return [(state, [self._cell_of(place.label)])]
        if (above := ex.outer(place)) is None:
            return [(x, _pointed(v, "")) for x, v in self.value(state, place)]
        if ex.dereferenced(place) is None:
            step = "." + place.children[-1].label
            return [(x, [(n, f + step) for n, f in own]) for x, own in self.cells(state, above)]
        found = []
        indices = place.children[1:] if place.label == "index" else ()
        for after, (value, *_) in self.values(
            state, [place.children[place.label == ex.POINTER], *indices]
        ):
            if is_followed or place.label == ex.MEMBER:
                value = self.follow(after, value, above)
                self.refine(after, above, value)
            if value:
                found.append((after, _pointed(value, self._step(place))))
        return found

    def _cell_of(self, word: str) -> Cell:
        variable = self.names.visible.get(word)
        if variable and not variable.is_static:
            return name_of(variable), ""
        is_constant = word.isupper() or word.startswith("<")
        return st.CONSTANTS if is_constant else st.GLOBALS, "." + re.sub(r"\W", "_", word)

    def _step(self, place: Tree) -> str:
        if place.label != "index":
            return "." + place.children[-1].label if place.label == ex.MEMBER else ""
        index = ex.bare(place.children[-1])
        if (value := ex.number(index)) is not None:
            return f"[{value}]" if value > 0 else st.SOMEWHERE if value else ""
        return (
            f"[{index.label}]" if index.is_leaf and index.label in self._indices else st.SOMEWHERE
        )

    def _read(self, state: State, cells: Sequence[Cell], place: Tree) -> Value:
        kind = self.type_of(place)
        if kind.endswith("]"):
            return _addresses(cells)
        found = frozenset[Atom]().union(*(self.read(state, *cell, place) for cell in cells))
        is_unset = st.UNSET in found
        if is_unset and (own := [x for x, _ in cells if st.is_variable(x)]):
            is_partial = self.scope.is_struct(kind) and state.cells.get(own[0])
            self.fault(Harm.UNSET, own[0], place, "which members are read" if is_partial else "")
            found = found - {st.UNSET} | st.NUMBER
        if place.label == ex.MEMBER and (is_unset or "union" in self.type_of(place.children[0])):
            # In a union or after a cast, one member stands for another.
            held = (
                x.target
                for name, _ in cells
                for v in state.cells.get(name, {}).values()
                for x in st.targets(v - found)
            )
            self.escape(state, list(held), f"which member {ex.text(place)} stands for")
        if not kind and place.label == ex.MEMBER:
            # A member that we cannot see may be an array, and so a part of its struct.
            for name, field in cells:
                if field not in state.cells.get(name, ()) and not st.targets(found):
                    found = (found - {st.UNSET} or st.NUMBER) | _addresses([(name, field)])
                for ref in (x for x in st.targets(found) if x.target[:-1] == name):
                    state.update(ref.target, within=frozenset([name]))
        if _UNSIGNED.match(kind) and self.scope.is_number(kind):
            found = frozenset(_unsigned(atom) for atom in found)
        return found or st.NUMBER

    def read(self, state: State, name: Name, field: str, site: Tree) -> Value:
        """Returns what a cell holds. A struct whose members have been written is copied."""
        cells = state.cells.get(name, {})
        inner = {x[len(field) :]: v for x, v in cells.items() if x.startswith(field + ".")}
        if not inner:
            return state.load(name, field)
        whole, copy = state.load(name, field), self.make(state, site, name, is_copy=True)
        state.cells[copy] = inner | {"*" if whole <= {st.UNSET, 0} else "": whole}
        return st.pointer(copy) | (whole & {st.UNSET} if st.is_variable(name) else set())

    def assign(self, state: State, place: Tree, source: Tree) -> Results:
        """Evaluates `place = source`."""
        found = []
        for middle, value in self.value(state, source):
            for after, cells in self.cells(middle, place):
                for call in ex.branches(ex.bare(source)):
                    if ex.callee(call) in ("realloc", "reallocarray"):
                        self._check_realloc(after, cells, place, ex.bare(call), value)
                self.write(after, cells, place, value)
                found.append((after, value))
        return found

    def _check_realloc(
        self, state: State, cells: Sequence[Cell], place: Tree, call: Tree, result: Value
    ) -> None:
        if state.signs(result) == st.ZERO and ex.bare(call.children[1]) == place:
            others = (
                ref
                for name, own in state.cells.items()
                for field, value in own.items()
                for ref in (st.targets(value) if (name, field) not in cells else ())
            )
            for ref in st.ordered(
                {x for cell in cells for x in st.targets(state.load(*cell))} - {*others}
            ):
                self.fault(Harm.LOST_ON_REALLOC, ref.target, place)

    def write(self, state: State, cells: Sequence[Cell], place: Tree | None, value: Value) -> None:
        """Stores a value in the cell that a place stands for."""
        refs = st.targets(value)
        self.has_stored_what_it_owes |= any(
            state.get(x.target).is_owed or state.get(x.target).is_copy for x in refs
        )
        if place and not refs and place.label in self._counters and place.is_leaf:
            value = st.NUMBER
        if place and refs and self.scope.is_number(self.type_of(place)):
            lost = [x for x in refs if x.offset and not _is_a_block(state, x)]
            value = frozenset(Ref() if x in lost else x for x in value)
            for ref in refs if _NARROW.fullmatch(self.type_of(place)) else ():
                _detach(state, ref.target)
        if not cells or any(name == st.GLOBALS for name, _ in cells):
            for name in state.reachable(ref.target for ref in refs):
                if state.get(name).is_owned:
                    state.update(name, is_kept=True)
        # Whoever may hold an object can reach what is stored in it later.
        for holder in (state.get(name) for name, _ in cells if refs and not st.is_variable(name)):
            if holder.doubt and holder.is_owned:
                self.escape(
                    state, (x.target for x in refs if state.get(x.target).is_owned), holder.doubt
                )
        is_copy = len(value) == len(refs) == len(cells) == 1 and state.get(refs[0].target).is_copy
        for name, field in cells:
            if is_copy and st.SOMEWHERE not in field:
                state.fill(name, field, st.AS_GIVEN if name[0][0] != st.VARIABLE else st.UNSET)
                own = state.cells.get(refs[0].target, {}).items()
                rest = {x: v for x, v in state.cells[name].items() if x != field + "*"}
                state.cells[name] = rest | {field + x: v for x, v in own}
            else:
                state.store(name, field, value, len(cells) == 1)
        if place and state.facts:
            word = place.leaves()[-1] if place.label == ex.MEMBER else ex.root(place)
            state.facts = {x: holds for x, holds in state.facts.items() if word not in x.leaves()}
        if place and place.is_leaf and place.label in self._indices:
            forget_index(state, f"[{place.label}]")

    def _update(self, state: State, node: Tree) -> Results:
        is_prefix = node.children[0].label in ("++", "--")
        place, sign = ex.bare(node.children[is_prefix]), node.children[not is_prefix].label
        parts = [
            place,
            Tree(sign[0] if len(sign) == 2 else sign[:-1]),
            [*node.children, Tree("1")][2],
        ]
        found = []
        for middle, (step,) in self.values(state, parts[2:]):
            for after, cells in self.cells(middle, place):
                old = self._read(after, cells, place)
                new = self._computed(after, parts, [old, step])
                self.write(after, cells, place, new)
                found.append((after, new if is_prefix or len(node.children) > 2 else old))
        return found

    def _computed(self, state: State, parts: Sequence[Tree], values: Sequence[Value]) -> Value:
        sign, (left, right) = parts[1].label, values
        operands = [(parts[0], left), *([(parts[2], right)] if sign == "+" else [])]
        if sign in "+-" and 0 in left and self.scope.is_pointer(self.type_of(ex.bare(parts[0]))):
            self.fault(Harm.NULL, (), ex.bare(parts[0]))
        for value in values:
            self.give_a_purpose(
                state,
                frozenset(x for x in st.targets(value) if state.get(x.target).release == "close"),
            )
        is_difference = sign == "-" and self.scope.is_pointer(self.type_of(parts[2]))
        moved = [
            Ref(ref.target, st.SOMEWHERE)
            for node, value in operands
            if sign in "+-&|" and not is_difference and not self.scope.is_number(self.type_of(node))
            for ref in st.targets(value)
            if ref.target[:1] != st.CONSTANTS
        ]
        # A number that is made of an address may become that address again.
        made_of = (x for value in values for x in st.targets(value) if _is_a_block(state, x))
        if not is_difference and not (
            sign == "-" and any(_is_a_block(state, x) for x in st.targets(right))
        ):
            moved += [Ref(ref.target, st.SOMEWHERE) for ref in made_of]
        return frozenset(moved) or st.number(_signs_of(sign, state.signs(left), state.signs(right)))

    def _aggregate(self, state: State, node: Tree) -> Results:
        """A value without a designator goes into a cell that we do not know."""
        pairs = [x.children if ex.is_a(x, "initializer_pair") else (x,) for x in node.children]
        found = []
        for after, values in self.values(state, [pair[-1] for pair in pairs]):
            copy, cells = self.make(after, node, is_copy=True), {"*": _FALSE}
            for pair, value in zip(pairs, values, strict=True):
                if all(x.label == "field_designator" for x in pair[:-2]) and pair[2:]:
                    cells["".join(word for x in pair[:-2] for word in x.leaves())] = value
                elif value != _FALSE:
                    cells["*"] = frozenset([self.mark(node)])
                    cells[".<listed>"] = value | cells.get(".<listed>", value)
                    self.escape(after, (x.target for x in st.targets(value)), "who releases it")
            after.cells[copy] = cells
            found.append((after, st.pointer(copy)))
        return found

    def refine(self, state: State, node: Tree, value: Value) -> None:
        """Keeps what a test has shown about a place, if that is one cell."""
        node = ex.bare(node.children[0]) if ex.is_a(node := ex.bare(node), "assign") else node
        if (
            value
            and not self.type_of(node).endswith("]")
            and (cell := self._only_cell(state, node))
        ):
            name, field = cell
            cells = state.cells.get(name, {})
            old = state.load(name, field)
            if old != value and st.SOMEWHERE not in field and (field in cells or len(old) > 1):
                state.cells[name] = cells | {field: value}

    def _only_cell(self, state: State, node: Tree) -> Cell | None:
        if node.is_leaf:
            return None if self._constant(node.label) else self._cell_of(node.label)
        if (above := ex.outer(node)) is None or not (cell := self._only_cell(state, above)):
            return None
        if ex.dereferenced(node) is None or self.type_of(above).endswith("]"):
            return cell[0], cell[1] + self._step(node)
        found = _pointed(value := state.load(*cell), self._step(node))
        return found[0] if len(value) == len(found) == 1 and not st.is_many(found[0][0]) else None

    def test(self, state: State, given: Tree) -> tuple[list[State], list[State]]:
        """Returns the states in which a condition holds, and those in which it does not."""
        node = ex.bare(given)
        if ex.is_a(node, ex.UNARY) and node.children[0].label == "!":
            no, yes = self.test(state, node.children[1])
            return yes, no
        if ex.operands(node, "&&", "||"):
            is_and, going, stopped = node.children[1].label == "&&", [state], list[State]()
            for term in ex.terms(node, node.children[1].label):
                outcomes = [self.test(x, term) for x in going]
                going = [x for outcome in outcomes for x in outcome[not is_and]]
                stopped += [x for outcome in outcomes for x in outcome[is_and]]
                if len(going) > _MAX_FORKS:
                    raise TooComplex
            return (going, stopped) if is_and else (stopped, going)
        sides = ex.operands(node, *COMPARISONS)
        sign, sides = (node.children[1].label, sides) if sides else ("!=", (node, ex.ZERO))
        found: tuple[list[State], list[State]] = [], []
        for after, values in self.values(state, sides):
            known = after.facts.get(node)
            for holds, own in ((True, after.copy()), (False, after)):
                asked = sign if holds else _NEGATED[sign]
                if known in (None, holds) and self._compared(own, asked, sides, values):
                    if node in self._repeated:
                        own.facts[node] = holds
                    if (null := ex.null_test(node)) and null[1] != holds:
                        self._note_set(own, null[0])
                    found[not holds].append(own)
        return found

    def _note_set(self, state: State, place: Tree) -> None:
        """Keeps the outcome of a test of a member, where no single cell can."""
        if not ex.is_a(place, ex.MEMBER):
            return
        if not (cell := self._only_cell(state, place)) or st.SOMEWHERE in cell[1]:
            state.facts[place] = True

    def _compared(
        self, state: State, sign: str, sides: Sequence[Tree], values: Sequence[Value]
    ) -> bool:
        """Says whether a comparison can hold, and if so, keeps what it shows."""
        if not _is_constant(values[1]) and (_is_constant(values[0]) or len(values[1]) > 1):
            sign, sides, values = _MIRRORED[sign], sides[::-1], values[::-1]
        (left, right), holds = values, COMPARISONS[sign]
        if _is_constant(right):
            bound = next(atom for atom in right if isinstance(atom, int))
            kept = frozenset(x for x in left if not isinstance(x, int) or holds(x, bound))
            is_descriptor = any(state.get(x.target).release == "close" for x in st.targets(left))
            is_real = re.search("float|double", self.type_of(ex.bare(sides[0]))) and bound
            kept = self.narrowed(
                state, kept, st.ANY if is_real else _fitting(holds, bound, is_descriptor)
            )
            if sign == "==" and not st.targets(kept):
                kept = kept and right
        elif sign in ("==", "!=") and len(right) == 1 and (others := st.targets(right)):
            kept = frozenset(x for x in left if _are_same(state, x, others[0]) != (sign == "!="))
        else:
            return True
        self.refine(state, sides[0], kept - {st.UNSET})
        return bool(kept)


def forget_index(state: State, index: str) -> None:
    """Once a variable has changed, `a[i]` is no longer the element that it was."""
    steps = (step for name in (*state.cells, *state.objects) for step in name[1:])
    refs = (x for cells in state.cells.values() for v in cells.values() for x in st.targets(v))
    fields = (field for cells in state.cells.values() for field in cells)
    if any(index in x for x in (*steps, *fields, *(y for ref in refs for y in ref.target[1:]))):
        state.rename(
            lambda name: (name[0], *(x.replace(index, st.SOMEWHERE) for x in name[1:])),
            lambda field: field.replace(index, st.SOMEWHERE),
        )


def _pointed(value: Value, step: str) -> list[Cell]:
    def field(offset: str) -> str:
        is_moved = offset.endswith("]") and step.startswith("[")
        return re.sub(r"\[[^\[]*$", st.SOMEWHERE, offset) if is_moved else offset + step

    return [
        (ref.target, field(ref.offset)) for ref in st.targets(value) if ref.target != st.LITERAL
    ]


def _addresses(cells: Sequence[Cell]) -> Value:
    found = ((name, re.sub(r"\[[^\d][^\]]*\]", st.SOMEWHERE, field)) for name, field in cells)
    return frozenset(Ref(name, field, st.POSITIVE) for name, field in found) or st.NUMBER


def _is_a_block(state: State, ref: Ref) -> bool:
    return state.get(ref.target).is_owned and state.get(ref.target).release == "free"


def _detach(state: State, name: Name) -> None:
    """A call's result that is a mere number points into no block. It may still be a descriptor."""
    found = state.get(name)
    if found.within and name[0][0] == st.NEW and len(name) == 1:
        kept = (x for x in found.within if state.get(x).release not in ("free", "freeaddrinfo"))
        state.update(name, within=frozenset(kept))
        state.has_changed = True


def _is_constant(value: Value) -> bool:
    return len(value) == 1 and isinstance(next(iter(value)), int)


def _fitting(holds: Callable[[int, int], bool], bound: int, is_descriptor: bool) -> int:
    """Returns the signs of the numbers for which a comparison with a bound can hold."""

    def tried(sign: int) -> Iterator[int]:
        return (x for x in (sign, sign * 2**70, bound - 1, bound, bound + 1) if x * sign > 0)

    samples = {
        st.NEGATIVE: [-1] if is_descriptor else tried(-1),
        st.ZERO: [0],
        st.POSITIVE: tried(1),
    }
    return sum(sign for sign, numbers in samples.items() if any(holds(x, bound) for x in numbers))


def _are_same(state: State, atom: Atom, other: Ref) -> bool | None:
    """A block that we have acquired is no other object, unless both pointers may be null."""
    if not (isinstance(atom, Ref) and atom.target) or st.is_many(atom.target):
        return None
    if atom.target == other.target:
        return True if atom.offset == other.offset != st.SOMEWHERE else None
    pair = state.get(atom.target), state.get(other.target)
    is_fresh = any(x.is_owned and not x.doubt for x in pair) and not any(x.within for x in pair)
    return False if is_fresh and not state.signs([atom]) & state.signs([other]) & st.ZERO else None


def _negated(state: State, value: Value) -> Value:
    signs = state.signs(value)
    if all(isinstance(atom, int) for atom in value):
        return frozenset(-atom for atom in value if isinstance(atom, int))
    return st.number(signs & st.ZERO | (signs & st.NEGATIVE) << 2 | signs >> 2)


def _unsigned(atom: Atom) -> Atom:
    if not isinstance(atom, Ref) or not atom.signs & st.NEGATIVE:
        return atom
    return atom._replace(signs=atom.signs & st.ZERO | st.POSITIVE)


def _signs_of(sign: str, left: int, right: int) -> int:
    """We take it that a size or a count does not overflow."""
    if (left | right) & st.NEGATIVE:
        return st.ANY
    if sign in ("+", "|"):
        return (left | right) & st.POSITIVE | left & right & st.ZERO
    if sign in ("*", "<<"):
        return left & st.POSITIVE | (left | (right if sign == "*" else 0)) & st.ZERO
    return st.ANY if sign == "-" else st.ZERO | st.POSITIVE
