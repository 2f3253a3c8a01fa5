"""What became of one input."""

import enum


class Status(enum.StrEnum):
    """`OK`, or why a model's output was not used."""

    OK = "ok"
    EMPTY = "empty"
    MALFORMED = "malformed"
    TOO_LARGE = "too_large"
    LENGTH_LIMIT = "length_limit"
    NO_LEAVES = "no_leaves"
