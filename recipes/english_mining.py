"""Writes each repository's sentences and corrections as tokens, unless OUTPUT has them already.

Usage: python recipes/english_mining.py OUTPUT REPOSITORY...

A line of OWNER+NAME.txt is a correct sentence. One of OWNER+NAME.tsv is a sentence, a tab, and its
correction.
"""

import pathlib
import sys

from tt_keras import files
from tt_keras.checkers.english.corpora import documents, proofreading

MAX_SENTENCES, MAX_COMMITS = 25_000, 6000


def main(output: pathlib.Path, repositories: list[str]) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for repository in repositories:
        stem = output / "+".join(pathlib.PurePath(repository).parts[-2:])
        if pathlib.Path(f"{stem}.tsv").exists():
            continue
        correct = [" ".join(x.source) + "\n" for x in documents.read(repository, MAX_SENTENCES)]
        mined = proofreading.read(repository, MAX_COMMITS)
        pairs = [f"{' '.join(x.source)}\t{' '.join(x.targets[0])}\n" for x in mined]
        files.write_bytes(f"{stem}.txt", "".join(correct).encode())
        files.write_bytes(f"{stem}.tsv", "".join(pairs).encode())
        print(f"{stem.name}: {len(correct):,} sentences, {len(pairs):,} corrections", flush=True)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]), sys.argv[2:])
