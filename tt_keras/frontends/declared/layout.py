"""Lays out a corrected function as tokens, with the spacing that its file has elsewhere."""

import collections
import itertools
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


def spacing_of(language: Language, root: tree_sitter.Node) -> Spacing:
    """Finds out between which neighbours a file usually has a space."""
    votes: dict[tuple[str, str, str], int] = collections.defaultdict(int)
    stack = [root]
    while stack:
        children = language.children(node := stack.pop())
        for a, b in itertools.pairwise(children):
            if a.end_point.row == b.start_point.row:
                left, right = ("" if child.is_named else child.type for child in (a, b))
                votes[node.type, left, right] += 1 if b.start_byte > a.end_byte else -1
        stack += children
    return {key: vote > 0 for key, vote in votes.items()}


class Layout:
    """A function as it stands in a file.

    Args:
        language: Its language.
        tree: Its tree.
        spans: Where each of its leaves is.
        lines: The file's lines.
        spacing: The file's habits.
    """

    def __init__(
        self, language: Language, tree: Tree, spans: Sequence[Span], lines: Lines, spacing: Spacing
    ) -> None:
        self._language, self._old, self._spacing = language, FlatTree(tree), spacing
        self._first = _first_leaves(self._old)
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
        indent, first = None, 0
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
            first = index if new.siblings[index] != NO_NODE else first
            if node.is_leaf:
                origin = self._first[origins[index]] if index in origins else NO_NODE
                spaced = bool(tokens) and self._is_spaced(new, first, tokens[-1].text, node.label)
                tokens.append(Token(node.label, origin, spaced, indent, shifts[index]))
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

    def _is_spaced(self, new: FlatTree, index: int, previous: str, token: str) -> bool:
        """`index` is the largest node that starts with the token."""
        fixed, pair = self._language.fixed, (new.nodes[new.siblings[index]], new.nodes[index])
        left, right = (n.label if n.is_leaf and n.label in fixed else "" for n in pair)
        is_call = token in "([" and (previous in ")]" or previous not in fixed)
        siblings = new.nodes[new.parents[index]].children
        # As in `-1` and `*rest`.
        is_operand = len(siblings) == 2 and left in ("-", "+", "~", "!", "*", "**", "&")
        usual = not (
            is_call or is_operand or token in _NO_SPACE_BEFORE or previous in _NO_SPACE_AFTER
        )
        return self._spacing.get((new.nodes[new.parents[index]].label, left, right), usual)


def _first_leaves(flat: FlatTree) -> list[int]:
    """Counts the leaves before each node."""
    return [0, *itertools.accumulate(int(node.is_leaf) for node in flat.nodes)]
