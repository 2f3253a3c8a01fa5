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
            raise InputError(f"{place}: expected 2 tab-separated columns, found {len(columns)}.{hint}")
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
    paths = [files.display_name(source_path), files.display_name(target_path)]
    sides = [_without_blank_end(files.read_lines(path)) for path in (source_path, target_path)]
    if len(sides[0]) != len(sides[1]):
        # Blank lines may be all that differs.
        numbered = [[(n, line) for n, line in enumerate(side, 1) if line.strip()] for side in sides]
        if len(numbered[0]) != len(numbered[1]):
            raise InputError(
                f"{paths[0]} has {len(sides[0])} lines, but {paths[1]} has {len(sides[1])}"
            )
    else:
        numbered = [list(enumerate(side, 1)) for side in sides]
    bracketed = all(line.lstrip().startswith("(") for line in sides[0] if line.strip())
    pairs = []
    for rows in zip(*numbered, strict=True):
        if not any(line.strip() for _, line in rows):
            continue
        places = [f"{path}:{number}" for path, (number, _) in zip(paths, rows, strict=True)]
        trees = []
        for place, (_, line) in zip(places, rows, strict=True):
            if not line.strip():
                raise InputError(f"{place}: blank, but the other file's line is not")
            trees.append(_tree(line, place) if bracketed else str(Tree(SEQUENCE, line.split())))
        pairs.append(Example(trees[0], (trees[1],), origin=places[0]))
    return _merged(pairs, source_path)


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


def _without_blank_end(lines: list[str]) -> list[str]:
    while lines and not lines[-1].strip():
        lines.pop()
    return lines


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
