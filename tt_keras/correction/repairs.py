"""Turns a model's trees for one text into findings."""

import bisect
import dataclasses
from collections.abc import Callable, Iterable, Iterator

from tt_keras.correction.findings import Finding, Repair
from tt_keras.frontends.base import Advice, Document, Note, Patch, Rejected, Unit
from tt_keras.frontends.evidence import Testimony, Witness
from tt_keras.frontends.interface import FrontEnd
from tt_keras.text import changes
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.text.silencing import Silence
from tt_keras.trees import Tree
from tt_keras.trees.results import Hypothesis

# The least confidence of a repair whose flaw is sure, whether a model or a rule wrote it.
SURE = 0.85
# Even then, a model must give its candidate this much.
MIN_WITH_EVIDENCE = 0.1


class Repairs:
    """One text's repairs.

    Args:
        text: The text.
        rule_for: The front end's way of naming a repair.
        language: That front end, with the user's preferences.
    """

    def __init__(
        self,
        text: str,
        rule_for: Callable[[changes.Change], changes.Rule],
        language: FrontEnd | None = None,
    ) -> None:
        self._text, self._rule_for, self._lines = text, rule_for, Lines(text)
        self._silence = Silence(text, self._lines)
        self._silenced = language.preferences.silenced if language else frozenset()
        self._is_prose = bool(language and not language.is_code)

    def advised(self, advice: Advice) -> Repair:
        """Returns the repair that a front end has chosen."""
        given = advice.patch, advice.tree, advice.confidence
        return self._repair(*given, advice.unproved, advice.rule)

    def accepted(
        self, unit: Unit, candidates: Iterable[Hypothesis], witness: Witness | None = None
    ) -> Iterator[Repair]:
        """Yields the candidates that differ from the unit, and that the front end accepts.

        Without a witness, each is a fix.
        """
        for candidate in (found for found in candidates if found.tree != unit.tree):
            try:
                patch = unit.patch(candidate.tree)
            except Rejected:
                continue
            unproved = witness.unproved(unit, candidate.tree) if witness else ""
            yield self._repair(patch, unit.shown(candidate.tree), candidate.confidence, unproved)

    def evident(
        self,
        unit: Unit,
        candidates: Iterable[Hypothesis],
        min_confidence: float,
        witness: Witness,
        is_flawed: bool,
    ) -> Iterator[Repair]:
        """Yields the confident candidates that the code gives evidence for, and then a rule's.

        Args:
            unit: A function.
            candidates: A model's.
            min_confidence: The threshold.
            witness: The evidence in the function's text.
            is_flawed: Whether that is sure of a flaw, and `SURE` reaches the threshold.
        """
        least = min(min_confidence, MIN_WITH_EVIDENCE) if is_flawed else min_confidence
        for found in (c for c in candidates if c.confidence >= least and c.tree != unit.tree):
            if not (said := witness.backs(unit, found.tree)):
                continue
            if said.is_sure and found.confidence < SURE and is_flawed:
                yield self._sure(said, "The code shows that")
            elif found.confidence >= min_confidence:
                yield self._repair(said.patch, said.tree, found.confidence, said.unproved)
        if is_flawed and (said := witness.writes(unit)):
            yield self._sure(said, "A rule wrote this, because")

    def _sure(self, said: Testimony, opening: str) -> Repair:
        repair = self._repair(said.patch, said.tree, SURE, said.unproved, said.rule)
        return dataclasses.replace(repair, message=f"{repair.message} {opening} {said.reason}.")

    def _repair(
        self,
        patch: Patch,
        tree: Tree,
        confidence: float,
        unproved: str,
        rule: changes.Rule | None = None,
    ) -> Repair:
        text, lines, edits, confidence = self._text, self._lines, patch.edits, round(confidence, 4)
        rule = rule or self._rule_for(changes.Change.of(text, lines, edits))
        start = changes.core(text, edits[0]).start
        return Repair(
            [Edit(edit.start, edit.end, edit.replacement, confidence) for edit in edits],
            patch.notes,
            confidence,
            rule,
            f"{rule.text} {changes.in_words(text, edits)}",
            lines.number(start),
            lines.column(start),
            tree,
            unproved,
        )

    def finding(self, unit: Unit, repairs: Iterable[Repair]) -> Finding | None:
        """Returns a unit's finding, unless it has no repair or a comment silences the first."""
        distinct: dict[object, Repair] = {}
        for repair in repairs:
            key = tuple((edit.start, edit.end, edit.replacement) for edit in repair.edits)
            distinct.setdefault(key, repair)
        listed = list(distinct.values())
        if not listed or self._is_silenced(unit, listed[0]):
            return None
        others = [repair for repair in listed[1:] if not self._is_silenced(unit, repair)]
        context = " ".join(unit.tree.leaves()) if self._is_prose else ""
        return Finding(unit.name, unit.shown(unit.tree), listed[0], others, context=context)

    def audible(self, notes: Iterable[Note]) -> list[Note]:
        """Leaves out the notes that a comment silences."""
        return [note for note in notes if not self._silence.covers([note.line], "skipped")]

    def _is_silenced(self, unit: Unit, repair: Repair) -> bool:
        text, number = self._text, self._lines.number
        lines = [unit.line]
        # A function's name may stand on the line below its type.
        name = text.find(unit.name, self._lines.start(unit.line), repair.edits[0].start)
        lines += [unit.line + 1] if name >= 0 and number(name) == unit.line + 1 else []
        for edit in (changes.core(text, edit) for edit in repair.edits):
            lines += range(number(edit.start), number(edit.end) + 1)
        # In prose, `other` stands for every rule, since released comments know no more.
        names = [repair.rule.id, *[changes.OTHER.id] * self._is_prose]
        return repair.rule.id in self._silenced or any(
            self._silence.covers(lines, x) for x in names
        )


def changed_part(
    document: Document,
    text: str,
    earlier: Document,
    earlier_text: str,
    essence: Callable[[str], str],
) -> Document:
    """Leaves out the units and the notes that an earlier version of the text has too.

    A note is compared by the front end's `essence` of the text that it is about.
    """
    units = {(unit.name, unit.shown(unit.tree)) for unit in earlier.units}
    skipped = set(map(essence, _subjects(earlier, earlier_text)))
    subjects = map(essence, _subjects(document, text))
    return Document(
        [unit for unit in document.units if (unit.name, unit.shown(unit.tree)) not in units],
        [note for note, its in zip(document.notes, subjects, strict=True) if its not in skipped],
    )


def _subjects(document: Document, text: str) -> Iterator[str]:
    """Yields the text from each note's line up to the next unit."""
    lines, starts = Lines(text), sorted(unit.line for unit in document.units)
    for note in document.notes:
        after = starts[bisect.bisect_right(starts, note.line) :]
        yield text[lines.start(note.line) : lines.start(after[0]) if after else len(text)]
