"""What open documents show about English: its words, their neighbours, and writers' errors."""

import collections
import dataclasses
import functools
import importlib.resources
import io
import itertools
import json
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from tt_keras.frontends.english import rewriting, spelling

FILE = "usage.npz"
_BITS = 23
# A pair's count is stored in a byte, as so many times its logarithm.
_STEPS = 3
# A word of one source alone may be its own jargon, or its own mistake.
_MIN_SOURCES, _MIN_COUNT = 2, 3
_NAME_SHARE = 0.8

Words = Sequence[str]


@dataclasses.dataclass(frozen=True)
class Usage:
    """All words are in lower case, except for the values of `names`.

    Attributes:
        counts: How often each word occurs.
        sources: In how many sources it does.
        names: The spelling of a word that has capitals even inside a sentence.
        habits: For what was written, how often it was corrected to each other thing. Either is
            tokens with spaces between them, or nothing.
        slips: How often each `slip` was made.
        pairs: A hash table of how often two words follow one another.
    """

    counts: Mapping[str, int]
    sources: Mapping[str, int]
    names: Mapping[str, str]
    habits: Mapping[str, Mapping[str, int]]
    slips: Mapping[str, int]
    pairs: bytes

    def log_pair(self, first: str, second: str) -> float:
        """Returns about the logarithm of a pair's count, or 0. A sentence's ends are empty."""
        return self.pairs[_place(first, second)] / _STEPS

    def to_bytes(self) -> bytes:
        """Returns what `load` reads."""
        tables = json.dumps({key: x for key, x in vars(self).items() if key != "pairs"}).encode()
        arrays = {"tables": tables, "pairs": self.pairs}
        np.savez_compressed(
            stored := io.BytesIO(),
            allow_pickle=False,
            **{key: np.frombuffer(x, np.uint8) for key, x in arrays.items()},
        )
        return stored.getvalue()


@functools.cache
def load() -> Usage:
    """Returns the one in the package."""
    stored = np.load(io.BytesIO((importlib.resources.files(__package__) / FILE).read_bytes()))
    return Usage(**json.loads(stored["tables"].tobytes()), pairs=stored["pairs"].tobytes())


def slip(written: str, meant: str) -> str:
    """Names what differs between two words, as `ie>ei`, or `+>` for a letter written twice."""
    start = Prefix.similarity(written, meant)
    end = Postfix.similarity(written[start:], meant[start:])
    old, new = (word[start : len(word) - end] for word in (written, meant))
    if start and old + new == written[start - 1]:
        return "+>" if old else ">+"
    return f"{old}>{new}"


def learn(texts: Iterable[Iterable[Words]], corrections: Iterable[tuple[Words, Words]]) -> Usage:
    """Counts the correct sentences of each source, and some sentences with their corrections."""
    counts, sources, inside = (collections.Counter[str]() for _ in range(3))
    pairs = collections.Counter[tuple[str, str]]()
    for sentences in texts:
        own = collections.Counter[str]()
        for words in sentences:
            own.update(lower := [word.lower() for word in words])
            pairs.update(itertools.pairwise(["", *lower, ""]))
            inside.update(words[1:] if words[-1] == "." else ())
        counts.update(own)
        sources.update(own.keys())
    kept = [x for x in sorted(counts) if sources[x] >= _MIN_SOURCES and counts[x] >= _MIN_COUNT]
    table = np.zeros(1 << _BITS, np.uint8)
    for pair, count in sorted(pairs.items(), key=lambda item: item[1]):
        if count > 1:
            table[_place(*pair)] = round(_STEPS * math.log(count))
    return Usage(
        {word: counts[word] for word in kept},
        {word: sources[word] for word in kept},
        _names(inside, set(kept)),
        *_errors(corrections),
        table.tobytes(),
    )


def _names(inside: Mapping[str, int], kept: set[str]) -> dict[str, str]:
    totals = collections.Counter[str]()
    for word, count in inside.items():
        totals[word.lower()] += count
    usual = (x for x, count in inside.items() if count >= _NAME_SHARE * totals[x.lower()] >= 5)
    return {word.lower(): word for word in sorted(usual) if word != word.lower() in kept}


def _errors(
    corrections: Iterable[tuple[Words, Words]],
) -> tuple[dict[str, dict[str, int]], dict[str, int]]:
    habits = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
    for old, new in corrections:
        for start, end, words in rewriting.changes(old, new):
            written, meant = " ".join(old[start:end]).lower(), " ".join(words).lower()
            habits[written][meant] += written != meant
    slips = collections.Counter(
        slip(written, meant)
        for written, meanings in habits.items()
        for meant in +meanings
        if written.isalpha() and meant.isalpha() and not spelling.is_known(written)
    )
    return {key: dict(+found) for key, found in sorted(habits.items()) if +found}, dict(slips)


def _place(first: str, second: str) -> int:
    return zlib.crc32(f"{first} {second}".encode(errors="replace")) >> (32 - _BITS)
