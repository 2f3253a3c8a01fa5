"""Reads SARIF 2.1.0."""

import json
import os
import re
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tt_keras.correction.analysis import kinds
from tt_keras.correction.analysis.drafts import Draft, Note, on_one_line
from tt_keras.correction.analysis.folders import locate
from tt_keras.errors import InputError
from tt_keras.text.diagnostic import Diagnostic, Kind, Place

Object = dict[str, Any]
_TYPES = {
    dict: "an object",
    list: "a list",
    str: "a string",
    int: "a whole number",
    bool: "true or false",
}
_COMPILE_ERROR = re.compile(r"gcc (?:fatal )?error|clang (?:(?:err|fatal|ext)_\w+|\d+)")
_LONGEST_TEXT, _LONGEST_QUOTE = 4000, 300


def read(
    document: Any, name: str, bases: Sequence[str], fail: Callable[[str], None]
) -> list[Diagnostic]:
    """Returns the results that stand and that have a line in a file.

    Args:
        document: The decoded JSON.
        name: Of the log, for messages.
        bases: The folders that relative paths may start from, the likeliest first.
        fail: Gets a message for each run that failed, each file that it could not read, and each
            flaw that it places at no line.

    Raises:
        InputError: It is not SARIF 2.1.0.
    """
    if not isinstance(document, dict) or "runs" not in document:
        raise InputError(f'{name}: this JSON is not SARIF, as it has no "runs"')
    if (version := document.get("version")) != "2.1.0":
        raise InputError(f"{name}: expected SARIF version 2.1.0, found {json.dumps(version)[:40]}")
    if document["runs"] is None:
        fail('not everything was analyzed: its "runs" are null')
    found, place = [], "runs"
    try:
        for run_number, content in enumerate(_objects(document, "runs")):
            place = f"runs[{run_number}]"
            run, drafts = _Run(content, bases), list[Draft]()
            failure = run.failure(content)
            for number, result in enumerate(_objects(content, "results")):
                place = f"runs[{run_number}].results[{number}]"
                if run.is_note(result) and drafts:
                    note = run.draft(result)
                    drafts[-1].notes += [Note(note.place, note.message)] if note.place.line else []
                elif _stands(result) and not run.is_note(result):
                    drafts.append(run.draft(result))
            found += [draft.finish() for draft in drafts if draft.place.line]
            for problem in _gaps(drafts, failure):
                fail(problem)
    except ValueError as error:
        raise InputError(f"{name}: {place}: {error}") from None
    return found


def _gaps(drafts: Sequence[Draft], failure: str) -> Iterator[str]:
    # The first error in a file is the cause of the others.
    stops = {d.place.path: d.finish() for d in reversed(drafts) if d.is_fatal}
    for stop in reversed(stops.values()):
        where = f"{stop.path}:{stop.line}: " if stop.line else ""
        yield f"not everything was analyzed: {where}{stop.message[:_LONGEST_QUOTE]}"
    if failure and not stops:
        yield f"not everything was analyzed: {failure}"
    for warning in (d.finish() for d in drafts if not d.place.line and not d.is_fatal):
        # Without a file or a kind, it is about the command line.
        if warning.path or warning.kind is not Kind.OTHER:
            yield f'the warning "{warning.message[:_LONGEST_QUOTE]}" has no line in a file'


