"""What `tt-correct` does not do twice, and what it does not do at all."""

import json
import pathlib
import shutil
import threading

import pytest
from helpers import EXAMPLES, scripted, write_files

from tt_keras import Corrector, TreeDecoder, presets
from tt_keras.correction.batch import Source
from tt_keras.frontends.c import document, syntax
from tt_keras.inference import graph_cache
from tt_keras.inference.result_cache import ResultCache
from tt_keras.store import weights
from tt_keras.system import background
from tt_keras.tools import correct

LOOP = (
    "void fill(void)\n{\n    int a[SIZE];\n    for (int i = 0; i <= 8; i++)\n        a[i] = 0;\n}\n"
)


@pytest.fixture
def work(c_corrector, tmp_path, monkeypatch):
    """Goes into an empty folder, and lists the loading of models and the parsing of files."""
    done, read = [], document.read
    search = c_corrector.decoder._started()
    monkeypatch.setattr(graph_cache, "load_search", lambda *_: done.append("model") or search)
    monkeypatch.setattr(document, "read", lambda *given: done.append(given[2]) or read(*given))
    monkeypatch.chdir(tmp_path)
    return done


@pytest.mark.parametrize("form", ["diff", "json", "sarif", "html"])
def test_an_unchanged_file_is_neither_parsed_nor_decoded(work, command, form):
    shutil.copy(EXAMPLES / "inventory.c", "a.c")
    first = command(correct, f"--format={form}", "--check", "a.c")
    assert (first.status, work) == (1, ["a.c", "model"])
    assert command(correct, f"--format={form}", "--check", "a.c") == first
    assert work == ["a.c", "model"]


def test_a_changed_file_keeps_the_results_of_its_unchanged_functions(work, command):
    text = (EXAMPLES / "inventory.c").read_text()
    for version in (text, "/* Moved down. */\n" + text):
        pathlib.Path("a.c").write_text(version)
        found = json.loads(command(correct, "--format=json", "a.c").text)
    assert [finding["line"] for finding in found["files"][0]["findings"]] == [25, 33, 47]
    assert work == ["a.c", "model", "a.c"]


def test_no_cache_neither_reads_nor_writes(work, command):
    shutil.copy(EXAMPLES / "inventory.c", "a.c")
    for flags in (["--no_cache"], [], ["--no_cache"]):
        command(correct, *flags, "a.c")
    assert work == ["a.c", "model"] * 3


def test_other_settings_are_not_answered_from_the_cache(work, command):
    shutil.copy(EXAMPLES / "inventory.c", "a.c")
    assert command(correct, "a.c").out != command(correct, "--min_confidence=1", "a.c").out == b""


def test_a_change_to_a_header_changes_the_result(work, command, tmp_path):
    repaired = []
    for size in (8, 9, 8):
        write_files(tmp_path, {"a.c": LOOP, "size.h": f"#define SIZE {size}\n"})
        repaired.append("+    for (int i = 0; i < 8; i++)" in command(correct, "a.c").text)
    assert repaired == [True, False, True]


def test_code_without_a_sign_of_a_flaw_needs_no_model(work, command, tmp_path):
    long = "int g(int a)\n{\n" + "    a++;\n" * 400 + "}\n"
    write_files(tmp_path, {"a.c": "int f(int a)\n{\n    return a;\n}\n" + long})
    assert "a.c:5: skipped g: past the limit of 1,000 nodes" in command(correct, "a.c").err
    assert work == ["a.c"]


def test_a_result_that_needed_no_other_file_outlives_a_change_to_one(work, command, tmp_path):
    others = {f"{n}.h": "/* padding */\n" * 100_000 for n in range(3)}
    write_files(tmp_path, {"a.c": "int f(int a)\n{\n    return a;\n}\n", **others})
    command(correct, "a.c")
    (tmp_path / "0.h").write_text("")
    command(correct, "a.c")
    assert work == ["a.c"]


def test_new_weights_have_another_fingerprint(toy, tmp_path):
    model, cache = shutil.copytree(toy / "model", tmp_path / "m"), ResultCache(tmp_path / "c")
    before = TreeDecoder.load(model, cache=cache).fingerprint
    assert TreeDecoder.load(model, ["beam_size=2"], cache=cache).fingerprint != before
    arrays = weights.read_arrays(model / "weights.npz")
    weights.write_arrays(model / "weights.npz", {k: 0.9 * x for k, x in arrays.items()})
    assert TreeDecoder.load(model, cache=cache).fingerprint != before


def test_nothing_is_kept_if_the_weights_change_before_they_are_loaded(work, tmp_path):
    model, cache = shutil.copytree(presets.folders()["c"], "m"), ResultCache(tmp_path / "c")
    stored, text = pathlib.Path("m/weights.npz"), (EXAMPLES / "inventory.c").read_text()
    original, opened = stored.read_bytes(), TreeDecoder.load(model, cache=cache)
    stored.write_bytes(b"other")
    Corrector(opened).correct(text, pathlib.Path("a.c"))
    stored.write_bytes(original)
    Corrector(TreeDecoder.load(model, cache=cache)).correct(text, "a.c")
    assert work == ["a.c", "model"] * 2


def test_an_interruption_cancels_the_search_in_the_background():
    decoder, calls, begun = scripted(), [], threading.Event()
    inner = decoder._started()

    def search(texts, *limits):
        if threading.current_thread() is not threading.main_thread():
            calls.append(len(texts))
            begun.set()
            background._current.cancelled.wait()
        return inner(texts, *limits)

    def batches():
        yield [Source("int f(void) { return 0; }")]
        yield [Source("".join(f"int f(void) {{ return {n}; }}\n" for n in range(300)))]
        yield [Source("int g(void) { return 0; }")]
        assert begun.wait(60)
        raise KeyboardInterrupt

    decoder._search = search
    with pytest.raises(KeyboardInterrupt):
        list(Corrector(decoder).correct_batches(batches()))
    assert calls == [256]


def test_batches_come_back_in_order_while_the_next_is_parsed():
    corrector = Corrector(scripted(("<=", "<", 0.9)))
    texts = [f"int f{n}(int a) {{ return a <= {n}; }}" for n in range(9)]
    found = corrector.correct_batches([Source(x) for x in texts[n : n + 2]] for n in range(0, 9, 2))
    assert [one.text for batch in found for one in batch] == [x.replace("<=", "<") for x in texts]


@pytest.mark.parametrize(
    ("config", "text"),
    [
        ("c", "int f(int a) {\n" + "a = a;\n" * 11_000 + "}\nint g(int a) { return a <= 1; }\n"),
        ("python", "def f(a):\n" + "  a = a\n" * 11_000 + "def g(a):\n  return a <= 1\n"),
    ],
    ids=["c", "python"],
)
def test_a_giant_function_is_refused_without_becoming_a_tree(config, text, monkeypatch):
    converted, convert = [], syntax.function_tree
    monkeypatch.setattr(syntax, "function_tree", lambda x: converted.append(x.text) or convert(x))
    result = Corrector(scripted(("<=", "<", 0.9), config=config)).correct(text, "a.c")
    assert all(len(function) < 100 for function in converted)
    assert [note.message for note in result.notes] == ["skipped f: past the limit of 1,000 nodes"]
    assert result.text == text.replace("<=", "<")
