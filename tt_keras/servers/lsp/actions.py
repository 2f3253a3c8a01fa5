"""The menu of fixes for a place in a document."""

import re
from collections.abc import Iterator, Sequence

from lsprotocol import types

from tt_keras.servers.lsp import marks
from tt_keras.servers.lsp.document import Document, Host
from tt_keras.servers.lsp.marks import Mark
from tt_keras.servers.lsp.page import SOURCE

IGNORE, ACCEPT = "tt-correct.ignore", "tt-correct.addWord"
QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.{SOURCE}"
WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")


class Menu:
    """The answer to one request.

    Args:
        host: The server.
        document: Its document.
        has_versions: Whether the editor takes edits that name a version.
    """

    def __init__(self, host: Host, document: Document, has_versions: bool) -> None:
        self._host, self._document, self._page = host, document, document.page
        self._has_versions = has_versions

    async def actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """Returns nothing if the user types before they are ready."""
        document, only = self._document, params.context.only
        start, end = map(self._page.offset, (params.range.start, params.range.end))

        def wants(kind: str) -> bool:
            return not only or any(f"{kind}.".startswith(f"{_text(x)}.") for x in only)

        def here() -> list[Mark]:
            return [mark for mark in document.marks if mark.start <= end and start <= mark.end]

        found: list[types.CodeAction] = []
        # Editors ask at each move of the cursor, which must not cost a check of the whole text.
        if (here() or (only and wants(FIX_ALL))) and await document.settled():
            found += await self._of_our_own(here()) if wants(QUICK_FIX) else ()
            found += self._fix_all() if wants(FIX_ALL) else ()
        if wants(QUICK_FIX):
            found += await self._of_others(params.context.diagnostics)
        # Several warnings may have the same repair.
        distinct = {
            (action.title, repr(action.edit), repr(action.command)): action for action in found
        }
        return list(distinct.values()) if document.page is self._page else []

    async def _of_our_own(self, here: Sequence[Mark]) -> list[types.CodeAction]:
        host, page, found = self._host, self._page, list[types.CodeAction]()
        can_ignore = await host.work(host.checker.can_ignore, self._document.path, page.text)
        for mark in here:
            shown = [page.diagnostic(mark, self._document.is_code)]
            found += self._fixes(mark, shown)
            if mark.rule == "spelling" and WORD.fullmatch(word := page.text[mark.start : mark.end]):
                found.append(
                    _command(f"Add `{word}` to the dictionary", shown, ACCEPT, page.uri, word)
                )
            if can_ignore:
                place = page.uri, page.version, mark.start, mark.rule
                found.append(_command(f"Ignore {mark.rule} here", shown, IGNORE, *place))
        return found

    async def _of_others(self, given: Sequence[types.Diagnostic]) -> list[types.CodeAction]:
        host, path, found = self._host, self._document.path, list[types.CodeAction]()
        for diagnostic in (x for x in given if x.source != SOURCE):
            if warning := self._page.warning(path, diagnostic):
                for mark in await host.work(host.checker.repair, path, self._page.text, [warning]):
                    found += self._fixes(mark, [diagnostic])
        return found

    def _fixes(self, mark: Mark, shown: list[types.Diagnostic]) -> Iterator[types.CodeAction]:
        for number, (title, edits, is_automatic) in enumerate(mark.fixes):
            edit, is_best = self._page.edit(edits, self._has_versions), is_automatic and not number
            yield types.CodeAction(title, QUICK_FIX, shown, is_preferred=is_best, edit=edit)

    def _fix_all(self) -> Iterator[types.CodeAction]:
        if edits := marks.best_edits(self._document.marks):
            edit = self._page.edit(edits, self._has_versions)
            yield types.CodeAction("Fix all of tt-correct's findings", FIX_ALL, edit=edit)


def _command(
    title: str, shown: list[types.Diagnostic], name: str, *arguments: object
) -> types.CodeAction:
    command = types.Command(title, name, arguments=list(arguments))
    return types.CodeAction(title, QUICK_FIX, shown, command=command)


def _text(kind: types.CodeActionKind | str) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind
