"""Turns a corpus into shards and a vocabulary, and prints what each split holds.

Usage:
  tt-prepare --corpus=trees --input=pairs.tsv --output_dir=DATA
  tt-prepare --corpus=parallel --input=sources.txt,targets.txt --output_dir=DATA
  tt-prepare --corpus=juliet --input=JULIET_FOLDER --output_dir=DATA
"""

import pathlib
from collections.abc import Sequence

from absl import flags
from tt_keras.tools import cli

from tt_keras import files, presets
from tt_keras.config import Config, load_config
from tt_keras.corpora import pairs
from tt_keras.corpora.example import Example, Splits
from tt_keras.corpora.juliet import datasets, suite
from tt_keras.data import folder
from tt_keras.data.prepare import prepare
from tt_keras.errors import InputError
from tt_keras.scoring import overlap
from tt_keras.trees import Vocabulary

_COMMAND = cli.Command("tt-prepare", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_enum("corpus", None, ["trees", "parallel", "juliet"], "The kind of input.", FLAGS)
flags.DEFINE_string("input", None, "A TSV file, SOURCES,TARGETS or Juliet's folder.", FLAGS)
flags.DEFINE_string(
    "valid",
    None,
    "Validation pairs. With neither this nor --test, --input is split 80/10/10.",
    FLAGS,
)
flags.DEFINE_string("test", None, "Test pairs.", FLAGS)
flags.DEFINE_string("output_dir", None, "Where the prepared data goes.", FLAGS)
flags.DEFINE_string(
    "config", None, "A YAML file or a shipped config: c for Juliet, else small.", FLAGS
)
flags.DEFINE_multi_string("set", [], "key=value, to override the config. Repeatable.", FLAGS)
flags.DEFINE_string(
    "vocabulary", None, "Use the vocabulary of this file, model, preset or data folder.", FLAGS
)
flags.DEFINE_list(
    "datasets", None, f"For Juliet, only these of {', '.join(datasets.NAMES)}.", FLAGS
)

_MAX_LISTED = 5


def main(_: list[str]) -> int:
    _COMMAND.require("corpus", "input", "output_dir")
    config = load_config(FLAGS.config or ("c" if FLAGS.corpus == "juliet" else "small"), FLAGS.set)
    vocabulary = _load_vocabulary(FLAGS.vocabulary) if FLAGS.vocabulary else None
    output = pathlib.Path(FLAGS.output_dir)
    if FLAGS.corpus == "juliet":
        _prepare_juliet(output, config.updated({"data": {"front_end": "c"}}), vocabulary)
        return cli.DONE
    if FLAGS.datasets:
        raise InputError("--datasets goes with --corpus=juliet")
    valid, test = (_read_pairs(name) if name else None for name in (FLAGS.valid, FLAGS.test))
    _write(pairs.split(_read_pairs(FLAGS.input), valid, test), output, config, vocabulary)
    return cli.DONE


def _load_vocabulary(name: str) -> Vocabulary:
    path = presets.folders().get(name, pathlib.Path(name))
    return Vocabulary.load(path / folder.VOCABULARY if path.is_dir() else path)


def _read_pairs(name: str) -> list[Example]:
    if FLAGS.corpus == "trees":
        return pairs.read_tsv(name)
    if name.count(",") != 1:
        raise InputError(f"{name}: --corpus=parallel takes two files, as SOURCES,TARGETS")
    return pairs.read_parallel(*name.split(","))


def _prepare_juliet(output: pathlib.Path, config: Config, vocabulary: Vocabulary | None) -> None:
    if FLAGS.valid or FLAGS.test:
        raise InputError("Juliet's splits are fixed, so it takes neither --valid nor --test")
    names = FLAGS.datasets or datasets.NAMES
    if unknown := [name for name in names if name not in datasets.NAMES]:
        raise InputError(f"--datasets: '{unknown[0]}' is not one of {', '.join(datasets.NAMES)}")
    with files.located(output):
        output.mkdir(parents=True, exist_ok=True)
    corpus = suite.read_suite(pathlib.Path(FLAGS.input))
    _list(corpus.problems, "skipped")
    counts = corpus.counts | {
        "distinct bad": len(corpus.bad),
        "distinct correct": len(corpus.correct),
    }
    print(", ".join(f"{count:,} {name}" for name, count in counts.items()), flush=True)
    for name in names:
        _write(datasets.splits(corpus, name), output / name, config, vocabulary)


def _write(
    splits: Splits, path: pathlib.Path, config: Config, vocabulary: Vocabulary | None
) -> None:
    report = prepare(splits, path, config.data, vocabulary)
    _list(report.too_large, "left out")
    _list(report.inexact, "too large for apted, so aligned by subtree matching")
    print(f"{path}: {len(report.vocabulary):,} tokens in the vocabulary")
    sources = {name: [example.source for example in found] for name, found in splits.items()}
    held_out = [name for name in splits if name != "train" and splits[name]]
    shares = overlap.overlaps(sources["train"], [sources[name] for name in held_out])
    for name, examples in splits.items():
        to_change = [example for example in examples if not example.is_correct]
        line = (
            f"  {name}: {len(to_change):,} to change, with "
            f"{sum(len(example.targets) for example in to_change):,} targets; "
            f"{len(examples) - len(to_change):,} to keep"
        )
        if families := {example.family for example in to_change} - {""}:
            line += f"; {len(families):,} families"
        if name in held_out:
            equal, near = shares[held_out.index(name)]
            line += f"; in train: {equal:.1%} exactly, {near:.1%} nearly"
        print(line, flush=True)


def _list(lines: Sequence[str], outcome: str) -> None:
    for line in lines[:_MAX_LISTED]:
        _COMMAND.note(f"{line}: {outcome}")
    if len(lines) > _MAX_LISTED:
        _COMMAND.note(f"{len(lines) - _MAX_LISTED:,} more {outcome}")


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
