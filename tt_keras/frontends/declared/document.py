"""A file in a declared language as functions, each of which can be repaired by itself."""

import contextlib
import functools
from collections.abc import Callable, Sequence

import tree_sitter

from tt_keras.frontends.base import Document, Note, Patch, Rejected, Unit, too_large
from tt_keras.frontends.declared import broken, comments, layout
from tt_keras.frontends.declared.file import File
from tt_keras.frontends.declared.language import Language
from tt_keras.frontends.declared.unit import SlottedUnit
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.frontends.tree_sitter.source import as_parsed, first_error, outweighs
from tt_keras.text.edits import apply_edits
from tt_keras.text.lines import LINE_END
from tt_keras.text.splicing import Span, Token, splice
from tt_keras.trees import NO_NODE, Tree, Vocabulary


def read(
    language: Language,
    text: str,
    vocabulary: Vocabulary,
    max_nodes: int | None = None,
) -> Document:
    """Finds a file's functions. One that is far past `max_nodes` only gets a note.

    So does a syntax error, unless the vocabulary shows that its model has learned to repair those.
    """
    file, functions, notes = File(language, text), [], []
    can_repair = broken.LABEL in vocabulary.parents and file.root.has_error
    errors = list(broken.stretches(file, vocabulary.has_leaf)) if can_repair else []
    taken = [range(x.nodes[0].start_byte, x.nodes[-1].end_byte) for x in errors]
    for node in language.definitions(file.root):
        if any(node.start_byte in stretch for stretch in taken):
            continue
        if node.has_error:
            what = f"skipped {_name(node)}" if language.is_unit(node) else "skipped"
            where = file.line(first_error(node))
            notes.append(Note(file.line(node), "skipped", f"{what}: cannot parse line {where}"))
        else:
            functions.append(Function(file, node, vocabulary.has_leaf))
    if notes and not functions:
        notes[0] = notes[0]._replace(kind="unparsable")
    giants = [f for f in functions if max_nodes and outweighs(f.node, max_nodes)]
    notes += (too_large(function, max_nodes or 0) for function in giants)
    units: list[Unit] = [*(function for function in functions if function not in giants), *errors]
    return Document(sorted(units, key=lambda unit: unit.line), notes)


def _name(node: tree_sitter.Node) -> str:
    name = node.child_by_field_name("name")
    return " ".join(text_of(name).split())[:80] if name else "a function"


class Function(SlottedUnit):
    """A definition without syntax errors: a `Unit`.

    Attributes:
        name: Its name.
        line: Its first line.
        node: Its node in tree-sitter's tree.
    """

    def __init__(self, file: File, node: tree_sitter.Node, keeps: Callable[[str], bool]) -> None:
        self._file, self.node, self._keeps = file, node, keeps
        self.name, self.line = _name(node), file.line(node)

    @functools.cached_property
    def raw(self) -> Tree:
        """Its tree, with the real names and literals."""
        return self._file.language.convert(self.node)[0]

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that turn `tree` into `corrected`.

        A function on one line stays on it, unless the language needs a line break.

        Raises:
            Rejected: The repair changes the signature, makes up a name, or does not read back.
        """
        file, language, new = self._file, self._file.language, self.shown(corrected)
        if not language.may_become(self.raw, new):
            raise Rejected("it changes the function's signature")
        file.check_new_tokens(self.raw, new, self._keeps)
        spans = list(map(file.span, language.convert(self.node)[1]))
        tokens = layout.Layout(language, self.raw, spans, file.lines, file.spacing).tokens(new)
        if not tokens or (tokens[0].origin != 0 and not language.any_change):
            raise Rejected("it moves the function's start")
        if not LINE_END.search(file.text, spans[0].start, spans[-1].end):
            with contextlib.suppress(Rejected):
                return self._written(new, spans, layout.on_one_line(tokens))
        return self._written(new, spans, tokens)

    def _written(self, new: Tree, spans: Sequence[Span], tokens: Sequence[Token]) -> Patch:
        file, language = self._file, self._file.language
        # Empty tokens at both ends let a repair change the first token and the last.
        first, (end, indent) = spans[0].start, self._end(spans[-1].end)
        spans = [Span(first, first), *spans, Span(end, end)]
        tokens = [
            Token("", 0, False, None, ("", "")),
            *(x if x.origin == NO_NODE else x._replace(origin=x.origin + 1) for x in tokens),
            Token("", len(spans) - 1, False, indent, ("", "")),
        ]
        spans, tokens = comments.attached(file.text, spans, tokens)
        edits = splice(file.text, spans, tokens, file.lines.line_end(end))
        if not edits:
            raise Rejected("it changes no token")
        text = apply_edits(file.text, edits)
        start, growth = file.lines.start(self.line), len(text) - len(file.text)
        if language.compiles(file.text[start:end]) and not language.compiles(
            text[start : end + growth]
        ):
            raise Rejected("it adds a syntax error")
        root = language.parse(as_parsed(text))
        found = (n for n in language.definitions(root) if n.start_byte == self.node.start_byte)
        if not any(not node.has_error and language.convert(node)[0] == new for node in found):
            raise Rejected("its text would read as another tree")
        return Patch(edits, [])

    def _end(self, last: int) -> tuple[int, str | None]:
        """Returns the start of the next line, unless more code or no line end comes first."""
        file, node = self._file, self.node
        while (following := node.next_sibling) is None or following.is_extra:
            if (further := following or node.parent) is None:
                break
            node = further
        line_end = LINE_END.search(file.text, last)
        if line_end is None or (following and file.line(following) == file.lines.number(last)):
            return last, None
        return line_end.end(), ""
