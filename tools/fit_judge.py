"""Fits the judge of English edits to a model, and writes it to a file.

Usage: tt-fit-judge --model=MODEL --data_dir=DATA [--data_dir=MORE] --output=judge.npz

It learns from the training split of each folder, which the model itself must not have seen. Use the
result with --set=judge=judge.npz.
"""

from collections.abc import Sequence

from absl import flags

from tt_keras import files
from tt_keras.checkers.english.judging import fitting
from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError
from tt_keras.inference.result_cache import ResultCache
from tt_keras.tools import cli, model_flags

_COMMAND = cli.Command("tt-fit-judge", __doc__)
FLAGS = _COMMAND.flags
model_flags.define(FLAGS)
flags.DEFINE_multi_string("data_dir", [], "A folder that tt-prepare wrote. Repeatable.", FLAGS)
flags.DEFINE_list("data_weights", None, "How much a sentence of each counts, as in 1,0.3.", FLAGS)
flags.DEFINE_string("output", None, "The file to write.", FLAGS)


def main(_: list[str]) -> int:
    _COMMAND.require("data_dir", "output")
    folders = list(map(DataFolder, FLAGS.data_dir))
    weights = cli.data_weights(FLAGS.data_weights, len(folders))
    # With the cache, a run that was stopped soon catches up.
    decoder = model_flags.load_decoder(FLAGS, FLAGS.model, cache=ResultCache.of_user())
    if not decoder.config.data.front_end.startswith("english"):
        raise InputError("only a model of English has a judge")
    if not decoder.config.decoding.language_model:
        raise InputError("this model names no language model. Give --set=language_model=NAME.")
    sentences = [
        sentence
        for folder, weight in zip(folders, weights, strict=True)
        for sentence in fitting.labelled(decoder, list(folder.examples("train")), weight)
    ]
    cli.import_tensorflow()
    files.write_bytes(FLAGS.output, fitting.fit(decoder, sentences, _COMMAND.note).to_bytes())
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
