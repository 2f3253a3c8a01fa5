"""Masks what a site's generator reads before Markdown: templates, components and directives.

A container's content stays if it is prose. Where its syntax makes it Markdown, it is prose unless
its name speaks of code. Anywhere else, its name must be known.
"""

import collections
import re
from collections.abc import Iterator
from typing import NamedTuple

from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup import containers

_LINE_START, _NEXT_LINE = r"(?<![^\r\n])", r"(?:\r\n|\r(?!\n)|\n)"
_IN_PARAGRAPH = rf"(?:(?!{_NEXT_LINE}[ \t]*[\r\n]).)"
_OPTIONS = rf"""(?:{_NEXT_LINE}[ \t>]*:[\w-]+:[^\r\n]*)+
    | {_NEXT_LINE}[ \t>]*---{_IN_PARAGRAPH}{{1,2000}}?[\r\n][ \t>]*---"""
_START = re.compile(
    rf"""(?P<inert>\\[^\w\s]
        | (?<!`)(?P<ticks>`+)(?!`){_IN_PARAGRAPH}{{1,2000}}?(?<!`)(?P=ticks)(?!`)
        | \$\${_IN_PARAGRAPH}{{1,2000}}?\$\$ | \$(?![\s{{])[^$`\r\n]{{1,200}}(?<!\s)\$(?!\d)
        | <!--.{{0,5000}}?--> | \{{[ ]?[\#:][^{{}}\r\n]{{1,200}}(?<!\#)\}})
    | (?P<template>(?P<opener>\{{\{{[<%]|\{{%-?)\s*(?P<closes>/|(?<!<)(?<!<[ ])end)?\s*
        (?P<name>\w[\w./-]*)(?:(?!\{{[{{%]).){{0,2000}}?(?:[>%]\}}\}}|%\}}))
    | (?P<value>\{{\{{[^{{}}]{{1,500}}\}}\}} | \{{\#\s.{{0,2000}}?\#\}})
    | {_LINE_START}(?P<indent>[ \t>]*+)(?:
        (?P<directive>(?P<fence>:{{3,}}|/{{3,}})[ ]*(?P<info>[^\r\n]*))
        | (?P<setting>(?:-+8<-+|\*\[[^\]\r\n]+\]:)[^\r\n]*))
    | (?P<statement>{_LINE_START}(?:import|export)[ ])
    | (?P<tag><(?P<slash>/)?(?P<element>[A-Za-z][\w.-]*(?=[\s/>])|(?=>)))
    | (?P<brace>\{{)""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTES = re.compile(r"""(?:"[^"]{0,5000}"|'[^']{0,5000}'|[^<>{}"']){0,2000}""")
_BRACES = re.compile(r"\{(?:[^{}]|\{[^{}]*\}){0,2000}\}")
_MYST_OPTIONS = re.compile(_OPTIONS, re.VERBOSE | re.DOTALL)
_EMPTY_REST = re.compile(r"[ \t]*(?![^\r\n])")
_ENDS_A_BLOCK = re.compile(rf"(?:\A\s*|{_NEXT_LINE}[ \t]*{_NEXT_LINE})\Z")
_LOOKS_LIKE_CODE = re.compile(
    rf"""(?=import [^\r\n]*['"{{];?\s*?(?![^\r\n])|export [^\r\n]*[={{;]){_IN_PARAGRAPH}*""",
    re.DOTALL,
)


class _Span(NamedTuple):
    """Something to mask. On lines of its own, a `block` parts the paragraphs around it."""

    start: int
    end: int
    is_block: bool = False


class _Tag(NamedTuple):
    """One end of a container. Both ends have the same `key`."""

    span: _Span
    key: tuple[str, str]
    closes: bool
    holds_prose: bool


def masked(text: str, without_code: str, is_mdx: bool) -> str:
    """Returns a document's mask.

    Args:
        text: The document.
        without_code: The same, with its fenced code blanked.
        is_mdx: Whether it can hold JavaScript.

    Raises:
        InputError: Its JavaScript does not parse.
    """
    parts, done = [], 0
    for start, end, is_block in sorted(_spans(without_code, is_mdx), key=lambda x: (x[0], -x[1])):
        if end > done:
            start = max(start, done)
            is_alone = is_block and _is_alone(text, start, end)
            parts += [text[done:start], (prose.blank if is_alone else prose.mark)(text[start:end])]
            done = end
    return "".join([*parts, text[done:]])


def _is_alone(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 200) : start].rstrip(" \t>")
    return before[-1:] in "\r\n" and bool(_EMPTY_REST.match(text, end))


