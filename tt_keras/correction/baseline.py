"""The findings that a project has accepted for now, so that only new ones are reported.

The file has a line for each, in order, and no line numbers. So it merges as code does.

An entry stands for a file, a function, a rule and the tokens of the repair, or in prose for the
sentence. With an analyzer, each warning has an entry, whether or not it is repaired. So does each
suggestion, and each function or sentence that is skipped.

An update drops the entries of deleted files, and those that it has looked for and not found. It
writes nothing if a file could not be checked. To start afresh, delete the file first.

- Each entry names what reported it. Those of another analyzer, of a rule that is off, or of a
  function that no longer parses all stay.
- A log does not say which files were built. So it replaces its tool's entries only in the files
  where that tool has a warning.
- A header's warnings are replaced only when an analyzer has read the whole project.
- A warning whose file is not among those checked gets no entry, so leave that file out with
  `--exclude`.
- An entry of version 1 has four fields in the place of six, and does not say what reported it. It
  stays until it is found again.
"""

import collections
import hashlib
import json
import os
import pathlib
import re
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.findings import Finding
from tt_keras.correction import coverage
from tt_keras.correction.coverage import Coverage
from tt_keras.correction.findings import Correction
from tt_keras.correction.outcomes import WarningResult
from tt_keras.errors import InputError
from tt_keras.frontends.base import Note
from tt_keras.text import changes
from tt_keras.text.diagnostic import Kind
from tt_keras.text.lines import Lines
from tt_keras.trees.drawing import visible

_HEADER, FORMAT_VERSION = "# tt-keras baseline", 2
_NONE, _SKIPPED, _SENTENCE = "-", "skipped", "a sentence"
_LINE_DIGITS = 6
_SKIPPED_NAME = re.compile(r"skipped (.+?): ")


class Entry(NamedTuple):
    """A line of the file, after its file's name. One from version 1 has only three fields.

    Attributes:
        function: Its name, or `-`.
        rule: The rule's id, or `skipped` for a part that could not be checked.
        digest: That of a warning's check and subject, or of the tokens that a repair changes.
        line: The digests of a warning's line and of the one above, which only tell it from others
            that are alike.
        source: What reported it, as `coverage` names that.
    """

    function: str
    rule: str
    digest: str
    line: str = ""
    source: str = ""


class _Item(NamedTuple):
    """Something that a run has found, its entry, and those that version 1 may have given it."""

    subject: Finding | WarningResult | Note
    entry: Entry
    former: Collection[Entry] = ()


class Baseline:
    """The content of a baseline's file, which need not exist.

    Attributes:
        hidden: How many findings, warnings and skipped parts `without_known` has left out.
    """

    def __init__(self, path: files.PathLike) -> None:
        self.path, self.hidden = pathlib.Path(os.path.realpath(path)), 0
        self._known: dict[str, list[Entry]] = collections.defaultdict(list)
        for number, line in enumerate(files.read_lines(path) if os.path.exists(path) else (), 1):
            with files.located(f"{path}:{number}"):
                self._take(line.strip("\ufeff \t"), number)

    def _take(self, line: str, number: int) -> None:
        name, *fields = line.split("\t")
        if number == 1:
            start, _, version = line.rpartition(" ")
            if start != _HEADER or not version.isdigit():
                raise InputError("not a baseline of tt-correct")
            files.check_version({"version": int(version)}, "baseline", FORMAT_VERSION)
        elif len(fields) in (3, 5):
            self._known[name].append(Entry(*fields))
        elif line and not line.startswith("#"):
            raise InputError(
                "expected four or six fields with tabs between them. Is a merge unfinished?"
            )

    def without_known(
        self, path: str, text: str, correction: Correction, analyzers: Container[str] = ()
    ) -> Correction:
        """Leaves out what is listed. Of several that are alike, as many as are listed.

        `analyzers` names those that have been run. Any other tool's warning is from a log.
        """
        if not (entries := self._known.get(self._name(path))):
            return correction
        items = list(_items(text, correction, analyzers))
        known = {id(items[number].subject) for number in _matched(items, entries)}
        self.hidden += len(known)
        listed = {id(item.subject) for item in items}

        def is_new(subject: Finding | WarningResult | Note) -> bool:
            is_shown = id(subject) in listed or isinstance(subject, Note)
            return is_shown and id(subject) not in known

        return correction.only(text, is_new)

    def update(self, path: str, text: str, correction: Correction, covered: Coverage) -> None:
        """Adds what was found in a file, and drops only what was looked for and not found.

        An entry of version 1 does not say what reported it, so it stays until it is found again.
        """
        old = self._known[self._name(path)]
        items = list(_items(text, correction, covered.analyzers))
        matched = _matched(items, old)
        replaced = {n for item, n in matched.items() if old[n].source in ("", items[item].entry[4])}
        unread = {item.entry.function for item in items if item.entry.rule == _SKIPPED}

        def is_gone(entry: Entry) -> bool:
            is_from_a_model = entry.source in (coverage.CODE, coverage.PROSE)
            if is_from_a_model and entry.rule != _SKIPPED and unread & {entry.function, _NONE}:
                return False
            return entry.rule not in covered.silenced and entry.source in covered.sources

        kept = [x for number, x in enumerate(old) if number not in replaced and not is_gone(x)]
        self._known[self._name(path)] = [*kept, *(item.entry for item in items)]

    def write(self) -> int:
        """Stores it without the files that are gone, and returns the number of its entries."""
        lines = sorted(
            "\t".join(filter(None, [name, *entry])) + "\n"
            for name, entries in self._known.items()
            if self._may_exist(name)
            for entry in entries
        )
        files.rewrite(self.path, "".join([f"{_HEADER} {FORMAT_VERSION}\n", *lines]).encode())
        return len(lines)

    def _name(self, path: str) -> str:
        relative = os.path.relpath(os.path.realpath(path), self.path.parent)
        return _field(pathlib.PurePath(relative).as_posix())

    def _may_exist(self, name: str) -> bool:
        """A backslash in a name may stand for a character that the file cannot hold."""
        return "\\" in name or (self.path.parent / name).exists()


