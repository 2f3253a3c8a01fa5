"""SARIF from the real Clang, and in the shapes of gcc, cppcheck and CodeQL."""

import contextlib
import copy
import json
import subprocess

import pytest

from tt_keras.correction.analysis import logs
from tt_keras.errors import InputError
from tt_keras.text.diagnostic import Kind, Role


def at(line, message=None, **artifact):
    physical = {"artifactLocation": artifact or {"uri": "a.c"}, "region": {"startLine": line}}
    return {"physicalLocation": physical, **({"message": {"text": message}} if message else {})}


def result(line=1, **more):
    return {"message": {"text": "words"}, "locations": [at(line)], **more}


def document(*results, tool="tool", **more):
    run = {"tool": {"driver": {"name": tool}}, "results": list(results), **more}
    return {"version": "2.1.0", "runs": [run]}


def parse(content):
    return logs.parse(json.dumps(content), "a.sarif")


GCC = document(
    {
        "ruleId": "-Wanalyzer-use-after-free",
        "taxa": [{"id": "416", "toolComponent": {"name": "cwe"}}],
        "message": {"text": "use after \u2018free\u2019 of \u2018*n.next\u2019"},
        "locations": [
            {
                "physicalLocation": {
                    "artifactLocation": {"uri": "a.c", "uriBaseId": "PWD"},
                    "region": {"startLine": 9, "startColumn": 10, "endColumn": 17},
                    "contextRegion": {"startLine": 9, "snippet": {"text": "  use(n->next);\n"}},
                },
                "logicalLocations": [{"name": "walk", "kind": "function"}],
            }
        ],
        "codeFlows": [{"threadFlows": [{"locations": [{"location": at(8, "freed here")}]}]}],
    },
    tool="GNU C17",
    originalUriBaseIds={"PWD": {"uri": "file:///my%20project/"}},
)
CODEQL = document(
    {
        "rule": {"index": 0, "toolComponent": {"index": 0}},
        "message": {"id": "default", "arguments": ["line"]},
        "locations": [at(4, index=0)],
        "relatedLocations": [at(2, "line", index=0)],
    },
    artifacts=[{"location": {"uri": "src/a%20b.c", "uriBaseId": "%SRCROOT%"}}],
)
CODEQL["runs"][0]["tool"]["extensions"] = [
    {
        "rules": [
            {
                "id": "cpp/uninitialized-local",
                "messageStrings": {"default": {"text": "The variable [{0}](1) is {{unset}}."}},
            }
        ]
    }
]


def test_clangs_own_sarif_is_read(tmp_path):
    source = tmp_path / "caf\N{LATIN SMALL LETTER E WITH ACUTE} 1.c"
    source.write_text("#include <stdlib.h>\nvoid f(char *p) {\n  free(p);\n  free(p);\n}\n")
    options = ["--analyze", "-Xclang", "-analyzer-output=sarif", "-o", tmp_path / "a.sarif"]
    subprocess.run(["clang", *options, source], capture_output=True, check=True)
    [warning] = logs.read(tmp_path / "a.sarif")
    assert (warning.path, warning.line, warning.kind) == (str(source), 4, Kind.DOUBLE_FREE)
    assert warning.related == ((str(source), 3, 3, Role.RELEASED),)


def test_gccs_shape_gives_the_folder_the_function_and_the_line():
    [warning] = parse(GCC)
    assert (warning.path, warning.line, warning.column) == ("/my project/a.c", 9, 10)
    assert (warning.tool, warning.kind, warning.subject) == ("gcc", Kind.USE_AFTER_FREE, "n->next")
    assert (warning.function, warning.quoted) == ("walk", "  use(n->next);")
    assert [(place.line, place.role) for place in warning.related] == [(8, Role.RELEASED)]


def test_a_file_is_found_here_when_its_base_is_on_another_machine(tmp_path):
    (tmp_path / "a.c").touch()
    assert logs.parse(json.dumps(GCC), folder=str(tmp_path))[0].path == str(tmp_path / "a.c")


def test_indices_and_message_arguments_are_looked_up():
    [warning] = parse(CODEQL)
    assert (warning.path, warning.kind) == ("src/a b.c", Kind.UNINITIALISED)
    assert warning.message == "The variable line is {unset}."


def test_cppchecks_last_location_is_the_flaws():
    twice = result(ruleId="doubleFree", locations=[at(2), at(3)])
    [warning] = parse(document(twice, tool="Cppcheck"))
    assert (warning.line, warning.related) == (3, (("a.c", 2, 0, Role.RELEASED),))


def test_an_unknown_rule_gets_its_kind_from_its_weakness():
    taxa = [{"id": "CWE-476", "toolComponent": {"name": "CWE"}}]
    found = parse(document(result(1, ruleId="V522", taxa=taxa), result(2, ruleId="V1")))
    assert [warning.kind for warning in found] == [Kind.NULL, Kind.OTHER]


def test_results_that_do_not_stand_are_left_out():
    left_out = [
        result(suppressions=[{"kind": "inSource"}]),
        result(baselineState="absent"),
        result(kind="pass"),
        result(locations=[]),
    ]
    assert parse(document(*left_out)) == []
    assert len(parse(document(result(suppressions=[{"status": "rejected"}])))) == 1


def test_documents_are_found_among_a_builds_other_lines():
    log = f"cc a.c\n{json.dumps(GCC)}\nb.c:1:1: warning: odd [-Wodd]\n{json.dumps(CODEQL)}\n"
    assert sorted(warning.line for warning in logs.parse(log)) == [1, 4, 9]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": "2.1.0",\n "runs": [', ":2:11: not valid JSON"),
        ('[{"kind": "warning"}]', ': this JSON is not SARIF, as it has no "runs"'),
        ('{"version": "1.0.0", "runs": []}', ': expected SARIF version 2.1.0, found "1.0.0"'),
        ('{"runs":' + "[" * 100_000, ": its JSON nests too deeply"),
        (document(result(), result("7")), ': runs[0].results[1]: "startLine" should be a whole'),
        (document(result(ruleIndex=3)), ': runs[0].results[0]: "rules" has no entry 3'),
        (document(result(locations=[at(1, uri="%00")])), ": runs[0].results[0]: the URI"),
        (
            document(
                result(locations=[at(1, uri="a.c", uriBaseId="A")]),
                originalUriBaseIds={"A": {"uri": "x/", "uriBaseId": "A"}},
            ),
            ': runs[0].results[0]: the uriBaseId "A" is defined by itself',
        ),
    ],
    ids=range(8),
)
def test_malformed_sarif_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(InputError) as error:
        logs.parse(text if isinstance(text, str) else json.dumps(text), "a.sarif")
    assert str(error.value).startswith(f"a.sarif{message}")


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@pytest.mark.parametrize("original", [GCC, CODEQL])
def test_no_wrong_value_ends_in_a_traceback(original):
    content = copy.deepcopy(original)
    for holder, key in slots(content):
        right = holder[key]
        for holder[key] in (None, True, -1, 99, 1.5, "", "x", [], [1], {}):
            with contextlib.suppress(InputError):
                parse(content)
        holder[key] = right
