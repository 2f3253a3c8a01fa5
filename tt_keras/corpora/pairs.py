"""Reads a user's own pairs, a line at a time: a TSV file of trees, or two parallel files."""

import itertools
import re
from collections.abc import Callable, Iterator

from tt_keras import files
from tt_keras.corpora.dropped import Dropped, DroppedPair
from tt_keras.corpora.example import Example
from tt_keras.errors import InputError
from tt_keras.trees import SEQUENCE, Tree

OnError = Callable[[InputError], None]
_Line = tuple[str, str]  # A place, such as `pairs.tsv:17`, and the text there.
_HEADERS = [pair.split() for pair in ("source target", "src tgt", "input output", "before after")]
_MALFORMED = DroppedPair("a line is malformed")
# Pasted text brings such spaces along.
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")


def read_tsv(path: files.PathLike, on_error: OnError) -> Iterator[Example]:
    """Reads a source tree, a tab and a target tree from each line. A bad line is reported."""
    with files.TextFile(path) as file:
        # A spreadsheet quotes all cells, or those that hold a quote. No tree starts with `"(`.
        all_quoted = all(line.startswith('"') for _, line in _filled(file))
        header = _header(file)
        for place, line in _filled(file):
            columns = [_unquoted(cell, all_quoted) for cell in line.strip(" \t").split("\t")]
            if line == header or [x.strip().lower() for x in columns] in _HEADERS:
                on_error(InputError(f"{place}: a header, not a pair"))
                continue
            try:
                if len(columns) != 2:
                    hint = (
                        " Is the file comma-separated?" if len(columns) == 1 and "," in line else ""
                    )
                    raise InputError(
                        f"{place}: expected 2 tab-separated columns, found {len(columns)}.{hint}"
                    )
                source, target = map(_tree, columns, [f"{place}: source", f"{place}: target"])
            except InputError as error:
                on_error(Dropped(error, _MALFORMED))
                continue
            yield Example(source, (target,), origin=place)


def read_parallel(
    source_path: files.PathLike, target_path: files.PathLike, on_error: OnError
) -> Iterator[Example]:
    """Reads two files whose lines correspond. A bad pair is reported.

    If most source lines start with a bracket, the lines are trees. Otherwise each line's words
    become the leaves of one `sequence` node.

    Raises:
        InputError: The files do not line up.
    """
    with files.TextFile(source_path) as sources, files.TextFile(target_path) as targets:
        read = _tree if holds_trees(sources) else _sequence
        for row in side_by_side(sources, targets):
            try:
                for place, line in row:
                    if not line.strip():
                        raise InputError(f"{place}: blank, but the other file's line is not")
                source, target = (read(line, place) for place, line in row)
            except InputError as error:
                on_error(Dropped(error, _MALFORMED))
                continue
            yield Example(source, (target,), origin=row[0][0])


def holds_trees(file: files.TextFile) -> bool:
    """Says whether most lines start with a bracket."""
    return sum(1 if line.lstrip(' \t"').startswith("(") else -1 for _, line in _filled(file)) > 0


def read_answers(
    gold_path: files.PathLike, output_path: files.PathLike, k: int = 1
) -> tuple[list[Example], list[list[str]]]:
    """Reads right answers and a system's outputs, leaving out blank lines.

    A gold line is a source and its targets, separated by tabs, or just one target. Of an n-best
    list, as `tt-decode` prints it, the first `k` trees are read.

    Raises:
        InputError: The files do not line up, or a tree is malformed.
    """
    examples, outputs = [], []
    with files.TextFile(gold_path) as golds, files.TextFile(output_path) as hypotheses:
        for (gold_place, gold), (place, output) in side_by_side(golds, hypotheses):
            if not gold.strip():
                raise InputError(f"{gold_place}: blank, but {place} is not")
            source, *targets = (_tree(column, gold_place) for column in gold.strip().split("\t"))
            examples.append(Example(source, tuple(targets)) if targets else Example("", (source,)))
            outputs.append(_candidates(output, place, k))
    return examples, outputs


