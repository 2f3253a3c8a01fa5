"""Parses a troubled C function by itself, with masks over what the grammar cannot read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tree_sitter

from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.parsing import conditionals, lexing, macros, masks, signatures
from tt_keras.frontends.c.parsing.bodies import Body
from tt_keras.frontends.c.parsing.extents import Extent
from tt_keras.frontends.c.parsing.masks import Kind, Mask
from tt_keras.trees import Tree


class Reading(NamedTuple):
    """A function that parses with masks.

    Attributes:
        node: Its node. The text of its nodes is the file's own, and only their bytes locate them.
        masks: The masks in its body, in order.
        loops: The macros that it uses as the head of a loop.
        oddities: Its masked leaves, and the first token of each statement without a semicolon.
        stars: How many stars of its return type are masked.
    """

    node: tree_sitter.Node
    masks: list[Mask]
    loops: set[str]
    oddities: set[str]
    stars: int = 0

    def tree(self) -> Tree:
        """Converts it as `syntax.function_tree` does."""

        def restore(part: Tree) -> Tree:
            for _ in range(self.stars if part.label == "signature" else 0):
                part = Tree("pointer", [part])
            return part

        tree = macros.with_named_loops(syntax.function_tree(self.node), self.loops)
        name, *header, body = tree.children
        return Tree(tree.label, [name, *map(restore, header), body])


class Reader:
    """Parses parts of one file.

    Attributes:
        text: The file, with one character for each byte.
    """

    def __init__(self, data: bytes) -> None:
        self.text = data.decode("latin-1")
        # Nodes look their text up here, so they show the real one once the masks are lifted.
        self._buffer = bytearray(data)

    def function(self, extent: Extent) -> Reading | int:
        """Reads a function, or returns the byte at which that fails."""
        for start, header in self._headers(extent):
            empty = Mask(extent.body + 1, extent.end - 1, Kind.BLANK)
            root = self._parse(start, extent.end, [*header, empty])
            if not root.has_error and _is_one_function(root):
                reading = self.body(start, header, extent.body, extent.end)
                stars = len(extent.signature.lost_stars)
                return reading if isinstance(reading, int) else reading._replace(stars=stars)
        is_closed = self.text[extent.end - 1] == "}"
        return extent.signature.start if is_closed else extent.end - 1

    def body(self, start: int, header: Sequence[Mask], brace: int, end: int) -> Reading | int:
        """Reads a function whose signature parses, and hides as few directives as it can."""
        lexemes, faults, tried = lexing.lex(self.text, brace, end), [], []
        for hiding in conditionals.Hiding:
            tokens, hidden = conditionals.flatten(lexemes, hiding)
            if hidden in tried:
                continue
            tried.append(hidden)
            body = Body(lexing.Code(self.text, tokens))
            found = masks.outermost([*hidden, *body.masks])
            root = self._parse(start, end, [*header, *found])
            fault = macros.fault_in(root, body.loops)
            if fault is None and _is_one_function(root):
                leaves = {self.text[m.start : m.end] for m in found if m.kind is Kind.LEAF}
                return Reading(root.children[0], found, body.loops, leaves | body.unended)
            faults.append(fault.start_byte if fault else end - 1)
        return max(faults)

    def _headers(self, extent: Extent) -> Iterator[tuple[int, list[Mask]]]:
        """Yields ways to show a signature, the most faithful first, and where each starts."""
        signature, start = extent.signature, extent.signature.start
        hidden = [mask for mask in signature.hidden if mask.start >= start]
        cleaned = [*hidden, *signatures.masks(signature)]
        if signature.has_type or lexing.is_macro(signature.name):
            yield start, cleaned
        opaque = list(signatures.opaque_parameters(signature, each=True))
        yield start, [*opaque, *cleaned]
        if start - 2 >= extent.room and self.text[start - 2 : start].strip() in ("", "/", "*/"):
            # The grammar needs a type, and one that is made of white space is in no token.
            self._buffer[start - 2 : start] = b"  "
            yield start - 2, [Mask(start - 2, start - 1, Kind.LEAF), *cleaned]
        yield start, [*signatures.opaque_parameters(signature, each=False), *cleaned]

    def _parse(self, start: int, end: int, shown: Sequence[Mask]) -> tree_sitter.Node:
        real = self._buffer[start:end]
        for mask in masks.outermost(shown):
            self._buffer[mask.start : mask.end] = mask.shown
        root = syntax.parse_range(self._buffer, start, end)
        self._buffer[start:end] = real
        return root


def _is_one_function(root: tree_sitter.Node) -> bool:
    return [child.type for child in root.children] == ["function_definition"]
