"""Finds gcc's analyzer, clang-tidy and cppcheck, and runs them on one file at a time.

- gcc 10 or later runs with `-fanalyzer`, `-Wformat-security`, `-Wuninitialized`,
  `-Wsizeof-pointer-memaccess` and `-Wuse-after-free`.
- clang-tidy, the slowest, runs the `core` and `unix` checks of Clang's analyzer, with streams, the
  same compiler warnings, and two `bugprone` checks on allocations.
- cppcheck runs with `--enable=warning --library=posix --inline-suppr`.

A file that the compilation database omits gets the flags of the nearest file that it lists. A file
on which an analyzer fails, crashes or runs out of time is named and skipped. If no file could be
analyzed, the status is 2.

A header is analyzed through the files that include it, and its warnings are repaired but not
rechecked. If none of the checked files calls its functions, up to three other sources of the
repository that do are analyzed for it. A header that no file includes is analyzed by itself.
"""

import contextlib
import dataclasses
import os
import pathlib
import re
import shutil
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.correction.analysis import commands, gaps, kinds, logs, subjects
from tt_keras.errors import InputError
from tt_keras.system import processes
from tt_keras.system.build import Build
from tt_keras.text.diagnostic import Diagnostic

NAMES = ("gcc", "clang-tidy", "cppcheck")
MEGABYTES = 4096
OUTPUT_BYTES = 32 * 2**20

_ARGUMENTS = {"gcc": commands.gcc, "clang-tidy": commands.clang_tidy, "cppcheck": commands.cppcheck}
# Homebrew and LLVM's own packages install these programs only under numbered names.
_NUMBERED = {"gcc": range(20, 9, -1), "clang-tidy": range(30, 10, -1), "cppcheck": ()}
_VARIABLES = {
    "LC_ALL": "C",
    "LANGUAGE": None,
    # With these, a compiler writes files of its own accord.
    "DEPENDENCIES_OUTPUT": None,
    "SUNPRO_DEPENDENCIES": None,
    "CCACHE_DISABLE": "1",
}
_ERROR = re.compile(r"^(?!\s).*\b(?:error|sorry, unimplemented): .*", re.MULTILINE)
_CRASH = re.compile(
    r"^(?!\s).*(?:internal compiler error|out of memory allocating|memory exhausted|LLVM ERROR"
    r"|Killed signal|bad_alloc).*",
    re.MULTILINE,
)
_MISSING_HEADER = re.compile(r"fatal error: .*No such file or directory|' file not found")


class Analysis(NamedTuple):
    """What came of running an analyzer on a file.

    Attributes:
        warnings: Those in the file and in its headers. After a problem, some may be missing.
        problem: The empty string, or a clause such as `gcc took more than 300 s`.
    """

    warnings: list[Diagnostic]
    problem: str


@dataclasses.dataclass(frozen=True)
class Analyzer:
    """An installed analyzer. It keeps no state, so threads can share it.

    Attributes:
        name: One of `NAMES`.
        program: Its path in full.
        version: Its major version.
    """

    name: str
    program: str
    version: int

    def reads(self, path: str, build: Build) -> bool:
        """Says whether it can analyze such a file at all. gcc's analyzer does not support C++.

        Raises:
            InputError: The database of compile commands is malformed.
        """
        return self.name != "gcc" or not build.flags(path).is_cpp

    def run(
        self, path: str, build: Build, data: bytes | None = None, seconds: float = 300
    ) -> Analysis:
        """Analyses one file, and writes nothing outside a temporary folder.

        Args:
            path: The file. The warnings name it the same way.
            build: Its include paths, defines and standard.
            data: Bytes to analyse as if the file held them.
            seconds: How long the program may take.

        Raises:
            InputError: The database of compile commands is malformed.
        """
        flags = build.flags(path)
        if not self.reads(path, build):
            return Analysis([], "gcc's analyzer does not support C++")
        # A path in full cannot pass for an option or a response file.
        real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        try:
            source = files.read_bytes(real) if data is None else data
            with tempfile.TemporaryDirectory(prefix="tt-keras-") as scratch:
                mirror = os.path.join(os.path.realpath(scratch), "mirror")
                given = real if data is None else _stand_in(real, data, mirror)
                command = [self.program, *_ARGUMENTS[self.name](self.version, given, flags)]
                outcome = _run(command, seconds)
                if self.name == "cppcheck" and not outcome.output and not outcome.problem:
                    outcome = _why_silent(command, seconds) or outcome
        except (InputError, OSError, ValueError) as error:
            return Analysis([], f"{self.name} could not be run: {error}")
        output = logs.decode(outcome.output.replace(os.fsencode(mirror), b""))
        lines = logs.plain_lines(output)
        found = [_as_named(warning, real, path) for warning in logs.in_lines(lines, [os.sep])]
        if self.name == "cppcheck":
            text = logs.decode(source)
            found = [
                dataclasses.replace(each, subject=subjects.as_written(each.subject, text))
                for each in found
            ]
        warnings = [
            dataclasses.replace(each, tool=self.name)
            for each in found
            if each.check not in kinds.GAVE_UP and (each.check or not outcome.problem)
        ]
        return Analysis(warnings, self._problem(outcome, output.replace(real, path)))

    def _problem(self, outcome: processes.Outcome, output: str) -> str:
        if not outcome.problem:
            # cppcheck exits with 0 even when it gives up on a file.
            stop = next(gaps.failures(logs.plain_lines(output)), "")
            return stop and f"{self.name} could not read it: {stop}"
        if crash := _CRASH.search(output):
            return f"{self.name} crashed: {crash[0][:300]}"
        if not outcome.finished:
            crashed = "crashed: it " if "signal" in outcome.problem else ""
            return f"{self.name} {crashed}{outcome.problem}"
        if not (error := _ERROR.search(output)):
            first = output.strip().partition("\n")[0][:300]
            return f"{self.name} {outcome.problem}{first and ': '}{first}"
        is_missing = _MISSING_HEADER.search(error[0])
        hint = " (name its folder with --include, or give --compile_commands)" if is_missing else ""
        line = error[0].removesuffix(" [clang-diagnostic-error]")[:300]
        return f"{self.name} could not compile it: {line}{hint}"