class _Run:
    """One run of one tool, whose results refer to its rules, files and folders."""

    def __init__(self, run: Object, bases: Sequence[str]) -> None:
        self._bases = bases
        tool = _get(run, "tool", {})
        self._driver = _get(tool, "driver", {})
        self._extensions = _objects(tool, "extensions")
        self._rules = {
            _get(rule, "id", ""): rule
            for component in (*self._extensions, self._driver)
            for rule in _objects(component, "rules")
        }
        self._artifacts = _objects(run, "artifacts")
        self._shared_steps = _objects(run, "threadFlowLocations")
        self._roots = _get(run, "originalUriBaseIds", {})
        self._paths: dict[tuple[str, str], str] = {}
        name = _get(self._driver, "name", "")
        self._tool = "gcc" if name.startswith("GNU C") else name.lower()

    def failure(self, run: Object) -> str:
        """Says how the run failed, or returns the empty string.

        By the standard, a notification of an error means a failure, and so do missing results.
        """
        invocations = _objects(run, "invocations")
        errors = [
            on_one_line(self._text(notification, {}))[:_LONGEST_QUOTE]
            for each in invocations
            for key in ("toolConfigurationNotifications", "toolExecutionNotifications")
            for notification in _objects(each, key)
            if notification.get("level") == "error"
        ]
        has_ended = all(_get(each, "executionSuccessful", True) for each in invocations)
        if has_ended and not errors and run.get("results") is not None:
            return ""
        cause = next(filter(None, errors), "it has no list of results" if has_ended else "")
        tool = on_one_line(_get(self._driver, "name", "")) or "the tool"
        return f"the run of {tool} failed{cause and ': '}{cause}"

    def is_note(self, result: Object) -> bool:
        """Clang's compiler lists a warning's notes after it. To others a note is a mild warning."""
        return self._tool == "clang" and result.get("level") in ("note", "none")

    def draft(self, result: Object) -> Draft:
        """Returns what a result says. Its line is 0 if it has none."""
        rule = self._rule(result)
        if "message" not in result:
            raise ValueError('a result needs a "message"')
        location, *others = _objects(result, "locations") or [{}]
        if self._tool in ("cppcheck", "clang"):
            # One lists the way to the flaw first, and the other the ranges that it underlines.
            *others, location = location, *others
        place = self._place(location)
        check = _get(result, "ruleId", "") or _get(rule, "id", "")
        check = check.replace("-Werror=", "-W").removesuffix("=")
        draft = Draft(place, self._text(result, rule), self._tool, check)
        draft.quoted = _quoted(_get(location, "physicalLocation", {}), place.line)
        for logical in _objects(location, "logicalLocations"):
            if logical.get("kind") == "function":
                draft.function = _get(logical, "name", "")
        for other in (*others, *self._steps(result)):
            if (related := self._place(other)).line:
                draft.notes.append(Note(related, self._text(other, rule)))
        draft.cwes = _cwes(result, rule)
        draft.is_fatal = check in kinds.GAVE_UP or (
            result.get("level") == "error"
            and bool(_COMPILE_ERROR.fullmatch(f"{self._tool} {check}"))
        )
        return draft

    def _steps(self, result: Object) -> Iterator[Object]:
        yield from _objects(result, "relatedLocations")
        # Further flows are other ways to the same flaw.
        for flow in _objects(result, "codeFlows")[:1]:
            for thread in _objects(flow, "threadFlows"):
                for step in _objects(thread, "locations"):
                    shared = _at(self._shared_steps, _get(step, "index", -1), "threadFlowLocations")
                    yield _get({**shared, **step}, "location", {})

    def _rule(self, result: Object) -> Object:
        reference = _get(result, "rule", {})
        if name := _get(result, "ruleId", "") or _get(reference, "id", ""):
            return self._rules.get(name, {"id": name})
        extension = _get(_get(reference, "toolComponent", {}), "index", -1)
        component = _at(self._extensions, extension, "extensions") or self._driver
        index = _get(result, "ruleIndex", _get(reference, "index", -1))
        return _at(_get(component, "rules", []), index, "rules")

    def _text(self, holder: Object, rule: Object) -> str:
        message = _get(holder, "message", {})
        known = {
            **_get(self._driver, "globalMessageStrings", {}),
            **_get(rule, "messageStrings", {}),
        }
        text = _get(message, "text", _get(_get(known, _get(message, "id", ""), {}), "text", ""))
        if arguments := _get(message, "arguments", []):
            values = {f"{{{n}}}": str(value)[:_LONGEST_TEXT] for n, value in enumerate(arguments)}
            values |= {"{{": "{", "}}": "}"}
            text = re.sub(
                r"\{\{|\}\}|\{\d+\}", lambda m: values.get(m[0], m[0]), text[:_LONGEST_TEXT]
            )
        return re.sub(r"\[([^\[\]]*)\]\((?:\d+|sarif:[^)]*)\)", r"\1", text[:_LONGEST_TEXT])

    def _place(self, location: Object) -> Place:
        physical = _get(location, "physicalLocation", {})
        artifact, region = _get(physical, "artifactLocation", {}), _get(physical, "region", {})
        if "uri" not in artifact:
            listed = _at(self._artifacts, _get(artifact, "index", -1), "artifacts")
            artifact = _get(listed, "location", {})
        uri, line = _get(artifact, "uri", ""), _get(region, "startLine", 0)
        if not uri:
            return Place("", 0)
        key = (uri, _get(artifact, "uriBaseId", ""))
        if key not in self._paths:
            folders = self._folders(key[1])
            self._paths[key], _ = locate(_path(uri), folders)
        return Place(self._paths[key], max(0, line), max(0, _get(region, "startColumn", 0)))

    def _folders(self, base: str) -> list[str]:
        """Returns where a `uriBaseId` points, and then its tails, in case the project moved."""
        folders, seen = [""], set()
        while base in self._roots:
            if base in seen:
                raise ValueError(f"the uriBaseId {json.dumps(base)} is defined by itself")
            seen.add(base)
            root = _get(self._roots, base, {})
            folders.insert(0, os.path.join(_path(_get(root, "uri", "")), folders[0]))
            base = _get(root, "uriBaseId", "")
        return [os.path.join(start, folder) for folder in folders for start in self._bases]


