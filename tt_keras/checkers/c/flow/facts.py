"""What is known of flags and conditions on a path, so that impossible paths are not followed."""

from tt_keras.checkers.c import expressions as ex
from tt_keras.trees import Tree

# A place maps to the constant that it holds, and a condition or a place to one of the two below.
Facts = dict[Tree, Tree]
TRUE, FALSE = Tree("<not zero>"), ex.ZERO


def after_setting(facts: Facts, place: Tree, value: Tree) -> Facts:
    """Forgets what depended on a place, and notes its new value."""
    known = ex.bare(value) if ex.is_constant(value) else facts.get(ex.bare(value))
    kept = {key: fact for key, fact in facts.items() if not ex.mentions(key, place)}
    return kept if known is None else kept | {place: FALSE if ex.number(known) == 0 else known}


def after_test(facts: Facts, condition: Tree, holds: bool) -> Facts | None:
    """Notes the outcome of a test, or returns None if the facts rule it out."""
    key, truth = condition, holds
    if test := ex.null_test(condition):
        key, truth = test[0], holds != test[1]
    elif sides := ex.operands(condition, "==", "!=", "<", ">=", ">", "<="):
        left, right = ex.bare(sides[0]), ex.bare(sides[1])
        left = ex.bare(left.children[0]) if ex.is_a(left, "assign") else left
        operator, known = condition.children[1].label, facts.get(left)
        if (outcome := _compared(known, operator, right)) is not None:
            return facts if outcome == holds else None
        opposite = {"!=": "==", ">=": "<", "<=": ">"}.get(operator)
        key, truth = Tree(ex.BINARY, [left, opposite or operator, right]), holds != bool(opposite)
        if truth and ex.is_place(left) and key.children[1].label == "==" and ex.is_constant(right):
            facts = facts | {left: right}
        elif truth and ex.is_place(left) and key.children[1].label != "==" and ex.is_null(right):
            facts = facts | {left: TRUE}
    if any(ex.calls(key)):
        return facts
    known = facts.get(key)
    if known is not None and (known == TRUE or ex.number(known) is not None):
        return facts if (known != FALSE) == truth else None
    return facts if known and truth else facts | {key: TRUE if truth else FALSE}


def _compared(known: Tree | None, operator: str, other: Tree) -> bool | None:
    a, b = ex.number(known or ex.NOTHING), ex.number(other)
    if a is not None and b is not None:
        return {"==": a == b, "!=": a != b, "<": a < b, ">=": a >= b, ">": a > b, "<=": a <= b}[
            operator
        ]
    if known and known != TRUE and operator in ("==", "!=") and ex.is_constant(other):
        is_named = a is None and b is None
        return (known == other) == (operator == "==") if is_named else None
    return None


def shared(first: Facts, second: Facts) -> Facts:
    """Returns what holds on both of two paths."""

    def is_true(fact: Tree) -> bool:
        return fact == TRUE or bool(ex.number(fact))

    both = ((key, fact, second[key]) for key, fact in first.items() if key in second)
    return (
        first
        if first is second
        else {
            key: a if a == b else TRUE
            for key, a, b in both
            if a == b or (is_true(a) and is_true(b))
        }
    )
