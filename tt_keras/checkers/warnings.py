"""What a checker offers if it repairs the warnings of analyzers."""

import abc
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from tt_keras.checkers.interface import Checker, Decoder
from tt_keras.frontends.base import Document, Note, Patch, Unit
from tt_keras.text.changes import Rule
from tt_keras.text.diagnostic import Diagnostic, Kind
from tt_keras.text.edits import Edit
from tt_keras.trees import Tree
from tt_keras.trees.results import Hypothesis
from tt_keras.trees.status import Status

REPAIRED_TOO = "another repair of the function covers it too"


class Rewrite(NamedTuple):
    """Some repairs of one function.

    Attributes:
        before: The function without them, with its real names.
        after: The same with them.
        patch: Their edits, which count places in the file as it is.
        confidence: That of the least sure of them.
    """

    before: Tree
    after: Tree
    patch: Patch
    confidence: float = 1.0


class Declined(ValueError):
    """A warning will not be repaired. The message says why."""


@dataclasses.dataclass
class Task:
    """A warning in a function.

    Attributes:
        warning: As it was reported.
        site: Where it is, in the checker's own terms.
        banned: The repairs that the analyzer has refused, as the texts that they add.
        refusal: Why no more repairs are tried, once that is so.
        doubt: What the analyzer had against the latest banned repair.
        repairs: What repairs it now, as those texts.
        author: What wrote that.
        reason: What the repair does, or else why there is none.
        unproved: If its repair can only be a suggestion, what completes "We cannot tell ...".
        setting: The key of `on_failure` that would make it a fix, if there is one.
        is_suggested: Whether the fixes have left it to `FunctionRepair.start_suggestions`.
    """

    warning: Diagnostic
    site: Any
    banned: set[tuple[str, ...]] = dataclasses.field(default_factory=set)
    refusal: str = ""
    doubt: str = ""
    repairs: list[tuple[str, ...]] = dataclasses.field(default_factory=list)
    author: str = ""
    reason: str = ""
    unproved: str = ""
    setting: str = ""
    is_suggested: bool = False


class FunctionRepair(Protocol):
    """One function's warnings, and the repairs that it has for them so far.

    Attributes:
        tasks: Its warnings.
        lines: Its lines.
        fixes: The repairs that are safe to apply.
        suggestions: The others, which come on top of those, and whose edits overlap none of theirs.
    """

    tasks: list[Task]
    lines: range
    fixes: Rewrite
    suggestions: Rewrite

    @property
    def function(self) -> Unit: ...

    def task_for(self, warning: Diagnostic, seen: Diagnostic) -> Task:
        """Makes a task of a warning that is `seen` in this function, or raises `Declined`."""
        ...

    def start_fixes(self) -> None:
        """Starts on `fixes` anew. A task that can only get a suggestion will be `unproved`."""
        ...

    def start_suggestions(self) -> None:
        """Starts on `suggestions` anew, for the tasks that are `is_suggested`."""
        ...

    def advance(self, writer: "Writer") -> Tree | None:
        """Goes on until it is done, or returns a tree for which it lacks the writer's answer."""
        ...


class FileRepair(Protocol):
    """A file that has warnings.

    Attributes:
        document: Its functions, and a note on each part that does not parse.
    """

    document: Document

    def function_at(self, line: int) -> Unit | None:
        """Returns the function that holds a line, if it parses."""
        ...

    def has_parameter(self, function: Unit, name: str) -> bool: ...

    def start(self, function: Unit) -> FunctionRepair:
        """Starts on one of its functions, or raises `Declined`."""
        ...

    def rule(self, kind: Kind) -> Rule:
        """Names the repair of a kind of warning."""
        ...

    def imports(self, notes: Iterable[Note], before: int) -> list[Edit]:
        """Returns the edits above a line that bring in what a patch's notes ask for."""
        ...


class WarningChecker(Checker, abc.ABC):
    """A checker that repairs warnings too."""

    @abc.abstractmethod
    def is_source(self, path: str) -> bool:
        """Says whether one of its files is compiled by itself, and not only included."""

    @abc.abstractmethod
    def open(self, path: str, text: str, project: Any, on_failure: Mapping[str, str]) -> FileRepair:
        """Opens a file that has warnings. `on_failure` is the setting of that name."""


class Writer:
    """The model and the rules that write repairs.

    Args:
        decoder: A model that reads warnings, or None to use the rules alone.
        rules: Whether rules may write and complete repairs.

    Attributes:
        answers: The model's candidates for each tree that it has read.
    """

    def __init__(self, decoder: Decoder | None, rules: bool = True) -> None:
        self.decoder, self.rules = decoder, rules
        self.answers: dict[Tree, Sequence[Hypothesis]] = {}

    def write(self, functions: Sequence[FunctionRepair]) -> None:
        """Takes every function one repair further at a time, so that the model gets batches."""
        while waiting := {x: tree for x in functions if (tree := x.advance(self))}:
            assert self.decoder
            functions, trees = list(waiting), list(dict.fromkeys(waiting.values()))
            decoded = self.decoder.decode(trees, 0.0, search_all=True, progress=True)
            for tree, (status, found) in zip(trees, decoded, strict=True):
                self.answers[tree] = [x for x in found if status == Status.OK and x.tree != tree]
