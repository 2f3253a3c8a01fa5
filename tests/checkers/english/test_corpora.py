import json
import random

import pytest
from helpers import commit, tree, write_files
from rapidfuzz.distance import Levenshtein

from tt_keras.checkers.english import projection
from tt_keras.checkers.english.corpora import (
    corrections,
    documents,
    noise,
    readers,
    slips,
    writers_noise,
)
from tt_keras.data.folder import DataFolder
from tt_keras.frontends import registry
from tt_keras.frontends.english import parser
from tt_keras.tools import prepare

EXPECTED = {
    "A well-known café do n't open .": ["A well-known café does n't open ."],
    "I saw cat & dog .": ["I saw a cat & dog ."],
    "It rains .": ["It rains ."],
}
FILES = {
    "m2": """S A well - known café do n't open .
A 5 6|||SVA|||does|||REQUIRED|||-NONE-|||0

S I saw cat & dog .
A 2 2|||Det|||a|||REQUIRED|||-NONE-|||0
A 4 5|||UNK|||dog|||REQUIRED|||-NONE-|||0

S It rains .
A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0
""",
    "bea": json.dumps(
        {
            "text": "A well-known café don\u2019t open. I saw cat & dog.\n\nIt rains.",
            "edits": [[0, [[18, 23, "doesn't"], [36, 36, "a"], [42, 45, None]]]],
        },
        ensure_ascii=False,
    )
    + "\n",
    "aesw": """<?xml version="1.0"?>
<training><par>
<sentence sid="1.0">A well-known café <del>do</del><ins>does</ins>n't
 open.</sentence>
<sentence sid="1">I saw <ins>a </ins>cat &amp; dog.</sentence><sentence sid="2">It rains.</sentence>
</par></training>
""",
}


def pairs_in(kind, path, errors=None):
    found = getattr(readers, f"read_{kind}")(path, pytest.fail if errors is None else errors.append)
    return {" ".join(pair.source): list(map(" ".join, pair.targets)) for pair in found}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")],
)
def test_every_format_gives_the_same_tokens_however_it_is_saved(tmp_path, kind, encoding, end):
    (tmp_path / "corpus").write_bytes(FILES[kind].replace("\n", end).encode(encoding))
    assert pairs_in(kind, tmp_path / "corpus") == EXPECTED


@pytest.mark.parametrize(
    ("kind", "bad", "line"),
    [
        ("m2", "S a b\nA 0 2|||X|||c|||R|||-|||0\nA 1 2|||X|||d|||R|||-|||0\n", 1),
        ("bea", '{"text": "a", "edits": [[0, [[0, 9, "b"]]]]}\n', 1),
        ("bea", "not JSON\n", 1),
        ("aesw", '\n<sentence sid="0">a <del>b</sentence>\n', 2),
        ("aesw", '<sentence sid="0">never closed\n', 1),
    ],
)
def test_a_bad_record_is_named_and_the_others_are_read(tmp_path, kind, bad, line):
    (tmp_path / "corpus").write_text(bad + FILES[kind], encoding="utf-8")
    assert pairs_in(kind, tmp_path / "corpus", errors := []) == EXPECTED
    assert [f"corpus:{line}: " in str(error) for error in errors] == [True]


def test_tokenisations_are_reconciled():
    words = "`` I cannot , don't - it is state - of - the - art '' -LRB-".split()
    expected = '" I can not , do n\'t - it is state-of-the-art " ('
    assert " ".join(readers.reconciled(words, join_hyphens=True)) == expected


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("article", "Dog goes to schools , then rests"),
        ("extra article", "The dog goes to the schools , then rests"),
        ("preposition", "The dog goes at schools , then rests"),
        ("number", "The dog goes to school , then rests"),
        ("auxiliary", "The dog is go to schools , then rests"),
        ("redundancy", "The dog it goes to schools , then rests"),
        ("agreement", "The dog go to schools , then rests"),
        ("confusable", "The dog goes to schools , than rests"),
        ("spelling", "The dog goes to schols , then rests"),
        ("case", "the dog goes to schools , then rests"),
        ("punctuation", "The dog goes to schools then rests"),
    ],
)
def test_each_kind_of_synthetic_error(kind, expected):
    words, tags = "The dog goes to schools , then rests", "DT NN VBZ TO NNS , RB VBZ"
    rng = random.Random(0)
    found = [" ".join(noise.corrupt(words.split(), tags.split(), rng, [kind])) for _ in range(400)]
    assert expected in found
    assert 0.15 < found.count(words) / len(found) < 0.5


@pytest.mark.parametrize(
    ("kind", "words", "tags", "expected"),
    [
        ("confusable", "It 's late", "PRP VBZ JJ", "Its late"),
        ("confusable", "in its den", "IN PRP$ NN", "in it 's den"),
        ("confusable", "I do n't", "PRP VBP RB", "I dont"),
        ("a or an", "An hour", "DT NN", "A hour"),
        ("common misspelling", "we received", "PRP VBD", "we recieved"),
        ("number", "more advice", "JJR NN", "more advices"),
        ("word class", "very important", "RB JJ", "very importance"),
        ("verb form", "can swim", "MD VB", "can swimming"),
        ("extra preposition", "can swim", "MD VB", "can to swim"),
    ],
)
def test_synthetic_errors_in_particular_words(kind, words, tags, expected):
    rng = random.Random(0)
    found = {" ".join(noise.corrupt(words.split(), tags.split(), rng, [kind])) for _ in range(99)}
    assert expected in found


