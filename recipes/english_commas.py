"""Learns where writers put introductory commas, for `checkers/english/commas.npz`.

Usage: python recipes/english_commas.py REPOSITORY,REPOSITORY TEXT,TEXT OUTPUT

It needs the package scikit-learn.
"""

import itertools
import random
import sys
from collections.abc import Iterable, Iterator, Sequence

from tt_keras import files
from tt_keras.checkers.english import commas
from tt_keras.checkers.english.corpora import documents, readers
from tt_keras.frontends.english import document
from tt_keras.trees import Tree

# From each source.
SENTENCES = 5000


def sentences(repositories: Sequence[str], texts: Sequence[str]) -> Iterator[Sequence[str]]:
    for repository in repositories:
        yield from (pair.source for pair in documents.read(repository, SENTENCES))
    for text in texts:
        own = [pair.source for pair in readers.read_monolingual(text, False)]
        yield from random.Random(0).sample(own, min(SENTENCES, len(own)))


def damaged(correct: Iterable[Sequence[str]]) -> list[tuple[Tree, int | None]]:
    """Parses each sentence without its introductory comma, and gives the place of that."""
    trees = document.trees_of([words for words in correct if len(words) <= documents.MAX_TOKENS])
    places = [commas.introductory(tree) for tree in trees]
    lost = [(x.leaves(), n) for x, n in zip(trees, places, strict=True) if n is not None]
    again = iter(document.trees_of([words[:n] + words[n + 1 :] for words, n in lost]))
    return [(x if n is None else next(again), n) for x, n in zip(trees, places, strict=True)]


def fit(examples: Iterable[tuple[Tree, int | None]]) -> dict[str, float]:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    labels = []

    def rows() -> Iterator[list[str]]:
        for tree, lost in examples:
            for place, row in commas.features(tree):
                labels.append(place == lost)
                yield row

    vectorizer = CountVectorizer(analyzer=list, min_df=4)
    matrix = vectorizer.fit_transform(rows())
    model = LogisticRegression(
        C=0.5, l1_ratio=1, solver="liblinear", fit_intercept=False, tol=1e-3, random_state=0
    )
    values = model.fit(matrix, labels).coef_[0].tolist()
    weights = dict(zip(vectorizer.get_feature_names_out(), values, strict=True))
    return dict(itertools.compress(weights.items(), weights.values()))


def main(repositories: list[str], texts: list[str], output: str) -> None:
    files.write_bytes(output, commas.to_bytes(fit(damaged(sentences(repositories, texts)))))


if __name__ == "__main__":
    main(sys.argv[1].split(","), sys.argv[2].split(","), sys.argv[3])
