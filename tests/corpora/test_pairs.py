import pytest

from tt_keras import InputError
from tt_keras.corpora import pairs

CLEAN = "(S é b)\t(S é)\n(S c)\t(S d)\n(S é b)\t(S b)\n"
EXPECTED = [("(S é b)", ("(S é)", "(S b)")), ("(S c)", ("(S d)",))]


def contents(examples):
    return [(example.source, example.targets) for example in examples]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \t\n\n"])
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, encoding, line_end):
    (tmp_path / "p.tsv").write_bytes(CLEAN.replace("\n", line_end).encode(encoding))
    assert contents(pairs.read_tsv(tmp_path / "p.tsv")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "(a)\t(b)\n(a),(b)\n",
            r"p.tsv:2: expected 2 tab-separated columns, found 1. Is the file comma",
        ),
        ("\n(a)\t(b\n", r"p.tsv:2: target: column 1: '\(' is never closed"),
        ("\n\n", "p.tsv: holds no pairs"),
    ],
)
def test_a_bad_line_is_named(tmp_path, text, message):
    (tmp_path / "p.tsv").write_text(text)
    with pytest.raises(InputError, match=message):
        pairs.read_tsv(tmp_path / "p.tsv")


def parallel(tmp_path, sources, targets):
    (tmp_path / "s").write_text(sources)
    (tmp_path / "t").write_text(targets)
    return contents(pairs.read_parallel(tmp_path / "s", tmp_path / "t"))


def test_parallel_files_hold_trees_or_words(tmp_path):
    assert parallel(tmp_path, "(S a)\n\n(S b)\n\n", "(S c)\n(S d)") == [
        ("(S a)", ("(S c)",)),
        ("(S b)", ("(S d)",)),
    ]
    assert parallel(tmp_path, "a (b\n", "a\n") == [(r"(sequence a \(b)", ("(sequence a)",))]


def test_parallel_files_that_do_not_line_up_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"s has 2 lines, but .*t has 1: .*s:2 has no partner"):
        parallel(tmp_path, "a\nb\n", "a\n")
    with pytest.raises(InputError, match="t:1: blank"):
        parallel(tmp_path, "a\n\nb\n", "\na\nb\n")
