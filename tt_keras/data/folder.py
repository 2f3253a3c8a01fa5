"""A folder of prepared data, as `tt-train` and `tt-evaluate` read it."""

import hashlib
import json
import pathlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.corpora.dropped import DroppedPair
from tt_keras.corpora.example import SPLITS, Example, read_examples
from tt_keras.errors import InputError
from tt_keras.store import model_folder
from tt_keras.trees import Vocabulary

FORMAT_VERSION = 2
VOCABULARY = "vocabulary.json"
# Each record holds its target twice: as the paper's tokens, and under this prefix as copy actions.
COPY_PREFIX = "copy_"

_MANIFEST = re.compile(r"data(?:-(\d+)-of-(\d+))?\.json")
_SPLIT = re.compile(r"(train|valid|test)(-\d+-of-\d+)?\.jsonl")
_SHARD = re.compile(r"(train|valid)-\d{5,}\.tfrecord\.gz")


class Part(NamedTuple):
    """One machine's share of the preparing: part `number`, counted from 0, of `total`."""

    number: int
    total: int

    def name(self, stem: str, extension: str) -> str:
        """Names a file of which each part has its own."""
        return f"{stem}{f'-{self.number}-of-{self.total}' if self.total > 1 else ''}.{extension}"


WHOLE = Part(0, 1)


class DataFolder:
    """Opens prepared data.

    Attributes:
        path: The folder.
        vocabulary: The vocabulary that the shards were encoded with.
        front_end: The front end that made the trees, or `none`.
        language: The settings that declare its language, if any.
        aligned: Whether the records mark their edits.
        dropped: The pairs of the test set that made no example.
        fingerprint: A digest of the shards.
    """

    def __init__(self, path: files.PathLike) -> None:
        self.path = pathlib.Path(path)
        self._parts = _parts_in(self.path)
        if not self._parts:
            inner = sorted(
                str(found.parent)
                for p in ("*", "*/*")
                for found in self.path.glob(f"{p}/data.json")
            )
            advice = f"Name one of {', '.join(inner)}." if inner else "Run tt-prepare first."
            raise InputError(f"{path}: no prepared data here. {advice}")
        total = self._parts[0].total
        if missing := [n for n in range(total) if Part(n, total) not in self._parts]:
            raise InputError(
                f"{path}: tt-prepare --shard={missing[0]}/{total} has not written its part"
            )
        names = [self.path / part.name("data", "json") for part in self._parts]
        manifests = [files.read_versioned(name, "data", FORMAT_VERSION) for name in names]
        self.vocabulary = Vocabulary.load(self.path / VOCABULARY)
        listed = [manifest.pop("shards") for manifest in manifests]
        self._shards = {
            split: {name: digest for shards in listed for name, digest in shards[split].items()}
            for split in ("train", "valid")
        }
        for name, manifest in zip(names, manifests, strict=True):
            if manifest != manifests[0] or len(names) != total:
                raise InputError(f"{name}: made from other input or settings than {names[0]}")
        if self.vocabulary.fingerprint != manifests[0]["vocabulary"]:
            raise InputError(
                f"{self.path / VOCABULARY}: the shards were made with another vocabulary"
            )
        self.front_end: str = manifests[0]["front_end"]
        self.language: dict[str, Any] = manifests[0].get("language", {})
        self.aligned: bool = manifests[0]["aligned"]
        self.dropped = [DroppedPair(**pair) for pair in manifests[0].get("dropped", [])]
        self.fingerprint = hashlib.sha256(
            json.dumps(self._shards, sort_keys=True).encode()
        ).hexdigest()[:16]

    def stream(self, split: str) -> Iterator[Example]:
        """Yields a split as text."""
        for part in self._parts:
            yield from read_examples(self.path / part.name(split, "jsonl"))

    def examples(self, split: str) -> list[Example]:
        """Reads a split as text."""
        return list(self.stream(split))

    def shards(self, split: str) -> list[str]:
        """Returns the paths of a split's shards, after checking that each is whole."""
        paths = []
        for name, digest in sorted(self._shards[split].items()):
            if files.digest(self.path / name) != digest:
                raise InputError(f"{self.path / name}: truncated or changed. Run tt-prepare again.")
            paths.append(str(self.path / name))
        return paths


def check_writable(path: pathlib.Path) -> None:
    """Refuses a folder in which preparing would replace something other than prepared data."""
    advice = "Name another --output_dir."
    if (path / model_folder.MANIFEST).exists():
        raise InputError(f"{path}: holds a model. {advice}")
    for found in sorted(path.iterdir()) if path.is_dir() else ():
        try:
            if _MANIFEST.fullmatch(found.name):
                files.read_versioned(found, "data", FORMAT_VERSION)
            elif found.name == VOCABULARY:
                Vocabulary.load(found)
            elif _SPLIT.fullmatch(found.name):
                next(read_examples(found), None)
        except InputError:
            raise InputError(
                f"{found}: would be replaced, and is not prepared data. {advice}"
            ) from None


def files_replaced_by(path: pathlib.Path, part: Part) -> list[pathlib.Path]:
    """Lists what an earlier preparation left that would clash with this part, manifests first."""
    stale = [old for old in _parts_in(path) if old == part or old.total != part.total]
    found = [path / old.name("data", "json") for old in stale]
    if part == WHOLE:
        found += [path / old.name(split, "jsonl") for old in stale for split in SPLITS]
        found += [shard for shard in path.iterdir() if _SHARD.fullmatch(shard.name)]
    return found


def _parts_in(path: pathlib.Path) -> list[Part]:
    matches = filter(None, (_MANIFEST.fullmatch(found.name) for found in path.glob("data*.json")))
    return sorted(Part(int(match[1] or 0), int(match[2] or 1)) for match in matches)
