import pytest
from hypothesis import given
from hypothesis import strategies as st

from tt_keras import InputError, files


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe"]), st.binary(max_size=12))
def test_whatever_decodes_encodes_to_the_same_bytes(mark, data):
    try:
        text, encoding = files.decode(mark + data)
    except InputError:
        assert b"\0" in data or (mark + data).startswith((b"\xff\xfe", b"\xfe\xff"))
    else:
        assert encoding.encode(text) == mark + data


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
