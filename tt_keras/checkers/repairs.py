"""Turns one text's patches into repairs and findings."""

from collections.abc import Callable, Container, Iterable

from tt_keras.checkers.findings import Finding, Repair
from tt_keras.frontends.base import Note, Patch, Unit
from tt_keras.frontends.interface import FrontEnd
from tt_keras.text import changes
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.text.silencing import Silence
from tt_keras.trees import Tree


class Repairs:
    """Words one text's repairs, and leaves out those that the user has silenced.

    Args:
        text: The text.
        language: Its front end.
        rule_for: Names the kind of a repair.
        silenced: The rules whose findings are left out.
    """

    def __init__(
        self,
        text: str,
        language: FrontEnd,
        rule_for: Callable[[changes.Change], changes.Rule],
        silenced: Container[str],
    ) -> None:
        self._text, self._rule_for, self._lines = text, rule_for, Lines(text)
        self._silence = Silence(text, self._lines)
        self._silenced, self._is_prose = silenced, not language.is_code

    def repair(
        self,
        patch: Patch,
        tree: Tree,
        confidence: float,
        unproved: str = "",
        rule: changes.Rule | None = None,
        because: str = "",
    ) -> Repair:
        """Describes a patch. Without a `rule`, its tokens name one. `because` ends its message."""
        text, lines, edits, confidence = self._text, self._lines, patch.edits, round(confidence, 4)
        rule = rule or self._rule_for(changes.Change.of(text, lines, edits))
        start = changes.core(text, edits[0]).start
        return Repair(
            [Edit(edit.start, edit.end, edit.replacement, confidence) for edit in edits],
            patch.notes,
            confidence,
            rule,
            f"{rule.text} {changes.in_words(text, edits)} {because}".rstrip(),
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
        # In prose, `other` stands for every rule.
        names = [repair.rule.id, changes.OTHER.id] if self._is_prose else [repair.rule.id]
        return repair.rule.id in self._silenced or any(
            self._silence.covers(lines, x) for x in names
        )
