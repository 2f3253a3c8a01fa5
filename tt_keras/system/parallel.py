"""Spreads work over all cores."""

import concurrent.futures
import multiprocessing
import os
import pathlib
import platform
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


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
    # Forking is unsafe once TensorFlow has started its threads.
    context = multiprocessing.get_context("spawn")
    pool = concurrent.futures.ProcessPoolExecutor(cores, mp_context=context)
    try:
        yield from tqdm.tqdm(pool.map(function, items), description, len(items), disable=None)
    finally:
        pool.shutdown(cancel_futures=True)
