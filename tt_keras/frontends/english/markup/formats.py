"""Chooses a format by a file's name. Each parser is imported at its first use."""

import pathlib
from collections.abc import Iterator

from tt_keras.errors import InputError
from tt_keras.frontends.english.markup.block import Block

SUFFIXES = frozenset(".markdown .md .mdx .rst .tex .txt".split())


def blocks(
    text: str, filename: str | None = None, comments: bool = False, strict: bool = False
) -> Iterator[Block]:
    """Yields a document's prose, in order. Without a known extension, it is read as Markdown.

    Args:
        text: The document.
        filename: Its name.
        comments: Whether only the comments are read in a source file.
        strict: Whether to refuse MDX whose JavaScript does not parse, or to read it as Markdown.

    Raises:
        InputError: It is nested too deeply for its parser, or `strict` refuses it.
    """
    try:
        yield from _blocks(text, filename or "", comments, strict)
    except RecursionError:
        raise InputError("its markup is nested too deeply") from None


def has_comments(filename: str) -> bool:
    """Says whether a file's name shows that it is source code."""
    from tt_keras.frontends.english.markup import comments

    return suffix_of(filename) not in SUFFIXES and bool(comments.lexer_for(filename))


def _blocks(text: str, filename: str, only_comments: bool, strict: bool) -> Iterator[Block]:
    if only_comments and has_comments(filename):
        from tt_keras.frontends.english.markup import comments

        return comments.blocks(text, filename)
    if suffix_of(filename) == ".rst":
        from tt_keras.frontends.english.markup import rst

        return rst.blocks(text)
    if suffix_of(filename) == ".tex":
        from tt_keras.frontends.english.markup import latex

        return latex.blocks(text)
    from tt_keras.frontends.english.markup import commits, markdown

    if suffix_of(filename) == ".mdx":
        return markdown.blocks(text, "mdx", strict)
    if suffix_of(filename) in (".md", ".markdown"):
        return markdown.blocks(text)
    is_plain = suffix_of(filename) == ".txt"
    return markdown.blocks(commits.masked(text), "text" if is_plain else "markdown")


def suffix_of(filename: str) -> str:
    """Returns a file's extension in lower case."""
    return pathlib.PurePath(filename).suffix.lower()
