"""The share of students' wrong programs that a candidate makes pass all their tests."""

import collections
import pathlib
import random
import tempfile
from collections.abc import Iterator, Sequence

import tqdm

from tt_keras import files
from tt_keras.checkers.c.corpora import students
from tt_keras.correction.corrector import Corrector
from tt_keras.errors import InputError
from tt_keras.research.benchmarks import candidates
from tt_keras.system import parallel, processes

CANDIDATES = 50
_COMPILING = processes.Limits(seconds=30, megabytes=2000, output_bytes=2**20)
_RUNNING = processes.Limits(seconds=1, megabytes=256, output_bytes=2**16)
_GCC = ["gcc", "-w", "-std=gnu99", "-o", "program", "program.c", "-lm"]
_COLUMNS = ("Model, first", f"Model, {CANDIDATES}", f"{CANDIDATES} random mutations")


def table(
    folder: pathlib.Path, corrector: Corrector, split: str, count: int | None
) -> Iterator[str]:
    """Yields a Markdown table's lines, for `count` programs of a split, or for all of them."""
    chosen = [p for p in students.programs(folder) if p.split == split and p.tests]
    if not chosen:
        raise InputError(f"{folder}: no program with tests is in the {split} split")
    chosen = random.Random(0).sample(chosen, min(count or len(chosen), len(chosen)))
    jobs = [
        (p, candidates.of_model(corrector, files.read_text(p.path), p.path.name, CANDIDATES))
        for p in tqdm.tqdm(chosen, "searching", disable=None)
    ]
    rows: dict[str, list[list[bool]]] = collections.defaultdict(list)
    for program, marks in zip(chosen, parallel.ordered_map(_try, jobs, "testing"), strict=True):
        for name in (program.corpus, "Both") if marks else ():
            rows[name].append(marks)
    yield f"| Corpus | Programs that fail here | {' | '.join(_COLUMNS)} |"
    yield "|---" * (len(_COLUMNS) + 2) + "|"
    for name in filter(rows.__contains__, (students.ITSP, students.C_PACK, "Both")):
        shares = (f"{sum(column) / len(column):.1%}" for column in zip(*rows[name], strict=True))
        yield f"| {name} | {len(rows[name]):,} | {' | '.join(shares)} |"


def _try(job: tuple[students.Program, Sequence[str]]) -> list[bool]:
    """Returns a mark for each column, or none for a program that needs no repair here."""
    program, repairs = job
    text = files.read_text(program.path)
    if passes(program, text):
        return []
    first = next((n for n, repair in enumerate(repairs) if passes(program, repair)), None)
    mutants = candidates.mutants(text, program.path.name, CANDIDATES)
    return [first == 0, first is not None, any(passes(program, mutant) for mutant in mutants)]


def passes(program: students.Program, text: str) -> bool:
    """Compiles a version of a program, and runs its tests under limits. Any exit status will do."""
    with tempfile.TemporaryDirectory(prefix="tt-keras-") as folder:
        pathlib.Path(folder, "program.c").write_bytes(text.encode())
        compiled = processes.run(_GCC, folder, _COMPILING)
        if compiled.problem.endswith(" 127"):
            raise InputError("this needs gcc, which is not installed")
        for given, expected in () if compiled.problem else program.tests:
            done = processes.run(
                ["./program"], folder, _RUNNING, files.read_bytes(given), None, False
            )
            outputs = {_as_judged(program, x) for x in (done.output, files.read_bytes(expected))}
            if not done.finished or len(outputs) > 1:
                return False
    return not compiled.problem


def _as_judged(program: students.Program, output: bytes) -> bytes:
    """ITSP's judge passes over white space at the ends of lines and of the output."""
    if program.corpus != students.ITSP:
        return output
    return b"\n".join(line.rstrip() for line in output.strip().splitlines())
