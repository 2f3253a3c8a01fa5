import subprocess
import sys

import pytest
import requests
from helpers import EXAMPLES

from tt_keras import Corrector
from tt_keras.servers.endpoint import create_app

SOURCE = "/* <b>é</b> */\n" + (EXAMPLES / "inventory.c").read_text()


@pytest.fixture
def client(c_corrector):
    return create_app(c_corrector, max_request_bytes=5000).test_client()


def test_text_in_and_text_and_edits_out(client, c_corrector):
    expected = c_corrector.correct(SOURCE)
    answer = client.post("/correct", json={"text": SOURCE, "filename": "a.c"})
    assert (answer.mimetype, answer.json["text"]) == ("application/json", expected.text)
    assert answer.json["edits"] == [vars(edit) for edit in expected.edits] != []
    assert (
        client.post("/correct", data=SOURCE.encode("latin-1"), content_type="text/plain").json
        == answer.json
    )


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("{", 400, "expected JSON"),
        ("[" * 4000, 400, "expected JSON"),
        ('{"text": 1}', 400, "'text' must be a string"),
        ('{"text": "", "txet": 1}', 400, "unknown field 'txet'"),
        ('{"text": "", "min_confidence": 7}', 400, "from 0 to 1"),
        ("x" * 5001, 413, "limit of 5,000 bytes"),
    ],
    ids=range(6),
)
def test_a_bad_request_gets_a_json_error(client, body, status, message):
    answer = client.post("/correct", data=body)
    assert answer.status_code == status
    assert message in answer.json["error"]


def test_the_health_check_reaches_the_model_server(server):
    client = create_app(Corrector.connect(server.url, retries=0)).test_client()
    assert client.get("/health").json == {"status": "ok", "front_end": "c"}
    server.faults.append(503)
    assert client.get("/health").status_code == 502


def test_the_command_listens_on_loopback(server):
    command = [sys.executable, "-m", "tt_keras.tools.serve", f"--server={server.url}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert requests.post(f"{url}/correct", json={"text": SOURCE}, timeout=60).json()[
                "edits"
            ]
        finally:
            process.terminate()
