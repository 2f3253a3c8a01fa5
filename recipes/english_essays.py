"""Adds learners' corrected essays to the folder that `english_corpus.py` wrote.

Usage: python recipes/english_essays.py CORPUS NAME FILE...

A FILE is BEA-2019's JSON or an M2 file. A NAME that starts with `valid` is never learned.
"""

import pathlib
import sys

from english_corpus import write

from tt_keras.checkers.english.corpora import readers


def main(corpus: pathlib.Path, name: str, paths: list[str]) -> None:
    read = ((readers.read_m2 if x.endswith(".m2") else readers.read_bea)(x, print) for x in paths)
    sides = ((pair.source, pair.targets[0]) for pairs in read for pair in pairs)
    write(corpus / f"{name}.xz", ("\t".join(map(" ".join, x)) for x in sides if all(x)))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
