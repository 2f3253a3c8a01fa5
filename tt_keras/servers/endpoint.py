"""The routes of `tt-serve`, which `openapi.yaml` describes. They need the `serve` extra."""

from collections.abc import Callable, Sequence
from typing import Any

import flask
from werkzeug import exceptions

from tt_keras import files
from tt_keras.checkers.findings import Finding, Repair
from tt_keras.correction.corrector import Corrector
from tt_keras.correction.findings import Correction
from tt_keras.errors import InputError
from tt_keras.inference.client import ServerError
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.servers import openapi
from tt_keras.servers.metrics import Metrics

# A model of plain trees has no corrector.
Model = Corrector | TreeDecoder
Json = dict[str, Any]

_NOT_TF_SERVING = (
    "this is tt-serve, which takes text at POST /correct and trees at POST /decode. --server and "
    "Corrector.connect need TF Serving with an export."
)


def create_app(
    latest: Callable[[], Model], max_request_bytes: int, max_batch: int = 1024
) -> flask.Flask:
    """Returns the WSGI app. An error is `{"error": ...}`.

    Args:
        latest: It is asked for the model at each request.
        max_request_bytes: The limit on a body.
        max_batch: The limit on the texts or the trees in one.
    """
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = max_request_bytes
    metrics = Metrics(app)

    @app.post("/correct")
    def correct() -> Json:
        if not isinstance(corrector := latest(), Corrector):
            raise InputError("this model reads trees, not text. Send them to POST /decode.")
        asked = _text_request(flask.request)
        texts, filenames = _texts(asked)
        _check_batch(texts, max_batch)
        n_best = int(asked.get("n_best", 1))
        corrections = corrector.correct_all(
            texts,
            filenames,
            asked.get("min_confidence"),
            "others" if n_best > 1 else "best",
            suggestions=asked.get("suggestions"),
        )
        metrics.inputs.labels("/correct").inc(len(texts))
        results = [_correction(correction, n_best) for correction in corrections]
        return {"results": results} if "texts" in asked else results[0]

    @app.post("/decode")
    def decode() -> Json:
        asked = _json_request(flask.request, "DecodeRequest")
        _check_batch(asked["trees"], max_batch)
        n_best = int(asked.get("n_best", 1))
        results = _decoder(latest()).decode(asked["trees"], asked.get("min_confidence"), n_best > 1)
        metrics.inputs.labels("/decode").inc(len(results))
        for result in results:
            metrics.statuses.labels(result.status.value).inc()
        return {"results": [result.to_json(n_best) for result in results]}

    @app.get("/health")
    def health() -> Json:
        decoder = _decoder(latest())
        # An empty tree goes all the way to the model's graph, or to its server, and costs nothing.
        decoder.decode([""])
        return {"status": "ok", "front_end": decoder.config.data.front_end}

    @app.get("/openapi.json")
    def description() -> Json:
        return openapi.description()

    @app.post("/v1/models/<path:_>")
    def mistaken(_: str) -> tuple[Json, int]:
        return {"error": _NOT_TF_SERVING}, 404

    @app.errorhandler(InputError)
    def refused(error: InputError) -> tuple[Json, int]:
        return {"error": str(error)}, 502 if isinstance(error, ServerError) else 400

    @app.errorhandler(_TooMany)
    def too_many(error: _TooMany) -> tuple[Json, int]:
        return {"error": str(error)}, 413

    @app.errorhandler(exceptions.HTTPException)
    def failed(error: exceptions.HTTPException) -> tuple[Json, int]:
        too_large = f"the request is larger than the limit of {max_request_bytes:,} bytes"
        return {"error": too_large if error.code == 413 else error.description}, error.code or 500

    @app.after_request
    def never_a_page(response: flask.Response) -> flask.Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


class _TooMany(InputError):
    """A batch is past the limit."""


def _check_batch(inputs: Sequence[str], limit: int) -> None:
    if len(inputs) > limit:
        raise _TooMany(f"the batch has {len(inputs):,} inputs, and the limit is {limit:,}")


def _decoder(model: Model) -> TreeDecoder:
    return model.decoder if isinstance(model, Corrector) else model


def _json_request(request: flask.Request, schema: str) -> Json:
    data, charset = request.get_data(), request.mimetype_params.get("charset", "")
    return openapi.read_request(files.decode(data, charset)[0] if charset else data, schema)


def _text_request(request: flask.Request) -> Json:
    """Reads a JSON object, or a `text/plain` body as the text itself."""
    if request.mimetype != "text/plain":
        return _json_request(request, "CorrectRequest")
    text = files.decode(request.get_data(), request.mimetype_params.get("charset", ""))[0]
    return {"text": text, "filename": request.args.get("filename")}


def _texts(asked: Json) -> tuple[list[str], list[str | None]]:
    if ("filenames" if "text" in asked else "filename") in asked:
        raise InputError("'filename' goes with 'text', and 'filenames' with 'texts'")
    if "text" in asked:
        return [asked["text"]], [asked.get("filename")]
    texts = asked["texts"]
    filenames = asked.get("filenames", [None] * len(texts))
    if len(filenames) != len(texts):
        raise InputError(f"'texts' has {len(texts)} entries, but 'filenames' has {len(filenames)}")
    return texts, filenames


def _correction(correction: Correction, n_best: int) -> Json:
    return {
        "text": correction.text,
        "edits": list(map(vars, correction.edits)),
        "notes": [note._asdict() for note in correction.notes],
        "findings": [_finding(finding, n_best) for finding in correction.findings],
    }


def _finding(finding: Finding, n_best: int) -> Json:
    found = finding.to_json() | {"edits": list(map(vars, finding.repair.edits))}
    if n_best > 1:
        found["alternatives"] = list(map(_alternative, finding.alternatives[: n_best - 1]))
    return found


def _alternative(repair: Repair) -> Json:
    said = {"rule": repair.rule.id, "message": repair.message, "confidence": repair.confidence}
    return said | {"edits": list(map(vars, repair.edits))}