def read_token_lines(gold: files.PathLike, other: files.PathLike) -> list[list[str]]:
    """Reads two files whose lines correspond, with one space between each line's tokens."""
    with files.TextFile(gold) as first, files.TextFile(other) as second:
        rows = [[" ".join(line.split()) for _, line in row] for row in side_by_side(first, second)]
    return [[row[side] for row in rows] for side in (0, 1)]


def read_outputs(path: files.PathLike, k: int, inputs: str, count: int) -> list[list[str]]:
    """Reads the outputs for `count` inputs like `read_answers`. `inputs` names those."""
    with files.TextFile(path) as file:
        lines = list(_numbered(file))
    while len(lines) > count and not lines[-1][1].strip():
        lines.pop()
    filled = [(place, line) for place, line in lines if line.strip()]
    lines = filled if len(filled) == count else lines
    if len(lines) != count:
        first = lines[count][0] if len(lines) > count else f"input {len(lines) + 1}"
        raise InputError(
            f"{file.name} has {len(lines)} lines, but {inputs} has {count}: {first} has no partner"
        )
    return [_candidates(line, place, k) for place, line in lines]


def _candidates(line: str, place: str, k: int) -> list[str]:
    """Reads an n-best list, in which a score follows each tree."""
    columns = line.strip().split("\t")
    if not all(re.fullmatch(r"[-+\d.e]+", score) for score in columns[1::2]):
        raise InputError(f"{place}: expected one tree, or trees that each have a tab and a score")
    return [_tree(text, place) for text in columns[::2][:k] if text]


def _header(file: files.TextFile) -> str | None:
    """Returns the first line, if it is two different words that no tree below has as a leaf."""
    first = next((line for _, line in _filled(file)), "")
    names = {cell.strip(' "') for cell in first.strip().split("\t")}
    if len(names) != 2 or not all(re.fullmatch(r"[^\W\d][\w -]+", name) for name in names):
        return None
    others = (line for _, line in _filled(file) if line != first)
    is_used = any(names.intersection(re.split(r'[\s()"]', line)) for line in others)
    return first if not is_used and any("(" in line for line in file) else None


def _unquoted(cell: str, all_quoted: bool) -> str:
    quoted = cell.startswith('"' if all_quoted else '"(') and cell.endswith('"')
    return cell[1:-1].replace('""', '"') if quoted else cell


def _tree(text: str, place: str) -> str:
    with files.located(place):
        return Tree.from_brackets(_ODD_SPACE.sub(" ", text)).to_brackets()


def _sequence(text: str, _: str) -> str:
    return Tree(SEQUENCE, text.split()).to_brackets()


def _numbered(file: files.TextFile) -> Iterator[_Line]:
    return ((f"{file.name}:{number}", line) for number, line in enumerate(file, 1))


def _filled(file: files.TextFile) -> Iterator[_Line]:
    return ((place, line) for place, line in _numbered(file) if line.strip())


def side_by_side(*sides: files.TextFile) -> Iterator[tuple[_Line, ...]]:
    """Pairs two files' lines, and leaves out those blank in both.

    If one file has no blank line and the other is longer only by its blank ones, they are dropped.
    """
    filled, lengths = [0, 0], [0, 0]
    for side, file in enumerate(sides):
        for number, line in enumerate(file, 1):
            if line.strip():
                filled[side], lengths[side] = filled[side] + 1, number
    if lengths[0] == lengths[1]:
        rows = zip(*map(_numbered, sides), strict=False)
        return (row for row in rows if any(line.strip() for _, line in row))
    if filled[0] == filled[1] == min(lengths):
        return zip(*map(_filled, sides), strict=True)
    place, _ = next(itertools.islice(_numbered(sides[lengths[1] > lengths[0]]), min(lengths), None))
    raise InputError(
        f"{sides[0].name} has {lengths[0]} lines, but {sides[1].name} has {lengths[1]}: "
        f"{place} has no partner"
    )
