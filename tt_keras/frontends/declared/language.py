"""A declared language: its parser, and its syntax trees as `Tree`s that keep every token."""

import ast
import functools
import importlib
import re
import warnings
from collections.abc import Iterator

import tree_sitter

from tt_keras.config import DataConfig
from tt_keras.errors import InputError
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.frontends.tree_sitter.source import as_parsed
from tt_keras.trees import Tree


class Language:
    """What a config's `data` section declares.

    Attributes:
        suffixes: The extensions of its files.
        blocks: The node types whose children each start a line, one level deeper.
        clauses: Those that start a line at their parent's level.
        fixed: Its keywords and punctuation.
        any_change: Whether a repair may change a unit's signature and its first token.
    """

    def __init__(self, data: DataConfig) -> None:
        self._is_python, self.any_change = data.grammar == "python", data.any_change
        self._grammar = grammar = _load(data.grammar)
        named = {i: grammar.node_kind_is_named(i) for i in range(grammar.node_kind_count)}
        kinds = {grammar.node_kind_for_id(i) or "" for i in named}
        for key in ("unit_types", "token_types", "block_types", "clause_types"):
            for unknown in sorted(_words(getattr(data, key)) - kinds):
                raise InputError(f"data.{key}: the grammar has no node type '{unknown}'")
        self.suffixes = {f".{suffix.lower().lstrip('.')}" for suffix in _words(data.suffixes)}
        self._units, self._atoms = _words(data.unit_types), _words(data.token_types)
        self.blocks, self.clauses = _words(data.block_types), _words(data.clause_types)
        if not (self.suffixes and self._units):
            raise InputError("a declared language needs data.suffixes and data.unit_types")
        visible = (i for i in named if not named[i] and grammar.node_kind_is_visible(i))
        self.fixed = {grammar.node_kind_for_id(i) or "" for i in visible}

    def parse(self, data: bytes) -> tree_sitter.Node:
        """Parses a UTF-8 file. Errors become nodes in the result."""
        return tree_sitter.Parser(self._grammar).parse(data).root_node

    def compiles(self, definition: str) -> bool:
        """Asks Python about its own code, since the grammar accepts even a bare `if x:`."""
        if not self._is_python:
            return True
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(f"if 1:\n{definition}" if definition[:1].isspace() else definition)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    def without_comments(self, text: str) -> str:
        """Blanks the comments in a piece of a file, which need not parse."""
        data = bytearray(as_parsed(text))
        stack = [self.parse(bytes(data))]
        while stack:
            node = stack.pop()
            if node.is_extra and not node.is_error:
                data[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
            else:
                stack += node.children
        return data.decode(errors="surrogatepass")

    def is_unit(self, node: tree_sitter.Node) -> bool:
        """Says whether a node is of a kind that is corrected by itself."""
        return node.is_named and node.type in self._units

    def is_token(self, node: tree_sitter.Node) -> bool:
        """Says whether a node is of a kind that is one token, whatever is inside."""
        return node.type in self._atoms

    def may_become(self, old: Tree, new: Tree) -> bool:
        """Says whether a change is allowed. By default it must keep the signature.

        A unit that ends in a block has one, which is all that comes before the block.
        """
        if self.any_change:
            return True
        has_one = bool(old.children) and old.children[-1].label in self.blocks
        return not has_one or (new.label, new.children[:-1]) == (old.label, old.children[:-1])

    def definitions(self, root: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
        """Yields the outermost units, and the syntax errors outside them."""
        stack = [root]
        while stack:
            node = stack.pop()
            if self.is_unit(node) or node.is_error:
                yield node
            if not self.is_unit(node):
                stack += reversed(node.named_children)

    def children(self, node: tree_sitter.Node) -> list[tree_sitter.Node]:
        """Returns a node's children without comments, or none for a token."""
        inner = () if self.is_token(node) else node.children
        return [child for child in inner if not child.is_extra and (child.text or b"").strip()]

    def convert(self, root: tree_sitter.Node) -> tuple[Tree, list[tree_sitter.Node]]:
        """Returns a node's tree and its tokens. Except for a block, an only child stands in."""
        tokens = []

        def describe(node: tree_sitter.Node) -> tuple[str, list[tree_sitter.Node] | None]:
            while len(children := self.children(node)) == 1 and node.type not in self.blocks:
                node = children[0]
            if children:
                return node.type, children
            tokens.append(node)
            return text_of(node).strip(), None

        return Tree.from_nested(root, describe), tokens


@functools.cache
def of(data: DataConfig) -> Language:
    """Returns the language that a config declares."""
    return Language(data)


def _words(text: str) -> set[str]:
    return set(text.replace(",", " ").split())


def _load(name: str) -> tree_sitter.Language:
    # A model folder may come from anywhere, so it can name nothing but a grammar's package.
    if not re.fullmatch(r"[a-z0-9_]+", name):
        raise InputError(f"data.grammar must be a name such as python, not '{name}'")
    try:
        module = importlib.import_module(f"tree_sitter_{name}")
        make = getattr(module, "language", None) or getattr(module, f"language_{name}")
        return tree_sitter.Language(make())
    except (ImportError, AttributeError):
        package = f"tree-sitter-{name.replace('_', '-')}"
        raise InputError(f"data.grammar={name} needs the package {package}") from None
