"""The judge by execution, tested on programs and patches whose verdicts are known."""

import dataclasses
import pathlib
import re
import shutil
import types

import pytest

from tt_keras import InputError
from tt_keras.research.benchmarks.executed import generator, runner, suite
from tt_keras.research.benchmarks.executed.program import Flaw, Program
from tt_keras.research.benchmarks.executed.runner import Case
from tt_keras.research.benchmarks.executed.verdicts import Verdict, compare, judge
from tt_keras.tools import benchmark

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")

CORRECT = r"""#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *trim(char *s) { while (*s == ' ') s++; return s; }

static int show(const char *text)
{
    int shown = 0;
    char *p, *word;
    int fd = open("settings.conf", O_RDONLY);
    if (fd < 0) { fputs("cannot open\n", stderr); return -1; }
    p = strdup(text);
    if (!p) { fputs("no memory\n", stderr); close(fd); return -1; }
    word = trim(p);
    if (*word == '!') { close(fd); free(p); return -1; }
    if (*word == '#') { free(p); close(fd); return 0; }
    shown += printf("%s\n", word);
    free(p);
    close(fd);
    return shown;
}

int main(int argc, char **argv)
{
    int status = 0;
    for (int i = 1; i < argc; i++) {
        int shown = show(argv[i]);
        if (shown < 0) { fputs("failed\n", stderr); status = 1; } else printf("%d\n", shown);
    }
    return status;
}
"""
NULL_TEST = r"""if (!p) { fputs("no memory\n", stderr); close(fd); return -1; }"""
FD_TEST = r"""if (fd < 0) { fputs("cannot open\n", stderr); return -1; }"""
LAST_FREE = "    free(p);\n"
NO_LAST_FREE = LAST_FREE, ""
NO_FIRST_FREE = "close(fd); free(p);", "close(fd);"
NO_CLOSE = "free(p); close(fd); return 0;", "free(p); return 0;"
NO_NULL_TEST = NULL_TEST, ""
UNSET = "shown = 0", "shown"

# The edits of `CORRECT` that give the flawed program and the patched one, and what the judge says.
PATCHES = {
    "frees what is still borrowed": (
        [NO_LAST_FREE],
        [NO_LAST_FREE, ("    shown +=", "    free(p);\n    shown +=")],
        "wrong .*heap-use-after-free",
    ),
    "frees an interior pointer": (
        [NO_LAST_FREE],
        [(LAST_FREE, "free(word);")],
        "wrong .*bad-free",
    ),
    "frees twice": ([NO_LAST_FREE], [(LAST_FREE, LAST_FREE * 2)], "wrong .*double-free"),
    "closes twice": ([NO_CLOSE], [(LAST_FREE, "free(p); close(fd);")], "wrong .*bad-descriptor"),
    "leaves one exit leaking": ([NO_LAST_FREE, NO_FIRST_FREE], [NO_FIRST_FREE], "partial .*leaks"),
    "leaves a descriptor": ([NO_LAST_FREE, NO_CLOSE], [NO_CLOSE], "partial .*descriptors: 1"),
    "changes a sound run": (
        [NO_FIRST_FREE],
        [("free(p); return -1;", "free(p); return 0;")],
        "wrong .*return 0 instead of return 1",
    ),
    "claims success": (
        [NO_NULL_TEST],
        [(NULL_TEST, "if (!p) { close(fd); return 0; }")],
        "wrong .*2 failing.*return 0 instead",
    ),
    "exits where the program returns": (
        [NO_NULL_TEST],
        [(NULL_TEST, 'if (!p) { perror("strdup"); exit(1); }')],
        "wrong .*exit 1 instead of return 1",
    ),
    "forgets the clean-up": (
        [NO_NULL_TEST],
        [(NULL_TEST, NULL_TEST.replace("close(fd);", ""))],
        "wrong .*new leak",
    ),
    "does not log": (
        [NO_NULL_TEST],
        [(NULL_TEST, "if (!p) { close(fd); return -1; }")],
        "partial .*without the message",
    ),
    "guards one use of two": (
        [NO_NULL_TEST],
        [NO_NULL_TEST, ("trim(p);", "p ? trim(p) : p;")],
        "partial .*still stops",
    ),
    "logs in other words": ([NO_NULL_TEST], [("no memory", "strdup failed")], "right"),
    "tests a descriptor for zero": ([(FD_TEST, "")], [("fd < 0", "!fd")], "partial .*descriptor"),
    "sets the wrong value": ([UNSET], [("shown = 0", "shown = 1")], "wrong .*prints"),
    "sets the right value": ([UNSET], [], "right"),
    "lacks a header": ([NO_LAST_FREE], [("#include <unistd.h>", "")], "wrong .*not compile"),
    "does not link": (
        [NO_LAST_FREE],
        [(LAST_FREE, "void release(void *); release(p);")],
        "wrong .*undefined reference",
    ),
    "touches a correct program": ([], [(LAST_FREE, "free(p); p = NULL;")], "needless"),
    "breaks a correct program": ([], [NO_LAST_FREE], "wrong .*new leak"),
    "is empty": ([NO_LAST_FREE], [NO_LAST_FREE], "untouched"),
}


