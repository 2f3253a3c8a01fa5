"""What a project's text says about its names: macros, types, functions, and who releases what.

It reads with patterns, and parses only the functions that it is asked about. So it needs no build,
and a large project costs little.
"""

import collections
import enum
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator

from tt_keras.frontends.c import exits, fragments, library, statements, syntax
from tt_keras.frontends.c import expressions as ex
from tt_keras.frontends.c.statements import Code
from tt_keras.frontends.source import as_parsed
from tt_keras.trees import Tree

_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\')|/\*.*?\*/|//[^\n]*', re.DOTALL)
_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)(\([^)\n]*\))?((?:\\\n|[^\n])*)")
_HEAD = re.compile(r"\n(?=\w)(?:[\w \t*]{0,200}[ \t*])?(\w+)[ \t]*\([^;{}]{0,1000}\)\s*\{")
_TYPEDEF = re.compile(r"typedef\s+([\w \t*]+?)[ \t]*\b(\w+)\s*;")
_NO_RETURN = [re.compile(word) for word in ("no_?return", "__dead")]
_MAX_FUNCTION, _MAX_USES, _MAX_DEPTH = 20_000, 200, 3


class Effect(enum.IntEnum):
    """What a function does with a pointer that it is given. A later one outweighs an earlier."""

    READS = 0
    UNKNOWN = 1
    KEEPS = 2
    MAY_RELEASE = 3
    RELEASES = 4


