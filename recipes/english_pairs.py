"""Writes pairs of trees for `tt-prepare --corpus=trees`, on all cores.

Usage: python recipes/english_pairs.py CORPUS OUTPUT NAME...
       python recipes/english_pairs.py CORPUS OUTPUT --synthetic COUNT SEED

CORPUS is what `english_corpus.py` wrote. The first form parses its files of people's corrections
into OUTPUT/NAME.tsv. The second puts errors into its correct sentences, in OUTPUT/synthetic.tsv.
"""

import functools
import lzma
import pathlib
import pickle
import random
import sys
from collections.abc import Iterator, Sequence

from tt_keras import files
from tt_keras.checkers.english import projection
from tt_keras.checkers.english.corpora import mixed_noise
from tt_keras.checkers.english.corpora.habits import Habits, Words
from tt_keras.frontends.english import inflection, parser, rewriting
from tt_keras.store.model_folder import ModelFolder
from tt_keras.system import parallel
from tt_keras.trees import Tree, Vocabulary

Pair = tuple[Words, Words]
# A correct sentence, and whether it is to get a learner's errors.
Draft = tuple[Words, bool]

TEXTS = "technical", "general"
# The weight of each text with a fluent writer's errors, and with a learner's.
MIXTURE = {
    ("technical", False): 44,
    ("technical", True): 16,
    ("general", False): 4,
    ("general", True): 36,
}
CHUNK = 2000


def corrections(corpus: pathlib.Path, name: str) -> list[Pair]:
    """Returns people's corrections. One from a history also gives a correct sentence."""
    sides = (line.split("\t") for line in _lines(corpus, name))
    pairs: list[Pair] = [(old.split(), new.split()) for old, new in sides]
    return pairs + [(new, new) for _, new in pairs if name == "real"]


def drafts(corpus: pathlib.Path, rng: random.Random) -> Iterator[Draft]:
    """Yields correct sentences for ever, and each text's all once before any comes again."""

    def endless(lines: list[str]) -> Iterator[str]:
        while True:
            yield from rng.sample(lines, len(lines))

    texts = {name: endless(_lines(corpus, name)) for name in TEXTS}
    while True:
        for name, is_learner in rng.choices(list(MIXTURE), list(MIXTURE.values()), k=CHUNK):
            yield next(texts[name]).split(), is_learner


def with_errors(corpus: pathlib.Path, some: Sequence[Draft], rng: random.Random) -> list[Pair]:
    """Returns each sentence with synthetic errors, beside the correct one."""
    tagged = zip(some, parser.load().tag([words for words, _ in some]), strict=True)
    return [
        (mixed_noise.corrupt(words, tags, rng, _habits(corpus), is_learner), words)
        for (words, is_learner), tags in tagged
    ]


def trees(pairs: Sequence[Pair]) -> Iterator[tuple[Tree, Tree]]:
    """Parses each source, and edits that tree into its target."""
    for tree, (old, new) in zip(parser.load().parse([x for x, _ in pairs]), pairs, strict=True):
        is_kept = list(old) == list(new)
        yield (
            tree,
            tree if is_kept else projection.project(tree, new, True, _needs_a_mark(old, new)),
        )


def _needs_a_mark(words: Words, corrected: Words) -> bool:
    """The model only marks a slip whose cure it would have to spell out. The judge finds it."""
    return any(
        end - start == len(new) == 1
        and (words[start] + new[0]).isalpha()
        and not _vocabulary().has_leaf(new[0])
        and not inflection.label_for(words[start], new[0], False)
        for start, end, new in rewriting.changes(words, corrected)
    )


@functools.cache
def _vocabulary() -> Vocabulary:
    return ModelFolder.open("english").vocabulary


@functools.cache
def _habits(corpus: pathlib.Path) -> Habits:
    habits: Habits = pickle.loads((corpus / "habits.pickle").read_bytes())
    return habits


def _lines(corpus: pathlib.Path, name: str) -> list[str]:
    return lzma.decompress((corpus / f"{name}.xz").read_bytes()).decode().split("\n")


def _parsed(pairs: Sequence[Pair]) -> str:
    return "".join(f"{source}\t{target}\n" for source, target in trees(pairs))


def _synthetic(job: tuple[pathlib.Path, list[Draft], float]) -> str:
    corpus, some, seed = job
    return _parsed(with_errors(corpus, some, random.Random(seed)))


def main(corpus: pathlib.Path, output: pathlib.Path, names: list[str]) -> None:
    output.mkdir(parents=True, exist_ok=True)
    if names[0] == "--synthetic":
        count, rng = int(names[1]), random.Random(int(names[2]))
        found = drafts(corpus, rng)
        sizes = (min(CHUNK, count - start) for start in range(0, count, CHUNK))
        jobs = [(corpus, [next(found) for _ in range(size)], rng.random()) for size in sizes]
        parts = parallel.ordered_map(_synthetic, jobs, "making errors")
        files.write_bytes(output / "synthetic.tsv", "".join(parts).encode())
        return
    for name in names:
        pairs = corrections(corpus, name)
        chunks = [pairs[start : start + CHUNK] for start in range(0, len(pairs), CHUNK)]
        parts = parallel.ordered_map(_parsed, chunks, f"parsing {name}")
        files.write_bytes(output / f"{name}.tsv", "".join(parts).encode())


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), sys.argv[3:])
