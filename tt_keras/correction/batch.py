"""Some texts on their way to corrections. Parsing and the search are apart, so they can overlap."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from tt_keras.correction import remembering
from tt_keras.correction.findings import Correction, Finding
from tt_keras.correction.repairs import MIN_WITH_EVIDENCE, SURE, Repairs, changed_part
from tt_keras.frontends.base import Document, Note, Unit
from tt_keras.frontends.evidence import Witness
from tt_keras.frontends.interface import FrontEnd, Project
from tt_keras.frontends.registry import Reader
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.trees import Tree
from tt_keras.trees.results import Decoded
from tt_keras.trees.status import Status

Listing = Literal["best", "others", "all"]


class Source(NamedTuple):
    """A text, its file's name, and an earlier version whose parts are to be left alone."""

    text: str
    filename: str | None = None
    earlier: str = ""


class Order(NamedTuple):
    """How to correct texts. `Corrector` and the config explain each field."""

    decoder: TreeDecoder
    language: FrontEnd
    read: Reader
    min_confidence: float
    fix_confidence: float
    listing: Listing
    project: Project | None
    suggestions: bool
    memory: remembering.Memory | None


class _Evidence(NamedTuple):
    """A document's witness, and the units that it is sure are flawed."""

    witness: Witness
    flawed: list[Unit]