def _stands(result: Object) -> bool:
    states = {_get(each, "status", "accepted") for each in _objects(result, "suppressions")}
    return (
        states != {"accepted"}
        and result.get("baselineState") != "absent"
        and result.get("kind") not in ("pass", "notApplicable", "informational")
    )


def _path(uri: str) -> str:
    """cppcheck and gcc write plain paths where URIs belong, so `#` and `?` are not special."""
    path = re.sub(r"^file:(?://(?:localhost)?(?=/)|//)?", "", uri)
    path = urllib.parse.unquote(path, errors="surrogateescape")
    if re.search(r"[\x00-\x1f\ud800-\udc7f\udd00-\udfff]", path):
        raise ValueError(f"the URI {json.dumps(uri[:200])} cannot name a file")
    return path


def _quoted(physical: Object, line: int) -> str:
    for region in (_get(physical, "contextRegion", {}), _get(physical, "region", {})):
        # A snippet of a region with columns is only a part of the line.
        is_whole = _get(region, "startColumn", 1) == 1 and "endColumn" not in region
        lines = _get(_get(region, "snippet", {}), "text", "").split("\n")
        offset = line - _get(region, "startLine", line)
        if is_whole and 0 <= offset < len(lines) and lines[offset]:
            return lines[offset].removesuffix("\r") if len(lines[offset]) < _LONGEST_TEXT else ""
    return ""


def _cwes(result: Object, rule: Object) -> list[int]:
    targets = [_get(each, "target", {}) for each in _objects(rule, "relationships")]
    names = [
        f"{_get(_get(taxon, 'toolComponent', {}), 'name', '')}-{_get(taxon, 'id', '')}"
        for taxon in (*_objects(result, "taxa"), *targets)
    ]
    # Such as Semgrep's `CWE-416: Use After Free`, and CodeQL's `external/cwe/cwe-416`.
    for holder in (result, rule):
        names += map(str, _get(_get(holder, "properties", {}), "tags", []))
    return [int(number) for number in re.findall(r"(?i)cwe-(\d{1,5})", " ".join(names))]


def _get(holder: Object, key: str, default: Any) -> Any:
    """Returns a property, which must have the type of its default."""
    if (value := holder.get(key)) is None:
        return default
    if type(value) is not type(default):
        raise ValueError(f"{json.dumps(key)} should be {_TYPES[type(default)]}")
    return value


def _objects(holder: Object, key: str) -> list[Object]:
    values = _get(holder, key, [])
    if not all(isinstance(value, dict) for value in values):
        raise ValueError(f'"{key}" should be a list of objects')
    return values


def _at(values: list[Object], index: int, key: str) -> Object:
    if index >= len(values):
        raise ValueError(f'"{key}" has no entry {index}')
    return values[index] if index >= 0 else {}
