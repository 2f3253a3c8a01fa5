"""Reads a user's own pairs: a TSV file of trees, or two parallel files."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence

from tt_keras import files
from tt_keras.corpora.example import SPLITS, Example, Splits, split_of
from tt_keras.errors import InputError
from tt_keras.trees import Tree

# The root over the words of a line that is not a tree.
SEQUENCE = "sequence"


def read_tsv(path: files.PathLike) -> list[Example]:
    """Reads a source tree, a tab and a target tree from each line that is not blank.

    Raises:
        InputError: At the first line that is not such a pair.
    """
    pairs = []
    for number, line in enumerate(files.read_lines(path), 1):
        if not line.strip():
            continue
        place, columns = f"{files.display_name(path)}:{number}", line.strip(" \t").split("\t")
        if len(columns) != 2:
            hint = " Is the file comma-separated?" if len(columns) == 1 and "," in line else ""
            raise InputError(
                f"{place}: expected 2 tab-separated columns, found {len(columns)}.{hint}"
            )
        source, target = map(_tree, columns, [f"{place}: source", f"{place}: target"])
        pairs.append(Example(source, (target,), origin=place))
    return _merged(pairs, path)


def read_parallel(source_path: files.PathLike, target_path: files.PathLike) -> list[Example]:
    """Reads two files whose lines correspond. Lines that are blank in both are skipped.

    If every source line starts with a bracket, the lines are trees. Otherwise each line's words
    become the leaves of one `sequence` node.

    Raises:
        InputError: The files do not line up, or a tree is malformed.
    """
    rows = _lines_side_by_side(source_path, target_path)
    bracketed = all(line.lstrip().startswith("(") for (_, line), _ in rows if line.strip())
    pairs = []
    for row in rows:
        trees = []
        for place, line in row:
            if not line.strip():
                raise InputError(f"{place}: blank, but the other file's line is not")
            trees.append(_tree(line, place) if bracketed else str(Tree(SEQUENCE, line.split())))
        pairs.append(Example(trees[0], (trees[1],), origin=row[0][0]))
    return _merged(pairs, source_path)


def read_answers(
    gold_path: files.PathLike, output_path: files.PathLike
) -> tuple[list[Example], list[str]]:
    """Reads right answers and a system's outputs, leaving out blank lines.

    A gold line is a source and its targets, separated by tabs, or just one target. Of an output
    line with tabs, such as an n-best list, the first column counts.

    Raises:
        InputError: The files do not line up, or a tree is malformed.
    """
    examples, outputs = [], []
    for (gold_place, gold), (place, output) in _lines_side_by_side(gold_path, output_path):
        if not gold.strip():
            raise InputError(f"{gold_place}: blank, but {place} is not")
        source, *targets = (_tree(column, gold_place) for column in gold.strip().split("\t"))
        examples.append(Example(source, tuple(targets)) if targets else Example("", (source,)))
        outputs.append(_tree(output.strip().split("\t")[0], place) if output.strip() else "")
    return examples, outputs


def split(
    examples: Sequence[Example], valid: Sequence[Example] | None, test: Sequence[Example] | None
) -> Splits:
    """Uses the held-out pairs that are given. With neither, splits 80/10/10 by each source."""
    if valid is not None or test is not None:
        return {"train": list(examples), "valid": list(valid or ()), "test": list(test or ())}
    splits: Splits = {name: [] for name in SPLITS}
    for example in examples:
        splits[split_of(example.source)].append(example)
    return splits


def _tree(text: str, place: str) -> str:
    with files.located(place):
        return Tree.from_brackets(text).to_brackets()


def _lines_side_by_side(*paths: files.PathLike) -> list[tuple[tuple[str, str], ...]]:
    """Pairs two files' lines, each with its place, and leaves out those blank in both."""
    names = [files.display_name(path) for path in paths]
    sides = [
        [(f"{name}:{number}", line) for number, line in enumerate(files.read_lines(path), 1)]
        for name, path in zip(names, paths, strict=True)
    ]
    filled = [[(place, line) for place, line in side if line.strip()] for side in sides]
    if len(sides[0]) != len(sides[1]):
        if len(filled[0]) != len(filled[1]):
            shorter = min(map(len, filled))
            raise InputError(
                f"{names[0]} has {len(filled[0])} lines, but {names[1]} has {len(filled[1])}: "
                f"{max(filled, key=len)[shorter][0]} has no partner"
            )
        sides = filled
    return [row for row in zip(*sides, strict=True) if any(line.strip() for _, line in row)]


def _merged(pairs: Iterable[Example], path: files.PathLike) -> list[Example]:
    """Makes one example of each source, which accepts any of that source's targets."""
    groups = collections.defaultdict(list)
    for pair in pairs:
        groups[pair.source].append(pair)
    if not groups:
        raise InputError(f"{files.display_name(path)}: holds no pairs")
    return [
        dataclasses.replace(group[0], targets=tuple(dict.fromkeys(p.targets[0] for p in group)))
        for group in groups.values()
    ]
