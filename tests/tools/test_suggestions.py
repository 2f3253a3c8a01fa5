"""Fixes are applied by default, and suggestions only when the user asks."""

import html.parser
import json

import pytest
from helpers import (
    FALLS_THROUGH,
    TESTED,
    UNTESTED,
    UNTESTED_FREED,
    prose_decoder,
    scripted,
    write_files,
)

from tt_keras import Corrector, presets
from tt_keras.checkers.preferences import Preferences
from tt_keras.store.model_folder import ModelFolder
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.tools import correct

GCC = "--analyzer=gcc"
ONLY_TESTED = TESTED.replace("    free(v);\n", "")


@pytest.fixture
def source(project):
    write_files(project, {"a.c": UNTESTED})
    return project / "a.c"


@pytest.mark.parametrize(
    ("flags", "settings", "expected"),
    [
        ([], "", UNTESTED_FREED),
        (["--suggestions"], "", TESTED),
        ([], "suggestions = true", TESTED),
        (["--nosuggestions"], "suggestions = true", UNTESTED_FREED),
        (["--min_confidence=0.1"], "", UNTESTED_FREED),
    ],
)
def test_a_new_exit_is_applied_only_on_request(command, source, flags, settings, expected):
    write_files(source.parent, {"tt-correct.toml": settings})
    result = command(correct, GCC, "--in_place", "--format=text", *flags, "a.c")
    assert (result.status, result.text, source.read_text()) == (0, expected, expected)
    assert ("1 suggestion left (--suggestions applies it)" in result.err) == (expected != TESTED)


def test_a_fix_and_a_suggestion_in_one_function_can_each_be_applied_alone(command, source):
    (file,) = json.loads(command(correct, GCC, "--format=json").text)["files"]

    def applied(edits):
        return apply_edits(UNTESTED, [Edit(x["start"], x["end"], x["replacement"]) for x in edits])

    texts = {x["applicability"]: applied(x["edits"]) for x in file["findings"]}
    assert texts == {"fix": UNTESTED_FREED, "suggestion": ONLY_TESTED}
    assert applied(file["edits"]) == UNTESTED_FREED
    fingerprints = {x["fingerprint"]: x["applicability"] for x in file["findings"]}
    assert {(x["kind"], x["outcome"], fingerprints[x["finding"]]) for x in file["warnings"]} == {
        ("memory-leak", "rechecked", "fix"),
        ("null-check", "suggested", "suggestion"),
    }


def test_a_warning_with_a_suggestion_remains_and_says_what_is_in_doubt(command, source):
    source.write_text(UNTESTED_FREED)
    result = command(correct, GCC, "--check")
    assert (result.status, result.out) == (1, b"")
    assert (
        "null-check: suggested: add `if (v == NULL) return -1;`, but we cannot tell" in result.err
    )


def test_without_a_warning_a_suggestion_is_counted_and_passes_the_check(command, source):
    source.write_text(FALLS_THROUGH)
    result = command(correct, "a.c")
    assert (result.out, result.err.splitlines()[-1]) == (
        b"",
        "tt-correct: 1 suggestion left (--suggestions applies it)",
    )
    result = command(correct, "--check", "a.c")
    assert (result.status, "missing-break" in result.err, "(suggestion, " in result.err) == (
        0,
        1,
        1,
    )
    assert command(correct, "--check", "--suggestions", "a.c").status == 1


def test_sarif_gives_a_suggestion_as_a_note_with_its_edits(command, source):
    results = json.loads(command(correct, GCC, "--format=sarif").text)["runs"][0]["results"]
    assert {
        (x["ruleId"], x["level"], x["properties"]["applicability"], len(x["fixes"]))
        for x in results
    } == {("memory-leak", "warning", "fix", 1), ("null-check", "note", "suggestion", 1)}


def test_sarif_keeps_the_analyzers_id_for_a_warning_of_another_kind(command, source):
    log = b"a.c:4:14: warning: unused parameter 'n' [-Wunused-parameter]\n"
    (run,) = json.loads(command(correct, "--warnings=-", "--format=sarif", stdin=log).text)["runs"]
    (result,) = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert result["ruleId"] == rule["id"] == "-Wunused-parameter"
    assert "ignore[other]" in rule["help"]["text"]


