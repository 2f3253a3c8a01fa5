"""Finds the locks, and the like, that a function would still hold when it leaves."""

import re
from collections.abc import Iterator

from tt_keras.frontends.c import expressions as ex
from tt_keras.frontends.c.flow.graph import Graph
from tt_keras.frontends.c.flow.steps import Op
from tt_keras.trees import Tree

_CLOSES = re.compile(r"(?i:unlock)|va_end|LeaveCritical")
_OPENS = re.compile(r"(?i:(?<!b)lock)|va_start|va_copy|EnterCritical")


def closes(name: str) -> bool:
    """Says whether a function's name is like `mutex_unlock` or `va_end`."""
    return bool(_CLOSES.search(name))


def left_open(graph: Graph) -> Iterator[tuple[int, Tree]]:
    """Yields each way out with a statement, such as `unlock(m);`, that a path to it may lack."""
    for closing in dict.fromkeys(node for _, node in graph.code.each("stmt")):
        if not closes(ex.callee(call := ex.expression_of(closing))):
            continue
        seen, stack = set(), [(graph.start, False)]
        while stack:
            if (item := stack.pop()) in seen:
                continue
            seen.add(item)
            step, is_held = graph.steps[item[0]], item[1]
            name = ex.callee(step.tree)
            if step.op == Op.CALL and step.tree.children[1:2] == call.children[1:2]:
                is_held = not closes(name) and (is_held or bool(_OPENS.search(name)))
            elif step.op == Op.RETURN and is_held:
                yield step.at, closing
            stack += [(successor, is_held) for successor in step.successors]
