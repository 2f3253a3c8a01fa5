"""Gathers the text that `english_fit.py` learns from, as tokens in one small folder.

Usage: python recipes/english_corpus.py MINED TEXT,TEXT HELD_OUT,HELD_OUT OUTPUT

MINED is what `english_mining.py` wrote. HELD_OUT are prepared folders, none of whose sentences may
be learned. The first one's `valid` and `train` splits validate the training.
"""

import lzma
import pathlib
import pickle
import random
import sys
from collections.abc import Iterable

from tt_keras import files
from tt_keras.checkers.english import closed_classes, dialects
from tt_keras.checkers.english.corpora import readers
from tt_keras.checkers.english.corpora.habits import Habits
from tt_keras.corpora.example import SPLITS, Example
from tt_keras.data.folder import DataFolder
from tt_keras.frontends.english import inflection, rewriting
from tt_keras.trees import Tree

# Their corrections count, but too many errors are left in their latest text.
ROUGH = ("apache+", "astaxie+", "Sylius+", "typeorm+", "yiisoft+")
TASTE = [
    *closed_classes.CONTRACTIONS,
    {"", "that"},
    {"that", "which"},
    {"our", "your"},
    {"our", "the"},
]
MAX_WORDS, COUNTED = 60, 150_000


def main(mined: pathlib.Path, texts: list[str], held_out: list[str], output: pathlib.Path) -> None:
    folders = list(map(DataFolder, held_out))
    examples = (x for folder in folders for split in SPLITS for x in folder.stream(split))
    unseen = {sentence for example in examples for sentence in _sides(example)}
    lines = (line for path in sorted(mined.glob("*.tsv")) for line in files.read_lines(path))
    pairs = [x.split("\t") for x in dict.fromkeys(lines)]
    pairs = [x for x in pairs if unseen.isdisjoint(x) and _is_a_mend(*map(str.split, x))]
    unseen |= {source for source, _ in pairs}

    paths = (x for x in sorted(mined.glob("*.txt")) if not x.name.startswith(ROUGH))
    technical = dict.fromkeys(line for path in paths for line in files.read_lines(path))
    found = (pair.source for path in texts for pair in readers.read_monolingual(path, False))
    general = dict.fromkeys(" ".join(words) for words in found if 2 < len(words) <= MAX_WORDS)
    output.mkdir(parents=True, exist_ok=True)
    write(output / "technical.xz", (x for x in technical if x not in unseen))
    write(output / "general.xz", (x for x in general if x not in unseen))
    write(output / "real.xz", map("\t".join, pairs))
    for name, split in (("valid", "valid"), ("valid-judge", "train")):
        write(output / f"{name}.xz", ("\t".join(_sides(x)) for x in folders[0].stream(split)))
    counted = random.Random(0).sample(list(technical), min(COUNTED, len(technical)))
    habits = Habits(((a.split(), b.split()) for a, b in pairs), map(str.split, counted))
    files.write_bytes(output / "habits.pickle", pickle.dumps(habits))


def _sides(example: Example) -> list[str]:
    trees = map(Tree.from_brackets, (example.source, example.targets[0]))
    return [" ".join(inflection.words_of(tree)) for tree in trees]


def _is_a_mend(old: list[str], new: list[str]) -> bool:
    """Leaves out a change of taste, of dialect, of a heading's capitals, and of the last mark."""
    for start, end, words in rewriting.changes(old, new):
        written, meant = " ".join(old[start:end]).lower(), " ".join(words).lower()
        if {written, meant} in TASTE:
            return False
        if any(dialects.respelled(written, x) == meant != "" for x in ("american", "british")):
            return False
        if written == meant and new[-1] not in ".:?!":
            return False
        if end == len(old) and not any(map(str.isalpha, written + meant)):
            return False
    return True


def write(path: pathlib.Path, lines: Iterable[str]) -> None:
    """Writes compressed lines, and prints their number."""
    kept = list(lines)
    files.write_bytes(path, lzma.compress("\n".join(kept).encode(), preset=2))
    print(f"{path}: {len(kept):,} lines")


if __name__ == "__main__":
    mined, texts, held_out, output = sys.argv[1:]
    main(pathlib.Path(mined), texts.split(","), held_out.split(","), pathlib.Path(output))
