"""Students' wrong programs, with their tests: ITSP and C-Pack-IPAs, split by problem."""

import pathlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.config import DataConfig
from tt_keras.corpora.example import split_of
from tt_keras.corpora.real import functions
from tt_keras.corpora.real.functions import Pair
from tt_keras.errors import InputError

ITSP, C_PACK = "ITSP", "C-Pack-IPAs"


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
    """Returns the programs that a small change to one function fixes, and their fixed versions."""
    pairs = []
    for program in programs(folder):
        if program.fixed is None:
            continue
        try:
            old, new = map(files.read_text, (program.path, program.fixed))
        except InputError as error:
            on_error(error)
            continue
        changed, same = functions.compare(data, old, new, program.path.name)
        if len(changed) == 1 and functions.is_small_fix(changed[0][0].raw, changed[0][1].raw):
            family = f"{program.corpus}/{program.problem}"
            pairs += [
                Pair(program.split, a.raw, (b.raw,), f"{program.path.name}:{a.line}", family)
                for a, b in [*changed, *((f, f) for f in (changed[0][1], *same))]
            ]
    return pairs
