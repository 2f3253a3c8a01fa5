"""Runs a program that may hang, flood its output, or leave children behind."""

import contextlib
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.system.background import stop_if_cancelled

_KEPT_BYTES = 2**16
_POLL_SECONDS = 0.02
# The program and its arguments are the shell's arguments, and so are never read as shell code.
_WITH_LIMITS = 'ulimit -c 0; ulimit -v "$1"; ulimit -f "$2"; shift 2; exec "$@"'


class Limits(NamedTuple):
    """What a program may use. 0 means no limit.

    Attributes:
        seconds: Of the wall clock.
        megabytes: Of address space, and of any file that it writes.
        output_bytes: Of what it prints.
    """

    seconds: float
    megabytes: int = 0
    output_bytes: int = 0


class Outcome(NamedTuple):
    """How a program ended.

    Attributes:
        problem: Why it did not succeed, or the empty string.
        output: What it printed, or without a limit on that, the last 64 kB.
        finished: Whether it exited by itself, with whatever status.
    """

    problem: str
    output: bytes
    finished: bool


def run(
    command: Sequence[str],
    folder: files.PathLike,
    limits: Limits,
    stdin: bytes = b"",
    variables: Mapping[str, str | None] | None = None,
    with_errors: bool = True,
) -> Outcome:
    """Runs a program without a shell, and then ends every process of its session.

    Args:
        command: The program and its arguments.
        folder: Where it runs.
        limits: What it may use.
        stdin: Its input.
        variables: Changes to its environment. None removes one.
        with_errors: Whether standard error counts as output.

    Raises:
        InputError: The program cannot be started.
        concurrent.futures.CancelledError: This thread's work was cancelled, which ends it at once.
    """
    stop_if_cancelled()
    if limits.megabytes:
        kilobytes = 1024 * limits.megabytes
        command = ["sh", "-c", _WITH_LIMITS, "sh", str(kilobytes), str(2 * kilobytes), *command]
    environment = {**os.environ, "PWD": os.fspath(folder), **(variables or {})}
    with tempfile.TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={name: value for name, value in environment.items() if value is not None},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if with_errors else subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    with process:
        try:
            return _watch(process, limits)
        finally:
            _end_session(process.pid)


def _end_session(leader: int) -> None:
    """ninja and `timeout` start groups of their own, which only Linux lets us list."""
    groups = {leader}
    for name in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if os.getsid(int(name)) == leader:
                groups.add(os.getpgid(int(name)))
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


def _watch(process: "subprocess.Popen[bytes]", limits: Limits) -> Outcome:
    assert process.stdout is not None
    deadline, output = time.monotonic() + limits.seconds, bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while True:
            stop_if_cancelled()
            # A child that it left running may hold the pipe open.
            status = process.poll()
            if not selector.get_map():
                # It may also close the pipe and go on.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    status = process.wait(_POLL_SECONDS)
                    break
            elif selector.select(_POLL_SECONDS if status is None else 0):
                if not (chunk := os.read(process.stdout.fileno(), _KEPT_BYTES)):
                    selector.unregister(process.stdout)
                    continue
                output += chunk
                if not limits.output_bytes:
                    del output[:-_KEPT_BYTES]
            elif status is not None:
                break
            if 0 < limits.output_bytes < len(output):
                return Outcome(
                    f"printed more than {limits.output_bytes:,} bytes", bytes(output), False
                )
            if time.monotonic() > deadline:
                return Outcome(f"took more than {limits.seconds:g} s", bytes(output), False)
    if status < 0:
        return Outcome(f"was ended by signal {-status}", bytes(output), False)
    return Outcome(f"exited with status {status}" if status else "", bytes(output), True)
