"""What `tt-correct` chooses, and how it reports. A scripted model stands in for a trained one."""

import html.parser
import json
import re
import shutil

import pytest
import yaml
from helpers import ROOT, commit, git, scripted, write_files

from tt_keras.system.selection import Selection
from tt_keras.text.lines import Lines
from tt_keras.text.silencing import Silence
from tt_keras.tools import correct, model_flags

LOOP = """\
int sum(int *a, int n)
{
    int total = 0;
    for (int i = 0; i <= n; i++)
        total += a[i];
    return total;
}
"""
UNPARSABLE = "int odd(void) { return 1 +* ; }\n"


@pytest.fixture(autouse=True)
def scripted_model(monkeypatch, tmp_path):
    decoder = scripted(("<=", "<", 0.9), ("<=", "!=", 0.05))
    monkeypatch.setattr(model_flags, "load_decoder", lambda *_: decoder)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def findings(command):
    def run(*arguments):
        listed = json.loads(command(correct, "--format=json", *arguments).out)["files"]
        return [finding | {"path": file["path"]} for file in listed for finding in file["findings"]]

    return run


def test_a_folder_gets_findings_a_diff_and_a_summary(tmp_path, command):
    write_files(tmp_path, {"src/a.c": LOOP + UNPARSABLE, "src/b.c": "int x;\n"})
    result = command(correct, "src")
    assert result.err.splitlines() == [
        "tt-correct: src/a.c:8: skipped odd: cannot parse line 8",
        "src/a.c:4:23: off-by-one: This bound may be off by one. Replace `<=` with `<`. "
        "(confidence 0.90)",
        "tt-correct: 1 finding in 1 of 2 files, 1 part skipped",
    ]
    assert (result.status, "\x1b" in result.text) == (0, False)
    assert command(correct, "src", "--strict").status == 2
    assert command(correct, "src/b.c", "--strict").status == 0


def test_colours_are_ours_and_never_the_files(tmp_path, command):
    write_files(tmp_path, {"a.c": LOOP.replace("i++)", "i++) /* \x1b[2J */")})
    text = command(correct, "a.c", "--color=always").text
    assert "\x1b[32m+    for (int i = 0; i < n; i++) /* \\x1b[2J */\x1b[0m\n" in text
    assert "\x1b[2J" not in text


def test_a_fingerprint_survives_moves_and_tells_twins_apart(tmp_path, findings, monkeypatch):
    commit(tmp_path, {"src/a.c": LOOP, "src/b.c": LOOP + LOOP})
    before = [finding["fingerprint"] for finding in findings("src")]
    assert len(set(before)) == 3
    write_files(tmp_path, {"src/a.c": "int other;\r\n" + LOOP.replace(")\n  ", ") /* c */")})
    monkeypatch.chdir("src")
    assert [finding["fingerprint"] for finding in findings(".")] == before


@pytest.mark.parametrize(
    ("old", "new", "silent"),
    [
        ("i++)", "i++) // tt-correct: ignore", True),
        ("    for", "    /* tt-correct: ignore[other, off-by-one] on purpose */\n    for", True),
        ("int sum", "// tt-correct: ignore\nint sum", True),
        ("int sum", "/** tt-correct: ignore */\nint sum", True),
        ("int sum", "/*\n * tt-correct: ignore\n * It is meant.\n */\nint sum", True),
        (
            "    for",
            "    // tt-correct: ignore [BUG-12] for a\r\n    // long reason\n    for",
            True,
        ),
        ("int sum(int *a, int n)", "int\nsum(int *a, int n) // tt-correct: ignore", True),
        ("    for", "    // tt-correct: ignore\r    // why\r    for", True),
        ("    int total", "    // tt-correct: ignore\n    // why\n    int total", False),
        ("return total;", "return total; // tt-correct: ignore-file", True),
        ("i++)", "i++) // tt-correct: ignore[memory-leak]", False),
        ("total = 0;", "total = 0; // tt-correct: ignore", False),
        ("i++)", "i++) // tt-correct: ignored", False),
        ("return total;", 'puts("# tt-correct: ignore-file");', False),
        ("i++)", """i++) g("a", '"'); // tt-correct: ignore""", True),
    ],
)
def test_a_comment_silences_its_own_place_and_rules(tmp_path, findings, old, new, silent):
    write_files(tmp_path, {"a.c": LOOP.replace(old, new)})
    assert len(findings("a.c")) == (not silent)


