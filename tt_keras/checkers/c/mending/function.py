"""One function's warnings, repaired one after another."""

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tt_keras.checkers.c import applicability, checks, exits, first_values
from tt_keras.checkers.c.checks import Trial, paths
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.states import TooIntricate
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.mending import giving_up, locating, names, templates
from tt_keras.checkers.c.mending.site import Site
from tt_keras.checkers.c.mending.style import Style
from tt_keras.checkers.c.symbols import Symbols
from tt_keras.checkers.c.window import Window
from tt_keras.checkers.warnings import REPAIRED_TOO, Declined, Rewrite, Task, Writer
from tt_keras.frontends.base import Patch, Rejected
from tt_keras.frontends.c import document, syntax
from tt_keras.frontends.c.document import Function
from tt_keras.text import changes
from tt_keras.text.diagnostic import Diagnostic, Kind
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.text.subtraction import subtracted
from tt_keras.trees import NO_NODE, Tree, Vocabulary
from tt_keras.trees.results import Hypothesis

MODEL, RULE, BOTH = "model", "rule", "model and rule"
# Below this, a candidate of the model's comes after those of the rules.
_BEFORE_RULES = 0.1
# Where the code cannot confirm a bound, a size or a first value, the model must be this sure.
_WITHOUT_FLOW = 0.7
_BUILDS_ON_A_FIX = "its repair builds on a fix, so run again once that has been applied"


class Candidate(NamedTuple):
    """A repaired function, with its real names. A rule's confidence is 0."""

    tree: Tree
    author: str
    confidence: float = 0.0


class _Version(NamedTuple):
    study: Study
    patch: Patch
    confidence: float


class _NoFix(Exception):
    """A task's best repair is a suggestion. The message says what is unproved."""


