"""Corrects text over HTTP: POST /correct takes {"text": "..."}, and GET /health checks the model.

Usage: tt-serve --model=c [--port=8080]
       tt-serve --server=http://localhost:8501/v1/models/c

It has no authentication, so it listens on the loopback address unless --host says otherwise.
"""

import importlib.util
from collections.abc import Sequence

from absl import flags

from tt_keras.correction.corrector import Corrector
from tt_keras.errors import InputError
from tt_keras.tools import cli, model_flags

_COMMAND = cli.Command("tt-serve", __doc__)
FLAGS = _COMMAND.flags
model_flags.define(FLAGS)
flags.DEFINE_string("host", "127.0.0.1", "The address to listen on.", FLAGS)
flags.DEFINE_integer("port", 8080, "The port, or 0 for any free one.", 0, 65535, FLAGS)
flags.DEFINE_integer("max_request_bytes", 1_000_000, "Larger requests get 413.", 1, None, FLAGS)
flags.DEFINE_integer("threads", 4, "The number of requests handled at once.", 1, 256, FLAGS)


def main(_: list[str]) -> int:
    if not all(map(importlib.util.find_spec, ("flask", "waitress"))):
        raise InputError("needs the serve extra: pip install 'tt-keras[serve]'")
    import waitress.server

    from tt_keras.servers.endpoint import create_app

    corrector = Corrector(model_flags.load_decoder(FLAGS, FLAGS.model))
    corrector.decoder.decode([""])
    try:
        server = waitress.server.create_server(
            create_app(corrector, FLAGS.max_request_bytes),
            host=FLAGS.host,
            port=FLAGS.port,
            threads=FLAGS.threads,
            # waitress stores a whole body before the app sees it, so it needs a limit of its own.
            max_request_body_size=FLAGS.max_request_bytes + 16_000_000,
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot listen on {FLAGS.host}:{FLAGS.port}: {error}") from None
    _COMMAND.note(
        f"listening on http://{FLAGS.host}:{getattr(server, 'effective_port', FLAGS.port)}"
    )
    server.run()
    return cli.DONE


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
