"""Batches, n-best lists, plain trees, metrics and the OpenAPI description of `tt-serve`."""

import jsonschema
import openapi_spec_validator
import pytest
from helpers import scripted
from prometheus_client.parser import text_string_to_metric_families

from tt_keras import Corrector
from tt_keras.servers import endpoint, listening
from tt_keras.tools import model_flags, serve

RULES = ("<=", "<", 0.6), ("<=", ">", 0.2), ("<=", "==", 0.1)
TEXT = "def f(a):\n    return a <= 1\n"


def client_of(model):
    return endpoint.create_app(lambda: model, max_request_bytes=5000, max_batch=3).test_client()


@pytest.fixture
def client():
    return client_of(Corrector(scripted(*RULES, config="python")))


def described(client, path, body=None):
    """Returns an answer's JSON, which must be what the description promises for its status."""
    method, description = "get" if body is None else "post", client.get("/openapi.json").json
    answer = client.open(path, method=method, json=body)
    responses = description["paths"][path][method]["responses"]
    response = responses.get(
        str(answer.status_code), description["components"]["responses"]["Error"]
    )
    schema = response["content"]["application/json"]["schema"]
    jsonschema.validate(answer.json, schema | {"components": description["components"]})
    return answer.json


def test_the_description_is_valid_and_has_every_route(client):
    description = client.get("/openapi.json").json
    openapi_spec_validator.validate(description)
    routes = {rule.rule for rule in client.application.url_map.iter_rules()}
    assert set(description["paths"]) == routes - {"/v1/models/<path:_>"}


def test_a_batch_of_texts_is_answered_in_order_like_each_alone(client):
    texts = ["x = 1\n", TEXT, "def g(:\n"]
    results = described(client, "/correct", {"texts": texts})["results"]
    assert [x["text"] for x in results] == [texts[0], TEXT.replace("<=", "<"), texts[2]]
    assert results == [described(client, "/correct", {"text": text}) for text in texts]
    assert described(client, "/correct", {"texts": []}) == {"results": []}


def test_a_finding_lists_its_alternatives_on_request(client):
    (finding,) = described(client, "/correct", {"text": TEXT, "n_best": 2})["findings"]
    ((edit,),) = (x["edits"] for x in finding["alternatives"])
    assert TEXT[: edit["start"]] + edit["replacement"] + TEXT[edit["end"] :] == TEXT.replace(
        "<=", ">"
    )


def test_the_command_serves_a_model_of_plain_trees(command, monkeypatch):
    class Server:
        def __init__(self, app, *_):
            self.run = lambda: clients.append(app.test_client())

    clients = []
    monkeypatch.setattr(model_flags, "load", lambda *_: scripted(*RULES, config="small"))
    monkeypatch.setattr(listening, "listen", Server)
    assert command(serve, "--model=m", "--poll_seconds=0").status == 0
    (client,) = clients

    def trees(**asked):
        results = described(client, "/decode", {"trees": ["(S <=)", "a"], **asked})["results"]
        return [[x["tree"] for x in result["hypotheses"]] for result in results]

    assert trees() == [["(S <)"], ["a"]]
    assert trees(n_best=3) == [["(S <)", "(S >)", "(S ==)"], ["a"]]
    assert trees(min_confidence=0.9) == [["(S <=)"], ["a"]]
    assert described(client, "/health") == {"status": "ok", "front_end": "none"}
    assert "POST /decode" in described(client, "/correct", {"text": "a"})["error"]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/correct", {"text": "", "texts": []}, 400, 'either "text" or "texts"'),
        ("/correct", [], 400, "expected JSON"),
        ("/correct", {"texts": ["", 1]}, 400, "'texts' must be a list of strings"),
        ("/correct", {"texts": [""], "filenames": []}, 400, "but 'filenames' has 0"),
        ("/correct", {"texts": [""], "filename": "a.py"}, 400, "'filename' goes with 'text'"),
        ("/correct", {"texts": [""] * 4}, 413, "4 inputs, and the limit is 3"),
        ("/decode", {"trees": "(S a)"}, 400, "'trees' must be a list of strings"),
        ("/decode", {"trees": [], "n_best": 0}, 400, "'n_best' must be a whole number"),
        ("/decode", {"trees": [], "n_best": True}, 400, "'n_best' must be a whole number"),
        ("/decode", {"tree": "a"}, 400, 'such as {"trees"'),
        ("/decode", {"trees": ["a"] * 4}, 413, "the limit is 3"),
    ],
)
def test_a_bad_request_is_explained(client, path, body, status, message):
    assert client.post(path, json=body).status_code == status
    assert message in described(client, path, body)["error"]


def test_the_metrics_count_requests_and_inputs_without_a_label_for_each_path(client):
    client.post("/correct", json={"texts": [TEXT, TEXT]})
    client.post("/correct", json={})
    client.post("/decode", json={"trees": ["a", "b" * 10]})
    client.get("/one")
    client.get("/two")
    families = text_string_to_metric_families(client.get("/metrics").text)
    found = {
        (x.name.removeprefix("tt_serve_"), *sorted(x.labels.values())): x.value
        for family in families
        for x in family.samples
    }
    expected = {
        ("requests_total", "/correct", "200"): 1,
        ("requests_total", "/correct", "400"): 1,
        ("requests_total", "404", "other"): 2,
        ("request_seconds_count", "/correct"): 2,
        ("inputs_total", "/correct"): 2,
        ("trees_total", "ok"): 2,
    }
    assert {key: found[key] for key in expected} == expected
