"""Parses a repaired body again, to make sure that its text means what its tree does."""

from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.layout import tokens_of
from tt_keras.frontends.c.parsing import hidden, macros, recovery
from tt_keras.frontends.c.parsing.masks import Mask
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.frontends.tree_sitter.source import Source
from tt_keras.text.lines import LINE_END
from tt_keras.trees import Tree

_SIGNATURE = "void f() "


def check(
    old: str, new: str, body: Tree, cpp: bool, was: recovery.Reading | None
) -> list[hidden.Piece]:
    """Reads a new body back, and returns what is hidden in it.

    Args:
        old: The body's text before the repair.
        new: Its text after the repair.
        body: The tree that `new` was written from.
        cpp: Whether it is C++.
        was: How `old` was read, if it needed masks. `new` gets no others.

    Raises:
        Rejected: It reads as something else.
    """
    if _directives(old) != _directives(new):
        raise Rejected("it changes a preprocessor directive")
    source = Source(_SIGNATURE + new)
    masks: list[Mask] = []
    if was:
        reading = recovery.Reader(source.data).body(0, [], len(_SIGNATURE), len(source.data))
        if isinstance(reading, int) or reading.oddities - was.oddities:
            raise Rejected("it adds a syntax error")
        node, masks = reading.node.children[-1], reading.masks
        found = macros.with_named_loops(syntax.GRAMMAR.convert(node), reading.loops)
    else:
        root = syntax.parse(source.data, cpp)
        if root.named_child_count != 1 or macros.fault_in(root):
            raise Rejected("it adds a syntax error")
        node = root.children[0].children[-1]
        found = macros.with_loops(syntax.GRAMMAR.convert(node))
    tokens = list(syntax.GRAMMAR.tokens(node))
    if [text_of(token).strip() for token in tokens] != list(tokens_of(body)):
        raise Rejected("it adds a syntax error")
    if grouping(found) != grouping(body):
        raise Rejected("its text would group differently, as with a dangling else")
    return hidden.pieces(source, masks, list(map(source.span, tokens))) if masks else []


def _directives(text: str) -> list[str]:
    return [line.strip() for line in LINE_END.split(text) if line.lstrip().startswith("#")]


def grouping(tree: Tree) -> list[int]:
    """Sums up what the tokens alone leave open: how far each `if`, macro and operator reaches."""
    labels = ("if", "macro_loop", "binary_expression")
    return [len(node.leaves()) for node in tree.walk() if node.label in labels]
