"""The parser's stacks for many sentences at once, and their features."""

from collections.abc import Sequence

import numpy as np

from tt_keras.frontends.english.perceptron import Templates
from tt_keras.frontends.english.tagger import Words
from tt_keras.frontends.english.transitions import FINISH, MAX_UNARIES, SHIFT

# `s0` is the top of the stack, with its children `s0l` and `s0r`, and `q0` is the next word. `c` is
# a label, `w` a head word, `t` its tag, `k` its class, and `n` a size. `f` and `e` are a phrase's
# first and last word.
_TEMPLATES = Templates(
    """s0c+s0t s0c+s0w s1c+s1t s1c+s1w s2c+s2t s2c+s2w s3c+s3t q0w+q0t q1w+q1t q2w+q2t q3t
    s0lc+s0lw s0rc+s0rw s1lc+s1lw s1rc+s1rw s0c+s1c s0w+s1w s0w+s1c s0c+s1w s0w+q0w s0w+q0t
    s0c+q0w s0c+q0t q0w+q1w q0w+q1t q0t+q1w q0t+q1t s1w+q0w s1w+q0t s1c+q0w s1c+q0t s0c+s1c+s2c
    s0w+s1c+s2c s0c+s1w+s2c s0c+s1c+s2w s0c+s1c+q0t s0w+s1c+q0t s0c+s1w+q0t s0c+s1c+q0w
    s0c+q0t+q1t s0c+q0w+q1t s0c+q0t+q1w s0t+q0t+q1t+q2t s0c+s0t+s1c+s1t s0c+s0t+s1t+q0t
    s0c+s1c+s2c+q0t s0c+s1c+s2c+s3c s0c+s1c+q0t+q1t s0t+s1t+s2t s0c+q0t+q1t+q2t s0c+s0lc+s0rc
    s1c+s1lc+s1rc s0c+s0lc+s1c s0c+s0rc+q0t s0c+s1c+s1rc s0c+s0rc+s1c s0c+s0lc+s1w s0c+s0rc+q0w
    s0c+s0fw s0c+s0ew s0c+s0ft+s0et s0c+s0ft+s1et s0c+s0et+q0t s0c+s0ft+s1c s0c+s1c+s1ew
    s0c+s1c+s1fw s0c+s0ft+s1c+s1ft s0c+s0n s0c+s1c+s0n+s1n s0w+s0rw+s1c s0c+s0rw+s1w
    s0c+s1c+left s0c+q0t+s1c+verbs s0c+s1c+q0t+ahead s0c+s0k s1c+s1k q0k s0c+s1c+s0k s0c+s1c+s1k
    s0k+s1k s0w+s1k s0k+s1w s0k+q0w s0c+q0k s0c+s0ek+q0k s0c+s1c+q0k s0c+q0t+q1k"""
)
_LABEL, _HEAD, _LEFT, _RIGHT, _FIRST, _LAST, _UNARIES = range(7)
_KINDS = (SHIFT, FINISH, "unary", "left", "right")
_SIZES = np.array([1, 2, 3, 5, 8, 13, 21])


