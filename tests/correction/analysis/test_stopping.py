"""A signal or a cancellation ends the analyzers, their children and their temporary files."""

import concurrent.futures
import os
import pathlib
import select
import signal
import subprocess
import sys
import threading

import pytest
import tqdm

from tt_keras.correction.analysis.analyzers import Analyzer
from tt_keras.correction.repairing.analyzing import analyzed
from tt_keras.errors import Stopped
from tt_keras.system import background
from tt_keras.system.build import Build
from tt_keras.tools import cli

# It never ends by itself. It and its child hold the pipe `alive` open for as long as they live.
ENDLESS = """#!/bin/sh
[ "$1" = --version ] && exec echo Cppcheck 2.10
exec 3> {folder}/alive {redirections}
touch "$TMPDIR/dump"
sleep 900 &
echo started >&3
wait
"""
# Only a fault makes a test wait this long.
PATIENCE = 200


@pytest.fixture(params=["", ">&- 2>&-"], ids=["talking", "with its output closed"])
def alive(request, tmp_path):
    (tmp_path / "cppcheck").write_text(ENDLESS.format(folder=tmp_path, redirections=request.param))
    (tmp_path / "cppcheck").chmod(0o755)
    for name in "abc":
        (tmp_path / f"{name}.c").write_text("int f(void) { return 0; }\n")
    os.mkfifo(tmp_path / "alive")
    with open(os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as pipe:
        yield pipe


def hear(pipe):
    """Returns what is written next, or nothing once every writer is gone."""
    assert select.select([pipe], [], [], PATIENCE)[0]
    return pipe.read(4096)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_the_command_and_all_that_it_started(alive, tmp_path, number, status):
    (tmp_path / "scratch").mkdir()
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path / "scratch")}
    with subprocess.Popen(
        [pathlib.Path(sys.executable).with_name("tt-correct"), "--analyzer=cppcheck", "."],
        cwd=tmp_path,
        env={**os.environ, **variables},
        stderr=subprocess.PIPE,
        # A shell starts its background jobs with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            assert hear(alive)
            command.send_signal(number)
            _, said = command.communicate(timeout=PATIENCE)
        finally:
            command.kill()
    assert b"".join(iter(lambda: hear(alive), b"")).replace(b"started\n", b"") == b""
    assert command.returncode == status
    assert said in (b"tt-correct: interrupted\n", b"tt-correct: stopped\n")
    assert list((tmp_path / "scratch").iterdir()) == []


def test_cancelled_work_ends_its_analyzer(alive, tmp_path):
    jobs = [(Analyzer("cppcheck", str(tmp_path / "cppcheck"), 2), str(tmp_path / "a.c"), None)]
    cancelled = threading.Event()

    def work():
        with background.cancellable(cancelled):
            return analyzed(jobs, Build(), PATIENCE, "analyzing")

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        assert hear(alive) == b"started\n"
        cancelled.set()
        assert isinstance(future.exception(), concurrent.futures.CancelledError)
    assert hear(alive) == b""


def test_a_signal_is_not_lost_in_a_library_that_catches_every_exception(monkeypatch):
    # tqdm starts its monitor inside an `except Exception`, just after the analyzers have started.
    monkeypatch.setattr(tqdm.tqdm, "monitor", None)
    monkeypatch.setattr(tqdm.tqdm, "monitor_interval", 10)
    monkeypatch.setattr(tqdm.std, "TMonitor", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(Stopped), cli.stopping_on_sigterm():
        analyzed([], Build(), 1, "analyzing")
