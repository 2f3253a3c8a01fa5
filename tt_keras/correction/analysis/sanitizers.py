"""Reads the reports of AddressSanitizer and LeakSanitizer."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tt_keras.correction.analysis.folders import Folders, locate
from tt_keras.correction.analysis.stacks import Frame, Report, is_near_null
from tt_keras.text.diagnostic import Diagnostic, Kind, Place, Role

_ERROR = re.compile(r"ERROR: AddressSanitizer: (?:attempting )?(?P<check>[\w-]+)")
_LEAK = re.compile(r"(Direct|Indirect) leak of \d+ byte\(s\) in \d+ object\(s\)")
_FRAME = re.compile(
    r"\s*#\d+ 0x[0-9a-f]+ +in (?P<function>operator \S+|[^\s(]+(?:\(.*\)(?: const)?)?) "
    r"(?:(?P<path>[^(].*?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?(?: \(BuildId.*)?$)?"
)
_END = re.compile(r"(?:SUMMARY|ERROR|WARNING): \w+Sanitizer|: runtime error: ")
_STACKS = {
    Role.RELEASED: re.compile(r"freed by thread .* here:"),
    Role.ACQUIRED: re.compile(r"allocated by thread .* here:"),
    Role.STEP: re.compile(r"is located in stack of thread|created by .* here:"),
}
_KINDS = {
    "heap-use-after-free": Kind.USE_AFTER_FREE,
    "double-free": Kind.DOUBLE_FREE,
    "bad-free": Kind.BAD_FREE,
    "alloc-dealloc-mismatch": Kind.BAD_FREE,
    "heap-buffer-overflow": Kind.BOUNDS,
    "stack-buffer-overflow": Kind.BOUNDS,
    "stack-buffer-underflow": Kind.BOUNDS,
    "dynamic-stack-buffer-overflow": Kind.BOUNDS,
    "global-buffer-overflow": Kind.BOUNDS,
}


def read(lines: Iterable[str], bases: Sequence[str]) -> Iterator[Diagnostic]:
    """Yields a warning for each report that has a line of the program's source.

    Args:
        lines: Without colours or time stamps.
        bases: The folders that relative paths may start from, the likeliest first.
    """
    folders = Folders(bases)
    reports: list[Report] = []
    report: Report | None = None
    for line in lines:
        if leak := _LEAK.search(line):
            report = Report("LeakSanitizer", "direct-leak", Kind.LEAK, leak[0])
            reports += [report] if leak[1] == "Direct" else []
        elif error := _ERROR.search(line):
            reports.append(report := _started(error["check"], line))
        elif folders.follow(line) or report is None:
            continue
        elif found := _FRAME.match(line):
            place = Place(found["path"] or "", int(found["line"] or 0), int(found["column"] or 0))
            frame = Frame(found["function"], place)
            if frame.is_own:
                path, _ = locate(place.path, folders.candidates())
                frame = frame._replace(place=place._replace(path=path))
            report.add(frame)
        elif _END.search(line):
            report = None
        elif role := next((role for role, words in _STACKS.items() if words.search(line)), None):
            report.stacks.append((role, []))
    yield from filter(None, map(Report.finish, reports))


def _started(check: str, line: str) -> Report:
    check = "bad-free" if check == "free" else check
    address = re.search(r"SEGV on unknown address (0x[0-9a-f]+)", line)
    if address and is_near_null(address[1]):
        return Report("AddressSanitizer", check, Kind.NULL, "SEGV on a null pointer")
    # The addresses are left out, as they differ from run to run.
    return Report("AddressSanitizer", check, _KINDS.get(check, Kind.OTHER), check)