class Symbols:
    """A table of names. Answers are computed at their first use.

    Args:
        texts: Gives the source files. It is called once, when first needed.
        project: The table that answers where this one cannot, as for one file of a project.
    """

    def __init__(
        self, texts: Callable[[], Iterable[str]] = tuple, project: "Symbols | None" = None
    ) -> None:
        self._texts, self._project = texts, project
        self._effects: dict[tuple[str, int], Effect] = {}
        self._codes: dict[str, Code | None] = {}
        self._votes: dict[tuple[str, str], list[Tree]] = {}

    def within(self, text: str) -> "Symbols":
        """Returns the table of one file, whose own definitions come first."""
        return Symbols(lambda: [text], self)

    def __contains__(self, name: object) -> bool:
        """Says whether the project uses a name."""
        return any(next(table._uses(str(name)), None) for table in self._tables())

    def macro(self, name: str) -> str | None:
        """Returns the text that a macro stands for. Of several definitions, that is the longest."""
        found = (table._macros[name] for table in self._tables() if name in table._macros)
        return next(found, None)

    def function(self, name: str) -> Code | None:
        """Returns a function's definition, if there is just one and it parses."""
        table = next((table for table in self._tables() if name in table._heads), None)
        if table and name not in table._codes:
            table._codes[name] = table._parsed(name)
        return table._codes[name] if table else None

    def is_private(self, name: str) -> bool:
        """Says whether a function is static in another file, and not in a header."""
        if name in self._heads or not self._project or self.macro(name) is not None:
            return False
        starts = self._project._heads.get(name, [])
        heads = [
            self._project._text[self._project._start(i) : i + 200].partition("(")[0] for i in starts
        ]
        return bool(heads) and all("static" in head and "inline" not in head for head in heads)

    def is_pointer_type(self, name: str) -> bool:
        """Says whether a type, as in `char *` or by the name of a typedef, is a pointer."""
        word = (name.split() or [""])[-1]
        meaning = next((t._typedefs[word] for t in self._tables() if word in t._typedefs), "")
        return "*" in name or "*" in meaning or word.endswith("Ptr")

    def member_type(self, member: str) -> str:
        """Returns the type of the members with a name, if all declarations agree."""
        declared = re.compile(r"[;{]\s*((?:\w+\s+){0,3}\w+[\s*]+)$")
        for table in self._tables():
            ends = (use for use in table._uses(member) if table._text[use.end() :][:1] == ";")
            found = (declared.search(table._text, max(0, e.start() - 100), e.start()) for e in ends)
            types = {" ".join(f[1].replace("*", " * ").split()) for f in found if f}
            if types := {kind for kind in types if kind.split()[0] not in ("return", "goto")}:
                return types.pop() if len(types) == 1 else ""
        return ""

    def never_returns(self, name: str) -> bool:
        """Says whether a call ends the program."""
        if ex.sounds_fatal(name) or any(name in table._fatal for table in self._tables()):
            return True
        if (body := self.macro(name)) is not None:
            return not re.search(r"\bif\b|[?|&]", body) and any(
                map(ex.sounds_fatal, re.findall(r"(\w+)\s*\(", body))
            )
        code = None if name in library.KEEP_NOTHING else self.function(name)
        if code is None or next(code.each("return"), None):
            return False
        return statements.leaves_its_list(code.nodes[code.body])

    def never_null(self, name: str) -> bool:
        """Says whether a function, like `xmalloc`, ends the program when an allocation fails."""
        code = self.function(name) if name and name not in library.KEEP_NOTHING else None
        if code is None or any(
            ex.is_null(v) for _, node in code.each("return") for v in node.children
        ):
            return False
        results = {ex.bare(value) for _, node in code.each("return") for value in node.children}
        fatal = (b.subject for b in exits.bailouts(code) if b.actions[-1].label == "stmt")
        return results == {*fatal} and bool(results)

    def needs_pointer(self, call: Tree, position: int) -> bool:
        """Says whether a call is sure to fail on a null pointer as one of its arguments."""
        name = ex.callee(call)
        if name in library.KEEP_NOTHING:
            return name in library.NEED_POINTERS or (
                position == 0 and name in ("fprintf", "closedir", "pclose")
            )
        code = self.function(name) if call.children[0].is_leaf else None
        if code is None or position >= len(code.parameters):
            return False
        parameter = Tree(code.parameters[position])
        first = next((i for i in code.statements if code.mentions(i, parameter)), None)
        if (
            first is None
            or code.parents[first] != code.body
            or any(i < first for i, _ in code.each("return"))
        ):
            return False
        nodes = list(code.own_nodes(first))
        is_tested = any(
            n.label in ("&&", "||", "?", "&", "sizeof", "sizeof_expression") for n in nodes
        )
        return not is_tested and parameter in map(ex.dereferenced, nodes)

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
        code = self.function(name) if call.children[0].is_leaf and depth < _MAX_DEPTH else None
        if code is None or position >= len(code.parameters):
            is_log = re.search(r"(?i)printf|log|debug|warn|error|trace|cmp|len$", name)
            return Effect.RELEASES if sounds_so else Effect.READS if is_log else Effect.UNKNOWN
        if (name, position) not in self._effects:
            self._effects[name, position] = self._summary(
                code, Tree(code.parameters[position]), depth
            )
        effect = self._effects[name, position]
        return Effect.RELEASES if sounds_so and effect == Effect.MAY_RELEASE else effect

    def releases_after(self, allocator: str) -> list[Tree]:
        """Returns the calls that release what a function returns, commonest first, with `$`."""
        before = r"([\w.>-]+)\s*=\s*(?:\([\w\s*]+\)\s*)?$"
        filled = self._voted(allocator, "", r"\s*\([^;&]{0,200}&([\w.>-]+)\s*[,)]")
        return self._voted(allocator, before, r"\s*\(") or filled

    def releases_of_type(self, name: str) -> list[Tree]:
        """The same for the variables of a type."""
        return self._voted(name, "", r"[\s*]+(\w+)\s*[;=,)]")

    def releases_of_member(self, name: str) -> list[Tree]:
        """The same for the members with a name."""
        return self._voted(name, r"(\w[\w.>-]*(?:->|\.))$", r"\s*\)")

    def release_by_definition(self, allocator: str, depth: int = 0) -> str:
        """Names what releases the result of a thin wrapper, such as `xmalloc`, if it is one."""
        if allocator in library.RELEASERS or depth > _MAX_DEPTH:
            return library.RELEASERS.get(allocator, "")
        if (body := self.macro(allocator)) is not None:
            return self.release_by_definition(next(iter(re.findall(r"\w+", body)), ""), depth + 1)
        if (code := self.function(allocator)) is None:
            return ""
        results = {ex.bare(value) for _, node in code.each("return") for value in node.children}
        values = [v for place, v in ex.assignments(code.tree) if place in results] + [*results]
        origins = [name for name in map(ex.callee, values) if name]
        allocations = [c for c in ex.calls(code.tree) if ex.sounds_like_allocator(ex.callee(c))]
        if not origins or len(allocations) > len(origins):
            return ""
        found = {self.release_by_definition(name, depth + 1) for name in origins}
        return found.pop() if len(found) == 1 else ""

    def _voted(self, word: str, before: str, after: str) -> list[Tree]:
        if (word, after) not in self._votes:
            votes = collections.Counter(self._releases_near(word, before, after))
            own = [tree for text, _ in votes.most_common(4) if (tree := fragments.expression(text))]
            self._votes[word, after] = own + (
                self._project._voted(word, before, after) if self._project else []
            )
        return self._votes[word, after]

    def _releases_near(self, word: str, before: str, after: str) -> Iterator[str]:
        text, leads, follows = self._text, re.compile(before), re.compile(after)
        uses = ((use, tail) for use in self._uses(word) if (tail := follows.match(text, use.end())))
        for use, tail in itertools.islice(uses, _MAX_USES):
            line = text.rfind("\n", 0, use.start()) + 1
            if not (head := leads.search(text, max(line, use.start() - 200), use.start())):
                continue
            subject = head[1] if before else tail[1]
            is_member = subject.endswith(("->", "."))
            subject += word * is_member
            end = (
                text.find("\n", use.end())
                if is_member
                else text.find("\n}", use.end(), use.end() + _MAX_FUNCTION)
            )
            pattern = rf"(?<![\w.>])(\w+)\s*\(((?:[\w.>-]+,\s*)?(?:\([\w\s*]+\)\s*)?&?){re.escape(subject)}((?:,\s*\w+)?)\)\s*;"
            for call in re.finditer(pattern, text[line:end] if end > 0 else ""):
                if ex.sounds_like_release(call[1]):
                    yield f"{call[1]}({re.sub(r'[(].*[)]', '', call[2])}${call[3]})"
                    break

    def _summary(self, code: Code, parameter: Tree, depth: int) -> Effect:
        found, names = Effect.READS, {parameter}
        for index in range(code.body, len(code.nodes)):
            node = code.nodes[index]
            if (pair := ex.assignment(node)) and names & {
                ex.bare(pair[1]),
                *ex.owners(ex.addressed(pair[1]) or ex.NOTHING),
            }:
                is_local = pair[0].label in code.declarations and pair[0].is_leaf
                names |= {pair[0]} if is_local else set()
                found = max(found, Effect.READS if is_local else Effect.KEEPS)
            elif node.label in ("return", "list", "initializer_pair") and names & {
                *map(ex.bare, node.children)
            }:
                found = max(found, Effect.UNKNOWN if node.label == "return" else Effect.KEEPS)
            for position, argument in enumerate(node.children[1:] if ex.is_a(node, "call") else ()):
                if ex.bare(argument) in names:
                    effect = self.effect(node, position, depth + 1)
                    is_sure = code.parents[code.statement_at(index)] == code.body and not any(
                        i < index for i, _ in code.each("return")
                    )
                    found = max(found, effect if is_sure else min(effect, Effect.MAY_RELEASE))
        return found

    def _tables(self) -> Iterator["Symbols"]:
        table: Symbols | None = self
        while table:
            yield table
            table = table._project

    def _uses(self, word: str) -> Iterator[re.Match[str]]:
        text = self._text
        # A pattern that starts with the word itself is searched many times faster.
        for use in re.finditer(re.escape(word) + r"\b", text):
            if not re.match(r"\w", text[use.start() - 1]):
                yield use

    def _start(self, head: int) -> int:
        """A function's type may stand on the line above its name."""
        above = self._text.rfind("\n", 0, head) + 1
        return above if re.fullmatch(r"[\w \t*]+", self._text[above:head]) else head

    def _parsed(self, name: str) -> Code | None:
        head, *others = self._heads[name]
        end = self._text.find("\n}", head, head + _MAX_FUNCTION)
        if others or end < 0:
            return None
        root = syntax.parse(as_parsed(self._text[self._start(head) : end + 2]), cpp=False)
        found = next(syntax.definitions(root), None)
        if found is None or found.type != "function_definition" or found.children[-1].has_error:
            return None
        return Code(syntax.function_tree(found))

    @functools.cached_property
    def _text(self) -> str:
        bare = (
            _COMMENT.sub(lambda m: m[1] or " ", re.sub(r"\r\n?", "\n", t)) for t in self._texts()
        )
        return "\n" + "\n;\n".join(bare) + "\n"

    @functools.cached_property
    def _macros(self) -> dict[str, str]:
        found = ((m[1], m[3].replace("\\\n", " ").strip()) for m in _MACRO.finditer(self._text))
        return dict(sorted(found, key=lambda pair: len(pair[1])))

    @functools.cached_property
    def _heads(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for head in _HEAD.finditer(self._text):
            found.setdefault(head[1], []).append(head.start())
        return found

    @functools.cached_property
    def _typedefs(self) -> dict[str, str]:
        return {found[2]: found[1] for found in _TYPEDEF.finditer(self._text)}

    @functools.cached_property
    def _fatal(self) -> set[str]:
        text, names = self._text, set()
        lower = text.encode("ascii", "replace").lower().decode()
        for mark in (mark for word in _NO_RETURN for mark in word.finditer(lower)):
            start = max(
                text.rfind(sign, max(0, mark.start() - 300), mark.start()) for sign in ";}#"
            )
            declaration = re.split(r"[;{]", text[start + 1 : mark.end() + 300])[0]
            called = (
                re.findall(r"\b([a-z]\w*)\s*\(", declaration)
                if start >= 0 and text[start] != "#"
                else []
            )
            names.update(called[:1])
        return names
