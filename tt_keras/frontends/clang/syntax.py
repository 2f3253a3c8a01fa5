"""Parses a file with libclang, and turns its function definitions into trees of tokens.

A cursor's own `get_tokens` is wrong inside macros. So each function is tokenised once, and a token
goes to the deepest cursor whose offsets hold it. Whatever the cursors say, no token is lost.
"""

import bisect
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clang import cindex

from tt_keras.errors import InputError
from tt_keras.frontends.c import syntax as tree_sitter_syntax
from tt_keras.frontends.clang.vocabulary import GRAMMAR, KINDS
from tt_keras.trees import Tree

_FUNCTIONS = {
    "FUNCTION_DECL", "CXX_METHOD", "CONSTRUCTOR", "DESTRUCTOR", "CONVERSION_FUNCTION",
    "FUNCTION_TEMPLATE",
}  # fmt: skip
_SCOPES = {
    "NAMESPACE", "LINKAGE_SPEC", "UNEXPOSED_DECL", "CLASS_DECL", "STRUCT_DECL", "UNION_DECL",
    "CLASS_TEMPLATE", "CLASS_TEMPLATE_PARTIAL_SPECIALIZATION", "FRIEND_DECL",
}  # fmt: skip
# These have statements as children, and Clang leaves the semicolon out of a statement's extent.
_LAST_IS_STATEMENT = {
    "WHILE_STMT", "FOR_STMT", "CXX_FOR_RANGE_STMT", "SWITCH_STMT", "CASE_STMT", "DEFAULT_STMT",
    "LABEL_STMT",
}  # fmt: skip
_MISSING = re.compile(r"'(.+?)' file not found")
_LINE_END = re.compile(rb"(?<![\\\r])(\r|\n)")
# Clang recurses, and a few thousand levels crash the process.
MAX_DEPTH = 1000


class Lexeme(NamedTuple):
    """A token and its offsets, in bytes of UTF-8."""

    text: str
    start: int
    end: int


class Definition(NamedTuple):
    """A function definition.

    Attributes:
        name: Its name.
        line: Its first line.
        lexemes: Its tokens, without comments.
        tree: Those tokens under Clang's kinds of node, without the ones that a kind implies.
        error: The first error in it, or the empty string.
    """

    name: str
    line: int
    lexemes: list[Lexeme]
    tree: Tree
    error: str


class MissingHeader(InputError):
    """A file includes a header that cannot be found. `line` is where, or 1 if a header does it."""

    def __init__(self, header: str, line: int, through: str) -> None:
        super().__init__(f"cannot find the header '{header}'{through}")
        self.header, self.line = header, line


class Parsed:
    """One file, parsed from memory.

    Raises:
        MissingHeader: Without its headers, Clang would drop most of a file's statements.
    """

    def __init__(self, source: bytes, filename: str, arguments: Sequence[str]) -> None:
        if _is_too_deep(source):
            raise InputError(f"nested past the limit of {MAX_DEPTH:,} levels")
        # libclang takes only names that are UTF-8.
        self._source, self._name = source, os.fsencode(filename).decode(errors="replace")
        options = [*arguments, "-w", "-ferror-limit=0", "-fno-spell-checking"]
        try:
            self._unit = cindex.Index.create().parse(self._name, options, [(self._name, source)])
        except cindex.TranslationUnitLoadError:
            raise InputError(
                f"Clang cannot start on this file with {' '.join(arguments)}"
            ) from None
        self.errors: list[tuple[int, str]] = []
        for found in self._unit.diagnostics:
            place, own = found.location, self._holds(found.location)
            if missing := _MISSING.match(found.spelling):
                through = "" if own or not place.file else f", which {place.file.name} includes"
                raise MissingHeader(missing[1], place.line if own else 1, through)
            if own and found.severity >= cindex.Diagnostic.Error:
                self.errors.append((place.offset, f"line {place.line}: {found.spelling}"))

    def definitions(self) -> Iterator[Definition]:
        """Yields the functions that the file itself defines, in order."""
        stack = list(self._unit.cursor.get_children())[::-1]
        while stack:
            cursor = stack.pop()
            if not self._holds(cursor.location):
                continue
            if (kind := _kind(cursor)) in _SCOPES:
                stack += list(cursor.get_children())[::-1]
            elif kind in _FUNCTIONS and cursor.is_definition():
                start, end = cursor.extent.start, cursor.extent.end
                lexemes = self._lexemes(start.offset, end.offset)
                # A macro can define a function too.
                if len(lexemes) > 1 and lexemes[-1].text == "}":
                    errors = (text for at, text in self.errors if start.offset <= at <= end.offset)
                    tree = _Builder(lexemes).tree(cursor)
                    yield Definition(cursor.spelling, start.line, lexemes, tree, next(errors, ""))

    def _holds(self, location: cindex.SourceLocation) -> bool:
        return location.file is not None and location.file.name == self._name

    def _lexemes(self, start: int, end: int) -> list[Lexeme]:
        """A directive is one lexeme, because its spacing matters."""
        spans: list[tuple[int, int]] = []
        in_directive, done = False, start
        for token in self._unit.get_tokens(extent=self._unit.get_extent(self._name, (start, end))):
            extent = token.extent
            first, last = extent.start.offset, extent.end.offset
            in_directive = in_directive and not _LINE_END.search(self._source, done, first)
            done = last
            if token.kind != cindex.TokenKind.COMMENT and first < end:
                first = spans.pop()[0] if in_directive else first
                spans.append((first, last))
                in_directive = self._source.startswith(b"#", first)
        texts = (re.sub(rb"\\\r?\n", b"", self._source[first:last]) for first, last in spans)
        return [
            Lexeme(t.decode(errors="surrogatepass"), *s) for t, s in zip(texts, spans, strict=True)
        ]


