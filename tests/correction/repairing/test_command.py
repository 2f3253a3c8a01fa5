"""`tt-correct --analyzer` and `--warnings`, with the preset and the real programs."""

import json
import pathlib
import shutil
import subprocess

import pytest

from tt_keras import InputError, TreeDecoder
from tt_keras.correction.analysis import analyzers
from tt_keras.correction.repairing.run import Run, Setup
from tt_keras.system.build import Build
from tt_keras.tools import correct

INPUTS = pathlib.Path(__file__).with_name("inputs")
LEAK = """#include <stdio.h>
#include <stdlib.h>

int first_byte(const char *path)
{
    FILE *file = fopen(path, "r");
    if (file == NULL)
        return -1;
    int byte = fgetc(file);
    return byte;
}
"""
MENDED = LEAK.replace("    return byte;", "    fclose(file);\n    return byte;")
LOGGED = "{}:10:12: warning: leak of FILE 'file' [CWE-775] [-Wanalyzer-file-leak]\n"
# It fails its nth allocation, and calls each of the inputs' functions.
DRIVER = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int left;
#define malloc(n) (--left ? malloc(n) : NULL)
#define realloc(p, n) (--left ? realloc(p, n) : NULL)
#include "realloc_loses_pointer.c"
#include "two_functions.c"
#include "unchecked_lookups.c"
#define node link
#include "frees_while_walking.c"
int main(void)
{
    char numbers[] = "1 2 3 4 5 6 7 8 9 10", plain[] = "no sign", *value;
    for (int n = 1; n < 6; n++) {
        FILE *in = fmemopen(numbers, strlen(numbers), "r");
        size_t count = 0;
        left = n;
        int *read = read_ints(in, &count);
        printf("%d ", read ? read[9] : 0);
        free(read);
        fclose(in);
        list_free((struct link *)node_new(n));
    }
    return split_pair(plain, &value) >= 0 || count_lines("driver.c") < 9;
}
"""


@pytest.fixture(scope="module")
def decoder():
    return TreeDecoder.load("c_warnings")


@pytest.fixture
def here(tmp_path, monkeypatch, decoder):
    """An empty project, in which the command finds its model loaded."""
    monkeypatch.setattr(correct.model_flags, "load_decoder", lambda *_: decoder)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def sanitized(folder):
    (folder / "driver.c").write_text(DRIVER)
    subprocess.run(["gcc", "-g", "-fsanitize=address", "driver.c"], cwd=folder, check=True)
    done = subprocess.run(["./a.out"], cwd=folder, capture_output=True, text=True, check=False)
    (folder / "driver.c").unlink()
    return done


def test_repaired_programs_survive_failing_allocations_under_the_sanitizer(command, here):
    shutil.copytree(INPUTS, here, dirs_exist_ok=True)
    assert sanitized(here).returncode != 0
    outcome = command(correct, "--analyzer=auto", "--suggestions", "--in_place", "--format=json")
    warnings = [w for file in json.loads(outcome.text)["files"] for w in file["warnings"]]
    assert {warning["outcome"] for warning in warnings} == {"rechecked"}
    assert {warning["tool"] for warning in warnings} == set(analyzers.NAMES)
    assert any(warning["author"] == "model" for warning in warnings)
    after = sanitized(here)
    assert (after.returncode, after.stdout) == (0, "0 0 10 10 10 ")
    assert command(correct, "--analyzer=auto", "--check").status == 0


def test_a_builds_own_log_is_repaired_without_a_compiler(command, here, monkeypatch):
    (here / "src").mkdir()
    (here / "src/a.c").write_text(LEAK)
    (here / "src/Makefile").write_text("all:\n\tgcc -fanalyzer -fdiagnostics-color -c a.c\n")
    built = subprocess.run(
        ["make", "-C", "src"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True
    )
    monkeypatch.setenv("PATH", "")
    outcome = command(correct, "--warnings=-", "--in_place", stdin=built.stdout * 2)
    assert (outcome.status, (here / "src/a.c").read_text()) == (0, MENDED)
    assert outcome.err.count("resource-leak: repaired") == 1


def test_a_leak_that_the_sanitizer_sees_in_a_wrapper_is_repaired_in_its_caller(command, here):
    source = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static char *copy_of(const char *text)
{
    char *copy = malloc(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}
static void greet(const char *name)
{
    char *copy = copy_of(name);
    printf("%s", copy);
}
int main(void)
{
    for (int i = 0; i < 9; i++)
        greet("a");
}
"""
    (here / "a.c").write_text(source)
    build = ["gcc", "-g", "-fsanitize=address", "a.c"]
    subprocess.run(build, check=True)
    report = subprocess.run(["./a.out"], capture_output=True, check=False).stderr
    command(correct, "--warnings=-", "--in_place", stdin=report)
    assert (here / "a.c").read_text() == source.replace(
        "copy);\n}\nint", "copy);\n    free(copy);\n}\nint"
    )


