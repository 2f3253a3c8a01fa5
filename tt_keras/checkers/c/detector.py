"""Finds a file's flaws without a warning, and judges a model's repairs of them as any others."""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tt_keras.checkers.c import form, judging, naming
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.analysis.state import TooComplex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.judging import Candidate, Judge
from tt_keras.checkers.c.rules.base import Diagnosis, Rule, Weight
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.style import Style
from tt_keras.frontends.base import Patch, Rejected
from tt_keras.frontends.c.document import Function
from tt_keras.text import changes
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_BY_RULE = (Kind.LEAK, Kind.DOUBLE_FREE, Kind.USE_AFTER_FREE)
_MAX_REPAIRS, _MAX_STYLE_SAMPLE = 8, 40


class Evidence(NamedTuple):
    """A repair, the name of its kind, and the diagnosis behind it."""

    diagnosis: Diagnosis
    rule: changes.Rule
    patch: Patch
    tree: Tree
    unproved: str


def checked_patch(unit: Function, corrected: Tree, scope: Scope) -> Patch:
    """Like `Function.patch`, and also rejects what a compiler would."""
    patch, old = unit.patch(corrected), FunctionAnalysis(unit.raw, scope)
    form.check(old, old.changed(unit.shown(corrected)), unit.file.text, unit.spans, patch.edits)
    return patch


class Detector:
    """The flaws of one function.

    Args:
        unit: The function.
        scope: That of its file.
        rules: Each kind's.
        signs: The kinds of which its file alone shows a sign. Only those are looked for, since
            reading the project takes time.
    """

    def __init__(
        self, unit: Function, scope: Scope, rules: Mapping[Kind, Rule], signs: Sequence[Kind]
    ) -> None:
        self._unit, self._scope, self._rules, self._signs = unit, scope, rules, signs

    @functools.cached_property
    def _function(self) -> FunctionAnalysis:
        return FunctionAnalysis(self._unit.raw, self._scope)

    @functools.cached_property
    def diagnoses(self) -> list[Diagnosis]:
        """Those that its code bears out, the surest first."""
        if not (rules := [self._rules[kind] for kind in self._signs]):
            return []
        return sorted(self._detect(self._function, rules), key=lambda found: -found.weight)

    @property
    def is_sure(self) -> bool:
        """Whether it is sure to have a flaw."""
        return any(found.weight == Weight.SURE for found in self.diagnoses)

    def backs(self, corrected: Tree) -> Evidence | None:
        """Returns the evidence for a model's candidate, if it repairs a flaw and adds none."""
        for diagnosis in self.diagnoses:
            judge = self._judge(self._function, diagnosis.flaw)
            with contextlib.suppress(Rejected, TooComplex):
                self._unit.patch(corrected)
                repair = judge.judged(Candidate(self._unit.shown(corrected), judging.MODEL))
                is_own = any(
                    judging.is_same(x.tree, repair.candidate.tree, self._function)
                    for x in judge.proposed()
                )
                if (
                    is_own
                    or not repair.candidate.unproved
                    or diagnosis.flaw.kind == Kind.UNINITIALISED
                ):
                    return _evidence(diagnosis, repair)
        return None

    def writes(self) -> Evidence | None:
        """Fixes its sure leaks and wrong releases by rule."""
        function, first, last = self._function, None, None
        flaws = self.diagnoses
        with contextlib.suppress(TooComplex):
            for _ in range(_MAX_REPAIRS):
                sure = (x for x in flaws if x.weight == Weight.SURE and x.flaw.kind in _BY_RULE)
                found = ((x, next(self._judge(function, x.flaw).repairs([]), None)) for x in sure)
                if not (
                    step := next(((x, y) for x, y in found if y and not y.candidate.unproved), None)
                ):
                    break
                first, last = first or step[0], step[1]
                flaws = list(
                    self._detect(
                        function := last.function,
                        [self._rules[Kind.LEAK], self._rules[Kind.DOUBLE_FREE]],
                    )
                )
        return _evidence(first, last) if first and last else None

    def _detect(self, function: FunctionAnalysis, rules: Iterable[Rule]) -> Iterator[Diagnosis]:
        for rule in rules:
            with contextlib.suppress(TooComplex):
                yield from (x for x in rule.detect(function) if x.weight != Weight.REFUTED)

    def _judge(self, function: FunctionAnalysis, flaw: Flaw) -> Judge:
        return Judge(self._unit, function, self._rules[flaw.kind], flaw, lambda: self._style)

    @functools.cached_property
    def _style(self) -> Style:
        sample = itertools.islice(self._unit.file.functions, _MAX_STYLE_SAMPLE)
        return Style([self._function.code, *(Code(other.raw) for other in sample)])


def _evidence(diagnosis: Diagnosis, repair: judging.Repair) -> Evidence:
    flaw = diagnosis.flaw
    is_file = flaw.kind == Kind.LEAK and re.search("clos|va_end", str(flaw.hint))
    rule = naming.BY_ID[Kind.RESOURCE_LEAK if is_file else flaw.kind]
    return Evidence(diagnosis, rule, repair.patch, repair.candidate.tree, repair.candidate.unproved)
