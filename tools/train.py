"""Trains a model on prepared data. Run it again to resume exactly from the last checkpoint.

Usage: tt-train --config=small --data_dir=DATA --model_dir=MODEL [--set=training.steps=2000]
       tt-train --init_from=c --data_dir=DATA --model_dir=MODEL --max_minutes=10

It uses all visible GPUs, and with TF_CONFIG set, several machines. SIGTERM and Ctrl-C write a
checkpoint first.
"""

import os
import pathlib
from collections.abc import Sequence

from absl import flags

from tt_keras.config import apply_overrides, load_config
from tt_keras.data.folder import DataFolder
from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import cli

_COMMAND = cli.Command("tt-train", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_string("config", None, "A YAML file, or the name of a shipped config.", FLAGS)
flags.DEFINE_multi_string(
    "data_dir", [], "A folder that tt-prepare wrote. Repeat it to mix.", FLAGS
)
flags.DEFINE_list("data_weights", None, "Each --data_dir's share of the batches, as in 3,1.", FLAGS)
flags.DEFINE_string("init_from", None, "A preset or a model folder to fine-tune.", FLAGS)
flags.DEFINE_float(
    "max_minutes", None, "The time for the whole run, restarts included.", 0, None, FLAGS
)
flags.DEFINE_integer("num_gpus", None, "Use only so many GPUs.", 0, None, FLAGS)
flags.DEFINE_integer("num_cpu_replicas", None, "Use so many logical CPU devices.", 1, 256, FLAGS)
flags.DEFINE_string("model_dir", None, "Where the model and its checkpoint go.", FLAGS)
flags.DEFINE_multi_string("set", [], "key=value, to override the config. Repeatable.", FLAGS)
flags.DEFINE_string(
    "pack_dir", None, "Also write the finished model here, in float16, for shipping.", FLAGS
)


def main(_: list[str]) -> int:
    _COMMAND.require("data_dir", "model_dir", *([] if FLAGS.init_from else ["config"]))
    base = ModelFolder.open(FLAGS.init_from) if FLAGS.init_from else None
    overrides = [
        *FLAGS.set,
        *([] if FLAGS.max_minutes is None else [f"max_minutes={FLAGS.max_minutes}"]),
    ]
    if base and not FLAGS.config:
        # Every edit of a user's own model is a fix, and its precision suited another machine.
        config = apply_overrides(base.config, ["fix_confidence=0", "precision=auto", *overrides])
    else:
        config = load_config(FLAGS.config, overrides)
    weights = cli.data_weights(FLAGS.data_weights, len(FLAGS.data_dir))
    data = list(zip(map(DataFolder, FLAGS.data_dir), weights, strict=True))
    one_replica = not (FLAGS.num_cpu_replicas or os.environ.get("TF_CONFIG"))
    cli.set_up_training(config, one_replica, pathlib.Path(FLAGS.model_dir))
    from tt_keras.training import devices, loop

    strategy = devices.make_strategy(FLAGS.num_gpus, FLAGS.num_cpu_replicas)
    folder = loop.train(config, data, FLAGS.model_dir, strategy, base)
    if devices.Team(strategy).is_chief:
        if FLAGS.pack_dir:
            folder.pack(FLAGS.pack_dir)
        _COMMAND.note(f"the model is in {folder.path}")
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
