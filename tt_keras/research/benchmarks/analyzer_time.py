"""The time and the memory of `tt-correct --analyzer`, beside one pass of the analyzers alone."""

import pathlib
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence

from tt_keras import files
from tt_keras.correction.analysis.analyzers import Analyzer
from tt_keras.correction.repairing.analyzing import analyzed
from tt_keras.research.benchmarks import measuring
from tt_keras.scoring.tables import markdown
from tt_keras.system.build import Build
from tt_keras.system.selection import Selection

# The analyzers are processes of their own, so this peak is ours alone.
_CORRECT = """
import atexit, resource
from tt_keras.tools import correct
atexit.register(lambda: print("\\n", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
correct.run()
"""


def table(project: pathlib.Path, analyzers: Sequence[Analyzer], model: str) -> Iterator[str]:
    """Measures a project that has a `compile_commands.json` at its top. Both use all cores."""
    build = Build(compile_commands=project)
    paths = [path for path in Selection().walk(str(project), print) if build.lists(path)]
    start = time.monotonic()
    analyzed([(each, path, None) for path in paths for each in analyzers], build, 300, "analyzing")
    middle = time.monotonic()
    flags = [f"--analyzer={each.name}" for each in analyzers]
    flags += [f"--model={model}", f"--compile_commands={project}", *paths]
    done = subprocess.run(
        [sys.executable, "-c", _CORRECT, *flags], capture_output=True, check=False
    )
    alone, ours = middle - start, time.monotonic() - middle
    lines = sum(files.read_bytes(path).count(b"\n") for path in paths)
    peak = measuring.megabytes(int(done.stdout.split()[-1]))
    row = [
        f"{lines:,}",
        f"{alone:.0f} s",
        f"{ours:.0f} s",
        f"{ours / alone:.2f}",
        f"{peak:,.0f} MB",
    ]
    yield from markdown(["Lines", "One pass", "`tt-correct`", "Ratio", "Our memory"], [row])
    yield "\n" + done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