def _spans(text: str, is_mdx: bool) -> Iterator[_Span]:
    opened = collections.defaultdict[tuple[str, str], list[_Tag]](list)
    for found in _scan(text, is_mdx):
        if isinstance(found, _Span):
            yield found
        elif not found.closes:
            opened[found.key].append(found)
        elif not opened[found.key]:
            yield from _unpaired(found)
        elif not (first := opened[found.key].pop()).holds_prose:
            yield _Span(first.span.start, found.span.end, found.key[0] != "html")
        elif found.key[0] != "html":
            yield from (tag.span._replace(is_block=True) for tag in (first, found))
    yield from (span for tags in opened.values() for tag in tags for span in _unpaired(tag))


def _unpaired(tag: _Tag) -> list[_Span]:
    """Plain HTML is left to the parser of Markdown."""
    return [] if tag.key[0] == "html" else [tag.span]


def _scan(text: str, is_mdx: bool) -> Iterator[_Span | _Tag]:
    place = 0
    while match := _START.search(text, place):
        place = match.end()
        if found := _read(text, match, is_mdx):
            place = (found if isinstance(found, _Span) else found.span).end
            yield found


def _read(text: str, match: re.Match[str], is_mdx: bool) -> _Span | _Tag | None:
    if match["template"]:
        name, is_markdown = match["name"], match["opener"] == "{{%"
        is_prose = (
            not containers.holds_code(name)
            if is_markdown
            else containers.template_holds_prose(name)
        )
        span, is_empty = _Span(*match.span()), match[0].rstrip("%>} ").endswith("/")
        return span if is_empty else _Tag(span, ("template", name), bool(match["closes"]), is_prose)
    if match["directive"]:
        return _directive(text, match)
    if match["tag"]:
        return _element(text, match, is_mdx)
    if match["setting"]:
        return _Span(*match.span("setting"), is_block=True)
    if match["statement"]:
        return _statement(text, match.start(), is_mdx)
    if match["brace"] and is_mdx:
        return _Span(match.start(), _braces_end(text, match.start(), is_mdx))
    return _Span(*match.span()) if match["value"] else None


def _directive(text: str, match: re.Match[str]) -> _Tag:
    """Reads `:::note`, MyST's `:::{note}`, `/// note`, or `::: module` with its settings."""
    info, end = match["info"].strip(), match.end()
    name = (re.findall(r"[\w.:-]+", info) or [""])[0]
    is_myst = info.startswith("{")
    if is_myst and (options := _MYST_OPTIONS.match(text, end)):
        end = options.end()
    elif info and not is_myst and text[match.end("fence")] == " ":
        deeper = re.compile(rf"(?:{_NEXT_LINE}{re.escape(match['indent'])}[ \t]+\S[^\r\n]*)*")
        end = settings.end() if (settings := deeper.match(text, end)) else end
    is_prose = (
        containers.directive_holds_prose(name) if is_myst else not containers.holds_code(name)
    )
    span = _Span(match.start("directive"), end, is_block=True)
    return _Tag(span, ("directive", match["fence"]), not info, is_prose)


def _element(text: str, match: re.Match[str], is_mdx: bool) -> _Span | _Tag | None:
    place, name = match.end(), match["element"]
    while (attributes := _ATTRIBUTES.match(text, place)) and text.startswith("{", attributes.end()):
        place = _braces_end(text, attributes.end(), is_mdx)
    if not attributes or not text.startswith(">", end := attributes.end()):
        return None
    is_component = is_mdx or (name[:1].isupper() and containers.holds_prose(name))
    span = _Span(match.start(), end + 1)
    if text[end - 1] == "/" and name:
        return span if is_component else None
    key = ("component", name) if is_component else ("html", name.lower())
    return _Tag(span, key, bool(match["slash"]), not containers.holds_code(name))


def _braces_end(text: str, start: int, is_mdx: bool) -> int:
    if not is_mdx:
        return match.end() if (match := _BRACES.match(text, start)) else start + 1
    from tt_keras.frontends.english.markup import javascript

    return javascript.expression_end(text, start)


def _statement(text: str, start: int, is_mdx: bool) -> _Span | None:
    # Inside a paragraph, these are words.
    if is_mdx and _ENDS_A_BLOCK.search(text[max(0, start - 200) : start]):
        from tt_keras.frontends.english.markup import javascript

        return _Span(start, javascript.statements_end(text, start), is_block=True)
    code = _LOOKS_LIKE_CODE.match(text, start)
    return _Span(*code.span(), is_block=True) if code else None
