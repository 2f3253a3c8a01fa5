"""Asks a C file for evidence of the flaws that a model would repair without a warning."""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from tt_keras.checkers.c import applicability, checks, evidence, rules
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.checks import Trial, intent
from tt_keras.checkers.c.evidence import Sign, Weight, unseen
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.mending import templates
from tt_keras.checkers.c.mending.style import Style
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.symbols import Symbols
from tt_keras.frontends.base import Document, Patch, Rejected, Unit
from tt_keras.frontends.c.document import Function
from tt_keras.text.changes import Rule
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_BY_RULE = (Kind.LEAK, Kind.DOUBLE_FREE, Kind.USE_AFTER_FREE)
_MAX_REPAIRS, _MAX_STYLE_SAMPLE = 8, 40


class Testimony(NamedTuple):
    """A repair, and the evidence for it.

    Attributes:
        rule: The kind of flaw.
        reason: What the code shows, as a clause.
        is_sure: Whether that leaves no doubt of the flaw.
        patch: The repair.
        tree: The repaired unit, with the text's own names.
        unproved: If the repair is only a suggestion, what completes "We cannot tell ...".
    """

    rule: Rule
    reason: str
    is_sure: bool
    patch: Patch
    tree: Tree
    unproved: str = ""


@functools.lru_cache(maxsize=1)
def own_symbols(text: str) -> Symbols:
    """Returns what a file says about its names."""
    return Symbols().within(text)


def checked_patch(function: Function, corrected: Tree, symbols: Symbols) -> Patch:
    """Like `Function.patch`, and also rejects what a compiler would."""
    patch = function.patch(corrected)
    old, new = (Study(tree, symbols) for tree in (function.raw, function.shown(corrected)))
    trial = Trial(old, new, None, function.file.text, function.spans, patch.edits)
    if reason := checks.objection(trial, checks.FORM):
        raise Rejected(reason)
    return patch


class Witness:
    """The evidence in one file's functions.

    Args:
        document: The file.
        project: The symbols of the files around it. If they are slow to read, they are read only
            for a function that has a candidate, or that its own file shows to be flawed.
    """

    def __init__(self, document: Document, project: Symbols | None = None) -> None:
        self._project = project
        self._tables: list[Symbols] = []
        for function in document.units[:1]:
            assert isinstance(function, Function)
            self._tables = [own_symbols(function.file.text)]
            if project is not None:
                self._tables.append(project.within(function.file.text))

    @property
    def asked_project(self) -> bool:
        """Whether anything about this file so far has depended on the files around it."""
        return any(symbols.was_asked for symbols in self._tables[1:])

    def clears(self, unit: Unit) -> bool:
        """Says that a function has no sign of a flaw, unless the model would say so sooner."""
        assert isinstance(unit, Function)
        if self._project is not None and not self._project.is_quick_to_read:
            return False
        return not any(_signs(unit, Study(unit.raw, self._tables[-1])))

    def is_sure(self, unit: Unit) -> bool:
        """Says whether a function is sure to have a flaw."""
        assert isinstance(unit, Function)
        return all(any(_sure(unit, Study(unit.raw, symbols))) for symbols in self._tables)

    def patch(self, unit: Unit, corrected: Tree) -> Patch | None:
        """Returns the edits that make a candidate, unless it cannot stand there."""
        assert isinstance(unit, Function)
        try:
            return checked_patch(unit, corrected, self._tables[-1])
        except Rejected:
            return None

    def backs(self, unit: Unit, corrected: Tree) -> Testimony | None:
        """Returns the evidence for a candidate, if it mends a flaw and adds none."""
        assert isinstance(unit, Function)
        if not (patch := self.patch(unit, corrected)):
            return None
        old, new = (Study(tree, self._tables[-1]) for tree in (unit.raw, unit.shown(corrected)))
        signs = sorted(_signs(unit, old), key=lambda sign: -sign.weight)
        found = (sign for sign in signs if _mends(unit, old, new, patch, sign))
        return next((_testimony(sign, patch, old, new) for sign in found), None)

    def unproved(self, unit: Unit, corrected: Tree) -> str:
        """Returns what makes a candidate only a suggestion, whatever its flaw."""
        assert isinstance(unit, Function)
        old, new = (Study(tree, self._tables[-1]) for tree in (unit.raw, unit.shown(corrected)))
        return applicability.unproved(Trial(old, new))

    def writes(self, unit: Unit) -> Testimony | None:
        """Fixes by rule the sure faults of what the standard library gives out in C."""
        assert isinstance(unit, Function)
        study, said = Study(unit.raw, self._tables[-1]), None
        # In C++, a constructor can take what a destructor releases.
        for _ in range(0 if unit.file.cpp else _MAX_REPAIRS):
            steps = (
                _testimony(sign, patch, study, new) for sign, patch, new in _steps(unit, study)
            )
            if not (step := next((x for x in steps if not x.unproved), None)):
                break
            said = (said or step)._replace(patch=step.patch, tree=step.tree)
            study = Study(step.tree, study.symbols)
        return said


def _steps(function: Function, old: Study) -> Iterator[tuple[Sign, Patch, Study]]:
    for sign in (sign for sign in _sure(function, old) if sign.flaw.kind in _BY_RULE):
        sample = itertools.islice(function.file.functions, _MAX_STYLE_SAMPLE)
        style = Style([old.code, *(Code(other.raw) for other in sample)])
        for tree in templates.candidates(old, sign.flaw):
            new = Study(style.applied(old.code, tree, [sign.flaw.subject]), old.symbols)
            try:
                patch = function.rewrite(new.code.tree)
            except Rejected:
                continue
            if _mends(function, old, new, patch, sign):
                yield sign, patch, new


def _signs(function: Function, study: Study) -> Iterator[Sign]:
    for sign in (sign for sign in evidence.signs(study) if sign.weight != Weight.REFUTED):
        # In C++, a type that we do not know is most likely a class with a constructor.
        if (
            function.file.cpp
            and sign.flaw.kind == Kind.UNINITIALISED
            and sign.weight != Weight.SURE
        ):
            continue
        body = function.file.text[function.spans[0].start : function.spans[-1].end]
        if not unseen.may_matter(study, sign.flaw, body, function.hidden):
            yield sign


def _sure(function: Function, study: Study) -> Iterator[Sign]:
    return (sign for sign in _signs(function, study) if sign.weight == Weight.SURE)


def _mends(function: Function, old: Study, new: Study, patch: Patch, sign: Sign) -> bool:
    trial = Trial(old, new, sign.flaw, function.file.text, function.spans, patch.edits)
    if sign.fixes:
        # A condition that never changed its outcome hid paths, whose faults are not the repair's.
        hid_paths = (sign.flaw.kind, sign.weight) == (Kind.ASSIGNMENT, Weight.SURE)
        return intent.mends(trial, sign) and (
            hid_paths or not checks.objection(trial, checks.HARMLESS)
        )
    return not checks.objection(trial)


def _testimony(sign: Sign, patch: Patch, old: Study, new: Study) -> Testimony:
    flaw = sign.flaw
    is_file = flaw.kind == Kind.LEAK and "free" not in (flaw.hint or ex.NOTHING).leaves()
    rule = rules.BY_ID[Kind.RESOURCE_LEAK if is_file else flaw.kind]
    unproved = applicability.unproved(Trial(old, new, flaw))
    return Testimony(rule, sign.reason, sign.weight == Weight.SURE, patch, new.code.tree, unproved)
