"""The checker of C and C++."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tt_keras import files
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import naming, rules, screening, window
from tt_keras.checkers.c.analysis.project import Project
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.detector import Detector, Evidence, checked_patch
from tt_keras.checkers.c.file import FileRepair
from tt_keras.checkers.c.rules import failing
from tt_keras.checkers.c.rules.base import Weight
from tt_keras.checkers.findings import Repair
from tt_keras.checkers.interface import Checker, Request, Result, Review, Text
from tt_keras.checkers.repairs import Repairs
from tt_keras.checkers.warnings import WarningChecker
from tt_keras.frontends.base import Patch, Rejected, Unit
from tt_keras.frontends.c import document
from tt_keras.text import changes
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.results import Decoded, Hypothesis
from tt_keras.trees.status import Status

# The least confidence of a repair whose flaw is sure, whether a model or a rule wrote it.
SURE = 0.85
# Even then, a model must give its candidate this much.
MIN_WITH_EVIDENCE = 0.1


class CChecker(WarningChecker):
    """Our analysis reads tree-sitter's trees. For Clang's, this only names the repairs."""

    rules = tuple(naming.RULES)

    def review(self, texts: Sequence[Text], request: Request) -> Review:
        wants_evidence = request.decoder.config.decoding.evidence and self._has_analysis
        return (EvidenceReview if wants_evidence else Review)(self, texts, request)

    def patch(self, unit: Unit, corrected: Tree) -> Patch:
        if isinstance(unit, document.Function):
            return checked_patch(unit, corrected, Scope.of(unit.file.text))
        return unit.patch(corrected)

    def rule_for(self, change: changes.Change) -> changes.Rule:
        return naming.rule_for(change)

    def project(self, paths: Sequence[str], more: Sequence[files.PathLike] = ()) -> Project | None:
        return Project(paths, more) if self._has_analysis else None

    def reads_warnings(self, vocabulary: Vocabulary) -> bool:
        return window.reads_warnings(vocabulary)

    def is_source(self, path: str) -> bool:
        return not path.lower().endswith(document.HEADER_SUFFIXES)

    def open(
        self, path: str, text: str, project: Project, on_failure: Mapping[str, str]
    ) -> FileRepair:
        scope, stated = Scope.of(text, project), failing.stated(on_failure)
        # A function that we cannot see is taken at the user's word.
        scope.source.fatal.update(ex.callee(ex.expression_of(x[-1])) for x in stated.values())
        return FileRepair(path, text, scope, rules.by_kind(stated))

    @property
    def _has_analysis(self) -> bool:
        return self.language.data.front_end == "c"


class EvidenceReview(Review):
    """Makes a finding only where the code gives evidence of the flaw that a candidate repairs."""

    def __init__(self, checker: Checker, texts: Sequence[Text], request: Request) -> None:
        super().__init__(checker, texts, request)
        assert isinstance(request.project, Project | None)
        self._signs = screening.signs(texts, request.decoder)
        self._scopes = [Scope.of(text.content, request.project) for text in texts]
        # By each unit's id, since twins in two files may differ in their evidence.
        self._detectors, self._settled = dict[int, Detector](), dict[int, Decoded]()

    def prepare(self) -> None:
        by_kind = rules.by_kind({})
        for text, scope, own in zip(self.texts, self._scopes, self._signs, strict=True):
            for unit in (x for x in text.document.units if isinstance(x, document.Function)):
                kinds = own.get(unit.node.start_byte)
                self._detectors[id(unit)] = detector = Detector(unit, scope, by_kind, kinds or ())
                # Without a flaw that the code shows, no candidate could be backed.
                if self.request.listing != "all" and not detector.diagnoses:
                    status = Status.TOO_LARGE if kinds is None else Status.OK
                    self._settled[id(unit)] = Decoded(status, [])

    @property
    def units(self) -> list[Unit]:
        return [unit for unit in super().units if id(unit) not in self._settled]

    def results(self) -> list[Result]:
        flawed = [x for text in self.texts for x in text.document.units if self._is_flawed(x)]
        if self.request.min_confidence > MIN_WITH_EVIDENCE:
            trees = [unit.tree for unit in flawed]
            deeper = zip(trees, self.request.decoder.decode(trees, MIN_WITH_EVIDENCE), strict=True)
            self.proposed.update((tree, x) for tree, x in deeper if x.status == Status.OK)
        rivals, results = self.rivals(), []
        for text, scope in zip(self.texts, self._scopes, strict=True):
            repairs, result = self.repairs(text), Result([], [], list(text.document.notes))
            for unit in text.document.units:
                status, candidates = self._settled.get(id(unit)) or self.proposed[unit.tree]
                if status != Status.OK:
                    result.notes.append(self.skipped(unit, status))
                if status != Status.OK or id(unit) in self._settled:
                    continue
                made = list(self._evident(repairs, unit, candidates))
                best = made[0] if made else None
                others = list(self._alternatives(repairs, unit, rivals.get(unit.tree, ()), scope))
                # A suggestion may never be applied, so it must not hide a fix.
                fix = next((repair for repair in made if not repair.unproved), None)
                if best and fix and best.unproved and not best.touches(fix):
                    result.findings.extend(filter(None, [repairs.finding(unit, [fix])]))
                    others = [other for other in others if not other.touches(fix)]
                elif fix:
                    best = fix
                self.add(result, repairs, unit, best, others)
            notes = repairs.audible(result.notes)
            results.append(result._replace(notes=notes, used_project=scope.source.used_project))
        return results

    def _is_flawed(self, unit: Unit) -> bool:
        is_read = id(unit) not in self._settled and self.proposed[unit.tree].status == Status.OK
        return is_read and self.request.min_confidence <= SURE and self._detectors[id(unit)].is_sure

    def _evident(
        self, repairs: Repairs, unit: Unit, candidates: Iterable[Hypothesis]
    ) -> Iterator[Repair]:
        """Yields the confident candidates that the code gives evidence for, up to the first fix."""
        detector, is_flawed = self._detectors[id(unit)], self._is_flawed(unit)
        threshold = self.request.min_confidence
        least = min(threshold, MIN_WITH_EVIDENCE) if is_flawed else threshold
        for found in (x for x in candidates if x.confidence >= least and x.tree != unit.tree):
            if not (said := detector.backs(found.tree)):
                continue
            if said.diagnosis.weight == Weight.SURE and found.confidence < SURE and is_flawed:
                yield _sure(repairs, said, "The code shows that")
            elif found.confidence >= threshold:
                yield repairs.repair(said.patch, said.tree, found.confidence, said.unproved)
            else:
                continue
            if not said.unproved:
                return
        if is_flawed and (said := detector.writes()):
            yield _sure(repairs, said, "A rule wrote this, because")

    def _alternatives(
        self, repairs: Repairs, unit: Unit, candidates: Iterable[Hypothesis], scope: Scope
    ) -> Iterator[Repair]:
        """One that no evidence backs is a suggestion."""
        assert isinstance(unit, document.Function)
        for found in (x for x in candidates if x.tree != unit.tree):
            try:
                patch = checked_patch(unit, found.tree, scope)
            except Rejected:
                continue
            said = self._detectors[id(unit)].backs(found.tree)
            unproved = said.unproved if said else "whether the function has this flaw"
            yield repairs.repair(patch, unit.shown(found.tree), found.confidence, unproved)


def _sure(repairs: Repairs, said: Evidence, opening: str) -> Repair:
    because = f"{opening} {said.diagnosis.reason}."
    return repairs.repair(said.patch, said.tree, SURE, said.unproved, said.rule, because)


CHECKER = CChecker
