"""A C or C++ file as Clang reads it: functions, each of which can be repaired by itself."""

import difflib
import functools
import pathlib
import re

from tt_keras.errors import InputError
from tt_keras.frontends.base import Document, Note, Patch, Rejected
from tt_keras.frontends.c.document import says_cpp
from tt_keras.frontends.clang import printing, syntax
from tt_keras.frontends.clang.slots import Slots
from tt_keras.system.build import Build
from tt_keras.text.edits import apply_edits
from tt_keras.text.lines import Lines
from tt_keras.text.splicing import Span, Token, splice
from tt_keras.trees import NO_NODE, Tree


def read(text: str, filename: str | None = None, build: Build | None = None) -> Document:
    """Finds a file's functions. Its compile command, its extension or its text tells C from C++."""
    file = _File(text, filename or "-", build or Build())
    try:
        parsed = file.parse(text)
    except syntax.MissingHeader as error:
        advice = "Give its folder with --include, or give --compile_commands."
        return Document([], [Note(error.line, "unparsable", f"{error}. {advice}")])
    except InputError as error:
        return Document([], [Note(1, "unparsable", str(error))])
    file.errors = len(parsed.errors)
    functions, notes = [], []
    for definition in parsed.definitions():
        try:
            if definition.error:
                raise InputError(definition.error)
            functions.append(Function(file, definition))
        except InputError as error:
            notes.append(Note(definition.line, "skipped", f"skipped {definition.name}: {error}"))
    if parsed.errors and not functions and not notes:
        notes.append(Note(1, "unparsable", f"found no function to correct: {parsed.errors[0][1]}"))
    return Document(functions, notes)


class _File:
    def __init__(self, text: str, filename: str, build: Build) -> None:
        self.text, self.lines, self._name, self.errors = text, Lines(text), filename, 0
        self._data = text.encode(errors="surrogatepass")
        language = "-xc++" if says_cpp(filename, self._data) else "-xc"
        self._arguments = [language, *build.arguments(filename)]

    def parse(self, text: str) -> syntax.Parsed:
        name = "input.c" if self._name == "-" else str(pathlib.Path(self._name).absolute())
        return syntax.Parsed(text.encode(errors="surrogatepass"), name, self._arguments)

    def spans(self, lexemes: list[syntax.Lexeme]) -> list[Span]:
        """Turns offsets in bytes into offsets in characters."""
        offsets, done = [0], 0
        for offset in (x for lexeme in lexemes for x in (lexeme.start, lexeme.end)):
            offsets.append(
                offsets[-1] + len(self._data[done:offset].decode(errors="surrogatepass"))
            )
            done = offset
        return list(map(Span, offsets[1::2], offsets[2::2]))

    @functools.cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.text))


class Function:
    """A function definition without errors: a `Unit`.

    Attributes:
        name: Its name.
        line: Its first line.
        tree: Its tree, with slots.
    """

    def __init__(self, file: _File, definition: syntax.Definition) -> None:
        self._file, self._definition, self._slots = file, definition, Slots(definition.tree)
        self.name, self.line, self.tree = definition.name, definition.line, self._slots.tree

    def source(self, tree: Tree) -> str:
        """Prints this function's tree, or a correction of it, as a whole definition."""
        return printing.print_source(self.shown(tree))

    def shown(self, tree: Tree) -> Tree:
        """Returns `tree`, or a correction of it, with the file's own names."""
        return self._slots.restore(tree, self._file.words)

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that turn `tree` into `corrected`.

        Raises:
            Rejected: The repair changes the signature or a directive, or Clang finds a new error.
        """
        file, lexemes = self._file, self._definition.lexemes
        if (corrected.label, corrected.children[:-1]) != (self.tree.label, self.tree.children[:-1]):
            raise Rejected("it changes the function's signature")
        restored = self.shown(corrected)
        if _directives(restored) != _directives(self._definition.tree):
            raise Rejected("it changes a preprocessor directive")
        printed = list(printing.lay_out(restored))
        old, new = [lexeme.text for lexeme in lexemes], [token.node.label for token in printed]
        if old == new:
            raise Rejected("it changes no token")
        if new[-1:] != ["}"] or new[0] != old[0] or len(new) < 2:
            raise Rejected("it has no body")
        if not all(token.isascii() for token in set(new) - set(old)):
            raise Rejected("it makes up text outside ASCII, which the file may not hold")
        origins = {0: 0, len(new) - 1: len(old) - 1}
        for i, j, size in difflib.SequenceMatcher(
            None, old[1:-1], new[1:-1], False
        ).get_matching_blocks():
            origins |= {j + n: i + n for n in range(1, size + 1)}
        spans = file.spans(lexemes)
        margin = file.lines.indent(spans[0].start)
        indents = (file.lines.indent(span.start).removeprefix(margin) for span in spans)
        step = next(filter(None, indents), "    ")
        tokens = [
            Token(
                node.label,
                origins.get(n, NO_NODE),
                spaced,
                None if level is None else margin + step * level,
                ("", ""),
            )
            for n, (node, spaced, level) in enumerate(printed)
        ]
        edits = splice(file.text, spans, tokens, file.lines.line_end(spans[0].start))
        self._check(apply_edits(file.text, edits), new)
        return Patch(edits, [])

    def _check(self, text: str, tokens: list[str]) -> None:
        try:
            parsed = self._file.parse(text)
        except InputError as error:
            raise Rejected(str(error)) from None
        if len(parsed.errors) > self._file.errors:
            raise Rejected(f"Clang finds an error in it: {parsed.errors[-1][1]}")
        if not any([x.text for x in found.lexemes] == tokens for found in parsed.definitions()):
            raise Rejected("its text would read as other tokens")


def _directives(tree: Tree) -> list[Tree]:
    return [node for node in tree.walk() if node.is_leaf and node.label[:1] == "#"]
