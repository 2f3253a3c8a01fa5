"""What a project says about its names: macros, types, functions, and who releases what."""

import functools
import hashlib
import re
from collections.abc import Callable, Iterable

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.symbols import releases, summaries
from tt_keras.checkers.c.symbols.index import Index
from tt_keras.checkers.c.symbols.releases import RELEASED, Clue
from tt_keras.checkers.c.symbols.summaries import Effect
from tt_keras.frontends.c import library
from tt_keras.trees import Tree

__all__ = ["RELEASED", "Clue", "Effect", "Symbols"]
_MAX_DEPTH = 3
WORD = re.compile(r"(?<![.>\w])\w+")
_ENDS_IN_RETURN = re.compile(r"\breturn\b[^;]*;?\s*(\}\s*(while\s*\(\s*\w+\s*\))?)?;?$")
_GUARDED_RETURN = re.compile(r"(\)|\belse)\s*return\b[^;]*;?[^;]*$|^\s*if\b")
_ONLY_READS = re.compile(r"(?i)printf|log|debug|warn|error|trace|cmp|len$")


class Symbols:
    """A table of names. Answers are computed at their first use.

    Args:
        texts: Gives the source files. It is called when first needed.
        project: The table that answers where this one cannot, as for one file of a project.

    Attributes:
        was_asked: Whether it has given any answer.
    """

    def __init__(
        self, texts: Callable[[], Iterable[str]] = tuple, project: "Symbols | None" = None
    ) -> None:
        self._project, self._texts, self.was_asked = project, texts, False
        self._chain: list[Index] = [Index(texts), *(project._chain if project else ())]
        self._effects: dict[tuple[str, int], Effect] = {}
        self._releases: dict[tuple[str, Clue], list[Tree]] = {}
        self._member_types: dict[str, str] = {}
        self._names: dict[str, bool] = {}
        self._expansions: dict[str, set[str]] = {}

    @property
    def _indexes(self) -> list[Index]:
        self.was_asked = True
        return self._chain

    @functools.cached_property
    def digest(self) -> str:
        """That of its own texts."""
        found = hashlib.sha256()
        for text in self._texts():
            found.update(f"{len(text)} {text}".encode(errors="surrogatepass"))
        return found.hexdigest()

    @property
    def is_quick_to_read(self) -> bool:
        """Whether reading its texts takes less time than a model's pass over the files in hand."""
        return True

    def within(self, text: str) -> "Symbols":
        """Returns the table of one file, whose own definitions come first."""
        return Symbols(lambda: [text], self)

    def has(self, name: str) -> bool:
        """Says whether the project uses a name."""
        if name not in self._names:
            self._names[name] = any(self._indexes[0].uses(name)) or bool(
                self._project and self._project.has(name)
            )
        return self._names[name]

    def macro(self, name: str) -> str | None:
        """Returns the text that a macro stands for."""
        return next((index.macros[name] for index in self._indexes if name in index.macros), None)

    def function(self, name: str) -> Code | None:
        """Returns a function's definition, if there is just one and it parses."""
        index = self._defining(name)
        return index.function(name) if index else None

    def is_private(self, name: str) -> bool:
        """Says whether a function is static in another file."""
        index = self._defining(name)
        is_elsewhere = index is not None and index is not self._indexes[0]
        return bool(index and is_elsewhere and self.macro(name) is None and index.is_static(name))

    def is_pointer_type(self, name: str) -> bool:
        """Says whether a type, as in `char *` or by the name of a typedef, is a pointer."""
        word, meaning = self._typedef(name)
        return "*" in name or "*" in meaning or word.endswith("Ptr")

    def is_struct_type(self, name: str) -> bool:
        """Says whether a type is known to be a struct or a union itself, and no pointer to one."""
        word, meaning = self._typedef(name)
        is_compound = re.search(r"\b(struct|union)\b", f"{name} {meaning}") or any(
            word in index.compounds for index in self._indexes
        )
        return bool(is_compound) and "[" not in name and not self.is_pointer_type(name)

    def member_type(self, member: str) -> str:
        """Returns the type of the members with a name, if all declarations agree."""
        if member not in self._member_types:
            types = self._indexes[0].member_types(member)
            outside = self._project.member_type(member) if self._project and not types else ""
            self._member_types[member] = types.pop() if len(types) == 1 else outside
        return self._member_types[member]

    def expansion(self, name: str) -> set[str]:
        """Returns the words of a macro, and of the macros in it, without the names of members."""
        if name not in self._expansions:
            found, fresh = set[str](), {name}
            for _ in range(_MAX_DEPTH):
                fresh = {w for one in fresh for w in WORD.findall(self.macro(one) or "")} - found
                found |= fresh
            self._expansions[name] = found
        return self._expansions[name]

    def always_returns(self, name: str) -> bool:
        """Says whether a macro ends in a `return` that no condition guards."""
        body = self.macro(name) or ""
        return bool(_ENDS_IN_RETURN.search(body) and not _GUARDED_RETURN.search(body))

    def never_returns(self, name: str) -> bool:
        """Says whether a call ends the program."""
        if ex.sounds_fatal(name) or any(name in index.fatal for index in self._indexes):
            return True
        if (body := self.macro(name)) is not None:
            called = re.findall(r"(\w+)\s*\(", body)
            return any(map(ex.sounds_fatal, called)) and not re.search(r"\bif\b|[?|&]", body)
        code = self.function(name)
        if code is None or next(code.each("return"), None):
            return False
        return statements.leaves_its_list(code.nodes[code.body])

    def never_null(self, name: str) -> bool:
        """Says whether a function, like `xmalloc`, ends the program when an allocation fails."""
        code = self.function(name)
        return code is not None and summaries.never_null(code)

    def keeps_its_result(self, name: str) -> bool:
        """Says whether a function also stores what it returns, as in a table of its own."""
        code = self.function(name)
        results = [r for r in code.results if r.label in code.declarations] if code else []
        return any(code and summaries.effect(code, r, self.effect) == Effect.KEEPS for r in results)

    def needs_pointer(self, call: Tree, position: int) -> bool:
        """Says whether a call is sure to fail on a null pointer as one of its arguments."""
        if (name := ex.callee(call)) in library.KEEP_NOTHING:
            is_stream = position == 0 and name in ("fprintf", "closedir", "pclose")
            return is_stream or name in library.NEED_POINTERS
        found = self._parameter(call, position)
        return found is not None and summaries.follows_first(*found)

    def effect(self, call: Tree, position: int, depth: int = 0) -> Effect:
        """Says what a call does with one of its arguments, counted from 0."""
        name, argument = ex.callee(call), call.children[position + 1]
        if name in library.RELEASERS.values():
            return Effect.RELEASES
        if name in ("realloc", "reallocarray", "fdopen", "fdopendir"):
            return Effect.MAY_RELEASE if position == 0 else Effect.READS
        if name in library.KEEP_NOTHING:
            return Effect.READS
        sounds_so = ex.released(call) == (ex.addressed(argument) or ex.bare(argument))
        found = self._parameter(call, position) if depth < _MAX_DEPTH else None
        if found is None:
            otherwise = Effect.READS if _ONLY_READS.search(name) else Effect.UNKNOWN
            return Effect.RELEASES if sounds_so else otherwise
        if (name, position) not in self._effects:
            deeper = functools.partial(self.effect, depth=depth + 1)
            self._effects[name, position] = summaries.effect(*found, deeper)
        effect = self._effects[name, position]
        return Effect.RELEASES if sounds_so and effect == Effect.MAY_RELEASE else effect

    def releases(self, name: str, clue: Clue) -> list[Tree]:
        """Returns the calls that release what an allocator, a type or a member stands for."""
        if (name, clue) not in self._releases:
            others = self._project.releases(name, clue) if self._project else []
            self._releases[name, clue] = releases.usual(self._indexes[0], name, clue) + others
        return self._releases[name, clue]

    def destructor(self, kind: str) -> Tree | None:
        """Returns the call of the function that releases a type, if just one is defined so."""
        calls = [
            Tree("call", [name, Tree(ex.POINTER, ["&", RELEASED]) if by_address else RELEASED])
            for name, by_address in self._indexes[-1].destructors(kind)
            or self._indexes[0].destructors(kind)
        ]
        calls = [
            call
            for call in calls
            if call.children[1] != RELEASED or self.effect(call, 0) == Effect.RELEASES
        ]
        return calls[0] if len(calls) == 1 else None

    def standard_release(self, allocator: str, depth: int = 0) -> str:
        """Names what releases the result of a thin wrapper, such as `xmalloc`, if it is one."""
        if allocator in library.RELEASERS or depth > _MAX_DEPTH:
            return library.RELEASERS.get(allocator, "")
        if (body := self.macro(allocator)) is not None:
            inner = re.findall(r"\w+", body)[:1]
        else:
            inner = summaries.wrapped(code) if (code := self.function(allocator)) else []
        found = {self.standard_release(name, depth + 1) for name in inner}
        return found.pop() if len(found) == 1 else ""

    def _typedef(self, name: str) -> tuple[str, str]:
        """Returns a type's last word, and what that stands for if it is a typedef."""
        word = (name.split() or [""])[-1]
        return word, next((i.typedefs[word] for i in self._indexes if word in i.typedefs), "")

    def _defining(self, name: str) -> Index | None:
        """A project may carry its own copy of a standard function, which we know better."""
        is_known = name in library.KEEP_NOTHING
        return next((i for i in self._indexes if not is_known and name in i.definitions), None)

    def _parameter(self, call: Tree, position: int) -> tuple[Code, Tree] | None:
        code = self.function(ex.callee(call)) if call.children[0].is_leaf else None
        is_named = code is not None and position < len(code.parameters)
        return (code, Tree(code.parameters[position])) if code and is_named else None
