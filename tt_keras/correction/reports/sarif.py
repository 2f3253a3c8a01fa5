"""Findings as SARIF 2.1.0, each with its fix, and the warnings that remain.

The log lists every rule, and names each file by its real path. Skipped functions are notifications.
Each result has the `primaryLocationLineHash` by which GitHub follows it from one commit to the
next. A fix has the level `warning`, a suggestion has the level `note`, and each has its
`applicability` among its properties.

A repaired warning is a related location of its finding's result. A warning that remains is a result
without a fix, whose message gives the reason. If it is of a kind that we do not repair, its rule is
the analyzer's own. Both kinds of result list their `warnings` among their properties.
"""

import collections
import hashlib
import json
import os
import pathlib
import re
import urllib.parse
from collections.abc import Mapping, Sequence
from typing import Any

from tt_keras import files
from tt_keras.checkers.findings import Finding, Repair
from tt_keras.correction import preset_choice
from tt_keras.correction.outcomes import WarningResult, author_of
from tt_keras.correction.reports import terminal
from tt_keras.correction.reports.file import FileReport
from tt_keras.correction.reports.line_hashes import line_hashes
from tt_keras.system import git
from tt_keras.text import changes
from tt_keras.text.diagnostic import Kind
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.version import VERSION

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_ROOT = "SRCROOT"
_REPORTED = "A compiler, an analyzer or a sanitizer reported this, and we have no repair for it."
Json = dict[str, Any]


def log(
    reports: Sequence[FileReport], errors: Sequence[str], unplaced: Sequence[WarningResult] = ()
) -> Json:
    """Returns one run. Files are named from the top of this repository, or else from here.

    A repaired warning is part of its finding's result. Any other is a result without a fix, as
    are the `unplaced` ones, whose file was not read.
    """
    root = (git.root_of(".") or pathlib.Path.cwd()).resolve()
    fired = {finding.repair.rule for report in reports for finding in report.correction.findings}
    texts = dict(sorted({*fired, *preset_choice.rules().values()}))
    results: list[tuple[Json, str]] = []
    hashes: dict[str, list[str]] = {}
    artifacts, seen = [], collections.Counter[str]()
    notices: list[Json] = [{"level": "error", "message": _message(error)} for error in errors]
    for report in reports:
        correction = report.correction
        artifact, lines = _artifact(report.path, root), Lines(report.text)
        mark = "\ufeff" if report.encoding.mark else ""
        hashes[artifact["uri"]] = line_hashes(mark + report.text)
        artifacts.append({"location": artifact, "encoding": _iana_name(report.encoding.codec)})
        for finding, key in zip(correction.findings, report.fingerprints(), strict=True):
            repaired = correction.results_for(finding)
            results.append((_result(finding, repaired, artifact, report.text, lines), key))
        results += [
            (_remaining(warned, artifact), _fingerprint(warned, artifact, seen))
            for warned in correction.accounts
            if not correction.finding_for(warned)
        ]
        for note in report.correction.notes:
            where = [_location(artifact, {"startLine": note.line})]
            notices.append({"level": "note", "message": _message(note.message), "locations": where})
    for warned in unplaced:
        artifact = _artifact(warned.warning.path, root)
        results.append((_remaining(warned, artifact), _fingerprint(warned, artifact, seen)))
    rules = sorted({*texts, *(result["ruleId"] for result, _ in results)})
    described = [_rule(rule, texts.get(rule)) for rule in rules]
    indexed = [
        result
        | {"ruleIndex": rules.index(result["ruleId"])}
        | {"partialFingerprints": {"ttKeras/v1": key, **_line_hash(result, hashes)}}
        for result, key in results
    ]
    run = {
        "tool": {"driver": {"name": "tt-correct", "version": VERSION, "rules": described}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notices}],
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "artifacts": artifacts,
        "results": indexed,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(name: str, text: str | None) -> Json:
    """A rule without a text is an analyzer's own check, which a comment knows as `other`."""
    short = text or f"An analyzer reports {name}."
    full = f"{text} A result of the level note is only a suggestion." if text else _REPORTED
    comment = f"tt-correct: ignore[{name if text else Kind.OTHER}]"
    return {
        "id": name,
        "shortDescription": _message(short),
        "fullDescription": _message(full),
        "help": _message(
            f"{full} To silence one finding, put the comment `{comment}` on its line."
        ),
    }


