"""Finds names in source text with patterns, which needs no build and little time."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator

from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c import syntax
from tt_keras.frontends.tree_sitter.source import as_parsed

MAX_FUNCTION = 20_000
_COMMENT = re.compile(
    r'("(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\')|/\*.*?(?:\*/|\Z)|//[^\n]*', re.DOTALL
)
_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)(\([^)\n]*\))?((?:\\\n|[^\n])*)")
_HEAD = re.compile(r"\n(?=\w)(?:[\w \t*]{0,200}[ \t*])?(\w+)[ \t]*\([^;{}]{0,1000}\)\s*\{")
_TYPEDEF = re.compile(r"typedef\s+([\w \t*]{1,200}?)[ \t]*\b(\w+)\s*;")
_MEMBER_TYPE = re.compile(r"[;{]\s*((?:\w+\s+){0,3}\w+[\s*]+)$")
_NO_RETURN = [re.compile(word) for word in ("no_?return", "__dead")]


class Index:
    """Some source files as one text. Each table is made at its first use.

    Args:
        texts: Gives the files. It is called once.
    """

    def __init__(self, texts: Callable[[], Iterable[str]]) -> None:
        self._texts = texts
        self._functions: dict[str, Code | None] = {}

    @functools.cached_property
    def text(self) -> str:
        """The files without their comments."""
        plain = (re.sub(r"\r\n?", "\n", text) for text in self._texts())
        return "\n" + "\n;\n".join(_COMMENT.sub(lambda m: m[1] or " ", t) for t in plain) + "\n"

    @functools.cached_property
    def macros(self) -> dict[str, str]:
        """What each macro stands for. Of several definitions, that is the longest."""
        found = ((m[1], m[3].replace("\\\n", " ").strip()) for m in _MACRO.finditer(self.text))
        return dict(sorted(found, key=lambda pair: len(pair[1])))

    @functools.cached_property
    def typedefs(self) -> dict[str, str]:
        """What each simple typedef stands for."""
        return {found[2]: found[1] for found in _TYPEDEF.finditer(self.text)}

    @functools.cached_property
    def compounds(self) -> set[str]:
        """The names that follow a closing brace, as in `typedef struct { ... } point;`."""
        return set(re.findall(r"\}[ \t]*(\w+)[ \t]*;", self.text))

    @functools.cached_property
    def definitions(self) -> dict[str, list[int]]:
        """Where each function is defined."""
        found: dict[str, list[int]] = {}
        for head in _HEAD.finditer(self.text):
            # A function's type may stand on the line above its name.
            above = self.text.rfind("\n", 0, head.start()) + 1
            has_type = re.fullmatch(r"[\w \t*]+", self.text[above : head.start()])
            found.setdefault(head[1], []).append(above if has_type else head.start())
        return found

    @functools.cached_property
    def fatal(self) -> set[str]:
        """The functions that are declared not to return."""
        text, names = self.text, set()
        lower = text.encode("ascii", "replace").lower().decode()
        for mark in (mark for word in _NO_RETURN for mark in word.finditer(lower)):
            start = max(
                text.rfind(sign, max(0, mark.start() - 300), mark.start()) for sign in ";}#"
            )
            if start >= 0 and text[start] != "#":
                declaration = re.split(r"[;{]", text[start + 1 : mark.end() + 300])[0]
                names.update(re.findall(r"\b([a-z]\w*)\s*\(", declaration)[:1])
        return names

    def uses(self, word: str) -> Iterator[re.Match[str]]:
        """Yields each place where a name stands."""
        # A pattern that starts with the word itself is searched many times faster.
        found = re.finditer(re.escape(word) + r"\b", self.text)
        return (use for use in found if not re.match(r"\w", self.text[use.start() - 1]))

    def function(self, name: str) -> Code | None:
        """Returns a function's definition, if there is just one and it parses."""
        if name not in self._functions:
            starts = self.definitions.get(name, [])
            self._functions[name] = self._parsed(starts[0]) if len(starts) == 1 else None
        return self._functions[name]

    def is_static(self, name: str) -> bool:
        """Says whether every definition of a function is static, and not inline as in a header."""
        heads = [self.text[i : i + 400].partition("(")[0] for i in self.definitions.get(name, [])]
        return bool(heads) and all("static" in head and "inline" not in head for head in heads)

    def destructors(self, kind: str) -> list[tuple[str, bool]]:
        """Names the functions like `free_x(x *)` for a type, and says which take an `x **`."""
        parameter = re.compile(
            rf"[^(]*\(\s*(?:struct\s+)?{re.escape(kind)}\b\s*(\*?)\s*(\*?)\s*\w+\s*\)"
        )
        named = (
            pair
            for pair in self.definitions.items()
            if "free" in pair[0].lower() or "destroy" in pair[0].lower()
        )
        return [
            (name, bool(found[2]))
            for name, starts in named
            if (found := parameter.match(self.text, starts[0]))
        ]

    def member_types(self, member: str) -> set[str]:
        """Returns the types with which a name is declared by itself, as members are."""
        starts = (use.start() for use in self.uses(member) if self.text[use.end()] == ";")
        found = (_MEMBER_TYPE.search(self.text, max(0, start - 100), start) for start in starts)
        types = {" ".join(each[1].replace("*", " * ").split()) for each in found if each}
        return {kind for kind in types if kind.split()[0] not in ("return", "goto")}

    def _parsed(self, start: int) -> Code | None:
        if (end := self.text.find("\n}", start, start + MAX_FUNCTION)) < 0:
            return None
        root = syntax.parse(as_parsed(self.text[start : end + 2]), cpp=False)
        found = next(syntax.definitions(root), None)
        if found is None or found.type != "function_definition" or found.children[-1].has_error:
            return None
        return Code(syntax.function_tree(found))
