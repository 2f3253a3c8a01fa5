"""The share of Juliet's functions that come back whole from their Clang trees."""

import collections
import pathlib
import random
from collections.abc import Iterator

from tt_keras import files
from tt_keras.checkers.c.corpora.juliet import cases, clang_trees
from tt_keras.errors import InputError
from tt_keras.frontends.c import syntax as c_syntax
from tt_keras.frontends.clang import printing, syntax, vocabulary
from tt_keras.frontends.clang.slots import Slots
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.system import parallel
from tt_keras.system.build import Build


def table(root: pathlib.Path, count: int) -> Iterator[str]:
    """Takes `count` files at random, and yields a Markdown table's lines.

    A function survives if its tree is within the fixed vocabulary, and its printed source, put in
    the place of the original, compiles and gives the same tree.
    """
    paths = sorted(path for path in root.rglob("CWE*.c*") if cases.FILE_NAME.fullmatch(path.name))
    if not paths:
        raise InputError(f"{root}: no Juliet test cases here")
    build, sample = (
        clang_trees.build_for(root),
        random.Random(0).sample(paths, min(count, len(paths))),
    )
    totals = collections.Counter({"survives": 0})
    for found in parallel.ordered_map(_outcomes, [(path, build) for path in sample], "round trips"):
        totals.update(found)
    yield f"| Of the functions in {len(sample):,} files | Count | Share |"
    yield "|---|---|---|"
    for outcome, number in totals.most_common():
        yield f"| {outcome} | {number:,} | {number / max(1, totals.total()):.1%} |"


def _outcomes(job: tuple[pathlib.Path, Build]) -> list[str]:
    path, build = job
    text, arguments = files.read_text(path).encode(), build.arguments(str(path))
    try:
        definitions = list(syntax.Parsed(text, str(path), arguments).definitions())
    except syntax.MissingHeader:
        found = c_syntax.definitions(c_syntax.parse(text, cpp=path.suffix == ".cpp"))
        count = sum(text_of(c_syntax.name_node(node)) != "main" for node in found)
        return ["its file has a missing header"] * count
    known, outcomes, printed = vocabulary.build(), [], []
    for definition in reversed(definitions):
        try:
            slots = Slots(definition.tree)
        except InputError:
            outcomes.append("past 64 slots")
            continue
        if definition.error:
            outcomes.append("does not compile here as it is")
        elif known.split(slots.tree) != slots.tree:
            outcomes.append("outside the vocabulary")
        else:
            source = printing.print_source(slots.restore(slots.tree, ())).encode()
            text = text[: definition.lexemes[0].start] + source + text[definition.lexemes[-1].end :]
            printed.append(definition.tree)
    again = {d.tree for d in syntax.Parsed(text, str(path), arguments).definitions() if not d.error}
    return outcomes + ["survives" if tree in again else "changes or breaks" for tree in printed]
