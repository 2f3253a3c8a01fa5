"""A function's tree as the tokens that a lexer would give, with slots in the place of names."""

import re

from tt_keras.frontends.c.syntax import FUNCTION, GRAMMAR
from tt_keras.trees import Tree

_LITERAL = re.compile(r"number|(L|u8|u|U|)(string|char)")


def lexer_tokens(function: Tree) -> list[Tree]:
    """Returns a leaf for each token, and a spelled literal as its subtree.

    It takes any tree. A node with the wrong number of parts gives only those.
    """
    tokens, stack = [], [_with_name_in_place(function)]
    while stack:
        node = stack.pop()
        if node.is_leaf or _LITERAL.fullmatch(node.label):
            tokens.append(node)
        elif (parts := GRAMMAR.parts(node)) is None:
            stack += node.children[::-1]
        else:
            stack += [
                node.children[item] if isinstance(item, int) else Tree(item)
                for item, _ in reversed(parts)
            ]
    return tokens


def _with_name_in_place(function: Tree) -> Tree:
    """Moves the name from the front of the tree back before the parameters."""
    if function.label != FUNCTION or len(function.children) < 3:
        return function
    name, *header, body = function.children
    nodes = (node for part in header for node in part.walk())
    signature = next((n for n in nodes if n.label == "signature" and not n.is_leaf), None)
    if signature is None:
        return function
    named = Tree("signature", [name, *signature.children])
    header = [part.transform(lambda n: named if n is signature else n) for part in header]
    return Tree(FUNCTION, [*header, body])
