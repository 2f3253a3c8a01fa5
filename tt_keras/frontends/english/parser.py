"""A shift-reduce constituency parser, with its own tagger."""

import functools
import io
import pathlib
import zipfile
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.frontends.english import tagger
from tt_keras.frontends.english.perceptron import Perceptron
from tt_keras.frontends.english.states import States
from tt_keras.frontends.english.transitions import FINISH, build_tree
from tt_keras.trees import Tree

FORMAT_VERSION = 1
MAX_WORDS = 250
SHIPPED = pathlib.Path(__file__).with_name("parser.npz")
_BATCH = 512
# The beam keeps so many parses, within this log-probability of the best. The temperature turns the
# perceptron's scores into logits.
_BEAM, _MAX_GAP, _TEMPERATURE = 6, 4.0, 28.0


class Parser(NamedTuple):
    """The tags and the actions, the perceptron that chooses among each, and the word classes."""

    tags: Sequence[str]
    actions: Sequence[str]
    tag_model: Perceptron
    action_model: Perceptron
    classes: np.ndarray

    def parse(self, sentences: Sequence[Sequence[str]], with_tags: bool = False) -> list[Tree]:
        """Returns a tree under `ROOT` for each list of tokens. Many at once are much faster.

        Raises:
            InputError: A sentence is empty, or has more than `MAX_WORDS` tokens.
        """
        if not all(0 < len(sentence) <= MAX_WORDS for sentence in sentences):
            raise InputError(f"a sentence must have from 1 to {MAX_WORDS} tokens")
        order = sorted(range(len(sentences)), key=lambda number: len(sentences[number]))
        trees: dict[int, Tree] = {}
        for start in range(0, len(order), _BATCH):
            some = order[start : start + _BATCH]
            trees |= zip(some, self._parse([sentences[n] for n in some], with_tags), strict=True)
        return [trees[number] for number in range(len(sentences))]

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Returns only each token's part of speech."""
        words = tagger.Words(sentences, self.classes)
        tags = [self.tags[tag] for tag in tagger.tag(self.tag_model, words)]
        return [tags[s : s + n] for s, n in zip(words.starts, words.lengths, strict=True)]

    def _parse(self, sentences: Sequence[Sequence[str]], with_tags: bool) -> list[Tree]:
        words = tagger.Words(sentences, self.classes)
        tags = tagger.tag(self.tag_model, words)
        states = start_states(words, tags, self.tags, self.actions)
        taken = self._search(states, len(sentences))
        trees = []
        for sentence, start, actions in zip(sentences, words.starts, taken, strict=True):
            pairs = zip(sentence, tags[start:], strict=False)
            leaves = [
                Tree(self.tags[tag], [word]) if with_tags else Tree(word) for word, tag in pairs
            ]
            trees.append(build_tree(leaves, actions))
        return trees

    def _search(self, states: States, count: int) -> list[list[str]]:
        """Returns each sentence's best actions. The beam narrows where the choice is clear."""
        finish, totals = self.actions.index(FINISH), np.zeros(count)
        best, ends = np.full(count, -np.inf), np.zeros((count, 2), int)
        history: list[tuple[np.ndarray, np.ndarray]] = []
        while len(totals):
            scores = self.action_model.scores(states.features()) / np.float32(_TEMPERATURE)
            scores = np.where(states.allowed(), scores, -np.inf)
            scores -= scores.max(axis=1, keepdims=True)
            scores = scores + (totals - np.log(np.exp(scores).sum(axis=1)))[:, None]
            for row in np.flatnonzero(scores[:, finish] > best[states.sentences]).tolist():
                if scores[row, finish] > best[sentence := states.sentences[row]]:
                    best[sentence], ends[sentence] = scores[row, finish], (len(history), row)
            scores[:, finish], floors = -np.inf, best.copy()
            np.maximum.at(floors, states.sentences, scores.max(axis=1) - _MAX_GAP)
            rows, actions = np.nonzero(scores > floors[states.sentences, None])
            order = np.lexsort([-scores[rows, actions], states.sentences[rows]])
            owners = states.sentences[rows[order]]
            order = order[np.arange(len(order)) - owners.searchsorted(owners) < _BEAM]
            history.append((rows[order], actions[order]))
            totals = scores[history[-1]]
            states.advance(*history[-1])
        taken: list[list[str]] = []
        for steps, row in ends.tolist():
            taken.append([])
            for rows, actions in reversed(history[:steps]):
                taken[-1].append(self.actions[actions[row]])
                row = rows[row]
        return [backward[::-1] for backward in taken]

    def save(self, path: files.PathLike) -> None:
        """Writes one `.npz` file, without pickle."""
        arrays = self.tag_model.to_arrays("tagger") | self.action_model.to_arrays("parser")
        arrays |= {"tags": np.array(self.tags), "actions": np.array(self.actions)}
        arrays["classes"] = self.classes
        np.savez_compressed(
            data := io.BytesIO(), allow_pickle=False, version=FORMAT_VERSION, **arrays
        )
        files.write_bytes(path, data.getvalue())


def start_states(
    words: tagger.Words, tags: np.ndarray, names: Sequence[str], actions: Sequence[str]
) -> States:
    """Returns the states before the first action, given the `names` of the tags."""
    return States(words, tags, np.isin(names, ["MD", "VBD", "VBP", "VBZ"]), actions)


@functools.lru_cache(maxsize=2)
def load(path: files.PathLike = SHIPPED) -> Parser:
    """Reads what `Parser.save` wrote: by default, the parser in the package."""
    data = io.BytesIO(files.read_bytes(path))
    with files.located(path):
        try:
            with np.load(data, allow_pickle=False) as stored:
                files.check_version({"version": int(stored["version"])}, "parser", FORMAT_VERSION)
                tags, actions = stored["tags"].tolist(), stored["actions"].tolist()
                tag_model = Perceptron.from_arrays(stored, "tagger", tags)
                action_model = Perceptron.from_arrays(stored, "parser", actions)
                return Parser(tags, actions, tag_model, action_model, stored["classes"])
        except InputError:
            raise
        except (KeyError, ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error):
            raise InputError("not a parser that tt-parse wrote") from None