def _by_own_line(entry: Entry) -> Entry:
    return entry._replace(line=entry.line[:_LINE_DIGITS])


def _matched(items: Sequence[_Item], entries: Sequence[Entry]) -> dict[int, int]:
    """Maps the number of each item that is listed to that of its entry. Close matches go first."""
    sources = {(*entry[:3], entry.source) for entry in entries}

    def from_any_source(item: _Item) -> list[object]:
        # Two sources may list one warning, which must not hide a second one like it.
        return [] if (*item.entry[:3], item.entry.source) in sources else [item.entry[:3]]

    passes: list[tuple[Callable[[Entry], object], Callable[[_Item], Collection[object]]]] = [
        (lambda entry: entry, lambda item: [item.entry]),
        (lambda entry: entry[:4], lambda item: from_any_source(item) and [item.entry[:4]]),
        (_by_own_line, lambda item: [_by_own_line(item.entry)]),
        (lambda entry: entry._replace(line=""), lambda item: [item.entry._replace(line="")]),
        (lambda entry: entry[:3], from_any_source),
        (lambda entry: entry, lambda item: item.former),
    ]
    found: dict[int, int] = {}
    for key_of, keys_of in passes:
        taken, spare = set(found.values()), collections.defaultdict(list)
        for number, entry in enumerate(entries):
            if number not in taken:
                spare[key_of(entry)].append(number)
        for number, item in enumerate(items):
            if number not in found and (key := next(filter(spare.get, keys_of(item)), None)):
                found[number] = spare[key].pop()
    return found


def _items(text: str, correction: Correction, analyzers: Container[str]) -> Iterator[_Item]:
    """A warning counts by itself and not by its repair, which another model might not make."""
    lines = Lines(text)
    for result in (result for result in correction.accounts if not result.is_silenced):
        warning = result.warning
        texts = (lines.text(max(1, warning.line - above)) for above in (0, 1))
        line = "".join(_digest("".join(x.split()))[:_LINE_DIGITS] for x in texts)
        name, digest = result.function or warning.function, [warning.check, warning.subject]
        source = _field(coverage.source_of(warning, analyzers))
        # Version 1 knew fewer kinds, and only the log's own name for some warnings' function.
        former = [
            Entry(_field(function), kind, _digest([warning.check, subject]))
            for function in (name, warning.function)
            for kind in (warning.kind, Kind.OTHER)
            for subject in (warning.subject, "")
        ]
        yield _Item(
            result, Entry(_field(name), warning.kind, _digest(digest), line, source), former
        )
    for finding in (x for x in correction.findings if not correction.results_for(x)):
        change = changes.Change.of(text, lines, finding.repair.parted(lines)[1])
        what = _digest([sorted(change.removed), sorted(change.added), finding.context])
        source = coverage.PROSE if finding.context else coverage.CODE
        yield _Item(
            finding, Entry(_field(finding.name), finding.repair.rule.id, what, _NONE, source)
        )
    for note in (note for note in correction.notes if note.kind in (_SKIPPED, "unparsable")):
        name = found[1] if (found := _SKIPPED_NAME.match(note.message)) else ""
        what = _digest(re.sub(r"[\d,]+", "", note.message))
        source = coverage.PROSE if name == _SENTENCE else coverage.CODE
        yield _Item(note, Entry(_field(name), _SKIPPED, what, _NONE, source))


def _digest(what: object) -> str:
    return hashlib.sha256(json.dumps(what).encode()).hexdigest()[:12]


def _field(text: str) -> str:
    return visible(text).replace("\t", "\\t").replace("\n", "\\n") or _NONE
