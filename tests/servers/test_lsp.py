"""`tt-lsp` in a process of its own, with pytest-lsp as the editor."""

import asyncio
import itertools
import os
import pathlib
import re
import sys

import pytest
import pytest_lsp
from helpers import (
    CLOSED,
    FORMAT,
    FORMATTED,
    FREED,
    LEAK,
    TESTED,
    UNCLOSED,
    UNTESTED,
    UNTESTED_FREED,
    write_files,
)
from lsprotocol import types

from tt_keras.tools import correct

pytestmark = pytest.mark.asyncio(loop_scope="module")
SERVER = [sys.executable, str(pathlib.Path(__file__).with_name("offline_server.py"))]
EVERYWHERE = types.Range(types.Position(0, 0), types.Position(10_000, 0))


@pytest_lsp.fixture(
    scope="module", loop_scope="module", config=pytest_lsp.ClientServerConfig(server_command=SERVER)
)
async def client(lsp_client: pytest_lsp.LanguageClient):
    lsp_client.edits, lsp_client.versions = [], {}

    @lsp_client.feature(types.WORKSPACE_APPLY_EDIT)
    def apply(params):
        lsp_client.edits.append(params.edit)
        return types.ApplyWorkspaceEditResult(True)

    @lsp_client.feature(types.CLIENT_REGISTER_CAPABILITY)
    def register(params):
        lsp_client.registered = params.registrations

    # lsprotocol takes any action that has a command for a bare command.
    converter = lsp_client.protocol._converter
    converter.register_structure_hook(
        types.Command | types.CodeAction, lambda x, _: converter.structure(x, types.CodeAction)
    )
    able = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(able))
    yield
    await lsp_client.shutdown_session()


def offset(text, position):
    """Counts in UTF-16, as the specification says."""
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
    before = "".join(lines[position.line :][:1]).encode("utf-16-le")[: 2 * position.character]
    return len("".join(lines[: position.line])) + len(before.decode("utf-16-le"))


class Buffer:
    def __init__(self, client, path, text, language="c"):
        self.client, self.text, self._versions = client, text, itertools.count(2)
        self.uri = path if isinstance(path, str) else path.as_uri()
        self.named = types.TextDocumentIdentifier(self.uri)
        item = types.TextDocumentItem(self.uri, language, 1, text)
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, text):
        self.text = text
        named = types.VersionedTextDocumentIdentifier(next(self._versions), self.uri)
        whole = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(named, [whole]))

    def apply(self, edit):
        text = self.text
        for one in reversed(edit.document_changes[0].edits):
            start, end = (offset(self.text, x) for x in (one.range.start, one.range.end))
            text = text[:start] + one.new_text + text[end:]
        self.type(text)

    async def actions(self, where=EVERYWHERE, only=None, others=()):
        params = types.CodeActionParams(self.named, where, types.CodeActionContext(others, only))
        return await self.client.text_document_code_action_async(params)

    async def shown(self):
        """Each diagnostic's rule and the text under it, once the server has caught up."""
        await self.actions(only=["source.fixAll"])
        spans = ((x, x.range.start, x.range.end) for x in self.client.diagnostics[self.uri])
        return [
            (x.code, self.text[offset(self.text, a) : offset(self.text, b)]) for x, a, b in spans
        ]

    async def choose(self, title):
        await self.shown()
        action = next(action for action in await self.actions() if title in action.title)
        if command := action.command:
            params = types.ExecuteCommandParams(command.command, command.arguments)
            await self.client.workspace_execute_command_async(params)
        if edit := action.edit or (self.client.edits and self.client.edits.pop()):
            self.apply(edit)


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.02)


async def test_a_leak_is_shown_and_repaired_and_loading_shows_progress(client, tmp_path):
    buffer = Buffer(client, tmp_path / "a.c", LEAK)
    assert [rule for rule, _ in await buffer.shown()] == ["memory-leak"]
    await buffer.choose("free(line);")
    assert (buffer.text, await buffer.shown()) == (FREED, [])
    begin, end = next(iter(client.progress_reports.values()))
    assert (begin.title, end.kind) == ("Loading a model", "end")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
async def test_positions_count_utf_16_with_any_line_end(client, tmp_path, end):
    text = (
        f"A form feed \f or \u2028 ends no line.{end}{end}\U0001f389\U0001f600 We recieved it.{end}"
    )
    buffer = Buffer(client, tmp_path / "a.md", text)
    assert await buffer.shown() == [("spelling", "recieved")]
    await buffer.choose("received")
    assert buffer.text == text.replace("recieved", "received")


