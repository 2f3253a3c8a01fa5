"""The comments that silence findings, in any language."""

import re
from collections.abc import Iterable

from tt_keras.text.lines import Lines

_COMMENT = re.compile(r"(?://|/\*|#|<!--|\*|%|\.\.)[ \t]*tt-correct:[ \t]*ignore(-file)?(?![\w-])")
_RULES = re.compile(r"\[([^\]\r\n]*)\]|[ \t]+\[([-a-z, \t]*)\]")
_CLOSED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|/\*.*|//.*""")
# The rest of a line, and the lines of comment and the decorators below it.
_PREAMBLE = re.compile(r"[^\r\n]*(?:(?:\r\n?|\n)[ \t]*(?://|/\*|\*[\s/]|#\s|@)[^\r\n]*){0,100}")
# In reStructuredText, a comment cannot stand inside a paragraph, so it speaks for the next one.
_PARAGRAPH = re.compile(r"[^\r\n]*\s*(?:[ \t]*\S[^\r\n]*(?:\r\n?|\n)?){0,100}(?<![\r\n])")
_EVERY_LINE, _MAX_LINE = 0, 1000


class Silence:
    """A text's `tt-correct: ignore` comments.

    Each speaks for its own line, and if it stands alone, for the next line of code. `ignore-file`
    speaks for all lines. Either may end in rule ids, as in `ignore[memory-leak, null-check]`.

    Attributes:
        named: Each rule that a comment names, with the comment's line.
    """

    def __init__(self, text: str, lines: Lines) -> None:
        self._rules: dict[int, list[set[str]]] = {}
        self.named: list[tuple[int, str]] = []
        for comment in _COMMENT.finditer(text):
            line, listed = lines.number(comment.start()), _RULES.match(text, comment.end())
            before = text[max(lines.start(line), comment.start() - _MAX_LINE) : comment.start()]
            quotes = {"<": "", "%": "", "#": "\"'"}.get(comment[0][0], '"')
            if set(quotes) & set(_CLOSED.sub("", before)):
                continue  # It is inside a string.
            # In Markdown, what looks like more of a comment is a list or a heading.
            pattern = _PARAGRAPH if comment[0][0] == "." else _PREAMBLE
            preamble = comment[0][0] not in "<%" and pattern.match(text, comment.end())
            below = (lines.number(preamble.end()) if preamble else line) + 1
            last = line if before.strip(" \t/*") else below
            names = (listed[1] or listed[2] or "") if listed else ""
            rules = set(names.replace(",", " ").split())
            self.named += [(line, name) for name in sorted(rules)]
            for number in [_EVERY_LINE] if comment[1] else range(line, last + 1):
                self._rules.setdefault(number, []).append(rules)

    def covers(self, lines: Iterable[int], rule: str) -> bool:
        """Says whether a comment on any of these lines silences a rule."""
        comments = (rules for line in (_EVERY_LINE, *lines) for rules in self._rules.get(line, ()))
        return any(not rules or rule in rules for rules in comments)
