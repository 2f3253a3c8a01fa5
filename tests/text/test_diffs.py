import difflib
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tt_keras.text import diffs
from tt_keras.text.edits import Edit, apply_edits

PIECES = st.lists(st.sampled_from(["a", "b", "\n", "\n", "\r\n", "c\n" * 8]), max_size=12).map(
    "".join
)


@st.composite
def edited(draw):
    text = draw(PIECES)
    places = sorted(draw(st.lists(st.integers(0, len(text)), max_size=8)))
    return text, [Edit(a, b, draw(PIECES)) for a, b in zip(places[::2], places[1::2], strict=False)]


@settings(max_examples=300)
@given(edited())
def test_git_applies_any_diff_and_gets_the_edited_text(tmp_path_factory, case):
    (text, edits), folder = case, tmp_path_factory.getbasetemp()
    (folder / "a").write_bytes(text.encode())
    if body := "".join(diffs.hunks(text, edits)):
        patch = f"--- a/a\n+++ b/a\n{body}".encode()
        subprocess.run(["git", "apply"], cwd=folder, input=patch, check=True, capture_output=True)
    assert (folder / "a").read_bytes().decode() == apply_edits(text, edits)


@pytest.mark.parametrize("lines", [[0], [5, 9], [5, 12], [5, 13, 29]])
def test_on_distinct_lines_it_prints_what_difflib_prints(lines):
    text = "".join(f"line {n:02}\n" for n in range(30))
    edits = [Edit(8 * n, 8 * n + 4, "one\nrow") for n in lines]
    sides = (side.splitlines(keepends=True) for side in (text, apply_edits(text, edits)))
    assert list(diffs.hunks(text, edits)) == list(difflib.unified_diff(*sides))[2:]


def test_only_the_touched_lines_of_a_repetitive_file_are_compared(monkeypatch):
    compared, inner = [], difflib.SequenceMatcher.set_seq2
    monkeypatch.setattr(
        difflib.SequenceMatcher,
        "set_seq2",
        lambda self, b: compared.append(len(b)) or inner(self, b),
    )
    found = list(diffs.hunks("x;\n" * 50_000, [Edit(0, 1, "y"), Edit(149_997, 149_998, "z")]))
    assert [line for line in found if line[0] == "@"] == [
        "@@ -1,4 +1,4 @@\n",
        "@@ -49997,4 +49997,4 @@\n",
    ]
    assert max(compared) == 1
