"""Juliet's pairs as Clang trees.

The pairing and the removal of dead code are those of `cases`. Each cleaned body goes back
into its file, which Clang then reads with its headers.
"""

import collections
import dataclasses
import pathlib
from collections.abc import Sequence

from tt_keras import files
from tt_keras.checkers.c.corpora.juliet import cases
from tt_keras.corpora.example import Example
from tt_keras.errors import InputError
from tt_keras.frontends.c.layout import tokens_of
from tt_keras.frontends.clang import syntax
from tt_keras.frontends.clang.slots import Slots
from tt_keras.system import parallel
from tt_keras.system.build import Build
from tt_keras.trees import Tree


def build_for(root: pathlib.Path) -> Build:
    """Returns the include path of the suite below a folder."""
    found = next(root.glob("testcasesupport"), None) or next(root.rglob("testcasesupport"), None)
    if found is None:
        raise InputError(f"{root}: Clang needs Juliet's 'testcasesupport' folder here too")
    return Build([found])


def convert(
    root: pathlib.Path, examples: Sequence[Example]
) -> tuple[list[Example], dict[str, int]]:
    """Reads each example's function again, with the good versions in its own file.

    Returns:
        The distinct functions, and how many were lost for each reason.
    """
    paths, build = {path.name: path for path in root.rglob("CWE*.c*")}, build_for(root)
    work = [(paths[example.origin.partition(":")[0]], example, build) for example in examples]
    merged: dict[str, Example] = {}
    counts = collections.Counter({"functions": len(examples)})
    for found in parallel.ordered_map(_convert, work, "reading with Clang"):
        if isinstance(found, str):
            counts[found] += 1
            continue
        first = merged.get(found.source, found)
        kinds = dict(zip(first.targets + found.targets, first.kinds + found.kinds, strict=True))
        merged[found.source] = dataclasses.replace(
            first, targets=tuple(kinds), kinds=tuple(kinds.values())
        )
    kept = {
        "kept bad functions": len(merged),
        "kept good functions": sum(len(example.targets) for example in merged.values()),
    }
    return sorted(merged.values(), key=lambda example: example.origin), dict(counts) | kept


def _convert(job: tuple[pathlib.Path, Example, Build]) -> Example | str:
    """Returns the example with Clang's trees, or why there are none."""
    path, example, build = job
    definitions = list(cases.definitions_in(path))
    bad = next(d for d in definitions if d.origin == example.origin)
    goods = [d for d in definitions if d.role == bad.role and d.marker != "bad"]
    text = cases.without_labels(files.read_text(path)).encode()
    for found in sorted([bad, *goods], key=lambda found: found.body_span, reverse=True):
        start, end = found.body_span
        text = text[:start] + _source(found.clean.children[-1]).encode() + text[end:]
    try:
        parsed = syntax.Parsed(text, str(path), build.arguments(str(path)))
    except syntax.MissingHeader:
        return "with a missing header"
    trees = {found.name: found.tree for found in parsed.definitions() if not found.error}
    names = [found.origin.rpartition(":")[2] for found in (bad, *goods)]
    if names[0] not in trees:
        return "with an error"
    try:
        source = _anonymous(trees[names[0]], names[0])
        slots = Slots(source)
        kinds = {
            str(slots.abstract_target(_like(_anonymous(trees[name], name), source))): good.kind
            for name, good in zip(names[1:], goods, strict=True)
            if name in trees
        }
    except InputError:
        return "past 64 slots"
    kinds.pop(str(slots.tree), None)
    if not kinds:
        return "without a good version that differs"
    return dataclasses.replace(
        example, source=str(slots.tree), targets=tuple(kinds), kinds=tuple(kinds.values())
    )


def _source(body: Tree) -> str:
    """Joins a tree-sitter body's tokens. A directive needs a line of its own."""

    def on_its_line(node: Tree) -> Tree:
        if node.is_leaf or not node.label.startswith("preproc_"):
            return Tree(f"\n{node.label}\n") if node.label in ("#endif", "#else") else node
        head = (
            1 if node.label == "preproc_else" else 2 if "if" in node.label else len(node.children)
        )
        line = " ".join(token for child in node.children[:head] for token in tokens_of(child))
        return Tree("lines", [f"\n{line}\n", *node.children[head:]])

    return " ".join(tokens_of(body.transform(on_its_line)))


def _anonymous(function: Tree, name: str) -> Tree:
    """Hides the name and the linkage, which tell good functions from bad."""
    header = [Tree("function") if c == Tree(name) else c for c in function.children]
    return Tree(function.label, [child for child in header if child != Tree("static")])


def _like(good: Tree, bad: Tree) -> Tree:
    """Gives a telling name, such as `helperGood`, the place of the one that it replaces."""
    old, new = (dict.fromkeys(tree.leaves()) for tree in (bad, good))
    dropped = (name for name in old if name not in new and cases.is_telling(name))
    renamed = {n: next(dropped, "helper") for n in new if n not in old and cases.is_telling(n)}
    return good.transform(
        lambda n: Tree(renamed[n.label]) if n.is_leaf and n.label in renamed else n
    )
