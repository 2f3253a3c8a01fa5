"""A C or C++ file as functions, each of which can be repaired by itself."""

import functools
import pathlib
import re
from collections.abc import Callable, Container, Iterator

import tree_sitter

from tt_keras.frontends.base import Document, Note, Patch, Rejected, too_large
from tt_keras.frontends.c import library, rereading, syntax
from tt_keras.frontends.c.layout import Layout
from tt_keras.frontends.c.parsing import discovery, giants, hidden, macros, recovery
from tt_keras.frontends.c.parsing.hidden import Piece
from tt_keras.frontends.c.slots import Slots
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.frontends.tree_sitter.source import Source, first_error, outweighs
from tt_keras.text.edits import apply_edits
from tt_keras.text.splicing import Span, splice
from tt_keras.trees import Tree, Vocabulary

CPP_SUFFIXES = frozenset(".C .c++ .cc .cpp .cxx .h++ .hh .hpp .hxx".split())
SUFFIXES = CPP_SUFFIXES | {".c", ".h"}
HEADER_SUFFIXES = (".h", ".h++", ".hh", ".hpp", ".hxx")

_DIRECTIVE = re.compile(r"(?:^|[\r\n])[ \t]*#[ \t]*(?:include|define|if|pragma)")
_MACRO_CALL = re.compile(r"(?:^\ufeff?|[\r\n])[ \t]*[A-Z_][A-Z\d_]*[ \t]*\(")
_BODY_OR_BRACKET = re.compile(r"[()]|(?<=[);/])\s*\{")
_INCLUDE = re.compile(r'(?:^\ufeff?|[\r\n])[ \t]*#[ \t]*include[ \t]*[<"]([^>"\r\n]+)')
# The C grammar reads some of these without an error, as a function that holds everything else.
_ONLY_CPP = re.compile(rb"^[ \t]*(namespace|class|template|using)\b[ \t]*[\w<{]", re.MULTILINE)
# In Shift JIS, GBK and Big5, a character's second byte can be that of a backslash.
_LOST_LINE = re.compile(rb"//[^\n]{0,2000}[\x80-\xff]\\\r?\n")
_LOST_LINE_CAUSE = (
    "the comment on line {} seems to end in a backslash, which would hide the next line. If the "
    "file is in Shift JIS or the like, give --encoding."
)


def read(
    text: str, vocabulary: Vocabulary, filename: str | None = None, max_nodes: int | None = None
) -> Document:
    """Finds a file's functions. Without a telling extension, the text decides between C and C++.

    A function that is far past `max_nodes` only gets a note, which is quick.
    """
    file = File(text, filename, skips_giants=bool(max_nodes))
    found, keeps = discovery.functions(file.root, file.data, file.cpp), vocabulary.has_leaf
    file.functions += [Function(file, node, keeps) for node in found.sound]
    file.functions += [Function(file, reading.node, keeps, reading) for reading in found.recovered]
    file.functions.sort(key=lambda function: function.node.start_byte)
    notes = [_note(file, skipped) for skipped in found.skipped]
    has_function = bool(file.functions) or any(skipped.name for skipped in found.skipped)
    # Headers often hold macros that the grammar trips over, and nothing to correct.
    is_header = (filename or "").lower().endswith(HEADER_SUFFIXES)
    if not file.functions and (is_header or _MACRO_CALL.search(text)) and not _has_a_body(text):
        return Document([], [])
    if file.root.has_error and not has_function and (notes or not _DIRECTIVE.search(text)):
        message = "cannot parse this line, and found no function to correct"
        notes = notes or [Note(file.line(first_error(file.root)), "", message)]
        notes[0] = notes[0]._replace(kind="unparsable")
    for function in [function for function in file.functions if file.lost_line(function)]:
        file.functions.remove(function)
        cause = _LOST_LINE_CAUSE.format(file.lost_line(function))
        notes.append(Note(function.line, "skipped", f"skipped {function.name}: {cause}"))
    heavy = [f for f in file.functions if max_nodes and file.is_giant(f.node, max_nodes)]
    file.functions = [function for function in file.functions if function not in heavy]
    notes += (too_large(function, max_nodes or 0) for function in heavy)
    return Document(file.functions, notes)


def _has_a_body(text: str) -> bool:
    """A block among a macro's arguments is no function's body."""
    depth = 0
    for found in _BODY_OR_BRACKET.findall(text):
        depth = max(0, depth + {"(": 1, ")": -1}.get(found, 0))
        if found.endswith("{") and not depth:
            return True
    return bool(depth)


