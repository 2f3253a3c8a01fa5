"""Joins a corrector and a language model into one model folder: the paper's +Mon-Ens.

Usage: tt-fuse --model=MODEL --language_model=LM --output_dir=FUSED --gold=valid.m2

With --gold, it tries each of --alphas as the language model's weight, and keeps the best by F0.5.
Without, it takes the corrector's decoding.lm_weight.
"""

import pathlib
from collections.abc import Sequence

from absl import flags

from tt_keras.checkers.english import fusion
from tt_keras.corpora import m2
from tt_keras.frontends import registry
from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import cli

_COMMAND = cli.Command("tt-fuse", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_string("model", None, "The corrector's model folder.", FLAGS)
flags.DEFINE_string("language_model", None, "The language model's.", FLAGS)
flags.DEFINE_string("output_dir", None, "The folder to write.", FLAGS)
flags.DEFINE_string("gold", None, "An M2 file of validation sentences.", FLAGS)
flags.DEFINE_list("alphas", ",".join(map(str, fusion.ALPHAS)), "The weights to try.", FLAGS)


def main(_: list[str]) -> int:
    _COMMAND.require("model", "language_model", "output_dir", "alphas")
    model, language_model = map(ModelFolder.open, (FLAGS.model, FLAGS.language_model))
    fusion.check_fusable(model, language_model, pathlib.Path(FLAGS.output_dir))
    alphas, gold = [model.config.decoding.lm_weight], []
    if FLAGS.gold:
        # This refuses a model that is not one of prose.
        registry.lookup(model.config.data).reader(tokenized=True)
        gold = list(m2.read_m2(FLAGS.gold))
        alphas = [model.config.for_use([f"lm_weight={x}"]).decoding.lm_weight for x in FLAGS.alphas]
    cli.import_tensorflow()
    fused = fusion.fuse(model, language_model, FLAGS.output_dir, alphas, gold, _COMMAND.note)
    print(f"{fused.path}: alpha {fused.config.decoding.lm_weight:g}")
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
