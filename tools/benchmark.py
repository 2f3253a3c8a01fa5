"""Measures speed on this machine.

Usage: tt-benchmark --suite=latency --model=EXPORT --data_dir=DATA

latency: the time that an export takes to answer a request, in a Session as on TF Serving.
"""

import pathlib
import random
from collections.abc import Sequence

from absl import flags
from tt_keras.tools import cli

from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError
from tt_keras.serving import description

_COMMAND = cli.Command("tt-benchmark", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_enum("suite", "latency", ["latency"], "What to measure.", FLAGS)
flags.DEFINE_string("model", None, "An export.", FLAGS)
flags.DEFINE_string("data_dir", None, "Prepared data, whose test split gives the inputs.", FLAGS)
flags.DEFINE_integer("inputs", 256, "The number of inputs to sample.", 1, None, FLAGS)


def main(_: list[str]) -> int:
    _COMMAND.require("model", "data_dir")
    export = description.find_export(pathlib.Path(FLAGS.model))
    if export is None:
        raise InputError(f"{FLAGS.model}: not an export. Run tt-export first.")
    sources = [example.source for example in DataFolder(FLAGS.data_dir).examples("test")]
    if not sources:
        raise InputError(f"{FLAGS.data_dir}: the test split is empty")
    sources = random.Random(0).sample(sources, min(FLAGS.inputs, len(sources)))
    cli.import_tensorflow()
    from tt_keras.benchmarks import latency

    print(latency.table(export, sources))
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
