"""reStructuredText, through docutils. It reads no other file, and runs no directive of Sphinx's."""

import re
from collections.abc import Iterator
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst

from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup.block import Block
from tt_keras.text.lines import Lines

# The bodies of these directives of Sphinx's are prose. They are read as notes.
_SPHINX = re.compile(
    r"""(?m)\.\.[ ](?:\w+:)?(?:seealso|version\w+|deprecated|todo|only|glossary|function|class
    |method|classmethod|staticmethod|attribute|property|data|exception|decorator|option|envvar
    |describe|confval|setting)::[^\r\n]*""",
    re.VERBOSE,
)
_OTHER_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_ROLE = r":[\w.+:-]{1,60}:"
_MARKED_UP = re.compile(
    rf"""``.{{1,2000}}?``(?!`) | (?:{_ROLE}|_)?`[^`]{{1,2000}}`(?:{_ROLE}|__?)?
    | \[[^\[\]\s]{{1,100}}\]_ | \|[^|\s][^|]{{0,100}}\|_{{0,2}} | (?<![\w.-])[\w.-]+__?(?!\w)""",
    re.VERBOSE | re.DOTALL,
)
# With its target beside it, a link's text is free to change.
_LINK = re.compile(r"(?:`|:ref:`|:doc:`)([^`<\s]+\s[^`<]*\s)<[^`<>]+>`_{0,2}")
_ADORNMENT = re.compile(r"([^\w\s])\1{2,}")
# An edit would break the columns of a table, and a field mostly holds a name or a setting.
_UNREAD = (nodes.system_message, nodes.table, nodes.field_list)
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
    settings = frontend.get_default_settings(rst.Parser)
    vars(settings).update(_SETTINGS, line_length_limit=len(text))
    document = utils.new_document("", settings)
    source = _SPHINX.sub(lambda match: ".. note::".ljust(len(match[0])), source)
    inliner: Any = _NoInliner()
    rst.Parser(inliner=inliner).parse(source, document)
    done = 0
    for node, in_list in _prose(document, False):
        # A title's line is that of its underline.
        near = lines.start(max(1, (node.line or 1) - 1))
        if not (span := _find(node.rawsource, text, max(done, near))):
            continue
        start, done = span
        mask = _LINK.sub(_link, text[start:done])
        tokens = prose.tokens_of_mask(prose.hide(_MARKED_UP, mask), start)
        if isinstance(node, nodes.title):
            yield _title(Block(tokens, "heading"), lines, lines.number(start))
        else:
            yield Block(tokens, "item" if in_list else "paragraph")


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


def _link(match: re.Match[str]) -> str:
    return (" " * (match.start(1) - match.start()) + match[1]).ljust(len(match[0]))


def _title(block: Block, lines: Lines, number: int) -> Block:
    def rule(line: int) -> str:
        found = lines.text(line).rstrip() if line else ""
        return found if _ADORNMENT.fullmatch(found) else ""

    if not (under := rule(number + 1)):
        return block
    ends = [lines.start(n) + len(under) for n in (number - 1, number + 1) if rule(n) == under]
    return block._replace(rules=ends, room=max(0, len(under) - len(lines.text(number).rstrip())))
