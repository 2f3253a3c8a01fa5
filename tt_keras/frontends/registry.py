"""Finds a front end by its name, which is that of its folder. Each is imported at its first use."""

import importlib
from collections.abc import Callable

from tt_keras import config
from tt_keras.config import DataConfig
from tt_keras.errors import InputError
from tt_keras.frontends import interface
from tt_keras.trees import Tree


def lookup(front_end: str | DataConfig, reads_comments: bool = False) -> interface.FrontEnd:
    """Returns a front end by its name, or the one that a config names or declares."""
    data = front_end if isinstance(front_end, DataConfig) else DataConfig(front_end)
    if data.front_end not in config.FRONT_ENDS:
        raise InputError("this model reads trees, not text. Use tt-decode or TreeDecoder.")
    return _class_of(data.front_end)(data, reads_comments)


def _class_of(name: str) -> type[interface.FrontEnd]:
    return importlib.import_module(f"tt_keras.frontends.{name}.front_end").FRONT_END


def reads(front_end: str, path: str) -> bool:
    """Says whether a file's extension is one that a front end is for."""
    return interface.has_suffix(path, lookup(front_end).suffixes)


def tokenizer(front_end: str) -> Callable[[str], list[str]]:
    """Returns what turns a front end's bracketed trees into the tokens that are scored."""
    tokens = _class_of(front_end).tokens if front_end in config.FRONT_ENDS else Tree.leaves
    return lambda text: list(map(str, tokens(Tree.from_brackets(text))))
