"""Draws a tree as SVG."""

import html
import re
from collections.abc import Container, Iterable, Iterator

from tt_keras.trees.flat import NO_NODE, FlatTree
from tt_keras.trees.tree import Tree

MAX_NODES = 300
_MAX_LABEL = 24
_CHARACTER, _PADDING, _GAP, _BOX, _ROW = 7.3, 10, 6, 20, 44
# What XML forbids, and what would be invisible or would reorder its neighbours.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Writes control characters, except tabs and line feeds, as escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def to_svg(tree: Tree, marked: Container[int] = (), colour: str = "#ffe08a") -> str:
    """Returns an `<svg>` element. Past `MAX_NODES`, one leaf stands for the rest of each parent.

    Args:
        tree: Any tree.
        marked: The positions, in depth-first order, of the nodes to fill with `colour`.
        colour: In CSS.
    """
    flat, positions = _within_limit(tree)
    labels = [_shortened(node.label) for node in flat.nodes]
    boxes = [_CHARACTER * len(label) + _PADDING for label in labels]
    below = [0.0] * len(labels)
    for index in range(len(labels) - 1, 0, -1):
        below[flat.parents[index]] += max(boxes[index] + _GAP, below[index])
    widths = [max(box + _GAP, inner) for box, inner in zip(boxes, below, strict=True)]
    lefts, tops, lines, nodes = [0.0] * len(labels), [2] * len(labels), [], []
    for index, (parent, sibling) in enumerate(zip(flat.parents, flat.siblings, strict=True)):
        if sibling != NO_NODE:
            lefts[index] = lefts[sibling] + widths[sibling]
        elif parent != NO_NODE:
            lefts[index] = lefts[parent] + (widths[parent] - below[parent]) / 2
        middle = lefts[index] + widths[index] / 2
        if parent != NO_NODE:
            tops[index] = tops[parent] + _ROW
            start = lefts[parent] + widths[parent] / 2
            lines.append(f"M{start:.0f} {tops[parent] + _BOX}L{middle:.0f} {tops[index]}")
        is_leaf = flat.nodes[index].is_leaf
        fill = colour if positions[index] in marked else "#fff" if is_leaf else "#e8edf3"
        nodes.append(
            f'<rect x="{middle - boxes[index] / 2:.0f}" y="{tops[index]}" height="{_BOX}" '
            f'width="{boxes[index]:.0f}" rx="{3 if is_leaf else 10}" fill="{html.escape(fill)}" '
            f'stroke="#8c959f"/><text x="{middle:.0f}" y="{tops[index] + 14}" fill="#1f2328">'
            f"{html.escape(labels[index])}</text>"
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{widths[0]:.0f}" '
        f'height="{max(tops) + _BOX + 2}" font-family="monospace" font-size="12" '
        f'text-anchor="middle"><path d="{"".join(lines)}" stroke="#8c959f"/>{"".join(nodes)}</svg>'
    )


def _shortened(label: str) -> str:
    label = visible(label).replace("\n", "\\n").replace("\t", "\\t")
    return label if len(label) <= _MAX_LABEL else label[: _MAX_LABEL - 1] + "…"


def _within_limit(tree: Tree) -> tuple[FlatTree, list[int]]:
    """Returns the part to draw, and where each of its nodes is in the whole tree."""
    positions: list[int] = []

    def describe(item: tuple[Tree, int]) -> tuple[str, Iterable[tuple[Tree, int]] | None]:
        node, position = item
        positions.append(position)
        return node.label, None if node.is_leaf else children(node, position + 1)

    def children(node: Tree, position: int) -> Iterator[tuple[Tree, int]]:
        end = position + node.size - 1
        for child in node.children:
            if position >= MAX_NODES:
                yield Tree(f"… {end - position:,} more"), NO_NODE
                return
            yield child, position
            position += child.size

    return FlatTree(Tree.from_nested((tree, 0), describe)), positions
