"""How the reports show the outcome of each warning."""

import dataclasses
import html.parser
import json

import pytest

from tt_keras import Tree, files
from tt_keras.checkers.findings import Finding, Repair
from tt_keras.correction import reports
from tt_keras.correction.findings import Correction
from tt_keras.correction.outcomes import Outcome, WarningResult
from tt_keras.correction.reports import page, sarif, terminal
from tt_keras.text.changes import Rule
from tt_keras.text.diagnostic import Diagnostic, Kind
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines

TEXT = (
    "/* é */\n"
    + "int padding;\n" * 20
    + "void f(void) { char *p = get(); }\nvoid g(void) { char *q = get(); }\n"
)
INCLUDE = "#include <stdlib.h>\n"
MARKUP = "</td><script>alert(1)</script>"


def leak(name, line, confidence=0.0, include=True):
    """A finding that frees a function's pointer just before its closing brace."""
    lines = Lines(TEXT)
    start = TEXT.index("}", lines.start(line))
    edits = [Edit(8, 8, INCLUDE, confidence)] if include else []
    edits.append(Edit(start, start, f"free({'pq'[line - 22]}); ", confidence))
    rule, tree = Rule("memory-leak", "It leaks."), Tree("block", [Tree("x")])
    repair = Repair(edits, [], confidence, rule, "Free it.", line, lines.column(start), tree)
    return Finding(name, tree, repair)


def result(line, outcome, reason, function="", author="", path="a.c", kind=Kind.LEAK, column=33):
    warning = Diagnostic(path, line, column, kind, "p", "leak of 'p'", "gcc", "-Wleak")
    return WarningResult(warning, outcome, reason, function, author)


def report_of(findings, results=()):
    correction = Correction.of(TEXT, findings, results=results)
    return reports.FileReport("a.c", TEXT, files.Encoding(), correction)


UNPLACED = [result(7, Outcome.DECLINED, "its file is missing", path="gone.c", column=0)]


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = [
        result(22, Outcome.RECHECKED, "frees p", "f", "rule"),
        result(22, Outcome.DECLINED, MARKUP, "f", kind=Kind.NULL),
        result(23, Outcome.REPAIRED, "frees q", "g", "model"),
        result(3, Outcome.UNHANDLED, "", kind=Kind.OTHER),
    ]
    return report_of([leak("g", 23, 0.7), leak("f", 22)], results)


def test_a_shared_include_is_made_once_and_survives_either_finding():
    f, g = leak("f", 22), leak("g", 23, 0.7)
    for findings in ([g, f], [f], [g], [leak("f", 22, include=False), g]):
        correction = Correction.of(TEXT, findings)
        assert correction.text.startswith(f"/* é */\n{INCLUDE}int padding;")
        assert correction.text.count("free(") == len(findings)
        assert [x.name for x in correction.findings] == sorted(x.name for x in findings)


def test_one_repair_may_make_the_same_insertion_twice():
    finding = leak("f", 22, include=False)
    repair = dataclasses.replace(finding.repair, edits=finding.repair.edits * 2)
    twice = dataclasses.replace(finding, repair=repair)
    assert "free(p); free(p); }" in Correction.of(TEXT, [twice]).text


def test_a_warning_belongs_to_the_function_of_its_name_that_holds_it():
    first, second = leak("f", 22), leak("f", 23)
    warned = result(23, Outcome.REPAIRED, "", "f")
    assert Correction.of(TEXT, [first, second]).finding_for(warned) is second
    first = dataclasses.replace(first, lines=range(22, 24))
    assert Correction.of(TEXT, [first, second]).finding_for(warned) is first
    assert Correction.of(TEXT, [first]).finding_for(warned.declined("no")) is None


def test_the_summary_counts_every_outcome(report):
    assert terminal.summary([report], 2, 1, UNPLACED) == (
        "2 findings in 1 of 2 files, 1 error; 5 warnings: 1 repaired and rechecked, "
        "1 repaired but not rechecked, 2 declined, 1 not handled"
    )
    assert terminal.summary([], 0, 0, UNPLACED).endswith("; 1 warning: 1 declined")


