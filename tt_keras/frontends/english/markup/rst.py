"""reStructuredText, through docutils. It reads no other file, and runs no directive of Sphinx's."""

import copy
import functools
import re
from collections.abc import Iterator
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst.languages import en

from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup import containers
from tt_keras.frontends.english.markup.anchors import Anchors
from tt_keras.frontends.english.markup.block import Block, Source
from tt_keras.text.lines import Lines

# A directive's first line, and the options and the further signatures right below it.
_DIRECTIVE = re.compile(
    r"""(?<![^\r\n])(?P<indent>[ \t]*+)\.\.[ ](?:\w+:)?(?P<name>[\w-]+)::(?P<first>[^\r\n]*)
    (?P<more>(?:(?:\r\n|\r|\n)(?P=indent)[ \t]+(?!\.\.[ ])\S[^\r\n]*)*)""",
    re.VERBOSE,
)
# The bodies of Sphinx's descriptions are prose.
_DESCRIPTIONS = frozenset(
    """glossary function class method classmethod staticmethod attribute property data exception
    decorator option envvar describe confval setting autoclass autofunction automethod""".split()
)
_WITHOUT_ARGUMENT = ("seealso", "todo")
_OTHER_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_ROLE = r":[\w.+:-]{1,60}:"
# With its target beside it, a link's text is free to change, unless another link names it.
_MARKED_UP = re.compile(
    rf"""``.{{1,2000}}?``(?!`) | (?::ref:|:doc:)?`(?P<text>[^`<\s]+\s[^`<]*\s)<[^`<>]+>`_{{0,2}}
    | (?:{_ROLE}|_)?`[^`]{{1,2000}}`(?:{_ROLE}|__?)?
    | \[[^\[\]\s]{{1,100}}\]_ | \|[^|\s][^|]{{0,100}}\|_{{0,2}} | (?<![\w.-])[\w.-]+__?(?!\w)""",
    re.VERBOSE | re.DOTALL,
)
_INDENT = re.compile(r"(?<=[\r\n])[ \t]+")
_ADORNMENT = re.compile(r"([^\w\s])\1{2,}")
# An edit would break the columns of a table, and a field mostly holds a name or a setting.
_UNREAD = (nodes.system_message, nodes.table, nodes.field_list)
_EXACT = (nodes.literal, nodes.title_reference, nodes.substitution_reference)
_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "syntax_highlight": "none",
}


class _NoInliner:
    """Inline markup is masked instead, because docutils does not say where it stands."""

    def init_customizations(self, _: Any) -> None:
        pass

    def adjust_uri(self, uri: str) -> str:
        return uri

    def parse(self, text: str, *_: Any) -> Any:
        return [nodes.Text(text)], []


def blocks(text: str) -> Iterator[Block]:
    """Yields the paragraphs and the titles, outside tables and unknown directives."""
    source = _OTHER_LINE_ENDS.sub(" ", text.removeprefix("\ufeff"))
    text, lines = source.rjust(len(text)), Lines(text)
    anchors, done = Anchors(text), 0
    document = _parsed(_DIRECTIVE.sub(_as_note, source), _NoInliner())
    for node, in_list in _prose(document, False):
        # A title's line is that of its underline.
        near = lines.start(max(1, (node.line or 1) - 1))
        if not (span := _find(node.rawsource, text, max(done, near))):
            continue
        start, done = span
        mask = _MARKED_UP.sub(lambda match: _masked(match, anchors), text[start:done])
        block = Block(prose.tokens_of_mask(mask, start), source=Source(start, done, _markup_of))
        if isinstance(node, nodes.title):
            is_section = isinstance(node.parent, nodes.section)
            role = anchors.role_of(text[start:done]) if is_section else ""
            yield _title(block._replace(kind="heading", role=role), lines, lines.number(start))
        else:
            role = "quotation" if isinstance(node.parent, nodes.block_quote) else ""
            yield block._replace(kind="item" if in_list else "paragraph", role=role)


def _parsed(source: str, inliner: Any = None) -> nodes.document:
    settings = copy.copy(_default_settings())
    vars(settings).update(_SETTINGS, line_length_limit=len(source))
    document = utils.new_document("", settings)
    rst.Parser(inliner=inliner).parse(source, document)
    return document


@functools.cache
def _default_settings() -> Any:
    return frontend.get_default_settings(rst.Parser)


def _as_note(match: re.Match[str]) -> str:
    """Writes a directive that holds prose as one that docutils knows, on as many lines."""
    name, note = match["name"], match["indent"] + ".. note::"
    is_sphinxs = containers.directive_holds_prose(name) and name not in en.directives
    if not (is_sphinxs or name in _DESCRIPTIONS or name.startswith("version")):
        return match[0]
    if name in _WITHOUT_ARGUMENT:
        return note + match["first"] + match["more"]
    if name == "deprecated" or name.startswith("version"):
        return note + re.sub(r"^\s*\S+", "", match["first"]) + match["more"]
    return note + prose.blank(match["more"])


def _markup_of(text: str) -> object:
    parts = _parsed(_INDENT.sub("", text)).findall(nodes.Element)
    return [(x.tagname, x.get("refuri"), isinstance(x, _EXACT) and x.astext()) for x in parts]


def _prose(parent: nodes.Element, in_list: bool) -> Iterator[tuple[nodes.TextElement, bool]]:
    for node in parent.children:
        if isinstance(node, nodes.paragraph | nodes.title):
            yield node, in_list
        elif isinstance(node, nodes.Element) and not isinstance(node, _UNREAD):
            yield from _prose(node, in_list or isinstance(node, nodes.Part))


def _find(raw: str, text: str, start: int) -> tuple[int, int] | None:
    """Finds words that docutils has taken out of their indentation."""
    words = raw.split()
    end = start + 20 * len(raw) + 1000
    first = text.find(words[0], start, end) if words else -1
    while first >= 0:
        place = first
        for word in words:
            found = text.find(word, place, end)
            if found < 0 or text[place:found].strip():
                break
            place = found + len(word)
        else:
            return first, place
        first = text.find(words[0], first + 1, end)
    return None


def _masked(match: re.Match[str], anchors: Anchors) -> str:
    if not match["text"] or anchors.role_of(match["text"]) == "linked":
        return prose.hidden(match[0])
    return (" " * (match.start("text") - match.start()) + match["text"]).ljust(len(match[0]))


def _title(block: Block, lines: Lines, number: int) -> Block:
    def rule(line: int) -> str:
        found = lines.text(line).rstrip() if line else ""
        return found if _ADORNMENT.fullmatch(found) else ""

    if not (under := rule(number + 1)):
        return block
    ends = [lines.start(n) + len(under) for n in (number - 1, number + 1) if rule(n) == under]
    return block._replace(rules=ends, room=max(0, len(under) - len(lines.text(number).rstrip())))
