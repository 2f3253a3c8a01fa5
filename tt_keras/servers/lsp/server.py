"""Speaks the protocol, and keeps all slow work out of the thread that does."""

import asyncio
import concurrent.futures
import contextlib
import os
import threading
import traceback
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from lsprotocol import types
from pygls.capabilities import get_capability
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from tt_keras import version
from tt_keras.correction import settings
from tt_keras.errors import InputError
from tt_keras.servers.lsp import actions
from tt_keras.servers.lsp.checker import Checker
from tt_keras.servers.lsp.document import Document, Result
from tt_keras.servers.lsp.page import Page, path_of
from tt_keras.system import background


class Server(LanguageServer):
    """The language server. Call `start_io`.

    Editors send the whole text with each change, since they and pygls differ on what ends a line.
    """

    def __init__(self, checker: Checker) -> None:
        super().__init__("tt-lsp", version.VERSION, types.TextDocumentSyncKind.Full)
        self.checker, self.documents = checker, dict[str, Document]()
        self._models = concurrent.futures.ThreadPoolExecutor(1)
        self._analyzers = concurrent.futures.ThreadPoolExecutor(1)
        self._said: set[str] = set()
        kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL])
        self.feature(types.INITIALIZED)(_initialized)
        self.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
        self.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
        self.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
        self.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
        self.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_settings_changed)
        self.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions)
        self.command(actions.IGNORE)(_ignore)
        self.command(actions.ACCEPT)(_accept)

    def can(self, capability: str) -> bool:
        """Says whether the editor has a capability, such as `window.work_done_progress`."""
        return bool(get_capability(self.client_capabilities, capability, False))

    def page(self, uri: str, version: int, text: str) -> Page:
        """Returns a version of a document, in the editor's units."""
        return Page(uri, version, text, self.workspace.position_codec)

    def publish(self, page: Page, diagnostics: list[types.Diagnostic]) -> None:
        """Replaces what the editor shows in a document."""
        params = types.PublishDiagnosticsParams(page.uri, diagnostics, page.version)
        self.text_document_publish_diagnostics(params)

    async def work(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Calls a function in the models' thread. If this is cancelled, so is that."""
        return await _call(self._models, function, *arguments)

    async def analysis(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Like `work`, in another thread, so that typing need not wait for an analyzer."""
        return await _call(self._analyzers, function, *arguments)

    async def with_progress(self, title: str, work: Awaitable[Result]) -> Result:
        """Has the editor show a title until some work is done."""
        token, progress, running = (
            str(uuid.uuid4()),
            self.work_done_progress,
            asyncio.ensure_future(work),
        )
        with contextlib.ExitStack() as stack:
            stack.callback(running.cancel)
            with contextlib.suppress(JsonRpcException):
                if self.can("window.work_done_progress"):
                    await progress.create_async(token)
                    progress.begin(token, types.WorkDoneProgressBegin(title))
                    stack.callback(progress.tokens.pop, token, None)
                    stack.callback(progress.end, token, types.WorkDoneProgressEnd())
            return await running

    def tell(self, message: str) -> None:
        """Shows a message, once between two saves."""
        if message not in self._said:
            self._said.add(message)
            params = types.ShowMessageParams(types.MessageType.Warning, f"tt-lsp: {message}")
            self.window_show_message(params)

    def complain(self, error: Exception) -> None:
        """Shows what the user can put right, and logs anything else."""
        if isinstance(error, InputError | OSError):
            self.tell(str(error))
        else:
            trace = "".join(traceback.format_exception(error))
            self.window_log_message(types.LogMessageParams(types.MessageType.Error, trace))

    def refresh(self) -> None:
        """Reads the settings again, and checks every open document with them."""
        self._said.clear()
        self.checker.forget()
        for document in self.documents.values():
            document.refresh()


async def _call(
    executor: concurrent.futures.Executor, function: Callable[..., Result], *arguments: Any
) -> Result:
    cancelled = threading.Event()

    def run() -> Result:
        with background.cancellable(cancelled):
            return function(*arguments)

    try:
        return await asyncio.get_running_loop().run_in_executor(executor, run)
    finally:
        cancelled.set()


def _initialized(ls: Server, _: types.InitializedParams) -> None:
    if ls.can("workspace.did_change_watched_files.dynamic_registration"):
        watchers = [types.FileSystemWatcher(f"**/{name}") for name in settings.NAMES]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        watching = types.Registration("settings", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watching]))


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if earlier := ls.documents.get(item.uri):
        earlier.close()
    language = getattr(item.language_id, "value", item.language_id)
    path = path_of(item.uri, language, ls.workspace.root_path or os.getcwd())
    ls.checker.workspace.forget()
    ls.documents[item.uri] = Document(ls, path, item)
    ls.documents[item.uri].refresh(analyzes=os.path.isfile(path))


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    named = params.text_document
    if document := ls.documents.get(named.uri):
        document.change(named.version, ls.workspace.get_text_document(named.uri).source)


def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    document = ls.documents.get(params.text_document.uri)
    if not document or os.path.basename(document.path) in settings.NAMES:
        ls.refresh()
    else:
        ls.checker.forget()
        document.refresh(analyzes=True)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    if document := ls.documents.pop(params.text_document.uri, None):
        document.close()


def _settings_changed(ls: Server, _: types.DidChangeWatchedFilesParams) -> None:
    ls.refresh()


async def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    if not (document := ls.documents.get(params.text_document.uri)):
        return []
    try:
        menu = actions.Menu(ls, document, ls.can("workspace.workspace_edit.document_changes"))
        return await menu.actions(params)
    except Exception as error:
        ls.complain(error)
        return []


async def _ignore(ls: Server, uri: str, version: int, start: int, rule: str) -> None:
    document = ls.documents.get(uri)
    if not document or (page := document.page).version != version:
        return
    for mark in [x for x in document.marks if (x.start, x.rule) == (start, rule)][:1]:
        try:
            comment = await ls.work(ls.checker.ignore, document.path, page.text, mark)
        except InputError as error:
            ls.complain(error)
            return
        if document.page is page:
            edit = page.edit([comment], ls.can("workspace.workspace_edit.document_changes"))
            await ls.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))


async def _accept(ls: Server, uri: str, word: str) -> None:
    if (document := ls.documents.get(uri)) and actions.WORD.fullmatch(word):
        try:
            await ls.work(ls.checker.accept, document.path, word)
        except InputError as error:
            ls.complain(error)
        else:
            ls.refresh()
