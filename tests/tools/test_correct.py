import json
import shutil
import subprocess

import pytest
from helpers import EXAMPLES

from tt_keras.tools import correct, model_flags

FLAWED = """\
/* Grüße */
#include <stdio.h>
void echo(void)
{
    char line[128] = "";
    if (fgets(line, 128, stdin) == NULL) {
        return;
    }
    printf(line);
}
"""
FIXED = FLAWED.replace("printf(line)", 'printf("%s", line)')


@pytest.fixture(autouse=True)
def one_model_in_a_scratch_folder(c_corrector, monkeypatch, tmp_path):
    monkeypatch.setattr(model_flags, "load_decoder", lambda *_: c_corrector.decoder)
    monkeypatch.chdir(tmp_path)


def apply(diff):
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, check=True)


def test_the_example_is_repaired_and_compiles(tmp_path, command):
    shutil.copy(EXAMPLES / "inventory.c", tmp_path)
    apply(command(correct, "inventory.c").out)
    repaired = (tmp_path / "inventory.c").read_text()
    assert 'printf("%s", note);' in repaired
    assert "    puts(label);\n    free(label);\n" in repaired
    assert repaired.count("free(squares);") == 1
    if shutil.which("gcc"):
        subprocess.run(
            ["gcc", "-fsyntax-only", "-Werror=format-security", "-Wformat", "inventory.c"],
            check=True,
        )


def test_a_macro_in_a_header_beside_the_file_counts(tmp_path, command):
    (tmp_path / "a.c").write_text(
        '#include <stdlib.h>\n#include "a.h"\n'
        "void f(char *p, int n)\n{\n    if (n) {\n        free(p);\n        done(n);\n    }\n"
        "    free(p);\n}\n"
    )
    assert command(correct, "a.c").out
    (tmp_path / "a.h").write_text("#define done(n) return\n")
    assert not command(correct, "a.c").out


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
def test_encodings_and_line_ends_survive(tmp_path, command, encoding, line_end):
    old, new = (text.rstrip().replace("\n", line_end).encode(encoding) for text in (FLAWED, FIXED))
    path = tmp_path / "my file.c"
    path.write_bytes(old)
    assert command(correct, path, "--format=text").out == new
    (report,) = json.loads(command(correct, path, "--format=json").out)["files"]
    (edit,) = report["edits"]
    assert (
        old[: edit["byte_start"]]
        + edit["replacement"].encode(report["encoding"])
        + old[edit["byte_end"] :]
        == new
    )
    assert (edit["line"], edit["column"]) == (9, 12)
    if encoding != "utf-16":
        apply(command(correct, path).out)
        assert path.read_bytes() == new


def test_the_python_api_gives_text_and_edits(c_corrector):
    result = c_corrector.correct(FLAWED)
    (edit,) = result.edits
    assert result.text == FLAWED[: edit.start] + edit.replacement + FLAWED[edit.end :] == FIXED
    assert 0.3 < edit.confidence <= 1
    assert c_corrector.correct(FIXED).edits == c_corrector.correct("").edits == []


def test_in_place_keeps_the_mode_and_check_then_passes(tmp_path, command):
    path = tmp_path / "a.c"
    path.write_text(FLAWED)
    path.chmod(0o751)
    assert command(correct, "--check", path).status == 1
    assert path.read_text() == FLAWED
    assert command(correct, "--in_place", path, "a.c").status == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == (FIXED, 0o751)
    assert command(correct, "--check", path) == (0, b"", "")


def test_a_folder_gives_only_its_code(tmp_path, command):
    for name in ("src/a.c", "src/deep/b.cpp", "src/notes.txt", "src/.git/c.c"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(FLAWED)
    found = json.loads(command(correct, "src", "--format=json").out)["files"]
    assert [(f["path"], len(f["edits"])) for f in found] == [("src/a.c", 1), ("src/deep/b.cpp", 1)]


def test_bad_inputs_get_a_line_each_and_the_rest_is_handled(tmp_path, command):
    inputs = {
        "binary.c": "\0\1",
        "huge.c": " " * 5_000_001,
        "prose.c": "No code, is it?",
        "CMakeLists.txt": "",
        "ok.c": FLAWED,
    }
    for name, text in inputs.items():
        (tmp_path / name).write_text(text)
    result = command(correct, "missing.c", *inputs)
    assert result.status == 2
    assert sorted(line.split(": ")[1:3] for line in result.err.splitlines()) == [
        ["CMakeLists.txt", "no preset goes with this name. Give --model."],
        ["binary.c", "binary, or UTF-16 without a byte order mark (NUL at byte 0)"],
        ["huge.c", "larger than the limit of 5,000,000 bytes"],
        ["missing.c", "No such file or directory"],
        ["prose.c:1", "cannot parse this line, and found no function to correct"],
    ]
    assert result.text.startswith("--- a/ok.c\n")


def test_oversized_and_unparsable_functions_are_named_and_kept(command):
    others = "int big(int n) {" + " n++;" * 400 + " }\nint odd(void) { return 1 +* ; }\n"
    result = command(correct, "--model=c", "--format=text", stdin=(others + FLAWED).encode())
    assert (result.status, result.text) == (0, others + FIXED)
    assert result.err.splitlines() == [
        "tt-correct: <stdin>:1: skipped big: past the limit of 1,000 nodes",
        "tt-correct: <stdin>:2: skipped odd: cannot parse line 2",
    ]


@pytest.mark.parametrize("data", [b"\0\1", b"x" * 5_000_009], ids=["binary", "huge"])
def test_as_a_filter_it_passes_on_what_it_cannot_read(command, data):
    assert command(correct, "--model=c", "--format=text", stdin=data)[:2] == (2, data)
