"""A file's correction as a patch or as JSON.

A patch is in the file's own encoding, so that of a UTF-16 file is only for reading. Repair such a
file with `--in_place`. A patch names its file from the current folder. A file that lies elsewhere
is named from the top of the current repository, or else from `/`.

The JSON object has a `version`, which is 1, a list of `errors` as strings, and a list of `files`.
Each file has its `path`, `encoding`, `findings`, `edits` and `notes`. The file's `edits` are those
that are applied.

A **finding** has a `rule`, a `message`, a `line`, a `column`, its function's `name`, a
`confidence`, a `verdict` or null, and its own `edits`. Its `applicability` is `fix` or
`suggestion`, and for a suggestion, `unproved` says what we cannot tell. Its `fingerprint` is a
digest of the file's path in its repository, the function's name, the rule, and the tokens that the
repair adds and removes. So it survives edits elsewhere and changes of layout.

An **edit** has these fields:

- `start` and `end` give the replaced range in code points of the decoded original, from 0, without
  a byte order mark. CRLF counts as two.
- `byte_start` and `byte_end` give the same range in the file's bytes.
- `line` and `column` say where it starts, from 1, in characters.
- `replacement` is the new text.
- `confidence` runs from 0 to 1, and the edits of one repair share it.

A **note** has a `line`, a `message` and a `kind`. The kinds are `skipped`, `unparsable`, `include`,
`comment` for an unknown rule in a comment, and after `--verify` also `dropped` and `unverified`.

A file with **warnings** has a list of `warnings` too. Each gives the analyzer's `path`, `line`,
`column` (0 if unknown), `message`, `tool` and `check`, and our `kind`, `subject`, `function`,
`outcome`, `reason`, `unproved` and `author`. The outcome is `rechecked`, `repaired`, `suggested`,
`declined` or `unhandled`. Its `finding` is the fingerprint of the finding that repairs it, or null.
The warnings about files that were not read are in a list of `warnings` beside `files`.

With warnings, one finding holds all the fixes of a function, and another holds its suggestions.
Such a finding has an `author`, the model or a rule, and its `confidence` is null, as is that of its
edits. If two findings need the same `#include`, each lists that edit, and the patch makes it once.
"""

import collections
import dataclasses
import hashlib
import json
import os
import pathlib
import re
from collections.abc import Iterable
from typing import Any

from tt_keras import files
from tt_keras.correction.findings import Correction, merged_edits
from tt_keras.correction.outcomes import WarningResult, author_of
from tt_keras.errors import InputError
from tt_keras.system import git
from tt_keras.text import changes, diffs
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines

JSON_VERSION = 1


