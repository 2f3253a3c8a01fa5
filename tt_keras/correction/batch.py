"""Some texts on their way to corrections. Parsing and the search are apart, so they can overlap."""

import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tt_keras.checkers.interface import Checker, Request, Text
from tt_keras.correction.findings import Correction
from tt_keras.correction.remembering import Memory
from tt_keras.frontends.base import Document
from tt_keras.text.lines import Lines


class Source(NamedTuple):
    """A text, its file's name, and an earlier version whose parts are to be left alone."""

    text: str
    filename: str | None = None
    earlier: str = ""


class Batch:
    """Parses the texts that are new. Then call `prepare`, `propose` and `finish`.

    Only `propose` may be in another thread.

    Args:
        sources: The texts.
        read: Parses a text, given its file's name.
        checker: That of their language.
        request: How to check them.
        memory: The corrections of earlier runs.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        read: Callable[[str, str | None], Document],
        checker: Checker,
        request: Request,
        memory: Memory | None,
    ) -> None:
        self._sources, self._project, self._memory = sources, request.project, memory
        self._done = memory.recall(sources, request.project) if memory else {}
        self._new = [source for source in dict.fromkeys(sources) if source not in self._done]
        texts = []
        for text, filename, earlier in self._new:
            document = read(text, filename)
            if earlier:
                old = read(earlier, filename)
                document = _changed_part(document, text, old, earlier, checker.language.essence)
            texts.append(Text(text, document))
        self._review = checker.review(texts, request)
        self.prepare, self.propose = self._review.prepare, self._review.propose

    def finish(self, suggestions: bool) -> list[Correction]:
        """Returns each text's correction."""
        results = dict(zip(self._new, self._review.results(), strict=True))
        fresh = {
            source: Correction.of(source.text, result.findings, result.notes, result.doubtful)
            for source, result in results.items()
        }
        if self._memory:
            dependent = {source for source, result in results.items() if result.used_project}
            self._memory.keep(fresh, dependent, self._project)
        done = self._done | fresh
        return [
            done[source].with_suggestions(source.text) if suggestions else done[source]
            for source in self._sources
        ]


def _changed_part(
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
