"""Tells the prose in comments from the code, the output and the directives among it."""

import re

from tt_keras.frontends.english import prose

_FENCED = re.compile(
    r"(?s)(```|~~~)[^\0]*?(?:\1|(?=\0)|\Z)"
    r"|(?:[@\\](?:code|verbatim)\b|<pre>)[^\0]*?(?:[@\\]end(?:code|verbatim)|</pre>|(?=\0)|\Z)"
    r"|@examples?\b[^\0]*?(?=\n[ \t]*@\w|\0|\Z)"
)
_CODE = re.compile(r".*(?:[;{}\\]|[ ]=[ ].*|\|.*|\w\(.*\):?)|\w+ : .*|\.\.\. .*")
# Most directives have a shape that no sentence has, and the others start with their tool's name.
_DIRECTIVE = re.compile(
    r"""[\w.-]+(?::[^\s/:]|=) | [a-z][\w-]*:(?:[ ][^\s.]+){1,2}$ | [A-Z]+(?:-[A-Z]+)+: | \+\w
    | .*(?:-\*-|coding[:=]) | @(?:ts-|jsx|flow|generated|formatter) | (?:export|extern|line)[ ]\S+$
    | (?:SPDX-|noqa|nosec|type:|pylint|pyright|mypy:|ruff:|pragma|eslint|tslint|prettier-|istanbul
        |biome-|NOLINT|clang-format|cppcheck-|coverity|shellcheck|rubocop|vim?:|tt-correct:
        |(?:RUN|CHECK|REQUIRES|XFAIL):|(?i:falls?[ -]?thr(?:ough|u)\W*$))""",
    re.VERBOSE,
)
# What a test compares, or a program parses, runs from such a line to the next blank one.
_SESSION = re.compile(r"(?:>>>|\$|iex(?:\(\d+\))?>|In \[\d+\]:)(?: |$)|(?i:usage|options):")
# Go compares all the rest of the comment.
_OUTPUT = re.compile(r"(?i)(?:unordered )?output:")
# What is indented below such a line is shown as it is.
_LITERAL = re.compile(r"(?i).*::|\.\. (?:code|doctest|math|test).*|(?:usage|options|examples?):.*")
_ITEM = re.compile(r"[-*+] |\d+[.)] ")
_CODE_INDENT = 4


def only_prose(mask: str) -> str:
    """Blanks the lines that are no prose, in a mask with a NUL for each character of code."""
    parts, reader = [], _Reader()
    for line in re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", prose.blank_out(_FENCED, mask)):
        if "\0" in line:
            reader = _Reader()
        is_prose = reader.is_prose(line.replace("\0", " "))
        parts.append(line if is_prose else re.sub(r"[^\0\r\n]", " ", line))
    return "".join(parts)


class _Reader:
    """Takes the lines of one comment in turn."""

    def __init__(self) -> None:
        self._in_session = self._in_output = self._after_blank = False
        # The last line of prose, and the least indentation in its paragraph.
        self._last, self._margin = "", 0
        # While a literal block lasts, the indentation that ends it.
        self._literal: int | None = None

    def is_prose(self, line: str) -> bool:
        content, line = line.strip(), line.expandtabs()
        indent = len(line) - len(line.lstrip())
        if not content:
            self._in_session, self._after_blank = False, True
            return False
        after_blank, self._after_blank = self._after_blank, False
        if after_blank and self._literal is None and self._opens_a_literal(content, indent):
            self._literal = self._margin
        if self._literal is not None and indent > self._literal:
            return False
        self._literal = indent if _LITERAL.fullmatch(content) else None
        self._in_session |= bool(_SESSION.match(content))
        self._in_output |= bool(_OUTPUT.match(content))
        self._margin = indent if after_blank or not self._last else min(indent, self._margin)
        self._last = content
        is_skipped = self._in_session or self._in_output
        return not (is_skipped or _CODE.fullmatch(content) or _DIRECTIVE.match(content))

    def _opens_a_literal(self, content: str, indent: int) -> bool:
        least = 1 if self._last.endswith(":") else _CODE_INDENT
        return bool(self._last) and indent >= self._margin + least and not _ITEM.match(content)
