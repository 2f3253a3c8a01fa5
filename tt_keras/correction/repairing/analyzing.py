"""Runs analyzers on many files at once."""

import concurrent.futures
import os
import threading
from collections.abc import Sequence

import tqdm

from tt_keras.correction.analysis.analyzers import Analysis, Analyzer
from tt_keras.system import background, parallel
from tt_keras.system.build import Build

_POLL_SECONDS = 0.1


def analyzed(
    jobs: Sequence[tuple[Analyzer, str, bytes | None]], build: Build, seconds: float, what: str
) -> list[Analysis]:
    """Runs each analyzer on its file, or on bytes in its place, on all cores.

    If the caller is interrupted or cancelled, the analyzers have ended when the exception leaves.
    """
    cancelled = threading.Event()

    def run(analyzer: Analyzer, path: str, data: bytes | None) -> Analysis:
        with background.cancellable(cancelled):
            return analyzer.run(path, build, data, seconds)

    def size(number: int) -> int:
        return os.path.getsize(jobs[number][1]) if os.path.isfile(jobs[number][1]) else 0

    pool = concurrent.futures.ThreadPoolExecutor(parallel.count_cores())
    try:
        # The largest go first, so that no core waits for one at the end.
        order = sorted(range(len(jobs)), key=size, reverse=True)
        futures = {number: pool.submit(run, *jobs[number]) for number in order}
        waiting, is_short = set(futures.values()), len(jobs) <= 4
        with tqdm.tqdm(None, what, len(jobs), False, disable=is_short or None) as bar:
            while waiting:
                background.stop_if_cancelled()
                done, waiting = concurrent.futures.wait(waiting, _POLL_SECONDS)
                bar.update(len([future.result() for future in done]))
        return [futures[number].result() for number in range(len(jobs))]
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
