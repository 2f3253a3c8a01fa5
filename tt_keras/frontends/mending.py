"""What a front end may offer besides: repairs for the warnings of analyzers."""

import dataclasses
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from tt_keras.frontends.base import Document, Note, Patch, Unit
from tt_keras.text.changes import Rule
from tt_keras.text.diagnostic import Diagnostic, Kind
from tt_keras.text.edits import Edit
from tt_keras.trees import Tree
from tt_keras.trees.results import Hypothesis

MENDED_TOO = "another repair of the function mends it too"
# It yields what the model is to read, and is sent the model's answers.
Asking = Generator[Tree, Sequence[Hypothesis], None]


class Writers(NamedTuple):
    """Who may write repairs.

    Attributes:
        keeps: Says which names the model knows. Without it, there is no model.
        min_confidence: The least confidence of a candidate of the model's.
        rules: Whether rules may write and complete repairs.
    """

    keeps: Callable[[str], bool] | None
    min_confidence: float = 0.0
    rules: bool = True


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
        site: Where it is, in the front end's own terms.
        thorough: Whether to mend the other sure leaks of its variable too.
        banned: The repairs that the analyzer has refused, as the texts that they add.
        refusal: Why no more repairs are tried, once that is so.
        doubt: What the analyzer had against the latest banned repair.
        repairs: What repairs it now, as those texts.
        author: What wrote that.
        reason: What the repair does, or else why there is none.
        unproved: If its repair can only be a suggestion, what completes "We cannot tell ...".
        is_suggested: Whether the fixes have left it to `Mending.suggest`.
    """

    warning: Diagnostic
    site: Any
    thorough: bool = False
    banned: set[tuple[str, ...]] = dataclasses.field(default_factory=set)
    refusal: str = ""
    doubt: str = ""
    repairs: list[tuple[str, ...]] = dataclasses.field(default_factory=list)
    author: str = ""
    reason: str = ""
    unproved: str = ""
    is_suggested: bool = False


class Mending(Protocol):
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

    def could_do_more(self, task: Task) -> bool:
        """Says whether the task would get a wider repair if it were `thorough`."""
        ...

    def fix(self, writers: Writers) -> Asking:
        """Writes `fixes` anew, and marks the tasks that can only get a suggestion as `unproved`."""
        ...

    def suggest(self, writers: Writers) -> Asking:
        """Writes `suggestions` anew, for the tasks that are `is_suggested`."""
        ...


class Mender(Protocol):
    """A file that has warnings.

    Attributes:
        document: Its functions, and a note on each part that does not parse.
    """

    document: Document

    def function_at(self, line: int) -> Unit | None:
        """Returns the function that holds a line, if it parses."""
        ...

    def has_parameter(self, function: Unit, name: str) -> bool: ...

    def mending(self, function: Unit) -> Mending:
        """Starts on one of its functions, or raises `Declined`."""
        ...

    def rule(self, kind: Kind) -> Rule:
        """Names the repair of a kind of warning."""
        ...

    def imports(self, notes: Iterable[Note], before: int) -> list[Edit]:
        """Returns the edits above a line that bring in what a patch's notes ask for."""
        ...
