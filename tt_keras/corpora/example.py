"""What every corpus reader produces."""

import dataclasses
import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from tt_keras import files
from tt_keras.errors import InputError

SPLITS = ("train", "valid", "test")
# The tag of an example that counts by itself, even if another has the same source.
APART = "apart"


@dataclasses.dataclass(frozen=True)
class Example:
    """A source tree and its accepted corrections, in bracket notation.

    Attributes:
        source: The input.
        targets: Any one of these is right. For an input that is correct, just the source.
        family: The group of related examples that this one belongs to, if the corpus has groups.
        origin: Where it came from, such as `pairs.tsv:17`.
        kinds: For each target, the corpus's name for that kind of correction.
        tags: Anything else worth breaking scores down by.
        rate: How many times, on average, one pass over the training data draws it.
    """

    source: str
    targets: tuple[str, ...]
    family: str = ""
    origin: str = ""
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    rate: float = 1.0

    @property
    def is_correct(self) -> bool:
        """Whether leaving the source alone is right."""
        return self.source in self.targets

    @property
    def cwe(self) -> str:
        """The CWE among its tags, such as `CWE415`, or the empty string."""
        return next((tag for tag in self.tags if tag.startswith("CWE")), "")

    def to_json(self) -> str:
        """Writes the example as one line of ASCII."""
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, line: str) -> "Example":
        """Reads what `to_json` wrote."""
        stored: dict[str, Any] = json.loads(line)
        stored.update({key: tuple(stored[key]) for key in ("targets", "kinds", "tags")})
        return cls(**stored)


Splits = dict[str, list[Example]]


def rows_by_cwe(examples: Sequence[Example]) -> dict[str, list[int]]:
    """Maps each CWE, in the order of their numbers, to the positions of its examples."""
    rows: dict[str, list[int]] = {}
    for row, example in enumerate(examples):
        rows.setdefault(example.cwe, []).append(row)
    return {cwe: rows[cwe] for cwe in sorted(rows, key=lambda cwe: (len(cwe), cwe)) if cwe}


def split_of(key: str) -> str:
    """Assigns a key by the first 8 bytes of its SHA-256, big-endian, modulo 10.

    0 to 7 is `train`, 8 is `valid` and 9 is `test`.
    """
    digest = hashlib.sha256(key.encode(errors="surrogatepass")).digest()
    return SPLITS[max(0, int.from_bytes(digest[:8], "big") % 10 - 7)]


def read_examples(path: files.PathLike) -> Iterator[Example]:
    """Reads a file with one example a line."""
    with files.TextFile(path) as file:
        for number, line in enumerate(file, 1):
            try:
                example = Example.from_json(line)
            except (ValueError, TypeError, KeyError):
                raise InputError(
                    f"{path}:{number}: not a prepared example. Run tt-prepare again."
                ) from None
            yield example
