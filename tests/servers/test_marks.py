from hypothesis import given
from hypothesis import strategies as st
from pygls.workspace import PositionCodec

from tt_keras.inference.result_cache import MemoryCache
from tt_keras.servers.lsp import marks
from tt_keras.servers.lsp.page import Page
from tt_keras.text.edits import Edit, apply_edits

TEXTS = st.text("ab \n\u00e9\U0001f600", max_size=12)


@given(TEXTS, TEXTS)
def test_the_difference_turns_one_text_into_the_other(old, new):
    assert apply_edits(old, [marks.difference(old, new)]) == new


@given(TEXTS, TEXTS, TEXTS, st.booleans())
def test_a_mark_stays_on_its_word(before, after, other, is_before):
    old, start = f"{before}(teh){after}", len(before) + 1
    new = f"{other}(teh){after}" if is_before else f"{before}(teh){other}"
    fix = marks.Fix("", [Edit(start, start + 3, "the")])
    mark = marks.Mark(start, start + 3, "spelling", "", [fix], (start, start + 3))
    (moved,) = marks.moved([mark], marks.difference(old, new))
    assert new[moved.start : moved.end] == "teh"
    assert apply_edits(new, marks.best_edits([moved, moved])) == new.replace("teh", "the")
    assert not marks.moved([mark], marks.difference(old, old.replace("teh", "tehe")))


@given(TEXTS, st.sampled_from([("utf-8", 1), ("utf-16", 2), ("utf-32", 4)]))
def test_positions_are_right_in_each_encoding(text, encoding):
    name, size = encoding
    page = Page("", 1, text, PositionCodec(name))
    for offset in range(len(text) + 1):
        *above, line = text[:offset].split("\n")
        position = page.position(offset)
        units = len(line.encode(f"{name}-le" if size > 1 else name)) // size
        assert (position.line, position.character, page.offset(position)) == (
            len(above),
            units,
            offset,
        )


def test_the_cache_in_memory_drops_what_was_not_used():
    cache = MemoryCache(10_000)
    for number in range(100):
        cache.put({str(number): [number], "huge": "x" * 20_000})
        cache.get(["0"])
    assert cache.get(["0", "1", "99", "huge"]) == {"0": [0], "99": [99]}
