"""Trains and scores the paper's English models: Table 2 on CoNLL-2014, and Table 4 on AESW.

Each stage leaves a folder or a file, and goes on from it.
"""

import functools
import itertools
import pathlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.checkers.english import fusion, prose_scores
from tt_keras.checkers.english.corpora import examples
from tt_keras.config import Config, load_config
from tt_keras.corpora import m2
from tt_keras.corpora.example import Example
from tt_keras.data.folder import DataFolder
from tt_keras.data.prepare import prepare
from tt_keras.errors import InputError
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.research.experiments.english_tables import ROWS, TABLES, Row
from tt_keras.scoring import sentences
from tt_keras.store.model_folder import ModelFolder

FORMAT_VERSION = 2
# Most other changes of a small model, which must write every word, are mistakes in copying.
GRAMMAR = ("agreement", "article", "noun-number", "verb-form")
# For each front end: the end of its data folders' names, and its language model.
_FRONT_ENDS = {"english": ("", "paper_mon"), "english_words": ("_words", "paper_mon_transformer")}


class Inputs(NamedTuple):
    """The user's files and choices. `overrides` apply to every stage."""

    train: Sequence[str]
    monolingual: Sequence[str]
    valid: str
    test: str
    overrides: Sequence[str] = ()
    full_size: bool = False
    alphas: Sequence[float] = fusion.ALPHAS
    table: int = 2

    def config(self, name: str) -> Config:
        """Loads a stage's config. For a CPU, it changes as `paper_conll_cpu` does.

        There, the corrector that is not pre-trained gets the time of two stages, as the others do.
        """
        if self.full_size:
            return load_config(name, self.overrides)
        changes = _changes(load_config("paper_conll_cpu"))
        if name == "paper_auto":
            # Without its noise, the autoencoder would only learn to copy.
            del changes["model.source_word_dropout"]
        config = load_config(name, [*changes.values(), *self.overrides])
        stages = 2 if name == "paper_conll" else 1
        return config.updated({"training": {"max_minutes": stages * config.training.max_minutes}})


def _changes(config: Config) -> dict[str, str]:
    """Returns the overrides that turn `paper_conll` into a config, each under its key."""
    found = config.differences(load_config("paper_conll"))
    return {key: f"{key}={value}" for key, value in found.items()}


def _as_begun(inputs: Inputs, stored: dict[str, Any]) -> Inputs:
    """Format 1 had another size for a CPU. Its folders go on with the settings that they hold."""
    if stored["version"] > 1 or inputs.full_size:
        return inputs
    settings = [f"{key}={value}" for key, value in stored["inputs"]["settings"].items()]
    changes = _changes(load_config("paper_base", settings))
    return inputs._replace(full_size=True, overrides=[*changes.values(), *inputs.overrides])


