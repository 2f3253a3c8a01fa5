"""Leaf and parent vocabularies in one range of ids (section 3.3)."""

from __future__ import annotations

import base64
import collections
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.trees.actions import END, Action, Kind
from tt_keras.trees.pieces import Pieces, learn
from tt_keras.trees.tree import Tree

# Version 2 adds `pieces`. A vocabulary without them is still written as version 1.
FORMAT_VERSION = 2
PAD_ID = 0
END_ID = 1
FIRST_BYTE_ID = 2
PIECES = "<pieces>"
UNKNOWN_PARENT = "<parent>"

_BYTES = [chr(byte) if byte < 128 else f"<0x{byte:02X}>" for byte in range(256)]
_HIGH_BYTES = {_BYTES[byte]: bytes([byte]) for byte in range(128, 256)}
_RESERVED_PARENTS = [PIECES, UNKNOWN_PARENT]


def piece_label(piece: str | int) -> str:
    """Returns the leaf that stands for a sub-word, or for a byte."""
    return _BYTES[piece] if isinstance(piece, int) else piece


class Vocabulary:
    """Numbers labels, and spells out those it lacks, so that every tree can be encoded.

    The ids are padding, the end token, the 256 bytes, the other leaves, and then the parents. An
    unknown leaf becomes `(<pieces> its bytes)`, and an unknown parent `(<parent> label children)`.
    With `pieces`, a sentencepiece model, its sub-words take the place of most of those bytes.

    With copy actions, ids go on past the vocabulary: `len(vocabulary) + 2 * n` copies source node
    `n`, and the id after that opens it.
    """

    def __init__(
        self, leaves: Iterable[str], parents: Iterable[str], pieces: bytes | None = None
    ) -> None:
        self.pieces = Pieces(pieces) if pieces else None
        sub_words = [x for x in self.pieces.meanings if isinstance(x, str)] if self.pieces else []
        all_leaves = list(dict.fromkeys([*_BYTES, *leaves, *sub_words]))
        all_parents = list(dict.fromkeys([*_RESERVED_PARENTS, *parents]))
        self.leaves = tuple(all_leaves[len(_BYTES) :])
        self.parents = tuple(all_parents[len(_RESERVED_PARENTS) :])
        self.first_parent_id = FIRST_BYTE_ID + len(all_leaves)
        self._labels = ["", "", *all_leaves, *all_parents]
        self._leaf_ids = {label: i for i, label in enumerate(all_leaves, FIRST_BYTE_ID)}
        self._parent_ids = {label: i for i, label in enumerate(all_parents, self.first_parent_id)}

    @classmethod
    def build(
        cls, trees: Iterable[Tree | str], max_leaves: int = 50_000, min_count: int = 1
    ) -> Vocabulary:
        """Takes every parent, and the commonest leaves that are in at least `min_count` trees."""
        leaves: collections.Counter[str] = collections.Counter()
        parents: set[str] = set()
        for tree in (Tree.from_brackets(x) if isinstance(x, str) else x for x in trees):
            leaves.update(set(tree.leaves()))
            parents.update(node.label for node in tree.walk() if not node.is_leaf)
        return cls.from_counts(leaves, parents, max_leaves, min_count)

    @classmethod
    def from_counts(
        cls,
        leaves: collections.Counter[str],
        parents: Iterable[str],
        max_leaves: int,
        min_count: int,
        num_pieces: int = 0,
    ) -> Vocabulary:
        """Like `build`, from the number of trees that hold each leaf, with so many pieces."""
        common = [label for label, count in leaves.items() if count >= min_count]
        common.sort(key=lambda label: (-leaves[label], label))
        return cls(
            common[:max_leaves], sorted(parents), learn(leaves, num_pieces) if num_pieces else None
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Vocabulary:
        """Reads a file written by `save`."""
        stored = files.read_versioned(path, "vocabulary", FORMAT_VERSION)
        with files.located(path):
            return cls.from_config(stored)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the vocabulary as JSON."""
        config = self.get_config()
        files.write_versioned(path, "vocabulary", config["version"], config)

    def get_config(self) -> dict[str, Any]:
        """Returns the vocabulary as plain lists, in the form that `from_config` takes."""
        config = {"version": 1, "leaves": list(self.leaves), "parents": list(self.parents)}
        if self.pieces:
            config |= {"version": 2, "pieces": base64.b64encode(self.pieces.model).decode()}
        return config

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Vocabulary:
        """Reads what `get_config` returned."""
        files.check_version(config, "vocabulary", FORMAT_VERSION)
        lists = [config.get("leaves"), config.get("parents")]
        if not all(isinstance(x, list) and all(isinstance(s, str) for s in x) for x in lists):
            raise InputError("'leaves' and 'parents' must be lists of strings")
        try:
            pieces = base64.b64decode(config.get("pieces", ""), validate=True)
        except (TypeError, ValueError):
            raise InputError("'pieces' is not a sentencepiece model") from None
        return cls(config["leaves"], config["parents"], pieces)

    @property
    def fingerprint(self) -> str:
        """A digest that is equal exactly when the ids are."""
        content = json.dumps([self.leaves, self.parents]).encode()
        return hashlib.sha256(content + (self.pieces.model if self.pieces else b"")).hexdigest()[
            :16
        ]

    def __len__(self) -> int:
        return len(self._labels)

    def has_leaf(self, label: str) -> bool:
        """Says whether a leaf is one token."""
        return label in self._leaf_ids and label not in _HIGH_BYTES

    def split(self, tree: Tree) -> Tree:
        """Spells out the labels that the vocabulary lacks. `join` undoes it."""

        def leaf(label: str) -> Tree:
            if self.has_leaf(label):
                return Tree(label)
            parts = (self.pieces and self.pieces.split(label)) or label.encode(
                errors="surrogatepass"
            )
            return Tree(PIECES, map(piece_label, parts))

        def known(node: Tree) -> bool:
            if node.is_leaf:
                return self.has_leaf(node.label)
            return node.label in self._parent_ids and node.label not in _RESERVED_PARENTS

        def rewrite(node: Tree) -> Tree:
            if known(node):
                return node
            if node.is_leaf:
                return leaf(node.label)
            return Tree(UNKNOWN_PARENT, [leaf(node.label), *node.children])

        return tree if all(map(known, tree.walk())) else tree.transform(rewrite)

    def join(self, tree: Tree) -> Tree:
        """Puts spelled labels back together. It accepts any tree that a model can write."""

        def rewrite(node: Tree) -> Tree:
            if node.is_leaf or node.label not in _RESERVED_PARENTS:
                return node
            if node.label == PIECES:
                pieces = (_HIGH_BYTES.get(piece) or piece.encode() for piece in node.leaves())
                return Tree(b"".join(pieces).decode(errors="replace"))
            return Tree(node.children[0].label if node.children else "", node.children[1:])

        return tree.transform(rewrite)

    def token_id(self, node: Tree) -> int:
        """Returns the id of a node of a split tree."""
        return (self._leaf_ids if node.is_leaf else self._parent_ids)[node.label]

    def action_id(self, action: Action) -> int:
        """Returns the id of an action on split trees."""
        if action.kind is Kind.END:
            return END_ID
        if action.node >= 0:
            return len(self) + 2 * action.node + (action.kind is Kind.OPEN)
        return (self._leaf_ids if action.kind is Kind.LEAF else self._parent_ids)[action.label]

    def action(self, action_id: int) -> Action:
        """Returns the action with this id."""
        if action_id == END_ID:
            return END
        if action_id >= len(self):
            node, opens = divmod(action_id - len(self), 2)
            return Action(Kind.OPEN if opens else Kind.COPY, node=node)
        kind = Kind.LEAF if action_id < self.first_parent_id else Kind.PARENT
        return Action(kind, self._labels[action_id])
