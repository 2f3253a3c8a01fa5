"""One function's warnings, repaired one after another."""

import collections
import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, NoReturn

from tt_keras.checkers.c import judging, rules
from tt_keras.checkers.c.analysis.dataflow import Claims
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.analysis.state import TooComplex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.judging import Candidate, Judge
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules.base import Rule
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.c.style import Style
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

_BUILDS_ON_A_FIX = "its repair builds on a fix, so run again once that has been applied"
_TOO_COMPLEX = "we cannot tell, because {} has more paths than our analysis can follow"
# Without a subject whose paths we follow, the model must be this sure.
_WITHOUT_FLOW = 0.7
_MAX_STEPS = 40


class _Version(NamedTuple):
    function: FunctionAnalysis
    patch: Patch
    confidence: float


class FunctionRepair:
    """A `warnings.FunctionRepair`: a function and its tasks.

    Args:
        unit: The function.
        scope: That of its file.
        by_kind: The rules.
        style: Gives its file's style.
    """

    def __init__(
        self, unit: Function, scope: Scope, by_kind: Mapping[Kind, Rule], style: Callable[[], Style]
    ) -> None:
        self.function, self._rules, self._style = unit, by_kind, style
        self.tasks: list[Task] = []
        self.lines = range(unit.line, unit.file.lines.number(unit.spans[-1].start) + 1)
        self._original = FunctionAnalysis(unit.raw, scope)
        self._now = self._fixed = self._before = _Version(self._original, Patch([], []), 1.0)
        self.fixes = self.suggestions = Rewrite(unit.raw, unit.raw, Patch([], []))
        self._is_suggesting, self._queue = False, collections.deque[Task]()
        # In the latest version: the current task's flaw, and the first that it has repaired.
        self._flaw: Flaw | None = None
        self._first: Flaw | None = None
        self._window: Window | None = None

    def task_for(self, warning: Diagnostic, seen: Diagnostic) -> Task:
        """Makes a task of a warning that is `seen` at a place in this function.

        Raises:
            Declined: The warning is stale, doubtful or false.
        """
        try:
            site = Site(self.function, self._original, seen)
            if claims := self._rules[seen.kind].claims(site):
                known = self._original.claims
                claims = Claims(known.acquirers | claims.acquirers, known.needed | claims.needed)
                self._original = FunctionAnalysis(self.function.raw, self._original.scope, claims)
                site = Site(self.function, self._original, seen)
            return Task(warning, rules.locate(self._rules, site))
        except TooComplex:
            raise Declined(_TOO_COMPLEX.format(self.function.name)) from None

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
        function, patch, confidence = self._now
        if self._is_suggesting:
            patch = Patch(self._beyond_fixes(patch) or [], patch.notes)
            self._original.forget_versions()
            self.suggestions = Rewrite(self.fixes.after, function.code.tree, patch, confidence)
        else:
            self._fixed = self._now
            self.fixes = Rewrite(self.function.raw, function.code.tree, patch, confidence)
        return None

    def _in_order(self) -> list[Task]:
        """A new way out must copy the releases, so it comes last."""
        order = {Kind.NULL: 2, Kind.REALLOC: 1}
        return sorted(
            self.tasks,
            key=lambda task: (
                order.get(task.site.kind, 0),
                task.site.source if task.site.kind == Kind.NULL else 0,
                task.warning.line,
            ),
        )

    def _attempt(self, task: Task, writer: Writer) -> Tree | None:
        try:
            if not self._window:
                task.repairs, task.author, task.reason = [], "", task.refusal
                self._before, self._first = self._now, None
                self._flaw = None if task.refusal else self._left_of(task)
            while self._flaw and len(task.repairs) < _MAX_STEPS:
                if question := self._step(task, self._flaw, writer):
                    return question
        except (Declined, TooComplex) as error:
            if self._gives_up(task):
                task.reason = task.doubt or str(error) or _TOO_COMPLEX.format(self.function.name)
        self._window = None
        return None

    def _gives_up(self, task: Task) -> bool:
        """Takes back half a repair. But one exit of a leak does not cost the others theirs."""
        if task.site.kind != Kind.LEAK:
            self._now, task.repairs, task.author = self._before, [], ""
        return not task.repairs

    def _left_of(self, task: Task) -> Flaw | None:
        """Returns what the earlier repairs have left of a task's flaw."""
        now, flaw = self._now.function, task.site
        if now is self._original:
            return self._rules[flaw.kind].remaining(now, flaw) or self._decline(flaw)
        moved = Change(self._original, now).moved
        at, source = (moved.get(index, NO_NODE) for index in (flaw.at, flaw.source))
        if at == NO_NODE and flaw.kind != Kind.LEAK and not flaw.subject:
            raise Declined("another repair has rewritten its statement")
        left = (
            None
            if at == source == NO_NODE
            else self._rules[flaw.kind].remaining(
                now, flaw._replace(at=at if at != NO_NODE else source, source=source)
            )
        )
        if not left:
            twins = (x for x in self.tasks if x.repairs and x.is_suggested == task.is_suggested)
            twin = next(twins, task)
            task.repairs, task.author, task.reason = [()], twin.author, REPAIRED_TOO
            task.unproved = twin.unproved if task.is_suggested else task.unproved
        return left

    def _decline(self, flaw: Flaw) -> NoReturn:
        raise Declined(
            "it is false: the program ends there, so nothing is lost"
            if flaw.kind == Kind.REALLOC and self._original.is_proof
            else "we cannot tell how it would come about"
        )

    def _step(self, task: Task, flaw: Flaw, writer: Writer) -> Tree | None:
        """Repairs a flaw, or one exit of a leak."""
        function, rule = self._now.function, self._rules[flaw.kind]
        if task.unproved and not task.is_suggested and not task.repairs:
            self._flaw = None
            return None
        judge, answers = Judge(self.function, function, rule, flaw, self._style), list[Candidate]()
        if (decoder := writer.decoder) and decoder.vocabulary.has_leaf(f"<{flaw.kind}>"):
            window = self._window or Window(function.code, flaw, decoder.vocabulary.has_leaf)
            self._window = None if window.tree in writer.answers else window
            if self._window:
                return window.tree
            floor = decoder.config.decoding.min_confidence
            floor = floor if flaw.subject else max(floor, _WITHOUT_FLOW)
            answers = self._restored(window, writer.answers[window.tree], judge, floor)
        reason = ""
        for repair in judge.repairs(answers, writer.rules):
            if repair.candidate.unproved and not task.is_suggested:
                if self._gives_up(task):
                    task.unproved, task.reason = repair.candidate.unproved, ""
                    key = rule.setting_for(function, flaw)
                    task.setting = "" if key in rule.on_failure else key
                    self._queue.append(task)
                self._flaw = None
                return None
            try:
                self._accept(task, repair)
            except Rejected as rejected:
                reason = reason or str(rejected)
                continue
            moved, first = Change(function, repair.function).moved, self._first or flaw
            at, source = (moved.get(index, NO_NODE) for index in (first.at, first.source))
            self._first = first._replace(at=at, source=source)
            self._flaw = self._rules[first.kind].following(repair.function, self._first)
            return None
        raise Declined(reason or judge.why_not())

    def _restored(
        self, window: Window, found: Sequence[Hypothesis], judge: Judge, floor: float
    ) -> list[Candidate]:
        """Answers that differ only in style pool their confidence."""
        pooled = collections.defaultdict[Tree, float](float)
        for hypothesis in found:
            with contextlib.suppress(Rejected):
                tree = window.restore(hypothesis.tree, self.function.file.words)
                pooled[judge.styled(judging.renamed(self._now.function, tree))] += (
                    hypothesis.confidence
                )
        ranked = sorted(pooled.items(), key=lambda pair: -pair[1])
        return [
            Candidate(x, judging.MODEL, min(1.0, share)) for x, share in ranked if share >= floor
        ]

    def _accept(self, task: Task, repair: judging.Repair) -> None:
        candidate, function, patch, _ = repair
        added = [edit for edit in patch.edits if edit not in self._now.patch.edits]
        if (key := tuple(f"{edit.start} {edit.replacement}" for edit in added)) in task.banned:
            raise Rejected(task.doubt)
        if task.is_suggested:
            if (own := self._beyond_fixes(patch)) is None or not self._stands_alone(own):
                raise Declined(_BUILDS_ON_A_FIX)
            task.unproved = candidate.unproved or task.unproved
            added = [edit for edit in own if any(_touches(edit, other) for other in added)] or own
        self._now = _Version(function, patch, min(self._now.confidence, candidate.confidence))
        said = changes.in_words(self.function.file.text, added or patch.edits).removesuffix(".")
        task.author = candidate.author if task.author in ("", candidate.author) else judging.BOTH
        task.reason = task.reason if task.repairs else said[0].lower() + said[1:]
        task.repairs.append(key)

    def _beyond_fixes(self, patch: Patch) -> list[Edit] | None:
        """Returns what a patch adds to the fixes, unless it changes one or uses its variable."""
        edits = subtracted(self.function.file.text, patch.edits, self.fixes.patch.edits)
        declared = syntax.local_names(self.fixes.after) - self.function.variables
        words = (word for edit in edits or () for word in changes.tokens(edit.replacement))
        return edits if declared.isdisjoint(words) else None

    def _stands_alone(self, edits: Sequence[Edit]) -> bool:
        """Says whether a suggestion would add no fault if the fixes were not applied."""
        if not self.fixes.patch.edits:
            return True
        file, end = self.function.file, self.function.spans[-1].end
        text = apply_edits(file.text[:end], edits)[file.lines.start(self.function.line) :]
        for alone in document.read(text, Vocabulary([], []), "a.c").units[-1:]:
            assert isinstance(alone, Function)
            with contextlib.suppress(Rejected):
                Change(self._original, self._original.changed(alone.raw)).check()
                return True
        return False


def _touches(one: Edit, other: Edit) -> bool:
    return one.start <= other.end and other.start <= one.end
