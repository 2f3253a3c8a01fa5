"""The comments and docstrings of a source file, through Pygments."""

import functools
import os
import re
from collections.abc import Iterator
from typing import Any

from pygments import lexers
from pygments.token import Comment, String

from tt_keras.frontends.english import prose
from tt_keras.frontends.english.markup.block import Block

_NO_COMMENTS = (Comment.Preproc, Comment.PreprocFile)
_MARKERS = re.compile(
    r"""(?m)^[ \t]*(?:<!--|\(\*|\{-|[/*\#;%!-]+<?|[rRuU]?(?:\"{3}|'{3}))
    | (?:\*+/|-->|\*\)|-\}|\"{3}|'{3})\s*\Z""",
    re.VERBOSE,
)
# A line of code, of a table, or for a tool.
_NO_PROSE = re.compile(
    r"""(?m)^[ \t]*(?:(?:>>>|\.\.\.|\$)[ ].*|.*(?:[;{}\\]|[ ]=[ ].*|\|.*|\w\(.*\):?)
    | (?:SPDX-|noqa|type:|pylint|pragma|eslint|NOLINT|tt-correct:).*)[ \t]*\r?$""",
    re.VERBOSE,
)
_FENCED = re.compile(r"(?s)```.*?(?:```|\Z)|[@\\]code\b.*?(?:[@\\]endcode|\Z)")
# A blank line ends a paragraph, and an item, a tag or a key starts one.
_PARAGRAPH = re.compile(r"\S(?:.|\n(?![ \t]*(?:[\r\n@\\:\0]|[-*] |\d+\. |\w+: )))*")


@functools.cache
def lexer_for(filename: str) -> Any:
    """Returns the class that reads a file with this name, or None."""
    return lexers.find_lexer_class_for_filename(os.path.basename(filename))


def blocks(text: str, filename: str) -> Iterator[Block]:
    """Yields the paragraphs of the comments, without any code that is commented out."""
    parts, done, text = [], 0, text.replace("\ufeff", "\n")
    for start, kind, value in lexer_for(filename)().get_tokens_unprocessed(text + "\n"):
        is_comment = kind in String.Doc or (kind in Comment and kind not in _NO_COMMENTS)
        is_comment &= not value.startswith("#!")
        if is_comment and start >= done and text.startswith(value := value.rstrip(), start):
            parts += [re.sub(r"\S", "\0", text[done:start]), prose.blank_out(_MARKERS, value)]
            done = start + len(value)
    mask = prose.blank_out(_NO_PROSE, prose.blank_out(_FENCED, "".join(parts)))
    for run in re.finditer(r"[^\0]+", mask):
        for paragraph in _PARAGRAPH.finditer(mask, *run.span()):
            yield Block(prose.tokens_of(paragraph[0], paragraph.start()), "comment")
