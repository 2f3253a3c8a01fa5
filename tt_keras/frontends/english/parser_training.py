"""Trains the parser on treebanks, and measures it."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tt_keras.errors import InputError
from tt_keras.frontends.english import tagger, word_classes
from tt_keras.frontends.english.parser import MAX_WORDS, Parser, start_states
from tt_keras.frontends.english.perceptron import Perceptron
from tt_keras.frontends.english.transitions import FINISH, MAX_UNARIES, SHIFT, actions_for
from tt_keras.frontends.english.treebank import ROOT, is_tag
from tt_keras.trees import Tree

_TAGGER_PASSES, _PARSER_PASSES, _FOLDS = 5, 12, 3
_MAX_WEIGHTS = 700_000
# A pass draws about so many trees from a larger treebank, so that no one genre decides.
_TREES_PER_PASS = 5000
_PUNCTUATION = frozenset(", . : `` '' HYPH".split())
_CHUNK = 2000


def is_usable(tree: Tree) -> bool:
    """Says whether a tree from `treebank.cleaned` has tags, and the parser can build it."""
    words, chain = len(tree.leaves()), " ".join(action[0] for action in actions_for(tree))
    tagged = sum(map(is_tag, tree.walk())) == words
    return tagged and 0 < words <= MAX_WORDS and " ".join("u" * (MAX_UNARIES + 1)) not in chain


def train(treebanks: Sequence[Sequence[Tree]], text: Iterable[Sequence[str]] = ()) -> Parser:
    """Learns from usable trees, and word classes from those and the sentences of `text`."""
    trees = [tree for treebank in treebanks for tree in treebank]
    if len(trees) < _FOLDS:
        raise InputError("too few trees with parts of speech to train on")
    rates = np.concatenate(
        [np.full(len(t), min(1, _TREES_PER_PASS / max(1, len(t)))) for t in treebanks]
    )
    sentences, rng = [tree.leaves() for tree in trees], np.random.default_rng(0)
    gold_tags = [node.label for tree in trees for node in tree.walk() if is_tag(node)]
    gold_actions = list(map(actions_for, trees))
    tags, tag_ids = np.unique(gold_tags, return_inverse=True)
    actions = sorted({SHIFT, FINISH, "left X", *(a for sequence in gold_actions for a in sequence)})
    if max(len(tags), len(actions)) > 255:
        raise InputError(f"{len(tags)} kinds of tag, past the limit of 255")

    def passes(count: int, owners: np.ndarray, chances: np.ndarray) -> Iterator[np.ndarray]:
        for _ in range(count):
            yield rng.permutation(np.flatnonzero((rng.random(len(trees)) < chances)[owners]))

    everything = itertools.chain(sentences, text)
    classes = word_classes.learn([[tagger.hashed_parts(w)[0] for w in s] for s in everything])
    words = tagger.Words(sentences, classes)
    places, owners = words.places(), np.repeat(np.arange(len(trees)), words.lengths)
    right = np.full(len(words.parts), -1)
    right[places] = tag_ids
    # The parser must learn from tags that are as wrong as those of new text.
    folds, guessed = np.arange(len(trees)) * 30 // len(trees) % _FOLDS, right.copy()
    for fold in range(_FOLDS):
        order = passes(_TAGGER_PASSES, owners, rates * (folds != fold))
        held_out = places[folds[owners] == fold]
        guessed[held_out] = tagger.tag(tagger.train(words, right, len(tags), order), words)[
            held_out
        ]
    tag_model = tagger.train(words, right, len(tags), passes(2 * _TAGGER_PASSES, owners, rates))

    numbers = {action: number for number, action in enumerate(actions)}
    columns: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    for first in range(0, len(trees), _CHUNK):
        some = tagger.Words(sentences[first : first + _CHUNK], classes)
        own_tags = guessed[words.starts[first] - some.starts[0] :][: len(some.parts)]
        states, step = start_states(some, own_tags, tags.tolist(), actions), 0
        while len(rows := states.sentences + first):
            answers = np.array([numbers[gold_actions[row][step]] for row in rows.tolist()])
            columns.append((states.features(), answers, rows))
            going = np.flatnonzero(answers != numbers[FINISH])
            states.advance(going, answers[going])
            step += 1
    features, answers, owners = map(np.concatenate, zip(*columns, strict=True))
    columns.clear()
    order = passes(_PARSER_PASSES, owners, rates)
    model = Perceptron.train(features, answers, len(actions), order, _MAX_WEIGHTS)
    return Parser(tags.tolist(), actions, tag_model, model, classes)


def bracket_f1(gold: Sequence[Tree], found: Sequence[Tree]) -> float:
    """Scores labelled brackets like evalb: no `ROOT`, no punctuation, and `PRT` as `ADVP`."""
    shared = total = 0
    for right, guess in zip(gold, found, strict=True):
        counted = [node.label not in _PUNCTUATION for node in right.walk() if is_tag(node)]
        a, b = (_brackets(tree, counted) for tree in (right, guess))
        shared, total = shared + (a & b).total(), total + a.total() + b.total()
    return 2 * shared / total if total else 1.0


def right_branching(sentence: Sequence[str]) -> Tree:
    """The baseline: a clause whose first word is its subject, with the rest nested to the right."""
    rest: list[Tree] = []
    for number in range(len(sentence) - 1, 0, -1):
        rest = [Tree("VP" if number == 1 else "NP", [sentence[number], *rest])]
    return Tree(ROOT, [Tree("S", [Tree("NP", sentence[:1]), *rest])])


def _brackets(tree: Tree, counted: Sequence[bool]) -> collections.Counter[tuple[str, int, int]]:
    before, position = np.cumsum([0, *counted]).tolist(), 0
    found: collections.Counter[tuple[str, int, int]] = collections.Counter()
    for node in tree.walk():
        if node.is_leaf:
            position += 1
        elif node.label != ROOT and not is_tag(node):
            span = before[position], before[position + len(node.leaves())]
            found["ADVP" if node.label == "PRT" else node.label, *span] += span[0] < span[1]
    return found
