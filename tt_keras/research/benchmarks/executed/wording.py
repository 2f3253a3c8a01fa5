"""Writes a warning as gcc, clang-tidy or cppcheck words and places it."""

import enum
import random
import re
from typing import NamedTuple

from tt_keras.research.benchmarks.executed.layout import MARK
from tt_keras.research.benchmarks.executed.program import Sources


class Check(enum.Enum):
    """What a warning claims."""

    MEMORY_LEAK = enum.auto()
    STREAM_LEAK = enum.auto()
    DESCRIPTOR_LEAK = enum.auto()
    NULL = enum.auto()
    DESCRIPTOR = enum.auto()
    REALLOC = enum.auto()
    USE_AFTER_FREE = enum.auto()
    DOUBLE_FREE = enum.auto()
    DOUBLE_CLOSE = enum.auto()
    UNSET = enum.auto()


class _Wording(NamedTuple):
    """A message about `$p`, and the notes at the marks `@acquired` and `@released`."""

    message: str
    acquired: str = ""
    released: str = ""
    on_every_path: bool = False


_CLANG = "[clang-analyzer-unix.Malloc]"
_WORDINGS = {
    Check.MEMORY_LEAK: (
        _Wording("warning: leak of '$p' [CWE-401] [-Wanalyzer-malloc-leak]", "(1) allocated here"),
        _Wording(
            f"warning: Potential leak of memory pointed to by '$p' {_CLANG}", "Memory is allocated"
        ),
        _Wording("error: Memory leak: $p [memleak]", on_every_path=True),
    ),
    Check.STREAM_LEAK: (
        _Wording("warning: leak of FILE '$p' [CWE-775] [-Wanalyzer-file-leak]", "(1) opened here"),
        _Wording("error: Resource leak: $p [resourceLeak]", on_every_path=True),
    ),
    Check.DESCRIPTOR_LEAK: (
        _Wording(
            "warning: leak of file descriptor '$p' [CWE-775] [-Wanalyzer-fd-leak]",
            "(1) opened here",
        ),
        _Wording("error: Resource leak: $p [resourceLeak]", on_every_path=True),
    ),
    Check.NULL: (
        _Wording(
            "warning: dereference of possibly-NULL '$p' [CWE-690]"
            " [-Wanalyzer-possible-null-dereference]",
            "(1) this call could return NULL",
        ),
        _Wording(
            "warning: If memory allocation fails, then there is a possible null pointer"
            " dereference: $p [nullPointerOutOfMemory]",
            "Assuming allocation function fails",
        ),
    ),
    Check.DESCRIPTOR: (
        _Wording(
            "warning: 'read' on possibly invalid file descriptor '$p'"
            " [-Wanalyzer-fd-use-without-check]",
            "(1) opened here",
        ),
    ),
    Check.REALLOC: (
        _Wording(
            "error: Common realloc mistake: '$p' nulled but not freed upon failure"
            " [memleakOnRealloc]"
        ),
        _Wording(
            "warning: '$p' may be set to null if 'realloc' fails, which may result in a leak of"
            " the original buffer [bugprone-suspicious-realloc-usage]"
        ),
    ),
    Check.USE_AFTER_FREE: (
        _Wording(
            "warning: use after 'free' of '$p' [CWE-416] [-Wanalyzer-use-after-free]",
            released="(1) freed here",
        ),
        _Wording(
            f"warning: Use of memory after it is freed {_CLANG}", released="Memory is released"
        ),
    ),
    Check.DOUBLE_FREE: (
        _Wording(
            "warning: double-'free' of '$p' [CWE-415] [-Wanalyzer-double-free]",
            released="(1) first 'free' here",
        ),
        _Wording(
            f"warning: Attempt to free released memory {_CLANG}", released="Memory is released"
        ),
    ),
    Check.DOUBLE_CLOSE: (
        _Wording(
            "error: Resource handle '$p' freed twice. [doubleFree]",
            released="Resource handle '$p' freed twice.",
        ),
    ),
    Check.UNSET: (
        _Wording(
            "warning: use of uninitialized value '$p' [CWE-457]"
            " [-Wanalyzer-use-of-uninitialized-value]",
            "(1) region created on stack here",
        ),
        _Wording("error: Uninitialized variable: $p [uninitvar]"),
    ),
}


def log_of(marked: Sources, check: Check, subject: str, rng: random.Random) -> str:
    """Returns one analyzer's lines about the places that are marked in some files."""
    places: dict[str, list[str]] = {"warn": [], "acquired": [], "released": []}
    for name, text in marked.items():
        for number, line in enumerate(text.splitlines(), 1):
            for mark in MARK.finditer(line):
                column = len(MARK.sub("", line[: mark.start()])) + 1
                places[mark[1]].append(f"{name}:{number}:{column}")
    wording = rng.choice(_WORDINGS[check])
    lines = []
    for place in places["warn"] if wording.on_every_path else places["warn"][:1]:
        lines.append(f"{place}: {wording.message}")
        for role, note in (("acquired", wording.acquired), ("released", wording.released)):
            lines += [f"{earlier}: note: {note}" for earlier in places[role][:1] if note]
    return "".join(f"{line}\n" for line in lines).replace("$p", subject)


def in_folder(log: str, folder: str) -> str:
    """Makes the paths in such a log start with a folder."""
    return re.sub(r"(?m)^(?=.)", lambda _: f"{folder}/", log)
