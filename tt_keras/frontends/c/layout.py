"""Lays out a corrected function body as tokens, in the style of the body that it replaces."""

import collections
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c.syntax import GRAMMAR
from tt_keras.frontends.tree_sitter.grammar import Part
from tt_keras.text.lines import Lines
from tt_keras.text.splicing import Span, Token, shifted
from tt_keras.trees import NO_NODE, FlatTree, Tree
from tt_keras.trees.matching import match_nodes

_CONTROL = frozenset("if while do switch for".split())
_STATEMENTS = frozenset(
    """block stmt declare if while do for switch case default label goto break continue
    return macro_loop""".split()
)
_DIRECTIVE = re.compile(r"#\s*\w|preproc_(if|el|def$|call|function|include)")
_CONTROL_BLOCK = re.compile(r"\b(?:if|for|while) ?\([^\r\n]{0,200}\)[ \t]*([\r\n]\s*)?\{")
_BRACE_BELOW = re.compile(r"^( *)(?:if|for|while) ?\(.{0,200}\)\r?\n( *)\{", re.MULTILINE)
_CALL = re.compile(r"^[ \t]+(?!(?:if|for|while|switch|return)\b)\w+( ?)\(", re.MULTILINE)
_NEAR_LINES = 300
_NO_SPACE_BEFORE = frozenset(",;)]")
_NO_SPACE_AFTER = frozenset("([")


class _Place(NamedTuple):
    """How a node starts, and the indentation of the statement that it is or belongs to."""

    spaced: bool
    starts_line: bool
    indent: str
    shift: tuple[str, str]


def _parts(node: Tree) -> list[Part]:
    parts = GRAMMAR.parts(node)
    if parts is None:
        raise Rejected(f"'{node.label}' cannot have {len(node.children)} parts")
    return parts


def tokens_of(tree: Tree) -> Iterator[str]:
    """Yields a tree's tokens, with those that its forms imply."""
    stack: list[Tree | str] = [tree]
    while stack:
        item = stack.pop()
        if isinstance(item, str) or item.is_leaf:
            yield item if isinstance(item, str) else item.label
        else:
            parts = reversed(_parts(item))
            stack += [item.children[p.item] if isinstance(p.item, int) else p.item for p in parts]


