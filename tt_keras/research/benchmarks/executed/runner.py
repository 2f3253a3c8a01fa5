"""Compiles many programs into one binary under the sanitizers, and runs each in its own process."""

import concurrent.futures
import functools
import json
import pathlib
import re
import signal
import tempfile
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from tt_keras.errors import InputError
from tt_keras.research.benchmarks.executed import harness
from tt_keras.research.benchmarks.executed.program import ARGUMENTS, DATA, DATA_FILE, Sources
from tt_keras.system import parallel, processes

_BATCH = 120
_LIMITS = processes.Limits(seconds=1800, output_bytes=2**28)
# No sanitizer of gcc sees an unset variable. A pattern in it makes a crash or a wrong output.
_SANITIZED = """gcc -std=gnu11 -w -pipe -fno-builtin -fsanitize=address,undefined -static-libasan
    -fsanitize-undefined-trap-on-error -ftrivial-auto-var-init=pattern -no-pie -fno-pie
    --param=asan-instrumentation-with-call-threshold=0""".split()
# What is an error in gcc 14, and a missing return value.
_STRICT = """gcc -std=gnu11 -fsyntax-only -Werror=implicit-function-declaration -Werror=implicit-int
    -Werror=int-conversion -Werror=incompatible-pointer-types -Werror=return-type""".split()
_KEYWORDS = """auto break case char const continue default define defined do double elif else endif
    enum extern float for goto if ifdef ifndef inline int long register restrict return short signed
    sizeof static struct switch typedef typeof undef union unsigned void volatile while""".split()
_WORD = re.compile(
    r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|/\*(?s:.*?)\*/|//.*|\b([A-Za-z]\w*)"""
)
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*(?:<(.+)>|"(.+)").*')
_SUFFIX = re.compile(r"_judged\d+")
# UBSan's trap and a segmentation fault are two ways to notice the same null pointer.
_FAULTS: dict[int, str] = {
    signal.SIGILL: "undefined-behaviour",
    signal.SIGTRAP: "undefined-behaviour",
    signal.SIGSEGV: "undefined-behaviour",
    signal.SIGXCPU: "hang",
    signal.SIGALRM: "hang",
}


class Case(NamedTuple):
    """An index into `ARGUMENTS`, and which allocation or open fails, from 1. With 0, none does."""

    arguments: int
    failing: int


class Run(NamedTuple):
    """What one run did.

    Attributes:
        fault: What stopped it, such as `heap-use-after-free`, or the empty string.
        status: Its exit status.
        returned: Whether `main` returned. Leaks count only then, and not after `exit`.
        blocks: The blocks of memory that were left, those of open streams among them.
        descriptors: How many more were open at the end than at the start.
        output: Its standard output.
        errors: Its standard error.
    """

    fault: str
    status: int
    returned: bool
    blocks: int
    descriptors: int
    output: str
    errors: str


Runs = dict[Case, Run]


