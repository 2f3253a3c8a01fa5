"""How the memory of `tt-prepare` grows with its input."""

import os
import pathlib
import random
import subprocess
import sys
import tempfile

from tt_keras.research.benchmarks.measuring import Row, megabytes

_PAIRS = (20_000, 200_000)


def growth() -> list[Row]:
    """Prepares made-up pairs at two sizes, and compares the peaks of the largest process."""
    rng, peaks = random.Random(0), []
    for count in _PAIRS:
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "pairs.tsv")
            with open(path, "w", encoding="ascii") as file:
                for _ in range(count):
                    a, b, c = (f"(NP w{rng.randrange(999)} w{rng.randrange(999)})" for _ in "abc")
                    file.write(f"(S {a} {b} {c})\t(S {a} {c})\n")
            flags = "--corpus=trees", "--set=align=false", f"--input={path}"
            command = [sys.executable, "-m", "tt_keras.tools.prepare", *flags]
            child = subprocess.Popen(
                [*command, f"--output_dir={folder}/data"], stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                raise subprocess.CalledProcessError(child.returncode, command)
            peaks.append(megabytes(usage.ru_maxrss))
    small, large = (f"{count:,} pairs" for count in _PAIRS)
    return [Row(f"`tt-prepare` on {large}", small, "MB at the peak", peaks[1], peaks[0])]