class Batch:
    """Parses the texts that are new. Then call `propose`, and `finish` with its result."""

    def __init__(self, sources: Sequence[Source], order: Order) -> None:
        self._sources, self._order = sources, order
        self._done = order.memory.recall(sources, order.project) if order.memory else {}
        new = (source for source in dict.fromkeys(sources) if source not in self._done)
        self._documents = {source: self._document(source) for source in new}
        self._witnesses = {key: self._witness(found) for key, found in self._documents.items()}
        self._trees: list[Tree] = []
        # By each unit's id, since a unit need not be hashable.
        self._settled: dict[int, Decoded] = {}
        for key, document in self._documents.items():
            for unit in document.units:
                if result := self._without_the_model(unit, self._witnesses[key]):
                    self._settled[id(unit)] = result
                else:
                    self._trees.append(unit.tree)

    def propose(self) -> dict[Tree, Decoded]:
        """Runs the model. Only this may be called in another thread."""
        order = self._order
        proposed = order.language.propose(order.decoder, self._trees, order.min_confidence)
        return dict(zip(self._trees, proposed, strict=True))

    def finish(self, results: dict[Tree, Decoded]) -> list[Correction]:
        """Returns each text's correction."""
        order, asked = self._order, set[Source]()
        if order.language.gives_advice(order.decoder.config.decoding):
            fresh = self._advised(results)
        else:
            fresh = self._searched(results)
            asked = {key for key, its in self._witnesses.items() if its and its.asked_project}
        if order.memory:
            order.memory.keep(fresh, asked, order.project)
        done = self._done | fresh
        return [
            done[source].with_suggestions(source.text) if order.suggestions else done[source]
            for source in self._sources
        ]

    def _advised(self, results: Mapping[Tree, Decoded]) -> dict[Source, Correction]:
        """Makes a finding of each piece of the front end's advice."""
        order, least, found = self._order, self._order.min_confidence, {}
        given = [[(x, results[x.tree]) for x in own.units] for own in self._documents.values()]
        lists_all = order.listing == "all"
        advised = order.language.advise(
            order.decoder, given, least, lists_all, order.fix_confidence
        )
        for (source, document), advice in zip(self._documents.items(), advised, strict=True):
            repairs = Repairs(source.text, order.language.rule_for, order.language)
            findings, doubtful, notes = list[Finding](), list[Finding](), list(document.notes)
            for unit, own in zip(document.units, advice, strict=True):
                if (status := results[unit.tree].status) == Status.TOO_LARGE:
                    notes.append(self._skipped(unit, status))
                for one in own:
                    listed = [one, *(one.alternatives if order.listing != "best" else ())]
                    if finding := repairs.finding(unit, map(repairs.advised, listed)):
                        (findings if one.confidence >= least else doubtful).append(finding)
            found[source] = Correction.of(source.text, findings, repairs.audible(notes), doubtful)
        return found

    def _searched(self, results: dict[Tree, Decoded]) -> dict[Source, Correction]:
        """Makes at most one fix and one suggestion for each unit, from the search's own list."""
        decoder, _, _, min_confidence, _, listing, *_ = self._order
        evidence = {key: self._evidence(key, results) for key in self._documents}
        if min_confidence > MIN_WITH_EVIDENCE:
            flawed = [unit.tree for found in evidence.values() if found for unit in found.flawed]
            deeper = zip(flawed, decoder.decode(flawed, MIN_WITH_EVIDENCE), strict=True)
            results.update((tree, found) for tree, found in deeper if found.status == Status.OK)
        wanted = [
            tree
            for tree, result in results.items()
            if listing != "best" and (listing == "all" or result.text != str(tree))
        ]
        listed = decoder.decode(wanted, min_confidence, search_all=True, progress=True)
        others = dict(zip(wanted, listed, strict=True))
        return {key: self._correction(key, its, results, others) for key, its in evidence.items()}

    def _skipped(self, unit: Unit, status: Status) -> Note:
        reason = self._order.decoder.explain(str(unit.tree), status)
        return Note(unit.line, "skipped", f"skipped {unit.name}: {reason}")

    def _document(self, source: Source) -> Document:
        (text, filename, earlier), order = source, self._order
        document = order.read(text, order.decoder.vocabulary, filename)
        if not earlier:
            return document
        old = order.read(earlier, order.decoder.vocabulary, filename)
        return changed_part(document, text, old, earlier, order.language.essence)

    def _witness(self, document: Document) -> Witness | None:
        order = self._order
        wanted = order.decoder.config.decoding.evidence
        return order.language.witness(document, order.project) if wanted else None

    def _without_the_model(self, unit: Unit, witness: Witness | None) -> Decoded | None:
        """Most units show no sign of a flaw, so that no candidate for them could be backed."""
        if not witness or self._order.listing == "all":
            return None
        if not self._order.decoder.fits(unit.tree):
            return Decoded(Status.TOO_LARGE, [])
        return Decoded(Status.OK, []) if witness.clears(unit) else None

    def _evidence(self, source: Source, results: Mapping[Tree, Decoded]) -> _Evidence | None:
        if not (witness := self._witnesses[source]):
            return None
        searched = (unit for unit in self._documents[source].units if id(unit) not in self._settled)
        read = (unit for unit in searched if results[unit.tree].status == Status.OK)
        may_be_sure = self._order.min_confidence <= SURE
        return _Evidence(witness, [unit for unit in read if may_be_sure and witness.is_sure(unit)])

    def _correction(
        self,
        source: Source,
        evidence: _Evidence | None,
        results: Mapping[Tree, Decoded],
        others: Mapping[Tree, Decoded],
    ) -> Correction:
        """Takes each unit's best candidate that is confident enough, and that can stand there."""
        order, document, least = self._order, self._documents[source], self._order.min_confidence
        repairs = Repairs(source.text, order.language.rule_for, order.language)
        findings, doubtful, notes = [], [], list(document.notes)
        for unit in document.units:
            status, candidates = self._settled.get(id(unit)) or results[unit.tree]
            if status != Status.OK:
                notes.append(self._skipped(unit, status))
                continue
            if evidence:
                is_flawed = unit in evidence.flawed
                made = repairs.evident(unit, candidates, least, evidence.witness, is_flawed)
            else:
                made = repairs.accepted(unit, (c for c in candidates if c.confidence >= least))
            best = list(itertools.islice(made, 1))
            more = others[unit.tree].hypotheses if unit.tree in others else []
            rivals = list(repairs.accepted(unit, more, evidence.witness if evidence else None))
            # A suggestion may never be applied, so it must not hide a fix of another flaw.
            if best and best[0].unproved:
                fixes = (x for x in made if not x.unproved and not x.touches(best[0]))
                if fix := repairs.finding(unit, itertools.islice(fixes, 1)):
                    findings.append(fix)
                    rivals = [rival for rival in rivals if not rival.touches(fix.repair)]
            if finding := repairs.finding(unit, [*best, *rivals]):
                if best:
                    findings.append(finding)
                elif order.listing == "all":
                    doubtful.append(finding)
        return Correction.of(source.text, findings, repairs.audible(notes), doubtful)
