"""The front ends by name, and the preset for each kind of file."""

import functools
import pathlib
import re
from collections.abc import Callable, Sequence, Set
from typing import Any, NamedTuple

from tt_keras import presets
from tt_keras.config import DataConfig
from tt_keras.errors import InputError
from tt_keras.frontends import changes
from tt_keras.frontends.base import Document
from tt_keras.frontends.c import document as c
from tt_keras.frontends.c import tokens as c_tokens
from tt_keras.frontends.c.rules import rule_for
from tt_keras.frontends.c.slots import Slots as CSlots
from tt_keras.frontends.c.symbols import Symbols
from tt_keras.frontends.c.witness import Witness as CWitness
from tt_keras.frontends.clang import document as clang
from tt_keras.frontends.clang import printing as clang_printing
from tt_keras.frontends.clang.build import Build
from tt_keras.frontends.declared import document as declared
from tt_keras.frontends.declared import language
from tt_keras.frontends.declared.slots import Slots
from tt_keras.frontends.english import document as english
from tt_keras.frontends.english import inflection, voting
from tt_keras.frontends.testimony import Witness
from tt_keras.trees import Tree, Vocabulary

_NOT_PROSE = re.compile(
    r"(?i)(CMake(Lists|Cache)|compile_flags|conanfile|robots|.*(requirements|constraints).*)\.txt"
)
# It takes a text, the model's vocabulary, and the file's name if there is one.
Reader = Callable[[str, Vocabulary, str | None], Document]


class FrontEnd(NamedTuple):
    """A language.

    Attributes:
        read: A `Reader`, which may also take `option` by keyword.
        suffixes: The extensions of its files.
        tokens: Gives the tokens by which any tree is scored.
        option: `build`, `tokenized` or none.
        reread: Turns corrected trees into the inputs of another pass, if it can take several.
        rule_for: Names the kind of a repair.
        slots: Takes a function with its real names, and which of them stay, and gives its slots.
        vote: Makes one correction of a list of them, as `voting.vote` does, if it can.
        respell: Mends safe misspellings in a source's correction, as `english.respelled` does.
        witness: Opens the evidence in a document, given its project, if it can find any.
    """

    read: Callable[..., Document]
    suffixes: Set[str]
    tokens: Callable[[Tree], Sequence[Any]]
    option: str = ""
    reread: Callable[[Sequence[Tree]], list[Tree]] | None = None
    rule_for: Callable[[changes.Change], changes.Rule] = changes.general_rule
    slots: Callable[[Tree, Callable[[str], bool]], Any] = CSlots
    vote: Callable[..., tuple[Tree, float] | None] | None = None
    respell: Callable[[Tree, Tree], Tree | None] | None = None
    witness: Callable[[Document, Symbols | None], Witness] | None = None


def _english(flat: bool) -> FrontEnd:
    read = functools.partial(english.read, flat=flat)
    reread = functools.partial(english.reread, flat=flat)
    return FrontEnd(
        read,
        english.SUFFIXES,
        inflection.words_of,
        "tokenized",
        reread,
        vote=voting.vote,
        respell=english.respelled,
    )


FRONT_ENDS = {
    "c": FrontEnd(c.read, c.SUFFIXES, c_tokens.lexer_tokens, rule_for=rule_for, witness=CWitness),
    "clang": FrontEnd(clang.read, c.SUFFIXES, clang_printing.lexer_tokens, "build", None, rule_for),
    "english": _english(flat=False),
    "english_words": _english(flat=True),
}
READERS: dict[str, Reader] = {name: front_end.read for name, front_end in FRONT_ENDS.items()}
SUFFIXES = {name: front_end.suffixes for name, front_end in FRONT_ENDS.items()}


def front_end_for(path: str) -> str | None:
    """Names the front end, and so the preset, that goes with a file's extension."""
    if is_build_file(path):
        return None
    return next(
        (name for name in presets.folders() if name in SUFFIXES and reads(name, path)), None
    )


def is_build_file(path: str) -> bool:
    """Says whether a `.txt` file's name shows that it holds no prose."""
    return bool(_NOT_PROSE.fullmatch(pathlib.PurePath(path).name))


def reads(front_end: str, path: str) -> bool:
    """Says whether a file's extension is one that a front end is for."""
    return has_suffix(path, SUFFIXES[front_end])


def has_suffix(path: str, suffixes: Set[str]) -> bool:
    """Says whether a file's extension, in lower case, is among these."""
    return pathlib.PurePath(path).suffix.lower() in suffixes


def find(front_end: str | DataConfig) -> FrontEnd:
    """Returns a front end by its name, or the one that a config names or declares."""
    if isinstance(front_end, DataConfig) and front_end.front_end == "declared":
        own = language.of(front_end)
        read, slots = functools.partial(declared.read, own), functools.partial(Slots, own.fixed)
        return FrontEnd(read, own.suffixes, Tree.leaves, slots=slots)
    name = front_end if isinstance(front_end, str) else front_end.front_end
    if name not in FRONT_ENDS:
        raise InputError("this model reads trees, not text. Use tt-decode or TreeDecoder.")
    return FRONT_ENDS[name]


def reader(
    front_end: str | DataConfig, build: Build | None = None, tokenized: bool = False
) -> Reader:
    """Returns a front end's reader, and refuses an option that it has no use for."""
    read, option = (found := find(front_end)).read, found.option
    if build and option != "build":
        raise InputError("this model reads no headers, so it takes no include paths and no defines")
    if tokenized and option != "tokenized":
        raise InputError("only a model of English takes tokenised text")
    return functools.partial(read, **{option: build or tokenized}) if build or tokenized else read


def tokenizer(front_end: str) -> Callable[[str], list[str]]:
    """Returns what turns a front end's bracketed trees into the tokens that are scored."""
    tokens = FRONT_ENDS[front_end].tokens if front_end in FRONT_ENDS else Tree.leaves
    return lambda text: list(map(str, tokens(Tree.from_brackets(text))))
