"""Students' wrong programs, with their tests: ITSP and C-Pack-IPAs, split by problem."""

import pathlib
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.checkers.c.corpora import slips
from tt_keras.config import DataConfig
from tt_keras.corpora import functions
from tt_keras.corpora.example import split_of
from tt_keras.corpora.functions import Pair
from tt_keras.errors import InputError
from tt_keras.frontends.c import endings
from tt_keras.trees import Tree

ITSP, C_PACK = "ITSP", "C-Pack-IPAs"
_MAX_SLIPS, _NODES_PER_SLIP = 20, 6
# Draws in training: of a student's own fix, and of a correct function for each slip in it.
_FIX_RATE, _CORRECT_PER_SLIP = 3.0, 0.4


class Program(NamedTuple):
    """A wrong program.

    Attributes:
        corpus: `ITSP` or `C-Pack-IPAs`.
        problem: Its exercise.
        path: Its file.
        fixed: The same student's next correct program, if there is one.
        tests: The files of each input and its expected output.
    """

    corpus: str
    problem: str
    path: pathlib.Path
    fixed: pathlib.Path | None
    tests: Sequence[tuple[pathlib.Path, pathlib.Path]]

    @property
    def split(self) -> str:
        """The split of its problem."""
        return split_of(f"{self.corpus}/{self.problem}")


def programs(folder: files.PathLike) -> list[Program]:
    """Lists the programs in a clone of either corpus, or in a folder of such clones."""
    top = pathlib.Path(folder)
    roots = [top, *sorted(top.glob("*/"))]
    found = [program for root in roots for program in (*_itsp(root), *_c_pack(root))]
    if not found:
        raise InputError(f"{folder}: holds neither {ITSP} nor {C_PACK}")
    return found


def _itsp(root: pathlib.Path) -> Iterator[Program]:
    for problem in sorted(root.glob("dataset/Lab-*/*/")):
        inputs = sorted(root.glob(f"dataset/test/in.{problem.name}.*.txt"))
        tests = [(path, path.with_name("out" + path.name.removeprefix("in"))) for path in inputs]
        for path in sorted(problem.glob("*_buggy.c")):
            fixed = path.with_name(path.name.replace("_buggy", "_correct"))
            yield Program(ITSP, problem.name, path, fixed if fixed.exists() else None, tests)


def _c_pack(root: pathlib.Path) -> Iterator[Program]:
    wrong = root / "semantically_incorrect_submissions"
    for folder in sorted(wrong.glob("year-*/lab*/ex*/")):
        problem = f"{folder.parent.name}/{folder.name}"
        tests = [(p, p.with_suffix(".out")) for p in sorted(root.glob(f"tests/{problem}/*.in"))]
        correct = sorted((root / "correct_submissions" / folder.relative_to(wrong)).glob("*.c"))
        # Each program is stored again in a folder of its own, which this pattern passes over.
        for path in sorted(folder.glob("*-stu_*-sub_*.c")):
            student = path.name.rpartition("_")[0]
            later = (p for p in correct if p.name.startswith(student) and p.name > path.name)
            yield Program(C_PACK, problem, path, next(later, None), tests)


def read(
    folder: files.PathLike, data: DataConfig, on_error: Callable[[InputError], None]
) -> list[Pair]:
    """Returns the programs that a small change to one function fixes, and their fixed versions.

    In the training split, every fixed program also comes with injected slips.
    """
    pairs, slipped = [], set()
    for program in programs(folder):
        if program.fixed is None:
            continue
        try:
            old, new = map(files.read_text, (program.path, program.fixed))
        except InputError as error:
            on_error(error)
            continue
        changed, same = functions.compare(data, old, new, program.path.name)
        is_training = program.split == "train"
        if len(changed) == 1 and functions.is_small_fix(changed[0][0].raw, changed[0][1].raw):
            pairs.append(_pair(program, changed[0][0].raw, changed[0][1], _FIX_RATE))
            if not is_training:
                pairs += [_pair(program, f.raw, f) for f in (changed[0][1], *same)]
        if is_training and program.fixed not in slipped:
            slipped.add(program.fixed)
            pairs += _with_slips(program, functions.in_text(data, new, program.fixed.name))
    return pairs


def _with_slips(program: Program, correct: Sequence[Any]) -> Iterator[Pair]:
    for function in correct:
        rng = random.Random(f"{program.path.name}:{function.name}")
        tries = min(_MAX_SLIPS, function.raw.size // _NODES_PER_SLIP)
        flawed = slips.inject(function.raw, tries, rng)
        yield _pair(program, function.raw, function, max(1, len(flawed) * _CORRECT_PER_SLIP))
        yield from (_pair(program, tree, function) for tree in flawed)


def _pair(program: Program, source: Tree, fixed: Any, rate: float = 1.0) -> Pair:
    return Pair(
        program.split,
        source,
        (endings.marked(source, fixed.raw),),
        f"{program.path.name}:{fixed.line}",
        f"{program.corpus}/{program.problem}",
        rate=rate if program.split == "train" else 1.0,
    )
