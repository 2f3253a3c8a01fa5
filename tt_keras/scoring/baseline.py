"""The nearest-neighbour baseline: replay the edit of the most similar training source."""

import difflib
from collections.abc import Sequence

from tt_keras.errors import InputError
from tt_keras.scoring.neighbours import NeighbourIndex
from tt_keras.trees import Tree, brackets


class NearestNeighbour:
    """Memorises pairs of bracketed trees. It always tries to edit.

    Args:
        pairs: Training sources that need a change, each with one target.
    """

    def __init__(self, pairs: Sequence[tuple[str, str]]) -> None:
        self._pairs = pairs
        self._index = NeighbourIndex([source for source, _ in pairs])

    def predict(self, source: str) -> str:
        """Returns the edited tree, or the source if the edit does not leave a tree."""
        if not self._pairs:
            return source
        old, new = self._pairs[self._index.nearest(source)[0]]
        merged = _replay(*map(_tokens, (old, new, source)))
        try:
            return str(Tree.from_brackets(" ".join(")" if t[0] == ")" else t for t in merged)))
        except InputError:
            return source


def _tokens(text: str) -> list[str]:
    """Splits bracket notation. Both brackets carry their label, so that like aligns with like."""
    tokens: list[str] = []
    labels: list[str] = []
    for token in brackets.TOKEN.findall(text):
        if tokens and tokens[-1] == "(":
            tokens[-1] += token
            labels.append(token)
        else:
            tokens.append(token + labels.pop() if token == ")" else token)
    return tokens


def _replay(old: list[str], new: list[str], query: list[str]) -> list[str]:
    """Makes in `query` the changes that turn `old` into `new`: a three-way merge."""
    # For each gap between old tokens, the first and the last gap that answer to it in the query.
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    renamed: dict[str, str] = {}
    for tag, i, i_end, j, j_end in _changes(old, query):
        if tag == "replace" and i_end - i == j_end - j:
            renamed |= {
                a: b for a, b in zip(old[i:i_end], query[j:j_end], strict=True) if a not in query
            }
        for gap in range(i, i_end + 1):
            first.setdefault(gap, j_end if gap == i_end > i else min(j + gap - i, j_end))
            last[gap] = j_end if gap == i_end else first[gap] if gap > i else j
    merged: list[str] = []
    done = 0
    for tag, i, i_end, j, j_end in _changes(old, new):
        if tag != "equal":
            start = max(done, last[i] if i < i_end else first[i])
            merged += query[done:start] + [renamed.get(token, token) for token in new[j:j_end]]
            done = max(start, first[i_end])
    return merged + query[done:]


def _changes(a: list[str], b: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return difflib.SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
