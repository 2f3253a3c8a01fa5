"""The five Tree-Transformer rows of the paper's Table 2 (section 6.2).

Each stage leaves a folder or a file, and goes on from it.
"""

import itertools
import pathlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.config import Config, load_config
from tt_keras.corpora import m2
from tt_keras.corpora.english import examples
from tt_keras.corpora.example import Example
from tt_keras.data.folder import DataFolder
from tt_keras.data.prepare import prepare
from tt_keras.errors import InputError
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.research import fusion, prose_scores
from tt_keras.store.model_folder import ModelFolder

FORMAT_VERSION = 1


class Row(NamedTuple):
    """A row of Table 2.

    Attributes:
        config: Its full-size config.
        start: The pre-trained model that it starts from, if any.
        fuses: The row whose model it joins to the language model, in the place of training.
        published: The paper's precision, recall and F0.5.
    """

    config: str
    start: str | None
    fuses: str | None
    published: tuple[float, float, float]


ROWS = {
    "Tree-Transformer": Row("paper_conll", None, None, (57.39, 28.12, 47.50)),
    "+Mon": Row("paper_conll_mon", "paper_mon", None, (58.45, 30.42, 49.35)),
    "+Mon +Mon-Ens": Row("paper_conll_mon_ens", None, "+Mon", (57.84, 33.26, 50.39)),
    "+Auto": Row("paper_conll_auto", "paper_auto", None, (65.22, 30.38, 53.05)),
    "+Auto +Mon-Ens": Row("paper_conll_auto_ens", None, "+Auto", (59.14, 43.23, 55.09)),
}


class Inputs(NamedTuple):
    """The user's files and choices. `overrides` apply to every stage."""

    train: Sequence[str]
    monolingual: Sequence[str]
    valid: str
    test: str
    overrides: Sequence[str] = ()
    full_size: bool = False
    alphas: Sequence[float] = fusion.ALPHAS

    def config(self, name: str) -> Config:
        """Loads a stage's config. For a CPU, it changes as `paper_conll_cpu` does."""
        smaller = load_config("paper_conll_cpu").differences(load_config("paper_conll"))
        changes = [] if self.full_size else [f"{key}={value}" for key, value in smaller.items()]
        return load_config(name, [*changes, *self.overrides])


class Experiment:
    """Checks the inputs, and refuses a folder that was begun with others.

    Args:
        inputs: What to train and test on.
        folder: Where everything goes.
        note: Takes a message, and for a bad record also what became of it.
    """

    def __init__(self, inputs: Inputs, folder: pathlib.Path, note: Callable[..., None]) -> None:
        self._inputs, self._folder, self._note = inputs, folder, note
        self._kinds = list(map(examples.kind_of, inputs.train))
        self._valid, self._test = (list(m2.read_m2(path)) for path in (inputs.valid, inputs.test))
        stamp = {
            "files": [
                [files.digest(path) for path in paths]
                for paths in (inputs.train, inputs.monolingual, [inputs.valid, inputs.test])
            ],
            "settings": inputs.config("paper_conll").differences(Config()),
            "alphas": list(inputs.alphas),
        }
        path = folder / "experiment.json"
        if (
            path.exists()
            and files.read_versioned(path, "experiment", FORMAT_VERSION)["inputs"] != stamp
        ):
            raise InputError(f"{folder}: begun with other files or settings. Name another folder.")
        with files.located(folder):
            folder.mkdir(parents=True, exist_ok=True)
        files.write_versioned(path, "experiment", FORMAT_VERSION, {"inputs": stamp})

    def results(self) -> dict[str, dict[str, Any]]:
        """Does what is left, and returns each row's scores on the test file."""
        found = {}
        for name, row in ROWS.items():
            path = self._folder / f"{row.config}.json"
            if not path.exists():
                model = self._model(row)
                scores = prose_scores.score_with_alarms(TreeDecoder.load(model.path), self._test)
                scores |= {"alpha": model.config.decoding.lm_weight} if row.fuses else {}
                files.write_versioned(path, "english result", FORMAT_VERSION, scores)
            found[name] = files.read_versioned(path, "english result", FORMAT_VERSION)
        return found

    def _model(self, row: Row) -> ModelFolder:
        if row.fuses is None:
            return self._trained(row.config, "pairs", row.start)
        members = self._model(ROWS[row.fuses]), self._trained("paper_mon", "monolingual")
        path = self._folder / row.config
        return fusion.fuse(*members, path, self._inputs.alphas, self._valid, self._note)

    def _trained(self, name: str, data: str, start: str | None = None) -> ModelFolder:
        from tt_keras.training import loop

        done = self._folder / name / "finished"
        if not done.exists():
            base = self._trained(start, "monolingual") if start else None
            prepared = self._data(data)
            self._note(f"training {name}")
            loop.train(self._inputs.config(name), prepared, done.parent, init_from=base)
            files.write_bytes(done, b"")
        return ModelFolder.open(done.parent)

    def _data(self, name: str) -> DataFolder:
        """As in the paper, the sub-words come from the monolingual text, and so do the words."""
        path, inputs = self._folder / "data" / name, self._inputs
        if not (path / "data.json").exists():
            is_pairs = name == "pairs"
            config = inputs.config("paper_conll" if is_pairs else "paper_mon").data
            vocabulary = self._data("monolingual").vocabulary if is_pairs else None

            def read(kind: str, paths: Sequence[str], split: str) -> Iterator[tuple[str, Example]]:
                options = examples.Options(config)
                found = examples.read(kind, paths, options, lambda e: self._note(e, "skipped"))
                return ((split, example) for example in found)

            parts = [read("monolingual", inputs.monolingual, "train")]
            if is_pairs:
                parts = [
                    read(k, [p], "train") for k, p in zip(self._kinds, inputs.train, strict=True)
                ]
                parts.append(read("m2", [inputs.valid], "valid"))
            self._note(f"preparing {path}")
            prepare(itertools.chain(*parts), path, config, self._note, vocabulary)
        return DataFolder(path)


def table(results: dict[str, dict[str, Any]]) -> str:
    """Returns the rows as Markdown, beside the paper's figures."""
    titles = "Precision", "Recall", "F0.5", "Alpha", "Paper's P / R / F0.5"
    rows = [["Model", *titles, "Correct sentences edited"]]
    for name, found in results.items():
        scores = (f"{100 * found[key]:.2f}" for key in ("precision", "recall", "f_score"))
        published = " / ".join(f"{x:.2f}" for x in ROWS[name].published)
        edited = found.get("correct_sentences_edited")
        alarms = "-" if edited is None else f"{edited:.0%}"
        rows.append([name, *scores, str(found.get("alpha", "-")), published, alarms])
    title, *lines = (f"| {' | '.join(row)} |\n" for row in rows)
    return "".join([title, "|---" * len(rows[0]) + "|\n", *lines])
