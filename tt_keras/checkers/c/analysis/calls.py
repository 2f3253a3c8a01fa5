"""Carries out a call by the C library's table or by its summary, or else assumes the worst."""

import re
from collections.abc import Callable, Container, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import libc, sizes, summaries
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.evaluation import Evaluator, Results, name_of
from tt_keras.checkers.c.analysis.libc import Result
from tt_keras.checkers.c.analysis.machine import Ending, Harm, overwrite
from tt_keras.checkers.c.analysis.macros import OPAQUE
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.analysis.state import Ref, State, Value
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import Tree

_ASSERTS = re.compile(r"assert|g_assert|ASSERT|static_assert|_Static_assert")
_ZERO, _FAILED = frozenset([0]), frozenset([-1])
_VALID = st.ZERO | st.POSITIVE
_STRTOK, _STANDARD = ".<strtok>", ".<standard_stream_closed>"


class Interpreter(Evaluator):
    """Also takes `summary_of`, which gives that of a function that the file calls, or None.

    Attributes:
        acquirers: Functions whose result is taken for ours, as a warning says.
    """

    def __init__(
        self,
        code: Code,
        scope: Scope,
        repeated: Container[Tree],
        counters: Container[str],
        indices: Container[str],
        summary_of: Callable[[str], summaries.Summary | None],
        acquirers: Container[str] = (),
    ) -> None:
        super().__init__(scope, repeated, counters, indices)
        self._code, self._summary_of, self._acquirers = code, summary_of, acquirers

    def call(self, state: State, call: Tree) -> Results:
        head, arguments = call.children[0], call.children[1:]
        if call.label == OPAQUE:
            return self._opaque(state, call)
        is_direct = head.is_leaf and head.label not in self.names.visible
        name = head.label if is_direct else ""
        if _ASSERTS.fullmatch(name) and arguments:
            self.endings.add(Ending.UNSURE)
            return [(after, st.NUMBER) for after in self.test(state, arguments[0])[0]]
        if name in ("va_start", "va_end", "va_arg") and arguments:
            return self._variadic(state, call)
        found = []
        for after, values in self.values(state, [*arguments, *([] if is_direct else [head])]):
            if self.scope.is_standard(name) and len(arguments) >= min(
                2, len(libc.TABLE[name].roles.rstrip("*")) - libc.TABLE[name].roles.endswith("*")
            ):
                found += self._standard(after, call, values)
                continue
            for argument, value in zip(arguments, values, strict=False):
                if ex.bare(argument) != ex.released(call):
                    self.hand_over(after, value, name or "that call")
            if summary := self._summary(name, values):
                found += summaries.applied(self, summary, after, call, values)
            else:
                found += self._unknown(after, call, values[: len(arguments)])
        return found

    def _summary(self, name: str, values: Sequence[Value]) -> summaries.Summary | None:
        """A summary takes it that its arguments point to different objects."""
        summary = self._summary_of(name) if name and name not in self._acquirers else None
        given = [
            x.target
            for value in values
            for x in {*st.targets(value)}
            if x.target != st.LITERAL and not x.offset
        ]
        return (
            None if summary and len({*given}) < len(given) and summary.stores_pointers else summary
        )

    def _opaque(self, state: State, call: Tree) -> Results:
        """Code that we cannot read may do anything with the variables that it names."""
        words = dict.fromkeys(word for part in call.children[1:] for word in part.leaves())
        own = [name_of(self.names.visible[x]) for x in words if x in self.names.visible]
        doubt = f"what {call.children[0].label} does".replace("what it ", "what that statement ")
        for argument in (x for x in call.children[1:] if ex.is_a(x, ex.MEMBER) and ex.is_place(x)):
            self.cells(state.copy(), argument)
        for name in own:
            self.use(state, state.load(name, "") - {st.UNSET}, None, doubt)
        held = [x.target for name in own for x in st.targets(state.load(name, ""))]
        self.escape(state, [*own, *held, st.GLOBALS], doubt, self.mark(call))
        state.facts, state.calls = {}, state.calls | {call.children[0].label}
        return [(state, st.pointer(self.make(state, call)))]

    def _unknown(self, state: State, call: Tree, values: Sequence[Value]) -> Results:
        """A name such as `xfree` is a hint, which leaves a doubt on all that it is taken for."""
        name, arguments = ex.callee(call), call.children[1:]
        if call.children[0].is_leaf and (
            ex.sounds_fatal(name) or self.scope.is_declared_fatal(name)
        ):
            self.endings.add(
                Ending.FAILURE if self.scope.is_declared_fatal(name) else Ending.UNSURE
            )
            return []
        released = ex.released(call) or ex.NOTHING
        for argument, value in zip(arguments, values, strict=True):
            is_by_address = ex.addressed(argument) == released
            if ex.bare(argument) == released or (
                is_by_address and self.scope.is_pointer(self.type_of(released))
            ):
                held = self._fetched(state, value) if is_by_address else value
                self.escape(state, (x.target for x in st.targets(held)), f"what {name} releases")
                self.release(state, held, "?", released)
            else:
                self.use(state, value, ex.bare(argument))
        given = [
            ref.target
            for argument, value in zip(arguments, values, strict=True)
            for ref in st.targets(value)
            if not self.scope.is_number(self.type_of(argument)) or state.get(ref.target).release
        ]
        tested = (
            test[0]
            for x in arguments
            if x.children and (test := ex.null_test(x)) and test[0].is_leaf
        )
        for variable in filter(None, (self.names.visible.get(x.label) for x in tested)):
            given += [ref.target for ref in st.targets(state.load(name_of(variable), ""))]
        if name.isupper():
            # It may be a macro of the system's, which can assign to its arguments.
            own = (self.names.visible.get(ex.bare(argument).label) for argument in arguments)
            given += [name_of(variable) for variable in own if variable]
        self.escape(state, [*given, st.GLOBALS], f"whether {name} keeps it", self.mark(call))
        state.facts = {x: holds for x, holds in state.facts.items() if ex.MEMBER not in str(x)}
        state.calls |= {name}
        if ex.sounds_like_allocator(name) or name in self._acquirers:
            doubt = f"whether the result of {name} is this function's to release"
            new = self.make(state, call, release="?", is_owned=True, doubt=doubt)
        else:
            new = self.make(
                state, call, within=frozenset(x for x in given if state.get(x).is_owned)
            )
        return [(state, st.pointer(new))]

    def _variadic(self, state: State, call: Tree) -> Results:
        name, place = ex.callee(call), ex.bare(call.children[1])
        rest = state.load(summaries.REST, "")
        found = []
        for after, cells in self.cells(state, place):
            if name == "va_start":
                traits = {"signs": st.POSITIVE, "release": "va_end", "is_owned": True}
                new = self.make(after, call, **traits)
                after.store(new, "", rest)
                self.write(after, cells, place, st.pointer(new))
            elif name == "va_end":
                for cell in cells:
                    self.release(after, after.load(*cell), "va_end", place)
            else:
                self.escape(after, (x.target for x in st.targets(rest)), "who keeps it", "#rest")
            found.append((after, st.pointer(self.make(after, call, "result"))))
        return found

    def _standard(self, state: State, call: Tree, values: list[Value]) -> Results:
        name, arguments = ex.callee(call), [ex.bare(x) for x in call.children[1:]]
        entry = libc.TABLE[name]
        if name in libc.LOGS or "h" in entry.roles or "d" in entry.roles:
            state.calls |= {libc.INPUT_OR_OUTPUT}
        state.calls |= {name} & libc.LASTING
        counts = any("%n" in x.label for x in arguments if x.is_leaf)
        for number, (argument, value) in enumerate(zip(arguments, values, strict=True)):
            role = "w" if counts and ex.addressed(argument) else entry.role(number)
            if (role in "-R" and self.scope.is_number(self.type_of(argument))) or (
                role in "dh" and name in libc.LASTING
            ):
                self.give_a_purpose(state, value)
            # With a count of 0, a null pointer works.
            if role in "rwuhcdf" and not ex.is_null(argument):
                is_descriptor = role == "d" or (role == "f" and name == "close")
                # `close(-1)` does not end the path, and `release` says if it is a second one.
                if role != "f":
                    value = self.follow(
                        state, value, argument, st.NEGATIVE if is_descriptor else st.ZERO
                    )
                elif is_descriptor:
                    self._check_descriptor(state, value, argument)
                else:
                    faults = dict(self.faults)
                    value = self.follow(state, value, argument)
                    new = [
                        x for x in self.faults if x not in faults and x.harm == Harm.USE_AFTER_FREE
                    ]
                    self.faults = {x: None for x in self.faults if x not in new}
                if not value:
                    return []
                values[number] = value
                self.refine(state, argument, value)
            elif role in "RWCk":
                self.use(state, value, argument)
            self._carry_out(state, call, role, argument, values[number], values[0])
        if entry.result == Result.SPECIAL:
            return self._special(state, call, [*values, st.NUMBER, st.NUMBER, st.NUMBER])
        return self._returned(state, call, entry, values[0] if values else st.NUMBER)

    def _check_descriptor(self, state: State, value: Value, place: Tree) -> None:
        for atom in st.ordered(value):
            origin = atom.target if isinstance(atom, Ref) else ()
            is_known = isinstance(atom, int) or (origin and state.get(origin).failure)
            if is_known and state.signs([atom]) & st.NEGATIVE:
                self.fault(Harm.CLOSES_NOTHING, origin, place)

    def _carry_out(
        self, state: State, call: Tree, role: str, argument: Tree, value: Value, first: Value
    ) -> None:
        name, refs = ex.callee(call), st.targets(value)
        if role in "fF":
            self.release(state, value, libc.TABLE[name].release, argument)
            if name == "close" and value <= {0, 1, 2}:
                state.store(st.CONSTANTS, _STANDARD, frozenset([1]))
            if ex.root(argument) in ("stdin", "stdout", "stderr"):
                state.store(st.CONSTANTS, _STANDARD, frozenset([1]))
        elif role in "wWu":
            self._read_whole(state, refs if role == "u" else (), argument)
            for ref in (x for x in refs if x.target != st.LITERAL):
                overwrite(state, ref.target, ref.offset.partition("[")[0], self.mark(call))
        elif role in "rR":
            self._read_whole(state, refs, argument)
        elif role == "k":
            for kept in st.ordered(state.reachable(x.target for x in refs)):
                state.update(kept, is_kept=True)
            # The call may fail, and keep nothing.
            self.endings.add(Ending.UNSURE)
        elif role in "cC":
            held = state.reachable(x.target for x in refs) - {x.target for x in refs}
            # What the caller has stored there is copied too, unless it is a member's text.
            is_text = re.fullmatch(r"(\w+ )?char (\*|\[\])", self.type_of(argument))
            given = (x.target for x in refs if st.is_input(x.target) and x.target[1:])
            held |= {st.behind(x) for x in given if not (is_text and x[2:])}
            self.escape(state, held, f"who releases what {name} copies")
        elif role == "e":
            self._put(state, value, _inside(first))

    def _read_whole(self, state: State, refs: Sequence[Ref], argument: Tree) -> None:
        name = refs[0].target if len(refs) == 1 else st.LITERAL
        if name[0][0] == st.VARIABLE and len(name) == 1 and not state.cells.get(name):
            self.fault(Harm.UNSET, name, argument)

    def _returned(self, state: State, call: Tree, entry: libc.Entry, first: Value) -> Results:
        match entry.result:
            case Result.NEVER:
                is_jump, is_exit = (
                    re.search(x, ex.callee(call)) for x in ("jmp|thread", "(?i)exit|err")
                )
                is_well = is_exit and first == _ZERO
                self.endings.add(
                    Ending.UNSURE if is_jump else Ending.SUCCESS if is_well else Ending.FAILURE
                )
                return []
            case Result.NEW:
                return [(state, self._acquired(state, call))]
            case Result.FIRST:
                return [(state, first)]
            case Result.FIRST_OR_NULL | Result.INSIDE | Result.INSIDE_OR_NULL:
                return [(state, self._part_of(state, call, first, entry.result != Result.INSIDE))]
            case Result.STATIC | Result.STATIC_OR_NULL:
                literal, may_fail = st.pointer(st.LITERAL), entry.result != Result.STATIC
                return [(state, self._part_of(state, call, literal, may_fail))]
        counts = {
            Result.COUNT: st.number(_VALID),
            Result.STATUS: _ZERO | _FAILED,
            Result.COUNT_OR_ERROR: st.number(_VALID) | _FAILED,
        }
        return [(state, counts.get(entry.result, st.NUMBER))]

    def _part_of(self, state: State, call: Tree, whole: Value, may_fail: bool = True) -> Value:
        within = {
            x for ref in st.targets(whole) for x in (ref.target, *state.get(ref.target).within)
        }
        signs, failure = (_VALID, libc.LOOKUP) if may_fail else (st.POSITIVE, "")
        signs = _VALID if ex.callee(call) in ("fileno", "dirfd") else signs
        return st.pointer(
            self.make(state, call, signs=signs, failure=failure, within=frozenset(within))
        )

    def _acquired(self, state: State, call: Tree, may_fail: bool = True, detail: str = "") -> Value:
        name = ex.callee(call)
        release = libc.TABLE[name].release
        valid, invalid = (_VALID, st.NEGATIVE) if release == "close" else (st.POSITIVE, st.ZERO)
        # The lowest free number is given out, so this takes the place of a standard stream.
        is_standard = release in ("close", "fclose") and _STANDARD in state.cells.get(
            st.CONSTANTS, ()
        )
        new = self.make(
            state,
            call,
            detail,
            signs=valid | invalid if may_fail else valid,
            release=release,
            is_owned=True,
            failure=libc.failure_of(release),
            is_pinned=is_standard,
        )
        if name in ("malloc", "calloc"):
            state.fill(new, "", st.UNSET if name == "malloc" else 0)
        return st.pointer(new)

    def _failure(self, state: State, call: Tree) -> tuple[State, Value]:
        """Returns a copy of a state in which a call has failed, and its null pointer."""
        after, failure = state.copy(), libc.failure_of(libc.TABLE[ex.callee(call)].release)
        after.failed |= {(self.at, failure)}
        return after, st.pointer(self.make(after, call, "null", signs=st.ZERO, failure=failure))

    def _put(self, state: State, address: Value, value: Value, step: str = "") -> None:
        cells = [(ref.target, ref.offset + step) for ref in st.targets(address)]
        if cells:
            self.write(state, cells, None, value)

    def _fetched(self, state: State, address: Value) -> Value:
        found = (state.load(ref.target, ref.offset) for ref in st.targets(address))
        return frozenset[st.Atom]().union(*found)

    def _special(self, state: State, call: Tree, values: list[Value]) -> Results:
        name, (first, second, third, fourth, *_) = ex.callee(call), values
        match name:
            case "realloc" | "reallocarray":
                return self._realloc(state, call, values)
            case "memset":
                for ref in (
                    x for x in st.targets(first) if second == _ZERO and "[" not in x.offset
                ):
                    state.fill(ref.target, ref.offset, 0, keeps=True)
                return [(state, first)]
            case "realpath" | "getcwd":
                buffer = second if name == "realpath" else first
                is_given = buffer != _ZERO
                return [
                    (
                        state,
                        self._part_of(state, call, buffer)
                        if is_given
                        else self._acquired(state, call),
                    )
                ]
            case "strtok" | "strtok_r" | "strsep":
                return self._tokens(state, call, values)
            case "getline" | "getdelim":
                old = self._fetched(state, first)
                self._put(state, second, st.NUMBER)
                self.release(state, old, "free", None)
                self._put(state, first, self._acquired(state, call, may_fail=False))
                return [(state, st.number(st.POSITIVE) | _FAILED)]
            case "asprintf" | "vasprintf" | "posix_memalign" | "getaddrinfo":
                failed, _ = self._failure(state, call)
                address = fourth if name == "getaddrinfo" else first
                self._put(state, address, self._acquired(state, call, may_fail=False))
                if name.endswith("printf"):
                    return [(state, st.number(_VALID)), (failed, _FAILED)]
                return [(state, _ZERO), (failed, st.number(st.NEGATIVE | st.POSITIVE))]
            case "pipe" | "pipe2" | "socketpair":
                failed, _ = self._failure(state, call)
                for step in ("", "[1]"):
                    end = self._acquired(state, call, False, step)
                    self._put(state, fourth if name == "socketpair" else first, end, step)
                return [(state, _ZERO), (failed, _FAILED)]
            case "fdopen" | "fdopendir" | "fmemopen" | "open_memstream":
                return self._stream(state, call, first, second)
            case "freopen":
                failed, null = self._failure(state, call)
                for ref in st.targets(third):
                    failed.update(ref.target, is_owned=False)
                return [(state, third), (failed, null)]
            case "flock" | "lockf" | "fcntl":
                words = " ".join(word for part in call.children[2:3] for word in part.leaves())
                if name == "fcntl" and "SETLK" not in words:
                    return [(state, st.number(_VALID) | _FAILED)]
                failed = state.copy()
                for held in (
                    x
                    for ref in st.targets(first)
                    for x in (ref.target, *state.get(ref.target).within)
                ):
                    state.update(held, is_pinned=not re.search("_UN|ULOCK", words))
                return [(state, _ZERO), (failed, _FAILED)]
            case "pthread_mutex_trylock":
                failed = state.copy()
                self._put(state, first, frozenset([1]), ".<locked>")
                return [(state, _ZERO), (failed, st.number(st.POSITIVE))]
        self._put(state, first, _ZERO if "unlock" in name else frozenset([1]), ".<locked>")
        return [(state, st.NUMBER)]

    def _realloc(self, state: State, call: Tree, values: list[Value]) -> Results:
        old = values[0]
        failed, null = self._failure(state, call)
        if st.targets(old) and any(
            state.signs(size) & st.ZERO for size in values[1 : len(call.children) - 1]
        ):
            factors = sizes.unsure_factors(self._code, self.scope, self.at, call)
            self.emptying |= {self.at: factors} if factors else {}
            self.escape(failed, (x.target for x in st.targets(old) if factors), sizes.SIZE_OF_ZERO)
        for factor in filter(ex.is_place, sizes.factors_of(call)):
            for _, value in self.value(failed, factor):
                self.refine(failed, factor, self.narrowed(failed, value, st.POSITIVE, False))
        contents = [state.cells.get(ref.target, {}) for ref in st.targets(old)]
        self.release(state, old, "free", ex.bare(call.children[1]))
        new = self._acquired(state, call, may_fail=False)
        moved = {x: value for cells in contents for x, value in cells.items() if x != "*"}
        state.cells[st.targets(new)[0].target] = moved
        return [(state, new), (failed, null)]

    def _tokens(self, state: State, call: Tree, values: list[Value]) -> Results:
        """Each of these keeps its place in the string, for a later call to go on from."""
        name, first = ex.callee(call), values[0]
        saved = {"strtok": st.pointer(st.CONSTANTS, _STRTOK), "strtok_r": values[2]}.get(
            name, first
        )
        is_continued = name == "strsep" or first == _ZERO
        text = self._fetched(state, saved) - {st.UNSET} if is_continued else first
        self.use(state, text, None)
        self._put(state, saved, _inside(text) | (_ZERO if name == "strsep" else set()) or st.NUMBER)
        return [(state, self._part_of(state, call, text))]

    def _stream(self, state: State, call: Tree, first: Value, second: Value) -> Results:
        name, failure = ex.callee(call), self._failure(state, call)
        stream = self._acquired(state, call, may_fail=False)
        if name == "open_memstream":
            doubt = "when the stream's buffer may be released"
            buffer = self.make(state, call, "buffer", release="free", is_owned=True, doubt=doubt)
            self._put(state, first, st.pointer(buffer))
            self._put(state, second, st.NUMBER)
        elif name == "fmemopen":
            state.update(
                st.targets(stream)[0].target, within=frozenset(x.target for x in st.targets(first))
            )
        else:
            self._put(state, stream, first, ".<descriptor>")
            for ref in st.targets(first):
                state.update(ref.target, is_kept=state.get(ref.target).is_owned)
        return [(state, stream), failure]


def _inside(value: Value) -> Value:
    return frozenset(Ref(ref.target, st.SOMEWHERE, st.POSITIVE) for ref in st.targets(value))


def forget_strtok(state: State, scope: Scope) -> None:
    """Ends `strtok`'s hold on a string at a return, unless some function goes on from there."""
    if _STRTOK not in (cells := state.cells.get(st.CONSTANTS, {})):
        return
    for _, user in scope.users("strtok"):
        calls = [x for x in ex.calls(user.code.tree) if ex.callee(x) == "strtok"] if user else []
        if not user or (calls and ex.is_null(calls[0].children[1])):
            return
    state.cells[st.CONSTANTS] = {field: value for field, value in cells.items() if field != _STRTOK}
