"""The text endpoint: text in, text and edits out, as JSON. It needs the `serve` extra."""

import json
from collections.abc import Callable
from typing import Any

import flask
from werkzeug import exceptions

from tt_keras import files
from tt_keras.correction.corrector import Corrector
from tt_keras.errors import InputError
from tt_keras.inference.client import ServerError

_NOT_TF_SERVING = (
    "this is tt-serve, which takes text at POST /correct. --server and Corrector.connect need TF "
    "Serving with an export."
)
_FIELDS = {
    "text": ("a string", (str,)),
    "filename": ("a string", (str, type(None))),
    "min_confidence": ("a number", (int, float, type(None))),
    "suggestions": ("true or false", (bool, type(None))),
}


def create_app(latest: Callable[[], Corrector], max_request_bytes: int) -> flask.Flask:
    """Returns a WSGI app with `POST /correct` and `GET /health`. An error is `{"error": ...}`.

    It asks `latest` for the corrector at each request.
    """
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = max_request_bytes

    @app.post("/correct")
    def correct() -> dict[str, Any]:
        result = latest().correct(**_arguments(flask.request))
        edits, notes = map(vars, result.edits), (note._asdict() for note in result.notes)
        findings = [
            finding.to_json() | {"edits": list(map(vars, finding.repair.edits))}
            for finding in result.findings
        ]
        return {
            "text": result.text,
            "edits": list(edits),
            "notes": list(notes),
            "findings": findings,
        }

    @app.get("/health")
    def health() -> dict[str, Any]:
        # An empty tree goes all the way to the model's graph, or to its server, and costs nothing.
        latest().decoder.decode([""])
        return {"status": "ok", "front_end": latest().front_end}

    @app.post("/v1/models/<path:_>")
    def mistaken(_: str) -> tuple[dict[str, str], int]:
        return {"error": _NOT_TF_SERVING}, 404

    @app.errorhandler(InputError)
    def refused(error: InputError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 502 if isinstance(error, ServerError) else 400

    @app.errorhandler(exceptions.HTTPException)
    def failed(error: exceptions.HTTPException) -> tuple[dict[str, Any], int]:
        too_large = f"the request is larger than the limit of {max_request_bytes:,} bytes"
        return {"error": too_large if error.code == 413 else error.description}, error.code or 500

    @app.after_request
    def never_a_page(response: flask.Response) -> flask.Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


def _arguments(request: flask.Request) -> dict[str, Any]:
    """Reads a JSON object, or a `text/plain` body as the text itself."""
    data, charset = request.get_data(), request.mimetype_params.get("charset", "")
    if request.mimetype == "text/plain":
        return {"text": files.decode(data, charset)[0], "filename": request.args.get("filename")}
    text = files.decode(data, charset)[0] if charset else data
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict) or "text" not in body:
        raise InputError('expected JSON such as {"text": "..."}, or Content-Type: text/plain')
    for key, value in body.items():
        if key not in _FIELDS:
            raise InputError(f"unknown field '{key}'. The fields are {', '.join(_FIELDS)}.")
        expected, types = _FIELDS[key]
        if type(value) not in types:
            raise InputError(f"'{key}' must be {expected}")
    return body
