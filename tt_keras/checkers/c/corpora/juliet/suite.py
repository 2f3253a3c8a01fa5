"""The whole Juliet suite: distinct functions, the filtered corpus, and the three splits."""

import collections
import dataclasses
import pathlib
from collections.abc import Callable, Iterable

from tt_keras.checkers.c.corpora.juliet import cases
from tt_keras.corpora.example import SPLITS, Example, Splits, split_of
from tt_keras.errors import InputError
from tt_keras.system import parallel
from tt_keras.trees import Tree

SPLIT_KEYS: dict[str, Callable[[Example], str]] = {
    "random": lambda example: example.source,
    "family": lambda example: example.family,
    "cwe": lambda example: example.family.partition("_")[0],
}

_cache: dict[object, Tree] = {}


@dataclasses.dataclass
class Suite:
    """Juliet's distinct functions, each with the first family, by name, that holds it.

    Attributes:
        bad: Every bad function, also those that no good version differs from.
        correct: The good functions that equal no bad function.
        counts: What was read, for the summary.
        problems: One line for each function that was skipped.
    """

    bad: list[tuple[str, cases.Function]]
    correct: list[tuple[str, cases.Function]]
    counts: dict[str, int]
    problems: list[str]

    def examples(self, filtered: bool) -> list[Example]:
        """Returns the bad functions that have a target, and then the correct functions."""
        examples = []
        for family, function in self.bad:
            if kinds := usable(function.targets, filtered):
                example = _example(family, function, tuple(kinds))
                examples.append(dataclasses.replace(example, kinds=tuple(kinds.values())))
        return examples + [_example(family, f, (f.tree,)) for family, f in self.correct]


def usable(targets: Iterable[cases.Target], filtered: bool) -> dict[str, str]:
    """Maps each distinct target's tree to its kind."""
    return {t.tree: t.kind for t in targets if not (filtered and t.drops_input)}


def split(examples: Iterable[Example], by: str) -> Splits:
    """Splits 80/10/10 by one of `SPLIT_KEYS`. As in the paper, `train` has bad functions only."""
    splits: Splits = {name: [] for name in SPLITS}
    for example in examples:
        name = split_of(SPLIT_KEYS[by](example))
        if name != "train" or not example.is_correct:
            splits[name].append(example)
    return splits


def read_suite(root: pathlib.Path) -> Suite:
    """Reads every test case below a folder, on all cores."""
    families: dict[str, dict[str, list[pathlib.Path]]] = collections.defaultdict(dict)
    for path in sorted(root.rglob("CWE*.c*")):
        name = cases.FILE_NAME.fullmatch(path.name)
        if name and int(name[3]) != cases.RANDOM_FLOW:
            families[cases.family_of(name[1])].setdefault(name[1], []).append(path)
    if not families:
        raise InputError(
            f"{root}: no Juliet test cases here. Name the folder that holds 'testcases'."
        )
    names = sorted(families)
    work = [list(families[name].values()) for name in names]
    functions: dict[tuple[bool, str], tuple[str, cases.Function]] = {}
    counts = collections.Counter({"test cases": sum(map(len, work))})
    problems: list[str] = []
    results = parallel.ordered_map(_read_family, work, "reading Juliet")
    for family, (found, read, skipped) in zip(names, results, strict=True):
        counts.update(read)
        problems += skipped
        for function in found:
            _, first = functions.setdefault((function.is_bad, function.tree), (family, function))
            if first is not function:
                first.merge(function)
    bad = [entry for (is_bad, _), entry in functions.items() if is_bad]
    correct = [entry for (_, tree), entry in functions.items() if (True, tree) not in functions]
    return Suite(bad, correct, dict(counts), problems)


def _read_family(
    test_cases: list[list[pathlib.Path]],
) -> tuple[list[cases.Function], collections.Counter[str], list[str]]:
    functions: dict[tuple[bool, str], cases.Function] = {}
    counts: collections.Counter[str] = collections.Counter()
    problems: list[str] = []
    for paths in test_cases:
        try:
            found = list(cases.read_case(paths, _cache, problems))
        except InputError as error:
            problems.append(str(error))
            continue
        for function in found:
            counts["bad functions" if function.is_bad else "good functions"] += 1
            functions.setdefault((function.is_bad, function.tree), function).merge(function)
    return list(functions.values()), counts, problems


def _example(family: str, function: cases.Function, targets: tuple[str, ...]) -> Example:
    tags = (family.partition("_")[0], *(f"flow{flow:02}" for flow in sorted(function.flows)))
    return Example(function.tree, targets, family, function.origin, tags=tags)