def _line_hash(result: Json, hashes: Mapping[str, list[str]]) -> Json:
    place = result["locations"][0]["physicalLocation"]
    line, own = place["region"]["startLine"], hashes.get(place["artifactLocation"]["uri"], [])
    return {"primaryLocationLineHash": own[line - 1]} if line <= len(own) else {}


def _result(
    finding: Finding, repaired: Sequence[WarningResult], artifact: Json, text: str, lines: Lines
) -> Json:
    repair = finding.repair
    said, standing = repair.message, {"applicability": finding.applicability.value}
    if not finding.is_fix:
        said += f" This is a suggestion: {terminal.doubt(repair.unproved)}."
    if finding.verdict:
        standing["verdict"] = finding.verdict
    if repair.parted(lines)[0]:
        region = {"startLine": repair.line, "startColumn": repair.column}
    else:
        region = _region(changes.core(text, repair.edits[0]), lines)
    result = {
        "ruleId": repair.rule.id,
        "level": "warning" if finding.is_fix else "note",
        "rank": round(100 * repair.confidence, 2),
        "message": _message(said),
        "locations": [_location(artifact, region)],
        "fixes": [_fix(repair, artifact, lines)],
        "properties": {"confidence": repair.confidence, **standing},
    }
    if repaired:
        # The rank is the confidence, which a repair of warnings does not have.
        del result["rank"]
        result["relatedLocations"] = [
            {"id": number, **_place(warned, artifact), "message": _outcome_message(warned)}
            for number, warned in enumerate(repaired)
        ]
        warnings = [warned.to_json() for warned in repaired]
        result["properties"] = {"author": author_of(repaired), "warnings": warnings, **standing}
    return result


def _remaining(warned: WarningResult, artifact: Json) -> Json:
    warning = warned.warning
    return {
        "ruleId": (warning.kind == Kind.OTHER and warning.check) or warning.kind.value,
        "level": "warning",
        "message": _outcome_message(warned),
        "locations": [_place(warned, artifact)],
        "properties": {"warnings": [warned.to_json()]},
    }


def _outcome_message(warned: WarningResult) -> Json:
    outcome = ": ".join(filter(None, [warned.outcome.words, terminal.reason(warned)]))
    return _message(f"{warned.warning.message or warned.warning.kind} ({outcome})")


def _place(warned: WarningResult, artifact: Json) -> Json:
    column = {"startColumn": warned.warning.column} if warned.warning.column else {}
    return _location(artifact, {"startLine": max(1, warned.warning.line), **column})


def _fingerprint(warned: WarningResult, artifact: Json, seen: collections.Counter[str]) -> str:
    """Identifies a warning without its line. `seen` counts the earlier ones, to part twins."""
    warning = warned.warning
    function = warned.function or warning.function
    key = json.dumps([artifact["uri"], function, warning.kind, warning.check, warning.subject])
    seen[key] += 1
    return hashlib.sha256(f"{key}{seen[key]}".encode()).hexdigest()[:16]


def _fix(repair: Repair, artifact: Json, lines: Lines) -> Json:
    replacements = [
        {"deletedRegion": _region(edit, lines), "insertedContent": {"text": edit.replacement}}
        for edit in repair.edits
    ]
    change = {"artifactLocation": artifact, "replacements": replacements}
    return {"description": _message(repair.message), "artifactChanges": [change]}


def _region(edit: Edit, lines: Lines) -> Json:
    return {
        "startLine": lines.number(edit.start),
        "startColumn": lines.column(edit.start),
        "endLine": lines.number(edit.end),
        "endColumn": lines.column(edit.end),
    }


def _location(artifact: Json, region: Json) -> Json:
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _artifact(path: str, root: pathlib.Path) -> Json:
    if path == files.STDIN:
        return {"uri": "stdin"}
    full = pathlib.Path(os.path.realpath(path))
    if not full.is_relative_to(root):
        return {"uri": full.as_uri()}
    name = os.fsencode(full.relative_to(root).as_posix())
    return {"uri": urllib.parse.quote(name), "uriBaseId": _ROOT}


def _iana_name(codec: str) -> str:
    names = {"cp1252": "windows-1252", "latin-1": "iso-8859-1"}
    return names.get(codec) or re.sub(r"-(le|be)$", r"\1", codec)


def _message(text: str) -> Json:
    """In a message, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
