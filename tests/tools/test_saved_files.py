"""A file as people really save it gives the clean file's result, or one line with the cause."""

import gzip
import os
import pathlib
import signal
import subprocess
import sys

import pytest
from helpers import FORMAT, FORMATTED, run_python, write_files

from tt_keras import InputError, load_config
from tt_keras.corpora import m2, pairs
from tt_keras.system import scratch
from tt_keras.tools import correct

INPUTS = pathlib.Path(__file__).with_name("inputs")
M2 = "S He go\nA 1 2|||V|||goes|||REQUIRED|||-NONE-|||0\n"


def test_shift_jis_is_skipped_unless_its_encoding_is_named(command, project):
    data = (INPUTS / "shift_jis.c").read_bytes()
    (project / "a.c").write_bytes(data + FORMAT.encode())
    skipped = command(correct, "--format=text", "a.c")
    assert "a.c:3: skipped f: the comment on line 10" in skipped.err
    assert "--encoding" in skipped.err
    named = command(correct, "--format=text", "--encoding=cp932", "a.c")
    write_files(project, {"tt-correct.toml": "encoding = 'cp932'"})
    assert named == command(correct, "--format=text", "a.c") == (0, data + FORMATTED.encode(), "")


@pytest.mark.parametrize(
    ("codec", "message"),
    [("ascii", "not valid ascii (at byte 3)"), ("sjiz", "unknown encoding"), ("zip", "unknown")],
)
def test_a_wrong_encoding_is_refused(command, codec, message):
    result = command(correct, f"--encoding={codec}", INPUTS / "windows_1251.c")
    assert (result.status, message in result.err, result.err.count("\n")) == (2, True, 1)


def test_a_continued_string_gets_the_same_repair_with_any_line_end(command):
    data = (INPUTS / "continued_string_crlf.c").read_bytes()
    for own in (data, data.replace(b"\r\n", b"\n")):
        result = command(correct, "--model=c", "--format=text", stdin=own)
        assert result == (0, own.replace(b"printf(note)", b'printf("%s", note)'), "")


def test_a_hard_link_is_kept(command, project):
    write_files(project, {"a.c": FORMAT})
    os.link("a.c", "b.c")
    command(correct, "--in_place", "a.c")
    assert {path.name: path.read_text() for path in project.iterdir()} == dict.fromkeys(
        ["a.c", "b.c"], FORMATTED
    )


def test_yaml_is_read_as_version_1_2_and_the_released_spellings_still_work(tmp_path):
    assert load_config(INPUTS / "leading_zero.yaml").training.steps == 500
    write_files(tmp_path, {"a.yaml": "model: {norm_first: yes, d_ff: 1_024, d_model: 0x40}"})
    model = load_config(tmp_path / "a.yaml").model
    assert (model.norm_first, model.d_ff, model.d_model) == (True, 1024, 64)


@pytest.mark.parametrize(
    ("name", "read", "message"),
    [
        (
            "repeated_section.yaml",
            load_config,
            ':6: not valid YAML: found duplicate key "training"',
        ),
        ("impossible_date.yaml", load_config, ": not valid YAML: day"),
        ("control_character.m2", lambda path: list(m2.read_m2(path)), ":2: expected 6 fields"),
    ],
)
def test_an_ambiguous_file_gets_one_line(name, read, message):
    with pytest.raises(InputError, match=rf"\A.*{name}{message}.*\Z"):
        read(INPUTS / name)


def read_pairs(path):
    return [(example.source, *example.targets) for example in pairs.read_tsv(path, print)]


@pytest.mark.parametrize(
    ("name", "junk", "clean"),
    [
        ("header_row.tsv", "input\toutput\n", ""),
        ("no_break_space.tsv", "\u00a0", " "),
        ("concatenated.tsv", "\ufeff", ""),
    ],
)
def test_pairs_read_as_the_clean_file(tmp_path, name, junk, clean):
    text = (INPUTS / name).read_text(encoding="utf-8")
    write_files(tmp_path, {name: text.replace(junk, clean)})
    assert read_pairs(INPUTS / name) == read_pairs(tmp_path / name) != []


@pytest.mark.parametrize(
    ("text", "count"),
    [("Wrong tree\tRight tree\n(a)\t(b)", 1), ("teh\tthe\n(S teh)\t(S the)", 2), ("teh\tthe", 1)],
)
def test_a_first_line_of_two_words_is_a_header_unless_they_are_leaves(tmp_path, text, count):
    write_files(tmp_path, {"a.tsv": text})
    assert len(read_pairs(tmp_path / "a.tsv")) == count


def test_m2_is_read_as_the_reference_scorer_reads_it(tmp_path):
    past_the_end = "A 2 5|||X|||a|||REQUIRED|||-NONE-|||1\n"
    packed = gzip.compress(f"{M2}I 3\n{past_the_end}".encode())
    (tmp_path / "a.m2.gz").write_bytes(packed)
    (sentence,) = m2.read_m2(tmp_path / "a.m2.gz")
    assert sentence.annotators == [[m2.GoldEdit(1, 2, (("goes",),), "V")], []]
    (tmp_path / "a.m2.gz").write_bytes(packed[:-12])
    with pytest.raises(InputError, match="not a whole gzip file"):
        list(m2.read_m2(tmp_path / "a.m2.gz"))


def test_the_scratch_of_a_killed_run_goes_and_that_of_a_live_one_stays(tmp_path):
    killed = f"""import os, pathlib
from tt_keras.system import scratch
with scratch.folder_in(pathlib.Path({str(tmp_path)!r})):
    os.kill(os.getpid(), 9)"""
    with scratch.folder_in(tmp_path) as live:
        subprocess.run([sys.executable, "-c", killed], check=False)
        assert len(os.listdir(tmp_path)) == 2
        with scratch.folder_in(tmp_path) as own:
            assert set(tmp_path.iterdir()) == {live.parent, own.parent}
    assert not os.listdir(tmp_path)


def test_ctrl_c_while_a_command_is_imported_gets_one_line():
    script = """import signal, sys
sys.argv[0] = "/bin/tt-train"
signal.signal(signal.SIGINT, signal.default_int_handler)
import tt_keras.tools
signal.raise_signal(signal.SIGINT)"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (128 + signal.SIGINT, b"tt-train: interrupted\n")
    run_python(
        "import signal, tt_keras.tools as t; assert signal.getsignal(2) is not t.stop_at_once"
    )
