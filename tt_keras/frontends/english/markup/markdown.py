"""Markdown with the extensions of MkDocs, MyST and MDX, and plain text, through markdown-it."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin

from tt_keras.errors import InputError
from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup import containers, embedded
from tt_keras.frontends.english.markup.anchors import Anchors
from tt_keras.frontends.english.markup.block import Block, Kind, Role, Source
from tt_keras.text.lines import Lines

# In `mdx` and `text`, an indented block is no code. In `text`, an underlined one is no heading.
Dialect = Literal["markdown", "mdx", "text"]

# Its first line must look like a setting, since a document may also open with a rule.
_FRONT_MATTER = re.compile(
    r"""\A\ufeff?(---|\+\+\+)[ \t]*[\r\n]+[ \t]*(?:[#\[{]|- |(?:[\w.-]+|"[^"]*"|'[^']*') ?[:=])"""
    r".*?[\r\n](?:\1|\.\.\.)(?=\s|\Z)",
    re.DOTALL,
)
# The line that opens an admonition or a tab of MkDocs. Both hold what is indented below it.
_ADMONITION = re.compile(r'(?<![^\r\n])([ \t>]*+)((?:!!!|\?\?\?\+?|===[!+]* +(?="))[^\r\n]{2,})')
_IMPORT = re.compile(
    r"""(?<![^\r\n])(?:import (?:\{|[^\r\n]*from ['"])|export (?:const|function) )"""
)
_DIRECTIVE = re.compile(r"\s*\{([\w:-]+)\}")
_CHECKBOX_OR_ALERT = re.compile(r"\A\[[ xX]\](?=\s)|\A\[![\w-]+\][^\r\n]*")
_CALLOUT = re.compile(rf"(?i)\[!|[\W_]*(?:{'|'.join(sorted(containers.CALLOUTS))})[*_:!]")
_OWN_ANCHOR = re.compile(r"\{(?::|/\*)? ?#[^{}]+\}")
_INDENT = re.compile(r"(?<=[\r\n])[ \t]+")
_KINDS: dict[str, Kind] = {"heading": "heading", "th": "cell", "td": "cell", "dt": "cell"}


def blocks(text: str, dialect: Dialect = "markdown", strict: bool = False) -> Iterator[Block]:
    """Yields the paragraphs, headings and table cells. Code, mathematics and HTML have none.

    Raises:
        InputError: It is `strict`, and the JavaScript of MDX does not parse.
    """
    mask = _masked(text, dialect, strict)
    lines, anchors, done = Lines(mask), Anchors(text), 0
    for part, around, is_quoted in _inlines(_parser(dialect).parse(mask)):
        assert part.map
        first, last = part.map[0] + 1, max(part.map[1], part.map[0] + 1)
        role: Role = "quotation" if is_quoted else ""
        if around[-1] == "paragraph":
            start, content = _placed(part.content, lines, first)
            # A component can stand inside a sentence, with its tags on lines of their own.
            beside = ((lines.start(n), lines.start(n + 1)) for n in (first - 1, last + 1) if n)
            is_cut = any(mask[a:b].isspace() and "<" in text[a:b] for a, b in beside)
            is_item = is_cut or text.startswith("<", start) or "list_item" in around
            kind: Kind = "item" if is_item else "paragraph"
            # Some generators take a table that markdown-it does not.
            kind = "cell" if content.startswith("|") else kind
            content = prose.blank_out(_CHECKBOX_OR_ALERT, content)
        elif around[-1] in _KINDS:
            content, kind = part.content, _KINDS[around[-1]]
            start = mask.find(content, max(lines.start(first), done), lines.start(last + 1))
            if start < 0:
                continue
        else:
            continue
        done = start + len(content)
        if kind == "heading" and dialect != "text" and not _OWN_ANCHOR.search(text, start, done):
            role = anchors.role_of(text[start:done])
        yield Block(prose.tokens_of(content, start), kind, role, Source(start, done, _markup_of))


def _masked(text: str, dialect: Dialect, strict: bool) -> str:
    """Leaves only what markdown-it can parse."""
    text = re.sub(r"\A\ufeff", "\n", prose.blank_out(_FRONT_MATTER, text))
    if dialect == "text":
        return embedded.masked(*_fences(text, dialect), is_mdx=False)
    text = _ADMONITION.sub(lambda match: match[1] + "!!! ".ljust(len(match[2]), "x"), text)
    text, without_code = _fences(text, dialect)
    # Docusaurus takes MDX under either extension.
    if dialect == "mdx" or _IMPORT.search(without_code):
        try:
            return embedded.masked(text, without_code, is_mdx=True)
        except InputError:
            if strict:
                raise
    return embedded.masked(text, without_code, is_mdx=False)


def _fences(text: str, dialect: Dialect) -> tuple[str, str]:
    """Returns a text with colons for the fences of MyST's prose, and that without fenced code."""
    lines, opened, without_code = Lines(text), list(text), list(text)
    for part in _parser(dialect, reads_html=False).parse(text):
        if part.map and part.type in ("fence", "math_block", "math_block_label", "amsmath"):
            first, last = part.map[0] + 1, part.map[1]
            start, end = lines.start(first), lines.start(last + 1)
            without_code[start:end] = prose.blank(text[start:end])
            named = part.type == "fence" and _DIRECTIVE.match(part.info)
            if named and containers.directive_holds_prose(named[1]):
                for line in (first, last):
                    if (place := text.find(part.markup, lines.start(line), end)) >= 0:
                        opened[place : place + len(part.markup)] = ":" * len(part.markup)
    changed = "".join(opened)
    return (text, "".join(without_code)) if changed == text else _fences(changed, dialect)


def _inlines(parts: Sequence[Token]) -> Iterator[tuple[Token, list[str], bool]]:
    """Yields each run of text, the blocks around it, and whether one of those is a quotation."""
    around: list[str] = []
    for number, part in enumerate(parts):
        if part.nesting > 0:
            first = parts[number + 2 : number + 3]
            is_callout = part.tag == "blockquote" and first and _CALLOUT.match(first[0].content)
            around = [*around, "callout" if is_callout else part.type.removesuffix("_open")]
        elif part.nesting < 0:
            around = around[:-1]
        elif part.type == "inline" and part.map:
            yield part, around, "blockquote" in around


def _placed(content: str, lines: Lines, first: int) -> tuple[int, str]:
    """Returns where a paragraph starts, and its text with spaces for its containers' markers."""
    parts = []
    for number, own in enumerate(content.split("\n"), first):
        line = lines.text(number)
        start = line.rfind(own.strip())
        parts.append(prose.blank(line) if start < 0 else prose.blank(line[:start]) + line[start:])
    whole = "".join(parts)
    return lines.start(first) + len(whole) - len(whole.lstrip()), whole.strip()


def _markup_of(text: str) -> object:
    parts = _inline_parser().parse(_INDENT.sub("", text))
    leaves = (leaf for part in parts for leaf in part.children or [part])
    return [(x.type, x.content, x.attrs) for x in leaves if x.type not in ("text", "softbreak")]


@functools.cache
def _inline_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("strikethrough")
    return parser.disable(["html_block", "reference"])


@functools.cache
def _parser(dialect: Dialect, reads_html: bool = True) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": reads_html}).enable("table").disable("inline")
    parser.use(dollarmath_plugin, allow_blank_lines=True).use(amsmath_plugin)
    if dialect == "text":
        return parser.disable(["code", "lheading"])
    parser.use(admon_plugin).use(deflist_plugin).use(myst_block_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    return parser.disable("code") if dialect == "mdx" else parser
