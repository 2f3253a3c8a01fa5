"""Finds a source file's definitions with patterns, and parses a function at its first use."""

import bisect
import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tt_keras.checkers.c.statements import JUMPS, Code
from tt_keras.frontends.c import document
from tt_keras.trees import Vocabulary

# In a declaration, such a word makes the compiler release what the variable holds.
AUTOMATIC = re.compile(r"(?i)cleanup|auto_?(ptr|free|close)|__free|scoped")
_MAX_FUNCTION = 60_000
_LITERAL = r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n]){1,4}\''
_COMMENT = re.compile(rf"({_LITERAL})|/\*.*?(?:\*/|\Z)|//[^\n]*", re.DOTALL)
_BRACE = re.compile(rf"{_LITERAL}|\n[ \t]*#(?:\\\n|[^\n])*|[{{}}]")
_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)(\([^)]*\))?((?:\\\n|[^\n])*)")
_HEAD = re.compile(r"\n(?=\w)(?:[\w \t*]{0,200}[ \t*])?(\w+)\s*\([^;{}]{0,1000}\)\s*\{")
_TYPEDEF = re.compile(r"typedef\s+([\w \t*]{1,200}?)[ \t]*\b(\w+)\s*;")
_COMPOUND = re.compile(r"\b(typedef\s+)?(struct|union|enum)\s*(\w*)\s*\{")
_DECLARATOR = re.compile(r"([\w\s]*?)([\s*]*)(?:const\s+)?\b(\w+)\s*(\[.*\])?\s*(?::.*)?", re.S)
_CONSTANT = re.compile(r"\n(?:static )?const [\w ]{1,40} (\w+) = (\d+);")
_CALL, _CONDITIONAL = re.compile(r"\w+\s*\("), re.compile(r"\n[ \t]*#[ \t]*(if|el|endif)")
_NO_RETURN = re.compile("no_?return|__dead")
_KEYWORDS = frozenset("if for while switch return".split())


class Macro(NamedTuple):
    """A definition. `parameters` is None for one without brackets."""

    parameters: tuple[str, ...] | None
    body: str


class Compounds(NamedTuple):
    """What a file's structs, unions and enums declare.

    Attributes:
        members: For each struct, by its tag or its typedef, each member's type.
        aliases: What each of the typedefs among them stands for.
        constants: Each enumerator as an expression, and how much to add to that.
    """

    members: dict[str, dict[str, str]]
    aliases: dict[str, str]
    constants: dict[str, tuple[str, int]]


class Definition(NamedTuple):
    """A parsed function, and the text in it that its tree leaves out."""

    code: Code
    hidden: str

    @property
    def hides_something(self) -> bool:
        """Whether that text names a variable or a jump, or may release something at its end."""
        words = set(re.findall(r"\w+", self.hidden))
        names_one = not words.isdisjoint([*self.code.declarations, *JUMPS])
        return names_one or bool(AUTOMATIC.search(self.hidden))


