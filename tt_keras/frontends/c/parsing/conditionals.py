"""Shows one branch of each `#if` that does not hold whole statements."""

import dataclasses
import enum
import itertools
import re
from collections.abc import Sequence

from tt_keras.frontends.c.parsing.lexing import Lexeme
from tt_keras.frontends.c.parsing.masks import Kind, Mask

_ROLE = re.compile(r"#\s*(if|el|endif|)")
_NEVER = re.compile(r"#\s*if\s+(0|\(0\))\s*($|/[*/])")
_BETWEEN_STATEMENTS = frozenset(";{}:")
DEPTH = {"(": 1, "{": 1, ")": -1, "}": -1}


class Hiding(enum.IntEnum):
    """Which directives are hidden. Each level includes those before it."""

    MISPLACED = 0
    DEFINITIONS = 1
    ALL = 2
    ALL_BUT_LAST_BRANCHES = 3


@dataclasses.dataclass
class _Group:
    """The indices of a conditional's directives. It may start or end outside the lexemes."""

    marks: list[int]
    opens: bool = True
    closes: bool = False


def role(directive: str) -> str:
    """Returns `if`, `el` or `endif` for the parts of a conditional, and else the empty string."""
    match = _ROLE.match(directive)
    return match[1] if match else ""


def is_never(directive: str) -> bool:
    """Says whether a directive is `#if 0`."""
    return bool(_NEVER.match(directive))


def flatten(lexemes: Sequence[Lexeme], hiding: Hiding) -> tuple[list[Lexeme], list[Mask]]:
    """Returns the tokens that stay in sight, and the masks for directives and other branches."""
    depths = [0, *itertools.accumulate(DEPTH.get(lexeme.text, 0) for lexeme in lexemes)]
    placed = _between_statements(lexemes)
    hidden = {
        index: index + 1
        for index, lexeme in enumerate(lexemes)
        if lexeme.text[0] == "#" and not role(lexeme.text)
        if hiding >= Hiding.DEFINITIONS or index not in placed
    }
    for group in _groups(lexemes):
        marks = group.marks
        is_whole = group.opens and group.closes and len({depths[i] for i in marks}) == 1
        if hiding < Hiding.ALL and is_whole and placed.issuperset(marks):
            continue
        if not (group.opens and group.closes):
            hidden[marks[0]] = marks[-1] + 1
        elif hiding is Hiding.ALL_BUT_LAST_BRANCHES or is_never(lexemes[marks[0]].text):
            has_else = "else" in lexemes[marks[-2]].text.split("/")[0]
            hidden[marks[0]] = marks[-1 - has_else] + 1
            hidden[marks[-1]] = marks[-1] + 1
        else:
            hidden[marks[0]], hidden[marks[1]] = marks[0] + 1, marks[-1] + 1
    tokens, masks, index = [], [], 0
    while index < len(lexemes):
        if index in hidden:
            masks.append(Mask(lexemes[index].start, lexemes[hidden[index] - 1].end, Kind.BLANK))
        elif lexemes[index].text[0] != "#":
            tokens.append(lexemes[index])
        index = hidden.get(index, index + 1)
    return tokens, masks


def _groups(lexemes: Sequence[Lexeme]) -> list[_Group]:
    groups: list[_Group] = []
    opened: list[_Group] = []
    for index, lexeme in enumerate(lexemes):
        if lexeme.text[0] != "#" or not (part := role(lexeme.text)):
            continue
        if part == "if" or not opened:
            groups.append(_Group([], opens=part == "if"))
            opened.append(groups[-1])
        opened[-1].marks.append(index)
        if part == "endif":
            opened.pop().closes = True
    return groups


def _between_statements(lexemes: Sequence[Lexeme]) -> set[int]:
    """Finds the directives that come after one statement and before the next."""
    found: set[int] = set()
    waiting: list[int] = []
    in_block, previous = [True], ""
    for index, (text, _, _) in enumerate(lexemes):
        if text[0] == "#":
            waiting.append(index)
            continue
        if in_block[-1] and previous in _BETWEEN_STATEMENTS and text not in ("else", ";"):
            found.update(waiting)
        if text in ("(", "{"):
            in_block.append(text == "{" and previous != "=" and (in_block[-1] or previous == "("))
        elif text in (")", "}") and len(in_block) > 1:
            in_block.pop()
        waiting, previous = [], text
    return found
