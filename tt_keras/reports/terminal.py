"""Reports for people at a terminal."""

import os
from collections.abc import Iterator, Sequence
from typing import IO, Any

from tt_keras import files
from tt_keras.findings import Finding
from tt_keras.reports.file import FileReport
from tt_keras.trees.drawing import visible

_BOLD, _COLOURS = 1, {"-": 31, "+": 32, "@": 36}


def wants_colour(choice: str, stream: IO[Any]) -> bool:
    """Decides `always`, `never` or `auto`, which heeds `NO_COLOR`."""
    able = stream.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
    return choice == "always" or (choice == "auto" and able)


def for_the_eye(report: FileReport, coloured: bool) -> bytes:
    """Returns the diff in UTF-8, with the file's own control characters made visible."""
    codec = "utf-8" if report.encoding.is_wide else report.encoding.codec
    shown = []
    for number, data in enumerate(report.diff().split(b"\n")[:-1]):
        is_header = number < 2
        line = os.fsdecode(data) if is_header else data.decode(codec, errors="replace")
        line = visible(line.removesuffix("\r"))
        code = _BOLD if is_header else _COLOURS.get(line[:1])
        shown.append(f"\x1b[{code}m{line}\x1b[0m\n" if code and coloured else f"{line}\n")
    return "".join(shown).encode()


def standing(finding: Finding) -> str:
    """Says how sure a finding is."""
    return ", ".join(filter(None, [f"confidence {finding.repair.confidence:.2f}", finding.verdict]))


def finding_lines(report: FileReport) -> Iterator[str]:
    """Yields a line for each finding, in the form that editors follow."""
    for finding in report.correction.findings:
        repair = finding.repair
        place = f"{files.display_name(report.path)}:{repair.line}:{repair.column}"
        yield f"{place}: {repair.rule.id}: {repair.message} ({standing(finding)})"


def summary(reports: Sequence[FileReport], count: int, errors: int) -> str:
    """Sums up a run over `count` files. `reports` holds at least those with something to say."""

    def some(number: int, noun: str) -> str:
        return f"{number:,} {noun}{'s' * (number != 1)}"

    findings = [len(report.correction.findings) for report in reports]
    parts = [
        f"{some(sum(findings), 'finding')} in {sum(map(bool, findings)):,} of {some(count, 'file')}"
    ]
    if skipped := sum(report.skipped for report in reports):
        parts.append(f"{some(skipped, 'part')} skipped")
    return ", ".join(parts + [some(errors, "error")] * bool(errors))
