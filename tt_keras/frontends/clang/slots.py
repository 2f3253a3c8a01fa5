"""Names and strings become 64 slots, and other tokens are spelled in ASCII (section 6.1)."""

import re
from collections.abc import Container

from tt_keras.errors import InputError
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import syntax
from tt_keras.frontends.clang.vocabulary import SLOTS, SPELLED, TYPES
from tt_keras.trees import Tree

_STRING = re.compile(r'(L|u8|u|U|)R?".*', re.DOTALL)
_CHARACTER = re.compile(r"(L|u8|u|U|)'.*", re.DOTALL)
_INTEGER = re.compile(r"(0[xX][\da-fA-F']+|\d[\d']*)[a-zA-Z]*")


class Slots:
    """One function's numbering of its names and strings. As in the paper, `free` is a name too.

    Attributes:
        tree: The function with slots.

    Raises:
        InputError: It has more than 64 distinct names and strings.
    """

    def __init__(self, function: Tree) -> None:
        self._slots = _numbered([t for t in dict.fromkeys(function.leaves()) if _takes_slot(t)], {})
        self.tree = _abstract(function, self._slots)

    def abstract_target(self, function: Tree) -> Tree:
        """Writes a corrected version with the same slots, and a further one for a new variable.

        Any other new name or string is spelled, since a slot could not be printed.
        """
        declared = {
            child.label
            for node in function.walk()
            if node.label == "VAR_DECL"
            for child in _declarator(node)
        }
        new = [t for t in dict.fromkeys(function.leaves()) if t in declared and _takes_slot(t)]
        return _abstract(function, _numbered(new, self._slots))

    def restore(self, tree: Tree, taken: Container[str]) -> Tree:
        """Puts the tokens back. A new slot gets a name that is not `taken`.

        Raises:
            Rejected: A spelled token holds more than characters.
        """
        tokens = {slot: token for token, slot in self._slots.items()}
        fresh = (name for n in range(10**6) if (name := f"tmp{n or ''}") not in taken)

        def describe(node: Tree) -> tuple[str, tuple[Tree, ...] | None]:
            if node.is_leaf:
                if node.label in SLOTS and node.label not in tokens:
                    tokens[node.label] = next(fresh)
                return tokens.get(node.label, node.label), None
            if node.label not in SPELLED:
                return node.label, node.children
            if not node.children or any(len(c.label) != 1 or c.children for c in node.children):
                raise Rejected(f"{node} is no token")
            return "".join(node.leaves()), None

        return Tree.from_nested(tree, describe)


def _declarator(declaration: Tree) -> list[Tree]:
    """Returns the last name before any size or initial value."""
    names: list[Tree] = []
    for child in declaration.children:
        if child.is_leaf and child.label in ("=", "["):
            break
        if child.is_leaf and syntax.is_name(child.label):
            names.append(child)
    return names[-1:]


def _takes_slot(token: str) -> bool:
    is_name = syntax.is_name(token) and token not in syntax.KEYWORDS and token not in TYPES
    return is_name or bool(_STRING.fullmatch(token))


def _numbered(tokens: list[str], slots: dict[str, str]) -> dict[str, str]:
    everything = dict.fromkeys([*slots, *tokens])
    if len(everything) > len(SLOTS):
        raise InputError(f"{len(everything)} names and strings, past the limit of {len(SLOTS)}")
    return dict(zip(everything, SLOTS, strict=False))


def _abstract(function: Tree, slots: dict[str, str]) -> Tree:
    def rewrite(node: Tree) -> Tree:
        token = node.label
        if not node.is_leaf or token in TYPES:
            return node
        if token in slots:
            return Tree(slots[token])
        kind = _kind_of(token)
        return node if kind == "OPERATOR" and len(token) == 1 else Tree(kind, list(token))

    return function.transform(rewrite)


def _kind_of(token: str) -> str:
    if _STRING.fullmatch(token):
        return "STRING_LITERAL"
    if _CHARACTER.fullmatch(token):
        return "CHARACTER_LITERAL"
    if re.match(r"\.?\d", token):
        return "INTEGER_LITERAL" if _INTEGER.fullmatch(token) else "FLOATING_LITERAL"
    if syntax.is_name(token):
        return "KEYWORD" if token in syntax.KEYWORDS else "IDENTIFIER"
    return "OPERATOR"
