"""What `tt-serve` counts for Prometheus."""

import time

import flask
import prometheus_client as prometheus

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    """Times an app's requests, and gives it `GET /metrics`.

    Attributes:
        inputs: Counts the texts and the trees that were answered, by route.
        statuses: Counts the trees by their status.
    """

    def __init__(self, app: flask.Flask) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> prometheus.Counter:
            return prometheus.Counter(name, meaning, labels, "tt_serve", registry=registry)

        self.inputs = counter("inputs", "The texts or trees that were answered.", "route")
        self.statuses = counter("trees", "The trees that /decode answered.", "status")
        self._requests = counter("requests", "The requests that were answered.", "route", "code")
        self._seconds = prometheus.Histogram(
            "tt_serve_request_seconds",
            "The time for a request, once a thread has taken it.",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )
        app.before_request(self._start)
        app.after_request(self._finish)
        app.add_url_rule("/metrics", "metrics", self._page)

    def _start(self) -> None:
        flask.g.started = time.monotonic()

    def _finish(self, response: flask.Response) -> flask.Response:
        # A label for each path would let any caller fill the memory.
        route = flask.request.url_rule.rule if flask.request.url_rule else "other"
        self._requests.labels(route, response.status_code).inc()
        self._seconds.labels(route).observe(time.monotonic() - flask.g.started)
        return response

    def _page(self) -> flask.Response:
        text = prometheus.generate_latest(self._registry)
        return flask.Response(text, content_type="text/plain; version=0.0.4; charset=utf-8")
