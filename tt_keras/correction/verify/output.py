"""Reads what a failing command printed: the lines to show, and whether it has got better."""

import collections
import dataclasses
import itertools
import os
import pathlib
import re
from collections.abc import Collection, Iterator, Sequence

from tt_keras.correction.analysis import logs
from tt_keras.errors import InputError
from tt_keras.system import processes
from tt_keras.text.diagnostic import Diagnostic

_MAX_SHOWN, _LAST_LINES, _MAX_WIDTH = 10, 5, 300
# Whatever a line says of an error, it says near its start.
_MAX_READ_WIDTH = 2000
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
_NUMBER = re.compile(r"\b(?:0x[0-9a-fA-F]+|\d+(?:[,.:]\d+)*)")
# Quoted source and events, notes, stack frames, and clang's count of its warnings.
_DETAIL = re.compile(
    r"\s*\d*\s*\||.*?: note: |\s*#\d+ |\d+ (?:warning|error)s? .*(?:generated|treated as)"
)
_COMPLAINT = re.compile(
    r"(?<![-\w/])(?:error|warning|fail(?:ed|ure)?|assertion|aborted|segmentation fault|"
    r"undefined reference|not ok|compilation terminated)(?![-\w/]|\.\w)",
    re.IGNORECASE,
)
_WARNING = re.compile(r"(?:^|: )warning: ")
_ERROR = re.compile(r"(?:^|: )(?:fatal )?error: |^compilation terminated")
# A warning that was made an error still ends in its check's name.
_CHECK = re.compile(
    r" \[(?!clang-diagnostic-error|syntaxError|unknownMacro|internal|preprocessor)"
    r"(?:-W|[A-Za-z])[^\] ]*\]$"
)


@dataclasses.dataclass(frozen=True)
class Run:
    """What one run of the command said. Of a run that passes, nothing is kept.

    Attributes:
        problem: Why it did not succeed, or the empty string.
        warnings: Those that could be read.
        complaints: Every line that tells of a warning, an error or a failure, read or not.
        excerpt: The few lines to show to the user.
        is_whole: Whether the command ended by itself, and all its output was read.
    """

    problem: str
    warnings: Sequence[Diagnostic] = ()
    complaints: Sequence[str] = ()
    excerpt: Sequence[str] = ()
    is_whole: bool = True

    @classmethod
    def of(cls, outcome: processes.Outcome, folder: pathlib.Path, is_cut: bool = False) -> "Run":
        """Reads the output of a command that ran in `folder`, or if `is_cut`, the end of it."""
        if not outcome.problem:
            return cls("")
        text = _ESCAPE.sub("", outcome.output.decode(errors="replace"))
        try:
            # The command has failed, so it is no news that something was not analyzed.
            warnings = logs.parse(text, "the command's output", os.fspath(folder), lambda _: None)
        except InputError:
            warnings = []
        lines = text.replace(f"{folder}{os.sep}", "").splitlines()
        plain = list(_without_details(lines))
        complaints = [line for line in plain if _COMPLAINT.search(line)]
        excerpt = [line[:_MAX_WIDTH] for line in _excerpt(lines, plain, complaints, warnings)]
        return cls(outcome.problem, warnings, complaints, excerpt, outcome.finished and not is_cut)

    def warnings_in(self, path: str) -> list[Diagnostic]:
        """Returns the warnings that lie in a file of this name."""
        return [warning for warning in self.warnings if _is_in(warning.path, [path])]

    def improves_on(self, before: "Run", paths: Collection[str]) -> bool:
        """Says whether this failure is the earlier one with fewer warnings, and nothing new.

        Warnings also vanish when the command stops before it gets to them. So it must end in the
        same way, still for a warning, and with no compile error, and each warning that is gone
        must point to one of the repaired `paths`.
        """
        if not (self.is_whole and before.is_whole and self.warnings):
            return False
        if self.problem != before.problem or any(map(_is_compile_error, self.complaints)):
            return False
        if any(map(_ERROR.search, before.complaints)) > any(map(_ERROR.search, self.complaints)):
            return False
        old, new = (collections.Counter(map(_identity, run.warnings)) for run in (before, self))
        said, says = (collections.Counter(map(_unnumbered, r.complaints)) for r in (before, self))
        repairable = collections.Counter(
            _identity(warning)
            for warning in before.warnings
            if _is_in(warning.path, paths) or any(_is_in(p.path, paths) for p in warning.related)
        )
        return new < old and says <= said and old - new <= repairable


def _without_details(lines: Sequence[str]) -> Iterator[str]:
    for line, following in itertools.pairwise([*(x[:_MAX_READ_WIDTH].rstrip() for x in lines), ""]):
        # Some tools quote the source with no margin, and only the carets below give it away.
        if line and not (_DETAIL.match(line) or _has_carets(line) or _has_carets(following)):
            yield line


def _has_carets(line: str) -> bool:
    return "^" in line and not line.strip("~^ \t")


def _excerpt(
    lines: Sequence[str],
    plain: Sequence[str],
    complaints: Sequence[str],
    warnings: Sequence[Diagnostic],
) -> list[str]:
    """Chooses the errors and then the warnings, in their own order, or else the last lines."""
    if not complaints and not warnings:
        return list(lines[-_LAST_LINES:])
    # A sanitizer names the flaw on one line and its place on another.
    places = {place for line in complaints for place in re.findall(r"([^/\s:]+:\d+)", line[:500])}
    read = [
        f"{place}: {warning.message}"
        for warning in warnings
        if (place := f"{os.path.basename(warning.path)}:{warning.line}") not in places
    ]
    found = list(dict.fromkeys([*read, *complaints]))
    chosen = set(sorted(found, key=lambda line: bool(_WARNING.search(line)))[:_MAX_SHOWN])
    shown = [line for line in found if line in chosen]
    if len(found) > len(shown):
        shown.append(f"and {len(found) - len(shown):,} more")
    if all(map(_WARNING.search, found)):
        # Warnings alone seldom fail a command, so its reason may be in its last words.
        shown += [line for line in plain[-_LAST_LINES:] if line not in found]
    return shown


def _is_compile_error(line: str) -> bool:
    return bool(_ERROR.search(line)) and not _CHECK.search(line)


def _is_in(path: str, paths: Collection[str]) -> bool:
    """Only the last part of a name is sure, since a build can print it from any folder."""
    return any(os.path.basename(path) == os.path.basename(other) for other in paths)


def _identity(warning: Diagnostic) -> tuple[str, ...]:
    """Leaves out the line, which a repair above the warning moves."""
    said = warning.kind, warning.check, warning.subject, _unnumbered(warning.message)
    return warning.path, warning.function, *said


def _unnumbered(line: str) -> str:
    return _NUMBER.sub("0", line)
