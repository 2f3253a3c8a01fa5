"""Finds a front end by its name, which is that of its folder. Each is imported at its first use."""

import functools
import importlib
from collections.abc import Callable

from tt_keras import config
from tt_keras.config import DataConfig
from tt_keras.errors import InputError
from tt_keras.frontends import interface
from tt_keras.frontends.base import Document, Preferences
from tt_keras.system.build import Build
from tt_keras.trees import Tree, Vocabulary

# It takes a text, the model's vocabulary, and the file's name if there is one.
Reader = Callable[[str, Vocabulary, str | None], Document]


def lookup(
    front_end: str | DataConfig, preferences: Preferences | None = None
) -> interface.FrontEnd:
    """Returns a front end by its name, or the one that a config names or declares."""
    data = front_end if isinstance(front_end, DataConfig) else DataConfig(front_end)
    if data.front_end not in config.FRONT_ENDS:
        raise InputError("this model reads trees, not text. Use tt-decode or TreeDecoder.")
    return _class_of(data.front_end)(data, preferences)


def _class_of(name: str) -> type[interface.FrontEnd]:
    return importlib.import_module(f"tt_keras.frontends.{name}.front_end").FRONT_END


def reads(front_end: str, path: str) -> bool:
    """Says whether a file's extension is one that a front end is for."""
    return interface.has_suffix(path, lookup(front_end).suffixes)


def reader(
    front_end: str | DataConfig,
    build: Build | None = None,
    tokenized: bool = False,
    preferences: Preferences | None = None,
) -> Reader:
    """Returns a front end's reader, and refuses an option that it has no use for."""
    found = lookup(front_end, preferences)
    read: Callable[..., Document] = found.read
    option = found.option
    if build and option != "build":
        raise InputError("this model reads no headers, so it takes no include paths and no defines")
    if tokenized and option != "tokenized":
        raise InputError("only a model of prose takes tokenised text")
    return functools.partial(read, **{option: build or tokenized}) if build or tokenized else read


def tokenizer(front_end: str) -> Callable[[str], list[str]]:
    """Returns what turns a front end's bracketed trees into the tokens that are scored."""
    tokens = _class_of(front_end).tokens if front_end in config.FRONT_ENDS else Tree.leaves
    return lambda text: list(map(str, tokens(Tree.from_brackets(text))))
