"""What a language gives the rest of the package.

To add one, write `frontends/NAME/front_end.py`, with a subclass of `FrontEnd` as its `FRONT_END`.
A config then names it as `data.front_end`. No other file has to change.
"""

import abc
import pathlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, Protocol

from tt_keras import files
from tt_keras.config import Config, DataConfig, DecodingConfig
from tt_keras.errors import InputError
from tt_keras.frontends.base import Advice, Document, Part, Preferences
from tt_keras.frontends.evidence import Witness
from tt_keras.frontends.mending import Mender
from tt_keras.text import changes
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.results import Decoded


class Cache(Protocol):
    """Keeps JSON values between runs."""

    def get(self, keys: Sequence[str]) -> dict[str, Any]: ...

    def put(self, entries: Mapping[str, Any]) -> None: ...


class Decoder(Protocol):
    """A model, as `TreeDecoder` offers it."""

    config: Config

    @property
    def cache(self) -> Cache | None: ...

    def decode(
        self,
        trees: Iterable[Tree | str],
        min_confidence: float | None = None,
        search_all: bool = False,
        progress: bool = False,
    ) -> list[Decoded]: ...


class Project(Protocol):
    """What a front end has read around some files."""

    @property
    def digest(self) -> str:
        """Changes with any file that it reads."""
        ...


class FrontEnd(abc.ABC):
    """A language. It must have `suffixes` and `read`, and everything else has a default.

    Args:
        data: The settings of the model or the corpus that uses it.
        preferences: The user's.

    Attributes:
        suffixes: The extensions of its files.
        is_code: Whether its files are corrected in a folder when no model is named.
        packages: The libraries that it reads with. An upgrade of one outdates cached findings.
        rules: Those that its findings can have, besides `other`.
        option: `build` or `tokenized`, if `read` takes that keyword.
        slots: If its units are functions with `raw` trees: a class that takes such a tree and the
            names that stay, and puts slots in the place of the others. Mining a history needs it.
    """

    suffixes: Set[str]
    is_code = True
    packages: Sequence[str] = ()
    rules: Sequence[changes.Rule] = ()
    option = ""
    slots: Callable[[Tree, Callable[[str], bool]], Any] | None = None

    def __init__(self, data: DataConfig, preferences: Preferences | None = None) -> None:
        self.data, self.preferences = data, preferences or Preferences()

    @abc.abstractmethod
    def read(self, text: str, vocabulary: Vocabulary, filename: str | None = None) -> Document:
        """Finds the units of a text. Each unit turns a correction of its tree into edits."""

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

    def propose(self, decoder: Decoder, trees: list[Tree], min_confidence: float) -> list[Decoded]:
        """Returns the candidates for each unit's tree, with the answer first."""
        return decoder.decode(trees, min_confidence, progress=True)

    def rule_for(self, change: changes.Change) -> changes.Rule:
        """Names the kind of a repair."""
        return changes.general_rule(change)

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
        """With `slots`: says whether a repair could make this change, which keeps the signature."""
        return old.children[:-1] == new.children[:-1]

    def syntax_fixes(self, old: str, new: str) -> Iterable[tuple[Tree, Tree]]:
        """With `slots`: pairs the `raw` tree of each syntax error in a text with its correction."""
        return ()

    # A language whose units take several repairs, each a finding of its own, also has these.

    def gives_advice(self, settings: DecodingConfig) -> bool:
        """Says whether `advise` chooses the repairs of a model with these settings."""
        return False

    def advise(
        self,
        decoder: Decoder,
        documents: Sequence[Sequence[tuple[Any, Decoded]]],
        min_confidence: float,
        doubtful: bool,
        fix_confidence: float,
    ) -> list[list[list[Advice]]]:
        """Takes each document's units with what `propose` found, and returns each unit's repairs.

        With `doubtful`, it also returns some that are below the threshold. A repair is a
        suggestion unless it reaches `fix_confidence` by itself.
        """
        raise NotImplementedError

    def digest(self, settings: DecodingConfig) -> str:
        """Returns what changes with any file that the settings name, to outdate cached findings."""
        return ""

    # A language that can check its own repairs also has these.

    def project(self, paths: Sequence[str], more: Sequence[files.PathLike] = ()) -> Project | None:
        """Returns what the files around some paths, and in `more` folders, say about them."""
        return None

    def witness(self, document: Document, project: Any) -> Witness | None:
        """Opens the evidence of flaws in a document, for `decoding.evidence`."""
        return None

    # A language that repairs the warnings of analyzers also has these.

    def reads_warnings(self, vocabulary: Vocabulary) -> bool:
        """Says whether the model with this vocabulary was trained on trees with warnings."""
        return False

    def is_analyzed(self, path: str) -> bool:
        """Says whether an analyzer is run on one of its files that the user has not named."""
        return True

    def mender(self, path: str, text: str, project: Any) -> Mender:
        """Opens a file that has warnings."""
        raise InputError(f"the front end '{self.data.front_end}' repairs no warnings")


def has_suffix(path: str, suffixes: Set[str]) -> bool:
    """Says whether a file's extension, in lower case, is among these."""
    return pathlib.PurePath(path).suffix.lower() in suffixes


def without_spaces(text: str) -> str:
    """Leaves out all white space."""
    return "".join(text.split())
