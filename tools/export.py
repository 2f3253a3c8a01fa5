"""Writes a model as the next numbered version of a SavedModel for TF Serving, and prints its path.

Usage: tt-export --model=c --export_dir=exports/c [--beam_size=6] [--max_nodes=1000]
"""

from collections.abc import Sequence

from absl import flags

from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import cli

_COMMAND = cli.Command("tt-export", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_string("model", None, "A preset's name, a model folder or hf://owner/name.", FLAGS)
flags.DEFINE_string("export_dir", None, "The folder of versions that the server polls.", FLAGS)
flags.DEFINE_integer("beam_size", None, "The search's width.", 1, 1024, FLAGS)
flags.DEFINE_integer("max_nodes", None, "The limit on an input's nodes.", 1, None, FLAGS)
flags.DEFINE_integer("max_bytes", None, "The limit on an input's bytes.", 1, None, FLAGS)
flags.DEFINE_float("min_confidence", None, "The threshold for an edit.", 0, 1, FLAGS)
flags.DEFINE_multi_string("set", [], "key=value, for any other setting. Repeatable.", FLAGS)


def main(_: list[str]) -> int:
    _COMMAND.require("model", "export_dir")
    given = {
        key: FLAGS[key].value for key in ("beam_size", "max_nodes", "max_bytes", "min_confidence")
    }
    overrides = [*FLAGS.set, *(f"{key}={x}" for key, x in given.items() if x is not None)]
    folder = ModelFolder.open(FLAGS.model)
    folder.config.for_use(overrides)
    cli.import_tensorflow()
    from tt_keras import models
    from tt_keras.exporting import saved_model

    print(saved_model.export(models.load(folder), FLAGS.export_dir, overrides))
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
