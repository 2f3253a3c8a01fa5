"""Counts words, pairs of words and writers' errors, for `checkers/english/usage.npz`.

Usage: python recipes/english_usage.py REPOSITORY,REPOSITORY TEXT,TEXT OUTPUT
"""

import itertools
import sys

from tt_keras import files
from tt_keras.checkers.english import usage
from tt_keras.checkers.english.corpora import corrections, documents, readers


def main(repositories: list[str], texts: list[str], output: str) -> None:
    correct = itertools.chain(
        map(documents.read, repositories), (readers.read_monolingual(x, False) for x in texts)
    )
    mined = (pair for repository in repositories for pair in corrections.read(repository))
    learned = usage.learn(
        ((pair.source for pair in pairs) for pairs in correct),
        ((pair.source, pair.targets[0]) for pair in mined),
    )
    files.write_bytes(output, learned.to_bytes())


if __name__ == "__main__":
    main(sys.argv[1].split(","), sys.argv[2].split(","), sys.argv[3])
