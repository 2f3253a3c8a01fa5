"""Scores a model on a prepared split, beside the nearest-neighbour baseline, or scores a file.

Usage:
  tt-evaluate --model=MODEL --data_dir=DATA [--split=test]
  tt-evaluate --gold=pairs.tsv --hypothesis=outputs.txt

A gold line is a source tree and then its accepted targets, separated by tabs, or just one target.
"""

import json
from collections.abc import Sequence

from absl import flags
from tt_keras.tools import cli, model_flags

from tt_keras.corpora import pairs
from tt_keras.corpora.example import SPLITS
from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError
from tt_keras.scoring.baseline import NearestNeighbour
from tt_keras.scoring.exact_match import Scores, exact_match

_COMMAND = cli.Command("tt-evaluate", __doc__)
FLAGS = _COMMAND.flags
model_flags.define(FLAGS)
flags.DEFINE_string("data_dir", None, "A folder that tt-prepare wrote.", FLAGS)
flags.DEFINE_enum("split", "test", SPLITS, "The split to decode.", FLAGS)
flags.DEFINE_string("gold", None, "The right answers, one input a line.", FLAGS)
flags.DEFINE_string("hypothesis", None, "A system's trees, as tt-decode prints them.", FLAGS)
flags.DEFINE_enum("metric", "exact_match", ["exact_match"], "What to measure.", FLAGS)
flags.DEFINE_enum("format", "text", ["text", "json"], "In json, shares are from 0 to 1.", FLAGS)


def main(_: list[str]) -> int:
    if FLAGS.gold or FLAGS.hypothesis:
        _COMMAND.require("gold", "hypothesis")
        if FLAGS.model or FLAGS.data_dir:
            raise InputError("give either --gold and --hypothesis, or --model and --data_dir")
        scores = exact_match(*pairs.read_answers(FLAGS.gold, FLAGS.hypothesis))
        columns, summary = {"hypothesis": scores}, dict(scores)
    else:
        _COMMAND.require("data_dir")
        scores, baseline = _score_model()
        columns = {"model": scores, "nearest neighbour": baseline}
        summary = {**scores, "nearest_neighbour": baseline}  # type: ignore[dict-item]
    print(json.dumps(summary) if FLAGS.format == "json" else _table(columns))
    return cli.DONE


def _score_model() -> tuple[Scores, Scores]:
    decoder, data = model_flags.load_decoder(FLAGS, FLAGS.model), DataFolder(FLAGS.data_dir)
    examples = data.examples(FLAGS.split)
    if not examples:
        raise InputError(f"{data.path}: the {FLAGS.split} split is empty")
    results = decoder.decode([e.source for e in examples], progress=True)
    known = [(e.source, e.targets[0]) for e in data.examples("train") if not e.is_correct]
    baseline = NearestNeighbour(known)
    return (
        exact_match(examples, [result.text for result in results]),
        exact_match(examples, [baseline.predict(example.source) for example in examples]),
    )


def _table(columns: dict[str, Scores]) -> str:
    def cell(value: float | None) -> str:
        return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.1%}"

    rows = [["", *columns]]
    for key in next(iter(columns.values())):
        rows.append([key.replace("_", " "), *(cell(scores[key]) for scores in columns.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
