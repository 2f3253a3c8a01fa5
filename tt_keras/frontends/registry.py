"""The front ends by name, and the preset for each kind of file."""

import functools
import pathlib
from collections.abc import Callable

from tt_keras.errors import InputError
from tt_keras.frontends.base import Document
from tt_keras.frontends.c import document as c
from tt_keras.frontends.c import tokens as c_tokens
from tt_keras.frontends.clang import document as clang
from tt_keras.frontends.clang import printing as clang_printing
from tt_keras.frontends.clang.build import Build
from tt_keras.trees import Tree, Vocabulary

# It takes a text, the model's vocabulary, and the file's name if there is one.
Reader = Callable[[str, Vocabulary, str | None], Document]

READERS: dict[str, Reader] = {"c": c.read, "clang": clang.read}
SUFFIXES = {"c": c.SUFFIXES, "clang": c.SUFFIXES}
_TOKENS = {"c": c_tokens.lexer_tokens, "clang": clang_printing.lexer_tokens}


def front_end_for(path: str) -> str | None:
    """Names the first front end, and so the preset, that goes with a file's extension."""
    return next((name for name in SUFFIXES if reads(name, path)), None)


def reads(front_end: str, path: str) -> bool:
    """Says whether a file's extension is one that a front end is for."""
    return pathlib.PurePath(path).suffix.lower() in SUFFIXES[front_end]


def reader(front_end: str, build: Build | None = None) -> Reader:
    """Returns a front end's reader. Only Clang's has a use for a `Build`."""
    if front_end not in READERS:
        raise InputError("this model reads trees, not text. Use tt-decode or TreeDecoder.")
    if build is None:
        return READERS[front_end]
    if front_end != "clang":
        raise InputError("this model reads no headers, so it takes no include paths and no defines")
    return functools.partial(clang.read, build=build)


def tokenizer(front_end: str) -> Callable[[str], list[str]]:
    """Returns what turns a front end's bracketed trees into the tokens that are scored."""

    def tokenize(text: str) -> list[str]:
        tree = Tree.from_brackets(text)
        return list(map(str, _TOKENS[front_end](tree))) if front_end in _TOKENS else tree.leaves()

    return tokenize
