"""Trains a model on prepared data. Run it again to resume from the last checkpoint.

Usage: tt-train --config=small --data_dir=DATA --model_dir=MODEL [--set=training.steps=2000]
"""

from collections.abc import Sequence

from absl import flags
from tt_keras.tools import cli

from tt_keras.config import load_config
from tt_keras.data.folder import DataFolder

_COMMAND = cli.Command("tt-train", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_string("config", None, "A YAML file, or the name of a shipped config.", FLAGS)
flags.DEFINE_string("data_dir", None, "A folder that tt-prepare wrote.", FLAGS)
flags.DEFINE_string("model_dir", None, "Where the model and its checkpoint go.", FLAGS)
flags.DEFINE_multi_string("set", [], "key=value, to override the config. Repeatable.", FLAGS)
flags.DEFINE_string(
    "pack_dir", None, "Also write the finished model here, in float16, for shipping.", FLAGS
)


def main(_: list[str]) -> int:
    _COMMAND.require("config", "data_dir", "model_dir")
    config, data = load_config(FLAGS.config, FLAGS.set), DataFolder(FLAGS.data_dir)
    cli.import_tensorflow()
    from tt_keras.training import loop

    folder = loop.train(config, data, FLAGS.model_dir)
    if FLAGS.pack_dir:
        folder.pack(FLAGS.pack_dir)
    _COMMAND.note(f"the model is in {folder.path}")
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
