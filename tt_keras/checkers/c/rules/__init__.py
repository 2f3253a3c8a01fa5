"""One file for each kind of flaw, with an example, its templates and its obligations."""

from collections.abc import Mapping, Sequence

from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.rules import (
    assignment,
    bounds,
    fallthrough,
    format_string,
    format_type,
    initializer,
    null,
    realloc,
    release,
    size,
    unbounded,
    unowned,
)
from tt_keras.checkers.c.rules.base import Rule
from tt_keras.checkers.c.site import Site
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_CLASSES: dict[Kind, type[Rule]] = {
    Kind.LEAK: unowned.AnyLeak,
    Kind.RESOURCE_LEAK: unowned.AnyLeak,
    Kind.REALLOC: realloc.Realloc,
    Kind.NULL: null.Null,
    Kind.USE_AFTER_FREE: release.Release,
    Kind.DOUBLE_FREE: release.Release,
    Kind.BAD_FREE: release.Release,
    Kind.UNINITIALISED: initializer.Initializer,
    Kind.FORMAT: format_string.FormatString,
    Kind.FORMAT_TYPE: format_type.FormatType,
    Kind.BOUNDS: bounds.Bounds,
    Kind.SIZE: size.Size,
    Kind.UNBOUNDED: unbounded.Unbounded,
    Kind.ASSIGNMENT: assignment.Assignment,
    Kind.FALLTHROUGH: fallthrough.Fallthrough,
}


def by_kind(on_failure: Mapping[str, Sequence[Tree]]) -> dict[Kind, Rule]:
    """Returns each kind's rule, given what the user has said to do when a call fails."""
    made = {kind: kind(on_failure) for kind in dict.fromkeys(_CLASSES.values())}
    return {kind: made[own] for kind, own in _CLASSES.items()}


def locate(rules: Mapping[Kind, Rule], site: Site) -> Flaw:
    """Returns the flaw that a warning stands for, whose kind may be another than the warning's."""
    lost = realloc.lost_at(site) if site.warning.kind == Kind.LEAK else None
    return lost or rules[site.warning.kind].locate(site)
