"""The experiment's examples and prepared data. Each is made once, and kept in the output folder."""

import dataclasses
import pathlib
import random
from collections.abc import Callable, Iterable
from typing import Any

from tt_keras import files
from tt_keras.checkers.c.corpora.juliet import clang_trees, suite
from tt_keras.corpora.example import Example, Splits, read_examples
from tt_keras.data.folder import DataFolder
from tt_keras.data.prepare import prepare
from tt_keras.errors import InputError
from tt_keras.frontends.c.tokens import lexer_tokens
from tt_keras.frontends.clang import vocabulary as clang_vocabulary
from tt_keras.research.experiments.plan import DATASETS, Run
from tt_keras.trees import SEQUENCE, Tree

FORMAT_VERSION = 1
# Validating during training counts against the budget, so it takes a sample.
_CURVE_EXAMPLES = 200


class Corpus:
    """Juliet's flawed functions.

    Args:
        juliet: The suite's folder, which is needed only for what `folder` does not hold yet.
        folder: Where the examples and the prepared data are kept.
    """

    def __init__(self, juliet: pathlib.Path | None, folder: pathlib.Path) -> None:
        self._juliet, self._folder = juliet, folder

    def counts(self, front_end: str) -> dict[str, Any]:
        """Returns what was read with a front end, after reading it if that has not been done."""
        path = self._folder / f"{front_end}.json"
        if not path.exists():
            examples, counts = self._read(front_end)
            text = "".join(example.to_json() + "\n" for example in examples)
            files.write_bytes(path.with_suffix(".jsonl"), text.encode())
            files.write_versioned(path, "corpus", FORMAT_VERSION, {"counts": counts})
        return dict(files.read_versioned(path, "corpus", FORMAT_VERSION)["counts"])

    def splits(self, name: str) -> Splits:
        """Returns a data set's splits, as trees."""
        dataset = DATASETS[name]
        self.counts(dataset.front_end)
        examples = read_examples(self._folder / f"{dataset.front_end}.jsonl")
        return suite.split(_up_to_flow(examples, dataset.max_flow), dataset.split_by)

    def prepared(self, run: Run, note: Callable[[str, str], None]) -> DataFolder:
        """Returns the data that a run trains on."""
        assert run.config is not None
        path = self._folder / f"{run.dataset}-{'tokens' if run.reads_tokens else 'trees'}"
        if not (path / "data.json").exists():
            splits = self.splits(run.dataset)
            sample = min(_CURVE_EXAMPLES, len(splits["valid"]))
            pairs = [("train", example) for example in splits["train"]]
            pairs += [("valid", e) for e in random.Random(0).sample(splits["valid"], sample)]
            if run.reads_tokens:
                pairs = [(split, _as_sequences(example)) for split, example in pairs]
            fixed = run.config.data.front_end == "clang"
            prepare(pairs, path, run.config.data, note, clang_vocabulary.build() if fixed else None)
        return DataFolder(path)

    def _read(self, front_end: str) -> tuple[list[Example], dict[str, int]]:
        if self._juliet is None:
            raise InputError("--input is required, to name Juliet's folder")
        with files.located(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        if front_end == "clang":
            family = [example for split in self.splits("family").values() for example in split]
            return clang_trees.convert(self._juliet, family)
        read = suite.read_suite(self._juliet)
        examples = [example for example in read.examples(filtered=False) if not example.is_correct]
        return examples, read.counts | {
            "distinct bad functions": len(read.bad),
            "kept bad functions": len(examples),
            "kept good functions": sum(len(example.targets) for example in examples),
        }


def as_sequence(tree: str) -> str:
    """Turns a function's tree into what the sequence baselines read and write."""
    return str(Tree(SEQUENCE, lexer_tokens(Tree.from_brackets(tree))))


def _as_sequences(example: Example) -> Example:
    source, *targets = map(as_sequence, (example.source, *example.targets))
    return dataclasses.replace(example, source=source, targets=tuple(targets))


def _up_to_flow(examples: Iterable[Example], last: int) -> list[Example]:
    wanted = {f"flow{flow:02}" for flow in range(1, last + 1)}
    return [example for example in examples if not wanted.isdisjoint(example.tags)]
