"""From plain files of source text to data that `tt-correct` can make use of."""

import json

import pytest
from helpers import EXAMPLES, commit, scripted, tree, write_files

from tt_keras import Corrector, load_config
from tt_keras.data.folder import DataFolder
from tt_keras.tools import evaluate, model_flags, parse, prepare
from tt_keras.training import preflight

PAIRS = [
    ("SELECT a FROM t WHERE a = NULL;", "SELECT a FROM t WHERE a IS NULL;"),
    ("SELECT a, b FROM t WHERE b = NULL;", "SELECT a, b FROM t WHERE b IS NULL;"),
    ("SELECT a FROM t GROUP a;", "SELECT a FROM t GROUP BY a;"),
    ("SELECT a, b FROM t GROUP b;", "SELECT a, b FROM t GROUP BY b;"),
]
FORMS = {
    "pairs.jsonl": {
        "pairs.jsonl": "".join(json.dumps({"before": a, "after": b}) + "\r\n" for a, b in PAIRS)
    },
    "a.sql,b.sql": {f"{x}.sql": "\n".join(pair[n] for pair in PAIRS) for n, x in enumerate("ab")},
    "a,b": {f"{x}/{k}.sql": pair[n] for k, pair in enumerate(PAIRS) for n, x in enumerate("ab")},
}


def prepared(command, corpus, named, config="sql"):
    flags = f"--input={named}", f"--valid={named}", f"--config={config}", "--set=num_pieces=0"
    result = command(prepare, f"--corpus={corpus}", *flags, "--output_dir=data")
    return result, [] if result.status else list(DataFolder("data").examples("train"))


@pytest.mark.parametrize(
    ("corpus", "named"), [*(("source", x) for x in FORMS), ("parallel", "a.sql,b.sql")]
)
def test_each_form_gives_the_trees_that_the_front_end_reads(command, project, corpus, named):
    write_files(project, FORMS[named])
    result, examples = prepared(command, corpus, named)
    assert (result.status, result.err) == (0, "")
    roots = sorted((tree(x.source).label, x.is_correct) for x in examples)
    assert (
        roots == [("<broken>", False)] * 2 + [("statement", False)] * 2 + [("statement", True)] * 4
    )


def test_a_pair_that_is_of_no_use_is_named(command, project):
    good = {"source": "def f(a):\n  return a", "target": "def f(a):\n  return -a"}
    bad = [[1], {"before": "x"}, {"before": "x", "after": "y"}]
    bad += [
        {"before": "def f(a):\n  pass", "after": x} for x in ("def f():\n  pass", "def g():\n  1")
    ]
    write_files(project, {"p.jsonl": "\n".join(map(json.dumps, [good, *bad]))})
    result, examples = prepared(command, "source", "p.jsonl", "python")
    assert len(examples) == 2
    causes = [
        "expected JSON",
        "expected JSON",
        "the corrected text",
        "it changes a signature",
        "its units",
    ]
    assert all(f"p.jsonl:{n}: {cause}" in result.err for n, cause in enumerate(causes, 2))
    assert "needs a --config" in prepared(command, "source", "p.jsonl", "small")[0].err


@pytest.mark.parametrize(
    ("config", "name", "before", "after"),
    [
        ("c", "a.c", "int f(int a) { return a = 1; }", "int f(int a) { return a == 1; }"),
        ("english_small", "a.md", "# Dogs\n\nWe has one.", "# Dogs\n\nWe have one."),
    ],
)
def test_other_front_ends_read_folders_too(command, project, config, name, before, after):
    write_files(project, {f"a/{name}": before, f"b/{name}": after, f"b/new-{name}": after})
    result, examples = prepared(command, "source", "a,b", config)
    assert sorted(example.is_correct for example in examples) == [False, True]
    assert f"b/new-{name}: the other folder has no such file" in result.err


def test_a_change_and_its_revert_teach_nothing(command, project):
    versions = ["a", "-a", "a", "a + a"]
    for time, body in enumerate(versions):
        commit(project, {"a.py": f"def f(a):\n    return {body}\n"}, time=time)
    command(prepare, "--corpus=git", "--input=.", "--config=python", "--output_dir=data")
    (fix,) = (x for x in DataFolder("data").examples("train") if not x.is_correct)
    assert ["+" in tree(target).leaves() for target in fix.targets] == [True]


