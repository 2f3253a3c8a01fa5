"""Draws a tree as SVG."""

import html
import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple, Protocol

MAX_NODES = 300
_MAX_LABEL = 24
_CHARACTER, _PADDING, _GAP, _BOX, _ROW = 7.3, 10, 6, 20, 44
# What XML forbids, and what would be invisible or would reorder its neighbours.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class Drawable(Protocol):
    """What is drawn of a `Tree`, which draws itself in a notebook."""

    @property
    def label(self) -> str: ...
    @property
    def children(self) -> Sequence["Drawable"]: ...
    @property
    def is_leaf(self) -> bool: ...
    @property
    def size(self) -> int: ...


class _Box(NamedTuple):
    """A node as it is drawn. `parent` is another box's number, and `position` is in the tree."""

    label: str
    is_leaf: bool
    parent: int | None
    position: int | None


def visible(text: str) -> str:
    """Writes control characters, except tabs and line feeds, as escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def to_svg(tree: Drawable, marked: Container[int] = (), colour: str = "#ffe08a") -> str:
    """Returns an `<svg>` element. Past `MAX_NODES`, one leaf stands for the rest of each parent.

    Args:
        tree: Any tree.
        marked: The positions, in depth-first order, of the nodes to fill with `colour`.
        colour: In CSS.
    """
    shown = _within_limit(tree)
    labels = [_shortened(box.label) for box in shown]
    boxes = [_CHARACTER * len(label) + _PADDING for label in labels]
    below = [0.0] * len(labels)
    for index in range(len(labels) - 1, 0, -1):
        below[shown[index].parent or 0] += max(boxes[index] + _GAP, below[index])
    widths = [max(box + _GAP, inner) for box, inner in zip(boxes, below, strict=True)]
    lefts, tops, lines, nodes = [0.0] * len(labels), [2] * len(labels), [], []
    # Where each parent's next child starts.
    free: dict[int, float] = {}
    for index, (_, is_leaf, parent, position) in enumerate(shown):
        if parent is not None:
            lefts[index], tops[index] = free[parent], tops[parent] + _ROW
            free[parent] += widths[index]
        free[index] = lefts[index] + (widths[index] - below[index]) / 2
        middle = lefts[index] + widths[index] / 2
        if parent is not None:
            start = lefts[parent] + widths[parent] / 2
            lines.append(f"M{start:.0f} {tops[parent] + _BOX}L{middle:.0f} {tops[index]}")
        is_marked = position is not None and position in marked
        fill = colour if is_marked else "#fff" if is_leaf else "#e8edf3"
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


def _within_limit(tree: Drawable) -> list[_Box]:
    """Lists what to draw, in depth-first order."""
    shown: list[_Box] = []
    # For each open parent: its box, its children still to come, and the position after it.
    stack: list[tuple[int | None, Iterator[Drawable], int]] = [(None, iter([tree]), tree.size)]
    position = 0
    while stack:
        parent, children, end = stack[-1]
        if position == end:
            stack.pop()
        elif position >= MAX_NODES:
            shown.append(_Box(f"… {end - position:,} more", True, parent, None))
            position = end
        else:
            node = next(children)
            stack.append((len(shown), iter(node.children), position + node.size))
            shown.append(_Box(node.label, node.is_leaf, parent, position))
            position += 1
    return shown
