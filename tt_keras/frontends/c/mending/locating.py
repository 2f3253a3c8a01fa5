"""Finds a warning's flaw in a function, and declines a warning that the code contradicts."""

import re
from collections.abc import Callable, Iterator

from tt_keras.frontends.c import exits, fragments, statements
from tt_keras.frontends.c import expressions as ex
from tt_keras.frontends.c.document import Function
from tt_keras.frontends.c.flaw import Flaw
from tt_keras.frontends.c.flow.graph import Op
from tt_keras.frontends.c.flow.study import Study
from tt_keras.frontends.c.flow.tracking import Fault, Own
from tt_keras.frontends.diagnostic import Diagnostic, Kind, Role
from tt_keras.trees import NO_NODE, Tree

_CLEANS_ITSELF = re.compile(
    r"(?i)cleanup\s*\(|_cleanup_|g_auto|__do_|auto_?(free|close|ptr)|__free\b"
)


class Declined(ValueError):
    """A warning will not be repaired. The message says why."""


class Site:
    """A warning, at its statement.

    Args:
        function: The function that holds the warning's line.
        study: The same, as it stands in the file.
        warning: The warning.
        habits: Gives the ways in which the file's functions give up.

    Raises:
        Declined: The line holds no statement.
    """

    def __init__(
        self,
        function: Function,
        study: Study,
        warning: Diagnostic,
        habits: Callable[[], exits.Habits],
    ) -> None:
        self._function, self._study, self._code = function, study, study.code
        self._warning, self._habits = warning, habits
        self._extents = function.layout.extents()
        self._named = self._parsed(warning.subject)
        self._at = self._statement(warning.line, warning.column)
        if self._at == NO_NODE:
            raise Declined("it is stale: its line holds no statement")

    def flaws(self, thorough: bool = False) -> list[Flaw]:
        """Returns what to repair: one flaw, or for a leak one for each way out.

        Args:
            thorough: Include the sure leaks of the same variable that the warning does not name.

        Raises:
            Declined: The warning is stale, doubtful or false.
        """
        kind = self._warning.kind
        if kind in (Kind.LEAK, Kind.RESOURCE_LEAK, Kind.REALLOC):
            found = self._leaks(thorough)
        elif kind == Kind.NULL:
            found = [self._null()]
        elif kind == Kind.UNINITIALISED:
            found = [self._uninitialised()]
        elif kind in (Kind.USE_AFTER_FREE, Kind.DOUBLE_FREE, Kind.BAD_FREE):
            found = [self._after_release(kind)]
        else:
            return [Flaw(kind, self._at, source=self._related(Role.ACQUIRED))]
        name = ex.root(found[0].subject or ex.NOTHING)
        if name in re.findall(r"\w+", self._function.hidden):
            raise Declined(f"'{name}' is also used in code that we cannot parse")
        return found

    def _parsed(self, text: str) -> Tree | None:
        """cppcheck writes `a.b` for `a->b`."""
        spelled = re.sub(r"\s|[()]", "", text).lstrip("&").replace("->", ".")
        places = (node for node in self._code.nodes[self._code.body :] if ex.is_place(node))
        same = (
            p
            for p in places
            if "".join(ex.text(p).split()).replace("->", ".").replace("(", "").replace(")", "")
            == spelled
        )
        found = next(same, None) or (fragments.expression(text) if text else None)
        return (
            found
            if found and ex.is_place(found) and ex.mentions(self._code.tree, Tree(ex.root(found)))
            else None
        )

    def _statement(self, line: int, column: int = 0) -> int:
        """Of the statements with a token on a line, takes the one that fits the warning best."""
        code, lines = self._code, self._function.file.lines
        start, end, found = lines.start(line), lines.start(line + 1), {}
        for index, (first, last) in enumerate(self._extents, code.body):
            is_block = ex.is_a(code.nodes[index], "block")
            if start <= (offset := last - 1 if is_block else first) < end:
                found.setdefault(code.statement_at(index), offset - start)
            elif (
                code.nodes[index].label in ("stmt", "return", "declare", "do")
                and start < last <= end
            ):
                found.setdefault(code.statement_at(index), 0)
        is_leak = (
            self._warning.kind in (Kind.LEAK, Kind.RESOURCE_LEAK) and line == self._warning.line
        )

        def fit(index: int) -> tuple[int, ...]:
            label = code.nodes[index].label
            names_it = bool(self._named and code.mentions(index, self._named))
            is_right = label in statements.JUMPS if is_leak else names_it
            return (
                label not in ("block", "label"),
                is_right,
                found[index] < column,
                (index if found[index] < column else -index),
            )

        return max(found, key=fit, default=NO_NODE)

    def _related(self, *roles: Role) -> int:
        here = (
            p for p in self._warning.related if p.role in roles and p.path == self._warning.path
        )
        found = (self._statement(place.line, place.column) for place in here)
        return next((index for index in found if index != NO_NODE), NO_NODE)

    def _filled(self, index: int) -> list[Tree]:
        """Returns the places to which a statement gives the result of a call."""
        nodes = list(self._code.own_nodes(index)) if index != NO_NODE else []
        found = [pair[0] for pair in map(ex.assignment, nodes) if pair and any(ex.calls(pair[1]))]
        found += [
            p
            for call in nodes
            if ex.is_a(call, "call")
            for p in map(ex.addressed, call.children[1:])
            if p
        ]
        return [place for place in found if ex.is_place(place)]

    def _stale_unless_named_here(self) -> None:
        """A quoted line has been compared already."""
        subject = self._named
        if (
            self._warning.subject
            and not self._warning.quoted
            and not (subject and self._code.mentions(self._at, Tree(ex.root(subject))))
        ):
            raise Declined(f"it is stale: its line does not mention '{self._warning.subject}'")

    def _leaks(self, thorough: bool) -> list[Flaw]:
        study, at = self._study, self._at
        acquired = self._related(Role.ACQUIRED)
        options = [*filter(None, [self._named]), *self._filled(acquired)]
        if not options and self._warning.subject and not self._warning.quoted:
            raise Declined(f"it is stale: the function does not mention '{self._warning.subject}'")
        options = options or self._filled(at) or self._filled(self._related(Role.STEP))
        lost = [
            s
            for s, release in study.resources.items()
            if any(
                at in f[1:3] and f.sure for f in study.track(s, None, release).of_kind(Kind.LEAK)
            )
        ]
        options += lost if len(lost) == 1 and not options else []
        first = Declined("we cannot tell which variable leaks")
        for number, subject in enumerate(dict.fromkeys(options)):
            try:
                return self._leaks_of(subject, thorough)
            except Declined as declined:
                first = first if number else declined
        raise first

    def _leaks_of(self, subject: Tree, thorough: bool) -> list[Flaw]:
        study, code, at, name = self._study, self._code, self._at, ex.text(subject)
        declaration = code.declaration_of(ex.root(subject), at)
        if declaration > code.body and _CLEANS_ITSELF.search(self._text_of(declaration)):
            raise Declined(f"'{name}' is released by its cleanup attribute")
        regrown = study.track(subject, Kind.REALLOC).of_kind(Kind.REALLOC)
        if regrown and (
            self._warning.kind == Kind.REALLOC or self._is_its_failure(regrown, subject)
        ):
            nearest = min(regrown, key=lambda fault: abs(fault.at - at))
            return [Flaw(Kind.REALLOC, nearest.at, subject)]
        if self._warning.kind == Kind.REALLOC:
            raise Declined(f"it is stale: nothing here reallocates '{name}'")
        release = study.release_of(subject, at) or self._standard_release(subject)
        if release is None:
            raise Declined(f"we do not know which function releases '{name}'")
        track = study.track(subject, Kind.LEAK, release)
        faults = track.of_kind(Kind.LEAK)
        if (
            not subject.is_leaf
            and not faults
            and code.nodes[at].label == "return"
            and self._is_dropped(subject)
        ):
            faults = [Fault(Kind.LEAK, at, sure=False)]
        chosen = self._reported(faults, subject) + [
            fault for fault in faults if thorough and fault.sure
        ]
        if not chosen:
            is_kept = not subject.is_leaf or any(
                way.state.own == Own.ESCAPED for way in track.exits
            )
            fate = (
                "is stored where others can reach it"
                if is_kept
                else "is released, returned or null"
            )
            raise Declined(f"it looks false: on the paths there, '{name}' {fate}")
        # Where other paths have released it, the repair belongs before the jump.
        shared = {
            way.at
            for way in track.exits
            if way.state.own in (Own.RELEASED, Own.ESCAPED, Own.UNSET, Own.STATIC)
        }
        sites = [
            f.via if f.via != NO_NODE and (f.via == at or f.at in shared) else f.at for f in chosen
        ]
        return [
            Flaw(Kind.LEAK, site, subject, exits.last_holder(code, site, subject), release)
            for site in dict.fromkeys(sites)
        ]

    def _reported(self, faults: list[Fault], subject: Tree) -> list[Fault]:
        code, at = self._code, self._at
        is_source = code.assigns(at, subject) is not None and self._related(Role.ACQUIRED) in (
            at,
            NO_NODE,
        )
        here = [fault for fault in faults if at in (fault.at, fault.via)]
        sure = [fault for fault in faults if fault.sure]
        if is_source and not (here and self._named):
            later = [
                fault
                for fault in faults
                if fault.at >= at or fault.at == code.body or code.holds(fault.at, at)
            ]
            return [fault for fault in later if fault.sure] or (later if len(later) == 1 else [])
        if here:
            return here
        is_exit = code.nodes[at].label in (*statements.JUMPS, "block")
        if is_exit and not subject.is_leaf:
            # A member is lost when its owner goes, which is just before.
            return [
                fault
                for fault in faults
                if fault.at < (code.end(at) if code.nodes[at].label == "block" else at)
            ][-1:]
        if at == code.body or (is_exit and at == code.statements[-1]):
            exits_ = [f for f in faults if code.nodes[f.at].label in ("return", "block")]
            return [f for f in exits_ if f.sure] or exits_[-1:] or sure
        if code.nodes[at].label == "return":
            return []

        def position(fault: Fault) -> int:
            site = fault.via if fault.via > at else fault.at
            return code.end(site) if code.nodes[site].label == "block" else site

        return sorted((fault for fault in faults if position(fault) >= at), key=position)[:1]

    def _is_dropped(self, member: Tree) -> bool:
        """Says whether the function's other ways out release a member that it has filled."""
        is_released = any(ex.released(call) == member for call in ex.calls(self._code.tree))
        is_last = self._at == self._code.statements[-1]
        return (
            is_released
            and not is_last
            and exits.last_holder(self._code, self._at, member) != NO_NODE
        )

    def _is_its_failure(self, regrown: list[Fault], subject: Tree) -> bool:
        """gcc calls a lost pointer a leak, at the `realloc` or at the exit after it."""
        tests = [
            b.at
            for b in exits.bailouts(self._code)
            if b.subject == subject and "realloc" in b.origin
        ]
        faults = self._study.track(subject, Kind.LEAK).of_kind(Kind.LEAK)
        is_there = any(self._code.holds(i, self._at) for i in tests) or any(
            f.at == self._at for f in regrown
        )
        return is_there or not faults

    def _standard_release(self, subject: Tree) -> Tree | None:
        """An analyzer that followed a call to its `malloc` knows that `free` goes with it."""
        by_check = {
            "malloc-leak": "free",
            "unix.Malloc": "free",
            "file-leak": "fclose",
            "fd-leak": "close",
        }
        name = next((v for key, v in by_check.items() if key in self._warning.check), "")
        kind = self._study.type_of(subject, self._at)
        is_plain = name != "free" or re.search(
            r"\b(char|void|u?int\w*|double|float|size_t) \*$", kind
        )
        return statements.statement(Tree("call", [name, subject])) if name and is_plain else None

    def _text_of(self, index: int) -> str:
        lines = self._function.file.lines
        return lines.text(lines.number(self._extents[index - self._code.body].start))

    def _used_here(self) -> Iterator[Tree]:
        for node in self._code.own_nodes(self._at):
            given = (
                map(ex.bare, node.children) if ex.is_a(node, "call") else [ex.dereferenced(node)]
            )
            yield from (
                p
                for p in given
                if p and ex.is_place(p) and (not p.is_leaf or p.label in self._code.declarations)
            )

    def _subject(self, kind: Kind, others: list[Tree]) -> Tree:
        """Takes the named subject, or else the one that our own flow or the related places show."""
        self._stale_unless_named_here()
        if self._named and self._code.mentions(self._at, Tree(ex.root(self._named))):
            return self._named
        used = list(dict.fromkeys(self._used_here()))
        seen = [
            p
            for p in used
            if any(f.at == self._at and f.sure for f in self._study.track(p).of_kind(kind))
        ]
        followed = [p for p in used if p in map(ex.dereferenced, self._code.own_nodes(self._at))]
        for options in ([p for p in used if p in others], seen, followed, used):
            if len(options) == 1:
                return options[0]
        raise Declined("we cannot tell which variable it means")

    def _null(self) -> Flaw:
        code, at = self._code, self._at
        if not self._warning.subject and self._related(Role.ACQUIRED) == at and self._filled(at):
            subject, at = self._filled(at)[0], len(code.nodes)
        else:
            subject = self._subject(Kind.NULL, self._filled(self._related(Role.ACQUIRED)))
        faults = self._study.track(subject, Kind.NULL).of_kind(Kind.NULL)
        source = exits.last_assignment(
            code, min(at, self._at + 1) if at > self._at else at, subject
        )
        tests = [
            s.at
            for s in self._study.graph.steps
            if s.op == Op.TEST and s.at <= at and (ex.null_test(s.tree) or [0])[0] == subject
        ]
        since = [
            f for f in faults if source < f.at <= at and (f.sure or f.at > max(tests, default=0))
        ]
        # A use that cannot do without the pointer hides those after it.
        found = [f for f in faults if f.at == at] or [f for f in since if f.sure] or since
        if re.fullmatch(
            r"(\w+ )*(int|long|char|short|\w*size_t|u?int\d+_t)",
            self._study.type_of(subject, self._at),
        ):
            raise Declined(f"it looks false: '{ex.text(subject)}' is no pointer")
        if not found:
            raise Declined(
                f"it looks false: '{ex.text(subject)}' is tested or set on every path there"
            )
        origin = ex.callee(
            (code.assigns(source, subject) if source != NO_NODE else None) or ex.NOTHING
        )
        if self._study.symbols.never_null(origin) and not any(
            f.sure for f in self._study.track(subject).of_kind(Kind.NULL)
        ):
            raise Declined(f"it looks false: {origin} does not return NULL")
        return Flaw(Kind.NULL, found[0].at, subject, source, self._habits().failure(code, origin))

    def _uninitialised(self) -> Flaw:
        code, at = self._code, self._at
        self._stale_unless_named_here()
        names = (
            [Tree(ex.root(self._named))]
            if self._named
            else [n for n in code.own_nodes(at) if n.is_leaf and n.label in code.declarations]
        )
        found = {
            name: self._study.track(name, Kind.UNINITIALISED).of_kind(Kind.UNINITIALISED)
            for name in names
        }
        if not self._named:
            found = {
                name: faults for name, faults in found.items() if any(f.at == at for f in faults)
            }
        if len(found) != 1:
            raise Declined("we cannot tell which variable it means")
        [(subject, faults)] = found.items()
        declaration = code.declaration_of(subject.label, at)
        if declaration < code.body or (
            self._named
            and any(map(ex.dereferenced, [self._named, *ex.owners(self._named)]))
            and "[]" not in self._study.type_of(subject, at)
        ):
            raise Declined(f"'{self._warning.subject or subject.label}' is not a local variable")
        is_whole = self._named in (None, subject) and "[]" not in self._study.type_of(subject, at)
        if code.assigns(declaration, subject) or (is_whole and not faults):
            raise Declined(f"it looks false: '{subject.label}' is set on every path there")
        places = [fault.at for fault in faults]
        return Flaw(
            Kind.UNINITIALISED,
            at if at in places or not places else places[0],
            subject,
            code.statement_at(declaration),
        )

    def _after_release(self, kind: Kind) -> Flaw:
        code, at, source = self._code, self._at, self._related(Role.RELEASED)
        freed = [ex.released(n) for i in (source, at) if i != NO_NODE for n in code.own_nodes(i)]
        subject = self._subject(kind, [place for place in freed if place])
        name, track = ex.text(subject), self._study.track(subject, kind)
        faults = [
            f
            for k in (Kind.USE_AFTER_FREE, Kind.DOUBLE_FREE, Kind.BAD_FREE)
            for f in track.of_kind(k)
            if f.at == at or (k == kind and f.at < at)
        ]
        releases = [i for i in code.statements if subject in map(ex.released, code.own_nodes(i))]
        if kind == Kind.BAD_FREE and at in releases:
            return Flaw(kind, at, subject, exits.last_holder(code, at, subject))
        if not faults:
            raise Declined(f"we find no path in this function on which '{name}' has been released")
        fault = min(faults, key=lambda f: (f.at != at, f.kind != kind))
        earlier = (
            [i for i in releases if i < fault.at]
            or [i for i in releases if i != fault.at]
            or [NO_NODE]
        )
        return Flaw(
            fault.kind,
            fault.at,
            subject,
            source if source in releases and source != fault.at else earlier[-1],
        )
