"""A C or C++ file as functions, each of which can be repaired by itself."""

import functools
import pathlib
import re
from collections.abc import Callable, Container, Iterator

import tree_sitter

from tt_keras.frontends.base import Document, Note, Patch, Rejected, apply_edits
from tt_keras.frontends.c import checks, library, macros, syntax
from tt_keras.frontends.c.layout import Layout, tokens_of
from tt_keras.frontends.c.slots import Slots
from tt_keras.frontends.grammar import text_of
from tt_keras.frontends.lines import LINE_END
from tt_keras.frontends.source import Source, as_parsed, first_error
from tt_keras.frontends.splice import Span, splice
from tt_keras.trees import Tree, Vocabulary

CPP_SUFFIXES = frozenset(".C .c++ .cc .cpp .cxx .h++ .hh .hpp .hxx".split())
SUFFIXES = CPP_SUFFIXES | {".c", ".h"}

_DIRECTIVE = re.compile(r"(?:^|[\r\n])[ \t]*#[ \t]*(?:include|define|if|pragma)")
_INCLUDE = re.compile(r'(?:^\ufeff?|[\r\n])[ \t]*#[ \t]*include[ \t]*[<"]([^>"\r\n]+)')
_BODY = re.compile(rb"\)\s*\{")
# The C grammar reads some of these without an error, as a function that holds everything else.
_ONLY_CPP = re.compile(rb"^[ \t]*(namespace|class|template|using)\b[ \t]*[\w<{]", re.MULTILINE)


def read(text: str, vocabulary: Vocabulary, filename: str | None = None) -> Document:
    """Finds a file's functions. Without a telling extension, the text decides between C and C++."""
    file = File(text, filename)
    notes: list[Note] = []
    after_error = has_function = False
    for node in _definitions(file.root):
        fault = macros.fault_in(node)
        if node.type == "function_definition" and fault is None:
            file.functions.append(Function(file, node, vocabulary.has_leaf))
        elif name := _name(node):
            where, has_function = file.line(fault or first_error(node)), True
            notes.append(
                Note(file.line(node), "skipped", f"skipped {name}: cannot parse line {where}")
            )
        elif not after_error and (not node.is_error or _BODY.search(node.text or b"")):
            notes.append(
                Note(file.line(node), "skipped", "skipped: cannot parse the definition around here")
            )
        # The blocks that follow an error are the rest of the same function.
        after_error = node.is_error or (after_error and node.type == "compound_statement")
    has_function |= bool(file.functions)
    # Headers often hold macros that the grammar trips over, and nothing to correct.
    if file.root.has_error and not has_function and (notes or not _DIRECTIVE.search(text)):
        message = "cannot parse this line, and found no function to correct"
        notes = notes or [Note(file.line(first_error(file.root)), "", message)]
        notes[0] = notes[0]._replace(kind="unparsable")
    return Document(file.functions, notes)


