"""A loopback stand-in for TF Serving's REST API, which runs a real export in a `Session`."""

import contextlib
import http.server
import json
import threading
import time

import numpy as np


def _plain(value):
    if isinstance(value, np.ndarray):
        return [_plain(item) for item in value]
    return value.decode() if isinstance(value, bytes) else float(value)


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "slow":
            time.sleep(1)
        elif fault == "page":
            self._answer(200, "<html>")
        elif fault:
            self._answer(fault, json.dumps({"error": "made to fail"}))
        elif self.path != "/v1/models/c:predict":
            self._answer(404, json.dumps({"error": "Servable not found for request"}))
        else:
            self._answer(200, json.dumps(self._predict(body), allow_nan=False))

    def _predict(self, body):
        inputs = body.get("inputs", body.get("instances"))
        inputs = inputs if isinstance(inputs, dict) else {"trees": inputs}
        found = self.server.model.run(body.get("signature_name", "serving_default"), **inputs)
        columns = {key: _plain(value) for key, value in found.items()}
        if len(columns) == 1:
            return {"outputs" if "inputs" in body else "predictions": next(iter(columns.values()))}
        if "inputs" in body:
            return {"outputs": columns}
        rows = zip(*columns.values(), strict=True)
        return {"predictions": [dict(zip(columns, row, strict=True)) for row in rows]}

    def _answer(self, status, text):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(model, port=0):
    """Yields a server with a `url`, the `requests` it got, and a list of `faults` to commit."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", port), _Handler)
    server.model, server.requests, server.faults = model, [], []
    server.url = f"http://127.0.0.1:{server.server_port}/v1/models/c"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
