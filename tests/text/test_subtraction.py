import itertools

import hypothesis
from hypothesis import strategies as st

from tt_keras.text.edits import Edit, apply_edits
from tt_keras.text.subtraction import subtracted

TEXT = "a;\nb;\nc;\n"


def test_two_insertions_that_were_merged_are_parted():
    fix, whole = [Edit(3, 3, "free;\n")], [Edit(3, 3, "test;\nfree;\n")]
    rest = subtracted(TEXT, whole, fix)
    assert apply_edits(TEXT, rest) == "a;\ntest;\nb;\nc;\n"
    both = sorted([*fix, *rest], key=lambda edit: (edit.start, edit.end))
    assert apply_edits(TEXT, both) == "a;\ntest;\nfree;\nb;\nc;\n"


def test_an_edit_that_rewrites_the_other_cannot_be_parted():
    assert subtracted(TEXT, [Edit(3, 4, "y")], [Edit(3, 4, "x")]) is None


@st.composite
def edits(draw):
    places = sorted(draw(st.sets(st.integers(0, len(TEXT) - 1), max_size=3)))
    return [Edit(x, x + draw(st.integers(0, 1)), draw(st.text("xy\n", max_size=2))) for x in places]


@hypothesis.given(edits(), edits())
def test_the_rest_and_the_part_always_add_up_to_the_whole(whole, part):
    if (rest := subtracted(TEXT, whole, part)) is not None:
        both = sorted([*part, *rest], key=lambda edit: (edit.start, edit.end))
        assert all(a.end <= b.start for a, b in itertools.pairwise(both))
        assert apply_edits(TEXT, both) == apply_edits(TEXT, whole)
    assert apply_edits(TEXT, subtracted(TEXT, whole, [])) == apply_edits(TEXT, whole)
