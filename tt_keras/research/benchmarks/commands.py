"""What a user waits for: whole runs of `tt-correct`, each in a new process."""

import importlib.util
import itertools
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tt_keras.errors import InputError
from tt_keras.research.benchmarks.measuring import megabytes
from tt_keras.scoring.tables import markdown

_OURS = [sys.executable, "-m", "tt_keras.tools.correct"]
_ALONE = [*_OURS, "--set=language_model="]
_HARPER = [
    sys.executable,
    "-c",
    "import harper, sys\n"
    "linter = harper.Linter()\n"
    "for path in sys.argv[1:]: linter.lint(open(path, encoding='utf-8').read())",
]
_FLAWED = "#include <stdio.h>\nvoid show(char *text)\n{{\n    printf(text);\n    sleep({});\n}}\n"
_CLEAN = "int add(int a)\n{{\n    return a + {};\n}}\n"
_PROSE = "She go to the school every days. We has {} dogs, and they likes the park.\n"
_GIANT = "int add(int a)\n{{\n" + "    a += 1;\n" * 400_000 + "    return {};\n}}\n"

Command = Callable[[], Sequence[str]]


class Cost(NamedTuple):
    """A command's wall time, and the peak of its memory."""

    seconds: float
    megabytes: float


def table(
    project: pathlib.Path, repeats: int, against: str | None, documents: Sequence[str] = ()
) -> Iterator[str]:
    """Yields a Markdown table's lines. It uses caches of its own.

    Args:
        project: A folder of C.
        repeats: The timed runs on each small file, after one that warms the caches.
        against: Another release's `tt-correct`, to time too.
        documents: Files of English. With them English is timed, which may download its models.
    """
    with tempfile.TemporaryDirectory() as folder:
        # The children must set TensorFlow up as they would for a user.
        variables = {k: v for k, v in os.environ.items() if not k.startswith("TF_")}
        variables["TT_KERAS_CACHE"] = os.path.join(folder, "cache")
        numbers = itertools.count(2)

        def on_new_file(program: Sequence[str], name: str, template: str) -> Command:
            def command() -> list[str]:
                path = pathlib.Path(tempfile.mkdtemp(dir=folder), name)
                path.write_text(template.format(next(numbers)))
                return [*program, str(path)]

            return command

        commands: dict[str, Command] = {
            "Importing TensorFlow and Keras": lambda: [
                sys.executable,
                "-c",
                "import tensorflow, keras",
            ],
            "A new small C file with a flaw": on_new_file(_OURS, "a.c", _FLAWED),
            "A new small C file without one": on_new_file(_OURS, "a.c", _CLEAN),
            "Refusing a function of 4.8 MB": on_new_file(_OURS, "a.c", _GIANT),
        }
        if documents:
            commands["A new short English file"] = on_new_file(_OURS, "a.md", _PROSE)
            commands["That file, without the language model"] = on_new_file(_ALONE, "a.md", _PROSE)
        for peer in (
            ["cppcheck", "--enable=warning"],
            ["gcc", "-fanalyzer", "-S", "-o", os.devnull],
        ):
            if shutil.which(peer[0]):
                commands[f"{peer[0]} on the file with a flaw"] = on_new_file(peer, "a.c", _FLAWED)
        if documents and importlib.util.find_spec("harper"):
            commands["Harper on the English file"] = on_new_file(_HARPER, "a.md", _PROSE)
        if against:
            commands["The other release on that file"] = on_new_file([against], "a.c", _FLAWED)
        if against and documents:
            commands["The other release on English"] = on_new_file([against], "a.md", _PROSE)
        costs = _in_turns(commands, repeats, variables)
        yield from _rows("Times the import", costs)

        runs = {"The project's first run": _OURS, "The project again, unchanged": _OURS}
        runs |= {"The other release on the project": [against]} if against else {}
        yield ""
        yield from _rows(
            "Times the first run",
            {name: _cost([*program, str(project)], variables) for name, program in runs.items()},
        )
        if documents:
            runs = {"The documents": _OURS, "Without the language model": _ALONE}
            runs = {name: [*program, "--no_cache"] for name, program in runs.items()}
            runs |= {"Harper": _HARPER} if importlib.util.find_spec("harper") else {}
            runs |= {"The other release on the documents": [against]} if against else {}
            yield ""
            yield from _rows(
                "Times the first",
                {name: _cost([*x, *documents], variables) for name, x in runs.items()},
            )


def _in_turns(
    commands: Mapping[str, Command], repeats: int, variables: Mapping[str, str]
) -> dict[str, Cost]:
    rounds = [[_cost(make(), variables) for make in commands.values()] for _ in range(repeats + 1)]
    return {
        name: Cost(*map(statistics.median, zip(*costs, strict=True)))
        for name, *costs in zip(commands, *rounds[1:], strict=True)
    }


def _cost(command: Sequence[str], variables: Mapping[str, str]) -> Cost:
    with tempfile.TemporaryFile() as said:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=said, env=variables)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode, seconds = os.waitstatus_to_exitcode(status), time.perf_counter() - start
        if child.returncode:
            said.seek(0)
            last = said.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"{' '.join(command)} failed: {last}")
    return Cost(seconds, megabytes(usage.ru_maxrss))


def _rows(ratio: str, costs: Mapping[str, Cost]) -> Iterator[str]:
    first = next(iter(costs.values()))
    rows = [
        [name, f"{seconds:.2f}", f"{seconds / first.seconds:.3f}", f"{peak:,.0f}"]
        for name, (seconds, peak) in costs.items()
    ]
    yield from markdown(["Work", "Seconds", ratio, "Peak MB"], rows)
