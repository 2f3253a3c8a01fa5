"""All that the flow check knows of one function."""

import functools
import re
from collections.abc import Iterator

from tt_keras.frontends.c import exits, fragments, library, statements
from tt_keras.frontends.c import expressions as ex
from tt_keras.frontends.c.flow.graph import MAX_DEPTH, Graph, Op
from tt_keras.frontends.c.flow.tracking import TooIntricate, Track
from tt_keras.frontends.c.statements import Code
from tt_keras.frontends.c.symbols import Effect, Symbols
from tt_keras.frontends.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_PLACEHOLDER = Tree("$")
_CLOSING = {
    "unlock": "lock",
    "Unlock": "Lock",
    "UNLOCK": "LOCK",
    "va_end": "va_start",
    "Leave": "Enter",
}


class Study:
    """A function, with its graph and its subjects' tracks, each made at its first use.

    Args:
        tree: The function, with its real names.
        symbols: Its project.

    Raises:
        TooIntricate: From any method, if the function is too deep or has too many states.
    """

    def __init__(self, tree: Tree, symbols: Symbols) -> None:
        self.code, self.symbols = Code(tree), symbols
        self._tracks: dict[tuple[Tree, Kind | None, str, int], Track] = {}

    @functools.cached_property
    def graph(self) -> Graph:
        """Its steps."""
        if self.code.tree.depth > MAX_DEPTH:
            raise TooIntricate
        return Graph(self.code, functools.cache(self.symbols.never_returns))

    def track(
        self,
        subject: Tree,
        suspect: Kind | None = None,
        release: Tree | None = None,
        through: int = NO_NODE,
    ) -> Track:
        """Follows a subject, given what a warning says of it and the statement that releases it."""
        key = subject, suspect, ex.callee(ex.expression_of(release or ex.NOTHING)), through
        if key not in self._tracks:
            self._tracks[key] = Track(self.graph, subject, self.symbols, *key[1:])
        return self._tracks[key]

    @functools.cached_property
    def resources(self) -> dict[Tree, Tree]:
        """Maps each place that it fills with something to release to the statement for that."""
        code, found = self.code, {}
        freed = {ex.released(call) for call in ex.calls(code.tree)}
        for step in reversed(self.graph.steps):
            is_filled = step.op == Op.ADDRESS or (step.op == Op.SET and ex.callee(step.value))
            origin = ex.callee(step.value)
            is_new = origin in library.RELEASERS or ex.sounds_like_allocator(origin)
            is_held = is_filled and (is_new or step.tree in freed) and ex.is_place(step.tree)
            if (
                is_held
                and step.tree not in found
                and (release := self.release_of(step.tree, step.at + 1))
            ):
                found[step.tree] = release
        return found

    @functools.cached_property
    def subjects(self) -> list[Tree]:
        """Its variables, and the other places that it fills or releases."""
        freed = filter(None, map(ex.released, ex.calls(self.code.tree)))
        return list(dict.fromkeys([*map(Tree, self.code.declarations), *self.resources, *freed]))

    def type_of(self, value: Tree, at: int) -> str:
        """Spells the type of a variable, a member or an element, or gives the empty string."""
        if value.is_leaf:
            return fragments.type_of(self.code, value.label, at)
        if ex.is_a(value, ex.MEMBER):
            return self.symbols.member_type(value.children[-1].label)
        whole = self.type_of(above, at) if (above := ex.outer(value)) else ""
        return re.sub(r" (\*|\[\])$", "", whole) if whole.endswith(("*", "]")) else ""

    def release_of(self, subject: Tree, at: int) -> Tree | None:
        """Returns the statement with which this project would release a subject at a position."""
        code = self.code
        own = [
            (abs(index - at), call)
            for index in code.statements
            for call in code.own_nodes(index)
            if ex.is_a(call, "call")
            and ex.released(call) == subject
            and self._does_release(call, subject)
        ]
        source = exits.last_holder(code, at if at < len(code.nodes) else code.body, subject)
        value = code.assigns(source, subject) if source != NO_NODE else None
        origin = ex.callee(value or ex.NOTHING)
        standard = library.RELEASERS.get(origin)
        if own:
            # Of `clear(p); free(p);`, the second is the release.
            return statements.statement(
                min(
                    own,
                    key=lambda o: (
                        ex.callee(o[1]) != standard,
                        "free" not in ex.callee(o[1]).lower(),
                        o[0],
                    ),
                )[1]
            )
        for template in self._usual_releases(subject, origin, at):
            others = {
                ex.root(ex.bare(a))
                for a in template.children[1:]
                if _PLACEHOLDER not in a.walk() and not ex.is_constant(a)
            }
            is_in_scope = all(code.declaration_of(name, at) != NO_NODE for name in others)
            is_other = ex.callee(template) != code.tree.children[0].label
            if is_in_scope and is_other and not self.symbols.is_private(ex.callee(template)):
                return statements.statement(
                    template.transform(lambda n: subject if n == _PLACEHOLDER else n)
                )
        return None

    def _usual_releases(self, subject: Tree, origin: str, at: int) -> Iterator[Tree]:
        symbols, kind = self.symbols, self.type_of(subject, at)
        if origin in library.RELEASERS:
            yield Tree("call", [library.RELEASERS[origin], _PLACEHOLDER])
        yield from symbols.releases_after(origin) if origin else ()
        if ex.is_a(subject, ex.MEMBER):
            yield from symbols.releases_of_member(subject.children[-1].label)
        words = [word for word in kind.split() if word.isidentifier() and word != "const"]
        if release := symbols.release_by_definition(origin):
            yield Tree("call", [release, _PLACEHOLDER])
        if words and words[-1] not in ("char", "void", "int", "long", "uint8_t", "size_t"):
            # Constructors also give a half-made object to the general deallocator.
            found = symbols.releases_of_type(words[-1])
            yield from sorted(found, key=lambda call: not self._takes(call, words[-1]))
        elif kind == "char *" and (not origin or re.search("(?i)dup|printf|alloc", origin)):
            yield from symbols.releases_of_type("char")[:1]

    def _takes(self, call: Tree, kind: str) -> bool:
        code = self.symbols.function(ex.callee(call))
        return bool(code and any(node.label == kind for node in code.nodes[: code.body]))

    def _does_release(self, call: Tree, subject: Tree) -> bool:
        """`buffer_cleanup(p)` may only empty what `p` points to."""
        given = [n for n, argument in enumerate(call.children[1:]) if ex.bare(argument) == subject]
        code = self.symbols.function(ex.callee(call))
        is_own = bool(code and "free" in ex.callee(call).lower())
        return not given or is_own or self.symbols.effect(call, given[-1]) != Effect.READS

    def guards(self, release: Tree) -> bool:
        """Says whether a release seems to need a test for null first."""
        call = ex.expression_of(release)
        inner = (statements.contents(node.children[1]) for _, node in self.code.each("if"))
        return [release] in inner or self.symbols.needs_pointer(call, len(call.children) - 2)

    def held_locks(self, at: int) -> list[Tree]:
        """Returns the statements, such as `unlock(m);`, that must come before leaving from here."""
        found = []
        for closing in dict.fromkeys(node for _, node in self.code.each("stmt")):
            call = ex.expression_of(closing)
            word = next((word for word in _CLOSING if word in ex.callee(call)), None)
            if word is None:
                continue
            seen, stack = set(), [(self.graph.start, False)]
            while stack:
                number, held = item = stack.pop()
                step = self.graph.steps[number]
                if item in seen:
                    continue
                seen.add(item)
                name = ex.callee(step.tree) if step.op == Op.CALL else ""
                if (
                    name
                    and step.tree.children[1:2] == call.children[1:2]
                    and _CLOSING[word].lower()
                    in name.lower().replace("end", "start").replace("leave", "enter")
                ):
                    held = word not in name
                stack += [(successor, held) for successor in step.successors]
            ends = [
                n
                for n, step in enumerate(self.graph.steps)
                if step.op == Op.RETURN and step.at == at
            ]
            found += [closing] * any(
                (n, True) in seen for n in ends or [self.graph.entries.get(at, NO_NODE)]
            )
        return found
