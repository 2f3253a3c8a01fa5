"""The edits that a sentence might need: the search's, and those that come from its words."""

import collections
from collections.abc import Iterator, Sequence

from tt_keras.checkers.english import nbest
from tt_keras.checkers.english.judging import lexical
from tt_keras.checkers.english.nbest import NBest
from tt_keras.checkers.english.rules import Change
from tt_keras.frontends.english import inflection, spelling
from tt_keras.frontends.english.rewriting import applied
from tt_keras.trees import Tree
from tt_keras.trees.results import Hypothesis

_MAX_WORDS = 3
# Where this share of the search's list edits a word, more candidates are tried there.
_MIN_MARGINAL = 0.08
# It ends a word that the search calls misspelt, though the speller knows it. No token has a space.
_MARK = " ?"


def nbest_edits(words: Sequence[str], hypotheses: Sequence[Hypothesis]) -> NBest:
    """Returns the changes of each tree that the search has listed, and its share."""
    listed = nbest.edits_of(words, [(x.tree.transform(_marked), x.score) for x in hypotheses])
    return [(_with_capital(words, _whole(words, own)), share) for own, share in listed]


def _marked(node: Tree) -> Tree:
    word = " ".join(node.leaves()) if node.label == inflection.SPELL and node.children else ""
    return Tree(word + _MARK) if word.isalpha() and spelling.respell(word) == word else node


def _whole(words: Sequence[str], changes: set[Change]) -> set[Change]:
    """Joins the changes to the two parts of a contraction, as from `Its` to `It 's`."""
    found: list[Change] = []
    for start, end, new in sorted(changes):
        is_clitic = any(x.startswith(("'", "n't")) for x in (*words[start:end][:1], *new[:1]))
        if found and found[-1][1] == start and is_clitic:
            start, _, earlier = found.pop()
            new = earlier + new
        found.append((start, end, new))
    return set(found)


def _with_capital(words: Sequence[str], changes: set[Change]) -> set[Change]:
    """Joins a change at the start with the capital that it moves, since neither stands alone."""
    first, second, *_ = [*sorted(changes), None, None]
    if not (first and second and first[0] == 0 and first[1] == second[0]):
        return changes
    if " ".join(words[second[0] : second[1]]).lower() != " ".join(second[2]).lower():
        return changes
    # The capitals of a name such as `QuerySet` do not come from its place.
    if any(word[1:] != word[1:].lower() for word in words[second[0] : second[1]]):
        return changes - {second}
    return changes - {first, second} | {(0, second[1], first[2] + second[2])}


class EditMarginals:
    """How much of the search's list edits each place, whatever it writes there.

    Attributes:
        words: For each word, the share of the list that replaces or drops it.
        marks: The share that only marks it as the wrong word.
        gaps: The share that puts something before it, and after the last one.
    """

    def __init__(self, length: int, listed: NBest) -> None:
        self.words, self.marks, self.gaps = ([0.0] * (length + 1) for _ in range(3))
        for changes, share in listed:
            for start, end, new in changes:
                if start == end:
                    self.gaps[start] += share
                for place in range(start, end):
                    self.words[place] += share
                    if _has_a_mark(new):
                        self.marks[place] += share


def _has_a_mark(words: Sequence[str]) -> bool:
    return any(word.endswith(_MARK) for word in words)


def gather(words: Sequence[str], listed: NBest, marginals: EditMarginals) -> dict[Change, float]:
    """Maps each candidate to its share of the search's list, which is mostly 0 if that lacks it."""
    shares = dict.fromkeys(lexical.of_words(words), 0.0) | dict(_where_edited(words, marginals))
    for change, share in nbest.support(listed).items():
        shares[change] = max(share, shares.get(change, 0))
    distinct: dict[tuple[str, ...], Change] = {}
    found = collections.defaultdict[Change, float](float)
    for change, share in shares.items():
        if max(change[1] - change[0], len(change[2])) <= _MAX_WORDS and not _has_a_mark(change[2]):
            found[distinct.setdefault(tuple(applied(words, [change])), change)] += share
    found.pop(distinct.get(tuple(words), (0, 0, ())), None)
    return dict(found)


def _where_edited(words: Sequence[str], marginals: EditMarginals) -> Iterator[tuple[Change, float]]:
    """The model has learned only some words that sound alike, so the others get a share too."""
    for place, share in enumerate(marginals.words[:-1]):
        if share >= _MIN_MARGINAL:
            yield from ((change, 0.0) for change in lexical.for_a_word(words, place))
            yield from ((change, share / 2) for change in lexical.sound_alikes(words, place))
        if (
            marginals.gaps[place] + max(marginals.words[max(0, place - 1) : place + 1])
            >= 2 * _MIN_MARGINAL
        ):
            yield from ((change, 0.0) for change in lexical.for_a_gap(words, place))