def _note(file: Source, skipped: discovery.Skipped) -> Note:
    line, fault = (file.lines.number(file.offset(byte)) for byte in (skipped.start, skipped.fault))
    if not skipped.name:
        return Note(line, "skipped", "skipped: cannot parse the definition around here")
    return Note(line, "skipped", f"skipped {skipped.name}: cannot parse line {fault}")


def says_cpp(filename: str | None, source: bytes) -> bool:
    """Says whether a file's extension, or else its text, is plainly that of C++."""
    suffix = pathlib.PurePath(filename or "").suffix
    return suffix != ".c" and (
        suffix.lower() in {*CPP_SUFFIXES, ".c"} or bool(_ONLY_CPP.search(source))
    )


class File(Source):
    """A parsed C or C++ file. With `skips_giants`, the parser sees their bodies as empty."""

    def __init__(self, text: str, filename: str | None, skips_giants: bool = False) -> None:
        super().__init__(text)
        self._unparsed = list(giants.bodies(self.data)) if skips_giants else []
        for start, end in self._unparsed:
            self.data = self.data[:start].ljust(end) + self.data[end:]
        self.filename, self.functions = filename, list[Function]()
        certainly_c = pathlib.PurePath(filename or "").suffix == ".c"
        self.cpp = says_cpp(filename, self.data)
        self.root = syntax.parse(self.data, self.cpp)
        if self.root.has_error and not self.cpp and not certainly_c:
            other = syntax.parse(self.data, cpp=True)
            if _sound_functions(other) > _sound_functions(self.root):
                self.cpp, self.root = True, other
        if self.root.has_error:
            data = macros.without_attributes(self.data, discovery.definitions(self.root), self.cpp)
            self.root = self.root if data == self.data else syntax.parse(data, self.cpp)

    def is_giant(self, node: tree_sitter.Node, max_nodes: int) -> bool:
        """Says whether a definition is far past a limit."""
        is_unparsed = any(node.start_byte < start < node.end_byte for start, _ in self._unparsed)
        return is_unparsed or outweighs(node, max_nodes)

    def lost_line(self, function: "Function") -> int:
        """Returns the line of a function's comment that may swallow the next by mistake, or 0."""
        start, end = function.node.byte_range
        found = _LOST_LINE.search(self.data, start, end) if not self.text.isascii() else None
        return self.lines.number(self.offset(found.start())) if found else 0

    @functools.cached_property
    def includes(self) -> set[str]:
        return set(_INCLUDE.findall(self.text))

    @functools.cached_property
    def words(self) -> set[str]:
        """Everything that a new variable must not be called."""
        return set(re.findall(r"\w+", self.text))

    @functools.cached_property
    def names(self) -> set[str]:
        """The names that any function can see, as far as this file shows."""
        names = {name for f in self.functions for name in set(f.raw.leaves()) - f.variables}
        inside = discovery.Ranges([f.node.byte_range for f in self.functions])
        stack = [self.root]
        while stack:
            node = stack.pop()
            if inside.covers(*node.byte_range):
                continue
            if node.type.endswith(("identifier", "primitive_type")) and not node.child_count:
                names.add(text_of(node))
            elif node.type == "parameter_declaration":
                stack += filter(None, [node.child_by_field_name("type")])
            else:
                stack += node.children
        return names


def _sound_functions(root: tree_sitter.Node) -> int:
    return sum(
        n.type == "function_definition" and not n.has_error for n in syntax.definitions(root)
    )


