"""A language server for C, C++, prose and your own models, on standard input and output.

Usage: tt-lsp [--model=MODEL] [--dialect=british] [--trust]

An editor starts it. It reads each project's tt-correct.toml, and these flags override that.
"""

import dataclasses
import os
from collections.abc import Sequence

from absl import flags

from tt_keras.correction.settings import Settings
from tt_keras.correction.workspace import Workspace
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.inference.result_cache import MemoryCache
from tt_keras.servers.lsp.checker import Checker
from tt_keras.servers.lsp.server import Server
from tt_keras.tools import cli, model_flags, settings_flags

_COMMAND = cli.Command("tt-lsp", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_multi_string("model", [], "Use it for its language's files. Repeatable.", FLAGS)
flags.DEFINE_float("min_confidence", None, "The threshold, if not each model's.", 0, 1, FLAGS)
flags.DEFINE_multi_string("set", [], "key=value for every model. Repeatable.", FLAGS)
flags.DEFINE_bool("stdio", True, "Some editors pass this. There is no other way.", FLAGS)
settings_flags.define(FLAGS)


def main(_: list[str]) -> int:
    cache, overriding = MemoryCache(), settings_flags.overriding(FLAGS)
    threshold = [] if FLAGS.min_confidence is None else [f"min_confidence={FLAGS.min_confidence}"]

    def open_model(model: str | None) -> TreeDecoder:
        return model_flags.load(model or "", [*FLAGS.set, *threshold], cache)

    def adjusted(found: Settings) -> Settings:
        return dataclasses.replace(overriding(found), models=(*FLAGS.model, *found.models))

    workspace = Workspace(open_model, lambda note: server.tell(note), FLAGS.trust, adjusted)
    server = Server(Checker(workspace))
    for model in FLAGS.model:
        workspace.decoder(model)
    # Whatever a library prints would break the protocol, and a program could eat its input.
    reading, writing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    server.start_io(reading, writing)
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
