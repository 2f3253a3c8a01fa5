import gzip
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tt_keras import Edit, InputError, files
from tt_keras.text.edits import apply_edits

WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
MARKED = [(codec, "\ufeff".encode(codec)) for codec in ["utf-8", *WIDE]]
# Those of them that we do not know must pass through unchanged.
UNMARKED = [(codec, b"") for codec in ["utf-8", "cp1252", "latin-1", "cp1251", "koi8-r", "euc-jp"]]


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe"]), st.binary(max_size=12))
def test_whatever_decodes_encodes_to_the_same_bytes(mark, data):
    try:
        text, encoding = files.decode(mark + data)
    except InputError:
        assert b"\0" in data or (mark + data).startswith((b"\xff\xfe", b"\xfe\xff"))
    else:
        assert encoding.encode(text) == mark + data


@given(st.sampled_from(MARKED + UNMARKED), st.data())
def test_the_bytes_outside_an_edit_never_change(stored_as, data):
    codec, mark = stored_as
    letters = "a \t\r\n\\<?\x81\x9d\xa0Ã©éÿþ“”€Жя表😀\ufeff\ufffd"
    texts = st.text(letters.encode(codec, "ignore").decode(codec), max_size=20)
    before, after = f"/{data.draw(texts)}", data.draw(texts)
    text, encoding = files.decode(mark + f"{before}@{after}".encode(codec))
    edited = apply_edits(text, [Edit(text.index("@"), text.index("@") + 1, "free(p);")])
    assert encoding.encode(edited) == mark + f"{before}free(p);{after}".encode(codec)


@pytest.mark.parametrize(("codec", "mark"), [*MARKED, *UNMARKED[:2]])
@pytest.mark.parametrize(
    "text", ["“café” for 5 €", '<?xml version="1.0" encoding="koi8-r"?><meta charset="gbk">é']
)
def test_a_text_is_read_as_it_was_written_whatever_it_declares(codec, mark, text):
    assert files.decode(mark + text.encode(codec)) == (text, (codec, mark))


@pytest.mark.parametrize(("codec", "mark"), [*MARKED, UNMARKED[0]])
def test_an_empty_file_is_read_without_a_warning(caplog, codec, mark):
    assert (files.decode(mark), caplog.text) == (("", (codec, mark)), "")


def test_a_byte_order_mark_wins_over_a_named_encoding():
    assert files.decode("表".encode("cp932"), "cp932")[0] == "表"
    assert files.decode("表".encode("utf-8-sig"), "cp932")[0] == "表"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x7fELF\0", r"binary.* \(NUL at byte 4\)"),
        ("ab".encode("utf-16-le"), "UTF-16 without a byte order mark"),
        ("ab".encode("utf-16")[:-1], r"not valid utf-16-le \(at byte 4\)"),
    ],
)
def test_what_is_no_text_is_refused(tmp_path, data, message):
    (tmp_path / "a").write_bytes(data)
    for read in (files.read_text, files.read_lines):
        with pytest.raises(InputError, match=f"/a: .*{message}"):
            read(tmp_path / "a")


@pytest.mark.parametrize(("codec", "mark"), [*MARKED, *UNMARKED[:2]])
@pytest.mark.parametrize("start", range(8, 18))
def test_a_file_of_many_chunks_is_read_wherever_they_end(tmp_path, monkeypatch, codec, mark, start):
    monkeypatch.setattr(files, "_CHUNK", 8)
    lines = ["a" * start + "ÿþ€é", "", "last €"]
    (tmp_path / "a").write_bytes(mark + "\r\n".join(lines).encode(codec))
    assert files.read_lines(tmp_path / "a") == lines


@pytest.mark.parametrize(("end", "message"), [(b"\xe8\n", "not valid utf-8"), (b"\0", "binary")])
def test_a_large_file_that_changes_its_encoding_is_refused_there(tmp_path, end, message):
    (tmp_path / "a").write_bytes("é\n".encode() * 500_000 + end)
    with pytest.raises(InputError, match=f"{message}.* byte 1500000"):
        files.TextFile(tmp_path / "a")


def test_a_corpus_is_streamed_in_far_less_memory_than_its_size(tmp_path):
    line = "café " * 200
    (tmp_path / "a.gz").write_bytes(gzip.compress(f"{line}\n".encode("cp1252") * 50_000, 1))
    files.decode(b"Imports the library.")
    tracemalloc.start()
    try:
        with files.TextFile(tmp_path / "a.gz") as file:
            assert sum(found == line for found in file) == 50_000
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), files.replacing(path) as scratch:
        scratch.write_text("ne")
        raise OSError("full")
    assert [found.read_text() for found in tmp_path.iterdir()] == ["old"]


def test_a_write_keeps_the_mode_and_follows_a_link(tmp_path):
    (tmp_path / "real").touch(0o750)
    (tmp_path / "link").symlink_to("real")
    files.write_bytes(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "real").read_bytes(), (tmp_path / "real").stat().st_mode & 0o777) == (
        b"new",
        0o750,
    )