class Elements(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append([tag, dict(attributes), None])

    def handle_data(self, data):
        if self.found and self.found[-1][2] is None:
            self.found[-1][2] = data


def test_the_page_marks_suggestions_shows_code_as_code_and_keeps_names_whole(command, project):
    write_files(project, {"src/my-<b>list.c": UNTESTED})
    page = command(correct, GCC, "--format=html").text
    found = Elements(page).found
    marks = [its["data-applicability"] for tag, its, _ in found if tag == "article"]
    assert (marks, "`" in page) == (["suggestion", "fix"], False)
    assert {"free(v);", "if (v == NULL) return -1;"} <= {x for tag, _, x in found if tag == "code"}
    assert {"src/", "my-<b>list.c"} <= {x for _, its, x in found if its.get("class") == "name"}


@pytest.mark.parametrize(("answers", "expected"), [(b"y\ny\n", TESTED), (b"y\nn\n", ONLY_TESTED)])
def test_the_review_offers_and_marks_a_suggestion(command, source, answers, expected):
    result = command(correct, GCC, "--interactive", stdin=answers)
    assert "(1/2) Make this suggested edit" in result.text
    assert "(2/2) Make this edit" in result.text
    assert source.read_text() == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("true", UNTESTED_FREED),
        ("grep -q NULL a.c", TESTED),
        ("grep -q NULL a.c && grep -q free a.c", TESTED),
        ("! grep -q free a.c", UNTESTED),
    ],
)
def test_verify_makes_a_fix_only_of_what_the_command_needs(command, source, script, expected):
    write_files(source.parent, {"check.sh": script})
    result = command(correct, GCC, "--verify=sh check.sh", "--in_place", "a.c")
    assert (result.status, source.read_text()) == (0, expected)
    assert ("1 suggestion left" in result.err) == (expected != TESTED)


def test_in_python(source, c_corrector):
    (file,) = c_corrector.analyze(["a.c"], ["gcc"]).files
    assert (file.correction.text, len(file.correction.suggestions)) == (UNTESTED_FREED, 1)
    assert file.correction.with_suggestions(UNTESTED).text == TESTED
    (file,) = c_corrector.analyze(["a.c"], ["gcc"], suggestions=True).files
    assert (file.correction.text, file.correction.suggestions) == (TESTED, [])
    assert {result.outcome for result in file.correction.accounts} == {"rechecked"}


def test_every_edit_of_a_users_own_model_is_a_fix():
    guarded = Corrector(scripted(("<=", "&&", 0.9))).correct("int f(int a) { return a <= 1; }")
    assert (guarded.text, guarded.suggestions) == ("int f(int a) { return a && 1; }", [])


WRITTEN, MEANT = "We recieved it.", "We received it."


@pytest.mark.parametrize(
    ("overrides", "preferences", "options", "expected"),
    [
        ([], {}, {}, WRITTEN),
        ([], {}, {"suggestions": True}, MEANT),
        ([], {"suggestions": True}, {}, MEANT),
        ([], {"suggestions": True}, {"suggestions": False}, WRITTEN),
        ([], {}, {"min_confidence": 0.5}, MEANT),
        ([], {"min_confidence": 0.5}, {}, MEANT),
        (["min_confidence=0.5"], {}, {}, MEANT),
    ],
)
def test_an_unsure_english_edit_is_applied_on_request_or_at_the_users_threshold(
    overrides, preferences, options, expected
):
    decoder = prose_decoder(overrides=["fix_confidence=1"])
    decoder.config = decoder.config.for_use(overrides)
    found = Corrector(decoder, preferences=Preferences(**preferences)).correct(WRITTEN, **options)
    assert (found.text, len(found.findings)) == (expected, 1)


def test_errors_in_other_sentences_never_make_a_fix():
    def first(text, least):
        return (
            Corrector(prose_decoder(overrides=[f"fix_confidence={least}"]))
            .correct(text)
            .findings[0]
        )

    alone = first(WRITTEN, 0).repair.confidence
    among_errors = f"{WRITTEN} " + "It is definately wrong. The adress is seperate. " * 5
    raised = first(among_errors, 0).repair.confidence
    assert raised > alone + 0.0002
    assert not first(among_errors, (alone + raised) / 2).is_fix
    assert first(among_errors, alone - 0.0002).is_fix


def test_the_english_preset_holds_back_what_it_is_not_sure_of():
    settings = ModelFolder.open(presets.folders()["english"]).config.decoding
    assert settings.fix_confidence >= 0.9 > settings.min_confidence


MOVED = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void moved(const char *s)
{
    char *a = malloc(16);
    if (!a)
        return;
    strcpy(a, s);
    free(a);
    FILE *b = fopen("log", "w");
    fputs(a, b);
    fclose(b);
}
"""


def test_a_suggestion_that_would_harm_without_its_fix_waits_for_that(command, source):
    source.write_text(MOVED)
    assert "its repair builds on a fix" in command(correct, GCC, "--suggestions", "--in_place").err
    assert source.read_text().count("free(a)") == 1
    assert command(correct, GCC, "--suggestions", "--in_place").status == 0
    assert command(correct, GCC, "--check").status == 0
