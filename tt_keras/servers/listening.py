"""Runs a WSGI app on waitress, without storing more of a request than the app would take."""

from typing import Any

import waitress.channel
import waitress.parser
import waitress.server
import waitress.task
from waitress.buffers import OverflowableBuffer

from tt_keras.errors import InputError

_NO_LIMIT = 2**62


def listen(app: Any, host: str, port: int, threads: int, max_request_bytes: int) -> Any:
    """Returns a server to `run`.

    At its own limit, waitress answers in plain text, and hangs up on a client that is still
    sending. So a body that is too large is read and dropped instead, and the app refuses it.
    `/health` and `/metrics` have their own thread, and so do not wait while the others are busy.
    """

    class Body(OverflowableBuffer):
        def append(self, s: bytes) -> None:
            super().append(s[: max(0, max_request_bytes + 1 - len(self))])

    class Parser(waitress.parser.HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None:
                self.body_rcv.buf = Body(self.adj.inbuf_overflow)

    class Channel(waitress.channel.HTTPChannel):
        parser_class = Parser

    def add_task(channel: Any) -> None:
        is_probe = getattr(channel.requests[0], "path", "") in ("/health", "/metrics")
        (probes if is_probe else server.task_dispatcher).add_task(channel)

    listeners: dict[int, Any] = {}
    options: dict[str, Any] = {"threads": threads, "max_request_body_size": _NO_LIMIT}
    try:
        server = waitress.server.create_server(app, listeners, host=host, port=port, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}") from None
    probes = waitress.task.ThreadedTaskDispatcher()
    probes.set_thread_count(1)
    for listener in listeners.values():
        listener.channel_class, listener.add_task = Channel, add_task
    return server