def choose(names: Sequence[str]) -> list[Analyzer]:
    """Returns each named analyzer once. `auto` stands for all that are installed and work.

    Raises:
        InputError: A name is unknown, its program is missing, or `auto` finds none.
    """
    chosen: dict[str, Analyzer] = {}
    for name in dict.fromkeys(names):
        if name not in (*NAMES, "auto"):
            raise InputError(f"unknown analyzer {name!r}. Choose from {', '.join(NAMES)} and auto.")
        wanted = NAMES if name == "auto" else (name,)
        found = {each: it for each in wanted if (it := chosen.get(each) or _find(each))}
        if not found:
            what = {"auto": "no analyzer", "gcc": "no gcc 10 or later with -fanalyzer"}
            raise InputError(
                f"found {what.get(name, f'no working {name}')}. On Debian or Ubuntu, run: "
                f"sudo apt-get install {' '.join(wanted)}"
            )
        chosen |= found
    return list(chosen.values())


def _find(name: str) -> Analyzer | None:
    candidates = (name, *(f"{name}-{number}" for number in _NUMBERED[name]))
    for program in map(os.path.abspath, filter(None, map(shutil.which, candidates))):
        # On macOS `gcc` is Clang, and gcc can be built without its analyzer.
        asked = ["-fanalyzer", "-dM", "-E", "-xc", os.devnull] if name == "gcc" else ["--version"]
        outcome = _run([program, *asked], seconds=30)
        version = re.search(rb"(?:__GNUC__|version|Cppcheck) (\d+)", outcome.output)
        if outcome.problem or not version or b"__clang__" in outcome.output:
            continue
        if name != "gcc" or int(version[1]) >= 10:
            return Analyzer(name, program, int(version[1]))
    return None


def _run(command: Sequence[str], seconds: float) -> processes.Outcome:
    """Runs in an empty folder, since cppcheck and gcc look there for files of settings."""
    with tempfile.TemporaryDirectory(prefix="tt-keras-") as folder:
        limits = processes.Limits(seconds, MEGABYTES, OUTPUT_BYTES)
        return processes.run(command, folder, limits, variables={**_VARIABLES, "TMPDIR": folder})


def _why_silent(cppcheck: Sequence[str], seconds: float) -> processes.Outcome | None:
    """Returns cppcheck's complaint if it has passed over a file for an `#error`.

    Version 2.10 says nothing when no configuration gets past one, unless a macro is defined.
    """
    program, *arguments = cppcheck
    if _run([program, "-E", *arguments], seconds).output.strip():
        return None
    return _run([program, "-DTT_KERAS", *arguments], seconds)


def _stand_in(real: str, data: bytes, mirror: str) -> str:
    """Writes a copy at the same path below `mirror`, among links to all that surrounds the file.

    So `#include "../a.h"` finds the same header. `-iquote` would also change what others find.
    """
    copy = pathlib.Path(mirror + real)
    copy.parent.mkdir(parents=True)
    copy.write_bytes(data)
    for folder in pathlib.Path(real).parents:
        with contextlib.suppress(PermissionError, FileNotFoundError):
            for entry in folder.iterdir():
                with contextlib.suppress(FileExistsError):
                    os.symlink(entry, f"{mirror}{entry}")
    return str(copy)


def _as_named(warning: Diagnostic, real: str, path: str) -> Diagnostic:
    """Names the file as the caller did, and its headers in the same manner."""

    def named(other: str) -> str:
        if other == real:
            return os.path.normpath(path)
        is_near = not os.path.isabs(path) and pathlib.Path(other).is_relative_to(os.getcwd())
        return os.path.relpath(other) if is_near else other

    related = tuple(place._replace(path=named(place.path)) for place in warning.related)
    return dataclasses.replace(warning, path=named(warning.path), related=related)