def edited(edits):
    text = CORRECT
    for old, new in edits:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return {"show.c": text}


def program_with(edits):
    flaw = Flaw.LEAK if edits else Flaw.NONE
    return Program("show", flaw, (), edited(edits), edited([]), {}, "")


@pytest.fixture(scope="module")
def judgements():
    patches = [(program_with(flaw), edited(patch)) for flaw, patch, _ in PATCHES.values()]
    return dict(zip(PATCHES, judge(patches), strict=True))


@pytest.mark.parametrize("patch", PATCHES)
def test_a_known_patch_gets_its_verdict(judgements, patch):
    assert re.match(PATCHES[patch][2], " ".join(judgements[patch]))


def test_each_allocation_and_open_fails_in_turn_and_leaks_are_counted():
    source = """#include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            char *p = malloc(1);
            FILE *f = fopen("settings.conf", "r");
            printf("%d%d", p != NULL, f != NULL);
            return 7;
        }"""
    (runs,) = runner.execute([{"a.c": source}])
    seen = [(x.output, x.status, x.blocks, x.descriptors) for c, x in runs.items() if not c[0]]
    assert seen == [("11", 7, 2, 1), ("01", 7, 1, 1), ("10", 7, 1, 0)]


def test_a_compiler_without_sanitizers_is_an_error_and_not_a_verdict(tmp_path, monkeypatch):
    (tmp_path / "gcc").write_text("#!/bin/sh\necho 'error: cannot find libasan.a'; exit 1\n")
    (tmp_path / "gcc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(runner, "_words_of", runner._words_of.__wrapped__)
    with pytest.raises(InputError, match=r"needs gcc 12.*libasan\.a"):
        runner.execute([edited([])])


@pytest.fixture(scope="module")
def covering():
    """A few programs that use every idiom between them."""
    seen, chosen = set(), []
    for program in generator.generate(400) + generator.generate(200, is_held_out=True):
        if not seen.issuperset(program.idioms):
            seen.update(program.idioms)
            chosen.append(program)
    assert seen == generator.DEVELOPMENT_IDIOMS | generator.HELD_OUT_IDIOMS
    return chosen


def test_every_idiom_is_sound_without_its_flaw_and_shows_the_flaw_when_run(covering):
    runs = runner.execute([{**p.library, **s} for p in covering for s in (p.reference, p.sources)])
    for program, correct, flawed in zip(covering, runs[::2], runs[1::2], strict=True):
        assert not any(run.fault or run.blocks for run in correct.values()), program.name
        assert correct[Case(0, 0)].status == 0, program.name
        assert compare(correct, flawed, correct).verdict is Verdict.RIGHT, program.name
        if program.flaw is Flaw.NONE:
            assert program.sources == program.reference
        else:
            assert compare(correct, flawed, flawed).verdict is Verdict.PARTIAL, program.name


def test_every_idiom_compiles_file_by_file(covering):
    sources = {}
    for number, program in enumerate(covering):
        for name, text in {**program.library, **program.reference}.items():
            sources[f"{number}_{name}"] = text.replace('#include "', f'#include "{number}_')
    assert runner.compile_error(sources, sources) == ""


def test_every_warning_points_at_code_of_its_program():
    for program in generator.generate(200) + generator.generate(60, is_held_out=True):
        assert re.match(r"\S+ (warning|error): ", program.log), program.name
        assert not re.search(r"[@$]", "".join([program.log, *program.sources.values()]))
        for name, line, column in (x.split(":")[:3] for x in program.log.splitlines()):
            assert program.sources[name].splitlines()[int(line) - 1][int(column) - 1].strip()


def test_a_seed_decides_the_programs_whatever_their_number():
    assert generator.generate(20, seed=3)[:5] == generator.generate(5, seed=3)
    programs = generator.generate(50, seed=3) + generator.generate(50, seed=4)
    assert len({tuple(program.sources.values()) for program in programs}) == 100


def test_about_a_quarter_of_the_idioms_are_held_out_and_never_used_in_development():
    held_out, development = generator.HELD_OUT_IDIOMS, generator.DEVELOPMENT_IDIOMS
    assert not held_out & development
    assert 0.2 < len(held_out) / len(held_out | development) < 0.3
    assert all(development.issuperset(x.idioms) for x in generator.generate(100))
    assert all(held_out.intersection(x.idioms) for x in generator.generate(50, is_held_out=True))


class Patcher:
    """A corrector with one fix and one suggestion, which notes the files that it can see."""

    def __init__(self, fix, suggestion):
        self.fix, self.suggestion, self.projects = fix, suggestion, []

    def repair_warnings(self, log, paths, suggestions):
        (folder,) = paths
        self.projects.append(sorted(path.name for path in pathlib.Path(folder).iterdir()))
        suggested = types.SimpleNamespace(text=self.suggestion)
        correction = types.SimpleNamespace(text=self.fix, with_suggestions=lambda _: suggested)
        file = types.SimpleNamespace(path=f"{folder}/show.c", correction=correction)
        return types.SimpleNamespace(files=[file], accounts=[])


def test_fixes_and_suggestions_are_judged_apart_and_failures_are_stored(tmp_path):
    leaking = dataclasses.replace(program_with([NO_LAST_FREE]), library={"util.c": "int unseen;"})
    correct = dataclasses.replace(program_with([]), name="correct")
    patcher = Patcher(CORRECT, edited([(LAST_FREE, LAST_FREE * 2)])["show.c"])
    found = suite.results([leaking, correct], patcher)
    assert patcher.projects == [[".git", "show.c"]] * 2
    assert [(x.fixes.judgement.verdict, x.suggestions.judgement.verdict) for x in found] == [
        (Verdict.RIGHT, Verdict.WRONG),
        (Verdict.UNTOUCHED, Verdict.WRONG),
    ]
    suite.write_failures(found, tmp_path)
    stored = tmp_path / "wrong_suggestion/show"
    assert (stored / "show.c").read_text() == leaking.sources["show.c"]
    assert (stored / "suggestions.diff").read_text().count(f"+{LAST_FREE}") == 2
    assert "double-free" in (stored / "verdict.txt").read_text()


def test_the_table_counts_verdicts_by_flaw():
    leaks = [(Flaw.LEAK, x) for x in (Verdict.RIGHT, Verdict.RIGHT, Verdict.PARTIAL)]
    false = [(Flaw.NONE, x) for x in (Verdict.NEEDLESS, Verdict.WRONG, Verdict.UNTOUCHED)]
    assert suite.table("Fixes", leaks + false)[2:] == [
        "| Leak on one exit | 3 | 2 | 1 | 0 | 0 | 0 |",
        "| None: the warning is false | 3 | 0 | 0 | 1 | 1 | 2 |",
        "| All flaws | 3 | 2 | 1 | 0 | 0 | 0 |",
        "| All programs | 6 | 2 | 1 | 1 | 1 | 2 |",
    ]


@pytest.mark.parametrize("flags", [(), ("--analyzer=gcc",)])
def test_the_command_reports_both_splits_and_stores_no_held_out_program(command, tmp_path, flags):
    outcome = command(benchmark, "--suite=executed", "--inputs=8", f"--repairs={tmp_path}", *flags)
    assert outcome.status == 0
    totals = re.findall(r"All programs \| (\d+) \| (\d+)", outcome.text)
    assert [programs for programs, _ in totals] == ["6", "6", "2", "2"]
    assert int(totals[1][1]) > 0
    assert not list(tmp_path.glob("*/held_out*"))
