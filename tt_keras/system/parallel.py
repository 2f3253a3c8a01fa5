"""Spreads work over all cores."""

import concurrent.futures
import contextlib
import contextvars
import multiprocessing
import os
import pathlib
import platform
import re
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each process takes about 100 MB.
_MAX_SHARED = 8
_shared = contextvars.ContextVar[concurrent.futures.Executor | None]("pool", default=None)


def count_cores() -> int:
    """Counts the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor_name() -> str:
    """Says what the cores are, as far as the system tells."""
    return _about_the_processor("model name") or platform.processor() or platform.machine()


def processor_flags() -> set[str]:
    """Names the sets of instructions that the cores have, as far as the system tells."""
    return set(_about_the_processor("flags").split())


def _about_the_processor(field: str) -> str:
    listing = pathlib.Path("/proc/cpuinfo")
    found = re.search(rf"(?m)^{field}\s*: (.+)", listing.read_text() if listing.exists() else "")
    return found[1] if found else ""


def ordered_map(
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> Iterator[Result]:
    """Yields `function(item)` in order, with a progress bar. A few items are done in-process."""
    cores = count_cores()
    if len(items) < 4 or cores == 1:
        yield from map(function, items)
        return
    with _pool(cores) as pool:
        yield from tqdm.tqdm(pool.map(function, items), description, len(items), disable=None)


@contextlib.contextmanager
def sharing() -> Iterator[None]:
    """Inside this, there is a `shared_pool`. Its processes start with their first work.

    It is for a command, since each process imports the main module of the program.
    """
    with contextlib.ExitStack() as stack:
        if (cores := min(count_cores(), _MAX_SHARED)) > 1:
            stack.callback(_shared.reset, _shared.set(stack.enter_context(_pool(cores))))
        yield


def shared_pool() -> concurrent.futures.Executor | None:
    """Returns that of `sharing`, if there is one."""
    return _shared.get()


@contextlib.contextmanager
def _pool(size: int) -> Iterator[concurrent.futures.Executor]:
    # Forking is unsafe once TensorFlow has started its threads.
    context = multiprocessing.get_context("spawn")
    pool = concurrent.futures.ProcessPoolExecutor(size, context, _follow_the_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_the_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends when that does, even by a kill."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
