"""What each kind of flaw has: a way to find it, templates, and the obligations of a repair."""

import abc
import contextlib
import enum
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tt_keras.checkers.c.analysis.dataflow import Claims
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Harm
from tt_keras.checkers.c.analysis.state import TooComplex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c.syntax import without_grouping
from tt_keras.text.diagnostic import Kind, Role
from tt_keras.trees import NO_NODE, Tree


class Weight(enum.IntEnum):
    """How much the code bears a flaw out."""

    REFUTED = 0
    LIKELY = 1
    SURE = 2


class Diagnosis(NamedTuple):
    """What the code itself says about a flaw.

    Attributes:
        flaw: What a warning about it would say.
        weight: How strong the evidence is.
        reason: What the code shows, as a clause.
        node: The position of the node that is wrong, if `repairs` are given.
        repairs: The nodes that may take its place.
    """

    flaw: Flaw
    weight: Weight
    reason: str
    node: int = NO_NODE
    repairs: Sequence[Tree] = ()


class Proposal(NamedTuple):
    """A repaired function, and what its rule could not establish, to follow "We cannot tell".

    If it `is_guess`, a model's suggestion is the better one. One that `is_for_hidden_code` is
    clumsy, and only for a function that we could not parse whole.
    """

    tree: Tree
    unproved: str = ""
    is_guess: bool = False
    is_for_hidden_code: bool = False


class Rule(abc.ABC):
    """A kind of flaw. A repair that meets `Change.check` and `obligations` is a fix.

    Args:
        on_failure: The user's statement for each function whose failure it is to meet.
    """

    # The faults that `detect` looks for, and what is unproved about a repair of an unknown form.
    harms: Sequence[Harm] = ()
    unproved_form = "whether the function still does what it is meant to"

    def __init__(self, on_failure: Mapping[str, Sequence[Tree]]) -> None:
        self.on_failure = on_failure

    def is_worth_a_look(self, code: Code) -> bool:
        """Says, from the text alone and quickly, whether `detect` may find anything."""
        return True

    def shows_a_sign(self, function: FunctionAnalysis) -> bool:
        """Says whether a function may have such a flaw, if its project is not known."""
        with contextlib.suppress(TooComplex):
            return bool(self.harms and function.faults(*self.harms))
        return False

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        """Yields the flaws that a function shows without a warning."""
        return iter(())

    def claims(self, site: Site) -> Claims | None:
        """Returns what the analysis would have to believe of a warning to see its flaw."""
        return None

    @abc.abstractmethod
    def locate(self, site: Site) -> Flaw:
        """Returns the flaw that a warning stands for, or raises `Declined` with the verdict."""

    @abc.abstractmethod
    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        """Returns what is left of a flaw in this version of its function, if anything."""

    @abc.abstractmethod
    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        """Yields its own repairs, best first."""

    @abc.abstractmethod
    def obligations(self, change: Change, flaw: Flaw) -> str:
        """Returns what is unproved about any repair, or raises `Rejected` if the flaw remains."""

    def following(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        """Returns the next flaw behind the same warning, once one has been repaired."""
        return None

    def vouches_for(self, change: Change, flaw: Flaw) -> bool:
        """Says whether a repair that is none of its own proposals has a form that can be proved."""
        return False

    def setting_for(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        """Returns the key of `on_failure` that would settle how to repair it, if there is one."""
        return ""

    def why_not(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        """Says, of the user's code, why there is no repair."""
        return "true, but the code does not show how to repair it"


class PatternRule(Rule):
    """A flaw that shows without following paths, and whose diagnosis lists its repairs."""

    def is_proved(self, found: Diagnosis) -> bool:
        """Says whether a diagnosis's repairs leave every sound run as it was, and hide nothing."""
        return found.weight == Weight.SURE

    def shows_a_sign(self, function: FunctionAnalysis) -> bool:
        return any(self.detect(function)) or self.needs_the_project(function.code)

    def needs_the_project(self, code: Code) -> bool:
        """Says whether a definition in a header may be all that shows such a flaw."""
        return False

    def locate(self, site: Site) -> Flaw:
        flaw = Flaw(site.warning.kind, site.at, source=site.related(Role.ACQUIRED))
        found = self._near(site.function, flaw)
        if found and all(diagnosis.weight == Weight.REFUTED for diagnosis in found):
            raise Declined(f"we cannot tell what is wrong, since it seems that {found[0].reason}")
        return flaw

    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        return flaw

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        for found in (x for x in self._near(function, flaw) if x.weight != Weight.REFUTED):
            for repair in found.repairs:
                tree = function.code.replaced(found.node, [repair])
                yield Proposal(tree, "" if self.is_proved(found) else self.unproved_form)

    def obligations(self, change: Change, flaw: Flaw) -> str:
        code, new = change.old.code, without_grouping(change.new.code.tree)
        for found in (x for x in self.detect(change.old) if x.weight == Weight.REFUTED):
            if new in (without_grouping(code.replaced(found.node, [x])) for x in found.repairs):
                raise Rejected(found.reason)
        return ""

    def why_not(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        return f"we cannot tell {self.unproved_form}"

    def _near(self, function: FunctionAnalysis, flaw: Flaw) -> list[Diagnosis]:
        """A warning may be at a use, where the flaw is in its loop or in its allocation."""
        code, found = function.code, list(self.detect(function))
        used = [x for x in code.own_nodes(flaw.at) if x.is_leaf and x.label in code.declarations]
        sources = [flaw.source, *(code.last_assignment(flaw.at, x) for x in used)]
        around = [x for x in code.above(flaw.at) if code.nodes[x].label in ("for", "case")]
        for places in ([flaw.at], around, sources):
            if near := [x for x in found if x.flaw.at in places]:
                return near
        return []


def about(
    code: Code, node: int, kind: Kind, verdict: tuple[Weight, str], *repairs: Tree
) -> Diagnosis:
    """Makes the diagnosis of one node."""
    return Diagnosis(Flaw(kind, code.statement_at(node)), *verdict, node, repairs)


def each(code: Code, *labels: str) -> Iterator[tuple[int, Tree]]:
    """Yields the parents with these labels, after their positions."""
    found = enumerate(code.nodes)
    return ((i, node) for i, node in found if node.label in labels and not node.is_leaf)
