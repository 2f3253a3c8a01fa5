"""Encodes a stream of examples into a folder of prepared data, in bounded memory."""

import collections
import contextlib
import dataclasses
import itertools
import pathlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.config import DataConfig
from tt_keras.corpora.dropped import Tally
from tt_keras.corpora.example import SPLITS, Example
from tt_keras.data import buckets, folder, records
from tt_keras.data.features import source_features, target_features
from tt_keras.errors import InputError
from tt_keras.system import parallel
from tt_keras.system.scratch import folder_in
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.alignment import align

# Past so many distinct leaves for each that is wanted, the rarer half is forgotten.
_COUNTED_PER_LEAF = 4
_MIN_COUNTED = 200_000


@dataclasses.dataclass
class Counts:
    """What a split holds.

    Attributes:
        to_change: The examples that need a change.
        targets: Their targets.
        to_keep: The other examples.
        in_train: The examples whose source is also a training source.
        families: The families of those to change.
        too_large: The pairs that are past the limit on nodes, and so in no shard.
    """

    to_change: int = 0
    targets: int = 0
    to_keep: int = 0
    in_train: int = 0
    families: set[str] = dataclasses.field(default_factory=set)
    too_large: int = 0

    def add(self, other: "Counts") -> None:
        """Takes in another part of the same split."""
        self.families |= other.families
        for name in ("to_change", "targets", "to_keep", "in_train", "too_large"):
            setattr(self, name, getattr(self, name) + getattr(other, name))


class _Job(NamedTuple):
    bucket: pathlib.Path
    path: pathlib.Path
    vocabulary: Vocabulary
    config: DataConfig


def prepare(
    examples: Iterable[tuple[str, Example]],
    path: files.PathLike,
    config: DataConfig,
    note: Callable[[str, str], None],
    vocabulary: Vocabulary | None = None,
    grow: bool = False,
    part: folder.Part = folder.WHOLE,
    tally: Tally | None = None,
) -> tuple[Vocabulary, dict[str, Counts]]:
    """Writes every split as text, and `train` and `valid` as shards too, on all cores.

    Args:
        examples: Each with the name of its split.
        path: The folder to write.
        config: The settings.
        note: Called with a place and an outcome, for a pair that is too large to encode or align.
        vocabulary: By default, it is made from the training split.
        grow: Add the training split's labels to the given vocabulary.
        part: The share of the encoding to do. Every part reads all the examples, and so arrives at
            the same vocabulary.
        tally: What counts the pairs that are dropped while `examples` is read.
    """
    path, examples = pathlib.Path(path), iter(examples)
    folder.check_writable(path)
    # A missing input must not leave a folder behind.
    first = list(itertools.islice(examples, 1))
    with contextlib.ExitStack() as stack:
        with files.located(path):
            scratch = stack.enter_context(folder_in(path))
        with files.system_errors(path):
            dealt, digest = buckets.deal(itertools.chain(first, examples), scratch)
        if vocabulary is None or grow:
            vocabulary = _build_vocabulary(dealt, config, vocabulary)
        jobs = [
            _Job(bucket, scratch, vocabulary, config) for bucket in dealt[part.number :: part.total]
        ]
        counts = {split: Counts() for split in SPLITS}
        with files.system_errors(path):
            for found, notes in parallel.ordered_map(_encode_bucket, jobs, f"writing {path.name}"):
                for split in SPLITS:
                    counts[split].add(found[split])
                for place, outcome in notes:
                    note(place, outcome)
            if part == folder.WHOLE and not any(scratch.glob("train-*")):
                raise InputError(f"{path}: there are no training pairs to write")
            manifest: dict[str, object] = {
                "input": digest,
                "front_end": config.front_end,
                "aligned": config.align,
            }
            manifest |= {"language": language} if (language := config.language()) else {}
            if tally and tally.of_test:
                manifest["dropped"] = [pair._asdict() for pair in tally.of_test]
            # What needs no more stays in the format that every release reads.
            version = folder.FORMAT_VERSION if "dropped" in manifest or config.any_change else 1
            _publish(jobs, scratch, path, part, vocabulary, manifest, version)
    return vocabulary, counts