def test_each_warning_gets_one_line_that_an_editor_can_follow(report):
    odd = result(1, Outcome.DECLINED, "two\nlines \x1b[2J")
    assert list(terminal.warning_lines(reports.results_of([report], [*UNPLACED, odd]))) == [
        "a.c:22:33: memory-leak: repaired and rechecked: frees p [-Wleak]",
        f"a.c:22:33: null-check: declined: {MARKUP} [-Wleak]",
        "a.c:23:33: memory-leak: repaired but not rechecked: frees q [-Wleak]",
        "a.c:3:33: other: not handled: leak of 'p' [-Wleak]",
        "gone.c:7:1: memory-leak: declined: its file is missing [-Wleak]",
        "a.c:1:33: memory-leak: declined: two\\nlines \\x1b[2J [-Wleak]",
    ]


def test_a_repair_of_warnings_names_its_author_and_no_confidence(report):
    assert list(terminal.finding_lines(report)) == [
        "a.c:22:33: memory-leak: Free it. (repairs 1 warning, written by a rule)",
        "a.c:23:33: memory-leak: Free it. (repairs 1 warning, written by the model)",
    ]
    assert "confidence" not in page.page([report], "", []) + json.dumps(sarif.log([report], []))
    listed = report.to_json()
    assert {entry["confidence"] for entry in listed["findings"] + listed["edits"]} == {None}


def test_json_gives_each_finding_its_own_edits_and_each_warning_its_finding(report):
    listed = json.loads(json.dumps(report.to_json()))
    f, g = listed["findings"]
    assert [edit["replacement"] for edit in listed["edits"]] == [INCLUDE, "free(p); ", "free(q); "]
    assert [(edit["line"], edit["byte_start"]) for edit in g["edits"]] == [
        (2, 9),
        (23, TEXT.encode().rindex(b"}")),
    ]
    assert [(warning["outcome"], warning["finding"]) for warning in listed["warnings"]] == [
        ("rechecked", f["fingerprint"]),
        ("declined", None),
        ("repaired", g["fingerprint"]),
        ("unhandled", None),
    ]


def test_a_fingerprint_does_not_depend_on_the_include(report):
    assert report_of([leak("f", 22, include=False)]).fingerprints() == report.fingerprints()[:1]


def test_without_warnings_no_format_mentions_warnings():
    plain = report_of([leak("f", 22, 0.9, include=False)])
    assert list(plain.to_json()) == ["path", "encoding", "findings", "edits", "notes"]
    assert terminal.summary([plain], 1, 0) == "1 finding in 1 of 1 file"
    assert "warnings" not in page.page([plain], "", []).lower()
    (result,) = sarif.log([plain], [])["runs"][0]["results"]
    assert (result["rank"], result["properties"]) == (
        90,
        {"confidence": 0.9, "applicability": "fix"},
    )


def test_in_sarif_a_warning_that_remains_is_a_result_without_a_fix(report):
    (run,) = json.loads(json.dumps(sarif.log([report], [], UNPLACED * 2)))["runs"]
    results, rules = run["results"], [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert {result["ruleId"] for result in results} == {"memory-leak", "null-check", "-Wleak"}
    assert [rules[result["ruleIndex"]] for result in results] == [r["ruleId"] for r in results]
    assert ["fixes" in result for result in results] == [True, True, False, False, False, False]
    assert len({result["partialFingerprints"]["ttKeras/v1"] for result in results}) == 6
    repaired, gone = results[0], results[-1]
    assert repaired["locations"][0]["physicalLocation"]["region"]["startLine"] == 22
    assert len(repaired["fixes"][0]["artifactChanges"][0]["replacements"]) == 2
    (related,) = repaired["relatedLocations"]
    assert related["message"]["text"] == "leak of 'p' (repaired and rechecked: frees p)"
    assert [warning["check"] for warning in repaired["properties"]["warnings"]] == ["-Wleak"]
    assert gone["message"]["text"] == "leak of 'p' (declined: its file is missing)"
    assert gone["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "gone.c", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 7},
    }


def test_the_page_counts_and_lists_the_warnings_as_text(report):
    tags, rows = [], [[]]
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, _: rows.append([]) if tag == "tr" else tags.append(tag)
    parser.handle_data = lambda text: rows[-1].extend([text] if text.strip() else [])
    parser.feed(page.page([report], "", [], UNPLACED))
    assert "script" not in tags
    assert ["memory-leak", "1", "1", "0", "1", "0", "3"] in rows
    assert ["All", "1", "1", "0", "2", "1", "5"] in rows
    assert ["a.c:22", "null-check", "declined", "leak of 'p' [gcc, -Wleak]", MARKUP] in rows
    assert rows.count(["+", INCLUDE.strip()]) == rows.count(["…"]) == 2
    assert ["+", "void f(void) { char *p = get(); free(p); }"] in rows
    assert ["12", "int padding;"] not in rows
