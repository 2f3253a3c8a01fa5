"""Trains and scores the paper's English models: its Table 2, or Table 4. Run it again to resume.

Usage: tt-english-experiment --train=nucle.m2,lang8.m2 --monolingual=text.txt
           --valid=conll13.m2 --test=conll14.m2 --output_dir=runs/english [--full_size]
       tt-english-experiment --table=4 --train=train.xml --monolingual=text.txt
           --valid=dev.xml --test=test.xml --output_dir=runs/aesw [--full_size]
"""

import pathlib
from collections.abc import Sequence

from absl import flags

from tt_keras import files
from tt_keras.checkers.english import fusion
from tt_keras.research.experiments import english, english_tables
from tt_keras.tools import cli

_COMMAND = cli.Command("tt-english-experiment", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_list("train", None, "Corrected text: .m2, BEA's .json or AESW's .xml files.", FLAGS)
flags.DEFINE_list("monolingual", None, "Files of correct text, not tokenised.", FLAGS)
flags.DEFINE_string("valid", None, "The M2 or AESW file that picks checkpoints and alpha.", FLAGS)
flags.DEFINE_string("test", None, "The M2 or AESW file for the table.", FLAGS)
flags.DEFINE_string("output_dir", None, "Where the data, the models and the table go.", FLAGS)
flags.DEFINE_multi_string("set", [], "key=value, for every stage. Repeatable.", FLAGS)
flags.DEFINE_list("alphas", ",".join(map(str, fusion.ALPHAS)), "The weights to try.", FLAGS)
flags.DEFINE_bool("full_size", False, "The paper's sizes and steps, which need GPUs.", FLAGS)
flags.DEFINE_enum("table", "2", ["2", "4"], "The paper's rows for CoNLL-2014, or for AESW.", FLAGS)


def main(_: list[str]) -> int:
    _COMMAND.require("train", "monolingual", "valid", "test", "output_dir", "alphas")
    paths = FLAGS.train, FLAGS.monolingual, FLAGS.valid, FLAGS.test
    inputs = english.Inputs(*paths, FLAGS.set, FLAGS.full_size, table=int(FLAGS.table))
    folder = pathlib.Path(FLAGS.output_dir)
    config, notes = inputs.config("paper_conll"), cli.Notes(_COMMAND)
    alphas = [config.for_use([f"lm_weight={x}"]).decoding.lm_weight for x in FLAGS.alphas]

    def note(message: object, outcome: str = "") -> None:
        if outcome:
            notes(message, outcome)
        else:
            notes.finish()
            _COMMAND.note(message)

    experiment = english.Experiment(inputs._replace(alphas=alphas), folder, note)
    cli.set_up_training(config)
    text = english_tables.table(experiment.results(), english_tables.TABLES[inputs.table])
    files.write_bytes(folder / ("table.md" if inputs.table == 2 else "table4.md"), text.encode())
    print(text, end="")
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