class Function:
    """A function definition without syntax errors: a `Unit`.

    Attributes:
        file: The file that holds it.
        name: Its name.
        line: Its first line.
        node: Its node in tree-sitter's tree.
    """

    def __init__(
        self,
        file: File,
        node: tree_sitter.Node,
        keeps: Callable[[str], bool],
        reading: recovery.Reading | None = None,
    ) -> None:
        self.file, self.node, self._keeps, self._reading = file, node, keeps, reading
        self.name = " ".join(text_of(syntax.name_node(node)).split())
        self.line = file.line(next(child for child in node.children if text_of(child).strip()))

    @functools.cached_property
    def raw(self) -> Tree:
        """Its tree, with the real names and literals."""
        if self._reading:
            return self._reading.tree()
        tree = syntax.function_tree(self.node)
        return macros.with_loops(tree) if self.node.has_error else tree

    @functools.cached_property
    def hidden(self) -> str:
        """The text in its body that its tree leaves out or shows as one leaf, without comments.

        A type or an operator as a macro's argument does not count, since nothing happens in it.
        """
        return hidden.text_of(self._pieces)

    @functools.cached_property
    def _pieces(self) -> list[Piece]:
        return hidden.pieces(self.file, self._reading.masks, self.spans) if self._reading else []

    @functools.cached_property
    def variables(self) -> set[str]:
        """Its parameters and local variables."""
        return syntax.local_names(self.raw)

    @functools.cached_property
    def _slots(self) -> Slots:
        return Slots(self.raw, self._keeps)

    @property
    def tree(self) -> Tree:
        """Its tree, with slots."""
        return self._slots.tree

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that turn `tree` into `corrected`.

        Raises:
            Rejected: The repair changes the signature or a directive, adds a syntax error, or uses
                a name that it cannot.
        """
        if corrected.label != self.tree.label or corrected.children[:-1] != self.tree.children[:-1]:
            raise Rejected("it changes the function's signature")
        new = self.shown(corrected)
        if syntax.without_grouping(new) == syntax.without_grouping(self.raw):
            raise Rejected("it changes nothing but brackets")
        return self.rewrite(new)

    @functools.cached_property
    def spans(self) -> list[Span]:
        """Where each token of its body is."""
        return [self.file.span(token) for token in syntax.GRAMMAR.tokens(self.node.children[-1])]

    @functools.cached_property
    def layout(self) -> Layout:
        """Its body as it stands in the file."""
        return Layout(self.raw.children[-1], self.spans, self.file.lines)

    def rewrite(self, new: Tree, known: Container[str] = ()) -> Patch:
        """Returns the edits that turn `raw` into `new`, without asking whether they are wise.

        It may use the names that are `known` from elsewhere in the project.

        Raises:
            Rejected: The new body cannot be written there.
        """
        file, body = self.file, new.children[-1]
        if body.is_leaf or body.label != self.raw.children[-1].label:
            raise Rejected("it has no body")
        notes = list(self._check_names(new, syntax.local_names(new), known))
        if macros.loops(new) - macros.loops(self.raw):
            raise Rejected("it adds a syntax error")

        spans, tokens = self.spans, self.layout.tokens(body)
        start, end = spans[0].start, spans[-1].end
        if not tokens or (tokens[0].origin, tokens[-1].origin) != (0, len(spans) - 1):
            raise Rejected("it moves the function's own braces")
        words = [file.text[span.start : span.end] for span in spans]
        wide = hidden.widened(spans, words, self._pieces)
        edits = splice(file.text, wide, tokens, file.lines.line_end(start))
        if not edits:
            raise Rejected("it changes no token")
        old, text = file.text[start:end], apply_edits(file.text[:end], edits)[start:]
        pieces = rereading.check(old, text, body, file.cpp, self._reading)
        hidden.check(words, self._pieces, tokens, pieces)
        return Patch(edits, notes)

    def shown(self, tree: Tree) -> Tree:
        """Returns `tree`, or a correction of it, with the file's own names."""
        if tree == self.tree:
            return self.raw
        restored = self._slots.restore(tree, self.file.words)
        return library.without_helpers(restored, self.file.names | self.variables)

    def _check_names(self, new: Tree, declared: set[str], known: Container[str]) -> Iterator[Note]:
        """Yields a note for each header that the repair needs."""
        file, headers = self.file, {}
        keywords = (
            syntax.KEYWORDS | syntax.CPP_KEYWORDS
            if file.cpp
            else syntax.KEYWORDS - syntax.CPP_KEYWORDS
        )
        for token in sorted(set(new.leaves()) - set(self.raw.leaves())):
            if not token.isascii():
                raise Rejected("it makes up text outside ASCII, which the file may not hold")
            if not syntax.is_name(token) or token in keywords or token in file.names:
                continue
            if token in known and token not in library.HEADERS:
                continue
            if token in library.HEADERS:
                if not library.is_included(token, file.includes):
                    headers[library.HEADERS[token]] = token
            elif token not in declared or token in syntax.KEYWORDS:
                raise Rejected(f"'{token}' is neither in the file nor in the standard library")
        for header, token in headers.items():
            message = f"the repair of {self.name} uses {token}, which needs #include <{header}>"
            yield Note(self.line, "include", message)
