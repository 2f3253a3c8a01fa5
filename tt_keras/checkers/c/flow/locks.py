"""Finds the locks, and the like, that a function would still hold when it leaves."""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow.graph import Graph
from tt_keras.checkers.c.flow.steps import Op, Step
from tt_keras.trees import Tree

_CLOSES = re.compile(r"(?i:unlock)|va_end|LeaveCritical")
_OPENS = re.compile(r"(?i:(?<!b)lock)|va_start|va_copy|EnterCritical")


def closes(name: str) -> bool:
    """Says whether a function's name is like `mutex_unlock` or `va_end`."""
    return bool(_CLOSES.search(name))


def left_open(graph: Graph) -> Iterator[tuple[int, Tree]]:
    """Yields each way out with a statement, such as `unlock(m);`, that a path to it may lack."""
    for closing in dict.fromkeys(node for _, node in graph.code.each("stmt")):
        call = ex.expression_of(closing)
        turns = {
            n: turn
            for n, step in enumerate(graph.steps)
            if (turn := _turn(graph, step, call)) is not None
        }
        if False not in turns.values() or (call.label != "call" and True not in turns.values()):
            continue
        # A function that only unlocks was given the lock.
        seen, stack = set(), [(graph.start, True not in turns.values())]
        while stack:
            if (item := stack.pop()) in seen:
                continue
            seen.add(item)
            step, is_held = graph.steps[item[0]], turns.get(item[0], item[1])
            if step.op == Op.RETURN and is_held:
                yield step.at, closing
            stack += [(successor, is_held) for successor in step.successors]


def _turn(graph: Graph, step: Step, closing: Tree) -> bool | None:
    """Says whether a step opens what an expression closes, or closes it, or neither."""
    if step.op == Op.CALL and closes(ex.callee(closing)):
        name = ex.callee(step.tree) if step.tree.children[1:2] == closing.children[1:2] else ""
        return False if closes(name) else True if _OPENS.search(name) else None
    # A member that counts a depth is like a lock.
    if step.op == Op.SET and ex.is_a(closing, "update_expression") and not step.tree.is_leaf:
        own = ex.expression_of(graph.code.nodes[step.at])
        if (
            Tree("--") in closing.children
            and step.tree in closing.children
            and own.label == closing.label
        ):
            return Tree("++") in own.children
    return None
