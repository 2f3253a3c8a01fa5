"""Keeps whole corrections in the result cache, so that an unchanged file is not even parsed."""

import dataclasses
from collections.abc import Mapping, Sequence, Set
from typing import Any, TypeVar

from tt_keras.checkers.findings import Finding, Repair
from tt_keras.checkers.interface import Project
from tt_keras.correction.findings import Correction
from tt_keras.frontends.base import Note
from tt_keras.inference import caches
from tt_keras.inference.result_cache import ResultCache
from tt_keras.text.changes import Rule
from tt_keras.text.edits import Edit
from tt_keras.trees import Tree

# A text comes first, and then whatever else its correction depends on.
_Source = TypeVar("_Source", bound=tuple[Any, ...])


class Memory:
    """The corrections that were made with one model in one way.

    Args:
        cache: Where they are kept.
        settings: JSON values that tell this model and this way from all others.
    """

    def __init__(self, cache: ResultCache, *settings: object) -> None:
        self._cache, self._settings = cache, caches.key(*settings)

    def recall(
        self, sources: Sequence[_Source], project: Project | None
    ) -> dict[_Source, Correction]:
        """Returns those that still hold. One that asked its project needs an unchanged project."""
        keys, found = {self._key(source, project): source for source in sources}, {}
        for key, (digest, findings, notes, doubtful) in self._cache.get(list(keys)).items():
            if digest is None or (project and digest == project.digest):
                source = keys[key]
                made = Correction.of(
                    source[0], map(_finding, findings), (), map(_finding, doubtful)
                )
                found[source] = dataclasses.replace(made, notes=_notes(notes))
        return found

    def keep(
        self,
        corrections: Mapping[_Source, Correction],
        asked: Set[_Source],
        project: Project | None,
    ) -> None:
        """Stores corrections. Those that have `asked` the project depend on it."""
        entries = {
            self._key(source, project): [
                project.digest if project and source in asked else None,
                list(map(_stored, correction.findings)),
                correction.notes,
                list(map(_stored, correction.doubtful)),
            ]
            for source, correction in corrections.items()
        }
        self._cache.put(entries)

    def _key(self, source: tuple[Any, ...], project: Project | None) -> str:
        return caches.key(self._settings, source, project is None)


def _stored(finding: Finding) -> list[Any]:
    repairs = [
        vars(repair) | {"edits": list(map(vars, repair.edits)), "tree": str(repair.tree)}
        for repair in (finding.repair, *finding.alternatives)
    ]
    return [finding.name, str(finding.tree), repairs, finding.context]


def _finding(stored: list[Any]) -> Finding:
    name, tree, repairs, context = stored
    best, *others = map(_repair, repairs)
    return Finding(name, Tree.from_brackets(tree), best, others, context=context)


def _repair(stored: dict[str, Any]) -> Repair:
    restored: dict[str, Any] = {
        "edits": [Edit(**edit) for edit in stored["edits"]],
        "notes": _notes(stored["notes"]),
        "rule": Rule(*stored["rule"]),
        "tree": Tree.from_brackets(stored["tree"]),
    }
    return Repair(**stored | restored)


def _notes(stored: list[Any]) -> list[Note]:
    return [Note(*note) for note in stored]
