"""A warning from a compiler, an analyzer or a sanitizer, in one form whichever tool wrote it."""

import dataclasses
import enum
from typing import NamedTuple

# The path of a report from a running program whose stack names no line of its source.
NOWHERE = "(no source line)"


class Kind(enum.StrEnum):
    """What a warning is about. Each value is the id of the rule that its repair has."""

    LEAK = "memory-leak"
    RESOURCE_LEAK = "resource-leak"
    REALLOC = "lost-pointer"
    NULL = "null-check"
    USE_AFTER_FREE = "use-after-free"
    DOUBLE_FREE = "extra-free"
    BAD_FREE = "mismatched-free"
    UNINITIALISED = "missing-initializer"
    FORMAT = "format-string"
    FORMAT_TYPE = "format-type"
    BOUNDS = "off-by-one"
    SIZE = "wrong-size"
    UNBOUNDED = "unbounded-copy"
    ASSIGNMENT = "assignment-in-condition"
    FALLTHROUGH = "missing-break"
    OTHER = "other"


class Role(enum.StrEnum):
    """What happened at a place that a warning points to."""

    ACQUIRED = "acquired"  # Allocated, opened, or given a value that may be NULL.
    RELEASED = "released"
    CALLER = "caller"  # An outer frame of the stack in which a sanitizer met the flaw.
    STEP = "step"  # Any other note or event.


class Place(NamedTuple):
    """A related place. Lines and columns count from 1, and 0 is an unknown column."""

    path: str
    line: int
    column: int = 0
    role: Role = Role.STEP


@dataclasses.dataclass(frozen=True)
class Diagnostic:
    """One warning.

    Attributes:
        path: Its file, from the current folder or in full.
        line: From 1.
        column: From 1, or 0 if unknown. Tools count tabs and bytes differently, so it is a hint.
        kind: `OTHER` for a kind that cannot be repaired.
        subject: The expression that it is about, such as `node->name`, or the empty string.
        message: The tool's own words, on one line.
        tool: Such as `gcc`, if the log shows it.
        check: The tool's name for this kind, such as `-Wanalyzer-malloc-leak`.
        related: The places of its notes, events and stack frames, in the tool's order.
        quoted: The text of its line as the log shows it, if it does.
        function: The function that the log says it is in, if it does.
    """

    path: str
    line: int
    column: int = 0
    kind: Kind = Kind.OTHER
    subject: str = ""
    message: str = ""
    tool: str = ""
    check: str = ""
    related: tuple[Place, ...] = ()
    quoted: str = ""
    function: str = ""
