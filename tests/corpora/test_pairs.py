import pytest

from tt_keras import InputError
from tt_keras.corpora import pairs

CLEAN = "(S é b)\t(S é)\n(S c)\t(S d)\n"


def contents(read, *paths):
    errors = []
    return [(e.source, *e.targets) for e in read(*paths, errors.append)], list(map(str, errors))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \t\n\n"])
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, encoding, line_end):
    (tmp_path / "p.tsv").write_bytes(CLEAN.replace("\n", line_end).encode(encoding))
    assert contents(pairs.read_tsv, tmp_path / "p.tsv") == (
        [("(S é b)", "(S é)"), ("(S c)", "(S d)")],
        [],
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("(a),(b)", "expected 2 tab-separated columns, found 1. Is the file comma-separated?"),
        ("(a)\t(b", "target: column 1: '(' is never closed"),
        ("Source\tTarget", "a header, not a pair"),
    ],
)
def test_a_bad_line_is_named_and_skipped(tmp_path, line, message):
    (tmp_path / "p.tsv").write_text(f"\n{line}\n(a)\t(b)\n")
    assert contents(pairs.read_tsv, tmp_path / "p.tsv") == (
        [("(a)", "(b)")],
        [f"{tmp_path}/p.tsv:2: {message}"],
    )


def parallel(tmp_path, sources, targets):
    (tmp_path / "s").write_text(sources)
    (tmp_path / "t").write_text(targets)
    return contents(pairs.read_parallel, tmp_path / "s", tmp_path / "t")


def test_parallel_files_hold_trees_or_words(tmp_path):
    found, errors = parallel(tmp_path, "(S a)\n\n(S b)\nS c)\n", "(S c)\n(S d)\n(S e)")
    assert found == [("(S a)", "(S c)"), ("(S b)", "(S d)")]
    assert errors == [f"{tmp_path}/s:4: column 3: text after the end of the tree"]
    assert parallel(tmp_path, "a (b\n", "a\n")[0] == [(r"(sequence a \(b)", "(sequence a)")]


def test_parallel_files_of_unequal_length_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"s has 2 lines, but .*t has 1: .*s:2 has no partner"):
        parallel(tmp_path, "a\nb\n", "a\n")


def test_a_blank_last_line_does_not_shift_the_pairs(tmp_path):
    found, errors = parallel(tmp_path, "a\n\nc\nd\n", "A\nB\n\nD\n\n")
    assert (found, len(errors)) == (
        [("(sequence a)", "(sequence A)"), ("(sequence d)", "(sequence D)")],
        2,
    )


def test_a_spreadsheets_quotes_are_removed(tmp_path):
    (tmp_path / "p.tsv").write_text('"(S ""a"")"\t(S b)\n(S c)\t"d"\n')
    assert contents(pairs.read_tsv, tmp_path / "p.tsv")[0] == [
        ('(S "a")', "(S b)"),
        ("(S c)", '"d"'),
    ]
