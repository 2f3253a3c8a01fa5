"""Writes padded rows of features for `english_fit.py`, which can train on them as they come.

Usage: python recipes/english_rows.py CORPUS ROWS MINUTES

CORPUS is what `english_corpus.py` wrote. All cores but one first encode its pairs, and then
put errors into its correct sentences until the time is up. The variable PRETRAINED may name a
folder with the preset's encoder.
"""

import functools
import lzma
import multiprocessing
import os
import pathlib
import pickle
import random
import re
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import tokenizers

from tt_keras import files
from tt_keras.checkers.english import projection
from tt_keras.checkers.english.corpora import mixed_noise
from tt_keras.checkers.english.corpora.habits import Words
from tt_keras.data import features
from tt_keras.frontends.english import inflection, parser, rewriting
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
TEXTS = "technical", "general"
# The weight of each text with each kind of writer's errors.
MIXTURE = {
    ("technical", "fluent"): 52,
    ("technical", "learner"): 18,
    ("general", "fluent"): 10,
    ("general", "learner"): 20,
}
_CHUNK = 2000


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

    def by_shape(self, pairs: Sequence[tuple[Words, Words]], shapes: Sequence[Shape]) -> list[Rows]:
        """Pads each pair to the first shape that it fits, and leaves out one that fits none."""
        found: list[list[features.Features]] = [[] for _ in shapes]
        trees = parser.load().parse([source for source, _ in pairs])
        for tree, (source, target) in zip(trees, pairs, strict=True):
            row = self.features(tree, source, target)
            for shape, own in zip(shapes, found, strict=True):
                if all(len(row[key]) <= shape.length_of(key) for key in KEYS):
                    own.append(row)
                    break
        return list(map(_padded, found, shapes))

    def features(self, tree: Tree, words: Words, corrected: Words) -> features.Features:
        """Words are numbered from 1. A mark at a sentence's end is -1, and 0 is padding."""
        vocabulary = self._vocabulary
        source = vocabulary.split(tree)
        row = features.source_features(source, vocabulary)
        target = source
        if list(words) != list(corrected):
            marks = self._needs_a_mark(words, corrected)
            target = vocabulary.split(projection.project(tree, corrected, True, marks))
        row |= features.target_features(source, target, vocabulary, True)
        numbers, count, pieces = [], 0, 0
        for node in source.walk():
            is_spelled = node.label == PIECES and not node.is_leaf
            count += not pieces and (node.is_leaf or is_spelled)
            pieces = len(node.children) if is_spelled else max(0, pieces - 1)
            numbers.append(count if node.is_leaf or is_spelled else 0)
        split = [self._split(word, not place) for place, word in enumerate(words)]
        return row | {
            "node_words": numbers,
            "sub_word_ids": [self._marks[0], *(x for own in split for x in own), self._marks[1]],
            "sub_word_words": [-1, *(n for n, own in enumerate(split, 1) for _ in own), -1],
        }

    def _needs_a_mark(self, words: Words, corrected: Words) -> bool:
        """The model only marks a slip whose cure it would have to spell out. The judge finds it."""
        return any(
            end - start == len(new) == 1
            and (words[start] + new[0]).isalpha()
            and not self._vocabulary.has_leaf(new[0])
            and not inflection.label_for(words[start], new[0], False)
            for start, end, new in rewriting.changes(words, corrected)
        )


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


def _lines(path: pathlib.Path) -> list[str]:
    return lzma.decompress(path.read_bytes()).decode().split("\n")


def _work(corpus: pathlib.Path, output: pathlib.Path, share: slice, end: float) -> None:
    """Does a share of the real pairs, and then puts errors into a share of the correct text."""
    model = ModelFolder.open("english")
    encoder = Encoder(model.vocabulary, os.environ.get("PRETRAINED", model.config.model.pretrained))
    for path in sorted(corpus.glob("*.xz"), reverse=True):
        done = output / f"{path.stem}.{share.start}.rows"
        if path.stem not in TEXTS and not done.exists():
            pairs = [tuple(map(str.split, line.split("\t"))) for line in _lines(path)[share]]
            # Essays have correct sentences of their own.
            pairs += [(new, new) for _, new in pairs if path.stem == "real"]
            _write(done, encoder.by_shape(pairs, SHAPES[-1:] if "valid" in path.stem else SHAPES))
    habits, rng = pickle.loads((corpus / "habits.pickle").read_bytes()), random.Random()
    technical, general = (_endless(_lines(corpus / f"{x}.xz")[share], rng) for x in TEXTS)
    while time.time() < end:
        kinds = rng.choices(list(MIXTURE), list(MIXTURE.values()), k=_CHUNK)
        correct = [next(technical if text == TEXTS[0] else general).split() for text, _ in kinds]
        pairs = [
            (mixed_noise.corrupt(words, tags, rng, habits, writer == "learner"), words)
            for words, tags, (_, writer) in zip(
                correct, parser.load().tag(correct), kinds, strict=True
            )
        ]
        _write(output / f"synthetic.{uuid.uuid4().hex}.rows", encoder.by_shape(pairs, SHAPES))


def _endless(lines: list[str], rng: random.Random) -> Iterator[str]:
    while True:
        yield from rng.sample(lines, len(lines))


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