def write(sources: Sources, folder: pathlib.Path) -> None:
    """Stores some files in a folder, which it makes."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="utf-8")


def compile_error(sources: Sources, changed: Iterable[str]) -> str:
    """Returns gcc's first error in some of a program's files, or the empty string.

    A batch shares its headers and joins a program's files, so it would hide a missing declaration.
    """
    names = list(changed)
    if any(name.endswith(".h") for name in names):
        names = [name for name in sources if name.endswith(".c")]
    with tempfile.TemporaryDirectory() as folder:
        write(sources, pathlib.Path(folder))
        outcome = processes.run([*_STRICT, *names], folder, _LIMITS, variables={"LC_ALL": "C"})
    return _first_error(outcome) if outcome.problem else ""


def execute(programs: Sequence[Sources]) -> list[Runs | str]:
    """Returns each program's runs in all cases, or the error that kept it from being built.

    Raises:
        InputError: gcc cannot build with the sanitizers, or what it built does not run.
    """
    batches = [programs[start : start + _BATCH] for start in range(0, len(programs), _BATCH)]
    with concurrent.futures.ThreadPoolExecutor(parallel.count_cores()) as pool:
        return [runs for batch in pool.map(_execute_batch, batches) for runs in batch]


def _execute_batch(programs: Sequence[Sources]) -> list[Runs | str]:
    with tempfile.TemporaryDirectory() as folder:
        write({"batch.c": _batch(programs), DATA_FILE: DATA}, pathlib.Path(folder))
        built = processes.run([*_SANITIZED, "batch.c", "-o", "batch"], folder, _LIMITS)
        if not built.problem:
            options = {"ASAN_OPTIONS": harness.ASAN_OPTIONS, "LC_ALL": "C"}
            ran = processes.run(["./batch"], folder, _LIMITS, variables=options)
            if ran.problem:
                raise InputError(f"a batch of programs {ran.problem}: {ran.output[-300:]!r}")
            return list(_parse(ran.output.decode(), len(programs)))
    if not programs:
        raise InputError(f"this needs gcc 12 or later, with libasan: {_first_error(built)}")
    if len(programs) == 1:
        # This raises if the compiler is to blame.
        _execute_batch([])
        return [_first_error(built)]
    half = len(programs) // 2
    return _execute_batch(programs[:half]) + _execute_batch(programs[half:])


def _batch(programs: Sequence[Sources]) -> str:
    texts = [text for sources in programs for text in sources.values()]
    headers = {found[1] for text in texts for found in _INCLUDE.finditer(text) if found[1]}
    includes = "".join(f"#include <{name}>\n" for name in sorted({*harness.HEADERS, *headers}))
    prelude = f"#define _GNU_SOURCE\n{includes}"
    reserved = _words_of(prelude)
    mains = "".join(f"main_judged{number}, " for number in range(len(programs)))
    rows = (", ".join(map(json.dumps, ("program", *arguments))) for arguments in ARGUMENTS)
    return "\n".join(
        [
            prelude,
            harness.BEFORE,
            *(_renamed(sources, number, reserved) for number, sources in enumerate(programs)),
            f"static int (*judge_mains[])() = {{{mains}NULL}};",
            "static char **judge_arguments[] = {",
            *(f"(char *[]){{{row}, NULL}}," for row in rows),
            "};",
            harness.AFTER,
        ]
    )


@functools.cache
def _words_of(prelude: str) -> frozenset[str]:
    """Returns the names that mean something once the system's headers have been read."""
    command = ["gcc", "-std=gnu11", "-E", "-dD", "-P", "-xc", "-"]
    text = processes.run(command, ".", _LIMITS, prelude.encode()).output.decode(errors="replace")
    # The parameters of the headers' macros are no one's names.
    text = re.sub(r"(?m)^(#define \w+)\(.*", r"\1", text)
    return frozenset([*_KEYWORDS, *_WORD.findall(text)])


def _renamed(sources: Sources, number: int, reserved: Container[str]) -> str:
    """Joins a program's files, and gives each of its own names a suffix that no other has."""

    def included(found: re.Match[str]) -> str:
        return _INCLUDE.sub(included, sources.get(found[2], "")) if found[2] else ""

    def renamed(found: re.Match[str]) -> str:
        if found[1] in harness.INTERCEPTED:
            return f"judge_{found[1]}"
        return found[0] if not found[1] or found[1] in reserved else f"{found[1]}_judged{number}"

    joined = "\n".join(text for name, text in sources.items() if name.endswith(".c"))
    return _WORD.sub(renamed, _INCLUDE.sub(included, joined))


def _parse(report: str, count: int) -> list[Runs]:
    runs: list[Runs] = [{} for _ in range(count)]
    for line in report.splitlines():
        numbers, fault, *streams = line.split("|")
        program, arguments, failing, killer, status, returned, *left = map(int, numbers.split())
        if killer:
            fault = _FAULTS.get(killer, signal.Signals(killer).name)
        output, errors = (_SUFFIX.sub("", bytes.fromhex(x).decode("latin-1")) for x in streams)
        run = Run(fault, status, bool(returned), left[0], left[1], output, errors)
        runs[program][Case(arguments, failing)] = run
    return runs


def _first_error(outcome: processes.Outcome) -> str:
    found = re.search(r".*(error|undefined reference).*", outcome.output.decode(errors="replace"))
    return _SUFFIX.sub("", found[0]) if found else f"gcc {outcome.problem}"