def _definitions(root: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    """Like `syntax.definitions`, and also finds the functions that a misread one has swallowed."""
    stack = list(syntax.definitions(root))[::-1]
    while stack:
        node = stack.pop()
        body = node.child_by_field_name("body")
        # A macro before `namespace n {` makes that look like a function without parameters.
        is_function = (
            body is None or b"(" in (node.text or b"")[: body.start_byte - node.start_byte]
        )
        if is_function:
            yield node
        if body is not None and (macros.fault_in(node) or not is_function):
            stack += [
                inner
                for part in reversed(body.named_children)
                for inner in list(syntax.definitions(part))[::-1]
                if inner.type == "function_definition"
                and (not is_function or inner.start_point.column <= node.start_point.column)
                and _name(inner) not in syntax.KEYWORDS
            ]


def _name(node: tree_sitter.Node) -> str:
    """Returns the name of a definition, or of the first that an `ERROR` node holds a part of."""
    if node.is_error:
        declarators = (
            c for c in node.children if c.type in ("function_declarator", "pointer_declarator")
        )
        node = next(declarators, node) if _BODY.search(node.text or b"") else node
    if node.child_by_field_name("declarator") is None:
        return ""
    return " ".join(text_of(syntax.name_node(node)).split())[:80]


def says_cpp(filename: str | None, source: bytes) -> bool:
    """Says whether a file's extension, or else its text, is plainly that of C++."""
    suffix = pathlib.PurePath(filename or "").suffix
    return suffix != ".c" and (
        suffix.lower() in {*CPP_SUFFIXES, ".c"} or bool(_ONLY_CPP.search(source))
    )


class File(Source):
    """A parsed C or C++ file."""

    def __init__(self, text: str, filename: str | None) -> None:
        super().__init__(text)
        self.functions: list[Function] = []
        certainly_c = pathlib.PurePath(filename or "").suffix == ".c"
        self.cpp = says_cpp(filename, self.data)
        self.root = syntax.parse(self.data, self.cpp)
        if self.root.has_error and not self.cpp and not certainly_c:
            other = syntax.parse(self.data, cpp=True)
            if _sound_functions(other) > _sound_functions(self.root):
                self.cpp, self.root = True, other
        if self.root.has_error:
            data = macros.without_attributes(self.data, _definitions(self.root), self.cpp)
            self.root = self.root if data == self.data else syntax.parse(data, self.cpp)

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
        inside = {function.node.id for function in self.functions}
        stack = [self.root]
        while stack:
            node = stack.pop()
            if node.type.endswith(("identifier", "primitive_type")) and not node.child_count:
                names.add(text_of(node))
            elif node.type == "parameter_declaration":
                stack += filter(None, [node.child_by_field_name("type")])
            elif node.id not in inside:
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

    def __init__(self, file: File, node: tree_sitter.Node, keeps: Callable[[str], bool]) -> None:
        self.file, self.node, self._keeps = file, node, keeps
        self.name, self.line = " ".join(text_of(syntax.name_node(node)).split()), file.line(node)

    @functools.cached_property
    def raw(self) -> Tree:
        """Its tree, with the real names and literals."""
        tree = syntax.function_tree(self.node)
        return macros.with_loops(tree) if self.node.has_error else tree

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
        if checks.without_grouping(new) == checks.without_grouping(self.raw):
            raise Rejected("it changes nothing but brackets")
        patch = self.rewrite(new)
        if reason := checks.objection(self, new, patch.edits):
            raise Rejected(reason)
        return patch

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
        edits = splice(file.text, spans, tokens, file.lines.line_end(start))
        if not edits:
            raise Rejected("it changes no token")
        self._check_text(file.text[start:end], apply_edits(file.text[:end], edits)[start:], body)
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

    def _check_text(self, old: str, new: str, body: Tree) -> None:
        if _directives(old) != _directives(new):
            raise Rejected("it changes a preprocessor directive")
        root = syntax.parse(as_parsed(f"void f() {new}"), self.file.cpp)
        read_back = [text_of(token).strip() for token in syntax.GRAMMAR.tokens(root)][4:]
        is_one_function = root.named_child_count == 1 and not macros.fault_in(root)
        if not is_one_function or read_back != list(tokens_of(body)):
            raise Rejected("it adds a syntax error")
        found = macros.with_loops(syntax.GRAMMAR.convert(root).children[-1])
        if _grouping(found) != _grouping(body):
            raise Rejected("its text would group differently, as with a dangling else")


def _directives(text: str) -> list[str]:
    return [line.strip() for line in LINE_END.split(text) if line.lstrip().startswith("#")]


def _grouping(tree: Tree) -> list[int]:
    """Sums up what the tokens alone leave open: how far each `if`, macro and operator reaches."""
    labels = ("if", "macro_loop", "binary_expression")
    return [len(node.leaves()) for node in tree.walk() if node.label in labels]
