"""Checks on a repair that parses well: would a compiler take it, and does it do anything?"""

import re
from collections.abc import Sequence

from tt_keras.checkers.c import objects, sizes
from tt_keras.checkers.c.checks.trial import Trial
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


def scope(trial: Trial) -> str:
    """Names are used where they are declared, and jumps have somewhere to go."""
    old, new = trial.old.code, trial.new.code
    variables = {*old.declarations, *new.declarations}
    return min(faults(new.tree, variables) - faults(old.tree, variables), default="")


def objects_are_kept(trial: Trial) -> str:
    """No struct or class is set to zero."""
    zeroed = objects.zeroed(trial.new) - objects.zeroed(trial.old)
    return f"it sets the object '{min(zeroed)}' to zero" if zeroed else ""


def sizes_fit(trial: Trial) -> str:
    """A new `sizeof` fits the declared type."""
    return sizes.mistake(trial.old, trial.new)


def fallthrough(trial: Trial) -> str:
    """A case that is marked as falling through gets no `break`."""
    if any(ends_marked_fallthrough(trial.text, trial.spans, edit) for edit in trial.edits):
        return "it adds a break where the code says that it falls through"
    return ""
