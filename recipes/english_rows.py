"""Writes padded rows of features for `english_fit.py`, which can train on them as they come.

Usage: python recipes/english_rows.py CORPUS ROWS MINUTES

CORPUS is what `english_corpus.py` wrote. All cores but one first encode its pairs, and then
put errors into its correct sentences until the time is up. The variable PRETRAINED may name a
folder with the preset's encoder.
"""

import functools
import itertools
import multiprocessing
import os
import pathlib
import pickle
import random
import re
import sys
import time
import uuid
from collections.abc import Sequence
from typing import NamedTuple

import english_pairs
import numpy as np
import tokenizers

from tt_keras import files
from tt_keras.data import features
from tt_keras.pretrained import checkpoint
from tt_keras.store.model_folder import ModelFolder
from tt_keras.system import hub, parallel
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.vocabulary import PIECES

Rows = dict[str, np.ndarray]


class Shape(NamedTuple):
    """A batch's sentences, and the nodes, steps and sub-words that each is padded to."""

    rows: int
    nodes: int
    steps: int
    sub_words: int

    def length_of(self, key: str) -> int:
        if key.startswith("sub_word"):
            return self.sub_words
        return self.steps if key in features.TARGET_KEYS else self.nodes


SHAPES = Shape(640, 48, 40, 24), Shape(448, 80, 56, 40), Shape(256, 128, 96, 64)
KEYS = *features.SOURCE_KEYS, *features.TARGET_KEYS, "node_words", "sub_word_ids", "sub_word_words"


class Encoder:
    """Makes the features that `english_encoder.WithEncoder` reads.

    Args:
        vocabulary: The model's.
        pretrained: The name or the folder of a RoBERTa.
    """

    def __init__(self, vocabulary: Vocabulary, pretrained: str) -> None:
        self._vocabulary = vocabulary
        paths = hub.paths(pretrained, checkpoint.FILES[1:3], "name a folder that has it.")
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE.from_file(*map(str, paths)))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(False, use_regex=False)
        self._marks = [tokenizer.token_to_id(mark) for mark in ("<s>", "</s>")]

        @functools.cache
        def split(word: str, is_first: bool) -> list[int]:
            is_attached = is_first or re.fullmatch(checkpoint.ATTACHED, word)
            return tokenizer.encode(word if is_attached else f" {word}").ids

        self._split = split

    def by_shape(self, pairs: Sequence[english_pairs.Pair], shapes: Sequence[Shape]) -> list[Rows]:
        """Pads each pair to the first shape that it fits, and leaves out one that fits none."""
        found: list[list[features.Features]] = [[] for _ in shapes]
        for source, target in english_pairs.trees(pairs):
            row = self.features(source, target)
            for shape, own in zip(shapes, found, strict=True):
                if all(len(row[key]) <= shape.length_of(key) for key in KEYS):
                    own.append(row)
                    break
        return list(map(_padded, found, shapes))

    def features(self, tree: Tree, corrected: Tree) -> features.Features:
        """Words are numbered from 1. A mark at a sentence's end is -1, and 0 is padding."""
        vocabulary = self._vocabulary
        source = vocabulary.split(tree)
        row = features.source_features(source, vocabulary)
        target = vocabulary.split(corrected)
        row |= features.target_features(source, target, vocabulary, True)
        numbers, count, pieces = [], 0, 0
        for node in source.walk():
            is_spelled = node.label == PIECES and not node.is_leaf
            count += not pieces and (node.is_leaf or is_spelled)
            pieces = len(node.children) if is_spelled else max(0, pieces - 1)
            numbers.append(count if node.is_leaf or is_spelled else 0)
        split = [self._split(word, not place) for place, word in enumerate(tree.leaves())]
        return row | {
            "node_words": numbers,
            "sub_word_ids": [self._marks[0], *(x for own in split for x in own), self._marks[1]],
            "sub_word_words": [-1, *(n for n, own in enumerate(split, 1) for _ in own), -1],
        }


def _padded(rows: Sequence[features.Features], shape: Shape) -> Rows:
    arrays = {}
    for key in KEYS:
        size, kind = (len(rows), shape.length_of(key)), np.int32 if "ids" in key else np.int16
        arrays[key] = np.full(size, features.padding_value(key), kind)
        for line, row in zip(arrays[key], rows, strict=True):
            line[: len(row[key])] = row[key]
    return arrays


def _write(path: pathlib.Path, found: Sequence[Rows]) -> None:
    files.write_bytes(path, pickle.dumps(list(found)))


def _work(corpus: pathlib.Path, output: pathlib.Path, share: slice, end: float) -> None:
    """Does a share of the real pairs, and then puts errors into the correct text."""
    model = ModelFolder.open("english")
    encoder = Encoder(model.vocabulary, os.environ.get("PRETRAINED", model.config.model.pretrained))
    for path in sorted(corpus.glob("*.xz"), reverse=True):
        done = output / f"{path.stem}.{share.start}.rows"
        if path.stem not in english_pairs.TEXTS and not done.exists():
            pairs = english_pairs.corrections(corpus, path.stem)[share]
            _write(done, encoder.by_shape(pairs, SHAPES[-1:] if "valid" in path.stem else SHAPES))
    drafts = english_pairs.drafts(corpus, rng := random.Random())
    while time.time() < end:
        some = list(itertools.islice(drafts, english_pairs.CHUNK))
        pairs = english_pairs.with_errors(corpus, some, rng)
        _write(output / f"synthetic.{uuid.uuid4().hex}.rows", encoder.by_shape(pairs, SHAPES))


def main(corpus: pathlib.Path, output: pathlib.Path, minutes: float) -> None:
    output.mkdir(parents=True, exist_ok=True)
    count, end = max(1, parallel.count_cores() - 1), time.time() + 60 * minutes
    workers = [
        multiprocessing.Process(target=_work, args=(corpus, output, slice(n, None, count), end))
        for n in range(count)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    sys.exit(any(worker.exitcode for worker in workers))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), float(sys.argv[3]))
