"""Encodes a corpus's splits into a folder of prepared data."""

import collections
import pathlib
import random
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras import files, parallel
from tt_keras.config import DataConfig
from tt_keras.corpora.example import Example, Splits, write_examples
from tt_keras.data import folder, records
from tt_keras.data.features import source_features, target_features
from tt_keras.errors import InputError
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.alignment import align

_EXAMPLES_PER_SHARD = 2000


class Report(NamedTuple):
    """What preparing did.

    Attributes:
        vocabulary: The vocabulary used.
        too_large: A line for each pair left out of the shards.
        inexact: The origins of pairs too large for apted, whose edits come from subtree matching.
    """

    vocabulary: Vocabulary
    too_large: list[str]
    inexact: list[str]


class _Shard(NamedTuple):
    path: pathlib.Path
    split: str
    examples: Sequence[Example]
    vocabulary: Vocabulary
    config: DataConfig


def prepare(
    splits: Splits, path: files.PathLike, config: DataConfig, vocabulary: Vocabulary | None = None
) -> Report:
    """Writes every split as text, and `train` and `valid` as shards too, on all cores.

    The vocabulary comes from the training split unless one is given.
    """
    path = pathlib.Path(path)
    if not splits["train"]:
        raise InputError(f"{path}: there are no training pairs to write")
    if vocabulary is None:
        vocabulary = _build_vocabulary(splits["train"], config)
    with files.located(path):
        path.mkdir(parents=True, exist_ok=True)
        # The manifest goes first and comes back last, so that half a folder is never trained on.
        for stale in [
            path / folder.MANIFEST,
            *path.glob("*-[0-9][0-9][0-9][0-9][0-9].tfrecord.gz"),
        ]:
            stale.unlink(missing_ok=True)
    vocabulary.save(path / folder.VOCABULARY)
    for split, examples in splits.items():
        write_examples(path / f"{split}.jsonl", examples)
    shards = [
        _Shard(path / f"{split}-{number:05}.tfrecord.gz", split, chunk, vocabulary, config)
        for split in ("train", "valid")
        for number, chunk in enumerate(
            _chunks(random.Random(0).sample(splits[split], len(splits[split])))
        )
    ]
    report = Report(vocabulary, [], [])
    digests: dict[str, dict[str, str]] = {"train": {}, "valid": {}}
    results = parallel.ordered_map(_write_shard, shards, f"writing {path.name}")
    for shard, (count, too_large, inexact) in zip(shards, results, strict=True):
        report.too_large.extend(too_large)
        report.inexact.extend(inexact)
        if count:
            digests[shard.split][shard.path.name] = folder.shard_digest(shard.path)
    if not digests["train"]:
        raise InputError(f"{report.too_large[0]}, as is every training pair")
    manifest = {
        "vocabulary": vocabulary.fingerprint,
        "front_end": config.front_end,
        "aligned": config.align,
        "shards": digests,
    }
    files.write_versioned(path / folder.MANIFEST, "data", folder.FORMAT_VERSION, manifest)
    return report


def _chunks(examples: Sequence[Example]) -> list[Sequence[Example]]:
    starts = range(0, len(examples), _EXAMPLES_PER_SHARD)
    return [examples[start : start + _EXAMPLES_PER_SHARD] for start in starts]


def _build_vocabulary(examples: Sequence[Example], config: DataConfig) -> Vocabulary:
    leaves: collections.Counter[str] = collections.Counter()
    parents: set[str] = set()
    for counts, labels in parallel.ordered_map(_count_labels, _chunks(examples), "counting labels"):
        leaves.update(counts)
        parents |= labels
    return Vocabulary.from_counts(leaves, parents, config.max_leaves, config.min_count)


def _count_labels(examples: Sequence[Example]) -> tuple[collections.Counter[str], set[str]]:
    leaves: collections.Counter[str] = collections.Counter()
    parents: set[str] = set()
    for example in examples:
        found: set[str] = set()
        for text in {example.source, *example.targets}:
            for node in Tree.from_brackets(text).walk():
                (found if node.is_leaf else parents).add(node.label)
        leaves.update(found)
    return leaves, parents


def _write_shard(shard: _Shard) -> tuple[int, list[str], list[str]]:
    vocabulary, limit = shard.vocabulary, shard.config.max_nodes
    encoded, too_large, inexact = [], [], []
    for example in shard.examples:
        trees = {
            text: vocabulary.split(Tree.from_brackets(text))
            for text in {example.source, *example.targets}
        }
        source = trees[example.source]
        for target in map(trees.__getitem__, example.targets):
            if (size := max(source.size, target.size)) > limit:
                too_large.append(f"{example.origin}: {size} nodes is past data.max_nodes={limit}")
                continue
            alignment = align(source, target) if shard.config.align else None
            if alignment and not alignment.exact:
                inexact.append(example.origin)
            copying = target_features(source, target, vocabulary, True, alignment)
            features = {
                **source_features(source, vocabulary),
                **target_features(source, target, vocabulary, False, alignment),
                **{folder.COPY_PREFIX + key: values for key, values in copying.items()},
            }
            encoded.append(records.encode_example(features, {"rate": example.rate}))
    with files.located(shard.path):
        records.write_shard(shard.path, encoded)
    return len(encoded), too_large, inexact
