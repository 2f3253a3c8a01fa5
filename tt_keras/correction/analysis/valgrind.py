"""Reads the text of Valgrind's Memcheck."""

import os
import re
from collections.abc import Iterable, Iterator

from tt_keras.correction.analysis.stacks import Frame, Report, is_near_null
from tt_keras.text.diagnostic import Diagnostic, Kind, Place, Role

_LINE = re.compile(r"==(?:[\d:.]{1,20} )?(?P<process>\d{1,10})==(?: (?P<text>.*)|$)")
_FRAME = re.compile(
    r"\s+(?:at|by) 0x[0-9A-F]+: (?P<function>.+?)"
    r"(?: \((?:in .*|(?P<path>[^()]+):(?P<line>\d{1,9}))\))?$"
)
# The checks are named as in Valgrind's XML.
_HEADS = [
    (r"[\d,]+ .*are definitely lost", "Leak_DefinitelyLost", Kind.LEAK),
    (r"[\d,]+ .*are possibly lost", "Leak_PossiblyLost", Kind.LEAK),
    (r"Open (?:file descriptor|\w+ socket) \d+", "FdNotClosed", Kind.RESOURCE_LEAK),
    (r"Invalid read of size \d+", "InvalidRead", Kind.OTHER),
    (r"Invalid write of size \d+", "InvalidWrite", Kind.OTHER),
    (r"Invalid free\(\)", "InvalidFree", Kind.BAD_FREE),
    (r"Mismatched free\(\)", "MismatchedFree", Kind.BAD_FREE),
    (r"Conditional jump .* uninitialised value\(s\)", "UninitCondition", Kind.UNINITIALISED),
    (r"Use of uninitialised value of size \d+", "UninitValue", Kind.UNINITIALISED),
    (r"Syscall param .* uninitialised byte\(s\)", "SyscallParam", Kind.UNINITIALISED),
    (r"Syscall param .* unaddressable byte\(s\)", "SyscallParam", Kind.OTHER),
    (r"Source and destination overlap in \w+", "Overlap", Kind.OTHER),
    (r"Argument .* has a fishy", "FishyValue", Kind.OTHER),
]
_ADDRESS = re.compile(r"\s*Address (0x[0-9a-fA-F]+) is (.*)")


def read(lines: Iterable[str]) -> Iterator[Diagnostic]:
    """Yields a warning for each error that has a line of the program's source.

    Valgrind prints the names of files without their folders, and so they stay.
    """
    reports: list[Report] = []
    # The lines of processes that run together are mixed.
    unfinished: dict[str, Report] = {}
    for found in filter(None, map(_LINE.search, lines)):
        process, text = found["process"], (found["text"] or "").rstrip()
        if not text.startswith(" "):
            unfinished.pop(process, None)
            for words, check, kind in _HEADS:
                if head := re.match(words, text):
                    reports.append(Report("Valgrind", check, kind, head[0]))
                    unfinished[process] = reports[-1]
        elif process in unfinished:
            _continue(unfinished[process], text)
    yield from filter(None, map(Report.finish, reports))


def _continue(report: Report, text: str) -> None:
    if frame := _FRAME.match(text):
        path = os.path.normpath(frame["path"] or "")
        report.add(Frame(frame["function"], Place(path, int(frame["line"] or 0))))
        return
    if address := _ADDRESS.match(text):
        report.kind = _kind_at(report, *address.groups())
    if text.endswith("free'd"):
        report.stacks.append((Role.RELEASED, []))
    elif "alloc'd" in text or "was created by" in text:
        report.stacks.append((Role.ACQUIRED, []))
    else:
        report.stacks.append((Role.STEP, []))


def _kind_at(report: Report, address: str, where: str) -> Kind:
    """An invalid access or `free` gets its kind from what lies at the address."""
    is_freed = "inside a block" in where and where.endswith("free'd")
    if report.check == "InvalidFree" and is_freed and where.startswith("0 bytes"):
        return Kind.DOUBLE_FREE
    if report.kind is not Kind.OTHER:
        return report.kind
    if is_freed:
        return Kind.USE_AFTER_FREE
    if is_near_null(address):
        return Kind.NULL
    return Kind.BOUNDS if where.endswith("alloc'd") else Kind.OTHER
