"""How many of people's corrections to documents a checker makes, and what else it edits."""

import collections
import functools
import importlib.util
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tt_keras.corpora.example import Example
from tt_keras.correction.corrector import Corrector
from tt_keras.errors import InputError
from tt_keras.frontends.english import inflection, prose, rewriting, spelling
from tt_keras.scoring.tables import markdown
from tt_keras.trees import Tree

KINDS = ("No word", "A wrong, missing or extra word", "Punctuation or capitals alone")
Checker = Callable[[Sequence[str]], list[str]]


class Pair(NamedTuple):
    """A sentence before and after one edit, as text, and which of `KINDS` that edit corrects."""

    before: str
    after: str
    kind: str


def pairs_of(examples: Iterable[Example]) -> list[Pair]:
    """Returns the examples that one edit corrects."""
    found = []
    for example in examples:
        old, new = (
            inflection.words_of(Tree.from_brackets(x)) for x in (example.source, example.targets[0])
        )
        if len(changes := list(rewriting.changes(old, new))) == 1:
            start, end, words = changes[0]
            found.append(Pair(prose.text_of(old), prose.text_of(new), _kind(old[start:end], words)))
    return found


def _kind(old: Sequence[str], new: Sequence[str]) -> str:
    before, after = ([x.lower() for x in side if any(map(str.isalpha, x))] for side in (old, new))
    if before == after:
        return KINDS[2]
    is_unknown = any(word.isalpha() and not spelling.is_known(word) for word in before)
    return KINDS[0] if is_unknown else KINDS[1]


def table(pairs: Sequence[Pair], corrector: Corrector) -> Iterator[str]:
    """Yields a Markdown table's lines. Each sentence is a document by itself."""
    if not pairs:
        raise InputError("this split has no sentence that one edit corrects")
    corrected = functools.cache(corrector.correct_all)
    checkers: dict[str, Checker] = {
        "Fixes": lambda texts: [found.text for found in corrected(tuple(texts))],
        "With suggestions": lambda texts: [
            found.with_suggestions(text).text
            for text, found in zip(texts, corrected(tuple(texts)), strict=True)
        ],
    }
    checkers |= {"codespell": _codespell} if importlib.util.find_spec("codespell_lib") else {}
    checkers |= {"Harper": _harper} if importlib.util.find_spec("harper") else {}
    scores = [_scores(pairs, checker) for checker in checkers.values()]
    rows = [
        [name, f"{len(first):,}", *(f"{sum(own[name]) / len(first):.1%}" for own in scores)]
        for name, first in scores[0].items()
        if first
    ]
    yield from markdown(["Sentences", "Of", *checkers], rows)


def _scores(pairs: Sequence[Pair], checker: Checker) -> dict[str, list[bool]]:
    outputs = checker([text for pair in pairs for text in pair[:2]])
    made = collections.defaultdict[str, list[bool]](list)
    again, otherwise = [], []
    for (before, after, kind), first, second in zip(
        pairs, outputs[::2], outputs[1::2], strict=True
    ):
        is_exact = prose.words(first) == prose.words(after)
        made[kind].append(is_exact)
        otherwise.append(not is_exact and first != before)
        again.append(second != after)
    return {
        "Corrections of words, made exactly": made[KINDS[0]] + made[KINDS[1]],
        **{kind: made[kind] for kind in KINDS},
        "All corrections, made exactly": [x for kind in KINDS for x in made[kind]],
        "Edited in another way": otherwise,
        "Corrected sentences edited again": again,
    }


def _codespell(texts: Sequence[str]) -> list[str]:
    with tempfile.NamedTemporaryFile("w+", encoding="utf-8", suffix=".md") as file:
        print(*texts, sep="\n", file=file, flush=True)
        command = [sys.executable, "-m", "codespell_lib", "--write-changes", file.name]
        subprocess.run(command, capture_output=True, check=False)
        file.seek(0)
        return file.read().split("\n")[:-1]


def _harper(texts: Sequence[str]) -> list[str]:
    """Takes the first suggestion for each of its findings."""
    import harper

    linter, outputs = harper.Linter(), []
    for text in texts:
        for lint in sorted(linter.lint(text), key=lambda lint: -lint.span.start):
            for suggestion in lint.suggestions[:1]:
                text = linter.apply_suggestion(text, lint, suggestion)
        outputs.append(text)
    return outputs
