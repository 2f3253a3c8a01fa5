"""Decodes bracketed trees, one a line, and prints one line for each.

Usage: tt-decode --model=MODEL [--input=trees.txt] [--beam_size=6] [--n_best=3]

With --n_best above 1, a line holds each tree and its log-probability, separated by tabs. A line
that cannot be decoded is reported, and the other lines are still answered.
"""

import json
from collections.abc import Sequence

from absl import flags

from tt_keras import files
from tt_keras.tools import cli, model_flags
from tt_keras.trees.results import Decoded
from tt_keras.trees.status import Status

_COMMAND = cli.Command("tt-decode", __doc__)
FLAGS = _COMMAND.flags
model_flags.define(FLAGS)
flags.DEFINE_string("input", files.STDIN, "A file of trees, or - for standard input.", FLAGS)
flags.DEFINE_integer("n_best", 1, "The most trees to print for each input.", 1, 1024, FLAGS)
flags.DEFINE_enum("format", "text", ["text", "json"], "With json, one object a line.", FLAGS)


def main(_: list[str]) -> int:
    decoder = model_flags.load_decoder(FLAGS, FLAGS.model, min_beam_size=FLAGS.n_best)
    lines = files.read_lines(FLAGS.input)
    results = decoder.decode(lines, search_all=FLAGS.n_best > 1, progress=True)
    status = cli.DONE
    for number, (line, result) in enumerate(zip(lines, results, strict=True), 1):
        if result.status not in (Status.OK, Status.EMPTY):
            place = f"{files.display_name(FLAGS.input)}:{number}"
            _COMMAND.note(f"{place}: {decoder.explain(line, result.status)}")
        if result.status in (Status.MALFORMED, Status.TOO_LARGE):
            status = cli.BAD_INPUT
        print(_format(result))
    return status


def _format(result: Decoded) -> str:
    best = result.hypotheses[: FLAGS.n_best]
    if FLAGS.format == "json":
        return json.dumps(result.to_json(FLAGS.n_best), ensure_ascii=False)
    if result.status == Status.EMPTY:
        return ""
    if FLAGS.n_best == 1 or result.status in (Status.MALFORMED, Status.TOO_LARGE):
        return result.text
    return "\t".join(f"{hypothesis.text}\t{hypothesis.score:.4f}" for hypothesis in best)


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
