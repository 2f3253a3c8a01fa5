"""Has a statement that moves take its comments along."""

import collections
import re
from collections.abc import Iterator, Sequence

from tt_keras.text.lines import LINE_END
from tt_keras.text.splicing import Span, Token, anchors
from tt_keras.trees import NO_NODE

# The lines directly above a token, and the rest of a token's line.
_ABOVE = re.compile(r"(?<=[\r\n])[ \t]*((?:\S[^\r\n]*(?:\r\n?|\n)[ \t]*)+)\Z")
_BESIDE = re.compile(r"[ \t]*\S[^\r\n]*(?=[\r\n])")


def attached(
    text: str, spans: Sequence[Span], tokens: Sequence[Token]
) -> tuple[list[Span], list[Token]]:
    """Makes those comments a part of a moved statement's first and last tokens, for `splice`."""
    spans, tokens = list(spans), list(tokens)
    for first, last in list(_moved_lines(tokens, len(spans))):
        start, end = tokens[first].origin, tokens[last].origin
        above = _ABOVE.search(text, spans[start - 1].end, spans[start].start)
        if above and _is_whole(above[1]):
            lines = re.sub(r"(?<=[\r\n])(?!\n)[ \t]*", tokens[first].indent or "", above[1])
            tokens[first] = tokens[first]._replace(text=lines + tokens[first].text)
            spans[start] = spans[start]._replace(start=above.start(1))
        beside = _BESIDE.match(text, spans[end].end, spans[end + 1].start)
        if beside and _is_whole(beside[0]):
            tokens[last] = tokens[last]._replace(text=tokens[last].text + beside[0])
            spans[end] = spans[end]._replace(end=beside.end())
    return spans, tokens


def _moved_lines(tokens: Sequence[Token], old_count: int) -> Iterator[tuple[int, int]]:
    """Yields the first and the last token of each run that fills its lines in a new place."""
    staying, uses = set(anchors(tokens, old_count)), collections.Counter(x.origin for x in tokens)
    first = None
    for number, token in enumerate(tokens[:-1]):
        if number in staying or token.origin == NO_NODE or uses[token.origin] > 1:
            first = None
        elif token.indent is not None:
            first = number
        elif token.origin != tokens[number - 1].origin + 1:
            first = None
        if first is not None and tokens[number + 1].indent is not None:
            yield first, number


def _is_whole(comment: str) -> bool:
    return comment.count("/*") == comment.count("*/") and not LINE_END.match(comment)
