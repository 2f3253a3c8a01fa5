"""Released names that the package itself no longer uses, in terms of what took their place."""

import functools
from collections.abc import Callable, Sequence, Set
from typing import Any, NamedTuple

from tt_keras.correction import inputs
from tt_keras.frontends import registry
from tt_keras.frontends.base import Document
from tt_keras.frontends.c.slots import Slots
from tt_keras.frontends.english import document as english
from tt_keras.frontends.english import voting
from tt_keras.frontends.interface import has_suffix
from tt_keras.system.selection import Selection
from tt_keras.text import changes
from tt_keras.trees import Tree


class FrontEnd(NamedTuple):
    """A language as a record of functions. `frontends.interface.FrontEnd` has taken its place."""

    read: Callable[..., Document]
    suffixes: Set[str]
    tokens: Callable[[Tree], Sequence[Any]]
    option: str = ""
    reread: Callable[[Sequence[Tree]], list[Tree]] | None = None
    rule_for: Callable[[changes.Change], changes.Rule] = changes.general_rule
    slots: Callable[[Tree, Callable[[str], bool]], Any] = Slots
    vote: Callable[..., tuple[Tree, float] | None] | None = None
    respell: Callable[[Tree, Tree], Tree | None] | None = None


def _record(name: str) -> FrontEnd:
    found = registry.find(name)
    record = FrontEnd(found.read, found.suffixes, found.tokens, found.option, None, found.rule_for)
    if found.is_code:
        return record
    reread = functools.partial(english.reread, flat=name == "english_words")
    return record._replace(reread=reread, vote=voting.vote, respell=english.respelled)


FRONT_ENDS = {name: _record(name) for name in ("c", "clang", "english", "english_words")}
READERS = {name: front_end.read for name, front_end in FRONT_ENDS.items()}
SUFFIXES = {name: front_end.suffixes for name, front_end in FRONT_ENDS.items()}


def expand(
    named: Sequence[str],
    suffixes: Set[str],
    selection: Selection,
    note: inputs.Tell,
    fail: inputs.Tell,
) -> list[str]:
    """Like `inputs.listed`, for the files with these extensions."""
    if suffixes == SUFFIXES["english"]:
        return inputs.listed(named, registry.find("english").is_for, selection, note, fail)
    return inputs.listed(named, lambda path: has_suffix(path, suffixes), selection, note, fail)