def test_only_the_named_paths_are_touched_whatever_the_log_says(command, here):
    for path in (here / "a.c", here / "b.c", here.parent / "outside.c"):
        path.write_text(LEAK)
    (here / "link.c").symlink_to(here.parent / "outside.c")
    log = "".join(map(LOGGED.format, ["/ci/work/a.c", "../outside.c", "link.c", "b.c", "gone.c"]))
    outcome = command(correct, "--warnings=-", "--in_place", "--exclude=b.c", stdin=log.encode())
    texts = [path.read_text() for path in (here / "a.c", here / "b.c", here.parent / "outside.c")]
    assert texts == [MENDED, LEAK, LEAK]
    assert outcome.err.count("not among the named ones") == 3
    assert "gone.c:10:12: resource-leak: declined: its file was not found" in outcome.err


@pytest.mark.parametrize(
    ("log", "said"),
    [
        (LOGGED + "   10 |     return other;\n      |            ^~~~~\n", "stale"),
        (LOGGED.replace(":10:", ":99:"), "stale"),
        ("{}:9:9: warning: unused variable 'byte' [-Wunused-variable]\n", "other"),
    ],
)
def test_a_warning_that_remains_fails_the_check(command, here, log, said):
    (here / "a.c").write_text(LEAK)
    outcome = command(correct, "--warnings=-", "--check", stdin=log.format("a.c").encode())
    assert (outcome.status, outcome.out) == (1, b"")
    assert said in outcome.err


def test_a_file_that_does_not_compile_is_named_and_costs_no_other(command, here):
    (here / "a.c").write_text(LEAK)
    (here / "b.c").write_text('#include "absent.h"\n')
    outcome = command(correct, "--analyzer=gcc", "--in_place")
    assert (outcome.status, (here / "a.c").read_text()) == (0, MENDED)
    assert "b.c:1: skipped: gcc could not compile it" in outcome.err
    assert command(correct, "--analyzer=gcc", "b.c").status == 2


class Picky(analyzers.Analyzer):
    """gcc, except that it also objects to any text that closes `file`."""

    def run(self, path, build, data=None, seconds=300):
        found = super().run(path, build, data, seconds)
        for number, line in enumerate((data or b"").splitlines(), 1):
            if b"fclose(file)" in line:
                found.warnings.append(analyzers.Diagnostic(path, number, message="no", tool="gcc"))
        return found


def test_a_repair_that_brings_a_new_warning_is_taken_back_and_its_neighbour_stays(here):
    other = LEAK.partition("\n\n")[2].replace("first_byte", "other").replace("file", "in")
    (here / "a.c").write_text(LEAK + other)
    run = Run(["a.c"], None)
    setup = Setup((Picky(**vars(analyzers.choose(["gcc"])[0])),), Build())
    run.analyze(lambda _: setup, 60)
    [file] = run.finish().files
    assert [account.outcome for account in file.correction.accounts] == ["declined", "rechecked"]
    assert 'gcc does not report "no" instead' in file.correction.accounts[0].reason
    assert file.correction.text == LEAK + other.replace(
        "    return b", "    fclose(in);\n    return b"
    )


def test_the_corrector_offers_both_ways_and_changes_no_file(here, decoder):
    from tt_keras import Corrector

    (here / "a.c").write_text(LEAK)
    corrector = Corrector(decoder)
    logged, analyzed = (
        corrector.repair_warnings(LOGGED.format("a.c")),
        corrector.analyze(["a.c"], ["gcc"]),
    )
    assert [m.files[0].correction.text for m in (logged, analyzed)] == [MENDED, MENDED]
    assert [m.accounts[0].outcome for m in (logged, analyzed)] == ["repaired", "rechecked"]
    assert (here / "a.c").read_text() == LEAK
    with pytest.raises(InputError, match=r"absent\.c"):
        corrector.analyze(["absent.c"], ["gcc"])


def test_without_a_warning_the_model_for_warnings_leaves_the_work_to_the_other(
    decoder, c_corrector
):
    from tt_keras import Corrector

    corrector = Corrector(decoder)
    corrector._unwarned = c_corrector
    assert [corrector.correct(text).text for text in (LEAK, MENDED)] == [MENDED, MENDED]
