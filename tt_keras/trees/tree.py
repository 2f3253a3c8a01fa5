"""An immutable labelled tree. Nothing here recurses, so depth is limited only by memory."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from tt_keras.errors import InputError
from tt_keras.trees import brackets, converters, drawing

# The root over tokens that have no structure.
SEQUENCE = "sequence"

Describe = Callable[[Any], tuple[str, Iterable[Any] | None]]


class Tree:
    """A leaf, or a parent with ordered children.

    `Tree("x")` is a leaf and `Tree("X", [])` is a parent without children. A string among the
    children is a leaf.

    Examples:
        >>> Tree("NP", ["My", "dog"]) == Tree.from_brackets("(NP My dog)")
        True

    Attributes:
        label: Any string.
        children: A tuple of trees, empty for a leaf.
        is_leaf: Whether this is a leaf.
        size: The number of nodes.
        depth: The number of nodes on the longest path down from here.
    """

    __slots__ = ("_hash", "children", "depth", "is_leaf", "label", "size")

    def __init__(self, label: str, children: Iterable[Tree | str] | None = None) -> None:
        if not isinstance(label, str):
            raise TypeError(f"a label must be a string, not {type(label).__name__}")
        if isinstance(children, str):
            raise TypeError(f"children must be a list, as in Tree({label!r}, [{children!r}])")
        self.label = label
        self.is_leaf = children is None
        self.children: tuple[Tree, ...] = ()
        size, depth, digest = 1, 0, hash((label, children is None))
        if children is not None:
            self.children = tuple([Tree(c) if isinstance(c, str) else c for c in children])
            for child in self.children:
                if not isinstance(child, Tree):
                    raise TypeError(
                        f"a child must be a Tree or a string, not {type(child).__name__}"
                    )
                size += child.size
                if child.depth > depth:
                    depth = child.depth
                digest = hash((digest, child._hash))
        self.size: int = size
        self.depth: int = depth + 1
        self._hash: int = digest

    @classmethod
    def from_brackets(cls, text: str) -> Tree:
        """Reads one tree, such as `(S (NP My dog) (VP barks))`.

        Raises:
            InputError: The text is not exactly one tree. The message gives the column.
        """
        labels: list[str] = []
        columns: list[int] = []
        siblings: list[list[Tree]] = [[]]
        expects_label = False
        for match in brackets.TOKEN.finditer(text):
            token, column = match[0], match.start() + 1
            if token == ")":
                if not labels:
                    raise InputError(f"column {column}: ')' closes nothing")
                if expects_label:
                    raise InputError(f"column {column}: '()' has no label")
                columns.pop()
                children = siblings.pop()
                siblings[-1].append(cls(labels.pop(), children))
            elif siblings[0]:
                raise InputError(f"column {column}: text after the end of the tree")
            elif token == "(":
                labels.append("")  # Stays empty for a treebank's `( (S ...))`.
                columns.append(column)
                siblings.append([])
            elif expects_label:
                labels[-1] = brackets.unescape(token)
            else:
                siblings[-1].append(cls(brackets.unescape(token)))
            expects_label = token == "("
        if labels:
            raise InputError(f"column {columns[-1]}: '(' is never closed")
        if not siblings[0]:
            raise InputError("column 1: expected a tree, found nothing")
        return siblings[0][0]

    @classmethod
    def from_nested(cls, root: Any, describe: Describe) -> Tree:
        """Converts any kind of tree. `describe(node)` gives its label, and its children or None."""
        stack: list[tuple[str, Iterator[Any], list[Tree]]] = [("", iter([root]), [])]
        while True:
            label, pending, done = stack[-1]
            for node in pending:
                child_label, children = describe(node)
                if children is not None:
                    stack.append((child_label, iter(children), []))
                    break
                done.append(cls(child_label))
            else:
                stack.pop()
                if not stack:
                    return done[0]
                stack[-1][2].append(cls(label, done))

    @classmethod
    def from_nltk(cls, tree: Any) -> Tree:
        """Converts an `nltk.Tree`. A tagged leaf, `(word, tag)`, becomes `(tag word)`."""
        return cls.from_nested(tree, converters.describe_nltk)

    @classmethod
    def from_ast(cls, node: ast.AST) -> Tree:
        """Converts Python's syntax tree.

        Examples:
            >>> str(Tree.from_ast(ast.parse("-x", mode="eval").body))
            '(UnaryOp (op USub) (operand (Name (id x) (ctx Load))))'
        """
        return cls.from_nested(node, converters.describe_ast)

    def to_brackets(self) -> str:
        """Writes the tree on one line, in the form that `from_brackets` reads."""
        parts = []
        stack: list[Tree | None] = [self]
        while stack:
            node = stack.pop()
            if node is None:
                parts.append(")")
            elif node.is_leaf:
                parts.append(" " + brackets.escape(node.label))
            else:
                parts.append(" (" + brackets.escape(node.label))
                stack.append(None)
                stack.extend(node.children[::-1])
        return "".join(parts)[1:]

    def walk(self) -> Iterator[Tree]:
        """Yields every node in depth-first order, parents first."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(node.children[::-1])

    def leaves(self) -> list[str]:
        """Returns the leaves' labels from left to right."""
        return [node.label for node in self.walk() if node.is_leaf]

    def transform(self, rewrite: Callable[[Tree], Tree | Sequence[Tree]]) -> Tree:
        """Rebuilds the tree from the leaves up, visiting leaves from left to right.

        Args:
            rewrite: Gets each node, with its children already rewritten. It returns the node's
                replacement or, except for the root, any number of siblings to take its place.
        """
        stack: list[tuple[Tree, Iterator[Tree], list[Tree]]] = [(self, iter(self.children), [])]
        while True:
            node, pending, done = stack[-1]
            child = next(pending, None)
            if child is None:
                stack.pop()
                kept = len(done) == len(node.children) and all(
                    new is old for new, old in zip(done, node.children, strict=True)
                )
                result = rewrite(node if kept else Tree(node.label, done))
                if not stack:
                    if not isinstance(result, Tree):
                        raise ValueError("the root must be rewritten to one tree")
                    return result
                done = stack[-1][2]
            elif child.children:
                stack.append((child, iter(child.children), []))
                continue
            else:
                result = rewrite(child)
            if isinstance(result, Tree):
                done.append(result)
            else:
                done.extend(result)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        stack = [(self, other)]
        while stack:
            a, b = stack.pop()
            if a is b:
                continue
            if a._hash != b._hash or a.label != b.label or a.is_leaf != b.is_leaf:
                return False
            if len(a.children) != len(b.children):
                return False
            stack.extend(zip(a.children, b.children, strict=True))
        return True

    def __hash__(self) -> int:
        return self._hash

    def __str__(self) -> str:
        return self.to_brackets()

    def __repr__(self) -> str:
        return f"Tree.from_brackets({self.to_brackets()!r})"

    def _repr_svg_(self) -> str:
        """What a notebook shows."""
        return drawing.to_svg(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # The default would recurse, and carry a hash that is valid in one process only.
        return Tree.from_brackets, (self.to_brackets(),)
