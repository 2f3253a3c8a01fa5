import concurrent.futures
import contextlib
import shutil
import subprocess
import sys
import threading

import pytest
import requests
from helpers import EXAMPLES, FALLS_THROUGH, FORMAT

from tt_keras import Corrector, InputError
from tt_keras.servers import listening
from tt_keras.servers.endpoint import create_app
from tt_keras.store import description

SOURCE = "/* <b>é</b> */\n" + (EXAMPLES / "inventory.c").read_text()


@pytest.fixture
def client(c_corrector):
    return create_app(lambda: c_corrector, max_request_bytes=5000).test_client()


def test_text_in_and_text_and_edits_out(client, c_corrector):
    expected = c_corrector.correct(SOURCE)
    answer = client.post("/correct", json={"text": SOURCE, "filename": "a.c"})
    assert (answer.mimetype, answer.json["text"]) == ("application/json", expected.text)
    assert answer.json["edits"] == [vars(edit) for edit in expected.edits] != []
    assert (
        client.post("/correct", data=SOURCE.encode("latin-1"), content_type="text/plain").json
        == answer.json
    )


def test_a_suggestion_is_listed_with_its_edits_and_applied_on_request(client):
    text = FALLS_THROUGH
    left, made = (
        client.post("/correct", json={"text": text, **asked}).json
        for asked in ({}, {"suggestions": True})
    )
    assert (left["text"], left["edits"], made["text"] != text) == (text, [], True)
    assert [(x["applicability"], x["edits"]) for x in left["findings"]] == [
        ("suggestion", made["edits"])
    ]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("{", 400, "expected JSON"),
        ("[" * 4000, 400, "expected JSON"),
        ('{"text": 1}', 400, "'text' must be a string"),
        ('{"text": "", "suggestions": 1}', 400, "'suggestions' must be true or false"),
        ('{"text": "", "txet": 1}', 400, "unknown field 'txet'"),
        ('{"text": "", "min_confidence": 7}', 400, "from 0 to 1"),
        ("x" * 5001, 413, "limit of 5,000 bytes"),
    ],
    ids=range(7),
)
def test_a_bad_request_gets_a_json_error(client, body, status, message):
    answer = client.post("/correct", data=body)
    assert answer.status_code == status
    assert message in answer.json["error"]


def test_the_health_check_reaches_the_model_server(server):
    corrector = Corrector.connect(server.url, retries=0)
    client = create_app(lambda: corrector, max_request_bytes=5000).test_client()
    assert client.get("/health").json == {"status": "ok", "front_end": "c"}
    server.faults.append(503)
    assert client.get("/health").status_code == 502


@pytest.mark.parametrize(
    ("kind", "body"),
    [("text/plain", "/* Привет */"), ("application/json", '{"text": "/* Привет */"}')],
)
def test_a_charset_is_used(client, kind, body):
    def post(charset):
        own = f"{kind}; charset={charset}"
        return client.post("/correct", data=body.encode("cp1251"), content_type=own).json

    assert post("windows-1251")["text"] == "/* Привет */"
    assert "not valid utf-8" in post("utf-8")["error"]
    assert "unknown encoding" in post("martian")["error"]


@contextlib.contextmanager
def running(*flags):
    command = [sys.executable, "-m", "tt_keras.tools.serve", *flags, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr.readline().split()[-1], process.stderr
        finally:
            process.terminate()


def test_the_command_listens_on_loopback_and_explains_what_it_refuses(server):
    with running(f"--server={server.url}") as (url, _):
        assert url.startswith("http://127.0.0.1:")
        assert requests.post(f"{url}/correct", json={"text": SOURCE}, timeout=60).json()["edits"]
        for body in (b"x" * 20_000_000, iter([b"x" * 1_000_000] * 20)):
            answer = requests.post(f"{url}/correct", data=body, timeout=60)
            assert (answer.status_code, "1,000,000" in answer.json()["error"]) == (413, True)
        with pytest.raises(InputError, match=r"this is tt-serve.*need TF Serving"):
            Corrector.connect(url)


def test_a_new_version_takes_over_under_load_and_a_broken_one_does_not(c_export, tmp_path):
    def publish(number, change):
        copy = shutil.copytree(c_export, tmp_path / "copy")
        (copy / description.FILE).write_text(change((copy / description.FILE).read_text()))
        copy.rename(tmp_path / str(number))

    def ask():
        answer = requests.post(f"{url}/correct", json={"text": FORMAT}, timeout=60)
        return answer.status_code, bool(answer.json()["edits"])

    def load():
        while not done.is_set():
            answers.append(ask())

    publish(1, str)
    with running(f"--model={tmp_path}", "--poll_seconds=0.1") as (url, log):
        answers, done = [ask()], threading.Event()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            users = [pool.submit(load) for _ in range(2)]
            publish(2, lambda text: text[:100])
            said = [log.readline()]
            publish(3, lambda text: text.replace('"min_confidence": 0.8', '"min_confidence": 1'))
            said.append(log.readline())
            done.set()
        assert [user.result() for user in users] == [None, None]
        assert ("still serving" in said[0], "switched" in said[1]) == (True, True)
        assert (answers[0], ask()) == ((200, True), (200, False))
        assert {status for status, _ in answers} == {200}


def test_health_is_answered_while_every_thread_is_busy():
    entered, released = threading.Event(), threading.Event()

    def app(environ, start_response):
        if environ["PATH_INFO"] != "/health":
            entered.set()
            released.wait(30)
        start_response("200 OK", [])
        return [str(released.is_set()).encode()]

    server = listening.listen(app, "127.0.0.1", 0, 1, 100)
    threading.Thread(target=server.run, daemon=True).start()
    url = f"http://127.0.0.1:{server.effective_port}"
    with concurrent.futures.ThreadPoolExecutor() as pool:
        slow = pool.submit(requests.post, f"{url}/correct", timeout=60)
        entered.wait(30)
        try:
            assert requests.get(f"{url}/health", timeout=20).text == "False"
        finally:
            released.set()
        assert slow.result().text == "True"
    server.trigger.pull_trigger(server.close)
