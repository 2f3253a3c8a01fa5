"""Today's analyzers on `inputs/flaws.c`, from the log to the statement that is repaired.

Infer's and CodeQL's samples were written by a model from those tools' source. The others are the
output of gcc 16, Clang 23, cppcheck 2.20 and Semgrep 1.190, with the folder renamed.
"""

import json
import pathlib
import shutil

import pytest

from tt_keras.correction.analysis import analyzers, kinds, logs, subjects
from tt_keras.correction.repairing.run import Run
from tt_keras.system.build import Build
from tt_keras.text.diagnostic import Diagnostic, Kind, Role

INPUTS = pathlib.Path(__file__).parent / "inputs"
INFER = [
    (15, Kind.LEAK, "", {11}),
    (29, Kind.RESOURCE_LEAK, "", {25}),
    (50, Kind.NULL, "n", {49}),
    (65, Kind.USE_AFTER_FREE, "n", {64}),
    (101, Kind.UNINITIALISED, "r", set()),
]
# The line, the kind, the variable, and the lines on which that was acquired or released.
READINGS = {
    "infer12.txt": INFER,
    "infer13.txt": INFER,
    "infer13.sarif": INFER,
    "codeql.sarif": [
        (11, Kind.LEAK, "", set()),
        (25, Kind.RESOURCE_LEAK, "", set()),
        (42, Kind.RESOURCE_LEAK, "fd", set()),
        (49, Kind.NULL, "", {49}),
        (65, Kind.USE_AFTER_FREE, "", {64}),
        (77, Kind.DOUBLE_FREE, "p", {76}),
        (101, Kind.UNINITIALISED, "r", set()),
        (119, Kind.NULL, "", set()),
        (151, Kind.FORMAT, "", set()),
    ],
    "semgrep.sarif": [(65, Kind.USE_AFTER_FREE, "n", set()), (151, Kind.FORMAT, "", set())],
    "clang23-diag.sarif": [
        (92, Kind.UNINITIALISED, "sum", {90}),
        (99, Kind.UNINITIALISED, "r", {98}),
        (151, Kind.FORMAT, "", set()),
    ],
}
# The rules alone write no repair of these.
NEED_THE_MODEL = (Kind.FORMAT, Kind.BOUNDS)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copytree(INPUTS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def results(warnings, path="flaws.c"):
    run = Run([path], None)
    run.report(warnings)
    return run.finish().accounts


@pytest.mark.parametrize("name", READINGS)
def test_each_warning_has_its_kind_its_variable_and_its_origin(name):
    assert [
        (w.line, w.kind, w.subject, {p.line for p in w.related if p.role is not Role.STEP})
        for w in logs.read(name)
    ] == READINGS[name]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        *((name, len(readings)) for name, readings in READINGS.items()),
        ("clang23.sarif", 12),
        ("cppcheck220.sarif", 19),
        ("cppcheck220.log", 19),
        ("gcc16.log", 17),
    ],
)
def test_every_warning_leads_to_a_repair(name, count):
    found = results(logs.read(name))
    left = [a for a in found if not a.author and a.warning.kind not in NEED_THE_MODEL]
    assert (len(found), left) == (count, [])


@pytest.mark.parametrize("form", ["{}\r", "{}  \r\n", "2025-03-01T10:00:00.1234567Z {}\n"])
@pytest.mark.parametrize("name", ["gcc16.log", "infer13.txt", "clang23-diag.sarif"])
def test_the_way_that_a_log_was_saved_changes_nothing(name, form):
    lines = pathlib.Path(name).read_text(encoding="utf-8").splitlines()
    assert logs.parse("".join(map(form.format, lines))) == logs.read(name)


def test_a_log_that_was_copied_from_a_web_page_is_read():
    text = pathlib.Path("cppcheck220.log").read_text()
    assert logs.parse(text.replace(" ", "\N{NO-BREAK SPACE}")) == logs.parse(text)


def test_cppchecks_sarif_says_what_its_text_does():
    sarif, text = (
        {(w.line, w.column, w.kind, w.subject) for w in logs.read(name)}
        for name in ("cppcheck220.sarif", "cppcheck220.log")
    )
    assert sarif == text


@pytest.mark.parametrize(
    ("name", "line", "moved"), [("clang23.sarif", 85, 84), ("clang23-diag.sarif", 99, 101)]
)
def test_a_result_without_a_snippet_is_still_stale_once_the_lines_have_moved(name, line, moved):
    source = pathlib.Path("flaws.c")
    lines = source.read_text().splitlines(keepends=True)
    source.write_text("".join([*lines[: moved - 1], "    idle();\n" * 2, *lines[moved - 1 :]]))
    [result] = results(w for w in logs.read(name) if w.line == line)
    assert "stale" in result.reason


def test_arithmetic_on_a_null_pointer_is_guarded():
    check = "clang-analyzer-core.NullPointerArithm"
    log = f"newer.c:43:11: warning: Addition of a null pointer (from variable 's') [{check}]"
    [result] = results(logs.parse(log), "newer.c")
    assert result.reason == "add `if (!s) return NULL;`"


def test_arithmetic_on_a_number_is_not_guarded():
    [result] = results([Diagnostic("newer.c", 91, kind=Kind.NULL)], "newer.c")
    assert result.reason == "we cannot tell which pointer it means"


@pytest.mark.parametrize("name", analyzers.NAMES)
def test_an_implicit_int_does_not_stop_the_analysis(name):
    warnings, problem = analyzers.choose([name])[0].run("old.c", Build())
    assert problem == ""
    assert [(w.line, w.subject) for w in warnings if w.kind is Kind.LEAK] == [(9, "p")]


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Memory dynamically allocated by `malloc`, indirectly via call to `get()` on line 3", ""),
        ("memory dynamically allocated to `p` by call to `malloc()` at line 3, column 9", "p"),
        ("The call to `use()` may trigger the following issue: `n->next` could be null", "n->next"),
    ],
)
def test_a_function_that_infer_quotes_is_not_the_variable(message, subject):
    assert subjects.subject_of(Kind.LEAK, message) == subject


@pytest.mark.parametrize(
    ("name", "message", "kind"),
    [
        (
            "warn_condition_is_assignment",
            "the result of an assignment as a condition",
            "ASSIGNMENT",
        ),
        ("warn_fortify_strlen_overflow", "'strcpy' will always overflow", "UNBOUNDED"),
        ("warn_sizeof_pointer_expr_memaccess", "'memset' call operates on objects", "SIZE"),
        ("warn_unused_call", "ignoring return value", "OTHER"),
    ],
)
def test_clangs_names_for_its_diagnostics_give_the_kind(name, message, kind):
    assert kinds.kind_of(name, message) is Kind[kind]


def test_another_tools_note_is_a_warning_of_its_own():
    content = json.loads(pathlib.Path("semgrep.sarif").read_text())
    for result in content["runs"][0]["results"]:
        result["level"] = "note"
    assert [warning.line for warning in logs.parse(json.dumps(content))] == [65, 151]
