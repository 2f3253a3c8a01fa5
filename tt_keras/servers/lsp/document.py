"""An open document, which is checked again after each change."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from lsprotocol import types

from tt_keras.servers.lsp import marks
from tt_keras.servers.lsp.checker import Checker
from tt_keras.servers.lsp.marks import Mark
from tt_keras.servers.lsp.page import Page
from tt_keras.text.edits import Edit

# The whole text is checked once the user has paused for so many seconds.
PAUSE = 0.7
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
Result = TypeVar("Result")


class Host(Protocol):
    """What a document needs of its server."""

    checker: Checker

    def page(self, uri: str, version: int, text: str) -> Page: ...

    def publish(self, page: Page, diagnostics: list[types.Diagnostic]) -> None: ...

    def work(self, function: Callable[..., Result], *arguments: Any) -> Awaitable[Result]: ...

    def analysis(self, function: Callable[..., Result], *arguments: Any) -> Awaitable[Result]: ...

    def with_progress(self, title: str, work: Awaitable[Result]) -> Awaitable[Result]: ...

    def complain(self, error: Exception) -> None: ...


class Document:
    """Its marks always stand at the right places of its latest text.

    Attributes:
        path: Its file, which need not exist.
        page: Its latest version.
        is_code: Whether its own language is code.
    """

    def __init__(self, host: Host, path: str, item: types.TextDocumentItem) -> None:
        self._host, self.path, self.is_code = host, path, True
        self.page = self._page(item.uri, item.version, item.text)
        self._found, self._warned = list[Mark](), list[Mark]()
        self._is_ready = self._is_whole = self._is_stuck = False
        self._checking: asyncio.Task[None] | None = None
        self._analyzing: asyncio.Task[None] | None = None
        self._loading: asyncio.Task[None] | None = None
        self._hurry = asyncio.Event()

    @property
    def marks(self) -> list[Mark]:
        """An analyzer's warning takes the place of the model's finding about the same flaw."""
        warned = {(mark.name, mark.rule) for mark in self._warned}
        own = (mark for mark in self._found if (mark.name, mark.rule) not in warned)
        return sorted([*own, *self._warned], key=lambda mark: mark.start)

    def change(self, version: int, text: str) -> None:
        """Takes a new version, and drops the work for the old one."""
        old, self.page = self.page.text, self._page(self.page.uri, version, text)
        edit = marks.difference(old, self.page.text)
        self._found, self._warned = marks.moved(self._found, edit), marks.moved(self._warned, edit)
        if not self._is_stuck:
            self._restart(edit)

    def refresh(self, analyzes: bool = False) -> None:
        """Checks it from the start, since its settings or its file may have changed."""
        self._is_stuck = self._is_ready = False
        self._restart(None)
        if analyzes:
            _cancel(self._analyzing)
            self._analyzing = asyncio.create_task(self._analyze())

    def close(self) -> None:
        """Drops all work, and takes its diagnostics back."""
        _cancel(self._checking, self._analyzing)
        self._host.publish(self.page, [])

    async def settled(self) -> bool:
        """Waits until this version has been checked as a whole. It may be replaced instead."""
        page = self.page
        while self.page is page and self._checking and not self._checking.done():
            self._hurry.set()
            await asyncio.wait([self._checking])
        return self.page is page and self._is_whole

    def _page(self, uri: str, version: int, text: str) -> Page:
        return self._host.page(uri, version, _HALF_A_CHARACTER.sub("\ufffd", text))

    def _restart(self, edit: Edit | None) -> None:
        _cancel(self._checking)
        self._is_whole, self._hurry = False, asyncio.Event()
        self._checking = asyncio.create_task(self._check(edit))

    async def _check(self, edit: Edit | None) -> None:
        host, text = self._host, self.page.text
        try:
            if not self._is_ready:
                await self._get_ready()
            elif edit:
                await self._glance(edit)
            self._found = await host.work(host.checker.check, self.path, text)
            self._is_whole = True
        except Exception as error:
            # Settings that are wrong, or a model that is missing, stay so until the next save.
            self._found, self._is_stuck = [], not self._is_ready
            host.complain(error)
        self._publish()

    async def _get_ready(self) -> None:
        host, checker = self._host, self._host.checker
        correctors = await host.work(checker.correctors, self.path)
        self.is_code = not correctors or correctors[0].language.is_code
        if not await host.work(checker.is_ready, self.path):
            if not self._loading or self._loading.done():
                loading = host.with_progress("Loading a model", host.work(checker.load, self.path))
                self._loading = asyncio.ensure_future(loading)
            # A keystroke must not end the progress while the model still loads.
            await asyncio.shield(self._loading)
        self._is_ready = True

    async def _glance(self, edit: Edit) -> None:
        host = self._host
        if found := await host.work(host.checker.glance, self.path, self.page.text, edit):
            others = (mark for mark in self._found if not found.start <= mark.start < found.end)
            self._found = [*others, *found.marks]
        self._publish()
        try:
            await asyncio.wait_for(self._hurry.wait(), PAUSE if found else PAUSE / 5)
        except TimeoutError:
            return

    async def _analyze(self) -> None:
        host, checker, text = self._host, self._host.checker, self.page.text
        try:
            await self.settled()
            found = []
            if not self._is_stuck and await host.work(checker.has_analyzers, self.path):
                running = host.analysis(checker.analyze, self.path, text)
                found = await host.with_progress("Running the analyzers", running)
        except Exception as error:
            found = []
            host.complain(error)
        if found or self._warned:
            self._warned = marks.moved(found, marks.difference(text, self.page.text))
            self._publish()

    def _publish(self) -> None:
        self._host.publish(self.page, [self.page.diagnostic(x, self.is_code) for x in self.marks])


def _cancel(*tasks: asyncio.Task[None] | None) -> None:
    for task in filter(None, tasks):
        task.cancel()
