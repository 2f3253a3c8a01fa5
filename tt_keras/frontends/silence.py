"""The comments that silence findings, in any language."""

import re
from collections.abc import Iterable

from tt_keras.frontends.lines import Lines

_COMMENT = re.compile(r"(?://|/\*|#|<!--|\*)[ \t]*tt-correct:[ \t]*ignore(-file)?(?![\w-])")
_RULES = re.compile(r"[ \t]*\[([^\]\r\n]*)\]")
_CLOSED = re.compile(r"""'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*"|/\*.*|//.*""")
_EVERY_LINE, _MAX_LINE = 0, 1000


class Silence:
    """A text's `tt-correct: ignore` comments.

    Each speaks for its own line, and for the next if it stands alone. `ignore-file` speaks for all
    lines. Either may end in rule ids, as in `ignore[memory-leak, null-check]`.
    """

    def __init__(self, text: str, lines: Lines) -> None:
        self._rules: dict[int, list[set[str]]] = {}
        for comment in _COMMENT.finditer(text):
            line, listed = lines.number(comment.start()), _RULES.match(text, comment.end())
            before = text[max(lines.start(line), comment.start() - _MAX_LINE) : comment.start()]
            if not comment[0].startswith("<") and '"' in _CLOSED.sub("", before):
                continue  # It is inside a string.
            alone = lines.column(comment.start()) <= len(lines.indent(comment.start())) + 2
            covered = [_EVERY_LINE] if comment[1] else [line, line + 1] if alone else [line]
            rules = set(listed[1].replace(",", " ").split()) if listed else set()
            for number in covered:
                self._rules.setdefault(number, []).append(rules)

    def covers(self, lines: Iterable[int], rule: str) -> bool:
        """Says whether a comment on any of these lines silences a rule."""
        comments = (rules for line in (_EVERY_LINE, *lines) for rules in self._rules.get(line, ()))
        return any(not rules or rule in rules for rules in comments)
