import json
import math

import pytest

from tt_keras.data.folder import DataFolder
from tt_keras.tools import benchmark, evaluate, prepare

GOLD = """\
S She go to the café
A 1 2|||SVA|||goes||went|||REQUIRED|||-NONE-|||0
A 3 4|||Det||||||REQUIRED|||-NONE-|||0

S It rains

S We saw cat
A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0
A 2 2|||Det|||a|||REQUIRED|||-NONE-|||1
A 2 2|||Adj|||black|||REQUIRED|||-NONE-|||1
"""
OUTPUT = "She went to the café\nIt pours\nWe saw a black cat\n"
EXPECTED = {"precision": 3 / 4, "recall": 3 / 4, "f_score": 3 / 4}


@pytest.fixture
def m2(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(gold=GOLD, output=OUTPUT, *flags, encoding="utf-8"):
        (tmp_path / "gold.m2").write_bytes(gold.encode(encoding))
        (tmp_path / "out.txt").write_bytes(output.encode(encoding))
        return command(evaluate, "--metric=m2", "--gold=gold.m2", "--hypothesis=out.txt", *flags)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", " \n\n"),
        lambda text: text.replace("\n\n", "\n").rstrip(),
        lambda text: text.replace("Det||||||", "Det|||-NONE-|||"),
    ],
    ids=["clean", "CRLF", "blank lines", "no blank lines", "-NONE-"],
)
def test_m2_files_as_people_save_them_give_one_result(m2, saved, encoding):
    found = json.loads(m2(saved(GOLD), saved(OUTPUT), "--format=json", encoding=encoding).text)
    alarms = {"correct_sentences": 1, "correct_sentences_edited": 1.0}
    assert found == EXPECTED | {"correct": 3, "proposed": 4, "gold": 4} | alarms


def test_a_sentence_is_correct_if_no_annotator_changed_it(m2):
    found = json.loads(m2(f"{GOLD}\nS Fine\n", f"{OUTPUT}Fine\n", "--format=json").text)
    assert (found["correct_sentences"], found["correct_sentences_edited"]) == (2, 0.5)


def test_an_accent_stored_apart_from_its_letter_is_no_edit(m2):
    assert m2(GOLD, OUTPUT.replace("é", "e\u0301")).text == m2().text


def test_recall_by_type_and_intervals(m2):
    found = json.loads(m2(GOLD, OUTPUT, "--format=json", "--by=type", "--intervals").text)
    assert {kind: x["recall"] for kind, x in found["by_type"].items()} == {
        "Det": 0.5,
        "Adj": 1,
        "SVA": 1,
    }
    low, high = found["intervals"]["f_score"]
    assert low < 3 / 4 < high
    text = " ".join(m2(GOLD, OUTPUT, "--by=type", "--intervals").text.split())
    assert f"f score 75.00% ({low:.1%} to {high:.1%})" in text
    assert "Det 2 1 50.00%" in text


@pytest.mark.parametrize(
    ("gold", "output", "message"),
    [
        (GOLD, "a\nb\n", "out.txt has 2 lines, but gold.m2 has 3 sentences: gold.m2:7 has no"),
        (GOLD, OUTPUT + "more\n", "out.txt:4 has no partner"),
        (GOLD, GOLD, "out.txt:2: an M2 edit, but expected one sentence a line"),
        (OUTPUT, OUTPUT, "gold.m2:1: expected 'S tokens'"),
        (GOLD.replace("A 3 4", "A 3 2"), OUTPUT, "gold.m2:3: the span 3 2 runs backwards"),
        (GOLD.replace("|||-NONE-|||1", ""), OUTPUT, "gold.m2:9: expected 6 fields"),
        ("\n", OUTPUT, "gold.m2: holds no sentences"),
    ],
)
def test_files_that_do_not_fit_are_refused_by_their_place(m2, gold, output, message):
    result = m2(gold, output)
    assert (result.status, result.out) == (2, b"")
    assert message in result.err


def test_gleu_stands_beside_that_of_the_source(tmp_path, command):
    (tmp_path / "source").write_text("a b c d e f g x\n")
    (tmp_path / "right").write_text("a b c d e f g h\n")
    flags = f"--source={tmp_path}/source", f"--gold={tmp_path}/right,{tmp_path}/right"
    result = command(
        evaluate, "--metric=gleu", *flags, f"--hypothesis={tmp_path}/right", "--format=json"
    )
    assert json.loads(result.text) == pytest.approx({"gleu": 1, "unchanged": (3 / 14) ** 0.25})


