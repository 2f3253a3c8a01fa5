"""An update drops only the entries that it looked for and did not find."""

import os

import pytest
from helpers import CLOSED, FORMAT, FORMATTED, LEAK, UNCLOSED, write_files

from tt_keras.tools import correct

GCC, CPPCHECK, UPDATE = "--analyzer=gcc", "--analyzer=cppcheck", "--update_baseline"
OK = "int ok(void) { return 0; }\n"
SCAN = """
int scan(const char *text)
{
    char word[9];
    sscanf(text, "%s", word);
    return word[0];
}
"""
# What the release with version 1 wrote for gcc and cppcheck on `a.c`, and for the model on `b.c`.
VERSION_1 = """# tt-keras baseline 1
a.c\t-\tother\td760f2e53e44
a.c\tfirst_byte\tresource-leak\taf773fe52ba2
a.c\tfirst_byte\tresource-leak\td088fd47df87
b.c\tgreet\tmemory-leak\tc6218fa26520
"""


@pytest.fixture
def stored(project):
    return (project / "tt-correct.baseline").read_text


def entries(text):
    return [line.split("\t") for line in text.splitlines()[1:]]


def test_nothing_is_written_when_an_analyzer_fails(command, project, stored):
    write_files(project, {"ok.c": OK, "t.c": '#include "config.h"\n' + UNCLOSED, "config.h": ""})
    assert command(correct, UPDATE, GCC).status == 0
    before = stored()
    os.remove("config.h")
    result = command(correct, UPDATE, GCC)
    assert (result.status, stored(), len(entries(before))) == (2, before, 1)
    assert "config.h" in result.err and "the baseline is left as it was" in result.err


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([], ["--rules=format-string"]),
        ([], ["--ignore_rules=memory-leak"]),
        ([GCC], [GCC, "--rules=format-string"]),
        ([GCC], [CPPCHECK]),
        ([], ["--min_confidence=1"]),
        ([GCC], []),
        ([], [GCC]),
        (["--prose", "--comments"], []),
        (["--warnings=full.log"], ["--warnings=empty.log"]),
        (["--warnings=full.log"], [GCC]),
    ],
)
def test_what_was_not_looked_for_stays(command, project, stored, first, second):
    texts = {"a.c": "// We recieved it.\n" + LEAK + FORMAT, "b.c": UNCLOSED, "empty.log": ""}
    log = "b.c:3:5: warning: no previous prototype [-Wmissing-prototypes]\n"
    write_files(project, texts | {"full.log": log})
    assert command(correct, UPDATE, *first, ".").status == 0
    before = stored().splitlines()
    assert command(correct, UPDATE, *second, ".").status == 0
    assert len(before) > 1 and set(before) <= set(stored().splitlines())
    assert command(correct, "--check", *first, ".").status == 0


@pytest.mark.parametrize("flags", [[], [GCC]])
def test_what_was_repaired_or_deleted_goes(command, project, stored, flags):
    write_files(project, dict.fromkeys(["a.c", "b.c", "c.c"], UNCLOSED + FORMAT))
    command(correct, UPDATE, *flags, ".")
    command(correct, UPDATE, *flags, ".")
    assert [entry[0] for entry in entries(stored())] == ["a.c", "a.c", "b.c", "b.c", "c.c", "c.c"]
    write_files(project, {"a.c": CLOSED + FORMATTED})
    os.remove("b.c")
    command(correct, UPDATE, *flags, "a.c")
    assert [entry[0] for entry in entries(stored())] == ["c.c", "c.c"]


def test_the_entries_of_a_function_that_no_longer_parses_stay(command, project):
    write_files(project, {"a.c": OK + LEAK})
    command(correct, UPDATE, ".")
    write_files(project, {"a.c": OK + LEAK.replace("puts(line)", "puts(line +* ) 1")})
    assert "skipped greet" in command(correct, UPDATE, ".").err
    write_files(project, {"a.c": OK + LEAK})
    assert command(correct, "--check", ".").status == 0