@dataclasses.dataclass(frozen=True)
class FileReport:
    """A file as it was read, and its correction."""

    path: str
    text: str
    encoding: files.Encoding
    correction: Correction

    @property
    def original(self) -> bytes:
        """The file's bytes."""
        return self.encoding.encode(self.text)

    @property
    def corrected(self) -> bytes:
        """The corrected file's bytes."""
        return self.encoding.encode(self.correction.text)

    @property
    def skipped(self) -> int:
        """The number of parts that were not checked, by the model or by `--verify`."""
        return sum(
            note.kind in ("skipped", "unparsable", "unverified") for note in self.correction.notes
        )

    def rewrite(self) -> None:
        """Stores the corrected file in one step, unless it has changed since it was read."""
        if files.read_bytes(self.path) != self.original:
            raise InputError(f"{self.path}: changed while it was being corrected, so not rewritten")
        files.rewrite(self.path, self.corrected)

    def fingerprints(self) -> list[str]:
        """Identifies each finding by its file, function, rule and the tokens that change.

        A file counts from the top of its repository, or else from the current folder. An added
        include does not count, since an edit elsewhere can make it needless.
        """
        path = os.path.relpath(self.path, git.root_of(self.path) or ".")
        lines, seen, found = Lines(self.text), collections.Counter[str](), []
        for finding in self.correction.findings:
            change = changes.Change.of(self.text, lines, finding.repair.parted(lines)[1])
            tokens = [sorted(change.removed), sorted(change.added)]
            key = json.dumps([path, finding.name, finding.repair.rule.id, tokens])
            seen[key] += 1
            found.append(hashlib.sha256(f"{key}{seen[key]}".encode()).hexdigest()[:16])
        return found

    def diff(self) -> bytes:
        """Returns a unified diff for `git apply` or `patch -p1`, in the file's own encoding.

        No patch tool reads UTF-16 or UTF-32, so such a file's diff is in UTF-8, and for the eye.
        """
        if not self.correction.edits:
            return b""
        encoding = files.Encoding() if self.encoding.is_wide else self.encoding
        # The byte order mark belongs to the first line.
        mark = encoding.mark.decode(encoding.codec)
        edits = [
            Edit(edit.start + len(mark), edit.end + len(mark), edit.replacement)
            for edit in self.correction.edits
        ]
        a, b = (_patch_name(side, self.path) for side in "ab")
        body = "".join(diffs.hunks(mark + self.text, edits)).encode(encoding.codec)
        return body and b"--- %s\n+++ %s\n%s" % (a, b, body)

    def to_json(self) -> dict[str, Any]:
        """Returns the findings, edits and notes, and the warnings' results if there are any.

        Offsets are in characters and in bytes. A repair of warnings has an author, and its
        confidence is None.
        """
        correction, places, findings = self.correction, self._places(), []
        unrated: set[Edit] = set()

        def described(edit: Edit) -> dict[str, Any]:
            said = vars(edit) | places[edit.start, edit.end]
            return said | {"confidence": None} if edit in unrated else said

        keys = dict(zip(map(id, correction.findings), self.fingerprints(), strict=True))
        for finding in correction.findings:
            said = finding.to_json()
            if results := correction.results_for(finding):
                said |= {"confidence": None, "author": author_of(results) or None}
                unrated.update(finding.repair.edits)
            own = [described(edit) for edit in finding.repair.edits]
            findings.append(said | {"fingerprint": keys[id(finding)], "edits": own})
        warnings = [
            result.to_json() | {"finding": keys.get(id(correction.finding_for(result)))}
            for result in correction.accounts
        ]
        return {
            "path": files.display_name(self.path),
            "encoding": self.encoding.codec,
            "findings": findings,
            "edits": [described(edit) for edit in correction.edits],
            "notes": [note._asdict() for note in correction.notes],
            **({"warnings": warnings} if warnings else {}),
        }

    def _places(self) -> dict[tuple[int, int], dict[str, int]]:
        """Returns the line, the column and the bytes of each edit, by its start and end."""
        lines, codec, places = Lines(self.text), self.encoding.codec, {}
        done, position = 0, len(self.encoding.mark)
        edits = [*self.correction.edits, *merged_edits(self.correction.findings)]
        for edit in sorted(edits, key=lambda edit: edit.start):
            position += len(self.text[done : edit.start].encode(codec))
            done = edit.start
            places[edit.start, edit.end] = {
                "line": lines.number(edit.start),
                "column": lines.column(edit.start),
                "byte_start": position,
                "byte_end": position + len(self.text[edit.start : edit.end].encode(codec)),
            }
        return places


def results_of(
    reports: Iterable[FileReport], unplaced: Iterable[WarningResult] = ()
) -> list[WarningResult]:
    """Lists every warning's result: file by file, and then those whose file was not read."""
    return [*(result for report in reports for result in report.correction.accounts), *unplaced]


def _patch_name(side: str, path: str) -> bytes:
    """Names a file from the current folder if it lies there, or its repository's top, or `/`."""
    full = pathlib.Path(os.path.realpath(path))
    bases = pathlib.Path.cwd(), git.root_of("."), full.anchor
    base = next(base for base in bases if base and full.is_relative_to(base))
    name = os.fsencode(
        f"{side}/{'stdin' if path == files.STDIN else full.relative_to(base).as_posix()}"
    )
    quoted = re.sub(rb'[\x00-\x1f"\\]', lambda match: b"\\%03o" % ord(match[0]), name)
    if quoted != name:
        return b'"' + quoted + b'"'
    return name + b"\t" if b" " in name else name
