"""Starting on a project that has findings: the baseline, the review, hooks and CI."""

import json
import shlex

import pytest
import yaml
from helpers import FORMAT, FORMATTED, FREED, LEAK, ROOT, UNCLOSED, commit, git, write_files

from tt_keras.correction.reports.line_hashes import line_hashes
from tt_keras.tools import correct

MACROS = "OPCODE(ADD, 1)\nOPCODE(SUB, 2)\n"


def test_only_new_findings_fail_a_check_with_a_baseline(command, project):
    write_files(project, {"a.c": LEAK})
    assert command(correct, "--check", ".").status == 1
    assert command(correct, "--update_baseline", ".").status == 0
    moved = "/* A new header. */\n\n" + LEAK.replace("puts(line);", "puts(line);  // Why not.")
    write_files(project, {"a.c": moved.replace("\n", "\r\n")})
    result = command(correct, "--check", ".")
    assert (result.status, result.out, "1 in the baseline" in result.err) == (0, b"", True)
    write_files(project, {"a.c": FORMAT + moved})
    result = command(correct, "--check", "--format=text", "a.c")
    assert (result.status, result.text) == (1, FORMATTED + moved)


@pytest.mark.parametrize("key", ["baseline", "words_file"])
def test_our_own_files_are_not_corrected_as_prose(command, project, key):
    own = "# tt-keras baseline 2\n" if key == "baseline" else "# We recieved these.\nfrobnicate\n"
    settings = f'{key} = "own.txt"\n'
    write_files(project, {"tt-correct.toml": settings, "own.txt": own, "a.md": "We recieved it.\n"})
    assert "in 1 of 1 file" in command(correct, "--prose", "--in_place", ".").err
    assert (project / "own.txt").read_text() == own


@pytest.mark.parametrize("flags", [["--analyzer=gcc"], ["--prose"]])
def test_a_baseline_holds_warnings_and_sentences(command, project, flags):
    write_files(project, {"a.c": UNCLOSED, "a.md": "We recieved it.\n"})
    flags = [*flags, "--baseline=known.txt", "."]
    assert "no such baseline" in command(correct, *flags).err
    assert " 0 recorded" not in command(correct, "--update_baseline", *flags).err
    write_files(project, {"a.c": "\n" + UNCLOSED, "a.md": "Hello.\n\nWe\nrecieved it.\n"})
    assert command(correct, "--check", *flags).status == 0
    write_files(project, {"b.c": UNCLOSED, "b.md": "We recieved it.\n"})
    assert command(correct, "--check", *flags).status == 1


def test_two_branches_baselines_merge(command, project):
    write_files(project, {f"{name}.c": LEAK for name in "bcd"})
    command(correct, "--update_baseline", ".")
    commit(project, {})
    for branch in ("a", "e"):
        git(project, "checkout", "-b", branch, "main")
        write_files(project, {f"{branch}.c": LEAK})
        command(correct, "--update_baseline", f"{branch}.c")
        commit(project, {})
    git(project, "merge", "--no-edit", "a")
    assert "5 in the baseline" in command(correct, "--check", ".").err


def test_a_baseline_is_neither_damaged_nor_misread(command, project):
    write_files(project, {"a.c": LEAK, "tt-correct.baseline": "notes\n"})
    result = command(correct, "--update_baseline", "a.c")
    assert (result.status, "tt-correct.baseline:1: not a baseline" in result.err) == (2, True)
    write_files(project, {"tt-correct.baseline": "# tt-keras baseline 1\n<<<<<<< HEAD\n"})
    assert "Is a merge unfinished?" in command(correct, "a.c").err
    write_files(project, {"tt-correct.baseline": "# tt-keras baseline 1\n"})
    assert command(correct, "--update_baseline", "a.c", "missing.c").status == 2
    assert (project / "tt-correct.baseline").read_text() == "# tt-keras baseline 1\n"


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (b"y\ny\n", FREED + FORMATTED),
        (b"what\nn\ny\n", LEAK + FORMATTED),
        (b"y\nq\n", FREED + FORMAT),
        (b"y\n", FREED + FORMAT),
        (
            b"n\ni\n",
            LEAK + FORMAT.replace("    p", "    /* tt-correct: ignore[format-string] */\n    p"),
        ),
    ],
)
def test_a_review_makes_what_was_accepted(command, project, answers, expected):
    write_files(project, {"a.c": LEAK + FORMAT})
    result = command(correct, "--interactive", "a.c", stdin=answers)
    assert (result.status, (project / "a.c").read_text()) == (0, expected)
    assert "+    free(line);" in result.text


