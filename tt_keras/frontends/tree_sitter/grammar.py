"""Turns tree-sitter's syntax trees into compact `Tree`s whose tokens can be printed again.

Leaves are the source's tokens. Punctuation and keywords that a node's `Form` implies are left out.
A node that fits no form keeps all its tokens, under tree-sitter's name for it, so nothing is lost.
"""

import collections
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

import tree_sitter

from tt_keras.trees import Tree

_TEMPLATE_PART = re.compile(r"( ?)(\$\*,?|\$|\w+|\S)")
_MAX_CACHED_NODES = 50_000


class Part(NamedTuple):
    """One element of a printed node: a fixed token or a child's number, and a space before it."""

    item: str | int
    spaced: bool


class Form:
    """A way of writing one kind of node.

    Args:
        label: The parent's label in our trees.
        node_type: tree-sitter's name for the node.
        template: The tokens, spaced as new code should be. `$` is one child, `$*` any number of
            them, and `$*,` a comma-separated list.
    """

    def __init__(self, label: str, node_type: str, template: str) -> None:
        self.label, self.node_type = label, node_type
        self._parts = [(text, bool(space)) for space, text in _TEMPLATE_PART.findall(template)]
        self._holes = sum(text == "$" for text, _ in self._parts)
        self._list = next((text for text, _ in self._parts if text.startswith("$*")), None)

    def parts(self, num_children: int) -> list[Part] | None:
        """Lays out a node with so many children, or returns None if the form cannot."""
        spare = num_children - self._holes
        if spare < 0 or (spare and not self._list):
            return None
        parts, numbers = [], iter(range(num_children))
        for text, spaced in self._parts:
            if text != self._list:
                parts.append(Part(next(numbers) if text == "$" else text, spaced))
                continue
            for count in range(spare):
                if count and text == "$*,":
                    parts.append(Part(",", False))
                parts.append(Part(next(numbers), spaced or count > 0))
        return parts

    def match(self, items: Sequence[Tree]) -> Tree | None:
        """Drops the implied tokens from a node's items, or returns None if they do not fit."""
        spare = len(items) - len(self._parts) + bool(self._list)
        parts = self.parts(self._holes + ((spare + 1) // 2 if self._list == "$*," else spare))
        if parts is None or len(parts) != len(items):
            return None
        children = []
        for part, item in zip(parts, items, strict=True):
            if isinstance(part.item, int):
                children.append(item)
            elif not item.is_leaf or item.label != part.item:
                return None
        return Tree(self.label, children)


class Grammar:
    """A language's forms.

    Args:
        forms: Tried in order.
        atoms: Node types that are one token, although tree-sitter looks inside them.
        inlined: For a node type, the types of children whose contents it takes as its own.
        tight: Node types without a form that are printed without spaces.
    """

    def __init__(
        self,
        forms: Sequence[Form],
        atoms: Set[str],
        inlined: Mapping[str, Set[str]],
        tight: Set[str],
    ) -> None:
        self._atoms, self._inlined, self._tight = atoms, inlined, tight
        self._by_type: dict[str, list[Form]] = collections.defaultdict(list)
        self._by_label: dict[str, list[Form]] = collections.defaultdict(list)
        for form in forms:
            self._by_type[form.node_type].append(form)
            self._by_label[form.label].append(form)

    def tokens(self, root: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
        """Yields the tokens under a node: everything but comments and white space."""
        stack = [root]
        while stack:
            node = stack.pop()
            if node.child_count and node.type not in self._atoms:
                stack.extend(reversed(self._children(node)))
            elif text_of(node).strip():
                yield node

    def convert(self, root: tree_sitter.Node, cache: dict[object, Tree] | None = None) -> Tree:
        """Converts a node that holds no syntax error.

        Args:
            root: The node.
            cache: Statements seen before, which saves most of the work on a repetitive corpus.
        """
        stack: list[tuple[tree_sitter.Node, Iterator[tree_sitter.Node], list[Tree]]]
        stack = [(root, iter([root]), [])]
        while True:
            node, pending, items = stack[-1]
            child = next(pending, None)
            if child is None:
                stack.pop()
                if not stack:
                    return items[0]
                if not items:
                    continue
                tree = self._build(node.type, items)
                stack[-1][2].append(tree)
                if cache is not None and node.type.endswith(("statement", "declaration")):
                    if len(cache) > _MAX_CACHED_NODES:
                        cache.clear()
                    cache[node.type, node.text] = tree
            elif not child.child_count or child.type in self._atoms:
                if text := text_of(child).strip():
                    items.append(Tree(text))
            elif cache and (known := cache.get((child.type, child.text))):
                items.append(known)
            else:
                stack.append((child, iter(self._children(child)), []))

    def match(self, node_type: str, items: Sequence[Tree]) -> Tree | None:
        """Drops the tokens that the first fitting form implies, or returns None if none fits."""
        return next(filter(None, (f.match(items) for f in self._by_type.get(node_type, ()))), None)

    def parts(self, node: Tree) -> list[Part] | None:
        """Lays out a parent, or returns None if it has the wrong number of children."""
        count = len(node.children)
        if node.label not in self._by_label:
            return [Part(i, i > 0 and node.label not in self._tight) for i in range(count)]
        options = (form.parts(count) for form in self._by_label[node.label])
        return next((parts for parts in options if parts is not None), None)

    def _children(self, node: tree_sitter.Node) -> list[tree_sitter.Node]:
        inlined = self._inlined.get(node.type, ())
        children = []
        for child in node.children:
            children += child.children if child.type in inlined else [child]
        return [child for child in children if child.type != "comment"]

    def _build(self, node_type: str, items: list[Tree]) -> Tree:
        formed = self.match(node_type, items)
        return formed or (items[0] if len(items) == 1 else Tree(node_type, items))


def text_of(node: tree_sitter.Node) -> str:
    """Returns a node's source text."""
    return (node.text or b"").replace(b"\\\n\r", b"\\\r\n").decode(errors="surrogatepass")
