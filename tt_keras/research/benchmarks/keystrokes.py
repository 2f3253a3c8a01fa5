"""What a user of an editor waits for, and what the language server holds as they go on typing."""

import asyncio
import itertools
import pathlib
import re
import statistics
import sys
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from tt_keras import files
from tt_keras.correction import preset_choice
from tt_keras.correction.corrector import Corrector
from tt_keras.errors import InputError
from tt_keras.scoring.tables import markdown

_KEYSTROKES, _REPORTS = 10, 5
# Each has a number to type over, so that no version of it has been seen before.
_UNITS = {
    True: {
        "A function with a flaw": "\nvoid typed(char *text)\n{\n    printf(text);\n    f(@);\n}\n",
        "A function without one": "\nint typed(int size)\n{\n    return size + f(@);\n}\n",
    },
    False: {
        "A sentence with an error": "\nThe server have answered @ requests since it started.\n",
        "A sentence without one": "\nThe server has answered @ requests since it started.\n",
    },
}


def table(paths: Sequence[str], repeats: int, edits: int) -> Iterator[str]:
    """Yields two Markdown tables' lines.

    Args:
        paths: Documents, of C or of prose. A function or a sentence is typed in each one's middle.
        repeats: The rounds of keystrokes to time.
        edits: How many to make in each, for the figures on memory. They need Linux.
    """
    if unknown := [path for path in paths if not preset_choice.for_file(path)]:
        raise InputError(f"{unknown[0]}: no preset goes with this name")
    results = [asyncio.run(_measure(path, repeats, edits)) for path in paths]
    heads = ["Typing in", "In the server, ms", "Alone, ms", "Ratio"]
    yield from markdown(heads, [row for rows, _ in results for row in rows])
    yield ""
    steps = [f"MB after {edits * number // _REPORTS:,}" for number in range(_REPORTS + 1)]
    yield from markdown(["Edits in", *steps], [memory for _, memory in results])


async def _measure(path: str, repeats: int, edits: int) -> tuple[list[list[str]], list[str]]:
    corrector = Corrector.load(preset_choice.for_file(path) or "")
    text, name, numbers = files.read_text(path), pathlib.Path(path).name, itertools.count(100)
    ends = [
        x.end()
        for x in re.finditer(r"\n}\n" if corrector.language.is_code else r"\.\n(?=\n)", text)
    ]
    middle, editor, rows = ends[len(ends) // 2] if ends else len(text), _Editor(path), []
    units = _UNITS[corrector.language.is_code]

    def typed(unit: str) -> str:
        # A name that is used once becomes a slot, whichever it is, so the call changes its shape.
        number = next(numbers)
        shape = ", ".join("0" if bit == "0" else "-1" for bit in f"{number:b}")
        return unit.replace("@", shape if corrector.language.is_code else str(number))

    async def in_the_server(unit: str) -> None:
        await editor.type(text[:middle] + typed(unit) + text[middle:])

    async def alone(unit: str) -> None:
        corrector.correct(typed(unit), name)

    await editor.open(text)
    for title, unit in units.items():
        times: list[list[float]] = [[], []]
        for _ in range(repeats + 1):
            for own, work in zip(times, (in_the_server, alone), strict=True):
                own += [await _seconds(work, unit) for _ in range(_KEYSTROKES)]
                await editor.rest()
        ours, theirs = (1000 * statistics.median(own[_KEYSTROKES:]) for own in times)
        rows.append([f"{title} in {name}", f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"])
    memory = [name, editor.megabytes()]
    for _ in range(_REPORTS):
        for number, unit in zip(range(edits // _REPORTS), itertools.cycle(units.values())):
            await in_the_server(unit)
            if number % 100 == 99:
                await editor.rest()
        memory.append(editor.megabytes())
    await editor.close()
    return rows, memory


async def _seconds(work: Callable[[str], Awaitable[None]], unit: str) -> float:
    start = time.perf_counter()
    await work(unit)
    return time.perf_counter() - start


class _Editor:
    def __init__(self, path: str) -> None:
        self._uri, self._version = pathlib.Path(path).resolve().as_uri(), 1
        self._client, self._shown = LanguageClient("tt-benchmark", "1"), asyncio.Event()

        @self._client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def _(params: types.PublishDiagnosticsParams) -> None:
            if params.version == self._version:
                self._shown.set()

    async def open(self, text: str) -> None:
        await self._client.start_io(sys.executable, "-m", "tt_keras.tools.lsp")
        await self._client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        item = types.TextDocumentItem(self._uri, "", self._version, text)
        self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self._shown.wait()

    async def type(self, text: str) -> None:
        self._version += 1
        self._shown.clear()
        named = types.VersionedTextDocumentIdentifier(self._version, self._uri)
        whole = types.TextDocumentContentChangeWholeDocument(text)
        self._client.text_document_did_change(types.DidChangeTextDocumentParams(named, [whole]))
        await self._shown.wait()

    async def rest(self) -> None:
        """A request for all fixes is answered once the whole text has been checked."""
        start, named = types.Position(0, 0), types.TextDocumentIdentifier(self._uri)
        context = types.CodeActionContext([], [types.CodeActionKind.SourceFixAll])
        params = types.CodeActionParams(named, types.Range(start, start), context)
        await self._client.text_document_code_action_async(params)

    def megabytes(self) -> str:
        server = self._client._server
        status = pathlib.Path(f"/proc/{server and server.pid}/status")
        found = status.exists() and re.search(r"VmRSS:\s*(\d+)", status.read_text())
        return f"{int(found[1]) / 1000:,.0f}" if found else ""

    async def close(self) -> None:
        await self._client.shutdown_async(None)
        self._client.exit(None)
        await self._client.stop()
