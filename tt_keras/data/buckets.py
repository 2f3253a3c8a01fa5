"""Deals a stream of examples into files by the hash of their sources.

That shuffles a corpus of any size in bounded memory, and brings equal sources together.
"""

import collections
import dataclasses
import hashlib
import itertools
import math
import pathlib
import zlib
from collections.abc import Iterable

from tt_keras.corpora.example import APART, SPLITS, Example, Splits

_EXAMPLES_PER_BUCKET = 2000
_LINES_PER_WRITE = 10_000


def deal(
    examples: Iterable[tuple[str, Example]], scratch: pathlib.Path
) -> tuple[list[pathlib.Path], str]:
    """Writes `(split, example)` pairs into buckets. Returns those, and a digest of the contents."""
    total, digest = 0, hashlib.sha256()
    with open(scratch / "all", "w+", encoding="ascii") as spool:
        for split, example in examples:
            key = zlib.crc32(example.source.encode(errors="surrogatepass"))
            spool.write(f"{key} {split} {example.to_json()}\n")
            # Another machine may know the same file by another path.
            digest.update(ascii((split, example.source, example.targets, example.rate)).encode())
            total += 1
        paths = [scratch / str(number) for number in range(math.ceil(total / _EXAMPLES_PER_BUCKET))]
        spool.seek(0)
        while lines := list(itertools.islice(spool, _LINES_PER_WRITE)):
            groups = collections.defaultdict(list)
            for line in lines:
                key_text, _, rest = line.partition(" ")
                groups[int(key_text) % len(paths)].append(rest)
            for number, group in groups.items():
                with open(paths[number], "a", encoding="ascii") as file:
                    file.writelines(group)
    (scratch / "all").unlink()
    return [path for path in paths if path.exists()], digest.hexdigest()[:16]


def read(path: pathlib.Path) -> Splits:
    """Reads a bucket. Equal sources become one example, which accepts any of their targets.

    Examples that a corpus tells apart, by family, by rate or by the tag, stay apart.
    """
    merged: dict[str, dict[object, Example]] = {name: {} for name in SPLITS}
    with open(path, encoding="ascii") as file:
        for number, line in enumerate(file):
            split, _, text = line.partition(" ")
            example = Example.from_json(text)
            is_apart = example.family or example.rate != 1 or APART in example.tags
            key = number if is_apart else example.source
            first = merged[split].get(key, example)
            targets = tuple(dict.fromkeys(first.targets + example.targets))
            merged[split][key] = dataclasses.replace(first, targets=targets)
    return {name: list(examples.values()) for name, examples in merged.items()}
