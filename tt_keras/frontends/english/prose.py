"""Finds the prose in Markdown or plain text, and leaves code, links and markup out of reach."""

import re
from collections.abc import Iterator

import markdown_it

from tt_keras.frontends.english.tokens import OPAQUE, Token, tokenize
from tt_keras.text.lines import LINE_END

_FRONT_MATTER = re.compile(
    r"\A\ufeff?(---|\+\+\+)[ \t]*[\r\n]+(?:#|[\w-]+ ?[:=]).{0,10000}?[\r\n]\1(?=\s|\Z)", re.DOTALL
)
_LIST_MARKERS = re.compile(
    r"[\ufeff \t>]*(?:(?:[-+*]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\][ \t])?[ \t>]*)*"
)
_QUOTE_MARKERS = re.compile(r"(?<=[\r\n])[ \t>]+")
_BRACKETED = r"\[(?:[^\[\]]|\[[^\[\]]{0,1000}\]){0,1000}\]"
_MARKED_UP = re.compile(
    rf"""(?<!`)(`+)(?!`).{{1,2000}}?(?<!`)\1(?!`)                                  # Code.
    | !?{_BRACKETED}(?:\((?:[^()]|\([^()]{{0,500}}\)){{0,2000}}\)|{_BRACKETED})?   # A link.
    | (?i:<(code|kbd|a)\b[^<>]{{0,2000}}>.{{0,2000}}?</\2>) | <[A-Za-z/!][^<>]{{0,2000}}>
    | \$\$.{{1,2000}}?\$\$ | \$(?!\s)[^$\r\n]{{1,200}}(?<!\s)\$(?!\d) | \\\(.{{1,500}}?\\\)
    | \{{[{{%].{{1,500}}?[%}}]\}} | &\#?\w+; | (?<!\w):[a-z_+-]+:(?!\w)""",
    re.VERBOSE | re.DOTALL,
)
# A run without spaces, less the punctuation and the emphasis around it.
_RUN = re.compile(
    r"(?:[.~]{0,2}/|\.(?=\w)|--?(?=[a-z])|[@#\\])?[^\W_](?:[^\s\u2013\u2014]*[^\W_])?(?:\+\+|\(\))?"
)
_IS_CODE = re.compile(
    r"""^[./~@#\\-] | [_@\\=] | :/ | :: | \+\+ | \w\((?!s$) | ^[a-z]+[A-Z] | /.*/.*/
    | ^(?!(?:[A-Z]?[A-Za-z]\.)+[A-Z]$|e\.g$|i\.e$|[ap]\.m$).*[^\W_]\.[A-Za-z]""",
    re.VERBOSE,
)
_EMPHASIS = re.compile(r"(?<![\s*_~])[*_~]+|(?<![*_~])[*_~]++(?=\S)|\\(?=[\r\n])")


def paragraphs(text: str, is_markdown: bool = True) -> Iterator[list[Token]]:
    """Yields each paragraph's tokens. Headings, tables, HTML blocks and code blocks have none.

    Args:
        text: A whole document.
        is_markdown: If not, an indented block is no code, and an underlined one no heading.
    """
    reader = markdown_it.MarkdownIt("commonmark").enable("table").disable("inline")
    reader = reader if is_markdown else reader.disable(["code", "lheading"])
    text = _FRONT_MATTER.sub(lambda match: re.sub(r"[^\r\n]", " ", match[0]), text)
    starts = [0, *(match.end() for match in LINE_END.finditer(text)), len(text)]
    for block in reader.parse(text.removeprefix("\ufeff")):
        if block.type == "paragraph_open" and block.map:
            start, end = (starts[line] for line in block.map)
            markers = _LIST_MARKERS.match(text, start, end)
            start = markers.end() if markers else start
            yield tokens_of(_blanked(_QUOTE_MARKERS, text[start:end]), start)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)


def tokens_of(text: str, offset: int = 0) -> list[Token]:
    """Tokenises one paragraph. Inline code, a link, a path or the like becomes one `OPAQUE`."""
    spans = [match.span() for match in _MARKED_UP.finditer(text)]
    runs = _RUN.finditer(_blanked(_MARKED_UP, text))
    spans += [run.span() for run in runs if _IS_CODE.search(run[0][:200])]
    plain, tokens, done = _blanked(_EMPHASIS, text), [], 0
    for start, end in sorted(spans):
        tokens += tokenize(plain[done:start], offset + done)
        tokens.append(Token(OPAQUE, offset + start, offset + end))
        done = end
    return tokens + tokenize(plain[done:], offset + done)


def words(text: str) -> list[str]:
    """Returns only the texts of a paragraph's tokens."""
    return [token.text for token in tokens_of(text)]