def test_an_n_best_list_is_scored_at_k(tmp_path, command):
    (tmp_path / "gold").write_text("(S a)\t(S b)\n(S c)\t(S d)\n")
    (tmp_path / "out").write_text("(S x)\t-0.1\t(S b)\t-2.0\n(S d)\t-0.1\n")
    flags = f"--gold={tmp_path}/gold", f"--hypothesis={tmp_path}/out", "--format=json"
    found = json.loads(command(evaluate, *flags, "--k=2").text)
    assert (found["exact_match"], found["exact_match_at_2"]) == (0.5, 1)


def test_the_source_takes_no_place_without_a_threshold(tmp_path, command):
    (tmp_path / "gold").write_text("(S a)\t(S b)\n(S c)\t(S c)\n")
    (tmp_path / "out").write_text("(S a)\t-0.1\t(S b)\t-2.0\n(S c)\t-0.1\n")
    flags = f"--gold={tmp_path}/gold", f"--hypothesis={tmp_path}/out", "--format=json"
    found = json.loads(command(evaluate, *flags).text)
    assert (found["exact_match"], found["top_1"], found["top_5"]) == (0, 1, None)
    assert "--top takes numbers" in command(evaluate, *flags, "--top=0").err


def test_bleu_equals_a_value_worked_out_on_paper(project, command):
    texts = {"gold": "a b c d e\nf g h i\n", "out": "a  b c d\r\nf g h i\r\n", "short": "a\n"}
    for name, text in (texts | {"source": "a b c d x\nf g h i\n"}).items():
        (project / name).write_text(text)
    flags = "--metric=bleu", "--gold=gold", "--format=json"
    found = json.loads(command(evaluate, *flags, "--hypothesis=out", "--source=source").text)
    # All n-grams of the output are right, and it has eight tokens of nine.
    expected = {
        "bleu": math.exp(1 - 9 / 8),
        "bleu_unchanged": (8 / 9 * 6 / 7 * 4 / 5 * 2 / 3) ** 0.25,
    }
    assert found == pytest.approx({"lines": 2, "exact_match": 0.5} | expected)
    assert "gold:2 has no partner" in command(evaluate, *flags, "--hypothesis=short").err


def test_a_malformed_test_pair_is_a_miss_and_a_header_is_none(project, command):
    pair = "(S a b c d)\t(S a b c d e)\n"
    (project / "train").write_text(pair)
    (project / "test").write_text(f"source\ttarget\n{pair}(S a\t(S b)\n")
    (project / "out").write_text("(S a b c d e)\n")
    command(prepare, "--corpus=trees", "--input=train", "--test=test", "--output_dir=data")
    found = json.loads(
        command(evaluate, "--data_dir=data", "--hypothesis=out", "--format=json").text
    )
    assert (found["to_change"], found["dropped"], found["exact_match"]) == (2, 1, 0.5)
    assert json.loads((project / "data/data.json").read_text())["version"] == 2


def test_a_file_of_trees_is_scored_against_a_split_beside_the_baseline(toy, tmp_path, command):
    examples = DataFolder(toy / "data").examples("test")
    flags = "--metric=m2", f"--data_dir={toy}/data", f"--hypothesis={tmp_path}/out", "--format=json"
    (tmp_path / "out").write_text("".join(f"{example.targets[0]}\n" for example in examples))
    found = json.loads(command(evaluate, *flags).text)
    assert found["f_score"] == 1 > found["nearest_neighbour"]["f_score"]
    (tmp_path / "out").write_text("a\n")
    assert "input 2 has no partner" in command(evaluate, *flags).err


def test_the_agreement_benchmark_says_when_a_figure_differs(tmp_path, command):
    (tmp_path / "systems").mkdir()
    (tmp_path / "conll14-test.m2").write_text(GOLD, encoding="utf-8")
    (tmp_path / "systems/AMU.txt").write_text(OUTPUT, encoding="utf-8")
    unchanged = "".join(line[2:] + "\n" for line in GOLD.splitlines() if line.startswith("S"))
    (tmp_path / "systems/INPUT.txt").write_text(unchanged, encoding="utf-8")
    text = command(benchmark, "--suite=scorer", f"--data_dir={tmp_path}").text
    assert "| AMU | 0.7500 | 0.7500 | 0.7500 | no: 0.4162" in text
    assert "| INPUT | 1.0000 | 0.0000 | 0.0000 | yes |" in text


@pytest.mark.parametrize(("output", "warns"), [("He goes home .", False), ("the the the .", True)])
def test_a_score_from_destroyed_sentences_gets_a_warning(command, tmp_path, output, warns):
    (tmp_path / "a.m2").write_text("S He go home .\nA 1 2|||V|||goes|||REQUIRED|||-NONE-|||0\n")
    flags = "--metric=m2", f"--gold={tmp_path}/a.m2", "--hypothesis=-"
    result = command(evaluate, *flags, stdin=output.encode())
    assert (result.status, "destroyed sentences" in result.err) == (0, warns)