def test_a_review_offers_another_candidate(command, project):
    write_files(project, {"a.c": FORMAT})
    command(correct, "--interactive", "a.c", stdin=b"c\ny\n")
    assert (project / "a.c").read_text() not in (FORMAT, FORMATTED)


@pytest.mark.parametrize("is_edited", [False, True])
def test_ctrl_c_or_an_editors_change_damages_nothing(command, project, monkeypatch, is_edited):
    def answers():
        yield "y"
        if not is_edited:
            raise KeyboardInterrupt
        write_files(project, {"a.c": "// Mine.\n"})
        yield "y"

    write_files(project, {"a.c": LEAK + FORMAT})
    given = answers()
    monkeypatch.setattr("builtins.input", lambda _: next(given))
    result = command(correct, "--interactive", "a.c")
    expected = (2, "// Mine.\n") if is_edited else (130, FREED + FORMAT)
    assert (result.status, (project / "a.c").read_text()) == expected


def test_the_hook_minds_only_what_a_commit_changes(command, project):
    (hook, *_) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    flags = [*shlex.split(hook["entry"])[1:], *hook.get("args", [])]
    odd = {"ops.h": MACROS, "a.inl": "int one() { return 1; }\n", "o.h": "@interface A : B\n@end\n"}
    git(project, "init")
    write_files(project, {"a.c": LEAK})
    assert command(correct, *flags, "a.c").status == 1
    commit(project, {})
    write_files(project, {"a.c": LEAK + FORMATTED, **odd})
    assert command(correct, *flags, "a.c", *odd).status == 0
    write_files(project, {"a.c": LEAK + FORMAT})
    result = command(correct, *flags, "a.c", *odd)
    assert (result.status, "free" in result.text) == (1, False)


def test_since_is_refused_where_a_shallow_clone_cannot_know(command, project, monkeypatch):
    commit(project, {"a.c": LEAK})
    git(project, "checkout", "-b", "work")
    commit(project, {"b.c": FORMAT}, time=1)
    git(project, "checkout", "main")
    commit(project, {"a.c": FREED}, time=2)
    git(
        project.parent,
        "clone",
        "--depth=1",
        "--no-single-branch",
        "-b",
        "work",
        project.as_uri(),
        "ci",
    )
    monkeypatch.chdir(project.parent / "ci")
    result = command(correct, "--check", "--since=origin/main")
    assert (result.status, "shallow" in result.err) == (2, True)
    git(".", "fetch", "--unshallow")
    result = command(correct, "--check", "--since=origin/main")
    assert (result.status, "free" in result.text) == (1, False)


def test_an_unknown_rule_in_a_comment_is_named(command, project):
    write_files(project, {"a.c": LEAK + "// tt-correct: ignore[memory-leek, skipped]\n"})
    assert (
        "a.c:13: unknown rule 'memory-leek'. Did you mean 'memory-leak'?"
        in command(correct, "a.c").err
    )


def test_sarif_has_what_github_asks_for(command, project):
    write_files(project, {"src/a.c": LEAK})
    (project / "link").symlink_to("src")

    def run():
        return json.loads(command(correct, "--format=sarif", "link/a.c").text)["runs"][0]

    first = run()
    (result,), rules = first["results"], first["tool"]["driver"]["rules"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/a.c"
    assert rules[result["ruleIndex"]]["id"] == result["ruleId"] == "memory-leak"
    assert {"format-string", "spelling"} < {rule["id"] for rule in rules}
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in rules)
    write_files(project, {"src/a.c": "\n\n" + LEAK})
    hashes = (
        x["partialFingerprints"]["primaryLocationLineHash"] for x in (result, *run()["results"])
    )
    assert len(set(hashes)) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ["c129715d7a2bc9a3:1"]),
        (
            " a\nb\n  \t\tc\n d",
            ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"],
        ),
    ],
)
def test_line_hashes_are_those_of_githubs_own_action(text, expected):
    assert list(line_hashes(text)) == expected