def test_the_parser_prints_the_trees_that_a_model_reads(command):
    path = EXAMPLES / "inventory.c"
    trees = Corrector.load("c").trees(path.read_text(), path.name)
    assert command(parse, "--model=c", f"--input={path}").text.splitlines() == list(map(str, trees))
    assert [tree.label for tree in trees] == ["function"] * 5


LESS = "int f ( int a ) { return a <= 1 ; }", "int f ( int a ) { return a < 1 ; }"
JAVA_TEST = [
    LESS,
    LESS,
    tuple(x.replace("a ", "b ") for x in LESS),
    ("void g ( ) { }", "public void g ( ) { }"),
    ("void g ( ) { h ( ) ; }", "void h ( ) { h ( ) ; }"),
    ("void g ( ) { h ( 1 ) ; }", "void g ( ) { h ( ( ) - > 1 ) ; }"),
    ("void g ( ) { h ( 2 ) ; }", ""),
    ("int g ( ) { return 2 ; }", "int g ( ) { return 3 ; }"),
]


def prepared_java(command, project, *flags, test=JAVA_TEST):
    texts = {"train": [LESS], "test": test}
    for split, pairs in texts.items():
        write_files(project, {f"{split}.{n}": "\n".join(x[n] for x in pairs) for n in (0, 1)})
    named = "--input=train.0,train.1", "--test=test.0,test.1", "--output_dir=data"
    return command(prepare, "--corpus=source", "--config=java", *named, *flags)


@pytest.mark.parametrize(("any_change", "dropped"), [(True, 2), (False, 4)])
def test_each_test_pair_is_an_example_or_a_counted_drop(command, project, any_change, dropped):
    printed = prepared_java(command, project, f"--set=any_change={any_change}").text
    data = DataFolder("data")
    to_change = [example for example in data.examples("test") if not example.is_correct]
    assert (len(to_change), len(data.dropped)) == (len(JAVA_TEST) - dropped, dropped)
    assert f"dropped from test: {dropped}, which count as misses" in printed
    assert "    1: the corrected text has no unit that parses" in printed
    assert ("    1: it changes a signature" in printed) != any_change
    model = preflight.model_folder(load_config("small"), [(data, 1)], project / "model", None)
    stored = model.config.to_stored()["data"].get("any_change"), model.config.format_version
    assert stored == ((True, 6) if any_change else (None, 1))


def test_the_test_set_does_not_change_the_training_data(command, project):
    found = []
    for test in (JAVA_TEST, [LESS[::-1]]):
        prepared_java(command, project, test=test)
        found.append(DataFolder("data").examples("train"))
    assert found[0] == found[1]
    assert len(found[0]) == 2


def test_scores_count_the_whole_test_set_with_and_without_a_threshold(
    command, project, monkeypatch
):
    prepared_java(command, project)
    rules = (
        ("<=", ">", 0.3),
        ("<=", "<", 0.2),
        ("(method_declaration NAME0", "(method_declaration public NAME0", 0.9),
    )
    monkeypatch.setattr(model_flags, "load", lambda *_: scripted(*rules, config="java"))
    flags = "--model=m", "--data_dir=data", "--intervals"
    found = json.loads(command(evaluate, *flags, "--format=json").text)
    expected = {"to_change": 8, "dropped": 2, "exact_match": 1 / 8}
    expected |= {"top_1": 1 / 8, "top_5": 4 / 8, "top_10": 4 / 8}
    assert {key: found[key] for key in expected} == expected
    assert found["intervals"]["top_5"][0] < 4 / 8 < found["intervals"]["top_5"][1]
    baseline = found["nearest_neighbour"]
    assert (baseline["top_1"], baseline["top_5"]) == (3 / 8, None)
    assert "top 5, no threshold 50.0%" in " ".join(command(evaluate, *flags).text.split())
    assert "top_1" not in json.loads(command(evaluate, *flags, "--top=", "--format=json").text)
