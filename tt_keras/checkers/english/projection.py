"""Makes a correction's tree by editing the source's tree.

Parsing the corrected sentence afresh, as the paper does, often moves brackets over unedited words.
"""

import collections
import itertools
from collections.abc import Sequence

from tt_keras.checkers.english.closed_classes import SMALL_WORDS
from tt_keras.frontends.english import inflection
from tt_keras.frontends.english.rewriting import changes
from tt_keras.trees import NO_NODE, FlatTree, Tree


def project(
    source: Tree, corrected: Sequence[str], inflections: bool = False, marks_slips: bool = False
) -> Tree:
    """Returns a tree with these words, whose brackets are the source's wherever they can be.

    A new word joins the phrase of the word after it, and new punctuation stands before the largest
    phrase that starts there.

    Args:
        source: A parent with at least one word.
        corrected: The words.
        inflections: Write another form of the same word as `(+PLURAL word)` or the like.
        marks_slips: With `inflections`, do not write any other new word but a small one, and mark
            the old one as `(+SPELL word)`. That says where the error is, and not what corrects it.
    """
    flat = FlatTree(source)
    leaves = [number for number, node in enumerate(flat.nodes) if node.is_leaf]
    old = [flat.nodes[number].label for number in leaves]
    before: dict[int, list[Tree]] = collections.defaultdict(list)
    instead: dict[int, list[Tree]] = {}
    for start, end, words in changes(old, corrected):
        if start == len(old):
            instead[leaves[-1]] = list(map(Tree, [old[-1], *words]))
        elif start == end:
            at, marks = leaves[start], list(itertools.takewhile(_is_punctuation, words))
            while flat.siblings[at] == NO_NODE and flat.parents[at] > 0:
                at = flat.parents[at]
            before[at] += map(Tree, marks)
            before[leaves[start]] += map(Tree, words[len(marks) :])
        else:
            # The words pair off from the right, where heads tend to be.
            instead |= {leaf: [] for leaf in leaves[start:end]}
            for place, word in enumerate(words, end - len(words)):
                leaf, label = leaves[max(start, place)], None
                if inflections and place >= start:
                    in_verb_phrase = flat.nodes[flat.parents[leaf]].label == "VP"
                    label = inflection.label_for(old[place], word, in_verb_phrase)
                    if marks_slips and not label and word.lower() not in SMALL_WORDS:
                        label = inflection.SPELL
                instead[leaf].append(Tree(label, [old[place]]) if label else Tree(word))

    built: dict[int, list[Tree]] = {}
    for number, node in reversed(list(enumerate(flat.nodes))):
        children = [child for index in flat.children(number) for child in built.pop(index)]
        if node.is_leaf:
            own = instead.get(number, [node])
        else:
            own = [Tree(node.label, children)] if children else []
        built[number] = before[number] + own
    return built[0][0] if built[0] else Tree(source.label, [])


def _is_punctuation(word: str) -> bool:
    return not word[:1].isalnum()
