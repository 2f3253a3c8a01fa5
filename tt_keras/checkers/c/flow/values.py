"""What an expression's value may be, as far as the flow check needs to know."""

import re
from collections.abc import Set

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow.states import State
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c import library
from tt_keras.trees import Tree

_INTO_FIRST_ARGUMENT = library.SEARCHES | library.RETURN_FIRST
_GETS = re.compile(r"(?i)get|find|lookup|data|str$|value")
_INVALID = re.compile("INVALID|FAILED|BAD")


def carries(value: Tree, state: State) -> bool:
    """Says whether a value is a subject, or a pointer into it."""
    stack = [value]
    while stack:
        node = ex.bare(stack.pop())
        if node in state.names or node in state.inside:
            return True
        if ex.operands(node, "+", "|", "^", "&") or (
            ex.operands(node, "-") and ex.is_constant(node.children[2])
        ):
            stack.append(node.children[0])
        elif node.label in (ex.CHOICE, "assign", "comma_expression"):
            stack += node.children[2::2] if node.label == ex.CHOICE else node.children[-1:]
        elif place := ex.addressed(node):
            stack += [*filter(None, map(ex.dereferenced, [place, *ex.owners(place)]))][:1]
        elif ex.callee(node) in _INTO_FIRST_ARGUMENT:
            stack += node.children[1:2]
    return False


def may_be_part(value: Tree, names: Set[Tree], release: str) -> bool:
    """Says whether a value is read from a subject, and might go with its release."""
    if _GETS.search(name := ex.callee(value)) and not ex.sounds_like_allocator(name):
        return not names.isdisjoint(map(ex.bare, value.children[1:2]))
    return release != "free" and not names.isdisjoint(ex.owners(value))


def origins(value: Tree) -> set[str]:
    """Names the calls that a value comes from. The empty string stands for anything else."""
    options = value.children[2::2] if ex.is_a(value, ex.CHOICE) else [value]
    return {ex.callee(option) for option in options if not ex.is_null(option)}


def allocates(name: str) -> bool:
    """Says whether a function is known, or sounds, as if its result had to be released."""
    return name in library.RELEASERS or ex.sounds_like_allocator(name)


def declares_as(tree: Tree, variable: Tree, shape: str) -> bool:
    """Says whether a tree declares a variable as a `pointer`, or as an `array`."""
    return any(ex.is_a(node, shape) and ex.declared(node) == variable for node in tree.walk())


def is_static(value: Tree, code: Code) -> bool:
    """Says whether a value points to a literal, or to the stack."""
    if value.is_leaf and value.label in code.declarations and value.label not in code.parameters:
        declarations = (code.nodes[i] for i in code.declarations[value.label])
        return any(declares_as(declaration, value, "array") for declaration in declarations)
    pointed = ex.addressed(value)
    is_local = bool(pointed and pointed.is_leaf and pointed.label in code.declarations)
    return is_local or ex.is_string(value) or ex.callee(value) == "alloca"


def failure_test(condition: Tree, holds: bool) -> tuple[Tree | None, bool]:
    """Returns the place that `!p` or `fd < 0` is about, and whether this outcome is its failure."""
    if test := ex.null_test(condition):
        return test[0], test[1] == holds
    if sides := ex.operands(condition, "<", ">=", "==", "!=", ">", "<="):
        operator, (left, right) = ex.bare(condition).children[1].label, map(ex.bare, sides)
        if ex.is_constant(left) and operator in ("==", "!="):
            left, right = right, left
        left = ex.bare(left.children[0]) if ex.is_a(left, "assign") else left
        is_invalid = ex.number(right) == -1 or _INVALID.search(right.label)
        if (is_invalid and operator in ("==", "!=", ">")) or ex.number(right) == 0:
            return left, holds == (operator in ("<", "==", "<="))
    return None, False
