"""How often the repair of a warning is the one that the maintainers committed."""

import collections
import csv
import os
import pathlib
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis.project import Project
from tt_keras.checkers.c.corpora.warned import examples
from tt_keras.corpora import history
from tt_keras.correction.outcomes import WarningResult
from tt_keras.correction.repairing.run import Run
from tt_keras.frontends.c import document
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.scoring.tables import markdown
from tt_keras.system import git
from tt_keras.text.diagnostic import Diagnostic, Kind
from tt_keras.text.lines import Lines
from tt_keras.trees import Tree, Vocabulary

_KINDS = {
    "leak": Kind.LEAK,
    "null": Kind.NULL,
    "uninitialised": Kind.UNINITIALISED,
    "double-free": Kind.DOUBLE_FREE,
    "use-after-free": Kind.USE_AFTER_FREE,
    "bounds": Kind.BOUNDS,
    "format": Kind.FORMAT,
}
_NO_NAMES = Vocabulary([], [])
_COUNTED = ("Fixes", "Called false", "Offered", "Proved")
# Each system's name, whether it has the model, and whether it has the rules.
SYSTEMS = [
    ("Model and rules", True, True),
    ("Model alone", True, False),
    ("Rules alone", False, True),
]


class Fix(NamedTuple):
    """A commit's repair of one function. The warning's path is the file's in the repository."""

    repository: str
    commit: str
    text: str
    warning: Diagnostic
    fixed: Tree | None


def listed(path: files.PathLike, repositories: files.PathLike) -> Iterator[Fix]:
    """Reads a table of the places of fixes, whose projects are cloned inside a folder.

    Its tab-separated columns are `project`, `commit`, `path`, `function`, `kind`, `subject` and
    `warn_line`, which counts from the function's first line.
    """
    for row in csv.DictReader(files.read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE):
        repository = os.path.join(repositories, row["project"].rpartition("/")[2])
        text, later = (
            _text(repository, x, row["path"]) for x in (row["commit"] + "^", row["commit"])
        )
        old, new = ([f for f in _functions(x) if f.name == row["function"]] for x in (text, later))
        # One that we cannot parse counts as a miss.
        line = old[0].line + int(row["warn_line"]) - 1 if old else 1
        warning = Diagnostic(row["path"], line, 0, _KINDS[row["kind"]], row["subject"])
        yield Fix(repository, row["commit"], text, warning, new[0].raw if new else None)


def mined(folder: str) -> Iterator[Fix]:
    """Finds the fixes of the repositories inside a folder, and derives a warning from each."""
    for repository in examples.repositories(folder):
        seen = set()
        for change, (code, flaw, fixed) in examples.real_faults(repository, _NO_NAMES):
            text = _text(repository, change.commit + "^", change.path)
            same = [
                f
                for f in _functions(text)
                if f.name == code.tree.children[0].label and f.raw == code.tree
            ]
            if same and code.tree not in seen:
                seen.add(code.tree)
                start, end = same[0].layout.extents()[flaw.at - code.body]
                line = Lines(text).number(
                    end - 1 if ex.is_a(code.nodes[flaw.at], "block") else start
                )
                subject = ex.text(flaw.subject) if flaw.subject else ""
                yield Fix(
                    repository,
                    change.commit,
                    text,
                    Diagnostic(change.path, line, 0, flaw.kind, subject),
                    fixed,
                )


def _text(repository: str, commit: str, path: str) -> str:
    return files.decode(git.ask(repository, "show", f"{commit}:{path}"))[0].replace("\r\n", "\n")


def _functions(text: str) -> list[document.Function]:
    return [
        u for u in document.read(text, _NO_NAMES, "a.c").units if isinstance(u, document.Function)
    ]


def project_before(fix: Fix) -> Project:
    """Returns the project as it was, so that it cannot give the fix away."""
    listing = git.ask(fix.repository, "ls-tree", "-r", "-z", f"{fix.commit}^")
    rows = (row.split(None, 3) for row in os.fsdecode(listing).split("\0") if row)
    blobs = {path: blob for _, _, blob, path in rows if path.endswith((".c", ".h"))}
    found = history.texts_of(fix.repository, set(blobs.values()))
    return Project.of({path: found[blob] for path, blob in blobs.items() if blob in found})


def plain(function: Tree) -> Tree:
    """Drops the braces around one statement, and spells every null test alike."""

    def spelled(term: Tree) -> Tree:
        test = None if any(ex.assignments(term)) else ex.null_test(term)
        return Tree("is_null" if test[1] else "is_set", [test[0]]) if test else term

    def rewrite(node: Tree) -> Tree:
        if node.is_leaf or not node.children:
            return node
        if node.label == "block" and len(node.children) == 1:
            return node.children[0]
        is_logic = node.label == ex.BINARY and node.children[1].label in ("&&", "||")
        tested = (0, 2) if is_logic else (0,) if node.label in ("if", "while", ex.CHOICE) else ()
        return Tree(
            node.label, [spelled(c) if n in tested else c for n, c in enumerate(node.children)]
        )

    return function.transform(rewrite)


def attempt(
    fix: Fix, decoder: TreeDecoder | None, rules: bool, project: Project
) -> tuple[WarningResult, Tree | None]:
    """Returns what becomes of a fix's warning, and the repaired function if there is one."""
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "warned.c")
        path.write_text(fix.text, encoding="utf-8")
        run = Run([str(path)], decoder, rules, project)
        run.report([Diagnostic(**{**vars(fix.warning), "path": str(path)})])
        repaired = run.finish(suggestions=True)
    findings = [finding for file in repaired.files for finding in file.correction.findings]
    return repaired.accounts[0], findings[0].repair.tree if findings else None


def table(fixes: Sequence[Fix], decoder: TreeDecoder) -> Iterator[str]:
    """Yields a table of the matches by kind, and a line on who wrote them."""
    counts = collections.Counter[tuple[str, str]]()
    authors = collections.Counter[str]()
    for fix in fixes:
        project, marks = project_before(fix), ["Fixes"]
        for name, has_model, has_rules in SYSTEMS:
            outcome, tree = attempt(fix, decoder if has_model else None, has_rules, project)
            is_match = bool(tree and fix.fixed and plain(tree) == plain(fix.fixed))
            if is_match:
                marks.append(name)
            if tree and has_model and has_rules:
                marks += ["Offered"] if outcome.unproved else ["Offered", "Proved"]
            if outcome.reason.startswith("it is false") and has_model and has_rules:
                marks.append("Called false")
            authors[outcome.author] += is_match and has_model and has_rules
        counts.update((kind, mark) for kind in (fix.warning.kind.value, "All") for mark in marks)
    kinds = sorted(
        {kind for kind, _ in counts}, key=lambda kind: (kind == "All", -counts[kind, "Fixes"])
    )
    rows = [
        [kind, *(str(counts[kind, mark]) for mark in _COUNTED)]
        + [
            f"{counts[kind, name]} ({counts[kind, name] / counts[kind, 'Fixes']:.1%})"
            for name, *_ in SYSTEMS
        ]
        for kind in kinds
    ]
    yield from markdown(["Kind", *_COUNTED, *(name for name, *_ in SYSTEMS)], rows)
    yield "\nThe matches were written by: " + ", ".join(
        f"{name} {n}" for name, n in authors.most_common() if n
    )