def _publish(
    jobs: Sequence[_Job],
    scratch: pathlib.Path,
    path: pathlib.Path,
    part: folder.Part,
    vocabulary: Vocabulary,
    manifest: dict[str, object],
    version: int,
) -> None:
    """The manifest goes first and comes back last, so that half a folder is never trained on."""
    for stale in folder.files_replaced_by(path, part):
        stale.unlink(missing_ok=True)
    vocabulary.save(path / folder.VOCABULARY)
    for split in SPLITS:
        with open(path / part.name(split, "jsonl"), "wb") as whole:
            for job in jobs:
                with open(job.bucket.with_suffix(f".{split}"), "rb") as piece:
                    shutil.copyfileobj(piece, whole)
    shards = {
        split: {
            shard.name: files.digest(shard.replace(path / shard.name))
            for shard in sorted(scratch.glob(f"{split}-*"))
        }
        for split in ("train", "valid")
    }
    content = {**manifest, "vocabulary": vocabulary.fingerprint, "shards": shards}
    files.write_versioned(path / part.name("data", "json"), "data", version, content)


def _build_vocabulary(
    dealt: Sequence[pathlib.Path], config: DataConfig, base: Vocabulary | None
) -> Vocabulary:
    leaves: collections.Counter[str] = collections.Counter()
    parents: set[str] = set()
    limit = max(_MIN_COUNTED, _COUNTED_PER_LEAF * config.max_leaves)
    for counts, labels in parallel.ordered_map(_count_labels, dealt, "counting labels"):
        leaves.update(counts)
        parents |= labels
        if len(leaves) > limit:
            leaves = collections.Counter(dict(leaves.most_common(limit // 2)))
    if base is None:
        limits = config.max_leaves, config.min_count, config.num_pieces
        return Vocabulary.from_counts(leaves, parents, *limits)
    own = Vocabulary.from_counts(leaves, parents, config.max_leaves, config.min_count)
    pieces = base.pieces.model if base.pieces else None
    return Vocabulary(base.leaves + own.leaves, base.parents + own.parents, pieces)


def _count_labels(bucket: pathlib.Path) -> tuple[collections.Counter[str], set[str]]:
    leaves: collections.Counter[str] = collections.Counter()
    parents: set[str] = set()
    for example in buckets.read(bucket)["train"]:
        found: set[str] = set()
        for text in {example.source, *example.targets}:
            for node in Tree.from_brackets(text).walk():
                (found if node.is_leaf else parents).add(node.label)
        leaves.update(sorted(found))
    return leaves, parents


def _encode_bucket(job: _Job) -> tuple[dict[str, Counts], list[tuple[str, str]]]:
    splits, counts = buckets.read(job.bucket), {}
    known = {example.source for example in splits["train"]}
    notes: list[tuple[str, str]] = []
    for split, examples in splits.items():
        to_change = [example for example in examples if not example.is_correct]
        counts[split] = Counts(
            len(to_change),
            sum(len(example.targets) for example in to_change),
            len(examples) - len(to_change),
            sum(example.source in known for example in examples),
            {example.family for example in to_change} - {""},
        )
        text = "".join(example.to_json() + "\n" for example in examples)
        job.bucket.with_suffix(f".{split}").write_text(text, encoding="ascii")
        if split == "test":
            continue
        encoded = [record for example in examples for record in _encode(example, job, notes)]
        counts[split].too_large = sum(len(example.targets) for example in examples) - len(encoded)
        if encoded:
            records.write_shard(
                job.path / f"{split}-{int(job.bucket.name):05}.tfrecord.gz", encoded
            )
    return counts, notes


def _encode(example: Example, job: _Job, notes: list[tuple[str, str]]) -> Iterable[bytes]:
    vocabulary, limit = job.vocabulary, job.config.max_nodes
    trees = {
        text: vocabulary.split(Tree.from_brackets(text))
        for text in {example.source, *example.targets}
    }
    source = trees[example.source]
    for target in map(trees.__getitem__, example.targets):
        if (size := max(source.size, target.size)) > limit:
            notes.append(
                (f"{example.origin}: {size} nodes", f"past data.max_nodes={limit}, so left out")
            )
            continue
        alignment = align(source, target) if job.config.align else None
        if alignment and not alignment.exact:
            notes.append((example.origin, "too large for apted, so aligned by subtree matching"))
        copying = target_features(source, target, vocabulary, True, alignment)
        features = {
            **source_features(source, vocabulary),
            **target_features(source, target, vocabulary, False, alignment),
            **{folder.COPY_PREFIX + key: values for key, values in copying.items()},
        }
        yield records.encode_example(features, {"rate": example.rate})