def test_a_headers_entries_stay_until_the_whole_project_is_analyzed(command, project, stored):
    write_files(project, {"a.c": '#include "a.h"\n', "a.h": UNCLOSED, "b.c": '#include "a.h"\n'})
    command(correct, UPDATE, GCC)
    write_files(project, {"a.h": CLOSED})
    command(correct, UPDATE, GCC, "b.c", "a.h")
    command(correct, UPDATE, GCC, "--exclude=a.c")
    assert [entry[0] for entry in entries(stored())] == ["a.h"]
    command(correct, UPDATE, GCC)
    assert entries(stored()) == []


@pytest.mark.parametrize(
    ("new", "line"),
    [
        (SCAN.replace("scan(", "other(") + SCAN, 6),
        (SCAN.replace("    sscanf", '    sscanf("a", "%s", word);\n    sscanf'), 6),
    ],
)
def test_a_new_warning_is_blamed_on_its_own_line(command, project, stored, new, line):
    write_files(project, {"a.c": "#include <stdio.h>\n" + SCAN})
    command(correct, UPDATE, CPPCHECK)
    assert [entry[1] for entry in entries(stored())] == ["scan"]
    write_files(project, {"a.c": "#include <stdio.h>\n" + new})
    result = command(correct, "--check", CPPCHECK)
    told = [x.split(":")[1] for x in result.err.splitlines() if x.startswith("./a.c")]
    assert (result.status, told) == (1, [str(line)])


def test_a_warning_that_two_sources_list_hides_only_one(command, project):
    logged = "a.c:{}:12: warning: leak of FILE 'file' [CWE-775] [-Wanalyzer-file-leak]\n"
    write_files(project, {"a.c": UNCLOSED, "one.log": logged.format(9)})
    write_files(project, {"two.log": logged.format(8) + logged.format(9)})
    command(correct, UPDATE, GCC)
    assert command(correct, "--check", "--warnings=one.log").status == 0
    command(correct, UPDATE, "--warnings=one.log")
    assert command(correct, "--check", "--warnings=two.log").status == 1


def test_version_1_keeps_its_meaning_and_is_updated_file_by_file(command, project, stored):
    write_files(project, {"a.c": UNCLOSED + SCAN, "b.c": LEAK, "tt-correct.baseline": VERSION_1})
    assert "4 recorded" in command(correct, UPDATE, GCC, "--rules=resource-leak", "b.c").err
    assert "4 recorded" in command(correct, UPDATE, GCC, "a.c").err
    for _ in range(2):
        assert "3 in the baseline" in command(correct, "--check", GCC, CPPCHECK, "a.c").err
        assert command(correct, "--check", GCC, CPPCHECK, "a.c").status == 0
        assert command(correct, "--check", "b.c").status == 0
        assert "4 recorded" in command(correct, UPDATE, GCC, CPPCHECK, "a.c").err
    assert stored().startswith("# tt-keras baseline 2\n")
    assert [len(entry) for entry in entries(stored())] == [6, 6, 6, 4]
    write_files(project, {"a.c": UNCLOSED + SCAN + SCAN.replace("scan(", "other(")})
    assert command(correct, "--check", GCC, CPPCHECK, "a.c").status == 1


def test_of_two_leaks_on_like_lines_the_new_one_is_blamed(command, project):
    exit_ = "    if (byte == {})\n        return -1;\n"
    old, new = (
        CLOSED.replace("    fclose", "".join(map(exit_.format, codes)) + "    fclose")
        for codes in ([1], [2, 1])
    )
    write_files(project, {"a.c": old})
    command(correct, UPDATE, CPPCHECK)
    write_files(project, {"a.c": new})
    result = command(correct, "--check", CPPCHECK)
    assert [x.split(":")[1] for x in result.err.splitlines() if x.startswith("./a.c")] == ["10"]
