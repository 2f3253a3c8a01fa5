"""What the flow check says of a subject."""

import enum
from typing import NamedTuple

from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


class Own(enum.StrEnum):
    """Whose the subject is."""

    UNSET = "it has no value"
    FOREIGN = "it holds nothing that this function must release"
    STATIC = "it points to the stack or to a literal"
    HELD = "this function must release it"
    LENT = "the same, unless a function that we cannot see has taken it"
    GIVEN = "a call has taken it, unless the call failed"
    ESCAPED = "it is stored where others can reach it"
    RELEASED = "it has been released"


# In these states, losing the subject may be a leak.
OWED = (Own.HELD, Own.LENT, Own.GIVEN)


class Null(enum.StrEnum):
    """Whether it is null, or a descriptor that failed to open."""

    YES, NO, MAYBE, UNKNOWN = "yes", "no", "maybe", "unknown"


class State(NamedTuple):
    """The subject on some paths.

    Attributes:
        own: Whose it is.
        null: Whether it is null.
        names: The places that hold its value.
        inside: The variables that point into it.
        via: The latest jump. For `GIVEN`, the call's statement.
        is_moved: Whether it has been advanced, and so no longer points to its block's start.
        is_watched: Whether the paths have passed the jump that a `Track` was asked about.
    """

    own: Own
    null: Null
    names: frozenset[Tree]
    inside: frozenset[Tree] = frozenset()
    via: int = NO_NODE
    is_moved: bool = False
    is_watched: bool = False


class Fault(NamedTuple):
    """Something that goes wrong at a statement, on a path that took a jump. It may be unsure."""

    kind: Kind
    at: int
    via: int = NO_NODE
    sure: bool = True


class Exit(NamedTuple):
    """A way out of the function, with the value that it returns as far as that is known."""

    at: int
    state: State
    value: Tree


class TooIntricate(ValueError):
    """A function has too many states to follow."""
