"""What macros and attributes may do behind the back of our flow."""

import re

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.symbols import WORD, Symbols
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_AUTOMATIC = re.compile(r"(?i)cleanup|auto|__do_|__free|__attribute")
_JUMPS = frozenset("return goto break continue longjmp throw".split())
_SOUNDS_LIKE_A_JUMP = re.compile(r"(?i)return|goto|bail|throw|jump|leave|_ret$")


def may_matter(study: Study, flaw: Flaw, body: str, hidden: str) -> bool:
    """Says whether something out of sight may set or release a flaw's subject, or leave first.

    Args:
        study: The function.
        flaw: What our flow found in it.
        body: The text of its body.
        hidden: The part of that which its tree leaves out.
    """
    if flaw.subject is None:
        return False
    name = ex.root(flaw.subject)
    declaration = next((part for part in re.split("[;{}]", body) if name in WORD.findall(part)), "")
    if name in WORD.findall(hidden) or (flaw.kind == Kind.LEAK and _AUTOMATIC.search(declaration)):
        return True
    is_between = flaw.kind != Kind.LEAK and flaw.source < flaw.at
    for at, node in study.code.each("stmt", "macro_loop"):
        head = node.children[0] if node.children else ex.NOTHING
        is_on_the_way = flaw.kind != Kind.UNINITIALISED and flaw.source <= at
        if is_on_the_way and not (is_between and at >= flaw.at) and may_jump(study.symbols, head):
            return True
        if not ex.mentions(head, Tree(name)) and name in study.symbols.expansion(_name(head)):
            return True
    return False


def may_jump(symbols: Symbols, statement: Tree) -> bool:
    """Says whether a statement's expression is a macro that holds a jump, or might."""
    name = _name(statement)
    if name and symbols.macro(name) is None:
        return statement.is_leaf or bool(_SOUNDS_LIKE_A_JUMP.search(name))
    return not _JUMPS.isdisjoint(symbols.expansion(name))


def _name(statement: Tree) -> str:
    return statement.label if statement.is_leaf else ex.callee(statement)
