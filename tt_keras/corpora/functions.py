"""Functions before and after a change, and the examples that they make."""

import collections
import dataclasses
import difflib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tt_keras.config import DataConfig
from tt_keras.corpora.dropped import DroppedPair, Tally
from tt_keras.corpora.example import APART, SPLITS, Example
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.frontends.base import Rejected
from tt_keras.system import parallel
from tt_keras.trees import Tree, Vocabulary

# A larger change is a rewrite, which nothing in the old function foretells.
MAX_CHANGED_TOKENS = 40
# A name stays in the trees if so many functions use it, or so many fixes bring it in.
_MIN_USES, _MIN_FIXES = 10, 2
_PAIRS_PER_JOB = 1000
_NO_NAMES = Vocabulary([], [])


class Packed(NamedTuple):
    """A tree as its notation, in far less memory. It can stand for one in a `Pair`."""

    text: str
    size: int


class Pair(NamedTuple):
    """A function with its real names, and the versions of it that are right.

    `group` says where it is from, such as a project. The other attributes are those of `Example`.
    """

    split: str
    source: Any
    targets: tuple[Any, ...]
    origin: str
    family: str = ""
    kind: str = ""
    group: str = ""
    rate: float = 1.0

    def packed(self) -> "Pair":
        """Returns it with `Packed` trees."""
        source, *targets = (Packed(str(x), x.size) for x in (self.source, *self.targets))
        return self._replace(
            source=source, targets=tuple(source if x == source else x for x in targets)
        )

    def unpacked(self) -> "Pair":
        """Returns it with trees."""
        if not isinstance(self.source, Packed):
            return self
        trees = {x: Tree.from_brackets(x.text) for x in {self.source, *self.targets}}
        return self._replace(source=trees[self.source], targets=tuple(map(trees.get, self.targets)))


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

    Those that share a name are paired in order, if both versions have equally many. With
    `data.any_change`, a version's only function may have another name in the other.
    """
    sides: dict[str, tuple[list[Any], list[Any]]] = collections.defaultdict(lambda: ([], []))
    versions = [in_text(data, text, filename) for text in (old, new)]
    is_alone = data.any_change and all(len(version) == 1 for version in versions)
    for side, version in enumerate(versions):
        for function in version:
            sides["" if is_alone else function.name][side].append(function)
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
    return before.children[:-1] == after.children[:-1] and is_small(before, after)


def is_small(before: Tree, after: Tree) -> bool:
    """Says whether a change touches few tokens."""
    old, new = before.leaves(), after.leaves()
    changes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    size = sum(max(i_end - i, j_end - j) for tag, i, i_end, j, j_end in changes if tag != "equal")
    return size <= MAX_CHANGED_TOKENS


def examples(
    pairs: Sequence[Pair],
    data: DataConfig,
    names: Names,
    min_groups: int = 1,
    tally: Tally | None = None,
    whole_test: bool = False,
) -> Iterator[tuple[str, Example]]:
    """Puts slots in the place of names, and yields each example with its split.

    A source is used in its first split only, and is not also taught as correct. A fix that needs
    an unknown name is left out of training, and stays in the other splits, as a sure miss.

    Args:
        pairs: The functions.
        data: The settings.
        names: Which names stay.
        min_groups: The groups that must use a name for it to be common.
        tally: It counts the fixes that are left out.
        whole_test: Keep every fix of the test split, by itself, and let none change another split.
    """
    front_end(data)
    tally = tally or Tally()
    keeps = _keeps([pair for pair in pairs if pair.split == "train"], names, min_groups)
    seen: dict[str, str] = {}
    flawed: set[str] = set()
    tested: set[str] = set()
    pairs = sorted(pairs, key=lambda p: (p.source in p.targets, SPLITS.index(p.split)))
    jobs = [(part, data, keeps) for part in _in_parts(pairs)]
    slotted = itertools.chain.from_iterable(parallel.ordered_map(_slotted, jobs, "naming slots"))
    for pair, (source, targets, is_usable) in zip(pairs, slotted, strict=True):
        is_correct = pair.source in pair.targets
        kinds = (pair.kind,) * len(targets) if pair.kind else ()
        example = Example(source, targets, pair.family, pair.origin, kinds, rate=pair.rate)
        is_given = whole_test and pair.split == "test"
        if is_correct:
            is_free = source not in flawed and not (is_given and source in tested)
            if is_free and seen.setdefault(source, pair.split) == pair.split:
                yield pair.split, example
        elif source in targets or not is_usable:
            sides = (" ".join(Tree.from_brackets(x).leaves()) for x in (source, targets[0]))
            tally.add(pair.split, DroppedPair("it needs a name that no model can write", *sides))
        elif is_given:
            tested.add(source)
            yield pair.split, dataclasses.replace(example, tags=(APART,))
        elif seen.setdefault(source, pair.split) == pair.split:
            flawed.add(source)
            yield pair.split, example
        elif pair.split != "test":
            tally.add(pair.split, DroppedPair("its source is in an earlier split"))


def _in_parts(pairs: Sequence[Pair]) -> list[Sequence[Pair]]:
    return [pairs[start : start + _PAIRS_PER_JOB] for start in range(0, len(pairs), _PAIRS_PER_JOB)]


def _slotted(
    job: tuple[Sequence[Pair], DataConfig, Callable[[str], bool]],
) -> list[tuple[str, tuple[str, ...], bool]]:
    """Returns each pair's source and targets with slots, and whether its split can use it."""
    pairs, data, keeps = job
    make_slots, found = front_end(data).slots, []
    for pair in map(Pair.unpacked, pairs):
        slots, is_correct = make_slots(pair.source, keeps), pair.source in pair.targets
        trees = [slots.tree] if is_correct else list(map(slots.abstract_target, pair.targets))
        is_usable = is_correct or pair.split != "train" or _can_restore(slots, trees[0])
        found.append((str(slots.tree), tuple(dict.fromkeys(map(str, trees))), is_usable))
    return found


def _can_restore(slots: Any, target: Tree) -> bool:
    try:
        slots.restore(target, ())
    except Rejected:
        return False
    return True


def _keeps(pairs: Sequence[Pair], names: Names, min_groups: int) -> Callable[[str], bool]:
    if names.vocabulary and not names.grow:
        return names.vocabulary.has_leaf
    uses, fixes, places = collections.Counter[str](), collections.Counter[str](), set()
    for counted in parallel.ordered_map(_counted, _in_parts(pairs), "counting names"):
        uses.update(counted[0])
        fixes.update(counted[1])
        places |= counted[2]
    groups = collections.Counter(token for token, _ in places)
    common = {
        token
        for token, count in groups.items()
        if count >= min_groups and (uses[token] >= _MIN_USES or fixes[token] >= _MIN_FIXES)
    }
    return common.union(names.vocabulary.leaves if names.vocabulary else ()).__contains__


def _counted(
    pairs: Sequence[Pair],
) -> tuple[Mapping[str, int], Mapping[str, int], set[tuple[str, str]]]:
    """Counts the functions that use each token and the fixes that add it, and lists its groups."""
    uses, fixes = collections.Counter[str](), collections.Counter[str]()
    places: set[tuple[str, str]] = set()
    for pair in map(Pair.unpacked, pairs):
        tokens = set(pair.targets[0].leaves())
        if pair.source in pair.targets:
            uses.update(tokens)
        else:
            fixes.update(tokens.difference(pair.source.leaves()))
        places.update((token, pair.group) for token in tokens)
    return uses, fixes, places