class Experiment:
    """Checks the inputs, and refuses a folder that was begun with others.

    Args:
        inputs: What to train and test on.
        folder: Where everything goes.
        note: Takes a message, and for a bad record also what became of it.
    """

    def __init__(self, inputs: Inputs, folder: pathlib.Path, note: Callable[..., None]) -> None:
        path = folder / "experiment.json"
        stored = files.read_versioned(path, "experiment", FORMAT_VERSION) if path.exists() else None
        inputs = _as_begun(inputs, stored) if stored else inputs
        self._inputs, self._folder, self._note = inputs, folder, note
        self._rows, self._skip = TABLES[inputs.table], lambda error: note(error, "skipped")
        self._kinds = list(map(examples.kind_of, inputs.train))
        self._valid, self._test = (
            prose_scores.read_gold(name, self._skip) for name in (inputs.valid, inputs.test)
        )
        stamp = {
            "files": [
                [files.digest(path) for path in paths]
                for paths in (inputs.train, inputs.monolingual, [inputs.valid, inputs.test])
            ],
            "settings": inputs.config("paper_conll").differences(Config()),
            "alphas": list(inputs.alphas),
        }
        if stored and stored["inputs"] != stamp:
            raise InputError(f"{folder}: begun with other files or settings. Name another folder.")
        if not stored:
            with files.located(folder):
                folder.mkdir(parents=True, exist_ok=True)
            files.write_versioned(path, "experiment", FORMAT_VERSION, {"inputs": stamp})

    def results(self) -> dict[str, dict[str, Any]]:
        """Does what is left, and returns each row's scores on the test file."""
        found = {}
        for name, row in self._rows.items():
            path = self._folder / f"{row.config}.json"
            if not path.exists():
                files.write_versioned(path, "english result", FORMAT_VERSION, self._scores(row))
            found[name] = files.read_versioned(path, "english result", FORMAT_VERSION)
        return found

    def _scores(self, row: Row) -> dict[str, Any]:
        """Also writes the corrected sentences, for people and for a later row's comparison."""
        model, sources = self._model(row), [item.tokens for item in self._test]
        self._note(f"scoring {row.config}")
        outputs = prose_scores.correct_tokens(TreeDecoder.load(model.path), sources)
        text = "".join(" ".join(output) + "\n" for output in outputs)
        files.write_bytes(self._outputs(row), text.encode())
        sentences.check_whole(sources, outputs, self._note)
        rival: Sequence[Sequence[str]] = ()
        if row.rival and (path := self._outputs(self._rows[row.rival])).exists():
            rival = m2.read_sentences(path)
        scores = self._compared(outputs, rival)
        grammar_only = functools.partial(prose_scores.with_rules, kept=GRAMMAR)
        scores["grammar"] = self._compared(
            list(map(grammar_only, sources, outputs)), list(map(grammar_only, sources, rival))
        )
        if model.config.model.fused:
            scores["alpha"] = model.config.decoding.lm_weight
        return scores

    def _compared(
        self, outputs: Sequence[Sequence[str]], rival: Sequence[Sequence[str]]
    ) -> dict[str, Any]:
        scores = prose_scores.with_intervals(self._test, outputs)
        return scores | (prose_scores.gain(self._test, rival, outputs) if rival else {})

    def _outputs(self, row: Row) -> pathlib.Path:
        return self._folder / f"{row.config}.txt"

    def _model(self, row: Row) -> ModelFolder:
        if row.fuses:
            model, path = self._model(self._rows[row.fuses]), self._folder / row.config
        else:
            model = self._trained(row.config, "pairs", row.start)
            if row in ROWS.values():
                return model
            path = self._folder / f"{row.config}_ens"
        language_model = self._trained(_FRONT_ENDS[model.config.data.front_end][1], "monolingual")
        return fusion.fuse(
            model, language_model, path, self._inputs.alphas, self._valid, self._note
        )

    def _trained(self, name: str, data: str, start: str | None = None) -> ModelFolder:
        from tt_keras.training import loop

        done, config = self._folder / name / "finished", self._inputs.config(name)
        if not done.exists():
            base = self._trained(start, "monolingual") if start else None
            prepared = self._data(data, config.data.front_end)
            self._note(f"training {name}")
            loop.train(config, prepared, done.parent, init_from=base)
            files.write_bytes(done, b"")
        return ModelFolder.open(done.parent)

    def _data(self, name: str, front_end: str) -> DataFolder:
        """As in the paper, the sub-words come from the monolingual text, and so do the words."""
        (ending, language_model), inputs = _FRONT_ENDS[front_end], self._inputs
        path = self._folder / "data" / (name + ending)
        if not (path / "data.json").exists():
            is_pairs = name == "pairs"
            settings = inputs.config("paper_conll" if is_pairs else language_model)
            config = settings.updated({"data": {"front_end": front_end}}).data
            vocabulary = self._data("monolingual", front_end).vocabulary if is_pairs else None
            read = functools.partial(self._read, examples.Options(config))
            parts = [read("monolingual", inputs.monolingual, "train")]
            if is_pairs:
                parts = [
                    read(k, [p], "train") for k, p in zip(self._kinds, inputs.train, strict=True)
                ]
                parts.append(read(prose_scores.gold_kind(inputs.valid), [inputs.valid], "valid"))
            self._note(f"preparing {path}")
            prepare(itertools.chain(*parts), path, config, self._note, vocabulary)
        return DataFolder(path)

    def _read(
        self, options: examples.Options, kind: str, paths: Sequence[str], split: str
    ) -> Iterator[tuple[str, Example]]:
        return ((split, example) for example in examples.read(kind, paths, options, self._skip))
