"""Exact match on SVEN's real fixes of vulnerabilities in C and C++."""

import json
import pathlib
from collections.abc import Iterator

import tqdm

from tt_keras import files
from tt_keras.correction.corrector import Corrector
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.frontends.c import syntax
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.frontends.tree_sitter.source import as_parsed
from tt_keras.research.benchmarks import candidates

CANDIDATES = 10


def table(folder: pathlib.Path, corrector: Corrector, count: int | None) -> Iterator[str]:
    """Yields a Markdown table's lines. A function that is skipped counts as a miss."""
    fixes = list(_fixes(folder))[:count]
    if not fixes:
        raise InputError(f"{folder}: holds none of SVEN's C or C++ fixes")
    # Where the real fix comes in each list of candidates.
    ranks: dict[str, list[int]] = {"Model": [], "Random mutations": []}
    answered = 0
    for name, before, after in tqdm.tqdm(fixes, "searching", disable=None):
        repairs = candidates.of_model(corrector, before, name, CANDIDATES)
        answered += bool(repairs)
        listed = repairs, candidates.mutants(before, name, CANDIDATES)
        for found, texts in zip(ranks.values(), listed, strict=True):
            fix, options = _tokens(after), list(map(_tokens, texts))
            found += [options.index(fix)] if fix in options else []
    yield f"| {len(fixes):,} fixes, {answered:,} with a candidate | At 1 | At {CANDIDATES} |"
    yield "|---|---|---|"
    for system, found in ranks.items():
        cells = (f"{n} ({n / len(fixes):.1%})" for n in (found.count(0), len(found)))
        yield f"| {system} | {' | '.join(cells)} |"


def _fixes(folder: pathlib.Path) -> Iterator[tuple[str, str, str]]:
    for path in sorted(folder.rglob("cwe-*.jsonl")):
        for number, line in enumerate(files.read_lines(path), 1):
            try:
                if line.strip() and registry.reads("c", (fix := json.loads(line))["file_name"]):
                    yield fix["file_name"], fix["func_src_before"], fix["func_src_after"]
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{path}:{number}: not one of SVEN's records") from None


def _tokens(text: str) -> list[str]:
    root = syntax.parse(as_parsed(text), cpp=True)
    return [text_of(token).strip() for token in syntax.GRAMMAR.tokens(root)]