class FunctionMending:
    """A `FunctionRepair`: a function and its tasks.

    Args:
        function: The function.
        symbols: Those of its file and its project.
        habits: Gives the ways in which its file's functions give up.
        style: Gives its file's style.

    Attributes:
        tasks: Its warnings.
        lines: Its lines.
        fixes: The repairs that are safe to apply.
        suggestions: The others.
    """

    def __init__(
        self,
        function: Function,
        symbols: Symbols,
        habits: Callable[[], exits.Habits],
        style: Callable[[], Style],
    ) -> None:
        self.function, self._habits, self._style = function, habits, style
        self.tasks: list[Task] = []
        self.lines = range(function.line, function.file.lines.number(function.spans[-1].start) + 1)
        self._original = Study(function.raw, symbols)
        self._now = self._fixed = _Version(self._original, Patch([], []), 1.0)
        self.fixes = self.suggestions = Rewrite(function.raw, function.raw, Patch([], []))
        self._is_suggesting = False
        # The tasks that wait, the current one's flaws that wait, and the function before that task.
        self._queue = collections.deque[Task]()
        self._waiting: list[Flaw] | None = None
        self._before = self._now
        self._window: Window | None = None

    def task_for(self, warning: Diagnostic, seen: Diagnostic) -> Task:
        """Makes a task of a warning that is `seen` at a place in this function.

        Raises:
            Declined: The warning is stale, doubtful or false.
        """
        try:
            site = Site(self.function, self._original, seen)
            self._flaws(site)
        except TooIntricate:
            raise Declined("the function is too intricate for our flow check") from None
        return Task(warning, site)

    def could_do_more(self, task: Task) -> bool:
        """Says whether the task's variable has other sure leaks."""
        return self._flaws(task.site, thorough=True) != self._flaws(task.site)

    def _flaws(self, site: Site, thorough: bool = False) -> list[Flaw]:
        return locating.flaws(site, self._habits, thorough)

    def start_fixes(self) -> None:
        """Starts to fix every task anew, each on top of the ones before it."""
        self._now, self._is_suggesting = _Version(self._original, Patch([], []), 1.0), False
        # The fixes may repair those that are known to have none of their own, so these come last.
        self._queue.extend(sorted(self._in_order(), key=lambda task: bool(task.unproved)))

    def start_suggestions(self) -> None:
        """Starts anew on the tasks that the fixes have left, on top of those."""
        self._now, self._is_suggesting = self._fixed._replace(confidence=1.0), True
        self._queue.extend(task for task in self._in_order() if task.is_suggested)

    def advance(self, writer: Writer) -> Tree | None:
        """Goes on until it is done, or returns a tree for which it lacks the writer's answer."""
        while self._queue:
            if question := self._attempt(self._queue[0], writer):
                return question
            self._queue.popleft()
        _, patch, confidence = self._now
        if self._is_suggesting:
            patch = Patch(self._beyond_fixes(patch), patch.notes)
            self.suggestions = Rewrite(self.fixes.after, self._tree, patch, confidence)
        else:
            self._fixed = self._now
            self.fixes = Rewrite(self.function.raw, self._tree, patch, confidence)
        return None

    @property
    def _tree(self) -> Tree:
        return self._now.study.code.tree

    def _in_order(self) -> list[Task]:
        """A new way out must copy the releases, so leaks go first."""
        return sorted(self.tasks, key=lambda t: (t.warning.kind == Kind.NULL, t.warning.line))

    def _attempt(self, task: Task, writer: Writer) -> Tree | None:
        try:
            if self._waiting is None:
                task.repairs, task.author, task.reason = [], "", task.refusal
                self._before = self._now
                self._waiting = [] if task.refusal else [*self._flaws(task.site, task.thorough)]
            while self._waiting:
                if question := self._mend(task, self._waiting[0], writer):
                    return question
                del self._waiting[0]
        except _NoFix as no_fix:
            self._now, task.repairs, task.author, task.reason = self._before, [], "", ""
            if not task.unproved:
                self._queue.append(task)
            task.unproved = str(no_fix)
        except (Declined, TooIntricate) as error:
            self._now, task.repairs, task.author = self._before, [], ""
            task.reason = (
                task.doubt or str(error) or "the function is too intricate for our flow check"
            )
        self._waiting = None
        return None

    def _mend(self, task: Task, flaw: Flaw, writer: Writer) -> Tree | None:
        study, so_far = self._now.study, Trial(self._original, self._now.study, flaw)
        if study is not self._original:
            if not paths.flaw_is_gone(so_far):
                twins = (t for t in self.tasks if t.repairs and t is not task)
                twin = next((t for t in twins if t.is_suggested == task.is_suggested), task)
                task.repairs, task.author = task.repairs or [()], task.author or twin.author
                task.reason = task.reason or REPAIRED_TOO
                task.unproved = twin.unproved if task.is_suggested else task.unproved
                return None
            if flaw.at not in so_far.moved:
                raise Declined("another repair has rewritten its statement")
            flaw = flaw._replace(
                at=so_far.moved[flaw.at], source=so_far.moved.get(flaw.source, NO_NODE)
            )
        if not task.is_suggested and (task.unproved or flaw.kind in applicability.OF_A_FAILURE):
            raise _NoFix(task.unproved or applicability.FAILURE)
        answers: list[Candidate] = []
        if decoder := writer.decoder:
            window = self._window or Window(study.code, flaw, decoder.vocabulary.has_leaf)
            self._window = None if window.tree in writer.answers else window
            if self._window:
                return window.tree
            floor = decoder.config.decoding.min_confidence
            answers = self._restored(window, writer.answers[window.tree], flaw, floor)
        objections = []
        for candidate in self._candidates(answers, flaw, writer):
            try:
                self._accept(task, flaw, candidate)
                return None
            except Rejected as rejected:
                objections.append((candidate.author != RULE, str(rejected)))
        # What is wrong with the plainest repair says the most about the warning.
        best = min(objections, key=lambda objection: objection[0], default=None)
        raise Declined(
            f"no repair passes our checks: {best[1]}"
            if best
            else "the code does not show how to repair it"
        )

    def _restored(
        self, window: Window, found: Sequence[Hypothesis], flaw: Flaw, floor: float
    ) -> list[Candidate]:
        """Answers that differ only in style pool their confidence."""
        pooled = collections.defaultdict[Tree, float](float)
        for hypothesis in found:
            try:
                tree = window.restore(hypothesis.tree, self.function.file.words)
            except Rejected:
                continue
            pooled[self._styled(names.renamed(self._now.study, tree), flaw)] += (
                hypothesis.confidence
            )
        is_a_guess = not flaw.subject or (
            flaw.kind == Kind.UNINITIALISED and not first_values.fitting(self._now.study, flaw).sure
        )
        floor = max(floor, _WITHOUT_FLOW) if is_a_guess else floor
        ranked = sorted(pooled.items(), key=lambda pair: -pair[1])
        return [Candidate(tree, MODEL, min(1.0, share)) for tree, share in ranked if share >= floor]

    def _candidates(
        self, answers: list[Candidate], flaw: Flaw, writer: Writer
    ) -> Iterator[Candidate]:
        study, seen = self._now.study, {self._tree}

        def listed() -> Iterator[Candidate]:
            for tree in templates.preferred(study, flaw) if writer.rules else ():
                yield Candidate(tree, RULE)
            yield from (answer for answer in answers if answer.confidence >= _BEFORE_RULES)
            for tree in templates.candidates(study, flaw) if writer.rules else ():
                yield Candidate(self._styled(tree, flaw), RULE)
            yield from answers

        for candidate in listed():
            if candidate.tree in seen:
                continue
            seen.add(candidate.tree)
            yield candidate
            if writer.rules and flaw.kind in (Kind.NULL, Kind.REALLOC):
                whole = self._styled(
                    giving_up.completed(study, Study(candidate.tree, study.symbols), flaw), flaw
                )
                if whole != candidate.tree:
                    yield Candidate(
                        whole, RULE if candidate.author == RULE else BOTH, candidate.confidence
                    )

    def _styled(self, tree: Tree, flaw: Flaw) -> Tree:
        return self._style().applied(self._now.study.code, tree, [flaw.subject])

    def _accept(self, task: Task, flaw: Flaw, candidate: Candidate) -> None:
        function, old = self.function, self._now.study
        patch = function.rewrite(candidate.tree, names.from_project(old, flaw))
        added = [edit for edit in patch.edits if edit not in self._now.patch.edits]
        key = tuple(f"{edit.start} {edit.replacement}" for edit in added)
        if key in task.banned:
            raise Rejected(task.doubt)
        new = Study(candidate.tree, old.symbols)
        trial = Trial(old, new, flaw, function.file.text, function.spans, added)
        if reason := checks.objection(trial) or self._style().objection(old.code, new.code):
            raise Rejected(reason)
        unproved = applicability.unproved(trial)
        if task.is_suggested:
            own = self._beyond_fixes(patch)
            if self.fixes.patch.edits and not self._stands_alone(own):
                raise Declined(_BUILDS_ON_A_FIX)
            task.unproved = unproved or task.unproved
            added = [edit for edit in own if any(_touches(edit, other) for other in added)] or own
        elif unproved:
            raise _NoFix(unproved)
        self._now = _Version(new, patch, min(self._now.confidence, candidate.confidence))
        said = changes.in_words(function.file.text, added or patch.edits).removesuffix(".")
        task.author = candidate.author if task.author in ("", candidate.author) else BOTH
        task.reason = task.reason if task.repairs else said[0].lower() + said[1:]
        task.repairs.append(key)

    def _beyond_fixes(self, patch: Patch) -> list[Edit]:
        """Returns what a patch adds to the fixes, as edits that can be made with or without them.

        Raises:
            Declined: It changes a fix, or uses a variable that one declares.
        """
        edits = subtracted(self.function.file.text, patch.edits, self.fixes.patch.edits)
        declared = syntax.local_names(self.fixes.after) - self.function.variables
        if edits is None or any(
            declared.intersection(changes.tokens(x.replacement)) for x in edits
        ):
            raise Declined(_BUILDS_ON_A_FIX)
        return edits

    def _stands_alone(self, edits: Sequence[Edit]) -> bool:
        """Says whether a suggestion adds no fault if the fixes are not applied."""
        file, end = self.function.file, self.function.spans[-1].end
        text = apply_edits(file.text[:end], edits)[file.lines.start(self.function.line) :]
        for alone in document.read(text, Vocabulary([], []), "a.c").units[-1:]:
            assert isinstance(alone, Function)
            trial = Trial(self._original, Study(alone.raw, self._original.symbols))
            return not checks.objection(trial, [paths.no_new_fault])
        return False


def _touches(one: Edit, other: Edit) -> bool:
    return one.start <= other.end and other.start <= one.end
