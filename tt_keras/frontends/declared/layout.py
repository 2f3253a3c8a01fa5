"""Lays out a corrected function as tokens, with the spacing that its file has elsewhere."""

import collections
import itertools
import re
from collections.abc import Sequence

import tree_sitter

from tt_keras.frontends.declared.language import Language
from tt_keras.text.lines import Lines
from tt_keras.text.splicing import Span, Token, shifted
from tt_keras.trees import NO_NODE, FlatTree, Tree
from tt_keras.trees.matching import match_nodes

# A node's type and two neighbouring children: each a keyword or punctuation, or else empty.
Spacing = dict[tuple[str, str, str], bool]
_NO_SPACE_BEFORE, _NO_SPACE_AFTER = frozenset(",;:.)]"), frozenset("([.")
_ARGUMENTS = re.compile("argument|parameter")


def spacing_of(language: Language, root: tree_sitter.Node) -> Spacing:
    """Finds out between which neighbours a file usually has a space."""
    votes: dict[tuple[str, str, str], int] = collections.defaultdict(int)
    stack = [root]
    while stack:
        children = language.children(node := stack.pop())
        for a, b in itertools.pairwise(() if node.has_error else children):
            if a.end_point.row == b.start_point.row:
                left, right = ("" if child.is_named else child.type for child in (a, b))
                # Commas are spaced alike in every kind of node.
                for kind in (node.type, "") if "," in (left, right) else (node.type,):
                    votes[kind, left, right] += 1 if b.start_byte > a.end_byte else -1
        stack += children
    return {key: vote > 0 for key, vote in votes.items()}


class Layout:
    """A function as it stands in a file.

    Args:
        language: Its language.
        tree: Its tree.
        spans: Where each of its leaves is.
        lines: The file's lines.
        spacing: The file's conventions.
    """

    def __init__(
        self, language: Language, tree: Tree, spans: Sequence[Span], lines: Lines, spacing: Spacing
    ) -> None:
        self._language, self._old, self._spacing = language, FlatTree(tree), spacing
        self._first, self._is_tokenized = _first_leaves(self._old), is_tokenized(tree, spans)
        self._margin = lines.indent(spans[0].start)
        # The indentation of each token that starts a line.
        self._indents = {
            number: indent
            for number, span in enumerate(spans)
            if lines.column(span.start) == len(indent := lines.indent(span.start)) + 1
        }
        bodies = (i for i, node in enumerate(self._old.nodes) if node.label in language.blocks)
        inner = next(filter(None, map(self._inner_indent, bodies)), "")
        self._step = inner.removeprefix(self._margin) or "    "

    def tokens(self, tree: Tree) -> list[Token]:
        """Lays out a corrected function, and says which old token each of its tokens is."""
        new = FlatTree(tree)
        origins = match_nodes(self._old, new, pair_roots=True)
        for target, source in list(origins.items()):
            if new.nodes[target] == self._old.nodes[source]:
                origins.update((target + n, source + n) for n in range(new.nodes[target].size))
        levels, shifts = [self._margin] * tree.size, [("", "")] * tree.size
        tokens: list[Token] = []
        indent, spaced = None, iter(spaces(self._language, self._spacing, tree, self._is_tokenized))
        for index, (node, parent) in enumerate(zip(new.nodes, new.parents, strict=True)):
            if parent != NO_NODE:
                levels[index], shifts[index] = levels[parent], shifts[parent]
                level = self._level(new, index, origins, levels[parent], shifts[parent])
                if level is not None:
                    leaf = next(
                        (i for i in range(index, new.end(index)) if new.nodes[i].is_leaf), 0
                    )
                    was = self._indents.get(self._first[origins[leaf]]) if leaf in origins else None
                    indent = levels[index] = level
                    shifts[index] = shifts[index] if was is None else (was, level)
            if node.is_leaf:
                origin = self._first[origins[index]] if index in origins else NO_NODE
                tokens.append(Token(node.label, origin, next(spaced), indent, shifts[index]))
                indent = None
        return tokens

    def _level(
        self, new: FlatTree, index: int, origins: dict[int, int], outer: str, shift: tuple[str, str]
    ) -> str | None:
        """Returns the indentation of a node that starts a line."""
        node, parent = new.nodes[index], new.parents[index]
        if not node.is_leaf and node.label in self._language.clauses:
            return outer
        if new.nodes[parent].label not in self._language.blocks:
            return None
        if node.is_leaf and node.label in ("{", ";", "}"):
            return outer if node.label == "}" else None
        was = self._inner_indent(origins[parent]) if parent in origins else None
        inner = None if was is None else shifted(was, shift)
        return inner if inner is not None and len(inner) > len(outer) else outer + self._step

    def _inner_indent(self, block: int) -> str | None:
        statements = (i for i in self._old.children(block) if self._old.nodes[i].label not in "{}")
        return next((self._indents.get(self._first[i]) for i in statements), None)


def on_one_line(tokens: Sequence[Token]) -> list[Token]:
    """Takes the line breaks out of a layout."""
    return [x if x.indent is None else x._replace(spaced=True, indent=None) for x in tokens]


def is_tokenized(tree: Tree, spans: Sequence[Span]) -> bool:
    """Says whether a tree's tokens stand apart, even those that people write close up.

    A tokenised corpus may still write a name with dots as one word.
    """
    tokens = tree.leaves()
    neighbours = zip(itertools.pairwise(tokens), itertools.pairwise(spans), strict=True)
    are_apart = all("." in pair or left.end < right.start for pair, (left, right) in neighbours)
    return are_apart and not _NO_SPACE_BEFORE.isdisjoint(set(tokens) - {"."})


def spaces(language: Language, spacing: Spacing, tree: Tree, tokenized: bool) -> list[bool]:
    """Says for each token of a tree whether a space goes before it, if it starts no line."""
    flat, found, previous, first = FlatTree(tree), [], None, 0
    for index, node in enumerate(flat.nodes):
        first = index if flat.siblings[index] != NO_NODE else first
        if node.is_leaf:
            around = (flat.nodes[x] for x in (flat.parents[first], flat.siblings[first], first))
            given = language, spacing, tokenized, previous or "", node.label
            found.append(previous is not None and _is_spaced(*given, *around))
            previous = node.label
    return found


def _is_spaced(
    language: Language,
    spacing: Spacing,
    tokenized: bool,
    previous: str,
    token: str,
    parent: Tree,
    *pair: Tree,
) -> bool:
    """The pair is the two children of `parent` that meet between the two tokens."""
    left, right = (n.label if n.is_leaf and n.label in language.fixed else "" for n in pair)
    if tokenized:
        return "." not in (left, right) or spacing.get((parent.label, left, right), True)
    opens_arguments = token in "([" and (pair[1].is_leaf or _ARGUMENTS.search(pair[1].label))
    is_call = opens_arguments and (previous in ")]" or previous not in language.fixed)
    # As in `-1` and `*rest`, and as in `f(key=1)`.
    is_operand = len(parent.children) == 2 and left in ("-", "+", "~", "!", "*", "**", "&")
    is_named = (
        "=" in (left, right) and len(parent.children) == 3 and _ARGUMENTS.search(parent.label)
    )
    is_tight = token in _NO_SPACE_BEFORE or previous in _NO_SPACE_AFTER
    usual = spacing.get(("", left, right), not (is_call or is_operand or is_named or is_tight))
    return spacing.get((parent.label, left, right), usual)


def _first_leaves(flat: FlatTree) -> list[int]:
    """Counts the leaves before each node."""
    return [0, *itertools.accumulate(int(node.is_leaf) for node in flat.nodes)]
