"""All that the flow check knows of one function."""

import functools
import re
from collections.abc import Iterator

from tt_keras.checkers.c import exits, fragments, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow.graph import Graph
from tt_keras.checkers.c.flow.states import TooIntricate
from tt_keras.checkers.c.flow.steps import MAX_DEPTH, Op
from tt_keras.checkers.c.flow.tracking import Track
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.symbols import RELEASED, Clue, Effect, Symbols
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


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
        return Graph(self.code, self.symbols)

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
        source = at if source == NO_NODE and at < len(code.nodes) else source
        origin = exits.origin(code, source, subject)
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
                if RELEASED not in a.walk() and not ex.is_constant(a)
            }
            is_in_scope = all(code.declaration_of(name, at) != NO_NODE for name in others)
            is_other = ex.callee(template) != code.tree.children[0].label
            if (
                is_in_scope
                and is_other
                and self._fits(template, subject, at)
                and not self.symbols.is_private(ex.callee(template))
            ):
                return statements.statement(
                    template.transform(lambda n: subject if n == RELEASED else n)
                )
        return None

    def _usual_releases(self, subject: Tree, origin: str, at: int) -> Iterator[Tree]:
        symbols, kind = self.symbols, self.type_of(subject, at)
        word = ["", *(word for word in kind.split() if word.isidentifier() and word != "const")][-1]
        is_object = word not in ("", "char", "void", "int", "long", "uint8_t", "size_t")
        if origin in library.RELEASERS:
            yield Tree("call", [library.RELEASERS[origin], RELEASED])
        for clue in (Clue.RESULT, Clue.OUTPUT) if origin else ():
            yield from symbols.releases(origin, clue)
        if ex.is_a(subject, ex.MEMBER):
            yield from symbols.releases(subject.children[-1].label, Clue.MEMBER)
        maker = symbols.function(origin)
        is_constructed = is_object and maker is not None and word in maker.returns.split()
        wrapped = [
            Tree("call", [name, RELEASED]) for name in [symbols.standard_release(origin)] if name
        ]
        yield from [] if is_constructed else wrapped
        if is_object:
            # Constructors also give a half-made object to the general deallocator.
            found = symbols.releases(word, Clue.TYPE)
            yield from (call for call in found if self._takes(call, word))
            yield from filter(None, [symbols.destructor(word)])
            yield from (*wrapped, *found)
            # A function that frees the members one by one has no destructor to call.
            members = (call for call in ex.calls(self.code.tree) if ex.callee(call) == "free")
            if any(subject in ex.owners(ex.released(call) or subject) for call in members):
                yield Tree("call", ["free", RELEASED])
        elif kind == "char *" and (not origin or re.search("(?i)dup|printf|alloc", origin)):
            yield from symbols.releases("char", Clue.TYPE)[:1]

    def _fits(self, template: Tree, subject: Tree, at: int) -> bool:
        """A release that we can read must take the subject's type, and must release it."""
        code, given = self.symbols.function(ex.callee(template)), template.children[1:]
        if code is None or RELEASED not in given or len(code.parameters) != len(given):
            return True
        position = given.index(RELEASED)
        kinds = (
            self.type_of(subject, at),
            fragments.type_of(code, code.parameters[position], code.body),
        )
        # A typedef may be another name for the same type, and mostly differs only at its ends.
        ours, theirs = (
            re.sub(r"(?i)^(const|struct|unsigned|_|\s)+|(_[ts]|ptr|\W)+$", "", kind)
            for kind in kinds
        )
        is_same = (
            not {"", "void"}.isdisjoint([ours, theirs])
            or ours == theirs
            or "*" not in kinds[0]
            or "*" not in kinds[1]
        )
        return is_same and self._does_release(template, RELEASED)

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
