"""Translates between our places, marks and warnings, and those of the protocol."""

import bisect
import pathlib
import re
from collections.abc import Sequence

from lsprotocol import types
from pygls import uris
from pygls.workspace import PositionCodec

from tt_keras.correction.analysis.drafts import Draft, Note
from tt_keras.servers.lsp.marks import Mark
from tt_keras.text.diagnostic import Diagnostic, Kind, Place
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines

SOURCE = "tt-correct"
_FIX_AVAILABLE = re.compile(r" \(fix(?:es)? available\)$")


class Page:
    """One version of a document, whose columns count in the units that the editor has chosen."""

    def __init__(self, uri: str, version: int, text: str, codec: PositionCodec) -> None:
        self.uri, self.version, self.text = uri, version, text
        self._lines, self._units = Lines(text), codec.client_num_units

    def position(self, offset: int) -> types.Position:
        """Returns the place before a character."""
        line = self._lines.number(offset)
        return types.Position(line - 1, self._units(self.text[self._lines.start(line) : offset]))

    def offset(self, position: types.Position) -> int:
        """Undoes `position`. A column past the end of its line stands for that end."""
        line = self._lines.text(position.line + 1).rstrip("\r\n")
        column = bisect.bisect_left(
            range(len(line)), position.character, key=lambda count: self._units(line[:count])
        )
        return self._lines.start(position.line + 1) + column

    def range(self, start: int, end: int) -> types.Range:
        """Returns the stretch between two offsets."""
        return types.Range(self.position(start), self.position(end))

    def diagnostic(self, mark: Mark, is_code: bool) -> types.Diagnostic:
        """Returns what shows a mark."""
        levels = types.DiagnosticSeverity
        severity = levels.Warning if is_code else levels.Information
        span = self.range(mark.start, mark.end)
        return types.Diagnostic(span, mark.message, severity, mark.rule, source=SOURCE)

    def edit(self, edits: Sequence[Edit], has_versions: bool) -> types.WorkspaceEdit:
        """With a version, an editor refuses the edits if the user has typed since."""
        own = [types.TextEdit(self.range(x.start, x.end), x.replacement) for x in edits]
        if not has_versions:
            return types.WorkspaceEdit({self.uri: own})
        named = types.OptionalVersionedTextDocumentIdentifier(self.uri, self.version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(named, own)])

    def warning(self, path: str, given: types.Diagnostic) -> Diagnostic | None:
        """Reads another server's diagnostic, if it is of a kind that can be repaired."""

        def place(position: types.Position) -> Place:
            return Place(path, position.line + 1, self._lines.column(self.offset(position)))

        related = (x for x in given.related_information or () if x.location.uri == self.uri)
        notes = [Note(place(x.location.range.start), x.message) for x in related]
        text = given.message if isinstance(given.message, str) else given.message.value
        message = _FIX_AVAILABLE.sub("", text.partition("\n")[0])
        quoted = self._lines.text(given.range.start.line + 1).rstrip("\r\n")
        named = given.source or "", str(given.code or ""), quoted
        # clangd gives the compiler's words a capital.
        readings = (
            Draft(place(given.range.start), words, *named, notes=notes).finish()
            for words in (message, message[:1].lower() + message[1:])
        )
        known = (reading for reading in readings if reading.kind != Kind.OTHER)
        return max(known, key=lambda reading: bool(reading.subject), default=None)


def path_of(uri: str, language_id: str, folder: str) -> str:
    """Returns a document's path. One that has no file yet is named after its language."""
    if uris.uri_scheme(uri) == "file" and (path := uris.to_fs_path(uri)):
        return path
    from pygments import lexers, util

    try:
        patterns = lexers.get_lexer_by_name(language_id.removeprefix("plain")).filenames
    except util.ClassNotFound:
        patterns = []
    return str(pathlib.Path(folder, "untitled" + "".join(patterns[:1]).lstrip("*")))
