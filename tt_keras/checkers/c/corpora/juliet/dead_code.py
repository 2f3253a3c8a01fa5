"""Removes the scaffolding that Juliet's flow variants put around a flaw (section 6.1).

Each rule applies to its own flows only, because elsewhere the same shape can be the flaw itself.
"""

import re
from collections.abc import Callable, Sequence

from tt_keras.trees import Tree

_TRUE = re.compile(r"1|\w*(TRUE|True)|(5|\w*(FIVE|Five))==5")
_FALSE = re.compile(r"0|\w*(FALSE|False)|(5|\w*(FIVE|Five))!=5")
_ONE_PASS = re.compile(r"(\w)0;\1<1;\1\+\+")
_EMPTY = Tree("stmt", [])
_BREAK = Tree("break", [])


def remove_dead_code(function: Tree, flow: int) -> tuple[Tree, list[str]]:
    """Returns the function without dead code, and the conditions that were removed.

    Empty statements go too: in Juliet they mark the very place where a call is missing.
    """
    rule = _RULES.get(flow)
    conditions: list[str] = []
    counters: set[str] = set()

    def rewrite(node: Tree) -> Tree | Sequence[Tree]:
        if not node.children:
            return node
        if node.label in ("block", "case", "default"):
            statements = _without_gotos(node.children) if flow == 18 else node.children
            return Tree(node.label, [child for child in statements if child != _EMPTY])
        live = rule(node) if rule else None
        if live is None:
            return node
        if flow == 17:
            counters.add(node.leaves()[0])
        else:
            conditions.append(_text(node.children[0]))
        return live

    *header, body = function.transform(rewrite).children
    statements = [s for s in body.children if not _declares_only(s, counters)]
    return Tree(function.label, [*header, Tree(body.label, statements)]), conditions


def _text(*nodes: Tree) -> str:
    return "".join(leaf for node in nodes for leaf in node.leaves())


def _constant_if(node: Tree) -> Sequence[Tree] | None:
    if node.label != "if" or node.children[0].size > 4:
        return None
    condition, *branches = node.children
    if _TRUE.fullmatch(_text(condition)):
        return branches[0].children
    if _FALSE.fullmatch(_text(condition)):
        return branches[1].children if branches[1:] else []
    return None


def _constant_switch(node: Tree) -> Sequence[Tree] | None:
    if node.label != "switch" or not node.children[0].label.isdigit():
        return None
    value, body = node.children
    chosen = [c.children[1:] for c in body.children if c.label == "case" and c.children[0] == value]
    chosen += [c.children for c in body.children if c.label == "default"]
    return chosen[0][:-1] if chosen and chosen[0][-1:] == (_BREAK,) else None


def _while_with_break(node: Tree) -> Sequence[Tree] | None:
    if node.label != "while" or node.children[0].label != "1":
        return None
    statements = node.children[1].children
    return statements[:-1] if statements[-1:] == (_BREAK,) else None


def _one_pass_for(node: Tree) -> Sequence[Tree] | None:
    if node.label == "for" and _ONE_PASS.fullmatch(_text(*node.children[:-1])):
        return node.children[-1].children
    return None


def _without_gotos(statements: Sequence[Tree]) -> list[Tree]:
    kept: list[Tree] = []
    for node in statements:
        if node.label == "label" and kept[-1:] == [Tree("goto", node.children[:1])]:
            kept[-1] = node.children[1]
        else:
            kept.append(node)
    return kept


def _declares_only(statement: Tree, counters: set[str]) -> bool:
    if not counters or statement.label != "declare":
        return False
    kind, *declared = statement.leaves()
    return kind == "int" and set(declared) - {","} <= counters


_RULES: dict[int, Callable[[Tree], Sequence[Tree] | None]] = {
    **dict.fromkeys([*range(2, 12), 13, 14], _constant_if),
    15: _constant_switch,
    16: _while_with_break,
    17: _one_pass_for,
}
