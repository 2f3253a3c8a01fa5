"""Findings as one HTML page, without scripts and without anything to fetch."""

import collections
import difflib
import html
import re
from collections.abc import Iterator, Sequence

from tt_keras import files
from tt_keras.checkers.findings import Finding, Repair
from tt_keras.correction.outcomes import Outcome, WarningResult
from tt_keras.correction.reports import terminal
from tt_keras.correction.reports.file import FileReport, results_of
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.text.lines import LINE_END, Lines
from tt_keras.trees import FlatTree, Tree, drawing
from tt_keras.trees.matching import match_nodes

_CONTEXT_LINES, _MAX_ALTERNATIVES, _MAX_FOLDED_NODES = 3, 5, 6
_REMOVED, _ADDED = "#ffcecb", "#abf2bc"
_CODE = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_GAP = '<tr class="kept"><td>…</td><td></td><td></td></tr>'
_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tt-correct</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff;
  max-width: 62rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 }
h2 { font: 600 1.05rem monospace; margin: 1.5rem 0 .5rem }
h3 { font-size: 1rem; margin: 0 }
p { margin: .3rem 0 }
code { font: .9em monospace; background: #eff1f3; border-radius: 4px; padding: 0 .25em }
.name { white-space: nowrap }
article { border: 1px solid #d0d7de; border-radius: 6px; padding: .8rem 1rem; margin: .8rem 0 }
small, figcaption, td:first-child { color: #59636e; font-weight: normal }
table { font: 13px/1.5 monospace; border-collapse: collapse; width: 100%; margin: .5rem 0 }
td { white-space: pre-wrap; tab-size: 4; padding: 0 .4rem; vertical-align: top }
td:not(:last-child) { width: 1%; white-space: pre; text-align: right; user-select: none }
.removed { background: #ffebe9 }
.added { background: #dafbe1 }
summary { cursor: pointer; color: #0969da }
.trees { display: flex; flex-wrap: wrap; gap: 0 2rem }
figure { margin: .5rem 0; max-width: 100%; overflow-x: auto }
"""
_WARNINGS_STYLE = """\
.warnings { font: 14px/1.4 system-ui, sans-serif }
.warnings th, .warnings td:nth-child(n) { width: auto; white-space: normal; text-align: left;
  user-select: auto; padding: .25rem .5rem; border-bottom: 1px solid #d0d7de;
  overflow-wrap: break-word }
.warnings td:nth-child(n+4) { overflow-wrap: anywhere }
"""


def page(
    reports: Sequence[FileReport],
    summary: str,
    errors: Sequence[str],
    unplaced: Sequence[WarningResult] = (),
) -> str:
    """Returns the page. `unplaced` holds the results of warnings whose file was not read."""
    results = results_of(reports, unplaced)
    head = f"{_HEAD}{_WARNINGS_STYLE if results else ''}</style></head><body>\n"
    parts = [head, f"<h1>tt-correct</h1><p>{_text(summary)}.</p>", _list(errors)]
    if results:
        parts += ["<h2>Warnings</h2>", _counts(results), _warnings(results)]
    for report in reports:
        findings, notes = report.correction.findings, report.correction.notes
        if findings or notes:
            lines = Lines(report.text)
            parts.append(f"<h2>{_path(files.display_name(report.path))}</h2>")
            parts += [
                _article(finding, report.correction.results_for(finding), report.text, lines)
                for finding in findings
            ]
            parts.append(_list([f"Line {note.line}: {note.message}" for note in notes]))
    return "\n".join([*filter(None, parts), "</body></html>\n"])


def _text(text: str) -> str:
    return html.escape(drawing.visible(text))


def _prose(text: str) -> str:
    """Like `_text`, and what stands between backticks is shown as code."""
    return _CODE.sub(r"<code>\1</code>", _text(text))


def _path(path: str) -> str:
    """Like `_text`, and a line may break only after a slash."""
    parts = re.findall(r"[^/]*/|[^/]+", path)
    return "<wbr>".join(f'<span class="name">{_text(part)}</span>' for part in parts)


def _list(items: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{_prose(item)}</li>' for item in items)}</ul>" if items else ""


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The rows' cells are HTML already."""
    head = "".join(f"<th>{_text(title)}</th>" for title in titles)
    body = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return f'<table class="warnings">{"".join(f"<tr>{row}</tr>" for row in (head, *body))}</table>'


def _counts(results: Sequence[WarningResult]) -> str:
    """Counts the warnings by kind and outcome, with the commonest kind first."""
    kinds = collections.Counter(result.warning.kind for result in results)
    groups = {k.value: [a for a in results if a.warning.kind == k] for k, _ in kinds.most_common()}
    rows = [
        [kind, *(f"{sum(a.outcome == end for a in group):,}" for end in Outcome), f"{len(group):,}"]
        for kind, group in [*groups.items(), ("All", list(results))]
    ]
    return _table(["Kind", *(end.words.capitalize() for end in Outcome), "All"], rows)


def _warnings(results: Sequence[WarningResult]) -> str:
    rows = []
    for result in results:
        warning = result.warning
        place = f"{files.display_name(warning.path)}:{warning.line}"
        source = ", ".join(filter(None, [warning.tool, warning.check]))
        said = warning.message + (source and f" [{source}]")
        words = warning.kind, result.outcome.words, said, terminal.reason(result)
        rows.append([_path(place), *map(_prose, words)])
    return _table(["Place", "Kind", "Outcome", "Warning", "Repair or reason"], rows)


def _article(finding: Finding, results: Sequence[WarningResult], text: str, lines: Lines) -> str:
    repair, others = finding.repair, finding.alternatives[:_MAX_ALTERNATIVES]
    basis = f"{'fix, ' if finding.is_fix else ''}{terminal.standing(finding, results)}"
    place = f"line {repair.line}, column {repair.column}; {basis}"
    parts = [
        f"<h3>{_text(f'{repair.rule.id} in {finding.name}')} <small>{_text(place)}</small></h3>",
        f"<p>{_prose(repair.message)}</p>{_diff(repair, text, lines)}",
        f"<details open><summary>Trees</summary>{_trees(finding.tree, repair.tree)}</details>",
    ]
    if others:
        listed = "".join(
            f"<p>{_prose(other.message)}"
            + ("" if results else f" <small>confidence {other.confidence:.2g}</small>")
            + f"</p>{_diff(other, text, lines)}"
            for other in others
        )
        parts.append(f"<details><summary>Alternatives ({len(others)})</summary>{listed}</details>")
    return f'<article data-applicability="{finding.applicability}">{"".join(parts)}</article>'


def _diff(repair: Repair, text: str, lines: Lines) -> str:
    includes, own = repair.parted(lines)
    if not includes:
        rows = _excerpt(own, repair.line, text, lines)
    elif repair.line - lines.number(includes[-1].end) <= 2 * _CONTEXT_LINES:
        rows = _excerpt(repair.edits, lines.number(includes[0].start), text, lines)
    else:
        # Comparing all the lines in between would take quadratic time.
        above = _excerpt(includes, lines.number(includes[0].start), text, lines)
        rows = above + _GAP + _excerpt(own, repair.line, text, lines)
    return f"<table>{rows}</table>"


def _excerpt(edits: Sequence[Edit], line: int, text: str, lines: Lines) -> str:
    """Returns the rows that show some edits, whose first change is on `line`."""
    first = max(1, line - _CONTEXT_LINES)
    start = lines.start(first)
    old = text[start : lines.start(lines.number(edits[-1].end) + _CONTEXT_LINES + 1)]
    moved = [Edit(e.start - start, e.end - start, e.replacement) for e in edits]
    sides = (LINE_END.split(side.rstrip("\r\n")) for side in (old, apply_edits(old, moved)))
    return "".join(
        f'<tr class="{kind}"><td>{number}</td><td>{sign}</td><td>{_text(shown)}</td></tr>'
        for kind, number, sign, shown in _rows(first, *sides)
    )


def _rows(first: int, old: list[str], new: list[str]) -> Iterator[tuple[str, object, str, str]]:
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for number, group in enumerate(matcher.get_grouped_opcodes(_CONTEXT_LINES)):
        if number:
            yield "kept", "…", "", ""
        for tag, i, i_end, j, j_end in group:
            kind, sign = ("kept", " ") if tag == "equal" else ("removed", "-")
            yield from ((kind, first + row, sign, old[row]) for row in range(i, i_end))
            if tag != "equal":
                yield from (("added", "", "+", line) for line in new[j:j_end])


def _trees(before: Tree, after: Tree) -> str:
    """Draws the smallest subtrees that hold the whole change."""
    while before.label == after.label and len(before.children) == len(after.children):
        differing = [(a, b) for a, b in zip(before.children, after.children, strict=True) if a != b]
        if len(differing) != 1 or any(side.is_leaf for side in differing[0]):
            break
        before, after = differing[0]
    shared = set(before.walk()) & set(after.walk())
    old, new = (FlatTree(_folded(tree, shared)) for tree in (before, after))
    kept = {
        (target + offset, source + offset)
        for target, source in match_nodes(old, new).items()
        for offset in range(old.nodes[source].size if old.nodes[source] == new.nodes[target] else 1)
    }
    figures = ""
    for side, (title, flat, colour) in enumerate(
        [("Before", old, _REMOVED), ("After", new, _ADDED)]
    ):
        changed = set(range(len(flat.nodes))) - {pair[1 - side] for pair in kept}
        picture = drawing.to_svg(flat.nodes[0], changed, colour)
        figures += f"<figure><figcaption>{title}</figcaption>{picture}</figure>"
    return f'<div class="trees">{figures}</div>'


def _folded(tree: Tree, shared: set[Tree]) -> Tree:
    """Puts an ellipsis in the place of the contents of each large subtree that stays the same."""

    def describe(node: Tree) -> tuple[str, Sequence[Tree] | None]:
        if node.size > _MAX_FOLDED_NODES and node in shared:
            return f"{node.label} …", ()
        return node.label, None if node.is_leaf else node.children

    return Tree.from_nested(tree, describe)
