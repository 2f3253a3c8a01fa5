"""Reads the warnings in a log or a SARIF file, whichever tools wrote it.

A log may have colours, notes, `Entering directory`, repeats and other output in it, up to 128 MB. A
rule that we do not know gets its kind from its CWE.

A log without a diagnostic is clean. The status is 2 if it shows a failed SARIF run, a compile
error, a tool that gave up, a build that failed without any warning, or a warning that we cannot
read. The other warnings are still repaired.

A path from another machine means the one file here that ends like it, unless it lies below a folder
such as `deps` or `vendor`, or the log's other paths put the project elsewhere.

The readers are tested against gcc 12 and 16, Clang 14 and 23, clang-tidy 14 and 22, cppcheck 2.10
and 2.20, Semgrep 1.190 and Valgrind 3.19. Infer and CodeQL are tested only on samples that we wrote
from their source.
"""

import json
import os
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from tt_keras import files
from tt_keras.correction.analysis import compilers, gaps, sanitizers, sarif, valgrind
from tt_keras.errors import InputError
from tt_keras.text.diagnostic import NOWHERE, Diagnostic, Kind, Role

MAX_BYTES = 128 * 2**20
# Some patterns take time with the square of a line's length.
_LONGEST_LINE = 2000
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\(B)")
_CLOCK = r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_STAMP = re.compile(
    rf"""^\ufeff?(?:
        (?:[^\t]+\t[^\t]+\t\ufeff?)?{_CLOCK}(?:\ \d\d[OE]\+?)?(?:\ |$)  # GitHub and GitLab
        | \[{_CLOCK}\]\ ?  # Jenkins
        | \[\ *\d+(?:\.\d+)?s\]\ ?  # The Open Build Service
        | \#\d+\ \d+\.\d+\   # Docker
    )?
    (?:\#\#\[(?:warning|error)\] | \d+:\ )?  # GitHub's marks, and CTest's numbers
    """,
    re.VERBOSE,
)
_JSON_START = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:\{|\]\s*$))')
_SARIF_START = re.compile(
    r'^\{\s*"(?:\$schema": *"[^"\n]*sarif|version": *"2\.1\.0"|runs": *\[\s*\{\s*"tool")', re.M
)
# gcc reports a stream as memory too, and a second `free` as a use too.
_SAID_BETTER_BY = {Kind.LEAK: Kind.RESOURCE_LEAK, Kind.USE_AFTER_FREE: Kind.DOUBLE_FREE}


def read(path: files.PathLike, fail: Callable[[str], None] | None = None) -> list[Diagnostic]:
    """Reads a log of at most `MAX_BYTES`, or standard input for `-`. See `parse`."""
    with files.located(path), files.opened(path) as file:
        is_large = path != files.STDIN and os.fstat(file.fileno()).st_size > MAX_BYTES
        if is_large or len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise InputError(f"a log can have at most {MAX_BYTES // 2**20} MB. Split it.")
        text = decode(data)
    return parse(text, files.display_name(path), fail=fail)


def parse(
    text: str, name: str = "log", folder: str = ".", fail: Callable[[str], None] | None = None
) -> list[Diagnostic]:
    """Returns each warning of a log once. A log with no diagnostic in it has none.

    Args:
        text: SARIF 2.1.0, or output of gcc, Clang, clang-tidy, cppcheck, Infer, AddressSanitizer,
            LeakSanitizer and Valgrind, in any mixture and among other lines.
        name: The log's path, for messages.
        folder: Where the build started. A relative path is tried from the folders that make or
            Ninja entered, from this one, and from the log's own.
        fail: Gets a message for each part of the log that shows that something was not analyzed,
            or that holds warnings which we cannot read. The other warnings are still returned.

    Raises:
        InputError: The SARIF is malformed, or there is such a part and no `fail`.
    """
    bases = [folder, os.path.dirname(name) or folder]
    documents, rest = _split(_unstamped(text), name)
    problems: list[str] = []
    found = [w for each in documents for w in sarif.read(each, name, bases, problems.append)]
    lines = _lines(rest)
    found += in_lines(lines, bases)
    if found and all(warning.path == NOWHERE for warning in found):
        problems.append(
            "its stacks show no flaw at a line of source. Was the program built with -g?"
        )
    problems += gaps.in_log(lines, has_warnings=bool(found))
    if not found and re.search(r"\.[ch]$", name):
        problems.append("it is source code, and not an analyzer's log")
    for problem in dict.fromkeys(problems):
        if fail is None:
            raise InputError(f"{name}: {problem}")
        fail(f"{name}: {problem}")
    return _distinct(found)


