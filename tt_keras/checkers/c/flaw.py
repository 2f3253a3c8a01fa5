"""A warning in the terms of one function's tree."""

from typing import NamedTuple

from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


class Flaw(NamedTuple):
    """What is wrong with a function, and where. Positions count its nodes in depth-first order.

    Attributes:
        kind: A leak of a file is a `Kind.LEAK` too.
        at: The statement where it shows. A block stands for its closing brace.
        subject: The variable or member that it is about, if its kind has one.
        source: The statement that allocated, released or declared the subject, if that is known.
        hint: For a leak, the statement that releases the subject in this project. For a null
            pointer or an unset variable, the one with which the file's other functions give up.
    """

    kind: Kind
    at: int
    subject: Tree | None = None
    source: int = NO_NODE
    hint: Tree | None = None
