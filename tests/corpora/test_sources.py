"""From plain files of source text to data that `tt-correct` can make use of."""

import json

import pytest
from helpers import EXAMPLES, commit, tree, write_files

from tt_keras import Corrector
from tt_keras.data.folder import DataFolder
from tt_keras.tools import parse, prepare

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
        "it changes only",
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
