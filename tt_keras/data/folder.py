"""A folder of prepared data, as `tt-train` and `tt-evaluate` read it."""

import hashlib
import pathlib

from tt_keras import files
from tt_keras.corpora.example import Example, read_examples
from tt_keras.errors import InputError
from tt_keras.trees import Vocabulary

FORMAT_VERSION = 1
MANIFEST = "data.json"
VOCABULARY = "vocabulary.json"
# Each record holds its target twice: as the paper's tokens, and under this prefix as copy actions.
COPY_PREFIX = "copy_"


class DataFolder:
    """Opens prepared data.

    Attributes:
        path: The folder.
        vocabulary: The vocabulary that the shards were encoded with.
        front_end: The front end that made the trees, or `none`.
        aligned: Whether the records mark their edits.
    """

    def __init__(self, path: files.PathLike) -> None:
        self.path = pathlib.Path(path)
        if not (self.path / MANIFEST).is_file():
            inner = [str(found.parent) for found in sorted(self.path.glob(f"*/{MANIFEST}"))]
            advice = f"Name one of {', '.join(inner)}." if inner else "Run tt-prepare first."
            raise InputError(f"{path}: no prepared data here. {advice}")
        self._manifest = files.read_versioned(self.path / MANIFEST, "data", FORMAT_VERSION)
        self.vocabulary = Vocabulary.load(self.path / VOCABULARY)
        self.front_end: str = self._manifest["front_end"]
        self.aligned: bool = self._manifest["aligned"]
        if self.vocabulary.fingerprint != self._manifest["vocabulary"]:
            raise InputError(
                f"{self.path / VOCABULARY}: the shards were made with another vocabulary"
            )

    def examples(self, split: str) -> list[Example]:
        """Reads a split as text."""
        return read_examples(self.path / f"{split}.jsonl")

    def shards(self, split: str) -> list[str]:
        """Returns the paths of a split's shards, after checking that each is whole."""
        paths = []
        for name, digest in self._manifest["shards"][split].items():
            if shard_digest(self.path / name) != digest:
                raise InputError(f"{self.path / name}: truncated or changed. Run tt-prepare again.")
            paths.append(str(self.path / name))
        return paths


def shard_digest(path: pathlib.Path) -> str:
    """Returns the digest that the manifest holds for a shard."""
    return hashlib.sha256(files.read_bytes(path)).hexdigest()[:16]
