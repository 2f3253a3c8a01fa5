"""Finds where an introductory phrase lacks its comma, by logistic regression over a tree's gaps.

It has learned from correct sentences that lost that comma before they were parsed. Other commas are
left out, since most of them are a matter of style, or change the meaning.
"""

import functools
import importlib.resources
import io
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tt_keras.frontends.english.tokens import CLITICS, OPAQUE
from tt_keras.trees import Tree

FILE = "commas.npz"


class Phrase(NamedTuple):
    """A node, and the places of its words. A word's label is the word, in lower case."""

    label: str
    start: int
    end: int


_NOTHING = Phrase("", 0, 0)


def probabilities(tree: Tree) -> dict[int, float]:
    """Maps the place of each word that a comma could precede to the chance that one is lost."""
    weights = load()
    logits = {place: sum(weights.get(x, 0.0) for x in own) for place, own in features(tree)}
    return {place: 1 / (1 + math.exp(-logit)) for place, logit in logits.items()}


def features(tree: Tree) -> Iterator[tuple[int, list[str]]]:
    """Describes each gap before the first comma, by the two phrases that meet there."""
    words = [word.lower() for word in tree.leaves()]
    padded, comma = [*words, "", ""], [*words, ","].index(",")
    for parent, children in _families(tree):
        around = [_NOTHING, *children, _NOTHING]
        for earlier, left, right, later in zip(
            around, children, around[2:-1], around[3:], strict=False
        ):
            place = right.start
            last, word = words[place - 1], words[place]
            is_free = _is_a_word(word) and (_is_a_word(last) or last == ")") and word not in CLITICS
            if place > comma or not is_free:
                continue
            opener, before, after = words[left.start], padded[place - 2], padded[place + 1]
            pair = f"{parent.label} {left.label} {right.label}"
            is_top = parent.end - parent.start == len(words)
            described = [
                "",
                last,
                word,
                f"{last} {word}",
                f"{before} {last}",
                f"{word} {after}",
                f"{pair} {later.label}",
                f"{pair} {earlier.label}",
                f"{pair} {left.start == 0} {(left.end - left.start).bit_length()}",
                f"{pair} {is_top} {later.label}",
                f"{left.label} {opener} {right.label} {left.start == 0}",
                f"{left.label} {opener} {word}",
                f"{parent.label} {word} {later.label}",
                f"{right.label} {later.label} {later.end + 1 >= len(words)}",
                f"{word} {place.bit_length()}",
                f"{last} {min(place, 5)}",
                f"{last} {right.label}",
                words[0],
                f"{words[0]} {word}",
                f"{words[0]} {min(place, 8)}",
                f"{words[0]} {(comma - place).bit_length() * (comma < len(words))}",
                f"{words[0]} {pair}",
            ]
            yield place, [f"{number} {text}" for number, text in enumerate(described)]


def introductory(tree: Tree) -> int | None:
    """Returns the place of a sentence's first comma, if its subject and its verb come later."""
    children = main_clause(tree)
    labels = [child.label for child in children]
    if "," not in labels:
        return None
    before, after = labels[: labels.index(",")], labels[labels.index(",") :]
    place = tree.leaves().index(",")
    is_first = place == children[len(before)].start
    return place if is_first and "VP" in after and {"NP", "VP"}.isdisjoint(before) else None


def main_clause(tree: Tree) -> list[Phrase]:
    """Returns the parts of a sentence that is a statement or a command, and of no other."""
    size = len(tree.leaves())
    whole = (x for parent, x in _families(tree) if parent == Phrase("S", 0, size))
    return next(whole, [])


def _families(tree: Tree) -> Iterator[tuple[Phrase, list[Phrase]]]:
    """Yields each parent with its children."""
    place, opened = 0, [(tree, 0, iter(tree.children or ()), list[Phrase]())]
    while opened:
        node, start, waiting, children = opened[-1]
        if (child := next(waiting, None)) is None:
            opened.pop()
            yield (parent := Phrase(node.label, start, place)), children
            if opened:
                opened[-1][3].append(parent)
        elif child.is_leaf:
            children.append(Phrase(child.label.lower(), place, place + 1))
            place += 1
        else:
            opened.append((child, place, iter(child.children or ()), []))


def _is_a_word(token: str) -> bool:
    return token == OPAQUE or token[-1].isalnum()


def to_bytes(weights: Mapping[str, float]) -> bytes:
    """Returns what `load` reads."""
    names = np.frombuffer("\n".join(weights).encode(), np.uint8)
    values = np.array([*weights.values()], np.float16)
    np.savez_compressed(stored := io.BytesIO(), allow_pickle=False, names=names, values=values)
    return stored.getvalue()


@functools.cache
def load() -> dict[str, float]:
    """Returns the weights in the package."""
    stored = np.load(io.BytesIO((importlib.resources.files(__package__) / FILE).read_bytes()))
    names = stored["names"].tobytes().decode().split("\n")
    return dict(zip(names, stored["values"].tolist(), strict=True))
