"""Serves a model over HTTP: POST /correct takes {"text": "..."}, and POST /decode {"trees": [...]}.

Usage: tt-serve --model=c [--port=8080]
       tt-serve --server=http://localhost:8501/v1/models/c

GET /health checks the model, /metrics is for Prometheus, and /openapi.json describes the routes.
It has no authentication, so it listens on the loopback address unless --host says otherwise.
"""

import importlib.util
import pathlib
import threading
from collections.abc import Sequence

from absl import flags

from tt_keras import presets
from tt_keras.checkers.preferences import Preferences
from tt_keras.correction.corrector import Corrector
from tt_keras.errors import InputError
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.servers import versions
from tt_keras.store import description
from tt_keras.tools import cli, model_flags

_COMMAND = cli.Command("tt-serve", __doc__)
FLAGS = _COMMAND.flags
model_flags.define(FLAGS)
flags.DEFINE_bool("suggestions", False, "Apply them too, unless a request says no.", FLAGS)
flags.DEFINE_string("host", "127.0.0.1", "The address to listen on.", FLAGS)
flags.DEFINE_integer("port", 8080, "The port, or 0 for any free one.", 0, 65535, FLAGS)
flags.DEFINE_integer("max_request_bytes", 1_000_000, "Larger requests get 413.", 1, None, FLAGS)
flags.DEFINE_integer("max_batch", 1024, "The most texts or trees in one request.", 1, None, FLAGS)
flags.DEFINE_integer("threads", 4, "The number of requests handled at once.", 1, 256, FLAGS)
flags.DEFINE_float(
    "poll_seconds", 2.0, "How often to look for a new version, or 0.", 0, None, FLAGS
)


def main(_: list[str]) -> int:
    if not all(
        map(importlib.util.find_spec, ("flask", "jsonschema", "prometheus_client", "waitress"))
    ):
        raise InputError("needs the serve extra: pip install 'tt-keras[serve]'")
    from tt_keras.servers import endpoint, listening

    latest = versions.Latest(_load, _version, _COMMAND.note)
    app = endpoint.create_app(latest, FLAGS.max_request_bytes, FLAGS.max_batch)
    server = listening.listen(app, FLAGS.host, FLAGS.port, FLAGS.threads, FLAGS.max_request_bytes)
    if FLAGS.poll_seconds:
        given = FLAGS.poll_seconds, threading.Event()
        threading.Thread(target=latest.watch, args=given, daemon=True).start()
    _COMMAND.note(
        f"listening on http://{FLAGS.host}:{getattr(server, 'effective_port', FLAGS.port)}"
    )
    server.run()
    return cli.DONE


def _load() -> Corrector | TreeDecoder:
    decoder = model_flags.load_decoder(FLAGS, FLAGS.model)
    decoder.decode([""])
    if decoder.config.data.front_end == "none":
        return decoder
    return Corrector(decoder, preferences=Preferences(suggestions=FLAGS.suggestions))


def _version() -> object:
    """A server changes its weights by itself, but its vocabulary and its settings are read here."""
    if FLAGS.server:
        decoder = model_flags.load_decoder(FLAGS, FLAGS.model)
        return description.Description(decoder.config, decoder.vocabulary).to_json()
    is_folder = FLAGS.model and FLAGS.model not in presets.folders()
    return is_folder and description.find_export(pathlib.Path(FLAGS.model))


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
