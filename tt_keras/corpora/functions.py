"""Functions before and after a change, and the examples that they make."""

import collections
import dataclasses
import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tt_keras.config import DataConfig
from tt_keras.corpora.example import SPLITS, Example
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.frontends.base import Rejected
from tt_keras.trees import Tree, Vocabulary

# A larger change is a rewrite, which nothing in the old function foretells.
MAX_CHANGED_TOKENS = 40
# A name stays in the trees if so many functions use it, or so many fixes bring it in.
_MIN_USES, _MIN_FIXES = 10, 2
_NO_NAMES = Vocabulary([], [])


class Pair(NamedTuple):
    """A function with its real names, and the versions of it that are right.

    `group` says where it is from, such as a project. The other attributes are those of `Example`.
    """

    split: str
    source: Tree
    targets: tuple[Tree, ...]
    origin: str
    family: str = ""
    kind: str = ""
    group: str = ""
    rate: float = 1.0


class Names(NamedTuple):
    """Which names stay in the trees: a vocabulary's if there is one, and if `grow` common ones."""

    vocabulary: Vocabulary | None = None
    grow: bool = False


def front_end(data: DataConfig) -> Any:
    """Returns a config's `FrontEnd`, if it is one of functions, and so has `slots`."""
    if data.front_end == "none" or not (found := registry.lookup(data)).slots:
        raise InputError("this corpus needs a front end of functions, such as c or declared")
    return found


def in_text(data: DataConfig, text: str, filename: str) -> Sequence[Any]:
    """Returns the functions that parse. Each has `name`, `line`, `node` and `raw`."""
    return front_end(data).read(text, _NO_NAMES, filename).units


def compare(
    data: DataConfig, old: str, new: str, filename: str
) -> tuple[list[tuple[Any, Any]], list[Any]]:
    """Pairs two versions' functions by name, and returns the changed pairs and the unchanged ones.

    Those that share a name are paired in order, if both versions have equally many.
    """
    sides: dict[str, tuple[list[Any], list[Any]]] = collections.defaultdict(lambda: ([], []))
    for side, text in enumerate((old, new)):
        for function in in_text(data, text, filename):
            sides[function.name][side].append(function)
    changed, same = [], []
    for olds, news in (both for both in sides.values() if len(both[0]) == len(both[1])):
        for before, after in zip(olds, news, strict=True):
            if before.node.text == after.node.text or before.raw == after.raw:
                same.append(after)
            else:
                changed.append((before, after))
    return changed, same


def is_small_fix(before: Tree, after: Tree) -> bool:
    """Says whether a change keeps the signature, and touches few tokens."""
    if before.children[:-1] != after.children[:-1]:
        return False
    old, new = before.leaves(), after.leaves()
    changes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    size = sum(max(i_end - i, j_end - j) for tag, i, i_end, j, j_end in changes if tag != "equal")
    return size <= MAX_CHANGED_TOKENS


def examples(
    pairs: Sequence[Pair], data: DataConfig, names: Names, min_groups: int = 1
) -> Iterator[tuple[str, Example]]:
    """Puts slots in the place of names, and yields each example with its split.

    A source is used in its first split only, and is not also taught as correct. A fix that needs
    an unknown name is left out of training, and stays in the other splits, as a sure miss.

    Args:
        pairs: The functions.
        data: The settings.
        names: Which names stay.
        min_groups: The groups that must use a name for it to be common.
    """
    make_slots = front_end(data).slots
    keeps = _keeps([pair for pair in pairs if pair.split == "train"], names, min_groups)
    seen: dict[str, str] = {}
    flawed: set[str] = set()
    for pair in sorted(pairs, key=lambda p: (p.source in p.targets, SPLITS.index(p.split))):
        slots, is_correct = make_slots(pair.source, keeps), pair.source in pair.targets
        trees = [slots.tree] if is_correct else list(map(slots.abstract_target, pair.targets))
        source, targets = str(slots.tree), tuple(dict.fromkeys(map(str, trees)))
        if source in (flawed if is_correct else targets):
            continue
        if pair.split == "train" and not is_correct and not _can_restore(slots, trees[0]):
            continue
        if seen.setdefault(source, pair.split) == pair.split:
            flawed.update(() if is_correct else [source])
            example = Example(source, targets, pair.family, pair.origin, rate=pair.rate)
            kinds = (pair.kind,) * len(targets) if pair.kind else ()
            yield pair.split, dataclasses.replace(example, kinds=kinds)


def _can_restore(slots: Any, target: Tree) -> bool:
    try:
        slots.restore(target, ())
    except Rejected:
        return False
    return True


def _keeps(pairs: Iterable[Pair], names: Names, min_groups: int) -> Callable[[str], bool]:
    if names.vocabulary and not names.grow:
        return names.vocabulary.has_leaf
    uses, fixes = collections.Counter[str](), collections.Counter[str]()
    groups: dict[str, set[str]] = collections.defaultdict(set)
    for pair in pairs:
        tokens = set(pair.targets[0].leaves())
        if pair.source in pair.targets:
            uses.update(tokens)
        else:
            fixes.update(tokens.difference(pair.source.leaves()))
        for token in tokens:
            groups[token].add(pair.group)
    common = {
        token
        for token, found in groups.items()
        if len(found) >= min_groups and (uses[token] >= _MIN_USES or fixes[token] >= _MIN_FIXES)
    }
    return common.union(names.vocabulary.leaves if names.vocabulary else ()).__contains__
