"""What the names in one file mean: its own definitions first, and then its project's."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments
from tt_keras.checkers.c.analysis import libc
from tt_keras.checkers.c.analysis.index import Definition, Macro, Source
from tt_keras.checkers.c.analysis.project import Project
from tt_keras.trees import Tree

_MAX_DEPTH, _EFFORT_ALONE = 6, 0.04
# Such a file may define a function in the place of a library's.
_STAND_IN = re.compile(r"(?i)(^|[_-])(tests?|stubs?|mocks?|fakes?)[_.-]")
_QUALIFIERS = frozenset("const volatile restrict __restrict register static extern inline".split())
_NUMBER = re.compile(
    r"((un)?signed|char|short|int|long|float|double|_Bool|bool|enum \S+|u_?(char|short|int|long)"
    r"|(s?size|off|time|pid|mode|[ug]id|socklen|ptrdiff|wchar|u?int(_?\d+|max))_t| )+"
)
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "|": lambda a, b: a | b,
    "<<": lambda a, b: a << min(max(b, 0), 64),
}


class Scope:
    """One file's view of its project.

    Attributes:
        source: The file.
        project: The files around it, which are read only when a name is not its own.
        effort: The share of the usual work that the analysis of a function may take.
        conventions: What has been learned of the project's habits, for this file.
    """

    def __init__(self, source: Source, project: Project, effort: float = 1.0) -> None:
        self.source, self.project, self.effort = source, project, effort
        self.conventions: dict[object, list[Any]] = {}
        self.macros = functools.cache(self._macros)
        self.resolved = functools.cache(self._resolved)
        self.member_type = functools.cache(self._member_type)
        self.constant = functools.cache(self._constant)

    @classmethod
    def of(cls, text: str, project: Project | None = None) -> "Scope":
        """Returns the scope of a text, which need not be what its file holds."""
        return cls(Source(text), project or Project())

    @functools.cached_property
    def alone(self) -> "Scope":
        """The same file without its project, for a quick first look."""
        return Scope(self.source.copy(), Project.of({}), _EFFORT_ALONE)

    def project_scope(self, source: Source) -> "Scope":
        """Returns the scope of any of the project's files."""
        source.scope = source.scope or Scope(source, self.project)
        return self if source is self.source else source.scope

    def everywhere(self) -> Iterator[Source]:
        """Yields this file, and then the others."""
        yield self.source
        self.source.used_project = True
        others = self.project.sources.values()
        yield from (x for x in others if x is not self.source and not x.is_like(self.source))

    def definers(self, name: str) -> list[Source]:
        """Returns the files with a function that a call of this name may reach."""
        if name in self.source.functions:
            return [self.source]
        found = () if name in libc.TABLE else self._others("functions", lambda x: x.functions, name)
        return [x for x in found if not x.is_static(name) and not _STAND_IN.search(x.name)]

    def is_standard(self, name: str) -> bool:
        """Says whether a call reaches the C library. A project may carry a copy of a function."""
        return name in libc.TABLE and name not in self.source.functions

    def is_declared_fatal(self, name: str) -> bool:
        """Says whether a function is declared not to return."""
        return name in self.source.fatal or bool(self._shared("fatal", lambda x: x.fatal, name))

    def is_declared_before(self, name: str, function: str) -> bool:
        """Says whether a name stands above one of this file's functions, or in its headers."""
        start = min(self.source.functions.get(function, [len(self.source.text)]))
        source = self.source
        places = (x for x in source.uses(name) if x < start)
        is_above = any(source.holder_of(x) is None or source.is_a_call(x) for x in places)
        return is_above or name == function or any(any(x.uses(name)) for x in self._included)

    def is_called_unseen(self, name: str) -> bool:
        """Says whether a table or a macro names a function, so that we cannot see all its calls."""
        sources = [self.source] if self._is_private(name) else self.everywhere()
        outside = ((x, at) for x in sources for at in x.uses(name) if x.holder_of(at) is None)
        is_in_a_macro = any(
            re.search(rf"\b{name}\b", y.body)
            for x in [self.source, *self._included]
            if x.has(name)
            for own in x.macros.values()
            for y in own
        )
        return is_in_a_macro or any(not source.is_a_call(at) for source, at in outside)

    def users(self, name: str, limit: int = 40) -> Iterator[tuple[Source, Definition | None]]:
        """Yields the functions that mention a name, nearest first.

        None stands for one that does not parse, or for all that come after the limit.
        """
        for source in [self.source] if self._is_private(name) else self.everywhere():
            has_its_own = (
                source is not self.source and source.has(name) and name in source.functions
            )
            if has_its_own and source.is_static(name):
                continue
            starts = dict.fromkeys(map(source.holder_of, source.uses(name)))
            for start in (start for start in starts if start is not None):
                yield source, source.definition(start) if limit else None
                if (limit := limit - 1) < 0:
                    return

    def constants_like(self, name: str) -> list[str]:
        """Returns the enumerators and macros that are defined beside one, and start as it does."""
        for source in [self.source, *self._included]:
            if name in (names := [*source.compounds.constants, *source.macros]):
                return [x for x in names if x.partition("_")[0] == name.partition("_")[0]]
        return []

    def macro_text(self, name: str) -> str | None:
        """Returns what the longest definition of a macro stands for, if it has one."""
        return max((macro.body for macro in self.macros(name)), key=len, default=None)

    def is_number(self, kind: str) -> bool:
        """Says whether a type is known to hold no pointer."""
        return bool(_NUMBER.fullmatch(self.resolved(kind)))

    def is_pointer(self, kind: str) -> bool:
        """Says whether a type is known to be a pointer."""
        return self.resolved(kind).endswith("*")

    def is_struct(self, kind: str) -> bool:
        """Says whether a type is known to be a struct or a union itself."""
        return bool(re.fullmatch(r"(struct|union) \S+", self.resolved(kind)))

    def members(self, kind: str) -> dict[str, str]:
        """Returns the members of a struct whose definition this file sees, and else nothing."""
        if (kind := self.resolved(kind)) in self.source.compounds.members:
            return self.source.compounds.members[kind]
        found = self._shared("structs", lambda x: x.compounds.members, kind)
        return found[0].compounds.members[kind] if found else {}

    def type_of(self, node: Tree, of_variable: Callable[[str], str]) -> str:
        """Spells the type of a variable, a member or an element, or gives the empty string."""
        while ex.is_a(node, "paren"):
            node = node.children[-1]
        if node.is_leaf:
            return of_variable(node.label)
        if node.label == "cast":
            return " ".join(node.children[0].leaves())
        whole = (
            self.type_of(node.children[node.label == ex.POINTER], of_variable)
            if ex.outer(node)
            else ""
        )
        inner = re.sub(r" (\*|\[\])$", "", self.resolved(whole))
        if node.label == ex.MEMBER:
            return self.member_type(inner, node.children[-1].label)
        return inner if inner != self.resolved(whole) else ""

    def number(self, node: Tree, depth: int = 0) -> int | None:
        """Computes a constant from numbers, macros and enumerators."""
        node = ex.bare(node)
        if (value := ex.number(node)) is not None or depth > _MAX_DEPTH:
            return value
        if node.is_leaf:
            return self.constant(node.label, depth)
        if ex.is_a(node, ex.UNARY) and node.children[0].label == "-":
            return (inner := self.number(node.children[1], depth + 1)) and -inner
        if not (sides := ex.operands(node, *_OPERATORS)):
            return None
        a, b = (self.number(side, depth + 1) for side in sides)
        return None if a is None or b is None else _OPERATORS[node.children[1].label](a, b)

    def _is_private(self, name: str) -> bool:
        return name in self.source.functions and self.source.is_static(name)

    def _constant(self, name: str, depth: int = 0) -> int | None:
        if name in libc.CONSTANTS or not name.isidentifier():
            return libc.CONSTANTS.get(name)
        meanings = [(macro.body, 0) for macro in self.macros(name) if macro.parameters is None]
        if not meanings:
            own = [self.source] if name in self.source.compounds.constants else []
            sources = own or self._shared("constants", lambda x: x.compounds.constants, name)
            meanings = [source.compounds.constants[name] for source in sources]
        values = set()
        for text, more in meanings:
            value = self.number(tree, depth + 1) if (tree := fragments.expression(text)) else None
            values.add(None if value is None else value + more)
        return values.pop() if len(values) == 1 else None

    def _macros(self, name: str) -> list[Macro]:
        own = [self.source] if name in self.source.macros else []
        own = own or [x for x in (self._included if name in libc.TABLE else ()) if name in x.macros]
        is_settled = own or name in libc.TABLE or name in self.source.functions
        sources = own if is_settled else self._shared("macros", lambda x: x.macros, name)
        return list(dict.fromkeys(macro for x in sources for macro in x.macros[name]))

    def _resolved(self, kind: str) -> str:
        """Spells a type without qualifiers and typedefs."""
        words = [word for word in kind.split() if word not in _QUALIFIERS]
        for _ in range(_MAX_DEPTH):
            if not words or words[0] in ("struct", "union") or _NUMBER.fullmatch(words[0]):
                break
            own = [self.source] if words[0] in self.source.typedefs else []
            if not (found := own or self._shared("typedefs", lambda x: x.typedefs, words[0])):
                break
            words[:1] = (x for x in found[0].typedefs[words[0]].split() if x not in _QUALIFIERS)
        return " ".join(words)

    def _member_type(self, kind: str, member: str) -> str:
        """If the struct is not known, takes the type on which all members of that name agree."""
        if found := self.members(kind).get(member):
            return found
        if kind.startswith("struct ") and "nested" not in kind:
            return ""
        sources = [self.source, *self._shared("members", _member_names, member)]
        kinds = {its.get(member) for x in sources for its in x.compounds.members.values()} - {None}
        return kinds.pop() or "" if len(kinds) == 1 else ""

    @functools.cached_property
    def _included(self) -> list[Source]:
        self.source.used_project = True
        headers, found = self.project.table("names", lambda x: [x.name]), [self.source]
        for source in found:
            named = re.findall(r'#[ \t]*include[ \t]*["<](?:.*/)?(.+?)[">]', source.text)
            found += dict.fromkeys(x for n in named for x in headers.get(n, ()) if x not in found)
        return found[1:]

    def _shared(
        self, title: str, names: Callable[[Source], Iterable[str]], name: str
    ) -> list[Source]:
        """Returns the headers that have a name, and of several, those that this file includes."""
        found = self._others(title, lambda x: names(x) if x.is_header else (), name)
        return [x for x in found if x in self._included] or found if found[1:] else found

    def _others(
        self, title: str, names: Callable[[Source], Iterable[str]], name: str
    ) -> list[Source]:
        self.source.used_project = True
        return self.project.table(title, names).get(name, [])


def _member_names(source: Source) -> set[str]:
    return {name for members in source.compounds.members.values() for name in members}
