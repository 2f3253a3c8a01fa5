"""Runs the README's examples as they are typed, and compares their output with what it shows.

Usage: python checks/readme.py [--english]

In a `console` block, the lines below a command are its output, and `...` stands for any text. A
command without such lines only has to succeed. In a `python` block, the comment after a `print` is
its output. The English example downloads two models, so it runs only with --english, and alone.
"""

import doctest
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

ROOT = pathlib.Path(__file__).parent.parent
# Four logical CPU devices run the same code as four GPUs.
_WITHOUT_GPUS = ("--num_gpus=4", "--num_cpu_replicas=4")


class Example(NamedTuple):
    """A program's arguments, and the output that the README shows, if it shows any."""

    arguments: list[str]
    shown: str


def examples(markdown: str) -> Iterator[Example]:
    """Yields them in order."""
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", markdown):
        if language == "python":
            shown = re.findall(r"(?m)^print\(.*\)  # (.*\n)", block)
            yield Example([sys.executable, "-c", block], "".join(shown))
        elif language == "console":
            for step in re.split(r"(?m)^\$ ", block)[1:]:
                command, _, output = step.replace(*_WITHOUT_GPUS).partition("\n")
                yield Example(["bash", "-o", "pipefail", "-c", command], output)


def check(example: Example, folder: str) -> None:
    """Exits with a message if the example fails, or prints something else."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    variables = {**os.environ, "PATH": path}
    run = subprocess.run(
        example.arguments, cwd=folder, env=variables, capture_output=True, text=True
    )
    # A terminal shows both streams, and the README shows the notes after the result.
    printed = run.stdout + run.stderr if example.arguments[0] == "bash" else run.stdout
    matches = doctest.OutputChecker().check_output(example.shown, printed, doctest.ELLIPSIS)
    if run.returncode or (example.shown and not matches):
        sys.exit(
            f"README.md: this ended with status {run.returncode}:\n{example.arguments[-1]}\n\n"
            f"The README shows:\n{example.shown}\nIt printed:\n{run.stdout}{run.stderr}"
        )


def main(english: bool) -> None:
    """Runs the English example or all the others, in a folder with a copy of `examples/`."""
    found = examples((ROOT / "README.md").read_text(encoding="utf-8"))
    chosen = [x for x in found if ("--model=english" in x.arguments[-1]) == english]
    if not chosen:
        sys.exit("README.md: found no example to run")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", pathlib.Path(folder, "examples"))
        for example in chosen:
            check(example, folder)
    print(f"readme: ran {len(chosen)} of its examples, which print what it shows")


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--english"]):
        sys.exit(__doc__)
    main(english=bool(sys.argv[1:]))