class States:
    """Parses in progress, one a row. At first there is one for each sentence.

    Args:
        words: The sentences.
        tags: Each place's tag.
        is_finite_verb: For each tag.
        actions: The names of the actions.

    Attributes:
        sentences: The number of each row's sentence.
    """

    def __init__(
        self, words: Words, tags: np.ndarray, is_finite_verb: np.ndarray, actions: Sequence[str]
    ) -> None:
        self._words, self._classes, self._tags = words.parts[:, 0], words.parts[:, -1], tags
        self._verbs = np.cumsum(np.append(is_finite_verb, False)[tags])
        self._next, self._ends = words.starts.copy(), words.starts + words.lengths
        self._kinds = np.array([_KINDS.index(action.split()[0]) for action in actions])
        labels = [action.split()[-1] for action in actions]
        self._labels = np.array([labels.index(label) + 1 for label in labels])
        # Node 0 stands for none, and place 0 is a blank.
        self._nodes, self._count = np.zeros((1, 7), np.int32), 1
        self._stacks = np.zeros((len(words.lengths), words.lengths.max() + 4), np.int32)
        self._tops = np.full(len(words.lengths), 3)
        self.sentences = np.arange(len(words.lengths))

    def features(self) -> np.ndarray:
        """Returns `[rows, templates]`."""
        rows, atoms = np.arange(len(self._tops)), {}
        nodes = {f"s{n}": self._nodes[self._stacks[rows, self._tops - n]] for n in range(4)}
        places: dict[str, np.ndarray] = {}
        for name in ("s0", "s1"):
            node = nodes[name]
            nodes |= {
                f"{name}l": self._nodes[node[:, _LEFT]],
                f"{name}r": self._nodes[node[:, _RIGHT]],
            }
            places |= {f"{name}f": node[:, _FIRST], f"{name}e": node[:, _LAST]}
            atoms[f"{name}n"] = _SIZES.searchsorted(node[:, _LAST] - node[:, _FIRST])
        for name, node in nodes.items():
            atoms[f"{name}c"], places[name] = node[:, _LABEL], node[:, _HEAD]
        following, ends = self._next, self._ends
        places |= {f"q{n}": np.minimum(following + n, ends) for n in range(4)}
        for name, place in places.items():
            atoms[f"{name}w"], atoms[f"{name}t"] = self._words[place], self._tags[place]
            atoms[f"{name}k"] = self._classes[place]
        atoms["left"] = _SIZES.searchsorted(ends - following)
        atoms["ahead"] = np.minimum(self._verbs[ends] - self._verbs[following - 1], 2)
        atoms["verbs"] = np.minimum(
            self._verbs[places["s0e"]] - self._verbs[np.maximum(places["s0f"] - 1, 0)], 2
        )
        return _TEMPLATES.features(atoms)

    def allowed(self) -> np.ndarray:
        """Marks `[rows, actions]`."""
        rows = np.arange(len(self._tops))
        size, has_words = self._tops - 3, self._next < self._ends
        unaries = self._nodes[self._stacks[rows, self._tops], _UNARIES]
        kinds = has_words, ~has_words & (size == 1), (size > 0) & (unaries < MAX_UNARIES)
        return np.stack([*kinds, size > 1, size > 1], axis=1)[:, self._kinds]

    def advance(self, chosen: np.ndarray, actions: np.ndarray) -> None:
        """Makes a new row of each chosen row and its action, which is not `finish`."""
        self.sentences, self._next, self._ends, self._stacks, self._tops = (
            x[chosen] for x in (self.sentences, self._next, self._ends, self._stacks, self._tops)
        )
        rows, kinds, labels = np.arange(len(chosen)), self._kinds[actions], self._labels[actions]
        if self._count + len(rows) > len(self._nodes):
            self._nodes = np.pad(self._nodes, [(0, self._count + len(rows)), (0, 0)])
        shifts, unary = (kinds == _KINDS.index(kind) for kind in (SHIFT, "unary"))
        right, place = self._stacks[rows, self._tops], self._next
        left = np.where(unary, right, self._stacks[rows, self._tops - 1])
        head = self._nodes[np.where(kinds == _KINDS.index("right"), right, left), _HEAD]
        span = self._nodes[left, _FIRST], self._nodes[right, _LAST]
        chain = unary * (self._nodes[right, _UNARIES] + 1)
        phrase = np.stack([labels, head, left, right * ~unary, *span, chain], axis=1)
        # A word's label is its tag, in a range of its own.
        none = np.zeros_like(place)
        word = np.stack([-1 - self._tags[place], place, none, none, place, place, none], axis=1)
        made = self._count + np.arange(len(rows))
        self._nodes[made], self._count = (
            np.where(shifts[:, None], word, phrase),
            self._count + len(rows),
        )
        self._tops += np.where(shifts, 1, np.where(unary, 0, -1))
        self._stacks[rows, self._tops] = made
        self._next += shifts
