"""Checks on a repair that parses well: would a compiler take it, and does it do anything?"""

import collections
import re
from collections.abc import Iterator, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis.capacity import Shape, shape_of
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import syntax
from tt_keras.text.edits import Edit
from tt_keras.text.splicing import Span
from tt_keras.trees import Tree

_SCOPES = frozenset("block for for_range_loop catch_clause lambda_expression".split())
_LOOPS = frozenset("for for_range_loop while do macro_loop".split())
_NEEDS_AROUND = {
    "break": _LOOPS | {"switch"},
    "continue": _LOOPS,
    "case": {"switch"},
    "default": {"switch"},
}
_LABELS = ("label", "case", "default")
_BREAK = re.compile(r"\bbreak\b")
_FALLS_THROUGH = re.compile(
    r"(?i)(fall|drop|flow|slide)(s|ing)?[\s_-]*(thr(ough|u)|into|down)|"
    r"(no|without|n't|not|missing)[ _]?(a )?`?break|\b(intentional|deliberate|on purpose)"
)
# As many as `__attribute__((fallthrough));` has from its word on.
_MARK_TOKENS = 4


def faults(function: Tree, variables: set[str]) -> set[str]:
    """Describes a function's faults of scope and control flow.

    Macros can make these seem to be there, so compare the result before and after a repair.

    Args:
        function: A tree with its real names.
        variables: The names that need a declaration inside the function.
    """
    found: set[str] = set()
    labels: set[str] = set()
    jumps: set[str] = set()
    returns_nothing = [part.label for part in function.children[1:3]] == ["void", "signature"]
    scopes: list[set[str]] = [set()]
    around: list[str] = []
    stack: list[Tree | None] = list(function.children[:0:-1])
    while stack:
        node = stack.pop()
        if node is None:
            if around.pop() in _SCOPES:
                scopes.pop()
            continue
        if node.is_leaf:
            if node.label in variables and not any(node.label in scope for scope in scopes):
                found.add(f"'{node.label}' is not declared")
            continue
        for name in syntax.declared_by(node):
            if name in scopes[-1]:
                found.add(f"'{name}' is declared twice")
            scopes[-1].add(name)
        if node.label in _NEEDS_AROUND and _NEEDS_AROUND[node.label].isdisjoint(around):
            found.add(f"'{node.label}' is out of place")
        if node.label == "return" and bool(node.children) == returns_nothing:
            found.add("'return' does not fit the function's type")
        first = node.children[node.label != "default" :][:1] if node.label in _LABELS else ()
        if any(ex.is_a(part, "declare") for part in first):
            found.add("a declaration follows a label")
        if node.label in ("label", "goto") and node.children:
            (labels if node.label == "label" else jumps).add(node.children[0].label)
        around.append(node.label)
        if node.label in _SCOPES:
            scopes.append(set())
        # A member's name is no variable.
        children = node.children[:1] if node.label == "field_expression" else node.children
        stack += [None, *reversed(children)]
    return found | {f"the label '{name}' is missing" for name in jumps - labels}


def ends_marked_fallthrough(text: str, spans: Sequence[Span], edit: Edit) -> bool:
    """Says whether an edit adds a `break` where a comment or an attribute says to go on.

    Args:
        text: The file.
        spans: The tokens of the function's body.
        edit: A change to that body.
    """
    before = [span.start for span in spans if span.end <= edit.start][-_MARK_TOKENS:]
    # The mark may stand after the brace that closes the case.
    later = (span.start for span in spans if span.start >= edit.end and text[span.start] != "}")
    after = next(later, edit.end)
    around = text[min(before, default=edit.start) : after]
    return bool(_BREAK.search(edit.replacement) and _FALLS_THROUGH.search(around))


