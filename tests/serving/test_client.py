import socket
import subprocess
import sys

import pytest
from helpers import EXAMPLES, run_python

from tt_keras import Corrector, InputError, TreeDecoder
from tt_keras.tools import correct

SOURCE = (EXAMPLES / "inventory.c").read_text()


def test_a_remote_corrector_equals_a_local_one_and_batches(server, c_corrector):
    remote, local = (
        Corrector.connect(server.url, batch_size=2).correct(SOURCE),
        c_corrector.correct(SOURCE),
    )
    assert remote.text == local.text != SOURCE
    searches = [r for r in server.requests if r["signature_name"] == "search"]
    # The three of five functions that show a flaw, and then a deeper search of those.
    assert [len(r["inputs"]["trees"]) for r in searches] == [2, 1, 2, 1]


def test_the_command_imports_no_tensorflow(server):
    script = """
        import atexit, sys
        from tt_keras.tools import correct
        atexit.register(lambda: print("tensorflow" in sys.modules, "keras" in sys.modules))
        correct.run(sys.argv[1:])
    """
    output = run_python(script, f"--server={server.url}", "inventory.c", cwd=EXAMPLES).stdout
    assert output.startswith("--- a/inventory.c\n")
    assert output.endswith("False False\n")


@pytest.mark.parametrize("ending", ["", "/", "/v1/models/c/", "/v1/models/c:predict"])
def test_the_url_may_be_short_or_whole(server, ending):
    assert Corrector.connect(server.url.removesuffix("/v1/models/c") + ending).front_end == "c"


def test_a_passing_failure_is_retried_but_not_for_ever(server):
    server.faults += [503, "slow"]
    assert TreeDecoder.connect(server.url, timeout=0.5).config.data.front_end == "c"
    server.requests.clear()
    server.faults += [503] * 9
    with pytest.raises(InputError, match="HTTP 503: made to fail"):
        TreeDecoder.connect(server.url, retries=2)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (400, "HTTP 400: made to fail"),
        ("page", "not an answer of TF Serving"),
        ("slow", "no answer within 0.2 s"),
    ],
)
def test_a_failure_gets_one_line_and_status_2(server, command, fault, message):
    server.faults.append(fault)
    retries = 0 if fault == "slow" else 3
    result = command(
        correct, f"--server={server.url}", "--timeout=0.2", f"--retries={retries}", stdin=b""
    )
    assert (result.status, result.err.count("\n"), len(server.requests)) == (2, 1, 1)
    assert message in result.err


def test_a_closed_port_is_named_without_its_password():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"^http://{place}/v1/models/c: cannot connect"):
            Corrector.connect(f"http://me:secret@{place}", retries=0)


def test_a_closed_port_gives_one_line_however_often_it_is_tried():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        flags = [
            f"--server=http://127.0.0.1:{reserved.getsockname()[1]}/v1/models/c",
            "--retries=1",
        ]
        command = [sys.executable, "-m", correct.__name__, *flags, EXAMPLES / "inventory.c"]
        result = subprocess.run(command, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert "cannot connect, after 2 attempt(s)" in line
