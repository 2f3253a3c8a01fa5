"""Finds the prose in Markdown or plain text, and leaves code, links and markup out of reach."""

import re
from collections.abc import Iterator

import markdown_it

from tt_keras.frontends.english.tokens import OPAQUE, Token, tokenize
from tt_keras.frontends.lines import LINE_END

_FRONT_MATTER = re.compile(
    r"\A\ufeff?---[ \t]*[\r\n]+\w[\w-]*:.{0,10000}?[\r\n]---(?=\s|\Z)", re.DOTALL
)
_LIST_MARKERS = re.compile(
    r"[\ufeff \t>]*(?:(?:[-+*]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\][ \t])?[ \t>]*)*"
)
_QUOTE_MARKERS = re.compile(r"(?<=[\r\n])[ \t>]+")
_BRACKETED = r"\[(?:[^\[\]]|\[[^\[\]]{0,1000}\]){0,1000}\]"
_OPAQUE = re.compile(
    rf"""(?<!`)(`+)(?!`).{{1,2000}}?(?<!`)\1(?!`)                                  # Code.
    | !?{_BRACKETED}(?:\((?:[^()]|\([^()]{{0,500}}\)){{0,2000}}\)|{_BRACKETED})?   # A link.
    | <(code|kbd|a)\b[^<>]{{0,2000}}>.{{0,2000}}?</\2> | <[A-Za-z/!][^<>]{{0,2000}}>
    | \b(?:[a-z]{{2,9}}://|www\.)[^\s<>]*[^\s<>.,;:!?)'"*\u201d\u2019]
    | (?<![\w.@/\\~+-])[\w.@/\\~+-]{{0,200}}?
      (?:[^\W_](?:_+|@|\\)[^\W_]|\w\w\.[a-z]{{2}}|(?<!\w)/\w|/[\w-]+\.\w)
      (?:[\w.@/\\~+-]*[^\W_])?                                    # An identifier, path or address.
    | (?<![\w-])--?[a-z][\w=-]* | \$[^\s$\d][^$\n]{{0,200}}\$ | &\#?\w+; | \\\S | (?<!\w)[@\#]\w+
    | (?<!\w):[a-z_+-]+:(?!\w)""",
    re.VERBOSE | re.DOTALL,
)
_EMPHASIS = re.compile(r"(?<![\s*_~])[*_~]+|(?<![*_~])[*_~]++(?=\S)|\\(?=[\r\n])")


def paragraphs(text: str, indented_code: bool = True) -> Iterator[list[Token]]:
    """Yields each paragraph's tokens. Headings, tables, HTML blocks and code blocks have none.

    Args:
        text: A whole document.
        indented_code: Whether an indented block is code, as in Markdown.
    """
    reader = markdown_it.MarkdownIt("commonmark").enable("table").disable("inline")
    reader = reader if indented_code else reader.disable("code")
    text = _FRONT_MATTER.sub(lambda match: re.sub(r"[^\r\n]", " ", match[0]), text)
    starts = [0, *(match.end() for match in LINE_END.finditer(text)), len(text)]
    for block in reader.parse(text.removeprefix("\ufeff")):
        if block.type == "paragraph_open" and block.map:
            start, end = (starts[line] for line in block.map)
            markers = _LIST_MARKERS.match(text, start, end)
            start = markers.end() if markers else start
            yield _tokens(_blanked(_QUOTE_MARKERS, text[start:end]), start)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)


def _tokens(text: str, offset: int) -> list[Token]:
    plain, tokens, done = _blanked(_EMPHASIS, text), [], 0
    for match in _OPAQUE.finditer(text):
        tokens += tokenize(plain[done : match.start()], offset + done)
        tokens.append(Token(OPAQUE, offset + match.start(), offset + match.end()))
        done = match.end()
    return tokens + tokenize(plain[done:], offset + done)