def _is_too_deep(source: bytes) -> bool:
    """Asks tree-sitter, which does not recurse."""
    level, depth = [tree_sitter_syntax.parse(source, cpp=True)], 0
    while level and depth <= MAX_DEPTH:
        depth += 1
        # A subtree with fewer nodes than the levels that are left cannot reach the limit.
        level = [
            c for node in level for c in node.children if c.descendant_count + depth > MAX_DEPTH
        ]
    return bool(level)


def _kind(cursor: cindex.Cursor) -> str:
    try:
        return str(cursor.kind.name)
    except ValueError:  # The bindings do not know every kind.
        return "OTHER"


class _Node(NamedTuple):
    """A cursor, and the range of the function's tokens that it holds."""

    cursor: cindex.Cursor
    first: int
    end: int
    is_statement: bool


class _Builder:
    def __init__(self, lexemes: Sequence[Lexeme]) -> None:
        self._lexemes = lexemes
        self._starts = [lexeme.start for lexeme in lexemes]

    def tree(self, function: cindex.Cursor) -> Tree:
        root = _Node(function, 0, len(self._lexemes), False)
        return Tree.from_nested(root, self._describe).transform(_without_implied_tokens)

    def _describe(self, node: "_Node | Tree") -> tuple[str, Sequence["_Node | Tree"] | None]:
        if isinstance(node, Tree):
            return node.label, None if node.is_leaf else node.children
        kind = _kind(node.cursor)
        if node.is_statement and not kind.endswith("_STMT") and self._text(node.end - 1) == ";":
            return "EXPR_STMT", [node._replace(end=node.end - 1, is_statement=False), Tree(";")]
        children = self._children(node, kind)
        if len(children) == 1 and children[0][1:3] == node[1:3]:
            # A cast or a copy that the source does not show, or else the inside of a macro.
            if kind not in ("UNEXPOSED_EXPR", "CALL_EXPR") or self._is_macro(node):
                return "MACRO_INSTANTIATION", self._loose(node.first, node.end)
            return "", children
        items: list[_Node | Tree] = []
        done = node.first
        for child in children:
            items += [*self._loose(done, child.first), child]
            done = child.end
        label = "FUNCTION_DECL" if kind in _FUNCTIONS else kind if kind in KINDS else "OTHER"
        return label, [*items, *self._loose(done, node.end)]

    def _is_macro(self, node: _Node) -> bool:
        """Says whether a call's callee covers the call, as only the expansion of a macro does."""
        callee = next(node.cursor.get_children())
        return _kind(node.cursor) == "CALL_EXPR" and callee.type.kind == cindex.TypeKind.POINTER

    def _children(self, node: _Node, kind: str) -> list[_Node]:
        cursors, found, done = list(node.cursor.get_children()), [], node.first
        for number, cursor in enumerate(cursors):
            extent = cursor.extent
            first, end = (
                bisect.bisect_left(self._starts, x.offset) for x in (extent.start, extent.end)
            )
            is_statement = (
                kind == "COMPOUND_STMT"
                or (kind == "IF_STMT" and number > 0)
                or (kind == "DO_STMT" and number == 0)
                or (kind in _LAST_IS_STATEMENT and number == len(cursors) - 1)
            )
            # In `int a, b;` the second declaration starts at `int` too.
            first = max(first, done) if _kind(cursor) == "VAR_DECL" else first
            if done <= first < end <= node.end:
                unfinished = is_statement and end < node.end and self._text(end - 1) != ";"
                is_block = self._text(end - 1) == "}" and _kind(cursor).endswith("_STMT")
                done = end + (unfinished and not is_block and self._text(end) == ";")
                found.append(_Node(cursor, first, done, is_statement))
        return found

    def _text(self, number: int) -> str:
        return self._lexemes[number].text

    def _loose(self, first: int, end: int) -> list[Tree]:
        """Returns tokens that no child holds."""
        texts = map(self._text, range(first, end))
        return [Tree("DIRECTIVE", [text]) if text[0] == "#" else Tree(text) for text in texts]


def _without_implied_tokens(node: Tree) -> Tree:
    if node.is_leaf:
        return node
    if not node.label:
        return node.children[0]
    formed = GRAMMAR.match(node.label, node.children)
    single = len(node.children) == 1 and node.children[0].is_leaf
    if single and (formed is None or formed.children) and node.label != "DIRECTIVE":
        return node.children[0]
    return formed or Tree("OTHER", node.children)
