"""The comments and docstrings of a source file, through Pygments."""

import functools
import os
import re
from collections.abc import Iterator
from typing import Any

from pygments import lexers
from pygments.lexers import c_cpp, python
from pygments.token import Comment, String

from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup import remarks
from tt_keras.frontends.english.markup.block import Block, Source

_NO_COMMENTS = (Comment.Preproc, Comment.PreprocFile)
_PYTHONS = (python.PythonLexer, python.Python2Lexer, python.CythonLexer)
# A compiler or a tool reads these comments whole: a first line, a pragma, a hint for a database.
_FOR_A_TOOL = ("#!", "{-#", "/*+", "<!--[", "<!--#")
# cgo compiles the comment above its import, and an installer reads the settings of a script.
_PROGRAMS = re.compile(
    r"""(?m)(?:(?:^[ \t]*//.*\n)+|/\*[\s\S]*?(?:\*/\s*|\Z))
        (?P<cgo>[ \t]*(?:import[ ])?"C")?
    | ^\#[ ]///[ ][\w-]+\r?\n(?:\#.*\n)*?(?P<script>\#[ ]///)""",
    re.VERBOSE,
)
_MARKERS = re.compile(r"(?m)^[ \t]*(?:<!--|\(\*|\{-|[/*#;%!-]+<?)|(?:\*+/|-->|\*\)|-\})\s*\Z")
_QUOTES = re.compile(r"""\A\s*[rRuU]?(?:"{3}|'{3})|(?:"{3}|'{3})\Z""")
# A blank line ends a paragraph, and an item, a tag or a key starts one.
_PARAGRAPH = re.compile(r"\S(?:.|\n(?![ \t]*(?:[\r\n@\\:\0]|[-*] |\d+\. |\w+: )))*")
# A tag of Doxygen, Javadoc or Sphinx, with the name that it documents.
_TAGGED = re.compile(
    r"""[@\\](?:t?param(?:\[[\w, ]*\])?|arg|throws|exception|retval|ref|see|var|property|[acp])
        [ \t]+(?:\{[^{}\n]*\}[ \t]+)?[^\s.,]+
    | :(?:param|arg|type|raises?|[ic]?var|keyword)[ ][^:\n]*:""",
    re.VERBOSE,
)
# What could end a comment or join two of its lines.
_DELIMITERS = re.compile(r"[^\w \t.,;:!?'-]|(?<=\n)[ \t]*[;!'-]+|-{2,}|'{2,}")


@functools.cache
def lexer_for(filename: str) -> Any:
    """Returns the class that reads a file with this name, or None."""
    return lexers.find_lexer_class_for_filename(os.path.basename(filename))


def blocks(text: str, filename: str) -> Iterator[Block]:
    """Yields the paragraphs of the comments, without any code that they hold."""
    parts, done, text = [], 0, text.replace("\ufeff", "\n")
    for start, value in _comments(text, lexer_for(filename)):
        if start >= done and text.startswith(value, start):
            markers = _QUOTES if _QUOTES.match(value) else _MARKERS
            parts += [re.sub(r"\S", "\0", text[done:start]), prose.blank_out(markers, value)]
            done = start + len(value)
    mask = remarks.only_prose("".join(parts))
    for run in re.finditer(r"[^\0]+", mask):
        for paragraph in _PARAGRAPH.finditer(mask, *run.span()):
            source = Source(paragraph.start(), paragraph.end(), _DELIMITERS.findall)
            tokens = prose.tokens_of(prose.hide(_TAGGED, paragraph[0]), source.start)
            yield Block(tokens, "comment", source=source)


def _comments(text: str, lexer: Any) -> Iterator[tuple[int, str]]:
    docstrings: set[int] = set()
    if issubclass(lexer, _PYTHONS):
        from tt_keras.frontends.english.markup import docstrings as of_python

        docstrings = of_python.starts(text)
    programs = _PROGRAMS.finditer(text)
    in_programs = {n for x in programs if x["cgo"] or x["script"] for n in range(*x.span())}
    for start, kind, value in lexer().get_tokens_unprocessed(text + "\n"):
        if kind in String.Doc:
            # A lexer takes any long string at the start of a line for a docstring.
            quote = re.match(r"""\s*[rRuUbB]{0,2}(?=["'])""", value)
            is_comment = not quote or start + quote.end() in docstrings
        else:
            # The lexers of C give this kind to what `#if 0` leaves out.
            is_code = kind is Comment and issubclass(lexer, c_cpp.CFamilyLexer)
            is_comment = kind in Comment and kind not in _NO_COMMENTS and not is_code
        if is_comment and not value.startswith(_FOR_A_TOOL) and start not in in_programs:
            yield start, value.rstrip()
