"""Breaks C into indented lines, and spreads a program's definitions over files."""

import re
from collections.abc import Sequence

# A mark such as `@warn` stands before the statement that a warning or one of its notes points to.
MARK = re.compile(r"@(warn|acquired|released) ")
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|= \{[^{}]*\}|@\w+ |\w+|.""")
_CONTROL = re.compile(r"(\} )?(else )?(if|for|while) \(")
_INTERFACE = re.compile(r"#|typedef |(struct|union|enum) \w+ \{")
_HEADERS = {
    "dirent.h": r"\bDIR\b",
    "errno.h": r"\b(errno|EINVAL|ENOMEM)\b",
    "fcntl.h": r"\bO_[A-Z]+\b",
    "stdarg.h": r"\bva_list\b",
    "stddef.h": r"\boffsetof\b",
    "stdio.h": "",
    "stdlib.h": "",
    "string.h": "",
    "sys/file.h": r"\bflock\b",
    "unistd.h": r"\b(close|dup2?|lseek|open|pipe|read)\(",
}
LIBRARY = "util.c"


def lines_of(definition: str, indent: str) -> list[str]:
    """Lays out one top-level definition, with a statement on each line."""
    if definition.startswith("#"):
        return [definition]
    tokens = _TOKEN.findall(" ".join(definition.split()))
    lines: list[str] = []
    line, depth, parentheses, hanging = "", 0, 0, 0

    def end_line(outdent: int = 0) -> None:
        nonlocal line
        if line.strip():
            lines.append(indent * (depth + hanging - outdent) + line.strip())
        line = ""

    for position, token in enumerate(tokens):
        following = next((later for later in tokens[position + 1 :] if later != " "), "")
        opens_function = token == "{" and depth == 0 and line.endswith(") ")
        if opens_function or (token == "}" and MARK.sub("", line).strip()):
            end_line()
        line += token
        parentheses += (token == "(") - (token == ")")
        code = MARK.sub("", line).strip()
        is_head = token == "else" or (token == ")" and _CONTROL.match(code))
        if parentheses:
            continue
        if token == "{":
            end_line()
            depth += 1
        elif token == "}":
            depth -= 1
            if following != "else" and (depth or not following):
                end_line()
        elif token == ";":
            end_line()
            hanging = 0
        elif token == ":" and re.fullmatch(r"(case .*|\w+):", code):
            end_line(outdent=1)
        elif is_head and following != "{" and (token, following) != ("else", "if"):
            end_line()
            hanging += 1
    return lines


def one_file(
    stem: str, helpers: Sequence[str], function: str, main: str, indent: str
) -> dict[str, str]:
    """Puts a whole program into one file, with static helpers."""
    interface = [helper for helper in helpers if _INTERFACE.match(helper)]
    rest = ["static " + x.removeprefix("static ") for x in helpers if x not in interface]
    definitions = [*interface, *rest, function, main]
    return {f"{stem}.c": _text(_includes(definitions), definitions, indent)}


def modules(
    stem: str, helpers: Sequence[str], function: str, main: str, indent: str
) -> dict[str, str]:
    """Gives the function, `main` and the helpers a file each, with one header."""
    interface = [helper for helper in helpers if _INTERFACE.match(helper)]
    rest = [helper for helper in helpers if helper not in interface]
    public = [x for x in (*rest, function) if not x.startswith("static ")]
    prototypes = [f"{x.partition(' {')[0]};" for x in public]
    guard = f"{stem.upper()}_H"
    top = [f"#ifndef {guard}", f"#define {guard}", "", "#include <stdio.h>"]
    sources = {f"{stem}.h": _text(top, [*interface, *prototypes, "#endif"], indent)}
    for name, own in ((LIBRARY, rest), (f"{stem}.c", [function]), ("main.c", [main])):
        if own:
            top = [*_includes([*interface, *own]), "", f'#include "{stem}.h"']
            sources[name] = _text(top, own, indent)
    return sources


def _includes(definitions: Sequence[str]) -> list[str]:
    code = " ".join(definitions)
    return [f"#include <{name}>" for name, uses in _HEADERS.items() if re.search(uses, code)]


def _text(top: Sequence[str], definitions: Sequence[str], indent: str) -> str:
    paragraphs = [top, *(lines_of(definition, indent) for definition in definitions)]
    return "\n\n".join(map("\n".join, paragraphs)) + "\n"
