"""Markdown and plain text, through markdown-it."""

import functools
import re
from collections.abc import Iterator

import markdown_it
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup.block import Block, Kind
from tt_keras.text.lines import LINE_END

# Its first line must look like a setting, since a document may also open with a rule.
_FRONT_MATTER = re.compile(
    r"""\A\ufeff?(---|\+\+\+)[ \t]*[\r\n]+[ \t]*(?:[#\[{]|- |(?:[\w.-]+|"[^"]*"|'[^']*') ?[:=])"""
    r".*?[\r\n](?:\1|\.\.\.)(?=\s|\Z)",
    re.DOTALL,
)
_LIST_MARKERS = re.compile(
    r"[\ufeff \t>]*(?:(?:[-+*]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\][ \t])?[ \t>]*)*"
)
_QUOTE_MARKERS = re.compile(r"(?<=[\r\n])[ \t>]+")
# MDX's statements, and the fences of admonitions.
_NO_PROSE = re.compile(r"""(?m)^(?:import .*['"];?|export .*[={;].*|[ \t]*(?::::|!!! ).*)\r?$""")


def blocks(text: str, is_markdown: bool = True) -> Iterator[Block]:
    """Yields the paragraphs, headings and table cells. Code, mathematics and HTML have none.

    Args:
        text: A whole document.
        is_markdown: If not, an indented block is no code, and an underlined one no heading.
    """
    text = prose.blank_out(_FRONT_MATTER, text)
    starts = [0, *(match.end() for match in LINE_END.finditer(text)), len(text)]
    around: list[str] = []
    done = 0
    for part in _parser(is_markdown).parse(text.removeprefix("\ufeff")):
        around = [*around, part.tag] if part.nesting > 0 else around[: len(around) + part.nesting]
        if part.type != "inline" or not part.map:
            continue
        start, end = (starts[line] for line in part.map)
        if around[-1] == "p":
            markers = _LIST_MARKERS.match(text, start, end)
            start = markers.end() if markers else start
            mask = prose.blank_out(_NO_PROSE, prose.blank_out(_QUOTE_MARKERS, text[start:end]))
            yield Block(prose.tokens_of(mask, start), "item" if "li" in around else "paragraph")
        elif (start := text.find(part.content, max(start, done), end)) >= 0:
            kind: Kind = "cell" if around[-1] in ("th", "td") else "heading"
            done = start + len(part.content)
            yield Block(prose.tokens_of(part.content, start), kind)


@functools.cache
def _parser(is_markdown: bool) -> markdown_it.MarkdownIt:
    parser = markdown_it.MarkdownIt("commonmark").enable("table").disable("inline")
    parser.use(dollarmath_plugin, allow_blank_lines=True).use(amsmath_plugin)
    return parser if is_markdown else parser.disable(["code", "lheading"])
