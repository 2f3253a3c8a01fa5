"""Released names that the package itself no longer uses, in terms of what took their place."""

import functools
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any, NamedTuple

from tt_keras.config import DataConfig
from tt_keras.correction import inputs, repairs
from tt_keras.frontends import registry
from tt_keras.frontends.base import Document
from tt_keras.frontends.c.slots import Slots
from tt_keras.frontends.english import document as english
from tt_keras.frontends.english import voting
from tt_keras.frontends.english.front_end import English
from tt_keras.frontends.english.markup import markdown
from tt_keras.frontends.english.tokens import Token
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


def find(front_end: str | DataConfig) -> FrontEnd:
    """Like `registry.lookup`, as a record."""
    found = registry.lookup(front_end)
    own = found.read, found.suffixes, found.tokens, found.option
    record = FrontEnd(*own, rule_for=found.rule_for, slots=found.slots or Slots)
    if not isinstance(found, English):
        return record
    reread = functools.partial(english.reread, flat=found.data.front_end == "english_words")
    return record._replace(reread=reread, vote=voting.vote, respell=english.respelled)


FRONT_ENDS = {name: find(name) for name in ("c", "clang", "english", "english_words")}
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
        return inputs.listed(named, registry.lookup("english").is_for, selection, note, fail)
    return inputs.listed(named, lambda path: has_suffix(path, suffixes), selection, note, fail)


def only_changed(document: Document, text: str, earlier: Document, earlier_text: str) -> Document:
    """Like `repairs.changed_part`, with the comments of C."""
    return repairs.changed_part(document, text, earlier, earlier_text, registry.lookup("c").essence)


def paragraphs(text: str, is_markdown: bool = True) -> Iterator[list[Token]]:
    """Like `markdown.blocks`, without headings and tables."""
    blocks = markdown.blocks(text, is_markdown)
    return (list(block.tokens) for block in blocks if block.kind not in ("heading", "cell"))


def merge_leaf_copies(source: Any, is_leaf: Any, scores: Any, cursors: Any, size: int) -> Any:
    """Like `copy_head.with_leaves_merged`, for the scores of all actions side by side."""
    from keras import ops

    from tt_keras.layers.extensions.copy_head import with_leaves_merged

    pointed = ops.reshape(scores[..., size:], (*ops.shape(cursors), -1, 2))
    return with_leaves_merged(source, is_leaf, scores[..., :size], pointed, cursors)