async def test_fix_all_makes_every_first_fix(client, tmp_path):
    buffer = Buffer(client, tmp_path / "a.c", (LEAK + FORMAT).replace("\n", "\r\n"))
    (action,) = await buffer.actions(only=["source.fixAll"])
    buffer.apply(action.edit)
    assert buffer.text == (FREED + FORMATTED).replace("\n", "\r\n")


@pytest.mark.parametrize("is_wanted", [False, True])
async def test_a_suggestion_is_offered_and_marked_but_not_in_fix_all(client, tmp_path, is_wanted):
    settings = f'analyzers = ["gcc"]\nsuggestions = {str(is_wanted).lower()}'
    write_files(tmp_path, {"a.c": UNTESTED, "tt-correct.toml": settings})
    buffer = Buffer(client, tmp_path / "a.c", UNTESTED)
    await until(lambda: sum("[-W" in x.message for x in client.diagnostics.get(buffer.uri, ())) > 1)
    offered = {x.title: x.is_preferred for x in await buffer.actions(only=["quickfix"]) if x.edit}
    assert offered == {
        "Suggestion: Add `if (v == NULL) return -1;`.": is_wanted,
        "Add `free(v);`.": True,
    }
    (action,) = await buffer.actions(only=["source.fixAll"])
    buffer.apply(action.edit)
    assert buffer.text == (TESTED if is_wanted else UNTESTED_FREED)


async def test_a_keystroke_is_answered_at_once_and_other_findings_move_along(client, tmp_path):
    # Other tests' documents may still have diagnostics to come.
    for named in map(types.TextDocumentIdentifier, client.diagnostics):
        client.text_document_did_close(types.DidCloseTextDocumentParams(named))
    buffer = Buffer(client, tmp_path / "a.c", FREED + FORMAT)
    await buffer.shown()
    buffer.type(LEAK + FORMAT)
    first = await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    assert [(x.code, x.range.start.line) for x in first.diagnostics][1] == ("format-string", 15)
    await buffer.shown()
    assert list(first.diagnostics) == list(client.diagnostics[buffer.uri])


async def test_only_the_last_of_many_quick_versions_counts(client, tmp_path):
    buffer = Buffer(client, tmp_path / "a.c", "")
    for end in range(len(FREED + FORMAT) + 1):
        buffer.type((FREED + FORMAT)[:end])
    assert await buffer.shown() == [("format-string", "printf(text);")]


@pytest.mark.parametrize("name", ["a.c", "a.md", "a.rst", "a.tex", "a.unknown"])
@pytest.mark.parametrize(
    "text", ["", "\0\ud83d\ufeff", LEAK[:-30], "void f() {" + "(" * 5000, "> " * 3000 + "{" * 3000]
)
async def test_half_typed_or_odd_text_is_quiet(client, tmp_path, name, text):
    client.log_messages.clear()
    buffer = Buffer(client, tmp_path / name, text)
    await buffer.actions(only=["source.fixAll"])
    assert not client.diagnostics[buffer.uri] or name != "a.c"
    assert not client.log_messages


@pytest.mark.parametrize(
    ("name", "text", "comment"),
    [
        ("a.c", LEAK, "/* tt-correct: ignore[memory-leak] */"),
        ("a.md", "We recieved it.\n", "<!-- tt-correct: ignore[spelling] -->"),
        ("a.rst", "It came.\nWe recieved it.\n", ".. tt-correct: ignore[spelling]"),
        ("a.tex", "We recieved it.\n", "% tt-correct: ignore[spelling]"),
    ],
)
async def test_ignore_here_writes_a_comment(client, tmp_path, name, text, comment):
    buffer = Buffer(client, tmp_path / name, text)
    await buffer.choose("Ignore")
    assert (comment in buffer.text, await buffer.shown()) == (True, [])


async def test_an_added_word_is_right_in_the_whole_project(client, tmp_path):
    write_files(tmp_path, {"tt-correct.words": "udev"})
    first, second = (Buffer(client, tmp_path / x, "We recieved it.\n") for x in ("a.md", "b/c.md"))
    assert await second.shown()
    await first.choose("dictionary")
    assert (tmp_path / "tt-correct.words").read_text() == "udev\nrecieved\n"
    assert (await first.shown(), await second.shown()) == ([], [])