class Layout:
    """A function body as it stands in a file.

    Args:
        body: Its tree.
        spans: Where each of its tokens is.
        lines: The file's lines.
    """

    def __init__(self, body: Tree, spans: Sequence[Span], lines: Lines) -> None:
        self._old, self._spans, self._lines = FlatTree(body), spans, lines
        count = len(self._old.nodes)
        self._first, self._widths = [0] * count, [1] * count
        self._fixed: list[list[tuple[str, int]]] = [[] for _ in range(count)]
        parents = [(i, _parts(node)) for i, node in enumerate(self._old.nodes) if not node.is_leaf]
        for index, parts in reversed(parents):
            inner = [self._widths[child] for child in self._old.children(index)]
            self._widths[index] = sum(inner) + len(parts) - len(inner)
        for index, parts in parents:
            position, children = self._first[index], self._old.children(index)
            for item, _ in parts:
                if isinstance(item, str):
                    self._fixed[index].append((item, position))
                    position += 1
                else:
                    self._first[children[item]] = position
                    position += self._widths[children[item]]
        self._unit, self._braces_start_lines = self._style()

    def extents(self) -> list[Span]:
        """Returns where each node of the old body is, in depth-first order."""
        spans, last = self._spans, len(self._spans) - 1
        return [
            Span(spans[min(first, last)].start, spans[min(first + width - 1, last)].end)
            for first, width in zip(self._first, self._widths, strict=True)
        ]

    def tokens(self, body: Tree) -> list[Token]:
        """Lays out a corrected body, and says which old token each of its tokens is."""
        new = FlatTree(body)
        origins = match_nodes(self._old, new, pair_roots=True)
        tokens: list[Token] = []
        stack: list[tuple[int, str, int, _Place]]  # A node, or else a token and its origin.
        stack = [(0, "", NO_NODE, _Place(True, False, self._indent(0), ("", "")))]
        while stack:
            index, text, origin, place = stack.pop()
            if index != NO_NODE and not new.nodes[index].is_leaf:
                parts = list(self._expand(new, index, origins, place))
                stack += reversed(parts)
                continue
            if index != NO_NODE:
                text = new.nodes[index].label
                origin = self._first[origins[index]] if index in origins else NO_NODE
            tight = text in _NO_SPACE_BEFORE or (
                bool(tokens) and tokens[-1].text in _NO_SPACE_AFTER
            )
            indent = place.indent if place.starts_line else None
            tokens.append(Token(text, origin, place.spaced and not tight, indent, place.shift))
        return tokens

    def _expand(
        self, new: FlatTree, index: int, origins: dict[int, int], place: _Place
    ) -> Iterator[tuple[int, str, int, _Place]]:
        node, origin, children = new.nodes[index], origins.get(index, NO_NODE), new.children(index)
        if origin != NO_NODE and self._old.nodes[origin] == node:
            origins.update(zip(children, self._old.children(origin), strict=True))
        unused = collections.defaultdict(list)
        for text, position in reversed(self._fixed[origin] if origin != NO_NODE else []):
            unused[text].append(position)
        parts = _parts(node)
        for number, part in enumerate(parts):
            inner = place if number == 0 else self._place(node, origin, parts, number, place)
            if isinstance(part.item, str):
                yield (
                    NO_NODE,
                    part.item,
                    unused[part.item].pop() if unused[part.item] else NO_NODE,
                    inner,
                )
                continue
            child = children[part.item]
            is_statement = new.nodes[child].label in _STATEMENTS
            if (inner.starts_line or is_statement) and number and child in origins:
                was = self._indent(self._first[origins[child]])
                if origin == NO_NODE or self._old.parents[origins[child]] != origin:
                    inner = inner._replace(shift=(was, inner.indent))
                elif inner.starts_line:
                    inner = inner._replace(indent=shifted(was, inner.shift))
            yield child, "", NO_NODE, inner

    def _place(
        self, node: Tree, origin: int, parts: list[Part], number: int, outer: _Place
    ) -> _Place:
        """Places a part of a node other than its first."""
        item, previous = parts[number].item, parts[number - 1].item
        is_spaced = parts[number].spaced or (
            node.label == "call" and item == "(" and self._spaces_calls
        )
        inline = outer._replace(spaced=is_spaced, starts_line=False)
        level = outer._replace(starts_line=True)
        deeper = level._replace(indent=outer.indent + self._unit)
        child = node.children[item] if isinstance(item, int) else None
        is_statement = child is not None and not child.is_leaf and child.label in _STATEMENTS
        if node.label == "block" and origin != NO_NODE and self._is_one_line(origin):
            return inline
        if node.label == "block" and child is None:
            closing = self._indent(self._fixed[origin][-1][1]) if origin != NO_NODE else None
            return (
                level if closing is None else level._replace(indent=shifted(closing, outer.shift))
            )
        if node.label == "block" or (
            is_statement and node.label.startswith(("case", "default", "preproc"))
        ):
            neighbour = self._inner_indent(origin)
            return (
                deeper
                if neighbour is None
                else level._replace(indent=shifted(neighbour, outer.shift))
            )
        if child is not None and _DIRECTIVE.match(child.label):
            return level
        if item == "else" or (item == "while" and node.label == "do"):
            after_block = isinstance(previous, int) and node.children[previous].label == "block"
            return inline if after_block and not self._braces_start_lines else level
        if child is None or previous not in (")", "else", "do", ":") or not is_statement:
            return inline
        if child.label == "block":
            return (deeper if self._is_gnu else level) if self._braces_start_lines else inline
        if previous == "else" and child.label == "if":
            return inline
        if node.label == "label" and (neighbour := self._inner_indent(origin)) is not None:
            return level._replace(indent=shifted(neighbour, outer.shift))
        return level if node.label == "label" else deeper

    def _indent(self, token: int) -> str:
        return self._lines.indent(self._spans[min(token, len(self._spans) - 1)].start)

    def _line(self, token: int) -> int:
        return self._lines.number(self._spans[token].start)

    def _starts_line(self, index: int) -> bool:
        token = self._first[index]
        return 0 < token < len(self._spans) and self._line(token) > self._line(token - 1)

    def _is_one_line(self, index: int) -> bool:
        first, width = self._first[index], self._widths[index]
        return width > 2 and self._line(first) == self._line(first + width - 1)

    def _inner_indent(self, index: int) -> str | None:
        """Returns the indentation of the first statement in an old node that starts a line."""
        for child in self._old.children(index) if index != NO_NODE else []:
            label = self._old.nodes[child].label
            # A call stands for a statement where a macro needs no semicolon.
            is_statement = label in _STATEMENTS or label == "call"
            if is_statement and label != "label" and self._starts_line(child):
                return self._indent(self._first[child])
        return None

    def _style(self) -> tuple[str, bool]:
        """Returns one level of indentation, and whether an opening brace has its own line."""
        outer, inner = self._indent(len(self._spans) - 1), self._inner_indent(0) or ""
        unit = inner.removeprefix(outer) if len(inner) > len(outer) else "    "
        votes = [
            self._starts_line(index)
            for index, node in enumerate(self._old.nodes)
            if index
            and node.label == "block"
            and self._old.nodes[self._old.parents[index]].label in _CONTROL
        ]
        votes = votes or self._braces_nearby()
        if votes:
            return unit, 2 * sum(votes) > len(votes)
        return unit, self._lines.column(self._spans[0].start) == len(self._indent(0)) + 1

    def _braces_nearby(self) -> list[bool]:
        """Says for each block of an `if` or a loop in the lines around whether it starts a line."""
        return [bool(found[1]) for found in _CONTROL_BLOCK.finditer(self._nearby)]

    @functools.cached_property
    def _nearby(self) -> str:
        numbers = range(max(1, self._line(0) - _NEAR_LINES), self._line(0) + _NEAR_LINES)
        return "".join(map(self._lines.text, numbers))

    @functools.cached_property
    def _is_gnu(self) -> bool:
        """Whether a brace that starts a line is indented further than its `if`."""
        votes = [len(found[2]) > len(found[1]) for found in _BRACE_BELOW.finditer(self._nearby)]
        return 2 * sum(votes) > len(votes)

    @functools.cached_property
    def _spaces_calls(self) -> bool:
        votes = [bool(found[1]) for found in _CALL.finditer(self._nearby)]
        return 2 * sum(votes) > len(votes)
