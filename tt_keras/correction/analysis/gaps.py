"""Finds what keeps a text log from being complete: failed tools, and lines we cannot read."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tt_keras.correction.analysis import compilers
from tt_keras.correction.analysis.drafts import on_one_line

_WIDTH = 300
_PROGRAM = r"(?:\S*[/-])?(?:cc1\w*|gcc|g\+\+|cc|c\+\+|clang(?:\+\+|-tidy)?|cppcheck)(?:-[\d.]+)?"
_TOOL_FAILED = re.compile(
    rf"""{_PROGRAM}(?:\.exe)?:\ (?:fatal\ )?error:\ (?!linker\ command|.*\[-Werror)
    | (?:\S+:\ )?(?:internal\ compiler\ error|sorry,\ unimplemented):\s
    | fatal\ error:\ too\ many\ errors | LLVM\ ERROR: | Error:\ no\ checks\ enabled
    | ==\d+==\ ?(?:LeakSanitizer\ has\ encountered\ a\ fatal|ASan\ runtime\ does\ not\ come)
    | valgrind:\ +(?:Fatal\ error|the\ 'impossible'|\S+:\ (?:No\ such\ file|command\ not\ found))
    """,
    re.VERBOSE,
)
# A warning under `-Werror` and a sanitizer's report also end a build in these ways.
_BUILD_FAILED = re.compile(
    r"\S*make(?:\.exe)?(?:\[\d+\])?: \*\*\* (?!.*\(ignored\))|ninja: (?:build stopped|error)"
    r"|Error while processing "
    r"|CMake Error|configure: error: |\S*sh: .*: (?:command )?not found$"
)

_SOURCE = rf"\.(?:{compilers.SUFFIXES})"
_LINE = r"(?:[\"']?[:(,\s]{1,3}\"?|\"?,? line[ =]\"?)\d"
_SEVERITY = r"(?<![-\w/.=])(?:warning|error)(?![-\w/=]|\.\w)"
# Such as MSVC's `a.c(3): warning C6011: ...`, and UBSan's `a.c:3:9: runtime error: ...`.
_DIAGNOSTIC = re.compile(
    rf"\s*(?:\d+>)?\"?[^\s\"|][^\"|]*?{_SOURCE}{_LINE}[\d:,]*\)? ?:? +(?:\w+ )?{_SEVERITY}(?:\W|$)"
    r"|(?:==\d+==)?(?:WARNING|ERROR): (?:Thread|Memory|HWAddress|UndefinedBehavior)Sanitizer",
    re.IGNORECASE,
)
# These are weaker signs, since the lines around a warning that we have read may show them too.
_SIGNS = re.compile(
    rf"""^(?=.*{_SEVERITY}).*{_SOURCE}{_LINE}
    | ^\S+{_SOURCE}(?::\d+){{1,2}}:\ (?!\ *(?:note|remark|information|optimized|missed):)
    | ^\s*[\[{{].*{_SOURCE}",\ ?"line"
    | <(?:error|failure)[\s>] | <key>check_name</key> | "ruleId":
    | (?:ERROR|SUMMARY):\ \w+Sanitizer | ERROR\ SUMMARY:\ [1-9]
    | \b[1-9]\d*\ (?:code\ findings?|bugs?\ found) | \b(?:Found\ [1-9]\d*\ issue|Findings:\ [1-9])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_FORMATS = (
    "Expected SARIF, or the text of gcc, clang, clang-tidy, cppcheck, Infer, "
    "AddressSanitizer, LeakSanitizer or Valgrind."
)


def failures(lines: Iterable[str]) -> Iterator[str]:
    """Yields the lines which say that a tool gave up, and of those about one file the first."""
    seen = set()
    for line in lines:
        draft = compilers.heading(line)
        about = draft.place.path if draft else line
        if about not in seen and (draft.is_fatal if draft else _TOOL_FAILED.match(line)):
            seen.add(about)
            yield _shown(line)


def in_log(lines: Sequence[str], has_warnings: bool) -> Iterator[str]:
    """Yields a message for each part of a log that was not analyzed, or that we cannot read.

    Args:
        lines: Without colours or time stamps.
        has_warnings: Whether any could be read.
    """
    failed = list(failures(lines))
    if not failed and not has_warnings:
        failed = [_shown(line) for line in lines if _BUILD_FAILED.match(line)][:1]
    yield from (f"not everything was analyzed: {line}" for line in failed)
    unread = [
        line
        for line in lines
        if (_DIAGNOSTIC.match(line) or (not has_warnings and not failed and _SIGNS.search(line)))
        and not compilers.heading(line)
    ]
    start = "".join(lines[:20])[:1000]
    if not has_warnings and len(_CONTROL.findall(start)) > len(start) / 25:
        yield "it is not text. If it is compressed, unpack it first."
    elif unread:
        more = f", nor {len(unread) - 1:,} more like it" if unread[1:] else ""
        is_xml = unread[0].lstrip().startswith("<")
        advice = "It is XML. Give the tool's text or SARIF." if is_xml else _FORMATS
        yield f'we cannot read the warning "{_shown(unread[0])}"{more}. {advice}'


def _shown(line: str) -> str:
    return on_one_line(line)[:_WIDTH]