def prepared(tmp_path, command, *flags):
    result = command(prepare, *flags, f"--output_dir={tmp_path}/data", "--set=min_count=1")
    assert result.status == 0, result.err
    data = DataFolder(tmp_path / "data")
    return [example for split in ("train", "valid", "test") for example in data.examples(split)]


def test_noisy_copies_lead_back_to_the_text(tmp_path, command):
    (tmp_path / "text").write_text("The dog goes to the park. She has two cats.\nWe walked home.\n")
    found = prepared(
        tmp_path, command, "--corpus=monolingual", f"--input={tmp_path}/text", "--noisy_copies=60"
    )
    targets = {" ".join(registry.tokenizer("english")(t)) for e in found for t in e.targets}
    assert targets == {"The dog goes to the park .", "She has two cats .", "We walked home ."}
    assert any("(+THIRD have)" in example.targets[0] for example in found)


def test_parallel_text_and_another_parsers_trees(tmp_path, command):
    for name, text in {
        "a": "He go.",
        "b": "He goes.",
        "c": "(S (NN x))",
        "d": "(S (NN y))",
    }.items():
        (tmp_path / name).write_text(text)
    words, trees = (f"{tmp_path}/{a},{tmp_path}/{b}" for a, b in ("ab", "cd"))
    flags = (
        "--corpus=parallel",
        f"--input={words}",
        f"--test={words}",
        "--config=paper_aesw_transformer",
    )
    example = prepared(tmp_path, command, *flags)[0]
    assert (example.source, *example.targets) == ("(sequence He go .)", "(sequence He goes .)")
    example = prepared(tmp_path, command, "--corpus=penn", f"--input={trees}", f"--test={trees}")[0]
    assert (example.source, *example.targets) == ("(ROOT (S x))", "(ROOT (S y))")


def test_a_history_gives_peoples_corrections_and_not_their_rewording(command, tmp_path):
    text = "# Notes\n\nWe has a small dog here.\n\nThe cat sat on teh mat.\n\nIt was a good day.\n"
    steps = [
        ("Fix a typo", text := text.replace("teh", "the")),
        ("Grammar", text := text.replace("has", "have").replace("good", "truly marvellous")),
        ("Fix spelling", text.replace("small", "smal")),
        ("Revert the spelling", text),
        ("Add a feature", text.replace("The cat", "A cat")),
    ]
    commit(tmp_path, {"a.md": text.replace("the mat", "teh mat").replace("have", "has")})
    for time, (message, version) in enumerate(steps, 1):
        commit(tmp_path, {"a.md": version}, message, time)
    flags = f"--input={tmp_path}", f"--output_dir={tmp_path}/data", "--config=english_small"
    assert command(prepare, "--corpus=git", *flags, "--set=num_pieces=0").status == 0
    found = [x for x in DataFolder(tmp_path / "data").examples("train") if not x.is_correct]
    assert sorted(" ".join(tree(example.source).leaves()) for example in found) == [
        "The cat sat on teh mat .",
        "We has a small dog here .",
    ]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("We use the old tools .", True),
        ("We use an old tool .", True),
        ("We use the old tool", True),
        ("We use the new tool .", False),
        ("We use the old tool 2 .", False),
        ("We use the old tool .", False),
    ],
)
def test_what_counts_as_a_correction(new, expected):
    assert corrections.is_correction("We use the old tool .".split(), new.split()) == expected


def test_documents_give_their_whole_sentences_of_english(tmp_path):
    texts = {
        "a.md": "Too short.\n\nThe dog runs in the park.\n\n    the code is no prose here\n",
        "b/c.rst": "The dog runs in the park. Der Hund läuft durch den Park.\n",
        "d.c": "// This comment is not in a document.\n",
    }
    write_files(tmp_path, texts)
    expected = ["The dog runs in the park .".split()]
    assert [pair.source for pair in documents.read(str(tmp_path))] == expected
    commit(tmp_path, {})
    assert [pair.source for pair in documents.read(str(tmp_path / ".git"))] == expected


def test_a_fluent_writer_makes_at_most_one_small_error():
    words = "The tests show that it is a good way to start the server .".split()
    (tags,) = parser.load().tag([words])
    noisy = [writers_noise.corrupt(words, tags, random.Random(seed)) for seed in range(200)]
    assert 30 < noisy.count(words) < 80
    assert len(set(map(tuple, noisy))) > 30
    assert max(Levenshtein.distance(words, version) for version in noisy) <= 3


def test_a_slip_is_a_look_alike_or_one_small_word():
    words = "You must restart the server if it fails .".split()
    noisy = {" ".join(slips.corrupt(words, [], random.Random(seed))) for seed in range(600)}
    assert max(Levenshtein.distance(words, version.split()) for version in noisy) == 1
    assert noisy >= {
        "You must restart the serve if it fails .",
        "You must restart the server is it fails .",
        "You must restart the server if fails .",
        "You must restart the the server if it fails .",
    }
    assert "You must restart server if it fails ." not in noisy


@pytest.mark.parametrize(
    ("corrected", "expected"),
    [
        ("Join the string", "(S Join (NP the (+SPELL spring)))"),
        ("Join a spring", "(S Join (NP a spring))"),
        ("Join the springs", "(S Join (NP the (+PLURAL spring)))"),
    ],
)
def test_a_target_only_marks_a_slip_that_needs_no_small_word_and_no_form(corrected, expected):
    source = tree("(S Join (NP the spring))")
    assert str(projection.project(source, corrected.split(), True, marks_slips=True)) == expected
