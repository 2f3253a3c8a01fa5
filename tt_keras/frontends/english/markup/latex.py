"""LaTeX, through pylatexenc. What an unknown macro or environment holds is left alone."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pylatexenc import latexwalker, macrospec

from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup.block import Block, Kind, Role, Source

_STYLES = "emph textbf textit textsl textsc textsf textrm underline mbox".split()
_HEADINGS = "title part chapter section subsection subsubsection paragraph frametitle".split()
_ASIDES = "footnote caption thanks".split()
_INVISIBLE = "label index noindent centering em bf it maketitle".split()
_BREAKS = "item par \\ newline".split()
_PROSE = """document abstract itemize enumerate description quote quotation center figure table
    frame theorem lemma proof definition corollary proposition remark example""".split()
_VERBATIM = re.compile(
    r"\\begin\{(lstlisting|minted|Verbatim|comment)\}.*?(?:\\end\{\1\}|\Z)"
    r"|\\(?:lstinline|verb\*?)([^\w\s{\[]).*?\2|\\(?:url|href|path)\{[^{}]*\}",
    re.DOTALL,
)
_DELIMITER = re.compile(r"\\.|%[^\r\n]*|[][{}]", re.DOTALL)
_QUOTATION = re.compile(r"(?s)\\begin\{(quote|quotation)\}.*?(?:\\end\{\1\}|\Z)")
# Macros, groups and comments. A line end ends a comment, and a letter would prolong a macro's name.
_MARKUP = re.compile(r"\\[A-Za-z]+|\\.|%[^\r\n]*[\r\n]?|[][{}$&~]|\n\s*\n", re.DOTALL)
# In a mask, this ends a block.
_BREAK = "\0"
_BLOCK = re.compile(r"(?:[^\0\r\n]|(?:\r\n|\r(?!\n)|\n)(?![ \t]*[\r\n]))+")


class _Walker(latexwalker.LatexWalker):
    def get_latex_expression(self, pos: int, *args: Any, **kwargs: Any) -> Any:
        """Reads a missing argument as empty, where pylatexenc would parse the others again."""
        try:
            return super().get_latex_expression(pos, *args, **kwargs)
        except latexwalker.LatexWalkerEndOfStream:
            return None, pos, 0


def blocks(text: str) -> Iterator[Block]:
    """Yields the paragraphs, headings, captions and footnotes after the preamble."""
    context = latexwalker.get_default_latex_context_db()
    specs = [macrospec.MacroSpec(name, "*[{") for name in (*_STYLES, *_HEADINGS, *_ASIDES)]
    context.add_context_category("prose", specs, prepend=True)
    found = _Walker(_balanced(prose.hide(_VERBATIM, text)), context).get_latex_nodes()[0]
    quoted = {place for match in _QUOTATION.finditer(text) for place in range(*match.span())}
    body = [node for node in found if getattr(node, "environmentname", "") == "document"]
    waiting: list[tuple[Sequence[Any], Kind]] = [(body or found, "paragraph")]
    result = []
    for nodes, kind in waiting:
        for match in _BLOCK.finditer("".join(_masks(nodes, waiting))):
            tokens = prose.tokens_of_mask(match[0], nodes[0].pos + match.start())
            is_item = text.endswith("\\item", 0, nodes[0].pos + match.start() - 1)
            if tokens:
                source = Source(tokens[0].start, tokens[-1].end, _MARKUP.findall)
                role: Role = "quotation" if source.start in quoted else ""
                result.append(Block(tokens, "item" if is_item else kind, role, source))
    return iter(sorted(result, key=lambda block: block.tokens[0].start))


def _balanced(text: str) -> str:
    """Hides the braces and brackets that nothing closes, which would swallow the rest."""
    opened: list[int] = []
    mask, braces = list(text), 0
    for match in _DELIMITER.finditer(text):
        if match[0] in "[{":
            opened.append(match.start())
            braces += match[0] == "{"
        elif match[0] == "]" and opened and text[opened[-1]] == "[":
            opened.pop()
        elif match[0] == "}" and braces:
            while text[place := opened.pop()] == "[":
                mask[place] = prose.hidden("[")
            braces -= 1
    for place in opened:
        mask[place] = prose.hidden(text[place])
    return "".join(mask)


def _masks(nodes: Sequence[Any], asides: list[tuple[Sequence[Any], Kind]]) -> Iterator[str]:
    """Masks nodes that follow one another. What is read by itself is added to `asides`."""
    place, in_arguments = nodes[0].pos if nodes else 0, False
    for node in nodes:
        whole, name = node.latex_verbatim(), getattr(node, "macroname", None)
        is_group = node.isNodeType(latexwalker.LatexGroupNode)
        if node.isNodeType(latexwalker.LatexCharsNode):
            options = in_arguments and re.match(r"\[[^\]]*\]", whole)
            mask = prose.hidden(options[0]) + whole[options.end() :] if options else whole
            mask = mask.replace("`", "'")
            in_arguments = bool(options) and mask == prose.hidden(whole)
        elif is_group and in_arguments:
            mask = prose.hidden(whole)
        else:
            mask = _mask(node, asides)
            in_arguments = name is not None and mask == _unknown(whole) and whole[-1] != " "
        yield " " * (node.pos - place) + mask
        place = node.pos + len(mask)


def _mask(node: Any, asides: list[tuple[Sequence[Any], Kind]]) -> str:
    whole, name = node.latex_verbatim(), getattr(node, "macroname", None)
    arguments = getattr(getattr(node, "nodeargd", None), "argnlist", None) or [None]
    inner = getattr(arguments[-1] if name else node, "nodelist", None) or []

    def around(fill: str) -> str:
        start = fill * (inner[0].pos - node.pos) if inner else ""
        return (start + "".join(_masks(inner, asides))).ljust(len(whole), fill)

    if node.isNodeType(latexwalker.LatexEnvironmentNode):
        is_prose = node.environmentname.rstrip("*") in _PROSE
        return around(_BREAK) if is_prose else prose.hidden(whole)
    if node.isNodeType(latexwalker.LatexGroupNode) or name in _STYLES:
        is_code = inner and getattr(inner[0], "macroname", "") in ("tt", "ttfamily")
        return prose.hidden(whole) if is_code else around(" ")
    if name in (*_HEADINGS, *_ASIDES):
        asides.append((inner, "heading" if name in _HEADINGS else "item"))
        return (" " if name == "footnote" else _BREAK) * len(whole)
    if name in _BREAKS:
        return _BREAK * len(whole)
    if node.isNodeType(latexwalker.LatexCommentNode) or name in _INVISIBLE:
        return " " * len(whole)
    if node.isNodeType(latexwalker.LatexSpecialsNode) and whole != "&":
        return {"~": " ", "``": prose.UNREAD + '"', "''": prose.UNREAD + '"'}.get(whole, whole)
    return _unknown(whole)


def _unknown(whole: str) -> str:
    return prose.hidden(whole.rstrip()).ljust(len(whole))
