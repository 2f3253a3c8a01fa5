"""Reports for people at a terminal."""

import collections
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from tt_keras import files
from tt_keras.checkers.findings import Finding
from tt_keras.correction.outcomes import Outcome, WarningResult, author_of
from tt_keras.correction.reports.file import FileReport, results_of
from tt_keras.trees.drawing import visible

_BOLD, _COLOURS = 1, {"-": 31, "+": 32, "@": 36}
_AUTHORS = {"model": "the model", "rule": "a rule", "model and rule": "the model and a rule"}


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


def standing(finding: Finding, results: Sequence[WarningResult] = ()) -> str:
    """Says how sure a finding is, or given the results of its warnings, what it rests on."""
    # A rule has no confidence, and the model's does not measure whether a warning is repaired.
    if not results:
        parts = [f"confidence {finding.repair.confidence:.2f}"]
    else:
        author = author_of(results)
        parts = [
            f"repairs {_some(len(results), 'warning')}",
            author and f"written by {_AUTHORS.get(author, author)}",
        ]
    said = ", ".join(filter(None, [*parts, finding.verdict]))
    return said if finding.is_fix else f"suggestion, {said}; {doubt(finding.repair.unproved)}"


def doubt(unproved: str) -> str:
    """Says why a repair is only a suggestion."""
    return f"we cannot tell {unproved}"


def reason(result: WarningResult) -> str:
    """Says what a warning's repair does and what it leaves open, or why there is none."""
    is_open = result.outcome == Outcome.SUGGESTED
    return f"{result.reason}, but {doubt(result.unproved)}" if is_open else result.reason


def finding_lines(report: FileReport) -> Iterator[str]:
    """Yields a line for each finding, in the form that editors follow."""
    for finding in report.correction.findings:
        repair = finding.repair
        place = f"{files.display_name(report.path)}:{repair.line}:{repair.column}"
        basis = standing(finding, report.correction.results_for(finding))
        yield f"{place}: {repair.rule.id}: {repair.message} ({basis})"


def warning_lines(results: Iterable[WarningResult]) -> Iterator[str]:
    """Yields a line for each warning, in the form that editors follow.

    An unknown column is given as 1, and a result without a reason has the warning's own words.
    """
    for result in results:
        warning = result.warning
        place = f"{files.display_name(warning.path)}:{warning.line}:{warning.column or 1}"
        parts = [place, warning.kind, result.outcome.words, reason(result) or warning.message]
        line = ": ".join(filter(None, parts)) + (warning.check and f" [{warning.check}]")
        yield visible(line).replace("\n", "\\n")


def summary(
    reports: Sequence[FileReport],
    count: int,
    errors: int,
    unplaced: Sequence[WarningResult] = (),
    hidden: int = 0,
) -> str:
    """Sums up a run over `count` files.

    Args:
        reports: At least those with a finding, a note or a warning.
        count: The number of files that were read.
        errors: The number of errors.
        unplaced: The results of the warnings whose file was not read.
        hidden: The number of findings that a baseline has left out.
    """
    findings = [len(report.correction.findings) for report in reports]
    affected = f"{sum(map(bool, findings)):,} of {_some(count, 'file')}"
    parts = [f"{_some(sum(findings), 'finding')} in {affected}"]
    if skipped := sum(report.skipped for report in reports):
        parts.append(f"{_some(skipped, 'part')} skipped")
    if errors:
        parts.append(_some(errors, "error"))
    said = ", ".join(parts)
    if results := results_of(reports, unplaced):
        counts = collections.Counter(result.outcome for result in results)
        ends = ", ".join(f"{counts[end]:,} {end.words}" for end in Outcome if counts[end])
        said += f"; {_some(len(results), 'warning')}: {ends}"
    in_baseline = f"{hidden:,} in the baseline" if hidden else ""
    return "; ".join(
        filter(None, [said, in_baseline, suggestions_left(reports), _setting(results)])
    )


def _setting(results: Iterable[WarningResult]) -> str:
    """Names the line of settings that would settle the most suggestions."""
    keys = collections.Counter(x.setting for x in results if x.outcome == Outcome.SUGGESTED)
    for key, count in (pair for pair in keys.most_common() if pair[0]):
        line = f'on_failure = {{ {key} = "..." }}'
        return f"the setting {line} would turn {count:,} of the repairs into fixes"
    return ""


def suggestions_left(reports: Iterable[FileReport]) -> str:
    """Counts the suggestions that are not applied, or says nothing if there are none."""
    count = sum(len(report.correction.suggestions) for report in reports)
    them = "it" if count == 1 else "them"
    return f"{_some(count, 'suggestion')} left (--suggestions applies {them})" if count else ""


def _some(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
