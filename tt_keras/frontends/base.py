"""What a front end reads and writes: the trees in a text, and the edits for a corrected tree."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from tt_keras.text.edits import Edit
from tt_keras.trees import Tree


class Note(NamedTuple):
    """Something that a user should know about a place in the text.

    Attributes:
        line: Counted from 1.
        kind: `unparsable` for a whole text, `skipped` for a part, `include`, or
            `comment` for an unknown rule in one. After
            `--verify`, `dropped` for a repair that breaks the command, and `unverified` for one
            that it fails with and without, or for a file on which it still fails.
        message: One line.
    """

    line: int
    kind: str
    message: str


class Patch(NamedTuple):
    """The edits that make one correction, in order, and what else it needs."""

    edits: list[Edit]
    notes: list[Note]


class Part(NamedTuple):
    """A stretch of a text that reads nearly the same by itself, after a `preamble`."""

    start: int
    end: int
    preamble: str = ""


class Rejected(ValueError):
    """A corrected tree cannot stand in the text. The message says why."""


class Unit(Protocol):
    """A part of a text that is corrected by itself, such as a function."""

    name: str
    line: int

    @property
    def tree(self) -> Tree:
        """What the model reads."""
        ...

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that turn `tree` into `corrected`, or raises `Rejected`."""
        ...

    def shown(self, tree: Tree) -> Tree:
        """Returns `tree`, or a correction that `patch` accepts, with the text's own names."""
        ...


class Document(NamedTuple):
    """A text's units, in order, and a note for each part that could not be read."""

    units: Sequence[Unit]
    notes: list[Note]


def too_large(unit: Unit, max_nodes: int) -> Note:
    """Returns the note on a unit that a front end refuses before it has made its tree."""
    return Note(unit.line, "skipped", f"skipped {unit.name}: past the limit of {max_nodes:,} nodes")
