"""How a language's text becomes trees, and how corrected trees become edits.

To add one, write `frontends/NAME/front_end.py`, with a subclass of `FrontEnd` as its `FRONT_END`.
A config then names it as `data.front_end`. No other file has to change.
"""

import abc
import functools
import pathlib
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import Any

from tt_keras.config import DataConfig
from tt_keras.errors import InputError
from tt_keras.frontends.base import Document, Part
from tt_keras.system.build import Build
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.trees import Tree, Vocabulary

# It takes a text, the model's vocabulary, and the file's name if there is one.
Reader = Callable[[str, Vocabulary, str | None], Document]


class FrontEnd(abc.ABC):
    """A language. It must have `suffixes` and `read`, and everything else has a default.

    Args:
        data: The settings of the model or the corpus that uses it.
        reads_comments: Whether a language of prose is read in the comments of source files too.

    Attributes:
        suffixes: The extensions of its files.
        is_code: Whether its files are corrected in a folder when no model is named.
        packages: The libraries that it reads with. An upgrade of one outdates cached findings.
        option: `build` or `tokenized`, if `read` takes that keyword.
        slots: If its units are functions with `raw` trees: a class that takes such a tree and the
            names that stay, and puts slots in the place of the others. Mining a history needs it.
    """

    suffixes: Set[str]
    is_code = True
    packages: Sequence[str] = ()
    option = ""
    slots: Callable[[Tree, Callable[[str], bool]], Any] | None = None

    def __init__(self, data: DataConfig, reads_comments: bool = False) -> None:
        self.data, self.reads_comments = data, reads_comments

    @abc.abstractmethod
    def read(self, text: str, vocabulary: Vocabulary, filename: str | None = None) -> Document:
        """Finds the units of a text. Each unit turns a correction of its tree into edits."""

    def reader(self, build: Build | None = None, tokenized: bool = False) -> Reader:
        """Returns `read` with its `option`, and refuses one that it has no use for."""
        if build and self.option != "build":
            raise InputError(
                "this model reads no headers, so it takes no include paths and no defines"
            )
        if tokenized and self.option != "tokenized":
            raise InputError("only a model of prose takes tokenised text")
        options: dict[str, Any] = {self.option: build or tokenized} if build or tokenized else {}
        return functools.partial(self.read, **options)

    def is_for(self, path: str) -> bool:
        """Says whether a file's name shows that it is in this language."""
        return has_suffix(path, self.suffixes)

    @staticmethod
    def tokens(tree: Tree) -> Sequence[Any]:
        """Returns the tokens by which any tree is scored."""
        return tree.leaves()

    def essence(self, text: str) -> str:
        """Returns a piece of text without its layout and comments, to tell if it has changed."""
        return without_spaces(text)

    def comments(self, text: str, filename: str, line: int, remark: str) -> Iterator[Edit]:
        """Yields ways to attach a remark to a line. The first that changes no tree is taken."""
        lines = Lines(text)
        # A comment would end a macro that goes on over several lines.
        while line > 1 and lines.text(line - 1).rstrip().endswith("\\"):
            line -= 1
        start = max(lines.start(line), text.startswith("\ufeff"))
        for comment in (f"/* {remark} */", f"// {remark}", f"# {remark}"):
            yield Edit(start, start, lines.indent(start) + comment + lines.line_end(start))

    def part_around(self, text: str, filename: str, start: int, end: int) -> Part | None:
        """Returns a part that holds a change, for an editor to check first. It has whole lines."""
        return None

    def may_become(self, old: Tree, new: Tree) -> bool:
        """With `slots`: says whether a repair could make this change."""
        return old.children[:-1] == new.children[:-1]

    def syntax_fixes(self, old: str, new: str) -> Iterable[tuple[Tree, Tree]]:
        """With `slots`: pairs the `raw` tree of each syntax error in a text with its correction."""
        return ()


def has_suffix(path: str, suffixes: Set[str]) -> bool:
    """Says whether a file's extension, in lower case, is among these."""
    return pathlib.PurePath(path).suffix.lower() in suffixes


def without_spaces(text: str) -> str:
    """Leaves out all white space."""
    return "".join(text.split())