def check(
    old: FunctionAnalysis,
    new: FunctionAnalysis,
    text: str,
    spans: Sequence[Span],
    edits: Sequence[Edit],
) -> None:
    """Raises `Rejected` for a repair that a compiler would refuse, or that a comment rules out.

    Args:
        old: The function before the repair.
        new: The function after it.
        text: The file.
        spans: Where the tokens of the function's body are in that.
        edits: The repair of that.
    """
    variables = {*old.code.declarations, *new.code.declarations}
    if added := faults(new.code.tree, variables) - faults(old.code.tree, variables):
        raise Rejected(min(added))
    called = {ex.callee(x) for x in ex.calls(new.code.tree)} - {
        ex.callee(x) for x in ex.calls(old.code.tree)
    }
    if hidden := called & variables:
        raise Rejected(f"'{min(hidden)}' is a variable there")
    if objects := _zeroed(new) - _zeroed(old):
        raise Rejected(f"it sets the object '{min(objects)}' to zero")
    if numbers := _mistyped(new) - _mistyped(old):
        raise Rejected(f"it gives '{min(numbers)}' a value of another type")
    if _jumps_past_an_array(new) > _jumps_past_an_array(old):
        raise Rejected("it jumps past an array of variable length")
    if reason := _wrong_size(old, new):
        raise Rejected(reason)
    if any(ends_marked_fallthrough(text, spans, edit) for edit in edits):
        raise Rejected("it adds a break where the code says that it falls through")


def _zeroed(function: FunctionAnalysis) -> set[str]:
    """Returns the names in declarations such as `std::string s = 0;`, which fail or crash."""
    return {
        pair[0].label
        for at, node in enumerate(function.code.nodes)
        if node.label == "init" and (pair := ex.assignment(node)) and ex.is_null(pair[1])
        if shape_of(function, pair[0], at) == Shape.OBJECT
    }


def _mistyped(function: FunctionAnalysis) -> set[str]:
    """Returns the numbers that are given `NULL`, and the pointers that are given -1."""
    returns_a_number = function.scope.is_number(function.code.returns)
    found = {"the result"} if returns_a_number and ex.NULL in function.code.results else set()
    for at, node in enumerate(function.code.nodes):
        if (pair := ex.assignment(node)) and ex.is_place(pair[0]) and ex.is_constant(pair[1]):
            kind, scope = function.type_of(pair[0], at), function.scope
            is_wrong = (
                scope.is_number(kind)
                if pair[1] == ex.NULL
                else scope.is_pointer(kind) and ex.number(pair[1])
            )
            found |= {ex.text(pair[0])} if is_wrong else set()
    return found


def _jumps_past_an_array(function: FunctionAnalysis) -> int:
    code = function.code
    sized = (
        at
        for at, x in enumerate(code.nodes)
        if ex.is_a(x, "array")
        and any(word in code.declarations for word in x.children[-1].leaves())
        and x.children[1:]
    )
    jumps = [(at, code.label(node.children[0].label)) for at, node in code.each("goto")]
    return sum(
        at < array < label and code.holds(code.parents[code.statement_at(array)], label)
        for array in sized
        for at, label in jumps
    )


def _wrong_size(old: FunctionAnalysis, new: FunctionAnalysis) -> str:
    """Says how a repair, with its real names, makes a size wrong. Else the empty string."""
    before, after = (collections.Counter(w for _, w in _measures(f)) for f in (old, new))
    added, removed = after - before, before - after
    for at, what in (found for found in _measures(new) if found[1] in added):
        whole = what.children[-1] if ex.is_a(what, ex.POINTER) else what
        shape = shape_of(new, whole, at)
        if whole == what and shape == Shape.POINTER:
            return f"it takes the size of the pointer '{what.label}'"
        if whole != what and shape == Shape.OBJECT:
            return f"it takes the struct '{whole.label}' for a pointer"
        if whole in removed and shape == Shape.ARRAY:
            return f"it takes the size of one element of the array '{whole.label}'"
    return ""


def _measures(function: FunctionAnalysis) -> Iterator[tuple[int, Tree]]:
    found = enumerate(map(ex.measured, function.code.nodes))
    return ((at, what) for at, what in found if what is not None)