async def test_a_misspelling_has_alternatives(client, tmp_path):
    buffer = Buffer(client, "untitled:Untitled-1", "It is a graet bok.\n", "plaintext")
    assert ("spelling", "graet") in await buffer.shown()
    actions = [action for action in await buffer.actions() if action.edit and action.diagnostics]
    assert (actions[0].title, actions[0].is_preferred) == ("Replace `graet` with `great`.", True)


async def test_far_fetched_candidates_are_no_quick_fixes(client, tmp_path):
    buffer = Buffer(client, tmp_path / "a.c", LEAK)
    await buffer.shown()
    titles = [x.title for x in await buffer.actions(only=["quickfix"])]
    assert "free(line);" in titles[0]
    assert [title for title in titles[1:] if "Ignore" not in title] == []


async def test_settings_count_and_are_watched(client, tmp_path):
    write_files(tmp_path, {"tt-correct.toml": "ignore_rule = []"})
    buffer = Buffer(client, tmp_path / "a.c", LEAK + FORMAT)
    assert await buffer.shown() == []
    assert "Did you mean 'ignore_rules'?" in client.messages[-1].message
    assert client.registered[0].method == types.WORKSPACE_DID_CHANGE_WATCHED_FILES
    shown = {"ignore_rules = ['memory-leak']": ["format-string"], "exclude = ['a.*']": []}
    for settings, rules in shown.items():
        write_files(tmp_path, {"tt-correct.toml": settings})
        client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([]))
        assert [rule for rule, _ in await buffer.shown()] == rules


async def test_a_strangers_model_is_not_loaded(client, tmp_path):
    write_files(tmp_path, {"tt-correct.toml": "models = ['no-such-folder']"})
    assert len(await Buffer(client, tmp_path / "a.c", LEAK).shown()) == 1
    assert "--trust" in client.messages[-1].message


async def test_the_baseline_counts(client, command, project):
    write_files(project, {"a.c": LEAK})
    command(correct, "--update_baseline", "a.c")
    buffer = Buffer(client, project / "a.c", LEAK + FORMAT)
    assert await buffer.shown() == [("format-string", "printf(text);")]


async def test_another_servers_warning_gets_a_repair(client, tmp_path):
    text = (
        "int sign(int n)\n{\n    int found;\n    if (n)\n        found = 1;\n    return found;\n}\n"
    )
    where = types.Range(types.Position(5, 11), types.Position(5, 16))
    message = "Variable 'found' may be uninitialized when used here (fix available)"
    given = types.Diagnostic(where, message, code="-Wconditional-uninitialized", source="clang")
    unused = types.Diagnostic(where, "Unused variable 'n'", code="-Wunused", source="clang")
    buffer = Buffer(client, tmp_path / "a.c", text)
    actions = await buffer.actions(where, ["quickfix"], [unused, given])
    (action,) = (action for action in actions if given in action.diagnostics)
    buffer.apply(action.edit)
    assert buffer.text == text.replace("int found;", "int found = 0;")


async def test_the_analyzer_runs_on_saving(client, tmp_path):
    write_files(tmp_path, {"tt-correct.toml": "analyzers = ['gcc']", "a.c": CLOSED})
    buffer = Buffer(client, tmp_path / "a.c", CLOSED)
    assert await buffer.shown() == []
    buffer.type(UNCLOSED)
    write_files(tmp_path, {"a.c": UNCLOSED})
    client.text_document_did_save(types.DidSaveTextDocumentParams(buffer.named))
    await until(lambda: any("-Wanalyzer" in x.message for x in client.diagnostics[buffer.uri]))
    buffer.type("/* New. */\n" + UNCLOSED)
    assert [rule for rule, _ in await buffer.shown()] == ["resource-leak"]
    await buffer.choose("fclose(file);")
    assert (buffer.text, await buffer.shown()) == ("/* New. */\n" + CLOSED, [])
    assert sorted(os.listdir(tmp_path)) == ["a.c", "tt-correct.toml"]


async def test_closing_takes_the_diagnostics_back(client, tmp_path):
    buffer = Buffer(client, tmp_path / "a.c", LEAK)
    assert await buffer.shown()
    client.text_document_did_close(types.DidCloseTextDocumentParams(buffer.named))
    assert await buffer.shown() == []
