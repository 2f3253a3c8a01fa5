import json
import shutil

import pytest
from helpers import commit, scripted, write_files

from tt_keras import Corrector, load_config
from tt_keras.checkers.c.corpora.students import programs
from tt_keras.corpora.example import SPLITS, split_of
from tt_keras.data.folder import DataFolder
from tt_keras.research.benchmarks import candidates, students, sven
from tt_keras.tools import evaluate, prepare

LANGUAGES = {
    "c": ("a.c", "int f{0}(int a) {{ return a {1} {0}; }}\n"),
    "python": ("a b.py", "def f{0}(a):\n    return a {1} {2}\n"),
}


def history(folder, language):
    """Ten commits each fix one function. Four more hold nothing to learn."""
    name, template = LANGUAGES[language]

    def text(fixed):
        parts = [(n, "<" if n < fixed else "<=", " + ".join("a" * (n + 1))) for n in range(10)]
        return "".join(template.format(*part) for part in parts)

    commit(folder, {name: text(0)})
    for fixed in range(1, 11):
        commit(folder, {name: text(fixed)}, f"Fix {fixed}", fixed)
    for time, new in enumerate(["\n\n" + text(10), text(0), "\0"], 20):
        commit(folder, {name: new}, "other", time)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_history_gives_its_small_fixes_split_by_time(tmp_path, command, language):
    history(tmp_path / "repo", language)
    flags = "--corpus=git", f"--input={tmp_path}/repo", f"--config={language}"
    assert command(prepare, *flags, f"--output_dir={tmp_path}/data").status == 0
    data, lines = DataFolder(tmp_path / "data"), 1 + (language == "python")
    fixes = {split: [e for e in data.examples(split) if not e.is_correct] for split in SPLITS}
    fixed = {
        split: sorted(int(e.origin.split(":")[-1]) // lines for e in found)
        for split, found in fixes.items()
    }
    first = 2 - lines
    assert fixed == {"train": [*range(first, first + 8)], "valid": [first + 8], "test": [first + 9]}
    assert all(e.targets == (e.source.replace("<=", "<"),) for e in fixes["train"])
    assert not any("<=" in e.source for s in SPLITS for e in data.examples(s) if e.is_correct)
    assert data.language == load_config(language).data.language()
    some = command(prepare, *flags, f"--output_dir={tmp_path}/some", "--grep=fix [12]$")
    assert "train: 2 to change" in some.text
    assert "none is held out" in some.err


def test_a_commit_that_adds_many_files_is_no_fix(tmp_path, command):
    code = "int f(int a) { return a <= 1; }\n"
    commit(tmp_path, {"a.c": code})
    commit(tmp_path, {"a.c": code.replace("<=", "<"), **{f"{n}.c": f"int x{n};" for n in range(5)}})
    result = command(prepare, "--corpus=git", f"--input={tmp_path}", f"--output_dir={tmp_path}/d")
    assert (result.status, "no small change" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [("git", "not a git repository"), ("projects", "holds no .c file"), ("students", "neither")],
)
def test_a_folder_of_something_else_is_refused(tmp_path, command, corpus, message):
    result = command(
        prepare, f"--corpus={corpus}", f"--input={tmp_path}", f"--output_dir={tmp_path}/d"
    )
    assert (result.status, message in result.err, (tmp_path / "d").exists()) == (2, True, False)


def test_projects_stay_whole_and_share_no_function(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def code(n):
        return f"int f(int n) {{ if (n == {n}) return 1; return 0; }}\n"

    texts = {
        "train/a/x.c": code(1) + code(2),
        "train/b/src/y.c": code(3),
        "test/c/z.c": code(3) + code(4),
    }
    texts |= {
        "train/a/tests/t.c": code(5),
        "train/b/g.c": "// GNU General Public License\n" + code(6),
    }
    write_files(tmp_path, texts)
    folders = f"--input={tmp_path}/train", f"--test={tmp_path}/test", f"--output_dir={tmp_path}/d"
    assert "g.c: names the GPL" in command(prepare, "--corpus=projects", *folders).err
    training, test = map(DataFolder(tmp_path / "d").examples, ("train", "test"))
    assert {e.origin for e in training} == {"a/x.c:1", "a/x.c:2", "b/src/y.c:1"}
    assert sum(e.rate for e in training if e.is_correct) == sum(e.rate for e in training) / 2
    assert sorted((e.origin, e.family) for e in test) == [("c/z.c:2", "= for =="), ("c/z.c:2", "c")]
    (tmp_path / "outputs").write_text("".join(f"{e.targets[0]}\n" for e in test))
    flags = f"--data_dir={tmp_path}/d", f"--hypothesis={tmp_path}/outputs", "--by=kind"
    figures = json.loads(command(evaluate, *flags, "--format=json").out)
    assert figures["by_kind"] == {"= for ==": {"inputs": 1, "exact_match": 1, "false_alarms": None}}


PROGRAM = '#include <stdio.h>\nint main() { int a; scanf("%d", &a); printf("%d\\n", a <= 1); }\n'


def test_a_wrong_submission_is_paired_with_the_same_students_next_right_one(tmp_path):
    place = "submissions/year-1/lab02/ex01/ex01-stu_"
    names = [
        f"semantically_incorrect_{place}{x}.c"
        for x in ("01-sub_002", "02-sub_009", "01-sub_002/again")
    ]
    names += [
        f"correct_{place}{x}.c" for x in ("01-sub_001", "01-sub_004", "01-sub_005", "03-sub_010")
    ]
    write_files(tmp_path / "clone", dict.fromkeys([*names, "tests/lab02/ex01/ex01_0.in"], ""))
    found = [(p.problem, p.fixed and p.fixed.name, len(p.tests)) for p in programs(tmp_path)]
    assert found == [("lab02/ex01", "ex01-stu_01-sub_004.c", 1), ("lab02/ex01", None, 1)]


def test_slips_go_into_the_training_problems_only(tmp_path, command):
    problems = {split_of(f"ITSP/{n}"): n for n in range(99)}
    for n in problems.values():
        fixed = PROGRAM.replace("<= 1", f"<= {n} && a > 2 * a + 3")
        texts = {"1_buggy.c": fixed.replace("\\n", ""), "1_correct.c": fixed}
        write_files(tmp_path / f"dataset/Lab-1/{n}", texts)
    command(prepare, "--corpus=students", f"--input={tmp_path}", f"--output_dir={tmp_path}/d")
    training, test = map(DataFolder(tmp_path / "d").examples, ("train", "test"))
    assert sorted(("(with_newline" in e.targets[0], e.is_correct) for e in test) == [
        (False, True),
        (True, False),
    ]
    assert sum(not e.is_correct for e in training) > 3


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_students_programs_are_judged_by_their_tests(tmp_path):
    problem = next(str(n) for n in range(99) if split_of(f"ITSP/{n}") == "test")
    texts = {
        f"Lab-1/{problem}/1_buggy.c": PROGRAM,
        f"Lab-1/{problem}/2_buggy.c": PROGRAM.replace("<=", "<"),
    }
    texts |= {f"test/in.{problem}.1.txt": "1", f"test/out.{problem}.1.txt": "0"}
    write_files(tmp_path / "dataset", texts)
    corrector = Corrector(scripted(("<=", ">=", 0.9), ("<=", "<", 0.01)))
    assert (
        list(students.table(tmp_path, corrector, "test", None))[2]
        == "| ITSP | 1 | 0.0% | 100.0% | 100.0% |"
    )
    assert not students.passes(programs(tmp_path)[0], 'int main() { for (;;) puts("0"); }')


def test_mutants_are_distinct_single_changes():
    found = candidates.mutants("int f(int a) { return a && 1; }", "a.c", 50)
    assert sorted(found) == [
        f"int f(int a) {{ {x}}}"
        for x in ("return a && 0; ", "return a && 2; ", "return a || 1; ", "")
    ]


def test_svens_fixes_are_matched_by_their_tokens(tmp_path):
    def record(name, operator):
        before, after = (
            "int f(int a) { return a <= 1; }",
            f"int f(int a) {{\n return a{operator}1; /* c */ }}",
        )
        return json.dumps({"file_name": name, "func_src_before": before, "func_src_after": after})

    records = [record("a.c", "<"), record("a.cc", "!="), record("a.c", "<<"), record("a.py", "<")]
    write_files(tmp_path, {"val/cwe-125.jsonl": "\n".join(records)})
    corrector = Corrector(scripted(("<=", "<", 0.3), ("<=", "!=", 0.1)))
    assert list(sven.table(tmp_path, corrector, None))[2] == "| Model | 1 (33.3%) | 2 (66.7%) |"
