"""The findings that a project has accepted for now, so that only new ones are reported.

The file has a line for each, in order, and no line numbers. So it merges as code does.
"""

import collections
import hashlib
import json
import os
import pathlib
from collections.abc import Iterable, Iterator

from tt_keras import files
from tt_keras.correction.accounts import Account
from tt_keras.correction.findings import Correction, Finding
from tt_keras.errors import InputError
from tt_keras.text import changes
from tt_keras.text.lines import Lines
from tt_keras.trees.drawing import visible

_HEADER, FORMAT_VERSION = "# tt-keras baseline", 1
_FIELDS = 4


class Baseline:
    """The content of a baseline's file, which need not exist.

    Attributes:
        hidden: How many findings and warnings `without_known` has left out.
    """

    def __init__(self, path: files.PathLike) -> None:
        self.path, self.hidden = pathlib.Path(os.path.realpath(path)), 0
        self._known: dict[str, list[str]] = collections.defaultdict(list)
        for number, line in enumerate(files.read_lines(path) if os.path.exists(path) else (), 1):
            with files.located(f"{path}:{number}"):
                self._take(line.strip("\ufeff \t"), number)

    def _take(self, line: str, number: int) -> None:
        if number == 1:
            start, _, version = line.rpartition(" ")
            if start != _HEADER or not version.isdigit():
                raise InputError("not a baseline of tt-correct")
            files.check_version({"version": int(version)}, "baseline", FORMAT_VERSION)
        elif line.count("\t") == _FIELDS - 1:
            name, _, entry = line.partition("\t")
            self._known[name].append(entry)
        elif line and not line.startswith("#"):
            raise InputError("expected four fields with tabs between them. Is a merge unfinished?")

    def without_known(self, path: str, text: str, correction: Correction) -> Correction:
        """Leaves out what is listed. Of several that are alike, as many as are listed."""
        known, new = collections.Counter(self._known.get(self._name(path), ())), set()
        if not known:
            return correction
        for subject, entry in _entries(text, correction):
            known[entry] -= 1
            new |= {id(subject)} if known[entry] < 0 else set()
            self.hidden += known[entry] >= 0
        return correction.only(text, lambda subject: id(subject) in new)

    def record(self, path: str, text: str, correction: Correction) -> None:
        """Adds what was found in a file."""
        self._known[self._name(path)] += [entry for _, entry in _entries(text, correction)]

    def clear(self, paths: Iterable[str]) -> None:
        """Forgets these files, and those that are gone."""
        gone = [name for name in self._known if not (self.path.parent / name).exists()]
        for name in (*gone, *map(self._name, paths)):
            self._known.pop(name, None)

    def write(self) -> int:
        """Stores it, and returns the number of its entries."""
        lines = sorted(f"{name}\t{x}\n" for name, entries in self._known.items() for x in entries)
        files.write_bytes(self.path, "".join([f"{_HEADER} {FORMAT_VERSION}\n", *lines]).encode())
        return len(lines)

    def _name(self, path: str) -> str:
        relative = os.path.relpath(os.path.realpath(path), self.path.parent)
        return _field(pathlib.PurePath(relative).as_posix())


def _entries(text: str, correction: Correction) -> Iterator[tuple[Finding | Account, str]]:
    """A warning counts by itself and not by its repair, which another model might not make."""
    lines = Lines(text)
    for account in (account for account in correction.accounts if not account.is_silenced):
        warning = account.warning
        name = account.function or warning.function
        yield account, _entry(name, warning.kind, [warning.check, warning.subject])
    for finding in (x for x in correction.findings if not correction.accounts_for(x)):
        change = changes.Change.of(text, lines, finding.repair.parted(lines)[1])
        what = [sorted(change.removed), sorted(change.added), finding.context]
        yield finding, _entry(finding.name, finding.repair.rule.id, what)


def _entry(name: str, rule: str, what: object) -> str:
    digest = hashlib.sha256(json.dumps(what).encode()).hexdigest()[:12]
    return f"{_field(name) or '-'}\t{rule}\t{digest}"


def _field(text: str) -> str:
    return visible(text).replace("\t", "\\t").replace("\n", "\\n")