@pytest.mark.parametrize(
    ("text", "silent"),
    [
        ("# tt-correct: ignore\n@cache\ndef f():", True),
        ("\n\nx = 'say \"hi' # tt-correct: ignore", True),
        ("x = '# tt-correct: ignore-file'\n\n\n", False),
        ("<!-- tt-correct: ignore -->\n* One\n* Two", False),
    ],
)
def test_a_comment_in_another_language(text, silent):
    assert Silence(text, Lines(text)).covers([3], "other") == silent


@pytest.mark.parametrize("between", [" /* done */\n", "\n    /* again */\n", "\n"])
def test_a_finding_is_placed_at_the_code_and_not_at_a_comment(
    tmp_path, monkeypatch, command, findings, between
):
    free = " (stmt (call free VAR0))"
    monkeypatch.setattr(model_flags, "load_decoder", lambda *_: scripted((2 * free, free, 0.9)))
    text = f"void f(char *p)\n{{\n    free(p);{between}    free(p);\n}}\n"
    write_files(tmp_path, {"a.c": text, "b.c": text.replace(";\n}", "; // tt-correct: ignore\n}")})
    place = text.count("\n") - 1, 5
    assert [(f["line"], f["column"]) for f in findings("a.c", "b.c")] == [place]
    (result,) = json.loads(command(correct, "--format=sarif", "a.c").out)["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    assert (region["startLine"], region["startColumn"]) == place


def test_only_a_check_or_strict_fails_on_a_file_whose_one_function_is_skipped(tmp_path, command):
    write_files(tmp_path, {"a.c": UNPARSABLE})
    assert [command(correct, *flags, "a.c").status for flags in ([], ["--check"])] == [0, 2]
    result = command(correct, "--strict", "--format=json", "a.c")
    assert (result.status, len(json.loads(result.out)["errors"])) == (2, 1)


def test_from_a_build_folder_patterns_match_and_the_patch_applies(
    tmp_path, monkeypatch, findings, command
):
    commit(tmp_path, {"src/a.c": LOOP, "src/vendor/b.c": LOOP, "build/x": ""})
    (tmp_path / "link").symlink_to("src")
    monkeypatch.chdir("build")
    for pattern in ("../src/vendor", "src/vendor/", tmp_path / "src/vendor"):
        assert [f["path"] for f in findings("../src", f"--exclude={pattern}")] == ["../src/a.c"]
    assert findings("../src/a.c", f"--exclude={tmp_path.name}/")
    (tmp_path / "patch").write_bytes(command(correct, "../link/a.c").out)
    git(tmp_path, "apply", "patch")
    assert (tmp_path / "src/a.c").read_text() == LOOP.replace("<=", "<")


def test_a_silenced_skip_passes_strict(tmp_path, command):
    write_files(tmp_path, {"a.c": f"// tt-correct: ignore[skipped]\n{UNPARSABLE}"})
    assert command(correct, "a.c", "--strict") == (0, b"", "")


@pytest.mark.parametrize("top", [".", "src", "src/deep"])
def test_a_folder_holds_the_files_that_git_sees(tmp_path, top):
    names = """a.c gen_a.c build/b.c src/a.c src/gen_b.c src/gen_kept.c src/build/c.c src/top.c
        top.c src/deep/local.c src/deep/d.c src/deep/gen_e.c src/out/kept.c src/private.c
        local.c""".split()
    ignores = {
        ".gitignore": "\ufeffgen_*\r\nbuild/\r\n/top.c\r\nsrc/out\r\n!src/out/kept.c\r\nodd\\\r\n",
        "src/.gitignore": "!gen_kept.c\n**/local.c\n",
    }
    git(tmp_path, "init")
    write_files(tmp_path, {**dict.fromkeys(names, ""), **ignores, ".git/info/exclude": "private.c"})
    seen = git(tmp_path, "ls-files", "--others", "--exclude-standard", top).decode().split()
    found = [path.removeprefix("./") for path in Selection().walk(top, print)]
    assert sorted(found) == sorted(name for name in seen if name.endswith(".c"))
    assert list(Selection().walk("build", print)) == ["build/b.c"]


def test_a_gitignore_counts_outside_a_repository_and_in_a_nested_one(tmp_path):
    texts = {".gitignore": "*\n!*/\n!*.c\n", "src/deep/a.c": "", "src/b.h": ""}
    write_files(tmp_path, texts)
    commit(tmp_path / "lib", {".gitignore": "gen.c", "gen.c": "", "kept.c": ""})
    assert list(Selection().walk(".", print)) == ["./lib/kept.c", "./src/deep/a.c"]


def test_exclude_covers_folders_and_named_files(tmp_path, findings):
    write_files(tmp_path, dict.fromkeys(["src/a.c", "src/vendor/b.c", "src/x.gen.c"], LOOP))
    for patterns in (["vendor", "*.gen.c"], ["./src/vendor/", "/x.*"], [tmp_path / "src/[vx]*"]):
        found = findings("src", "src/vendor/b.c", *(f"--exclude={p}" for p in patterns))
        assert [finding["path"] for finding in found] == ["src/a.c"]


def test_since_takes_the_functions_that_this_branch_changed(tmp_path, findings, command):
    old, other = LOOP + UNPARSABLE, LOOP.replace("sum", "other")
    commit(tmp_path, {"a.c": old + other, "moved.c": LOOP * 3, "theirs.c": LOOP})
    git(tmp_path, "switch", "--create", "work")
    git(tmp_path, "switch", "main")
    commit(tmp_path, {"theirs.c": LOOP.replace("= 0", "= 1")})
    git(tmp_path, "switch", "work")
    git(tmp_path, "mv", "moved.c", "new name.c")
    commit(tmp_path, {"a.c": "\n" + old + other.replace("= 0", "= 1")})
    write_files(tmp_path, {"untracked.c": LOOP})
    commit(tmp_path / "nested", {"a.c": LOOP})
    git(tmp_path / "nested", "branch", "--move", "elsewhere")
    found = [(finding["path"], finding["name"]) for finding in findings("--since=main")]
    assert found == [("./a.c", "other"), ("./untracked.c", "sum")]
    write_files(tmp_path, {"a.c": f"{old}/* A new comment. */\n{other}"})
    assert command(correct, "--since=main", "--strict").status == 0
    write_files(tmp_path, {"a.c": old.replace("1 +*", "2 +*").replace("int total", "count total")})
    assert command(correct, "--since=main", "--strict").status == 2
    commit(tmp_path, {"a.c": LOOP.replace("a[i]", "g(i)")})
    write_files(tmp_path, {"a.c": LOOP.replace("a[i]", "h(i)")})
    assert [finding["path"] for finding in findings("--since=HEAD")] == ["./a.c"]
    assert "'--output=x' names no commit" in command(correct, "--since=--output=x").err
    shutil.rmtree(".git")
    assert "--since needs files in a git repository" in command(correct, "--since=main").err


def test_sarif_fixes_give_the_corrected_file(tmp_path, command):
    text = LOOP.replace("for (", "/* é𝔸 */ for (").replace("\n", "\r\n")
    write_files(tmp_path, {"my dir/a#.c": text + UNPARSABLE})
    (run,) = json.loads(command(correct, "my dir", "gone.c", "--format=sarif").out)["runs"]
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    (change,) = result["fixes"][0]["artifactChanges"]
    assert change["artifactLocation"] == {"uri": "my%20dir/a%23.c", "uriBaseId": "SRCROOT"}
    (replacement,) = change["replacements"]
    region, lines = replacement["deletedRegion"], text.split("\r\n")
    line = lines[region["startLine"] - 1]
    head, tail = line[: region["startColumn"] - 1], line[region["endColumn"] - 1 :]
    assert head + replacement["insertedContent"]["text"] + tail == line.replace("<=", "<")
    (invocation,) = run["invocations"]
    assert not invocation["executionSuccessful"]
    assert [n["level"] for n in invocation["toolExecutionNotifications"]] == ["error", "note"]


def test_the_page_keeps_text_as_text_and_fetches_nothing(tmp_path, command):
    markup = "</td><script>alert(1)</script><img src=x>"
    write_files(tmp_path, {"<b>.c": LOOP.replace("i <= n", f'i <= f("{markup}")')})
    tags, texts = [], []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed(command(correct, "<b>.c", "--format=html").text)
    assert not {"script", "img", "b", "src", "href"} & set(tags)
    assert tags.count("svg") == 2
    assert {"<b>.c", "Alternatives (1)"} <= set(texts)
    assert f'    for (int i = 0; i != f("{markup}"); i++)' in texts


def test_the_hooks_command_fails_on_a_finding(tmp_path, command):
    hook, _ = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    write_files(tmp_path, {"a.c": LOOP, "b.inl": "int f() { return 0; }"})
    name, *flags = hook["entry"].split()
    assert name == "tt-correct"
    assert [command(correct, *flags, path).status for path in ("a.c", "b.inl")] == [1, 0]
    assert re.search(rf"id: {hook['id']}\n", (ROOT / "docs/ci.md").read_text())
