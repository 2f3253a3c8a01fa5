"""The checker of C and C++."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from tt_keras import files
from tt_keras.checkers.c import rules, window
from tt_keras.checkers.c.mending.file import FileMender
from tt_keras.checkers.c.symbols import Symbols
from tt_keras.checkers.c.symbols.project import project_of
from tt_keras.checkers.c.witness import Testimony, Witness, checked_patch, own_symbols
from tt_keras.checkers.findings import Repair
from tt_keras.checkers.interface import Checker, Request, Result, Review, Text
from tt_keras.checkers.repairs import Repairs
from tt_keras.checkers.warnings import WarningChecker
from tt_keras.frontends.base import Patch, Unit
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

    rules = tuple(rules.RULES)

    def review(self, texts: Sequence[Text], request: Request) -> Review:
        wants_evidence = request.decoder.config.decoding.evidence and self._has_analysis
        return (EvidenceReview if wants_evidence else Review)(self, texts, request)

    def patch(self, unit: Unit, corrected: Tree) -> Patch:
        if isinstance(unit, document.Function):
            return checked_patch(unit, corrected, own_symbols(unit.file.text))
        return unit.patch(corrected)

    def rule_for(self, change: changes.Change) -> changes.Rule:
        return rules.rule_for(change)

    def project(self, paths: Sequence[str], more: Sequence[files.PathLike] = ()) -> Symbols | None:
        return project_of(paths, more) if self._has_analysis else None

    def reads_warnings(self, vocabulary: Vocabulary) -> bool:
        return window.reads_warnings(vocabulary)

    def is_source(self, path: str) -> bool:
        return not path.lower().endswith(document.HEADER_SUFFIXES)

    def open(self, path: str, text: str, project: Symbols) -> FileMender:
        return FileMender(path, text, project)

    @property
    def _has_analysis(self) -> bool:
        return self.language.data.front_end == "c"


class EvidenceReview(Review):
    """Makes a finding only where the code gives evidence of the flaw that a candidate repairs."""

    def __init__(self, checker: Checker, texts: Sequence[Text], request: Request) -> None:
        super().__init__(checker, texts, request)
        assert isinstance(request.project, Symbols | None)
        self._witnesses = [Witness(text.document, request.project) for text in texts]
        # By each unit's id, since twins in two files may differ in their evidence.
        self._settled: dict[int, Decoded] = {}
        self.trees = []
        for text, witness in zip(texts, self._witnesses, strict=True):
            for unit in text.document.units:
                if result := self._without_the_model(unit, witness):
                    self._settled[id(unit)] = result
                else:
                    self.trees.append(unit.tree)

    def results(self) -> list[Result]:
        both = list(zip(self.texts, self._witnesses, strict=True))
        flawed = [unit for text, witness in both for unit in self._flawed(text, witness)]
        if self.request.min_confidence > MIN_WITH_EVIDENCE:
            trees = [unit.tree for unit in flawed]
            deeper = zip(trees, self.request.decoder.decode(trees, MIN_WITH_EVIDENCE), strict=True)
            self.proposed.update((tree, x) for tree, x in deeper if x.status == Status.OK)
        rivals, flawed_ids, results = self.rivals(), set(map(id, flawed)), []
        for text, witness in both:
            repairs, result = self.repairs(text), Result([], [], list(text.document.notes))
            for unit in text.document.units:
                status, candidates = self._settled.get(id(unit)) or self.proposed[unit.tree]
                if status != Status.OK:
                    result.notes.append(self.skipped(unit, status))
                    continue
                made = self._evident(repairs, unit, candidates, witness, id(unit) in flawed_ids)
                best = next(made, None)
                others = list(_alternatives(repairs, unit, rivals.get(unit.tree, ()), witness))
                # A suggestion may never be applied, so it must not hide a fix of another flaw.
                if best and best.unproved:
                    fixes = (x for x in made if not x.unproved and not x.touches(best))
                    if fix := repairs.finding(unit, itertools.islice(fixes, 1)):
                        result.findings.append(fix)
                        others = [other for other in others if not other.touches(fix.repair)]
                self.add(result, repairs, unit, best, others)
            notes = repairs.audible(result.notes)
            results.append(result._replace(notes=notes, used_project=witness.asked_project))
        return results

    def _without_the_model(self, unit: Unit, witness: Witness) -> Decoded | None:
        """Most functions show no sign of a flaw, so that no candidate for them could be backed."""
        if self.request.listing == "all":
            return None
        if not self.request.decoder.fits(unit.tree):
            return Decoded(Status.TOO_LARGE, [])
        return Decoded(Status.OK, []) if witness.clears(unit) else None

    def _flawed(self, text: Text, witness: Witness) -> list[Unit]:
        searched = (unit for unit in text.document.units if id(unit) not in self._settled)
        read = (unit for unit in searched if self.proposed[unit.tree].status == Status.OK)
        return [x for x in read if self.request.min_confidence <= SURE and witness.is_sure(x)]

    def _evident(
        self,
        repairs: Repairs,
        unit: Unit,
        candidates: Iterable[Hypothesis],
        witness: Witness,
        is_flawed: bool,
    ) -> Iterator[Repair]:
        """Yields the confident candidates that the code gives evidence for, and then a rule's."""
        threshold = self.request.min_confidence
        least = min(threshold, MIN_WITH_EVIDENCE) if is_flawed else threshold
        for found in (x for x in candidates if x.confidence >= least and x.tree != unit.tree):
            if not (said := witness.backs(unit, found.tree)):
                continue
            if said.is_sure and found.confidence < SURE and is_flawed:
                yield _sure(repairs, said, "The code shows that")
            elif found.confidence >= threshold:
                yield repairs.repair(said.patch, said.tree, found.confidence, said.unproved)
        if is_flawed and (said := witness.writes(unit)):
            yield _sure(repairs, said, "A rule wrote this, because")


def _alternatives(
    repairs: Repairs, unit: Unit, candidates: Iterable[Hypothesis], witness: Witness
) -> Iterator[Repair]:
    for found in (x for x in candidates if x.tree != unit.tree):
        if patch := witness.patch(unit, found.tree):
            unproved = witness.unproved(unit, found.tree)
            yield repairs.repair(patch, unit.shown(found.tree), found.confidence, unproved)


def _sure(repairs: Repairs, said: Testimony, opening: str) -> Repair:
    because = f"{opening} {said.reason}."
    return repairs.repair(said.patch, said.tree, SURE, said.unproved, said.rule, because)


CHECKER = CChecker