class Source:
    """One file. Each table is made at its first use.

    Attributes:
        name: Its name, without its folder.
        is_header: Whether other files see its macros, its types and its static functions.
        summaries: Those of its functions, as they are computed.
        scope: Its view of its project, once another file has needed that.
        used_project: Whether any answer about it has depended on another file.
    """

    def __init__(self, text: str, name: str = "") -> None:
        self._given, self.name, self.used_project = text, name, False
        self.is_header = name.endswith(".h")
        self.summaries: dict[str, Any] = {}
        self.scope: Any = None
        self._parsed: dict[int, Definition | None] = {}

    @functools.cached_property
    def text(self) -> str:
        """The file without its comments, after a line feed."""
        plain = re.sub(r"\r\n?", "\n", self._given.removeprefix("\ufeff"))
        return "\n" + _COMMENT.sub(lambda found: found[1] or " ", plain) + "\n"

    def copy(self) -> "Source":
        """Returns one that shares only the parsed functions."""
        other = Source(self._given, self.name)
        other._parsed = self._parsed
        return other

    def is_like(self, other: "Source") -> bool:
        """Says whether the two have the same text."""
        return self._given == other._given

    def has(self, word: str) -> bool:
        """Says whether a word may stand in it, more quickly than `uses`."""
        return word in self._given

    @functools.cached_property
    def macros(self) -> dict[str, list[Macro]]:
        """Each macro's definitions."""
        found: dict[str, list[Macro]] = {}
        for name, brackets, body in _MACRO.findall(self.text):
            names = tuple(re.findall(r"\w*\.\.\.|\w+", brackets)) if brackets else None
            found.setdefault(name, []).append(Macro(names, body.replace("\\\n", " ").strip()))
        return found

    @functools.cached_property
    def typedefs(self) -> dict[str, str]:
        """What each typedef stands for."""
        simple = {name: _spelled(meaning) for meaning, name in _TYPEDEF.findall(self.text)}
        return simple | self.compounds.aliases

    @functools.cached_property
    def compounds(self) -> Compounds:
        """Its structs, unions and enums."""
        found, text = Compounds({}, {}, {}), self.text
        for head in _COMPOUND.finditer(text):
            end = self._closing(head.end() - 1)
            body = re.sub(r"\n[ \t]*#.*", "", text[head.end() : end - 1])
            name = f"{head[2]} {head[3] or f'<{hash(body)}>'}"
            if head[2] == "enum":
                found.constants.update(_enumerators(body))
            else:
                found.members[name] = dict(_members(body))
            tail = text[end : end + 200].partition(";")[0] if head[1] else ""
            for stars, alias in re.findall(r"(\**)\s*(\w+)\s*(?:,|$)", tail):
                found.aliases[alias] = _spelled(f"{name} {stars}")
        found.constants.update((name, (value, 0)) for name, value in _CONSTANT.findall(text))
        return found

    @functools.cached_property
    def functions(self) -> dict[str, list[int]]:
        """Where each function's definitions start."""
        found: dict[str, list[int]] = {}
        for head in (x for x in _HEAD.finditer(self.text) if x[1] not in _KEYWORDS):
            # A function's type may stand on the line above its name.
            above = self.text.rfind("\n", 0, head.start()) + 1
            has_type = re.fullmatch(r"[\w \t*]+", self.text[above : head.start()])
            found.setdefault(head[1], []).append(above if has_type else head.start() + 1)
        return found

    @functools.cached_property
    def fatal(self) -> set[str]:
        """The functions that are declared not to return."""
        text, names = self.text, set()
        for mark in _NO_RETURN.finditer(text.encode("ascii", "replace").lower().decode()):
            start = max(text.rfind(x, max(0, mark.start() - 300), mark.start()) for x in ";}#")
            is_directive = text[start] == "#" and "\n" not in text[start : mark.start()]
            start = text.find("\n", start) if text[start] == "#" else start
            if not is_directive:
                declaration = re.split(r"[;{]", text[start + 1 : mark.end() + 300])[0]
                names.update(re.findall(r"\b([a-z]\w*)\s*\(", declaration)[:1])
        return names

    def head(self, name: str) -> str:
        """Returns what stands before the body of a function's first definition."""
        start = self.functions[name][0]
        return self.text[start : self.text.find("{", start)]

    def is_static(self, name: str) -> bool:
        """Says whether other files cannot call one of its functions."""
        return not self.is_header and "static" in self.head(name).partition("(")[0].split()

    def definition(self, start: int) -> Definition | None:
        """Returns the function that starts at a place, if it parses."""
        if start not in self._parsed:
            text = self.text[start : self._closing(self.text.find("{", start))]
            units = document.read(text, Vocabulary([], []), "a.c").units if text else ()
            found = [x for x in units if isinstance(x, document.Function)]
            self._parsed[start] = Definition(Code(found[0].raw), found[0].hidden) if found else None
        return self._parsed[start]

    def uses(self, word: str) -> Iterator[int]:
        """Yields each place where a name stands."""
        # A pattern that starts with the word itself is searched many times faster.
        found = re.finditer(re.escape(word) + r"\b", self.text) if self.has(word) else ()
        return (x.start() for x in found if not re.match(r"\w", self.text[x.start() - 1]))

    def is_a_call(self, place: int) -> bool:
        """Says whether a bracket follows the name at a place."""
        return bool(_CALL.match(self.text, place))

    def has_an_alternative(self, start: int) -> bool:
        """Says whether the nearest `#if` around a place has another branch."""
        around: list[tuple[int, bool]] = []
        for found in _CONDITIONAL.finditer(self.text):
            if found[1] == "if":
                around.append((found.start(), False))
            elif around:
                opening, has_another = around.pop()
                if found[1] == "el":
                    around.append((opening, True))
                elif opening < start < found.start():
                    return has_another
        return False

    def is_conditional(self, start: int) -> bool:
        """Says whether a place lies inside an `#if`."""
        directives = [found[1] for found in _CONDITIONAL.finditer(self.text, 0, start)]
        return directives.count("if") > directives.count("endif")

    def holder_of(self, place: int) -> int | None:
        """Returns the start of the function whose body holds a place, if there is one."""
        if not (number := bisect.bisect_right(self._starts, place)):
            return None
        brace = self.text.find("{", self._starts[number - 1])
        return self._starts[number - 1] if brace < place < self._closing(brace) else None

    @functools.cached_property
    def _starts(self) -> list[int]:
        return sorted(start for starts in self.functions.values() for start in starts)

    def _closing(self, brace: int) -> int:
        """Returns the place after the brace that closes another. An `#if` may unbalance them."""
        depth = 0
        for found in _BRACE.finditer(self.text, brace, brace + _MAX_FUNCTION):
            depth += {"{": 1, "}": -1}.get(found[0], 0)
            if not depth:
                return found.end()
        return self.text.find("\n}", brace, brace + _MAX_FUNCTION) + 2


def _spelled(kind: str) -> str:
    return " ".join(kind.replace("*", " * ").split())


def _members(body: str) -> Iterator[tuple[str, str]]:
    """The members of a nested struct count as its parent's too."""
    for declaration in re.sub(r"\b(struct|union)\s*\w*\s*\{", "", body).split(";"):
        if pointer := re.search(r"\(\s*\*\s*(\w+)\s*\)\s*\(", declaration):
            yield pointer[1], "void *"
            continue
        kind = ""
        for part in declaration.replace("}", "struct nested ").split(",")[:50]:
            if len(part) < 200 and (found := _DECLARATOR.fullmatch(part.strip())):
                kind = kind or found[1]
                yield found[3], _spelled(f"{kind} {found[2]} {'[]' if found[4] else ''}")


def _enumerators(body: str) -> Iterator[tuple[str, tuple[str, int]]]:
    base, count = "0", 0
    for name, _, value in (part.partition("=") for part in body.split(",") if part.strip()):
        # A macro may stand for any number of enumerators.
        if not name.strip().isidentifier():
            return
        base, count = (value.strip(), 0) if value else (base, count)
        yield name.strip(), (base, count)
        count += 1
