"""Findings as SARIF 2.1.0, each with its fix."""

import os
import pathlib
import re
import urllib.parse
from collections.abc import Sequence
from typing import Any

import tt_keras
from tt_keras import files, git
from tt_keras.findings import Finding, Repair
from tt_keras.frontends import changes
from tt_keras.frontends.base import Edit
from tt_keras.frontends.lines import Lines
from tt_keras.reports.file import FileReport

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_ROOT = "SRCROOT"
Json = dict[str, Any]


def log(reports: Sequence[FileReport], errors: Sequence[str]) -> Json:
    """Returns one run. Files are named from the top of this repository, or else from here."""
    root = git.root_of(".") or pathlib.Path.cwd()
    rules = sorted({f.repair.rule for report in reports for f in report.correction.findings})
    results, artifacts = [], []
    notices: list[Json] = [{"level": "error", "message": _message(error)} for error in errors]
    for report in reports:
        artifact, lines = _artifact(report.path, root), Lines(report.text)
        artifacts.append({"location": artifact, "encoding": _iana_name(report.encoding.codec)})
        for finding, key in zip(report.correction.findings, report.fingerprints(), strict=True):
            result = _result(finding, artifact, report.text, lines)
            index = rules.index(finding.repair.rule)
            results.append(
                result | {"ruleIndex": index, "partialFingerprints": {"ttKeras/v1": key}}
            )
        for note in report.correction.notes:
            where = [_location(artifact, {"startLine": note.line})]
            notices.append({"level": "note", "message": _message(note.message), "locations": where})
    described = [
        {"id": rule.id, **{key: {"text": rule.text} for key in ("shortDescription", "help")}}
        for rule in rules
    ]
    run = {
        "tool": {
            "driver": {"name": "tt-correct", "version": tt_keras.__version__, "rules": described}
        },
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notices}],
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "artifacts": artifacts,
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, artifact: Json, text: str, lines: Lines) -> Json:
    repair = finding.repair
    verdict = {"verdict": finding.verdict} if finding.verdict else {}
    return {
        "ruleId": repair.rule.id,
        "level": "warning",
        "rank": round(100 * repair.confidence, 2),
        "message": _message(repair.message),
        "locations": [_location(artifact, _region(changes.core(text, repair.edits[0]), lines))],
        "fixes": [_fix(repair, artifact, lines)],
        "properties": {"confidence": repair.confidence, **verdict},
    }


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
    full = pathlib.Path(os.path.abspath(path))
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