def plain_lines(text: str) -> list[str]:
    """Returns a log's lines without colours or time stamps, and none of them very long."""
    return _lines(_unstamped(text))


def _unstamped(text: str) -> str:
    lines = re.split(r"\r*\n|\r", _ESCAPE.sub("", text))
    return "\n".join(_STAMP.sub("", line, count=1).rstrip() for line in lines)


def _lines(unstamped: str) -> list[str]:
    return list(map(_shortened, unstamped.replace("\N{NO-BREAK SPACE}", " ").split("\n")))


def _shortened(line: str) -> str:
    """A long warning keeps its place and its check. A long line of source cannot be compared."""
    if len(line) <= _LONGEST_LINE:
        return line
    start, end = line[: _LONGEST_LINE // 2], line[-_LONGEST_LINE // 10 :]
    return f"{start} ... {end}" if re.search("warning|error", start) and " | " not in start else ""


def in_lines(lines: Sequence[str], bases: Sequence[str]) -> list[Diagnostic]:
    """Returns each warning in `plain_lines` once, with relative paths tried from `bases`."""
    found = list(compilers.read(lines, bases))
    if any("Sanitizer" in line or "Direct leak of" in line for line in lines):
        found += sanitizers.read(lines, bases)
    return _distinct([*found, *valgrind.read(lines)])


def decode(data: bytes) -> str:
    """Keeps the bytes that are not UTF-8, since a log names and quotes files of any encoding."""
    if files.stated_encoding(data).is_wide:
        return files.decode(data)[0]
    # A test that ran during the build may have printed anything.
    return data.replace(b"\0", b"").decode(errors="surrogateescape")


def _split(text: str, name: str) -> tuple[list[Any], str]:
    """Parts JSON documents from other lines. gcc prints one for each file that it compiles."""
    documents, others, end = [], [], 0
    start = _JSON_START.match(text)
    if start and '"runs"' not in text and re.search(r": (?:warning|error): |==\d+==", text):
        start = None
    while start := start or _SARIF_START.search(text, end):
        others.append(text[end : start.start()])
        first = start.end() - len(start[0].lstrip())
        try:
            document, end = json.JSONDecoder().raw_decode(text, first)
        except json.JSONDecodeError as error:
            place = f"{name}:{error.lineno}:{error.colno}"
            raise InputError(f"{place}: not valid JSON: {error.msg.removesuffix(' at')}") from None
        except (RecursionError, ValueError):
            raise InputError(f"{name}: its JSON nests too deeply or has a huge number") from None
        # gcc's own JSON and Infer's are an empty list if all is well.
        documents += [] if document == [] else [document]
        start = None
    return documents, "".join([*others, text[end:]])


def _distinct(warnings: Iterable[Diagnostic]) -> list[Diagnostic]:
    kept: dict[Hashable, Diagnostic] = {}
    for warning in warnings:
        kept.setdefault(_identity(warning, warning.kind), warning)
    named = {
        (each.path, each.line, each.column, each.kind) for each in kept.values() if each.subject
    }

    def is_said_better(warning: Diagnostic) -> bool:
        kind = warning.kind
        if kind in _SAID_BETTER_BY and _identity(warning, _SAID_BETTER_BY[kind]) in kept:
            return True
        # Many things can leak at one place, but only one can be misused there.
        is_vague = not warning.subject and kind not in (Kind.LEAK, Kind.RESOURCE_LEAK)
        place, alike = (
            (warning.path, warning.line, warning.column),
            (kind, _SAID_BETTER_BY.get(kind)),
        )
        return is_vague and any((*place, other) in named for other in alike)

    return [warning for warning in kept.values() if not is_said_better(warning)]


def _identity(warning: Diagnostic, kind: Kind) -> Hashable:
    place = (os.path.abspath(warning.path), warning.line, warning.column, kind)
    if warning.subject:
        return (*place, warning.subject)
    # Two nameless leaks at one brace, or through one allocating wrapper, differ in their origins.
    origins = tuple(p for p in warning.related if p.role in (Role.ACQUIRED, Role.CALLER))
    return (*place, warning.message if kind is Kind.OTHER or not warning.line else origins)
