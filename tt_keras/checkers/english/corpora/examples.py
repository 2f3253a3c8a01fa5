"""Turns a corpus of English into pairs of trees, on all cores."""

import difflib
import itertools
import pathlib
import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.english import projection
from tt_keras.checkers.english.corpora import (
    corrections,
    documents,
    noise,
    readers,
    slips,
    writers_noise,
)
from tt_keras.config import DataConfig
from tt_keras.corpora.example import Example
from tt_keras.corpora.pairs import OnError
from tt_keras.corpora.sources import Texts
from tt_keras.errors import InputError
from tt_keras.frontends.english import document, parser, tokens, treebank
from tt_keras.frontends.english.markup import formats
from tt_keras.system import parallel
from tt_keras.trees import Tree

READERS = {"m2": readers.read_m2, "bea": readers.read_bea, "aesw": readers.read_aesw}
KINDS = (*READERS, "monolingual", "documents", "penn")
NOISES = {"learners": noise.corrupt, "writers": writers_noise.corrupt, "slips": slips.corrupt}
# These put in a look-alike, which a target only marks, because the judge finds the word.
_MARKED_NOISES = (slips.corrupt,)
_SUFFIXES = {".m2": "m2", ".json": "bea", ".jsonl": "bea", ".xml": "aesw"}
_CHUNK, _CHUNKS_AT_A_TIME = 1000, 64


class Options(NamedTuple):
    """How to read a corpus.

    Attributes:
        data: The config's section, which says how trees are made.
        tokenized: Whether parallel or monolingual text has spaces between its tokens.
        noisy_copies: For correct text, so many versions of each sentence with synthetic errors.
        noise: Whose errors those are like: one of `NOISES`.
        max_sentences: About how many to take from each folder of documents.
    """

    data: DataConfig
    tokenized: bool = False
    noisy_copies: int = 0
    noise: str = "learners"
    max_sentences: int = documents.MAX_SENTENCES


def kind_of(path: str) -> str:
    """Names the kind of an annotated corpus by its extension."""
    if (suffix := pathlib.PurePath(path.removesuffix(".gz")).suffix.lower()) not in _SUFFIXES:
        raise InputError(f"{path}: expected a name that ends in {', '.join(_SUFFIXES)}")
    return _SUFFIXES[suffix]


def read(kind: str, paths: Sequence[str], options: Options, on_error: OnError) -> Iterator[Example]:
    """Reads files of one of `KINDS`. `parallel` and `penn` take two: sources, and targets."""
    if kind in ("parallel", "penn") and len(paths) != 2:
        raise InputError(f"{','.join(paths)}: --corpus={kind} takes two files, as SOURCES,TARGETS")
    if kind == "penn":
        return _penn_pairs(paths[0], paths[1], options.data, on_error)
    found: Iterable[readers.Pair]
    if kind == "parallel":
        found = readers.read_parallel(paths[0], paths[1], options.tokenized)
    elif kind == "monolingual":
        found = (
            pair for path in paths for pair in readers.read_monolingual(path, options.tokenized)
        )
    elif kind == "documents":
        found = (pair for path in paths for pair in documents.read(path, options.max_sentences))
    else:
        found = (pair for path in paths for pair in READERS[kind](path, on_error))
    return _parsed(_usable(found, on_error), options)


def from_texts(texts: Iterable[Texts], options: Options, on_error: OnError) -> Iterator[Example]:
    """Pairs the sentences of documents before and after their correction."""

    def aligned() -> Iterator[readers.Pair]:
        for before, after, origin, filename in texts:
            old, new = (
                [
                    tuple(x.text for x in found)
                    for b in blocks
                    for found in tokens.sentences(b.tokens)
                ]
                for blocks in (formats.blocks(text, filename) for text in (before, after))
            )
            for _, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
                if end - start != last - first:
                    on_error(InputError(f"{origin}: some of its sentences do not pair up"))
                    continue
                for source, target in zip(old[start:end], new[first:last], strict=True):
                    yield readers.Pair(list(source), [list(target)], origin)

    return _parsed(_usable(aligned(), on_error), options)


def mined(repository: str, options: Options, grep: str | None, max_commits: int) -> list[Example]:
    """Returns the corrections in a history, oldest first. Each also gives a correct sentence."""
    found = corrections.read(repository, grep, max_commits)
    both = (x for pair in found for x in (pair, pair._replace(source=pair.targets[0])))
    return list(_parsed(both, options))


def _usable(pairs: Iterable[readers.Pair], on_error: OnError) -> Iterator[readers.Pair]:
    for pair in pairs:
        lengths = list(map(len, [pair.source, *pair.targets]))
        # Synthetic errors can add a few tokens.
        if max(lengths) > parser.MAX_WORDS - 10:
            on_error(InputError(f"{pair.origin}: past the limit of {parser.MAX_WORDS - 10} tokens"))
        elif pair.source and any(pair.targets):
            yield pair._replace(targets=list(filter(None, pair.targets)))
        elif max(lengths):
            on_error(InputError(f"{pair.origin}: a sentence or its correction is empty"))


def _parsed(pairs: Iterator[readers.Pair], options: Options) -> Iterator[Example]:
    chunks = iter(lambda: list(itertools.islice(pairs, _CHUNK)), [])
    while jobs := [(chunk, options) for chunk in itertools.islice(chunks, _CHUNKS_AT_A_TIME)]:
        for examples in parallel.ordered_map(_parse_chunk, jobs, "parsing"):
            yield from examples


def _parse_chunk(job: tuple[list[readers.Pair], Options]) -> list[Example]:
    pairs, options = job
    if options.noisy_copies:
        pairs = list(_with_errors(pairs, options))
    data = options.data
    wanted = [p.source for p in pairs] + [
        t for p in pairs for t in p.targets if not data.project_edits
    ]
    distinct = list(dict.fromkeys(map(tuple, wanted)))
    trees = dict(
        zip(distinct, document.trees_of(distinct, data.front_end == "english_words"), strict=True)
    )
    examples, marks = [], NOISES[options.noise] in _MARKED_NOISES
    for pair in pairs:
        source = trees[tuple(pair.source)]
        targets = (
            projection.project(source, words, data.inflections, marks)
            if data.project_edits
            else trees[tuple(words)]
            for words in pair.targets
        )
        examples.append(
            Example(str(source), tuple(dict.fromkeys(map(str, targets))), origin=pair.origin)
        )
    return examples


def _with_errors(pairs: Sequence[readers.Pair], options: Options) -> Iterator[readers.Pair]:
    for pair, tags in zip(pairs, parser.load().tag([pair.source for pair in pairs]), strict=True):
        # The errors follow from the sentence, however the work is spread.
        rng = random.Random(ascii(pair.source))
        for _ in range(options.noisy_copies):
            yield pair._replace(source=NOISES[options.noise](pair.source, tags, rng))


def _penn_pairs(
    sources: str, targets: str, data: DataConfig, on_error: OnError
) -> Iterator[Example]:
    sides = (treebank.read_penn(path, on_error) for path in (sources, targets))
    for first, second in itertools.zip_longest(*sides):
        if first is None or second is None:
            names = " and ".join(map(files.display_name, (sources, targets)))
            raise InputError(
                f"{names} hold unequal numbers of trees: {(first or second)[0]} has no partner"
            )
        if first[1] and second[1]:
            source, target = _plain(first[1]), _plain(second[1])
            if data.project_edits:
                target = projection.project(source, target.leaves(), data.inflections)
            yield Example(str(source), (str(target),), origin=first[0])


def _plain(tree: Tree) -> Tree:
    return treebank.without_tags(treebank.cleaned(tree))
